/* Concatenations, ropes and flattens. */

static no_inline void js_prof_record_concat(JSRuntime *rt, JSValueConst left, JSValueConst right, uint32_t kind)
{
    size_t left_len = js_prof_length(left), right_len = js_prof_length(right);

    if (left_len + right_len <= JS_STRING_LEN_MAX) /* else it is about to fail */
        strprof_record_concat(rt->prof.handle, left_len, right_len, kind);
    rt->prof.operands[0] = (size_t)JS_VALUE_GET_PTR(left);
    rt->prof.operands[1] = (size_t)JS_VALUE_GET_PTR(right);
}

#ifdef JS_PROF_HAS_ROPES
static inline int js_prof_depth(JSValueConst string)
{
    return JS_VALUE_GET_TAG(string) == JS_TAG_STRING_ROPE ? ((const JSStringRope *)JS_VALUE_GET_PTR(string))->depth : 0;
}
#endif

/* One that makes no flat string. */
static inline void js_prof_concat(JSRuntime *rt, JSValueConst left, JSValueConst right, uint32_t kind)
{
    if (JS_PROF_IS_CHOSEN(rt, 0))
        js_prof_record_concat(rt, left, right, kind);
#ifdef JS_PROF_HAS_ROPES
    if (kind == STRPROF_CONCAT_TREE && JS_PROF_IS_CHOSEN(rt, 0))
        strprof_record_rope_depths(rt->prof.handle, js_prof_depth(left), js_prof_depth(right));
#endif
}

/* One whose other operands are empty. */
static inline void js_prof_empty_concat(JSRuntime *rt, const JSString *left)
{
    if (JS_PROF_IS_CHOSEN(rt, 0))
        strprof_record_concat(rt->prof.handle, left->len, 0, STRPROF_CONCAT_UNKNOWN);
}

static JS_PROF_INLINE void js_prof_flat_concat(JSRuntime *rt, const JSString *p, const JSString *left)
{
    if (JS_PROF_IS_CHOSEN(rt, p->len)) {
        rt->prof.concat.length = left->len;
        js_prof_chosen(rt, p, &rt->prof.concat);
    } else {
        js_prof_poll_copy(rt, p->len);
    }
}

/* The block keeps its size. So a sample's characters may be out of date, but never its memory. */
static inline void js_prof_append(JSRuntime *rt, const JSString *p, const JSString *right)
{
    if (rt->prof.concat.kind != STRPROF_ORIGIN_LEAF && JS_PROF_IS_CHOSEN(rt, 0))
        strprof_record_append(rt->prof.handle, p->len, right->len, ((size_t)p->len + right->len) << p->is_wide_char, (size_t)p, 0);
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
    if (JS_PROF_IS_CHOSEN(rt, 0))
        strprof_record_node(rt->prof.handle, (size_t)r, js_prof_block_size(rt, r, sizeof(*r)));
}

static inline void js_prof_rope(JSRuntime *rt, JSValueConst rope)
{
    if (unlikely(rt->prof.lifetimes) && !rt->prof.rebalancing && JS_VALUE_GET_TAG(rope) == JS_TAG_STRING_ROPE)
        strprof_record_rope(rt->prof.handle, (size_t)JS_VALUE_GET_PTR(rope), rt->prof.operands[0], rt->prof.operands[1]);
}

static inline void js_prof_flatten(JSRuntime *rt, const JSStringRope *r)
{
    js_prof_poll_copy(rt, r->len);
    if (strprof_will_be_chosen(&rt->prof.gate, r->len)) {
        int lean = js_prof_depth(r->right) - js_prof_depth(r->left);
        rt->prof.flatten = (strprof_origin){STRPROF_ORIGIN_FLATTEN, lean, r->depth, 0, (size_t)r};
        rt->prof.origin = &rt->prof.flatten;
    }
}
#endif
