/* Which long string a new one is made from. */

static inline void js_prof_no_source(JSProfSource *source)
{
    *source = (JSProfSource){NULL, 0};
}

static no_inline void js_prof_weigh_source(JSProfSource *source, JSString *p, uint32_t units)
{
    if (p->kind == JS_STRING_KIND_SLICE)
        p = ((JSStringSlice *)&p[1])->parent;
    if (source->chars == &p[1])
        source->units += units;
    else if (p->len >= JS_PROF_LONG && units > source->units)
        *source = (JSProfSource){&p[1], units};
}

static inline void js_prof_source(JSProfSource *source, JSString *p, uint32_t units)
{
    if (unlikely(p->len > JS_STRING_ROPE_SHORT_LEN))
        js_prof_weigh_source(source, p, units);
}

/* The script's frame that called the running builtin. */
static const JSStackFrame *js_prof_caller(const JSRuntime *rt)
{
    const JSStackFrame *sf = rt->current_stack_frame;
    while (sf && !js_prof_bytecode(js_prof_function(sf)))
        sf = sf->prev_frame;
    return sf;
}

static void js_prof_take_apart(JSRuntime *rt, JSValueConst val, bool is_json)
{
    const JSStackFrame *caller;

    while (JS_VALUE_GET_TAG(val) == JS_TAG_STRING_ROPE) {
        JSStringRope *r = JS_VALUE_GET_STRING_ROPE(val);
        val = string_rope_get_len(r->left) >= string_rope_get_len(r->right) ? r->left : r->right;
    }
    if (JS_VALUE_GET_TAG(val) != JS_TAG_STRING || JS_VALUE_GET_STRING(val)->len < JS_PROF_LONG)
        return;
    caller = js_prof_caller(rt);
    rt->prof.apart.source = (JSProfSource){strv(JS_VALUE_GET_STRING(val)), JS_VALUE_GET_STRING(val)->len};
    rt->prof.apart.frame = caller;
    rt->prof.apart.pc = caller ? caller->cur_pc : NULL;
    rt->prof.apart.is_json = is_json;
}

/* Whether `p` puts together again what the same call took apart: split and then join, or
   JSON.parse and then JSON.stringify. A round trip that changes nothing builds nothing up. */
static bool js_prof_is_reassembly(const JSRuntime *rt, const JSString *p)
{
    const JSStackFrame *caller = js_prof_caller(rt);
    uint32_t units = rt->prof.apart.source.units;
    const JSObject *f;

    if (!caller || caller != rt->prof.apart.frame || caller->cur_pc <= rt->prof.apart.pc || p->len < units / 2)
        return false;
    f = js_prof_function(rt->current_stack_frame);
    if (rt->prof.apart.is_json)
        return p->len != units && js_prof_is_builtin(f, (JSCFunctionType){.generic = js_json_stringify});
    return js_prof_is_builtin(f, (JSCFunctionType){.generic_magic = js_array_join});
}

/* Joining an array that has only grown since it was last joined makes the last result again. */
static no_inline void js_prof_long_join(JSRuntime *rt, const JSObject *array, JSProfSource *source)
{
    uint32_t count = array->u.array.count, before = rt->prof.join.count;
    const JSValue *items = array->u.array.u.values;

    if (array == rt->prof.join.array && count > before && rt->prof.join.result.units > source->units &&
        JS_VALUE_GET_PTR(items[before - 1]) == rt->prof.join.last_item)
        *source = rt->prof.join.result;
    rt->prof.join.array = array;
    rt->prof.join.count = count;
    rt->prof.join.last_item = JS_VALUE_GET_PTR(items[count - 1]);
    rt->prof.join.awaits_result = true;
}

static inline void js_prof_join(JSRuntime *rt, JSValueConst obj, JSProfSource *source, int len)
{
    const JSObject *p = JS_VALUE_GET_OBJ(obj);
    if (unlikely(len >= JS_PROF_LONG) && p->class_id == JS_CLASS_ARRAY && p->fast_array && p->u.array.count > 0)
        js_prof_long_join(rt, p, source);
}

static inline void js_prof_array_reset(JSRuntime *rt, const JSObject *array)
{
    if (unlikely(array == rt->prof.join.array))
        rt->prof.join.array = NULL;
}

static no_inline void js_prof_long_string(JSRuntime *rt, const JSString *p, const JSProfSource *source)
{
    if (source->units < p->len / 2 && js_prof_is_reassembly(rt, p)) {
        source = &rt->prof.apart.source;
        rt->prof.apart.frame = NULL;
    }
    strprof_record_copy(rt->prof.handle, source->chars, source->units);
    if (rt->prof.join.awaits_result)
        rt->prof.join.result = (JSProfSource){&p[1], p->len};
    rt->prof.join.awaits_result = false;
}

static inline void js_prof_buffer_end(JSRuntime *rt, JSString *p, const JSProfSource *source)
{
    if (rt->prof.handle) {
        if (unlikely(p->len >= JS_PROF_LONG))
            js_prof_long_string(rt, p, source);
        js_prof_record(rt, p);
    }
}
