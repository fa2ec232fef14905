/* Strings, substrings, conversions, interning and frees. */

/* Whether it is neither wide, nor long, nor of a runtime whose strings are only counted. */
static inline bool js_prof_is_common(const JSRuntime *rt, const JSString *p)
{
    return likely(!p->is_wide_char && p->len < rt->prof.common_length);
}

static JS_PROF_INLINE void js_prof_common(JSRuntime *rt, const JSString *p, const strprof_origin *origin)
{
    size_t len = p->len;
    strprof_record_new_latin1(rt->prof.handle, (const uint8_t *)&p[1], len, (size_t)p, js_prof_size(rt, p), origin);
}

static void js_prof_record(JSRuntime *rt, const JSString *p, const strprof_origin *origin)
{
    size_t id = rt->prof.common_length ? (size_t)p : 0, size = js_prof_size(rt, p);
    if (p->is_wide_char)
        strprof_record_new_utf16(rt->prof.handle, (const uint16_t *)&p[1], p->len, id, size, origin);
    else
        strprof_record_new_latin1(rt->prof.handle, (const uint8_t *)&p[1], p->len, id, size, origin);
}

static inline const strprof_origin *js_prof_take_origin(JSRuntime *rt)
{
    const strprof_origin *origin = rt->prof.origin;
    rt->prof.origin = rt->prof.usual_origin;
    return origin;
}

static no_inline void js_prof_rare_string(JSRuntime *rt, const JSString *p, const strprof_origin *origin,
                                          const JSProfSource *source)
{
    strprof_origin whole = {0};

    if (p->len < JS_PROF_LONG) {
        js_prof_record(rt, p, origin);
        return;
    }
    /* A long value that is parsed out of a text starts a family of its own. */
    if (origin && origin != &rt->prof.parsed)
        whole = *origin;
    if (source && source->units) {
        whole.source = source->chars;
        whole.units = source->units < p->len ? source->units : p->len;
        whole.position = source->position;
    }
    if (rt->prof.written.awaits_result)
        rt->prof.written.result = (JSProfSource){p->len, 0, p, &p[1]};
    rt->prof.written.awaits_result = false;
    js_prof_record(rt, p, &whole);
    js_prof_poll(rt); /* an operator has no return at which its time would be seen */
}

static JS_PROF_INLINE void js_prof_string(JSRuntime *rt, const JSString *p, const JSProfSource *source)
{
    if (!rt->prof.handle)
        return;
    if (js_prof_is_common(rt, p))
        js_prof_common(rt, p, js_prof_take_origin(rt));
    else
        js_prof_rare_string(rt, p, js_prof_take_origin(rt), source);
}

static inline void js_prof_empty_request(JSRuntime *rt, bool is_empty)
{
    if (is_empty && rt->prof.handle)
        strprof_record_empty_request(rt->prof.handle);
}

static inline void js_prof_single_char_request(JSRuntime *rt)
{
    if (rt->prof.handle)
        strprof_record_single_char_request(rt->prof.handle);
}

static inline void js_prof_substring(JSRuntime *rt, const JSString *of, int start, int len)
{
    if (rt->prof.handle && len > 0) {
        rt->prof.substring.length = of->len;
        rt->prof.substring.source = JS_PROF_CHARS(of) + (start << of->is_wide_char);
        rt->prof.substring.units = len;
        rt->prof.origin = &rt->prof.substring;
    }
}

static inline void js_prof_slice(JSRuntime *rt, const JSString *slice, const JSString *parent, int start)
{
    if (rt->prof.handle) {
        strprof_origin origin = {STRPROF_ORIGIN_SLICE, 0, parent->len, NULL, 0, start, (size_t)parent};
        strprof_record_new_latin1(rt->prof.handle, NULL, slice->len, (size_t)slice, js_prof_block_size(rt, slice, sizeof(*slice) + 2 * sizeof(void *)), &origin);
    }
}

/* All strings until the next call are pieces of this text. */
static inline void js_prof_parse(JSRuntime *rt, const char *text, size_t bytes)
{
    rt->prof.parsed.source = text;
    rt->prof.parsed.units = bytes;
    rt->prof.origin = rt->prof.usual_origin = bytes >= JS_PROF_LONG ? &rt->prof.parsed : NULL;
}

static inline void js_prof_conversion(JSRuntime *rt, const JSString *to, const JSString *from)
{
    strprof_origin origin = {STRPROF_ORIGIN_CONVERSION, 0, 0, JS_PROF_CHARS(from), from->len, 0, 0};
    if (rt->prof.handle)
        js_prof_record(rt, to, &origin);
}

/* Look-ups outnumber strings, so they are counted only along with lifetimes. */
static inline void js_prof_lookup(JSRuntime *rt, size_t bytes, bool found)
{
    if (unlikely(rt->prof.lifetimes))
        strprof_record_lookup(rt->prof.handle, bytes, found);
}

static inline void js_prof_intern(JSRuntime *rt, const JSString *p)
{
    if (unlikely(rt->prof.lifetimes))
        rt->prof.hashed = p->hash ? 0 : (size_t)p->len << p->is_wide_char;
}

static inline void js_prof_new_atom(JSRuntime *rt, JSAtom atom, int atom_type)
{
    js_prof_flag_atom(rt, atom, false);
    if (atom_type < JS_ATOM_TYPE_SYMBOL)
        js_prof_lookup(rt, rt->prof.hashed, false);
}

static inline void js_prof_freed(JSRuntime *rt, const void *block)
{
    if (unlikely(rt->prof.lifetimes))
        strprof_record_freed(rt->prof.handle, (size_t)block);
}
