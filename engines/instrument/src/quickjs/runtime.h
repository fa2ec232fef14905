/* A runtime's life and its scripts. */

static size_t js_prof_count_references(size_t id, void *unused)
{
    return (size_t)JS_PROF_REFERENCES((void *)id);
}

#ifdef JS_PROF_HAS_MALLOC_CONTEXT
#define JS_PROF_ALLOCATOR(rt) (&(rt)->malloc_ctx)
#else
#define JS_PROF_ALLOCATOR(rt) (rt)
#endif

static size_t js_prof_measure_heap(void *rt)
{
    return JS_PROF_ALLOCATOR((JSRuntime *)rt)->malloc_state.malloc_size;
}

/* The next runtime only tells whether a text is a module. Its memory is none of the script's. */
static _Thread_local bool js_prof_is_scratch;

enum { JS_PROF_CHARACTER, JS_PROF_NUMBER, JS_PROF_KEY, JS_PROF_DECODING };

static void js_prof_open(JSRuntime *rt)
{
    strprof_profiler *handle = strprof_open(JS_PROF_ENGINE);

    strprof_set_stack_source(handle, js_prof_read_stack, rt);
    strprof_set_reference_counter(handle, js_prof_count_references, NULL);
    /* The engine's count of its heap is the sum of what this function says. */
    if (JS_PROF_ALLOCATOR(rt)->mf.js_malloc_usable_size && JS_PROF_ALLOCATOR(rt)->mf.js_malloc_usable_size(rt))
        strprof_set_heap_meter(handle, js_prof_measure_heap, rt);
    strprof_set_rope_threshold(handle, JS_PROF_LONG);
    strprof_set_layout(handle, JS_PROF_HEADER, JS_PROF_ALIGN);
    strprof_set_terminator(handle, 1);
    strprof_name_cause(handle, JS_PROF_CHARACTER, "character");
    strprof_name_cause(handle, JS_PROF_NUMBER, "number");
    strprof_name_cause(handle, JS_PROF_KEY, "key");
    strprof_name_cause(handle, JS_PROF_DECODING, "decoding");
    rt->prof.handle = handle;
    rt->prof.lifetimes = strprof_tracks_lifetimes(handle);
    rt->prof.common_length = js_prof_is_scratch ? 0 : JS_PROF_TIMED;
    js_prof_is_scratch = false;
    strprof_set_gate(handle, &rt->prof.gate);
    rt->prof.muted.left = INT64_MAX;
    rt->prof.takes_time = rt->prof.gate.time_is_due; /* the first sample is due at once */
    rt->prof.concat.kind = STRPROF_ORIGIN_CONCAT;
    rt->prof.substring.kind = STRPROF_ORIGIN_SUBSTRING;
}

static inline void js_prof_script_end(JSRuntime *rt)
{
    strprof_record_script_end(rt->prof.handle);
}

static void js_prof_close(JSRuntime *rt)
{
    strprof_free(rt->prof.handle);
    (free)(rt->prof.is_in_source);
    memset(&rt->prof, 0, sizeof(rt->prof));
    strprof_set_gate(NULL, &rt->prof.gate);
}

static inline void js_prof_toggle_mute(JSRuntime *rt)
{
    strprof_profiler *handle = rt->prof.handle;
    int64_t left = rt->prof.gate.left;

    rt->prof.handle = rt->prof.muted.handle;
    rt->prof.gate.left = rt->prof.muted.left;
    rt->prof.muted.handle = handle;
    rt->prof.muted.left = left;
}

/* With no script running, strings are the host's, except in the functions that start with this. */
#ifdef __GNUC__
static inline void js_prof_leave_engine(JSRuntime **rt)
{
    (*rt)->prof.engine_depth--;
}
#define JS_PROF_IN_ENGINE(runtime) \
    JSRuntime *js_prof_rt __attribute__((cleanup(js_prof_leave_engine))) = (runtime); js_prof_rt->prof.engine_depth++
#else
#define JS_PROF_IN_ENGINE(runtime) (runtime)->prof.engine_depth = 1
#endif

/* For code that the host is compiling. A script's own `eval` is not the host's to name. */
static inline const char *js_prof_hosts_name(JSRuntime *rt)
{
    return rt->current_stack_frame ? NULL : strprof_script_name();
}

static inline void js_prof_script(JSRuntime *rt, const char *file, const char *text, size_t bytes)
{
    if (file && *file == '<')
        file = js_prof_hosts_name(rt);
    if (file)
        strprof_record_script(rt->prof.handle, file, text, bytes, JS_PROF_COLUMNS);
}

/* A function can be named after any string, so a name is shown only if it is written in the
   script's source or the host's. */
static no_inline void js_prof_widen_atoms(JSRuntime *rt)
{
    uint8_t *wider = (realloc)(rt->prof.is_in_source, rt->atom_size);
    if (wider) {
        memset(wider + rt->prof.atom_limit, 0, rt->atom_size - rt->prof.atom_limit);
        rt->prof.is_in_source = wider;
        rt->prof.atom_limit = rt->atom_size;
    }
}

static inline void js_prof_flag_atom(JSRuntime *rt, JSAtom atom, bool is_in_source)
{
    if (unlikely(atom >= rt->prof.atom_limit) && is_in_source && rt->prof.handle && atom < (JSAtom)rt->atom_size)
        js_prof_widen_atoms(rt);
    if (atom < rt->prof.atom_limit)
        rt->prof.is_in_source[atom] = is_in_source;
}
