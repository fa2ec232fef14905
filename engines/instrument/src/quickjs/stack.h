/* Reads the script's stack. */

static JSObject *js_prof_function(const JSStackFrame *sf)
{
    return JS_VALUE_GET_TAG(sf->cur_func) == JS_TAG_OBJECT ? JS_VALUE_GET_OBJ(sf->cur_func) : NULL;
}

static JSFunctionBytecode *js_prof_bytecode(const JSObject *f)
{
    return f && js_class_has_bytecode(f->class_id) ? f->u.func.function_bytecode : NULL;
}

static JSString *js_prof_own_name(JSObject *f)
{
    JSProperty *name;
    const JSShapeProperty *shape = find_own_property(&name, f, JS_ATOM_name);

    if (!shape || (shape->flags & JS_PROP_TMASK) != JS_PROP_NORMAL || JS_VALUE_GET_TAG(name->u.value) != JS_TAG_STRING)
        return NULL;
    return JS_VALUE_GET_STRING(name->u.value);
}

static bool js_prof_is_in_source(const JSRuntime *rt, JSAtom atom)
{
    return atom != JS_ATOM_NULL && (atom < JS_ATOM_END || (atom < rt->prof.atom_limit && rt->prof.is_in_source[atom]));
}

/* The engine itself makes "get x", "set x" and "[Symbol.x]". */
static bool js_prof_is_engines_name(JSRuntime *rt, const char *text, size_t len)
{
    bool is_accessor = len > 4 && (!memcmp(text, "get ", 4) || !memcmp(text, "set ", 4)), is_known = false;
    JSAtom atom;

    if (is_accessor) {
        js_prof_toggle_mute(rt);
        atom = __JS_FindAtom(rt, text + 4, len - 4, JS_ATOM_TYPE_STRING);
        js_prof_toggle_mute(rt);
        is_known = js_prof_is_in_source(rt, atom);
        JS_FreeAtomRT(rt, atom);
    }
    for (atom = JS_ATOM_Symbol_toPrimitive; atom < JS_ATOM_END && len > 2 && *text == '[' && text[len - 1] == ']'; atom++)
        is_known |= len == rt->atom_array[atom]->len + 2u && !memcmp(text + 1, &rt->atom_array[atom][1], len - 2);
    return is_known;
}

static const char *js_prof_name(JSRuntime *rt, JSObject *f, char *buf, int size)
{
    const JSFunctionBytecode *b = js_prof_bytecode(f);
    JSCFunction *builtin = f->class_id == JS_CLASS_C_FUNCTION ? f->u.cfunc.c_function.generic : NULL;
    JSString *name = js_prof_own_name(f);
    JSAtom atom = name && name->atom_type == JS_ATOM_TYPE_STRING ? js_get_atom_index(rt, name) : JS_ATOM_NULL;

    if (builtin == js_json_parse || builtin == js_json_stringify)
        return builtin == js_json_parse ? "JSON.parse" : "JSON.stringify";
    if (js_prof_is_in_source(rt, atom))
        return JS_AtomGetStrRT(rt, buf, size, atom);
    if (name && !name->is_wide_char && name->len < size &&
        js_prof_is_engines_name(rt, (const char *)JS_PROF_CHARS(name), name->len)) {
        buf[name->len] = '\0';
        return memcpy(buf, JS_PROF_CHARS(name), name->len);
    }
    if (b && b->func_name != JS_ATOM_NULL)
        return JS_AtomGetStrRT(rt, buf, size, b->func_name);
    return name && name->len ? "(computed name)" : "";
}

/* Just past the start of the instruction that is running, or 0. */
static uint32_t js_prof_pc(const JSStackFrame *sf, const JSFunctionBytecode *b)
{
    size_t pc = (uintptr_t)sf->cur_pc - (uintptr_t)b->byte_code_buf;
    return pc <= (size_t)b->byte_code_len ? pc : 0;
}

static JSAtom js_prof_locate(JSFunctionBytecode *b, uint32_t pc, strprof_position *at)
{
    int line, column;
#ifdef JS_PROF_HAS_NG_LINES
    JSAtom file = b->filename;

    at->function_line = line = b->line_num;
    at->function_column = column = b->col_num;
    if (pc > 0 && b->pc2line_buf)
        line = find_line_num(b->realm, b, pc - 1, &column);
#ifdef JS_PROF_HAS_POSITIONS
    const JSProfMark *mark, *last = NULL;
    for (mark = b->prof_marks.all; mark && mark < b->prof_marks.all + b->prof_marks.count; mark++)
        last = mark->pc < pc && (!last || mark->pc > last->pc) ? mark : last;
    if (last && last->engine_line == line && last->engine_column == column) {
        line = last->line;
        column = last->column;
    }
#endif
    /* On the first line the engine counts from 0. */
    column += line == 1 && column > 1;
    at->function_column += b->line_num == 1 && b->col_num > 1;
#elif !defined(JS_PROF_HAS_COLUMNS)
    JSAtom file = b->has_debug ? b->debug.filename : JS_ATOM_NULL;

    at->function_line = b->has_debug ? b->debug.line_num : 0;
    line = max_int(pc > 0 ? find_line_num(b->realm, b, pc - 1) : 0, at->function_line);
    column = 0;
#else
    JSAtom file = b->has_debug ? b->debug.filename : JS_ATOM_NULL;

    at->function_line = find_line_num(b->realm, b, -1, &column);
    at->function_column = column;
    line = find_line_num(b->realm, b, pc - 1, &column);
#endif
    at->line = line;
    at->column = column;
    return file;
}

typedef struct JSProfFrame {
    JSRuntime *rt;
    const JSStackFrame *sf;
} JSProfFrame;

static void js_prof_describe(strprof_stack *stack, void *data)
{
    const JSProfFrame *frame = data;
    JSObject *f = js_prof_function(frame->sf);
    JSFunctionBytecode *b = js_prof_bytecode(f);
    char name_buf[256], file_buf[1024];
    const char *name = js_prof_name(frame->rt, f, name_buf, sizeof(name_buf)), *file = "";
    strprof_position at = {0};

    if (b)
        file = JS_AtomGetStrRT(frame->rt, file_buf, sizeof(file_buf), js_prof_locate(b, js_prof_pc(frame->sf, b), &at));
#ifdef JS_PROF_HAS_NAMES
    if (b && b->prof_file && *file == '<')
        file = b->prof_file;
#endif
    strprof_stack_push_at(stack, name, strlen(name), file, strlen(file), &at);
}

/* Functions that share their code can have different names. */
static size_t js_prof_key(JSObject *f, size_t code)
{
    const JSString *name = js_prof_own_name(f);
    return code + (name && name->atom_type ? (size_t)name * 0x9e3779b1u : 0);
}

#ifdef JS_PROF_HAS_AWAIT
#ifdef JS_PROF_HAS_ASYNC_DATA
typedef JSAsyncFunctionData JSProfAsync;
#define JS_PROF_FRAME_OF(async) (&(async)->func_state.frame)
#else
typedef JSAsyncFunctionState JSProfAsync;
#define JS_PROF_FRAME_OF(async) (&(async)->frame)
#endif

static JSObject *js_prof_if_of(JSValueConst value, JSClassID class_id)
{
    return JS_VALUE_GET_TAG(value) == JS_TAG_OBJECT && JS_VALUE_GET_OBJ(value)->class_id == class_id ? JS_VALUE_GET_OBJ(value) : NULL;
}

/* The first async function that awaits this one's promise. */
static JSProfAsync *js_prof_awaiter(JSProfAsync *async)
{
    JSObject *resolve = js_prof_if_of(async->resolving_funcs[0], JS_CLASS_PROMISE_RESOLVE_FUNCTION), *handler;
    JSPromiseData *promise = resolve ? JS_GetOpaque(resolve->u.promise_function_data->promise, JS_CLASS_PROMISE) : NULL;
    struct list_head *link;

    if (promise) {
        list_for_each(link, &promise->promise_reactions[0]) {
            handler = js_prof_if_of(list_entry(link, JSPromiseReactionData, link)->handler, JS_CLASS_ASYNC_FUNCTION_RESOLVE);
            if (handler)
                return handler->u.async_function_data;
        }
    }
    return NULL;
}

/* A resumed async function has no caller. Those that await it stand in: `async` is the last so far. */
static const JSStackFrame *js_prof_caller(const JSStackFrame *sf, void **async)
{
    const JSFunctionBytecode *b;

    if (!*async || sf != JS_PROF_FRAME_OF((JSProfAsync *)*async))
        return sf->prev_frame;
    b = js_prof_bytecode(js_prof_function(sf));
    *async = b && b->func_kind == JS_FUNC_ASYNC ? js_prof_awaiter(*async) : NULL;
    return *async ? JS_PROF_FRAME_OF((JSProfAsync *)*async) : NULL;
}
#else
#define js_prof_caller(sf, async) ((void)(async), (sf)->prev_frame)
#endif

static void js_prof_read_stack(strprof_stack *stack, void *rt)
{
    JSProfFrame frame = {rt, ((JSRuntime *)rt)->current_stack_frame};
    void *async = frame.rt->prof.resumed;
    bool more = true;

    if (!frame.sf && !frame.rt->prof.engine_depth)
        strprof_stack_push(stack, "(host)", 6, NULL, 0, 0, 0);
    for (; frame.sf && more; frame.sf = js_prof_caller(frame.sf, &async)) {
        JSObject *f = js_prof_function(frame.sf);
        JSFunctionBytecode *b = js_prof_bytecode(f);
        if (b) {
            more = strprof_stack_push_cached(stack, js_prof_key(f, (size_t)b), js_prof_pc(frame.sf, b), js_prof_describe, &frame);
        } else if (f && f->class_id == JS_CLASS_C_FUNCTION) {
            more = strprof_stack_push_cached(stack, js_prof_key(f, (size_t)f->u.cfunc.c_function.generic),
                                             f->u.cfunc.magic, js_prof_describe, &frame);
        } else if (f) {
            js_prof_describe(stack, &frame);
        }
    }
}
