#ifdef STRPROF_ENABLED
#include <strprof.h> /* in quotes, the engine's amalgam script would drop it */

#define JS_PROF(event, ...) js_prof_##event(__VA_ARGS__)
#define JS_PROF_ONLY(...) __VA_ARGS__;

/* A place in the source that the engine's own table of positions lacks. */
typedef struct JSProfMark {
    uint32_t pc;
    int line, column, engine_line, engine_column;
} JSProfMark;

typedef struct JSProfMarks {
    JSProfMark *all;
    uint32_t count;
} JSProfMarks;

typedef struct JSProfState {
    strprof_profiler *handle; /* NULL while nothing is recorded */
    strprof_gate gate;
    bool takes_time, lifetimes;
    int common_length; /* 0 if its strings are only counted, and not followed for life */
    /* The origin of the next string, and of those after it. The hooks that know are in callers. */
    const strprof_origin *origin, *usual_origin;
    strprof_origin concat, substring, flatten, parsed;
    void *resumed; /* the async function that a job last resumed. It may be gone */
    struct {
        strprof_profiler *handle;
        int64_t left;
    } muted;
    int engine_depth, rebalancing;
    size_t operands[2], hashed;
    uint8_t *is_in_source; /* by atom */
    uint32_t atom_limit;
} JSProfState;
#else
#define JS_PROF(...)
#define JS_PROF_ONLY(...)
#endif
