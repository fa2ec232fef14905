/* What `strprof run` adds to qjs. A script sees none of it unless it asks. */

#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "quickjs.h"
#include "strprof.h"

const char *strprof_qjs_marks_source(size_t *bytes);

/* Rust's start-up ignores SIGPIPE, and does not say what it was before. */
int strprof_qjs_ignored_sigpipe;

#ifdef SIGPIPE
__attribute__((constructor)) static void note_sigpipe(void)
{
    struct sigaction action;
    strprof_qjs_ignored_sigpipe = sigaction(SIGPIPE, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}
#endif

static JSValue start_phase(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv)
{
    const char *name = JS_ToCString(ctx, argv[0]);
    if (!name)
        return JS_EXCEPTION;
    strprof_mark(strprof_start(NULL), name);
    JS_FreeCString(ctx, name);
    return JS_UNDEFINED;
}

static JSValue clone(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv)
{
    size_t size;
    uint8_t *bytes = JS_WriteObject(ctx, &size, argv[0], JS_WRITE_OBJ_REFERENCE);
    JSValue copy = bytes ? JS_ReadObject(ctx, bytes, size, JS_READ_OBJ_REFERENCE) : JS_EXCEPTION;
    js_free(ctx, bytes);
    return copy;
}

static void add_marks(JSContext *ctx)
{
    size_t bytes;
    const char *source = strprof_qjs_marks_source(&bytes);
    JSValue install, natives[2];

    if (!source)
        return;
    install = JS_Eval(ctx, source, bytes, "<marks>", JS_EVAL_TYPE_GLOBAL | JS_EVAL_FLAG_STRICT);
    natives[0] = JS_NewCFunction(ctx, start_phase, "startPhase", 1);
    natives[1] = JS_NewCFunction(ctx, clone, "clone", 1);
    JS_FreeValue(ctx, JS_Call(ctx, install, JS_UNDEFINED, 2, (JSValueConst *)natives));
    JS_FreeValue(ctx, natives[0]);
    JS_FreeValue(ctx, natives[1]);
    JS_FreeValue(ctx, install);
}

/* The engine's message does not say what was not a function, so the sources are looked at. */
static _Atomic bool mentions_marks;

static void note_source(const char *text, size_t bytes)
{
    static const char word[] = "performance";
    const char *found = memmem(text, bytes, word, sizeof(word) - 1);

    if (found && (memmem(text, bytes, "mark", 4) || memmem(text, bytes, "measure", 7) || memmem(text, bytes, "Marks", 5)))
        mentions_marks = true;
}

extern void (*strprof_qjs_on_source)(const char *text, size_t bytes);

void strprof_qjs_prepare(JSContext *ctx)
{
    /* The first context is made before any worker's. */
    if (!strprof_qjs_on_source)
        strprof_qjs_on_source = note_source;
    add_marks(ctx);
}

void strprof_qjs_explain(JSContext *ctx, JSValueConst error)
{
    size_t bytes;
    JSValue message;
    const char *text;

    if (!mentions_marks || strprof_qjs_marks_source(&bytes) || !JS_IsError(error))
        return;
    message = JS_GetPropertyStr(ctx, error, "message");
    text = JS_IsString(message) ? JS_ToCString(ctx, message) : NULL;
    if (text && strstr(text, "not a function"))
        fputs("strprof: if the script needs performance.mark or performance.measure, run it with --marks\n", stderr);
    JS_FreeCString(ctx, text);
    JS_FreeValue(ctx, message);
}
