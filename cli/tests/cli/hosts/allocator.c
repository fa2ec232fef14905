/* Runs a script on an allocator that cannot tell a block's size. */

#include <stdlib.h>
#include <string.h>

#include "quickjs.h"

static void *get_zeroed(void *opaque, size_t count, size_t size)
{
    return calloc(count, size);
}

static void *get(void *opaque, size_t size)
{
    return malloc(size);
}

static void give_back(void *opaque, void *block)
{
    free(block);
}

static void *resize(void *opaque, void *block, size_t size)
{
    return realloc(block, size);
}

int main(void)
{
    static const JSMallocFunctions functions = {get_zeroed, get, give_back, resize, NULL};
    const char *script = "const kept = [new Uint8Array(2e7)];"
                         "for (let i = 0; i < 1000; i++) kept.push('x'.repeat(2000));";
    JSRuntime *runtime = JS_NewRuntime2(&functions, NULL);
    JSContext *context = JS_NewContext(runtime);

    return JS_IsException(JS_Eval(context, script, strlen(script), "a.js", JS_EVAL_TYPE_GLOBAL));
}
