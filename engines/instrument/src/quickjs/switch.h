#ifdef STRPROF_ENABLED
#include "strprof.h"

#define JS_PROF(event, ...) js_prof_##event(__VA_ARGS__)
#define JS_PROF_FIELD(field) field;

/* The long string from which most of a new one has been copied so far. */
typedef struct JSProfSource {
    const void *chars; /* only compared: the string may be gone */
    uint32_t units;
} JSProfSource;

typedef struct JSProfState {
    strprof_profiler *handle; /* NULL while nothing is recorded */
    strprof_profiler *muted;
    bool lifetimes;
    bool in_leaf;
    size_t slices;
    struct { /* the last long string that was split, iterated over or parsed */
        JSProfSource source;
        const void *frame;
        const uint8_t *pc;
        bool is_json;
    } apart;
    struct { /* the last array that was joined into a long string */
        JSProfSource result;
        const void *array;
        const void *last_item;
        uint32_t count;
        bool awaits_result;
    } join;
} JSProfState;
#else
#define JS_PROF(...)
#define JS_PROF_FIELD(field)
#endif
