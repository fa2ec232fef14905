#ifdef STRPROF_ENABLED
#include <strprof.h>

#define DUK_PROF(event, ...) duk_prof_##event(__VA_ARGS__)
#define DUK_PROF_ONLY(...) __VA_ARGS__;
#define DUK_PROF_IF_DUE(call, heap) (DUK_UNLIKELY((heap)->prof.gate.time_is_due) ? strprof_##call((heap)->prof.handle) : (void) 0)

/* What is known of the next string: it has an origin, was written to a buffer first, is none, or is a long sum. */
enum { DUK_PROF_ORIGIN = 1, DUK_PROF_BUILT = 2, DUK_PROF_BYTECODE = 4, DUK_PROF_SUM = 8 };

enum { DUK_PROF_CHARACTER, DUK_PROF_NUMBER, DUK_PROF_KEY, DUK_PROF_DECODING };

typedef struct duk_prof_state {
    strprof_profiler *handle;
    strprof_gate gate;
    int lifetimes, is_starting, next;
    strprof_origin origin;
    const duk_hstring *sum; /* the last long concatenation's result. Only compared: it may be gone */
    size_t sum_units;
} duk_prof_state;

static void duk_prof_open(duk_heap *heap);
static inline void duk_prof_interned(duk_heap *heap, duk_hstring *h, int is_new);
static void duk_prof_concat(duk_hthread *thr, size_t count);
static inline void duk_prof_cause(duk_heap *heap, int cause);
static inline void duk_prof_substring(duk_heap *heap, duk_hstring *of, size_t bytes, size_t units);
static void duk_prof_script(duk_hthread *thr, const duk_uint8_t *text, size_t bytes);
static void duk_prof_flag(duk_heap *heap, duk_hstring *name);
#else
#define DUK_PROF(...)
#define DUK_PROF_ONLY(...)
#define DUK_PROF_IF_DUE(call, heap)
#endif
