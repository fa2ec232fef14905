
/* A sample that is seen at a jump is of any code since the last poll. So it goes to the head of the
   loop, and not to the statement that the jump happens to lead to. */

/* How far the instruction jumps, from its operand. It is 0 if it is no jump. */
static int js_prof_jump_offset(const uint8_t *op)
{
    switch (*op) {
    case OP_goto8: case OP_if_true8: case OP_if_false8:
        return (int8_t)op[1];
    case OP_goto16:
        return (int16_t)get_u16(op + 1);
    case OP_goto: case OP_if_true: case OP_if_false:
        return (int32_t)get_u32(op + 1);
    default:
        return 0;
    }
}

/* A jump has just led to `pc`. Outside a loop the sample is left for the next call or return. */
static no_inline void js_prof_sample_in_loop(JSRuntime *rt, const uint8_t *pc)
{
    const JSFunctionBytecode *b = js_prof_bytecode(js_prof_function(rt->current_stack_frame));
    const uint8_t *op;

    for (op = pc; b && op < b->byte_code_buf + b->byte_code_len; op += short_opcode_info(*op).size) {
        const uint8_t *target = op + 1 + js_prof_jump_offset(op);

        if (target <= pc) {
            /* The test of a loop is where `goto` leads, or else at its last jump. A position is past its opcode. */
            bool is_goto = *op == OP_goto || *op == OP_goto8 || *op == OP_goto16;
            js_prof_sample_at(rt, (is_goto ? target : op) + 1);
            return;
        }
    }
}
