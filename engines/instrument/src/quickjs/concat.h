/* Concatenations and flattens. */

static no_inline void js_prof_record_concat(JSRuntime *rt, JSValueConst left, JSValueConst right, uint32_t kind)
{
    size_t left_len = string_rope_get_len(left), right_len = string_rope_get_len(right);
    if (left_len + right_len <= JS_STRING_LEN_MAX) /* else it is about to fail */
        strprof_record_concat(rt->prof.handle, left_len, right_len, kind);
}

static inline void js_prof_concat(JSRuntime *rt, JSValueConst left, JSValueConst right, uint32_t kind)
{
    if (rt->prof.handle)
        js_prof_record_concat(rt, left, right, kind);
}

static inline void js_prof_leaf_begin(JSRuntime *rt, JSValueConst left, JSValueConst right)
{
    js_prof_concat(rt, left, right, STRPROF_CONCAT_TREE);
    rt->prof.in_leaf = true;
}

static inline void js_prof_leaf_end(JSRuntime *rt)
{
    rt->prof.in_leaf = false;
}

static inline void js_prof_flat_concat(JSRuntime *rt, JSString *p, const JSString *left, const JSString *right)
{
    if (rt->prof.handle) {
        if (rt->prof.in_leaf)
            strprof_record_rope_leaf(rt->prof.handle);
        else
            strprof_record_concat(rt->prof.handle, left->len, right->len, STRPROF_CONCAT_BUFFER);
        js_prof_record(rt, p);
    }
}

static inline void js_prof_append(JSRuntime *rt, const JSString *p, const JSString *right)
{
    size_t len = p->len + right->len;
    if (rt->prof.handle && !rt->prof.in_leaf)
        strprof_record_concat(rt->prof.handle, p->len, right->len, STRPROF_CONCAT_COMPOUND);
    if (unlikely(rt->prof.lifetimes))
        strprof_record_grown(rt->prof.handle, (size_t)p, len, len << p->is_wide_char);
}

static inline void js_prof_concat_many(JSRuntime *rt, const JSString *first, size_t len)
{
    size_t rest = len - first->len;
    if (rt->prof.handle)
        strprof_record_concat(rt->prof.handle, first->len, rest, rest ? STRPROF_CONCAT_BUFFER : STRPROF_CONCAT_UNKNOWN);
}

static inline void js_prof_concat_many_end(JSRuntime *rt, JSString *p, JSValueConst first, int argc, JSValueConst *argv)
{
    JSProfSource source = {NULL, 0};
    int i;

    for (i = -1; unlikely(p->len >= JS_PROF_LONG) && i < argc; i++) {
        JSString *part = JS_VALUE_GET_STRING(i < 0 ? first : argv[i]);
        js_prof_source(&source, part, part->len);
    }
    js_prof_buffer_end(rt, p, &source);
}

static inline void js_prof_flatten(JSRuntime *rt, const JSStringRope *r)
{
    strprof_record_flatten(rt->prof.handle, r->len, r->depth);
}
