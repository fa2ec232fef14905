#ifdef STRPROF_ENABLED
#include <strprof.h> /* in quotes, the engine's amalgam script would drop it */

#define JS_PROF(event, ...) js_prof_##event(__VA_ARGS__)
#define JS_PROF_ONLY(...) __VA_ARGS__;

/* The long string from which most of a new one has been copied so far. */
typedef struct JSProfSource {
    uint32_t units, position;
    const void *owner, *chars; /* only compared: the string may be gone */
} JSProfSource;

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
    const volatile uint8_t *time_is_due;
    bool takes_time, lifetimes;
    int common_length; /* 0 if its strings are only counted, and not followed for life */
    /* The origin of the next string, and of those after it. The hooks that know are in callers. */
    const strprof_origin *origin, *usual_origin;
    strprof_origin concat, substring, flatten, parsed;
    strprof_profiler *muted;
    int engine_depth, rebalancing;
    size_t operands[2], hashed;
    uint8_t *is_in_source; /* by atom */
    uint32_t atom_limit;
    struct { /* the last long string that was split, iterated over or parsed */
        JSProfSource source;
        const void *frame;
        const uint8_t *pc;
    } apart;
    struct { /* the last array that was written out as a long string */
        JSProfSource result;
        const void *array, *first_item;
        uint32_t count;
        bool awaits_result;
    } written;
} JSProfState;
#else
#define JS_PROF(...)
#define JS_PROF_ONLY(...)
#endif
