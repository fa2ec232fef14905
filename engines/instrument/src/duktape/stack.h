/* Reads the script's stack, and neither allocates nor runs code. Duktape keeps no columns. */

/* A function can be named after any string, so a name is shown only if it has this flag: it is
   written in a source. Duktape uses the flag only for objects. */
#define DUK_PROF_IN_SOURCE DUK_HEAPHDR_FLAG_FINALIZED

static void duk_prof_flag(duk_heap *heap, duk_hstring *name)
{
    strprof_forget_frames(heap->prof.handle);
    if (name && !DUK_HEAPHDR_HAS_READONLY(&name->hdr))
        name->hdr.h_flags |= DUK_PROF_IN_SOURCE;
}

static const char *duk_prof_name(duk_heap *heap, duk_hobject *f, duk_small_uint_t key, const char *otherwise)
{
    duk_tval *value = f ? duk_hobject_find_entry_tval_ptr_stridx(heap, f, key) : NULL;
    duk_hstring *name = value && DUK_TVAL_IS_STRING(value) ? DUK_TVAL_GET_STRING(value) : NULL;

    if (name && (name->hdr.h_flags & DUK_PROF_IN_SOURCE || DUK_HEAPHDR_HAS_READONLY(&name->hdr)))
        return (const char *) DUK_HSTRING_GET_DATA(name);
    return otherwise;
}

static uint32_t duk_prof_line(duk_hthread *thr, duk_hobject *f, size_t pc)
{
#ifdef DUK_USE_PC2LINE
    duk_tval *table = duk_hobject_find_entry_tval_ptr_stridx(thr->heap, f, DUK_STRIDX_INT_PC2LINE);
    if (table && DUK_TVAL_IS_BUFFER(table))
        return (uint32_t) duk__hobject_pc2line_query_raw(thr, (duk_hbuffer_fixed *) DUK_TVAL_GET_BUFFER(table), pc);
#endif
    return 0;
}

typedef struct duk_prof_frame {
    duk_hthread *thr;
    duk_hobject *f;
    const char *name, *file;
    const duk_instr_t *next; /* NULL in a builtin */
} duk_prof_frame;

static void duk_prof_describe(strprof_stack *stack, void *data)
{
    const duk_prof_frame *frame = (const duk_prof_frame *) data;
    uint32_t line = 0, function_line = 0;

    if (frame->next) {
        size_t next = (size_t) (frame->next - DUK_HCOMPFUNC_GET_CODE_BASE(frame->thr->heap, (duk_hcompfunc *) frame->f));
        line = duk_prof_line(frame->thr, frame->f, next ? next - 1 : 0);
        function_line = duk_prof_line(frame->thr, frame->f, 0);
    }
    strprof_stack_push(stack, frame->name, strlen(frame->name), frame->file, strlen(frame->file), line, function_line);
}

/* Code and flagged names come only from the compiler and the loader, so until either runs again their
   addresses keep their meaning. */
static bool duk_prof_push(strprof_stack *stack, duk_hthread *thr, duk_activation *act)
{
    duk_prof_frame frame = {thr, act->func, duk_prof_name(thr->heap, act->func, DUK_STRIDX_NAME, ""), "", NULL};
    size_t key = (size_t) frame.name;

    if (frame.f && DUK_HOBJECT_IS_COMPFUNC(frame.f)) {
        frame.file = duk_prof_name(thr->heap, frame.f, DUK_STRIDX_FILE_NAME, "<input>");
        frame.next = act == thr->callstack_curr && thr->ptr_curr_pc ? *thr->ptr_curr_pc : act->curr_pc;
        key = key * 0x9e3779b1u + (size_t) frame.next;
    }
    return strprof_stack_push_cached(stack, key, (uint32_t) (size_t) frame.file, duk_prof_describe, &frame);
}

static void duk_prof_read_stack(strprof_stack *stack, void *data)
{
    duk_heap *heap = (duk_heap *) data;
    duk_hthread *thr = heap->curr_thread;
    duk_activation *act;

    if (heap->prof.is_starting)
        return;
    if (!thr || (!thr->callstack_curr && !thr->compile_ctx))
        strprof_stack_push(stack, "(host)", 6, "", 0, 0, 0);
    for (; thr; thr = thr->resumer) {
        for (act = thr->callstack_curr; act; act = act->parent) {
            if (!duk_prof_push(stack, thr, act))
                return;
        }
    }
}
