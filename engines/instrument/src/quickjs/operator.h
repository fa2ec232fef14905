/* The time of `+` on strings. An operator has no return, so its time would go to the next loop or call. */

/* It takes the result and gives it back, so that the interpreter need keep nothing across the call. */
static no_inline JSValue js_prof_end_concat(JSContext *ctx, JSValue sum)
{
    strprof_end_operator(ctx->rt->prof.handle);
    return sum;
}

static no_inline JSValue js_prof_concat_while_due(JSContext *ctx, JSValue left, JSValue right)
{
    strprof_begin_operator(ctx->rt->prof.handle);
    return js_prof_end_concat(ctx, JS_ConcatString(ctx, left, right));
}

static inline JSValue js_prof_timed_concat(JSContext *ctx, JSValue left, JSValue right)
{
    JSValue sum;

    if (unlikely(js_prof_is_due(ctx->rt)))
        return js_prof_concat_while_due(ctx, left, right);
    sum = JS_ConcatString(ctx, left, right);
    return unlikely(js_prof_is_due(ctx->rt)) ? js_prof_end_concat(ctx, sum) : sum;
}

/* The interpreter follows, and each version has its own calls of it. */
#define JS_ConcatString js_prof_timed_concat

#ifdef JS_PROF_HAS_APPEND
/* The interpreter tries this first for `+=` on a local variable. */
static inline bool js_prof_timed_append(JSContext *ctx, JSString *left, JSValueConst right)
{
    bool is_done;

    if (unlikely(js_prof_is_due(ctx->rt)))
        strprof_begin_operator(ctx->rt->prof.handle);
    is_done = JS_ConcatStringInPlace(ctx, left, right);
    if (unlikely(js_prof_is_due(ctx->rt)))
        strprof_end_operator(ctx->rt->prof.handle);
    return is_done;
}

#define JS_ConcatStringInPlace js_prof_timed_append
#endif
