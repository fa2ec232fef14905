/* What the other fragments share. None of them allocates in the engine or flattens a rope. */

#if defined(_MSC_VER)
#define JS_PROF_THREAD_LOCAL __declspec(thread)
#elif defined(__ELF__)
#define JS_PROF_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#else
#define JS_PROF_THREAD_LOCAL _Thread_local
#endif

#define JS_PROF_TEXT_(token) #token
#define JS_PROF_TEXT(macro) JS_PROF_TEXT_(macro)
#define JS_PROF_ENGINE "quickjs-ng " JS_PROF_TEXT(QJS_VERSION_MAJOR) "." \
    JS_PROF_TEXT(QJS_VERSION_MINOR) "." JS_PROF_TEXT(QJS_VERSION_PATCH) QJS_VERSION_SUFFIX

/* The longest string that + copies; beyond it there are ropes. */
#define JS_PROF_LONG (JS_STRING_ROPE_SHORT2_LEN + JS_STRING_ROPE_SHORT_LEN)

static int find_line_num(JSContext *ctx, JSFunctionBytecode *b, uint32_t pc_value, int *col);
static inline JSShapeProperty *find_own_property(JSProperty **ppr, JSObject *p, JSAtom atom);
static const char *JS_AtomGetStrRT(JSRuntime *rt, char *buf, int buf_size, JSAtom atom);
static JSAtom __JS_FindAtom(JSRuntime *rt, const char *str, size_t len, int atom_type);
static inline bool __JS_AtomIsTaggedInt(JSAtom v);
static bool js_class_has_bytecode(JSClassID class_id);
static uint32_t string_rope_get_len(JSValueConst val);
static JSCFunction js_json_parse, js_json_stringify;
static JSCFunctionMagic js_array_join;

/* A thread can run several runtimes. This is the one whose string is being recorded. */
static JS_PROF_THREAD_LOCAL JSRuntime *js_prof_running;

/* Set once a profiler may hold ids of strings that were freed behind its back. */
static volatile bool js_prof_ids_may_dangle;
