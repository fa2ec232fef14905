/* What the other fragments share, and what differs between versions. None of them allocates in the
   engine or flattens a rope. The groups that were hooked are defined as JS_PROF_HAS_*. */

#define JS_PROF_TEXT_(token) #token
#define JS_PROF_TEXT(macro) JS_PROF_TEXT_(macro)
#ifdef QJS_VERSION_MAJOR
#define JS_PROF_ENGINE "quickjs-ng " JS_PROF_TEXT(QJS_VERSION_MAJOR) "." \
    JS_PROF_TEXT(QJS_VERSION_MINOR) "." JS_PROF_TEXT(QJS_VERSION_PATCH) QJS_VERSION_SUFFIX
#define JS_PROF_COLUMNS STRPROF_COLUMNS_BYTES
#else
#define JS_PROF_ENGINE "quickjs " CONFIG_VERSION
#define JS_PROF_COLUMNS STRPROF_COLUMNS_CODE_POINTS
#endif

#ifdef __GNUC__
#define JS_PROF_INLINE inline __attribute__((always_inline))
#else
#define JS_PROF_INLINE inline
#endif

/* From here on, + makes a rope of two flat strings. It may still copy into a rope's leaf. */
#ifdef JS_PROF_HAS_ROPES
#define JS_PROF_LONG (JS_STRING_ROPE_SHORT2_LEN + JS_STRING_ROPE_SHORT_LEN)
#else
#define JS_PROF_LONG 1024
#endif

/* Copying fewer units takes no time to speak of. */
#define JS_PROF_TIMED 1024

#ifdef JS_PROF_HAS_SLICES
#define JS_PROF_CHARS(p) ((const uint8_t *)strv((JSString *)(p)))
#define JS_PROF_OWNER(p) ((p)->kind == JS_STRING_KIND_SLICE ? ((const JSStringSlice *)&(p)[1])->parent : (p))
#else
#define JS_PROF_CHARS(p) ((const uint8_t *)&(p)[1])
#define JS_PROF_OWNER(p) (p)
#endif

#ifdef JS_PROF_HAS_ARENA
#define JS_PROF_REFERENCES(p) js_rc(p)->ref_count
#define JS_PROF_HEADER (sizeof(JSString) + sizeof(JSMallocBlockHeader))
#define JS_PROF_ALIGN 8
#else
#define JS_PROF_REFERENCES(p) ((JSRefCountHeader *)(p))->ref_count
#define JS_PROF_HEADER (sizeof(JSString) + MALLOC_OVERHEAD)
#define JS_PROF_ALIGN (2 * sizeof(void *))
#endif

/* As the engine's own memory limit counts it. If the allocator cannot tell, it is what was asked for. */
static no_inline size_t js_prof_allocated(JSRuntime *rt, const void *block, size_t asked)
{
    size_t size = js_malloc_usable_size_rt(rt, block);
    return (size ? size : asked) + MALLOC_OVERHEAD;
}

static inline size_t js_prof_block_size(JSRuntime *rt, const void *block, size_t asked)
{
#ifdef JS_ARENA_FREE_NIL
    const JSMallocBlockHeader *header = container_of(block, JSMallocBlockHeader, user_data);
    if (likely(header->u.block_idx != JS_ARENA_FREE_NIL))
        return arena_block_sizes[header->block_size_idx] - sizeof(*header) + MALLOC_OVERHEAD;
#endif
    return js_prof_allocated(rt, block, asked);
}

static inline size_t js_prof_size(JSRuntime *rt, const JSString *p)
{
    return js_prof_block_size(rt, p, sizeof(*p) + ((size_t)p->len << p->is_wide_char) + !p->is_wide_char);
}

static void js_prof_read_stack(strprof_stack *stack, void *rt);

/* Each recording call is behind one of these. */
#define JS_PROF_IS_CHOSEN(rt, length) strprof_is_chosen(&(rt)->prof.gate, length)
#define JS_PROF_IS_FOLLOWED(rt, block) unlikely(strprof_is_followed(&(rt)->prof.gate, (size_t)(block)))

static inline size_t js_prof_length(JSValueConst string)
{
#ifdef JS_PROF_HAS_ROPES
    if (JS_VALUE_GET_TAG(string) == JS_TAG_STRING_ROPE)
        return ((const JSStringRope *)JS_VALUE_GET_PTR(string))->len;
#endif
    return JS_VALUE_GET_STRING(string)->len;
}
