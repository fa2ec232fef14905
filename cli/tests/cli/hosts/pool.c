/* Runs the steps of one runtime on each of N threads in turn, as an async executor does: pool N */

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "quickjs.h"

enum { STEPS = 3000 };

/* More than the loader sets aside for the static thread-locals of plugins. */
_Thread_local char scratch[4096];

static JSContext *context;
static atomic_long step;
static long threads;

static void run(const char *code)
{
    JSValue result;

    JS_UpdateStackTop(JS_GetRuntime(context));
    result = JS_Eval(context, strcpy(scratch, code), strlen(code), "pool.js", JS_EVAL_TYPE_GLOBAL);
    if (JS_IsException(result))
        abort();
    JS_FreeValue(context, result);
}

static void *work(void *first)
{
    for (long own = (long)first; own < STEPS; own += threads) {
        while (step != own)
            sched_yield();
        run("step()");
        step++;
    }
    return NULL;
}

int main(int argc, char **argv)
{
    static char request[500000];
    JSRuntime *runtime = JS_NewRuntime();
    pthread_t pool[4];

    threads = argc > 1 ? atol(argv[1]) : 1;
    context = JS_NewContext(runtime);
    JS_FreeValue(context, JS_NewStringLen(context, memset(request, 'r', sizeof(request)), sizeof(request)));
    run("var text = '{}lorem'.repeat(3000), kept = [];\n"
        "function step() { text = text.replace('{}', 'x'); kept[text.length % 50] = String(text.length).padEnd(20000, text.length); }");
    for (long i = 0; i < threads; i++)
        pthread_create(&pool[i], NULL, work, (void *)i);
    for (long i = 0; i < threads; i++)
        pthread_join(pool[i], NULL);
    JS_FreeContext(context);
    JS_FreeRuntime(runtime);
    return 0;
}
