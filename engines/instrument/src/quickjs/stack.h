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

/* A function can be named after any string, so a name is shown only if it is written in the
   script's source or the host's. Such atoms are flagged in a bit that strings do not otherwise use. */
static inline void js_prof_new_atom(JSAtomStruct *p)
{
    JS_GC_MARK(p) = 0;
}

static inline void js_prof_source_atom(JSRuntime *rt, JSAtom atom)
{
    if (!__JS_AtomIsTaggedInt(atom))
        JS_GC_MARK(rt->atom_array[atom]) = 1;
}

static bool js_prof_is_in_source(JSRuntime *rt, const JSString *name, const char *text)
{
    size_t len = strlen(text);
    bool is_in_source;
    JSAtom atom;

    if (name->atom_type == JS_ATOM_TYPE_STRING)
        return len == 0 || JS_GC_MARK(name);
    /* The engine itself makes "get x", "set x" and "[Symbol.x]". */
    if (len > 4 && (!memcmp(text, "get ", 4) || !memcmp(text, "set ", 4))) {
        atom = __JS_FindAtom(rt, text + 4, len - 4, JS_ATOM_TYPE_STRING);
        is_in_source = atom != JS_ATOM_NULL && JS_GC_MARK(rt->atom_array[atom]);
        JS_FreeAtomRT(rt, atom);
        return is_in_source;
    }
    for (atom = JS_ATOM_Symbol_toPrimitive; atom < JS_ATOM_END; atom++) {
        JSString *symbol = rt->atom_array[atom];
        if (len == symbol->len + 2u && !memcmp(text + 1, str8(symbol), symbol->len))
            return true;
    }
    return false;
}

static JSString *js_prof_own_name(JSObject *f)
{
    JSProperty *name;
    const JSShapeProperty *shape = find_own_property(&name, f, JS_ATOM_name);

    if (!shape || (shape->flags & JS_PROP_TMASK) != JS_PROP_NORMAL || JS_VALUE_GET_TAG(name->u.value) != JS_TAG_STRING)
        return NULL;
    return JS_VALUE_GET_STRING(name->u.value);
}

static const char *js_prof_name(JSRuntime *rt, JSObject *f, char *buf, int size)
{
    const JSFunctionBytecode *b = js_prof_bytecode(f);
    JSString *name = js_prof_own_name(f);

    if (js_prof_is_builtin(f, (JSCFunctionType){.generic = js_json_parse}))
        return "JSON.parse";
    if (js_prof_is_builtin(f, (JSCFunctionType){.generic = js_json_stringify}))
        return "JSON.stringify";
    if (name) {
        if (name->is_wide_char)
            utf8_encode_buf16(buf, size, str16(name), name->len);
        else
            utf8_encode_buf8(buf, size, str8(name), name->len);
        if ((!b && f->class_id != JS_CLASS_C_FUNCTION) || js_prof_is_in_source(rt, name, buf))
            return buf;
    }
    if (b && b->func_name != JS_ATOM_NULL)
        return JS_AtomGetStrRT(rt, buf, size, b->func_name);
    return name ? "(computed name)" : "";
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
            /* Closures of one function can have different names. */
            const JSString *name = js_prof_own_name(f);
            size_t key = (size_t)b + (name && name->atom_type ? (size_t)name * 0x9e3779b1u : 0);
            more = strprof_stack_push_cached(stack, key, pc, js_prof_describe, sf);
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
