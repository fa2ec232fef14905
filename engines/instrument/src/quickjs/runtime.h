/* Connects a runtime to its thread's profiler. */

static size_t js_prof_count_references(size_t id, void *unused)
{
    return js_prof_ids_may_dangle ? SIZE_MAX : (size_t)JS_REF_COUNT((JSString *)id);
}

/* For a new runtime, and for one that may have moved to another thread. */
static void js_prof_attach(JSRuntime *rt)
{
    static JS_PROF_THREAD_LOCAL bool is_set_up;
    strprof_profiler *handle = strprof_start(JS_PROF_ENGINE);

    if (!is_set_up) {
        is_set_up = true;
        strprof_set_stack_source(handle, js_prof_read_stack, NULL);
        strprof_set_reference_counter(handle, js_prof_count_references, NULL);
        strprof_set_rope_threshold(handle, JS_PROF_LONG);
    }
    if (rt->prof.handle && rt->prof.handle != handle) {
        js_prof_ids_may_dangle = true;
        strprof_forget_frames(handle);
    }
    rt->prof.handle = handle;
    rt->prof.lifetimes = strprof_tracks_lifetimes(handle);
}

static inline void js_prof_toggle_mute(JSRuntime *rt)
{
    strprof_profiler *handle = rt->prof.handle;
    rt->prof.handle = rt->prof.muted;
    rt->prof.muted = handle;
}

static inline void js_prof_script_end(JSRuntime *rt)
{
    strprof_record_script_end(rt->prof.handle);
}

static inline void js_prof_runtime_freed(JSRuntime *rt)
{
    if (rt->prof.slices > 0) /* the host leaked them */
        js_prof_ids_may_dangle = true;
}
