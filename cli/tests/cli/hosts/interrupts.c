/* Prints how far a script had come at each call of the interrupt handler, which ends it in the end. */

#include <stdio.h>
#include <string.h>

#include "quickjs.h"

static int interrupt(JSRuntime *runtime, void *context)
{
    static int calls;
    JSValue global = JS_GetGlobalObject(context), steps = JS_GetPropertyStr(context, global, "steps");

    printf("%d\n", JS_VALUE_GET_INT(steps));
    JS_FreeValue(context, global);
    return ++calls == 20;
}

int main(void)
{
    const char *code = "var steps = 0; for (;; steps++) if (steps % 3) /a+b/.test('a'.repeat(steps % 9));";
    JSRuntime *runtime = JS_NewRuntime();
    JSContext *context = JS_NewContext(runtime);

    JS_SetInterruptHandler(runtime, interrupt, context);
    return !JS_IsException(JS_Eval(context, code, strlen(code), "a.js", JS_EVAL_TYPE_GLOBAL));
}
