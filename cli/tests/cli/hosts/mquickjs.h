/* A port of MicroQuickJS by docs/porting.md. Its collector traces and compacts. */

#include "strprof.h"

static strprof_profiler *profiler;
static strprof_gate gate;
static int get_mblock_size(const void *ptr);

typedef struct {
    JSContext *ctx;
    JSValue *fp;
} port_frame;

static void port_describe(strprof_stack *stack, void *data) {
    port_frame *frame = data;
    JSCStringBuf name_buffer, file_buffer;
    JSFunctionBytecode *b;
    int column;
    const char *name = get_func_name(frame->ctx, frame->fp[FRAME_OFFSET_FUNC_OBJ], &name_buffer, &b);
    const char *file = b ? JS_ToCString(frame->ctx, b->filename, &file_buffer) : "";
    int line = b ? find_line_col(&column, b, JS_VALUE_GET_INT(frame->fp[FRAME_OFFSET_CUR_PC]) - 1) : 0;
    strprof_stack_push(stack, name, name ? strlen(name) : 0, file, strlen(file), line, 0);
}

static void port_walk(strprof_stack *stack, void *data) {
    port_frame frame = {data, ((JSContext *)data)->fp};
    for (; frame.fp != (JSValue *)frame.ctx->stack_top; frame.fp = VALUE_TO_SP(frame.ctx, frame.fp[FRAME_OFFSET_SAVED_FP])) {
        JSObject *function = JS_VALUE_TO_PTR(frame.fp[FRAME_OFFSET_FUNC_OBJ]);
        if (JS_IsPtr(frame.fp[FRAME_OFFSET_FUNC_OBJ]) && function->class_id == JS_CLASS_CLOSURE)
            strprof_stack_push_cached(stack, function->u.closure.func_bytecode, frame.fp[FRAME_OFFSET_CUR_PC], port_describe, &frame);
    }
}

static void port_start(JSContext *ctx) {
    profiler = strprof_start("mquickjs");
    strprof_set_gate(profiler, &gate);
    strprof_set_stack_source(profiler, port_walk, ctx);
    strprof_record_collected(profiler);
}

static void port_made(JSString *p) {
    if (strprof_is_chosen(&gate, p->len))
        strprof_record_new_utf8(profiler, (char *)p->buf, p->len, (size_t)p, get_mblock_size(p), NULL);
}

static void port_end(JSContext *ctx) {
    JS_GC(ctx);
    strprof_record_script_end(profiler);
    strprof_set_stack_source(profiler, NULL, NULL);
}

static void port_swept(void *block) {
    if (strprof_is_followed(&gate, (size_t)block))
        strprof_record_freed(profiler, (size_t)block);
}

static void port_moved(void *from, void *to) {
    if (strprof_is_followed(&gate, (size_t)from))
        strprof_record_moved(profiler, (size_t)from, (size_t)to);
}
