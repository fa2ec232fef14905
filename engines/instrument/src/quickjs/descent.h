/* Which long string a new one is made from. */

/* It is inline because a call would cost its callers their own last call, which is a jump. */
static JS_PROF_INLINE void js_prof_weigh_source(JSProfSource *source, const JSString *p, uint32_t from, uint32_t units,
                                           uint32_t position)
{
    const JSString *owner = JS_PROF_OWNER(p);
    if (source->units && source->owner == owner)
        source->units += units;
    else if (owner->len >= JS_PROF_LONG && units > source->units)
        *source = (JSProfSource){units, position, owner, JS_PROF_CHARS(p) + (from << p->is_wide_char)};
}

/* `units` of `p`, starting at `from`, go to `position` in the new string. */
static inline void js_prof_source(JSProfSource *source, const JSString *p, uint32_t from, uint32_t units,
                                  uint32_t position)
{
    if (unlikely(p->len > 512))
        js_prof_weigh_source(source, p, from, units, position);
}

/* The rest links strings that have an array between them. Nothing else tells a text that is taken
   apart and put together for each change from a series of documents that merely look alike. */

static void js_prof_take_apart(JSRuntime *rt, JSValueConst val)
{
    const JSStackFrame *caller;

#ifdef JS_PROF_HAS_ROPES
    while (JS_VALUE_GET_TAG(val) == JS_TAG_STRING_ROPE) {
        const JSStringRope *r = JS_VALUE_GET_PTR(val);
        val = js_prof_length(r->left) >= js_prof_length(r->right) ? r->left : r->right;
    }
#endif
    if (JS_VALUE_GET_TAG(val) != JS_TAG_STRING || JS_VALUE_GET_STRING(val)->len < JS_PROF_LONG)
        return;
    caller = js_prof_caller(rt);
    rt->prof.apart.source = (JSProfSource){JS_VALUE_GET_STRING(val)->len, 0, NULL, JS_PROF_CHARS(JS_VALUE_GET_STRING(val))};
    rt->prof.apart.frame = caller;
    rt->prof.apart.pc = caller ? caller->cur_pc : NULL;
}

static no_inline void js_prof_long_assembly(JSRuntime *rt, JSValueConst val, JSProfSource *source, uint32_t len,
                                            bool is_json)
{
    const JSObject *array = JS_VALUE_GET_TAG(val) == JS_TAG_OBJECT ? JS_VALUE_GET_OBJ(val) : NULL;
    const JSStackFrame *caller = js_prof_caller(rt);
    uint32_t apart = rt->prof.apart.source.units;

    /* An array that has only grown or shrunk since it was last written out gives most of that again. */
    if (array && array->class_id == JS_CLASS_ARRAY && array->fast_array && array->u.array.count > 0) {
        const void *first_item = JS_VALUE_GET_PTR(array->u.array.u.values[0]);
        if (array == rt->prof.written.array && array->u.array.count != rt->prof.written.count &&
            first_item == rt->prof.written.first_item && rt->prof.written.result.units > source->units)
            *source = rt->prof.written.result;
        rt->prof.written.array = array;
        rt->prof.written.count = array->u.array.count;
        rt->prof.written.first_item = first_item;
        rt->prof.written.awaits_result = true;
    }
    /* The same call took a text apart further up. A round trip that changes nothing builds nothing up. */
    if (source->units < len / 2 && caller && caller == rt->prof.apart.frame && caller->cur_pc > rt->prof.apart.pc &&
        len >= apart / 2 && !(is_json && len == apart)) {
        *source = rt->prof.apart.source;
        rt->prof.apart.frame = NULL;
    }
}

static inline void js_prof_assemble(JSRuntime *rt, JSValueConst val, JSProfSource *source, int len, bool is_json)
{
    if (unlikely(len >= JS_PROF_LONG))
        js_prof_long_assembly(rt, val, source, len, is_json);
}

/* `length` is the array's new one. */
static inline void js_prof_array_cut(JSRuntime *rt, const JSObject *array, JSValueConst length)
{
    if (unlikely(array == rt->prof.written.array) &&
        (JS_VALUE_GET_TAG(length) != JS_TAG_INT || (uint32_t)JS_VALUE_GET_INT(length) < rt->prof.written.count / 2))
        rt->prof.written.array = NULL;
}
