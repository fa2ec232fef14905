#ifdef STRPROF_ENABLED
#include <strprof.h>
/* The script of this thread's worker. It is empty on the main thread. */
static _Thread_local char js_prof_worker[256];
#define JS_PROF_WORKER(call) call
#else
#define JS_PROF_WORKER(call)
#endif
