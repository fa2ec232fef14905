
/* A heap's life, its scripts and its strings. They are in CESU-8, but the host may pass
   in UTF-8, of which Duktape counts each code point once. */

/* Counting the characters of a shorter string, or copying it, takes no time to speak of. */
enum { DUK_PROF_LONG = 512 };

static void duk_prof_open(duk_heap *heap)
{
    char engine[32];

    DUK_SNPRINTF(engine, sizeof(engine), "duktape %ld.%ld.%ld", DUK_VERSION / 10000, DUK_VERSION / 100 % 100, DUK_VERSION % 100);
    heap->prof.handle = strprof_open(engine);
    strprof_set_gate(heap->prof.handle, &heap->prof.gate);
    heap->prof.lifetimes = strprof_tracks_lifetimes(heap->prof.handle);
    heap->prof.is_starting = 1;
    strprof_set_stack_source(heap->prof.handle, duk_prof_read_stack, heap);
    strprof_name_cause(heap->prof.handle, DUK_PROF_CHARACTER, "character");
    strprof_name_cause(heap->prof.handle, DUK_PROF_NUMBER, "number");
    strprof_name_cause(heap->prof.handle, DUK_PROF_KEY, "key");
    strprof_name_cause(heap->prof.handle, DUK_PROF_DECODING, "decoding");
    strprof_set_layout(heap->prof.handle, sizeof(duk_hstring) + 1, 1);
}

/* Code without a file of its own has one of three names, and may be made of secrets. */
static void duk_prof_script(duk_hthread *thr, const duk_uint8_t *text, size_t bytes)
{
    duk_hstring *file = duk_get_hstring(thr, -1);

    if (file && file != DUK_HTHREAD_STRING_INPUT(thr) && file != DUK_HTHREAD_STRING_EVAL(thr) && file != DUK_HTHREAD_STRING_COMPILE(thr))
        strprof_record_script(thr->heap->prof.handle, (const char *) DUK_HSTRING_GET_DATA(file), (const char *) text, bytes,
                              STRPROF_COLUMNS_UTF16);
}

/* A string that was written to a buffer is work even if it is there already. It then has no id. */
static void duk_prof_record(duk_heap *heap, duk_hstring *h, int is_new, int known)
{
    size_t bytes = DUK_HSTRING_GET_BYTELEN(h), id = is_new ? (size_t) h : 0;

    if (known & DUK_PROF_SUM || id == (size_t) heap->prof.sum)
        heap->prof.sum = known & DUK_PROF_SUM ? h : NULL;
    if (heap->prof.lifetimes)
        strprof_record_lookup(heap->prof.handle, bytes, !is_new);
    if (heap->prof.is_starting)
        duk_prof_flag(heap, h);
    if (!(is_new || known & DUK_PROF_BUILT) || known & DUK_PROF_BYTECODE || DUK_HSTRING_HAS_SYMBOL(h))
        return;
    if (bytes >= DUK_PROF_LONG && heap->prof.gate.time_is_due)
        strprof_poll_copy(heap->prof.handle); /* an operator has no return at which its time would be seen */
    if (!strprof_is_chosen(&heap->prof.gate, bytes))
        return;
    strprof_record_new_code_points(heap->prof.handle, (const char *) DUK_HSTRING_GET_DATA(h), bytes, id,
                            sizeof(duk_hstring) + bytes + 1, known & DUK_PROF_ORIGIN ? &heap->prof.origin : NULL);
}

static inline void duk_prof_interned(duk_heap *heap, duk_hstring *h, int is_new)
{
    int known = heap->prof.next;

    heap->prof.next = 0;
    if ((is_new || known & DUK_PROF_BUILT || heap->prof.lifetimes) && h && heap->prof.handle)
        duk_prof_record(heap, h, is_new, known);
}

static void duk_prof_expect(duk_heap *heap, uint32_t kind, size_t length, const duk_hstring *parent)
{
    strprof_origin origin = {kind, 0, length, 0, (size_t) parent};

    heap->prof.origin = origin;
    heap->prof.next = DUK_PROF_ORIGIN;
}

/* The next string has this cause, unless a caller has given it an origin already. */
static inline void duk_prof_cause(duk_heap *heap, int cause)
{
    if (!heap->prof.next) {
        duk_prof_expect(heap, STRPROF_ORIGIN_COPY, 0, NULL);
        heap->prof.origin.position = (size_t) cause;
    }
}

/* Duktape counts a string's characters only when it is asked to, which takes longer than copying them. */
static size_t duk_prof_units(const duk_heap *heap, duk_hstring *h)
{
    return h == heap->prof.sum ? heap->prof.sum_units : DUK_HSTRING_GET_CHARLEN(h);
}

/* The operands are on the value stack, under the buffer that they were copied to. */
static void duk_prof_concat(duk_hthread *thr, size_t count)
{
    const duk_tval *operands = thr->valstack_top - 1 - count;
    size_t i, units = 0, bytes = DUK_HBUFFER_GET_SIZE(DUK_TVAL_GET_BUFFER(operands + count));

    /* A sum is kept up between samples, or each would have to count its left operand. */
    if (!strprof_will_be_chosen(&thr->heap->prof.gate, bytes) && DUK_TVAL_GET_STRING(operands) != thr->heap->prof.sum)
        return;
    duk_prof_expect(thr->heap, STRPROF_ORIGIN_CONCAT, duk_prof_units(thr->heap, DUK_TVAL_GET_STRING(operands)), NULL);
    if (bytes < DUK_PROF_LONG)
        return;
    for (i = 0; i < count; i++)
        units += duk_prof_units(thr->heap, DUK_TVAL_GET_STRING(operands + i));
    thr->heap->prof.sum = NULL;
    thr->heap->prof.sum_units = units;
    thr->heap->prof.next |= DUK_PROF_SUM;
}

static inline void duk_prof_substring(duk_heap *heap, duk_hstring *of, size_t bytes, size_t units)
{
    if (units == 0 && strprof_is_chosen(&heap->prof.gate, 0))
        strprof_record_empty_request(heap->prof.handle);
    if (units == 1 && strprof_is_chosen(&heap->prof.gate, 0))
        strprof_record_single_char_request(heap->prof.handle);
    if (strprof_will_be_chosen(&heap->prof.gate, bytes))
        duk_prof_expect(heap, STRPROF_ORIGIN_SUBSTRING, DUK_HSTRING_GET_CHARLEN(of), of);
}
