/* The time of `+` on strings. An operator has no return, so its time would go to the next loop or call. */

/* It takes the result and gives it back, so that the interpreter need keep nothing across the call. */
static no_inline JSValue js_prof_sample_concat(JSContext *ctx, JSValue sum)
{
    strprof_poll_time(ctx->rt->prof.handle);
    return sum;
}

/* A sample that is due already is of the code before, and is left for the next poll. */
static inline JSValue js_prof_timed_concat(JSContext *ctx, JSValue left, JSValue right)
{
    JSValue sum;

    if (unlikely(js_prof_is_due(ctx->rt)))
        return JS_ConcatString(ctx, left, right);
    sum = JS_ConcatString(ctx, left, right);
    return unlikely(js_prof_is_due(ctx->rt)) ? js_prof_sample_concat(ctx, sum) : sum;
}

/* The interpreter follows, and each version has its own calls of it. */
#define JS_ConcatString js_prof_timed_concat
