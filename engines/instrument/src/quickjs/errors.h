#undef JS_PROF_FAIL
#ifdef STRPROF_ENABLED
#include <strprof.h>
#define JS_PROF_FAIL(has_failed) ((has_failed) ? strprof_fail("an uncaught error") : (void)0)
#else
#define JS_PROF_FAIL(has_failed)
#endif
