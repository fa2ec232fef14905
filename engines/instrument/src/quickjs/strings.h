/* Strings, slices and frees. */

static inline void js_prof_record(JSRuntime *rt, JSString *p)
{
    js_prof_running = rt;
    if (p->is_wide_char)
        strprof_record_utf16(rt->prof.handle, (const uint16_t *)&p[1], p->len);
    else
        strprof_record_latin1(rt->prof.handle, (const uint8_t *)&p[1], p->len);
    if (unlikely(rt->prof.lifetimes))
        strprof_record_made(rt->prof.handle, (size_t)p);
    js_prof_running = NULL;
}

static inline void js_prof_string(JSRuntime *rt, JSString *p)
{
    if (rt->prof.handle)
        js_prof_record(rt, p);
}

static inline void js_prof_empty_request(JSRuntime *rt)
{
    if (rt->prof.handle)
        strprof_record_empty_request(rt->prof.handle);
}

static inline void js_prof_single_char_request(JSRuntime *rt)
{
    if (rt->prof.handle)
        strprof_record_single_char_request(rt->prof.handle);
}

static inline void js_prof_substring(JSRuntime *rt, const JSString *of, int len)
{
    if (rt->prof.handle && len <= (JS_STRING_SLICE_LEN_MAX >> of->is_wide_char))
        strprof_record_substring(rt->prof.handle, len, of->len);
}

static void js_prof_slice(JSRuntime *rt, const JSString *slice, const JSString *parent)
{
    rt->prof.slices += rt->prof.lifetimes;
    js_prof_running = rt;
    strprof_record_slice(rt->prof.handle, slice->len, parent->len);
    strprof_record_unscanned(rt->prof.handle, slice->len);
    strprof_record_sliced(rt->prof.handle, (size_t)slice, (size_t)parent);
    js_prof_running = NULL;
}

static no_inline void js_prof_record_freed(JSRuntime *rt, const JSString *p)
{
    rt->prof.slices -= p->kind == JS_STRING_KIND_SLICE;
    strprof_record_freed(rt->prof.handle, (size_t)p);
}

static inline void js_prof_freed(JSRuntime *rt, const JSString *p)
{
    if (unlikely(rt->prof.lifetimes))
        js_prof_record_freed(rt, p);
}
