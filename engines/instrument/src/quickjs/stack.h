/* Reads the script's stack. */

static JSObject *js_prof_function(const JSStackFrame *sf)
{
    return JS_VALUE_GET_TAG(sf->cur_func) == JS_TAG_OBJECT ? JS_VALUE_GET_OBJ(sf->cur_func) : NULL;
}

static JSFunctionBytecode *js_prof_bytecode(const JSObject *f)
{
    return f && js_class_has_bytecode(f->class_id) ? f->u.func.function_bytecode : NULL;
}

static bool js_prof_is_builtin(const JSObject *f, JSCFunctionType builtin)
{
    return f && f->class_id == JS_CLASS_C_FUNCTION && f->u.cfunc.c_function.generic == builtin.generic;
}

/* A name that came from a computed key is the script's data, and stays out of the profile. */
static bool js_prof_name_is_data(const JSFunctionBytecode *b)
{
    int i;
    for (i = 0; b->source && i < b->source_len && b->source[i] != '(' && b->source[i] != '='; i++) {
        if (b->source[i] == '[')
            return true;
    }
    return b->prof_name_is_data;
}

static const char *js_prof_name(JSRuntime *rt, JSObject *f, char *buf, int size)
{
    JSFunctionBytecode *b = js_prof_bytecode(f);
    JSShapeProperty *shape;
    JSProperty *name;
    JSString *p;

    if (b && b->func_name != JS_ATOM_NULL && b->func_name != JS_ATOM_empty_string)
        return JS_AtomGetStrRT(rt, buf, size, b->func_name);
    if (b && js_prof_name_is_data(b))
        return "(computed name)";
    if (js_prof_is_builtin(f, (JSCFunctionType){.generic = js_json_parse}))
        return "JSON.parse";
    if (js_prof_is_builtin(f, (JSCFunctionType){.generic = js_json_stringify}))
        return "JSON.stringify";
    shape = find_own_property(&name, f, JS_ATOM_name);
    if (!shape || (shape->flags & JS_PROP_TMASK) != JS_PROP_NORMAL ||
        JS_VALUE_GET_TAG(name->u.value) != JS_TAG_STRING)
        return "";
    p = JS_VALUE_GET_STRING(name->u.value);
    if (p->is_wide_char)
        utf8_encode_buf16(buf, size, str16(p), p->len);
    else
        utf8_encode_buf8(buf, size, str8(p), p->len);
    return buf;
}

static void js_prof_describe(strprof_stack *stack, void *frame)
{
    JSStackFrame *sf = frame;
    JSObject *f = js_prof_function(sf);
    JSFunctionBytecode *b = js_prof_bytecode(f);
    char name_buf[256], file_buf[1024];
    const char *name = js_prof_name(js_prof_running, f, name_buf, sizeof(name_buf));
    const char *file = "";
    int line = 0, column;

    if (b) {
        file = JS_AtomGetStrRT(js_prof_running, file_buf, sizeof(file_buf), b->filename);
        line = b->line_num;
        if (sf->cur_pc > b->byte_code_buf)
            line = find_line_num(b->realm, b, sf->cur_pc - b->byte_code_buf - 1, &column);
    }
    strprof_stack_push(stack, name, strlen(name), file, strlen(file), line, b ? b->line_num : 0);
}

static void js_prof_read_stack(strprof_stack *stack, void *unused)
{
    JSStackFrame *sf = js_prof_running ? js_prof_running->current_stack_frame : NULL;
    bool more = true;

    for (; sf && more; sf = sf->prev_frame) {
        JSObject *f = js_prof_function(sf);
        JSFunctionBytecode *b = js_prof_bytecode(f);
        if (b) {
            uint32_t pc = sf->cur_pc ? sf->cur_pc - b->byte_code_buf : 0;
            more = strprof_stack_push_cached(stack, (size_t)b, pc, js_prof_describe, sf);
        } else if (f && f->class_id == JS_CLASS_C_FUNCTION) {
            more = strprof_stack_push_cached(stack, (size_t)f->u.cfunc.c_function.generic,
                                             f->u.cfunc.magic, js_prof_describe, sf);
        } else if (f) {
            js_prof_describe(stack, sf);
        }
    }
}

static inline void js_prof_function_freed(JSRuntime *rt)
{
    strprof_forget_frames(rt->prof.handle);
}

static inline void js_prof_computed_name(JSValueConst obj)
{
    JSFunctionBytecode *b = js_prof_bytecode(JS_VALUE_GET_OBJ(obj));
    if (b)
        b->prof_name_is_data = 1;
}
