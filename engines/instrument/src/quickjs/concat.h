/* Concatenations, ropes and flattens. */

static no_inline void js_prof_record_concat(JSRuntime *rt, JSValueConst left, JSValueConst right, uint32_t kind)
{
    size_t left_len = js_prof_length(left), right_len = js_prof_length(right);

    if (left_len + right_len <= JS_STRING_LEN_MAX) /* else it is about to fail */
        strprof_record_concat(rt->prof.handle, left_len, right_len, kind);
    js_prof_poll(rt);
    rt->prof.operands[0] = (size_t)JS_VALUE_GET_PTR(left);
    rt->prof.operands[1] = (size_t)JS_VALUE_GET_PTR(right);
}

/* One that makes no flat string. */
static inline void js_prof_concat(JSRuntime *rt, JSValueConst left, JSValueConst right, uint32_t kind)
{
    if (rt->prof.handle)
        js_prof_record_concat(rt, left, right, kind);
}

static no_inline void js_prof_rare_concat(JSRuntime *rt, const JSString *p, const JSString *left, const JSString *right)
{
    JSProfSource source = {0};

    js_prof_source(&source, left, 0, left->len, 0);
    js_prof_source(&source, right, 0, right->len, left->len);
    js_prof_rare_string(rt, p, &rt->prof.concat, &source);
}

static JS_PROF_INLINE void js_prof_flat_concat(JSRuntime *rt, const JSString *p, const JSString *left, const JSString *right)
{
    if (!rt->prof.handle)
        return;
    rt->prof.concat.length = left->len;
    if (js_prof_is_common(rt, p))
        js_prof_common(rt, p, &rt->prof.concat);
    else
        js_prof_rare_concat(rt, p, left, right);
}

static inline void js_prof_append(JSRuntime *rt, const JSString *p, const JSString *right)
{
    if (rt->prof.handle && rt->prof.concat.kind != STRPROF_ORIGIN_LEAF)
        strprof_record_append(rt->prof.handle, p->len, right->len, ((size_t)p->len + right->len) << p->is_wide_char,
                              (size_t)p, rt->prof.lifetimes ? js_prof_size(rt, p) : 0);
}

/* `p` is the first operand if the others are empty, and else the result. */
static inline void js_prof_concat_many(JSRuntime *rt, const JSString *p, JSValueConst first, int argc, JSValueConst *argv)
{
    JSProfSource source = {0};
    uint32_t position = 0;
    int i;

    if (p == JS_VALUE_GET_STRING(first)) {
        strprof_record_concat(rt->prof.handle, p->len, 0, STRPROF_CONCAT_UNKNOWN);
        return;
    }
    for (i = -1; unlikely(p->len >= JS_PROF_LONG) && i < argc; i++) {
        const JSString *part = JS_VALUE_GET_STRING(i < 0 ? first : argv[i]);
        js_prof_source(&source, part, 0, part->len, position);
        position += part->len;
    }
    rt->prof.concat.length = JS_VALUE_GET_STRING(first)->len;
    rt->prof.origin = &rt->prof.concat;
    js_prof_string(rt, p, &source);
}

#ifdef JS_PROF_HAS_ROPES
/* One concatenation in the script is one event, also where it rebuilds a rope's leaf. */
static inline void js_prof_leaf_begin(JSRuntime *rt, JSValueConst left, JSValueConst right)
{
    js_prof_concat(rt, left, right, STRPROF_CONCAT_TREE);
    rt->prof.concat.kind = STRPROF_ORIGIN_LEAF;
}

static inline void js_prof_leaf_end(JSRuntime *rt)
{
    rt->prof.concat.kind = STRPROF_ORIGIN_CONCAT;
}

static inline void js_prof_node(JSRuntime *rt, const JSStringRope *r)
{
    if (rt->prof.handle)
        strprof_record_node(rt->prof.handle, (size_t)r, js_prof_block_size(rt, r, sizeof(*r)));
}

static inline void js_prof_rope(JSRuntime *rt, JSValueConst rope)
{
    if (unlikely(rt->prof.lifetimes) && !rt->prof.rebalancing && JS_VALUE_GET_TAG(rope) == JS_TAG_STRING_ROPE)
        strprof_record_rope(rt->prof.handle, (size_t)JS_VALUE_GET_PTR(rope), rt->prof.operands[0], rt->prof.operands[1]);
}

static inline int js_prof_depth(JSValueConst string)
{
    return JS_VALUE_GET_TAG(string) == JS_TAG_STRING_ROPE ? ((const JSStringRope *)JS_VALUE_GET_PTR(string))->depth : 0;
}

static inline void js_prof_flatten(JSRuntime *rt, const JSStringRope *r)
{
    int lean = js_prof_depth(r->right) - js_prof_depth(r->left);
    rt->prof.flatten = (strprof_origin){STRPROF_ORIGIN_FLATTEN, lean, r->depth, NULL, 0, 0, (size_t)r};
    rt->prof.origin = &rt->prof.flatten;
}
#endif
