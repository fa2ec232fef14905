/* Polls for samples of time. */

/* A volatile read takes an instruction more. None is needed: the engine writes to memory between any two
   polls, so the byte is read anew. */
static inline bool js_prof_is_due(const JSRuntime *rt)
{
    return *(const uint8_t *)&rt->prof.gate.time_is_due;
}

static inline void js_prof_poll(JSRuntime *rt)
{
    if (unlikely(js_prof_is_due(rt)))
        strprof_poll_time(rt->prof.handle);
}

/* Just after a copy of this many units. An operator has no return at which its time would be seen. */
static inline void js_prof_poll_copy(JSRuntime *rt, size_t len)
{
    if (unlikely(len >= JS_PROF_TIMED) && js_prof_is_due(rt))
        strprof_poll_copy(rt->prof.handle);
}

/* The engine's own position is stale at a jump or a return, and its error messages rest on that. */
static no_inline void js_prof_sample_at(JSRuntime *rt, const uint8_t *pc)
{
    JSStackFrame *sf = rt->current_stack_frame;
    const uint8_t *stale = sf->cur_pc;

    sf->cur_pc = (uint8_t *)pc;
    strprof_poll_time(rt->prof.handle);
    sf->cur_pc = (uint8_t *)stale;
}

static inline void js_prof_poll_at(JSRuntime *rt, const uint8_t *pc)
{
    if (unlikely(js_prof_is_due(rt)))
        js_prof_sample_at(rt, pc);
}

/* Jumps are too many to poll at. The engine counts them down to its interrupt handler anyway, so that
   count is cut into stages, and their ends poll. The handler is called exactly when it would be.
   Each end upsets the processor's guesses about the interpreter's branches, so stages are short only
   when a sample is near. Until then they allow a microsecond for each jump. */
enum { JS_PROF_SHORTEST_STAGE = 31 };

static inline bool js_prof_next_stage(JSContext *ctx)
{
    ctx->interrupt_counter = ctx->prof_counts_left;
    if (ctx->prof_counts_left > JS_PROF_SHORTEST_STAGE) {
        uint32_t jumps = max_uint32(strprof_time_until_due(ctx->rt->prof.handle), JS_PROF_SHORTEST_STAGE);

        ctx->interrupt_counter = (int)min_uint32(ctx->prof_counts_left, jumps);
    }
    ctx->prof_counts_left -= ctx->interrupt_counter;
    return ctx->interrupt_counter > 0;
}

static inline void js_prof_first_stage(JSContext *ctx)
{
    if (ctx->rt->prof.takes_time) {
        ctx->prof_counts_left = ctx->interrupt_counter;
        js_prof_next_stage(ctx);
    }
}

static void js_prof_sample_in_loop(JSRuntime *rt, const uint8_t *pc);

/* The compiler joins this test with the engine's own, which follows. */
static inline void js_prof_jump(JSContext *ctx, const uint8_t *pc)
{
    if (unlikely(ctx->interrupt_counter - 1 <= 0) && js_prof_is_due(ctx->rt))
        js_prof_sample_in_loop(ctx->rt, pc);
}
