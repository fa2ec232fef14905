/* Withholds the engine's stack source on request, so that the cost of sampling can be measured. */

#include <stdlib.h>

#include "strprof.h"

void __real_strprof_set_stack_source(strprof_profiler *profiler, strprof_stack_source source, void *data);

void __wrap_strprof_set_stack_source(strprof_profiler *profiler, strprof_stack_source source, void *data)
{
    if (!getenv("NO_STACKS"))
        __real_strprof_set_stack_source(profiler, source, data);
}
