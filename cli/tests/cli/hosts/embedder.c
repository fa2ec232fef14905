/* Labels its calls, names its script, and has only the second of its two runtimes profiled. */

#include <string.h>

#include "quickjs.h"
#include "strprof.h"

static void run(JSContext *context, const char *code)
{
    JS_FreeValue(context, JS_Eval(context, code, strlen(code), "<input>", JS_EVAL_TYPE_GLOBAL));
}

static void pass(JSContext *context, size_t bytes)
{
    static char text[900000];
    JS_FreeValue(context, JS_NewStringLen(context, memset(text, 't', bytes), bytes));
}

static JSContext *open_context(bool is_profiled)
{
    strprof_choose_runtimes(is_profiled);
    return JS_NewContext(JS_NewRuntime());
}

int main(void)
{
    JSContext *other = open_context(false), *context = open_context(true);

    pass(other, 900000);
    strprof_push_frame("upload", NULL, 0);
    pass(context, 400000);
    strprof_pop_frame();
    strprof_push_frame("render", "app.py", 12);
    pass(context, 200000);
    strprof_pop_frame();

    strprof_name_scripts("page.js");
    run(context, "function page() { return 'p'.repeat(70000); }");
    strprof_name_scripts(NULL);
    run(context, "page()");
    return 0;
}
