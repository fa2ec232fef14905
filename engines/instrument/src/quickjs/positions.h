/* The engine has no position for a call itself, or for a loop's next value. Adding them to its table
   would change its error messages. So each travels through the compiler as a repeat of the engine's
   last position, with a number in place of its column, and is taken out before the table is made. */

#define JS_PROF_MARK_FLAG (1 << 30)

static inline void js_prof_engine_position(JSParseState *s, int line, int column)
{
    s->cur_func->prof_line = line;
    s->cur_func->prof_column = column;
}

static void js_prof_mark(JSParseState *s, int line, int column)
{
    JSFunctionDef *fd = s->cur_func;
    JSProfMarks *marks = &fd->prof_marks;
    JSProfMark mark = {UINT32_MAX, line, column, fd->prof_line, fd->prof_column};

    if (!s->ctx->rt->prof.handle || marks->count >= JS_PROF_MARK_FLAG / 4)
        return;
    if (!mark.engine_line) {
        mark.engine_line = fd->line_num;
        mark.engine_column = fd->col_num;
    }
    if (marks->count == 0 || (marks->count >= 4 && !(marks->count & (marks->count - 1)))) {
        JSProfMark *all = (realloc)(marks->all, (marks->count ? 2 * marks->count : 4) * sizeof(mark));
        if (!all)
            return;
        marks->all = all;
    }
    dbuf_putc(&fd->byte_code, OP_source_loc);
    dbuf_put_u32(&fd->byte_code, mark.engine_line);
    dbuf_put_u32(&fd->byte_code, JS_PROF_MARK_FLAG | marks->count);
    marks->all[marks->count++] = mark;
}

static void js_prof_take_marks(JSFunctionDef *fd)
{
    int i;

    for (i = 0; fd->prof_marks.count && i < fd->source_loc_count; i++) {
        uint32_t index = fd->source_loc_slots[i].col_num ^ JS_PROF_MARK_FLAG;
        if (index < fd->prof_marks.count) {
            fd->prof_marks.all[index].pc = fd->source_loc_slots[i].pc;
            fd->source_loc_slots[i].col_num = fd->prof_marks.all[index].engine_column;
        }
    }
}

static inline void js_prof_move_marks(JSProfMarks *to, JSProfMarks *from)
{
    *to = *from;
    *from = (JSProfMarks){NULL, 0};
}
