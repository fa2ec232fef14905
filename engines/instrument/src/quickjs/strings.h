/* Strings, substrings, conversions, interning and frees. */

/* Whether it is neither wide, nor long, nor of a runtime whose strings are only counted. Where the
   engine has an arena it is in that too, so that its size is known without a call. */
static inline bool js_prof_is_common(const JSRuntime *rt, const JSString *p)
{
#ifdef JS_ARENA_FREE_NIL
    if (unlikely(container_of(p, JSMallocBlockHeader, user_data)->u.block_idx == JS_ARENA_FREE_NIL))
        return false;
#endif
    return likely(!p->is_wide_char && p->len < rt->prof.common_length);
}

static JS_PROF_INLINE void js_prof_common(JSRuntime *rt, const JSString *p, const strprof_origin *origin)
{
    size_t len = p->len;
    strprof_record_new_latin1(rt->prof.handle, (const uint8_t *)&p[1], len, (size_t)p, js_prof_size(rt, p), origin);
}

static JS_PROF_INLINE void js_prof_record(JSRuntime *rt, const JSString *p, const strprof_origin *origin)
{
    size_t id = rt->prof.common_length ? (size_t)p : 0, size = js_prof_size(rt, p);
    if (p->is_wide_char)
        strprof_record_new_utf16(rt->prof.handle, (const uint16_t *)&p[1], p->len, id, size, origin);
    else
        strprof_record_new_latin1(rt->prof.handle, (const uint8_t *)&p[1], p->len, id, size, origin);
}

static inline const strprof_origin *js_prof_take_origin(JSRuntime *rt)
{
    const strprof_origin *origin = rt->prof.origin;
    rt->prof.origin = rt->prof.usual_origin;
    return origin;
}

static no_inline void js_prof_rare_string(JSRuntime *rt, const JSString *p, const strprof_origin *origin)
{
    if (origin == &rt->prof.concat)
        js_prof_poll_copy(rt, p->len);
    else if (p->len >= JS_PROF_TIMED)
        js_prof_poll(rt);
    js_prof_record(rt, p, origin);
}

static JS_PROF_INLINE void js_prof_chosen(JSRuntime *rt, const JSString *p, const strprof_origin *origin)
{
    if (js_prof_is_common(rt, p))
        js_prof_common(rt, p, origin);
    else
        js_prof_rare_string(rt, p, origin);
}

/* Apart, so that the engine's functions save no more registers than they do without it. */
static no_inline void js_prof_chosen_string(JSRuntime *rt, const JSString *p)
{
    js_prof_chosen(rt, p, js_prof_take_origin(rt));
}

static JS_PROF_INLINE void js_prof_string_of(JSRuntime *rt, const JSString *p, size_t len)
{
    if (JS_PROF_IS_CHOSEN(rt, len))
        js_prof_chosen_string(rt, p);
}

static JS_PROF_INLINE void js_prof_string(JSRuntime *rt, const JSString *p)
{
    js_prof_string_of(rt, p, p->len);
}

/* The next string has this cause, unless a caller has given it an origin already. */
static inline void js_prof_cause(JSRuntime *rt, int cause, size_t len)
{
    static const strprof_origin causes[] = {{0}, {.position = JS_PROF_NUMBER}, {.position = JS_PROF_KEY}, {.position = JS_PROF_DECODING}};
    if (strprof_will_be_chosen(&rt->prof.gate, len) && !rt->prof.origin && len > 0)
        rt->prof.origin = &causes[cause];
}

static inline void js_prof_empty_request(JSRuntime *rt, bool is_empty)
{
    if (is_empty && JS_PROF_IS_CHOSEN(rt, 0))
        strprof_record_empty_request(rt->prof.handle);
}

static inline void js_prof_single_char_request(JSRuntime *rt)
{
    if (JS_PROF_IS_CHOSEN(rt, 0))
        strprof_record_single_char_request(rt->prof.handle);
}

static inline void js_prof_substring(JSRuntime *rt, const JSString *of, int len)
{
    if (strprof_will_be_chosen(&rt->prof.gate, len) && len > 0) {
        rt->prof.substring.length = of->len;
        rt->prof.substring.parent = (size_t)JS_PROF_OWNER(of);
        rt->prof.origin = &rt->prof.substring;
    }
}

static inline void js_prof_slice(JSRuntime *rt, const JSString *slice, const JSString *parent, int start)
{
    if (JS_PROF_IS_FOLLOWED(rt, parent) || JS_PROF_IS_CHOSEN(rt, 0)) {
        strprof_origin origin = {STRPROF_ORIGIN_SLICE, 0, parent->len, start, (size_t)parent};
        size_t size = js_prof_block_size(rt, slice, sizeof(*slice) + 2 * sizeof(void *));
        strprof_record_new_latin1(rt->prof.handle, NULL, slice->len, (size_t)slice, size, &origin);
    }
}

/* All strings until the next call are pieces of this text, which is of `bytes` in UTF-8. */
static inline void js_prof_parse(JSRuntime *rt, JSValueConst text, size_t bytes)
{
    bool is_long = bytes >= JS_PROF_LONG && JS_VALUE_GET_TAG(text) == JS_TAG_STRING;

    rt->prof.parsed.parent = is_long ? (size_t)JS_PROF_OWNER(JS_VALUE_GET_STRING(text)) : 0;
    rt->prof.parsed.length = bytes;
    rt->prof.origin = rt->prof.usual_origin = is_long ? &rt->prof.parsed : NULL;
}

static inline void js_prof_conversion(JSRuntime *rt, const JSString *to)
{
    static const strprof_origin origin = {STRPROF_ORIGIN_CONVERSION};
    if (JS_PROF_IS_CHOSEN(rt, to->len))
        js_prof_record(rt, to, &origin);
}

/* Look-ups outnumber strings, so they are counted only along with lifetimes. */
static inline void js_prof_lookup(JSRuntime *rt, size_t bytes, bool found)
{
    if (unlikely(rt->prof.lifetimes))
        strprof_record_lookup(rt->prof.handle, bytes, found);
}

static inline void js_prof_intern(JSRuntime *rt, const JSString *p)
{
    if (unlikely(rt->prof.lifetimes))
        rt->prof.hashed = p->hash ? 0 : (size_t)p->len << p->is_wide_char;
}

static inline void js_prof_new_atom(JSRuntime *rt, JSAtom atom, int atom_type)
{
    js_prof_flag_atom(rt, atom, false);
    if (atom_type < JS_ATOM_TYPE_SYMBOL)
        js_prof_lookup(rt, rt->prof.hashed, false);
}

static inline void js_prof_freed(JSRuntime *rt, const void *block)
{
    if (JS_PROF_IS_FOLLOWED(rt, block))
        strprof_record_freed(rt->prof.handle, (size_t)block);
}
