//! The hook points of QuickJS-ng and of Bellard's QuickJS. They call the C fragments beside this file.

use crate::At::{Above, After, Before, BeforeAll, BeforeAllIf, End, EndOfFile, Start};
use crate::{Group, Hook};

const NEW_RUNTIME: &str = "JS_NewRuntime3 | JS_NewRuntime2";
const RETURN_STR: &str = "return JS_MKPTR(JS_TAG_STRING, str);";
const RECORD_STR: &str = "JS_PROF(string, ctx->rt, str);";
const RETURN_OSTR: &str =
    "return JS_MKPTR(JS_TAG_STRING, ostr); | ret = JS_MKPTR(JS_TAG_STRING, ostr);";
const RECORD_OSTR: &str = "JS_PROF(string, ctx->rt, ostr);";
const RETURN_DIGITS: &str = "return js_new_string8_len(ctx, buf, len);";
const ALLOCATES: &str = "js_alloc_string(";
const POP_FRAME: &str = "rt->current_stack_frame = sf->prev_frame;";
const IN_ENGINE: &str = "JS_PROF_ONLY(JS_PROF_IN_ENGINE(ctx->rt))";
const NAME_IS_IN_SOURCE: &str = "JS_PROF(flag_atom, ctx->rt, name_atom, true);";

macro_rules! glue {
    ($($file:literal),*) => {
        concat!("#ifdef STRPROF_ENABLED\n", $(include_str!($file),)* "#endif\n")
    };
}

/// Tells the glue that a group is hooked.
macro_rules! has {
    ($name:literal) => {
        Hook("JSRuntime", Above, concat!("#define JS_PROF_HAS_", $name, "\n"))
    };
}

/// The table. It serves every file of the engine: a group applies where its words are.
#[rustfmt::skip]
pub const GROUPS: &[Group] = &[
    Group("strings", "js_alloc_string_rt", &[
        Hook("JSRuntime", Above, include_str!("switch.h")),
        Hook("JSRuntime", End, "JS_PROF_ONLY(JSProfState prof)"),
        Hook(NEW_RUNTIME, Above, glue!("shared.h", "runtime.h", "time.h", "strings.h", "concat.h")),
        Hook("", EndOfFile, glue!("stack.h", "loops.h")),
        Hook(NEW_RUNTIME, Before("if (JS_InitAtoms(rt))"), "JS_PROF(open, rt);"),
        Hook("JS_DetectModule ?", BeforeAllIf("rt = JS_NewRuntime();", "JSRuntime"), "JS_PROF_ONLY(js_prof_is_scratch = true)"),
        Hook("JS_FreeRuntime", Start, "JS_PROF(script_end, rt);"),
        Hook("JS_FreeRuntime", Before("js_free_rt(rt, rt->atom_array);"), "JS_PROF(close, rt);"),

        // A string is complete.
        Hook("js_new_string8_len | js_new_string8", Before(RETURN_STR), "JS_PROF(string_of, ctx->rt, str, len);"),
        Hook("js_new_string16_len | js_new_string16", Before(RETURN_STR), RECORD_STR),
        Hook("JS_NewStringLen", BeforeAllIf(RETURN_STR, ALLOCATES), RECORD_STR),
        Hook("JS_NewStringUTF16 | JS_NewTwoByteString ?", Before(RETURN_STR), RECORD_STR),
        Hook("js_sub_string", Before(RETURN_STR), RECORD_STR),
        Hook("string_buffer_end", Before(RETURN_STR), "JS_PROF(string, s->ctx->rt, str);"),
        Hook("JS_ReadString", Before("return p;"), "JS_PROF(string, s->ctx->rt, p);"),
        Hook("__JS_NewAtomInit", Before("return __JS_NewAtom("), "JS_PROF(string, rt, p);"),
        Hook("__JS_NewAtom", Before("js_free_string(rt, str); }"), "JS_PROF(string, rt, p);"),
        Hook("js_btoa ?", Before(RETURN_OSTR), RECORD_OSTR),
        Hook("js_atob ?", Before(RETURN_OSTR), RECORD_OSTR),
        Hook("js_uint8array_to_base64 ?", Before(RETURN_OSTR), RECORD_OSTR),
        Hook("js_uint8array_to_hex ?", Before(RETURN_OSTR), RECORD_OSTR),
        Hook("JS_ToCStringLen2", After("str_new->len = q"), "JS_PROF(conversion, ctx->rt, str_new);"),
        Hook("JS_ToCStringLenUTF16 ?", Before("JS_FreeValue(ctx, v); p = q;"), "JS_PROF(conversion, ctx->rt, q);"),

        // A compiled regular expression is allocated like a string, but is none.
        Hook("js_compile_regexp", Before("ret = js_new_string8_len( | ret = js_new_string8("), "JS_PROF(toggle_mute, ctx->rt);"),
        Hook("js_compile_regexp", After("ret = js_new_string8_len( | ret = js_new_string8("), "JS_PROF(toggle_mute, ctx->rt);"),

        // Requests, pieces of other strings, and interning.
        Hook("js_empty_string ?", Start, "JS_PROF(empty_request, rt, true);"),
        Hook("js_new_string_char", Start, "JS_PROF(single_char_request, ctx->rt);"),
        Hook("js_sub_string", Before("if (p->is_wide_char"), "JS_PROF(substring, ctx->rt, p, len);"),
        Hook("js_json_parse", Before("if (!str)"), "JS_PROF(parse, ctx->rt, argv[0], str && argc < 2 ? len : 0);"),
        Hook("js_json_parse", BeforeAll("JS_FreeCString(ctx, str);"), "JS_PROF(parse, ctx->rt, JS_UNDEFINED, 0);"),
        Hook("__JS_NewAtom", Before("i = js_get_atom_index(rt, str);"), "JS_PROF(lookup, rt, 0, true);"),
        Hook("__JS_NewAtom", Before("len = str->len; if | len = str->len; h ="), "JS_PROF(intern, rt, str);"),
        Hook("__JS_NewAtom", Before("goto done;"), "JS_PROF(lookup, rt, rt->prof.hashed, true);"),
        Hook("__JS_FindAtom", Before("return i;"), "JS_PROF(lookup, rt, len, true);"),
        Hook("__JS_FindAtom", Before("return JS_ATOM_NULL;"), "JS_PROF(lookup, rt, len, false);"),

        // Concatenations.
        Hook("JS_ConcatString", After("if (p2->len == 0) {"), "JS_PROF(concat, ctx->rt, op1, op2, STRPROF_CONCAT_UNKNOWN);"),
        Hook("JS_ConcatString1", Before("return JS_MKPTR(JS_TAG_STRING, p);"), "JS_PROF(flat_concat, ctx->rt, p, p1);"),
        Hook(
            "JS_ConcatStringInPlace | JS_ConcatString2 | JS_ConcatString",
            BeforeAll("memcpy(str16(p1) + | memcpy(str8(p1) + | memcpy(p1->u.str16 + | memcpy(p1->u.str8 + | for (i = 0; i < p2->len;"),
            "JS_PROF(append, ctx->rt, p1, p2);",
        ),
        Hook("js_string_concat", BeforeAllIf("if (p->len == len)", ALLOCATES), "JS_PROF_ONLY(if (p->len == len) js_prof_empty_concat(ctx->rt, p))"),
        Hook("js_string_concat", BeforeAllIf("return JS_MKPTR(JS_TAG_STRING, q);", ALLOCATES), "JS_PROF(flat_concat, ctx->rt, q, JS_VALUE_GET_STRING(this_val));"),

        // Scripts and frames.
        Hook("JS_InitAtoms", Start, "JS_PROF_ONLY(JS_PROF_IN_ENGINE(rt))"),
        Hook("JS_NewContext", Start, "JS_PROF_ONLY(JS_PROF_IN_ENGINE(rt))"),
        Hook("JS_NewContextRaw", Start, "JS_PROF_ONLY(JS_PROF_IN_ENGINE(rt))"),
        Hook("JS_SetPropertyFunctionList", Start, IN_ENGINE),
        Hook("JS_ReadObject2 | JS_ReadObject", Start, IN_ENGINE),
        Hook("__JS_EvalInternal", Start, IN_ENGINE),
        Hook("__JS_EvalInternal", Start, "JS_PROF(script, ctx->rt, filename, input, input_len);"),
        Hook("free_function_bytecode", Start, "JS_PROF_ONLY(strprof_forget_frames(rt->prof.handle))"),
        Hook("__JS_NewAtom", Before("rt->atom_array[i] = p;"), "JS_PROF(new_atom, rt, i, atom_type);"),

        // Frees.
        Hook("js_free_string0 | js_free_string", Before("switch (str->kind) | if (str->kind == | js_free_rt(rt, str); } } }"), "JS_PROF(freed, rt, str);"),
        Hook("js_free_value_rt | __JS_FreeValueRT", BeforeAllIf("js_free_rt(rt, p); } } break;", "atom_type"), "JS_PROF(freed, rt, p);"),
        Hook("JS_FreeAtomStruct", Before("js_free_rt(rt, p);"), "JS_PROF(freed, rt, p);"),
        Hook("js_weakref_free ?", Before("js_free_rt(rt, p); } } }"), "JS_PROF(freed, rt, p);"),
        Hook("JS_FreeRuntime", BeforeAll("js_free_rt(rt, p);"), "JS_PROF(freed, rt, p);"),
    ]),

    Group("names ?", "js_alloc_string_rt", &[
        Hook("JS_NewCFunction3", Before("js_function_set_properties("), NAME_IS_IN_SOURCE),
        Hook("JS_NewCFunctionData2 ?", Before("js_function_set_properties("), NAME_IS_IN_SOURCE),
        Hook("JS_NewCClosure ?", Before("js_function_set_properties("), NAME_IS_IN_SOURCE),
        Hook("emit_atom", Start, "JS_PROF(flag_atom, s->ctx->rt, name, true);"),
        Hook("emit_push_const", Before("emit_u32(s, atom);"), "JS_PROF(flag_atom, s->ctx->rt, atom, true);"),
        Hook("set_object_name", Start, "JS_PROF(flag_atom, s->ctx->rt, name, true);"),
        Hook("JS_ReadFunctionBytecode", Before("put_u32(bc_buf + pos + 1, atom);"), "JS_PROF(flag_atom, s->ctx->rt, atom, true);"),
        Hook("JSFunctionBytecode", End, "JS_PROF_ONLY(const char *prof_file)"),
        Hook("js_create_function", Before("b->byte_code_buf ="), "JS_PROF_ONLY(b->prof_file = js_prof_hosts_name(ctx->rt))"),
        has!("NAMES"),
    ]),

    Group("causes ?", "js_alloc_string_rt", &[
        Hook("JS_NewStringLen", Start, "JS_PROF(cause, ctx->rt, JS_PROF_DECODING, buf_len);"),
        Hook("JS_NewAtomLen", Before("val = JS_NewStringLen("), "JS_PROF(cause, ctx->rt, JS_PROF_KEY, len);"),
        Hook("__JS_AtomToValue", BeforeAllIf(RETURN_DIGITS, "len"), "JS_PROF(cause, ctx->rt, JS_PROF_KEY, len);"),
        Hook("js_dtoa2 ?", Before("res = js_new_string8_len(ctx, buf, len);"), "JS_PROF(cause, ctx->rt, JS_PROF_NUMBER, len);"),
    ]),
    Group("causes ?", "JS_TO_STRING_IS_PROPERTY_KEY", &[
        Hook("JS_ToStringInternal", Before(RETURN_DIGITS), "JS_PROF(cause, ctx->rt, flags & JS_TO_STRING_IS_PROPERTY_KEY ? JS_PROF_KEY : JS_PROF_NUMBER, len);"),
    ]),
    Group("causes ?", "is_ToPropertyKey js_new_string8_len", &[
        Hook("JS_ToStringInternal", Before(RETURN_DIGITS), "JS_PROF(cause, ctx->rt, is_ToPropertyKey ? JS_PROF_KEY : JS_PROF_NUMBER, len);"),
    ]),
    Group("causes ?", "is_ToPropertyKey !js_new_string8_len", &[
        Hook("JS_ToStringInternal", After("snprintf(buf, sizeof(buf),"), "JS_PROF(cause, ctx->rt, is_ToPropertyKey ? JS_PROF_KEY : JS_PROF_NUMBER, strlen(buf));"),
    ]),

    Group("stacks through await ?", "js_alloc_string_rt promise_reactions", &[
        has!("AWAIT"),
        Hook("js_async_function_resume", Start, "JS_PROF_ONLY(if (!ctx->rt->current_stack_frame || ctx->rt->prof.resumed == s) ctx->rt->prof.resumed = ctx->rt->current_stack_frame ? NULL : s)"),
    ]),

    Group("time", "js_alloc_string_rt", &[
        Hook("JS_CallInternal", Before("if (js_poll_interrupts(caller_ctx))"), "JS_PROF(poll, rt);"),
        Hook("JS_CallInternal", BeforeAll("if (unlikely(js_poll_interrupts(ctx)))"), "JS_PROF(jump, ctx, pc);"),
        Hook("JS_ToPrimitiveFree", Above, glue!("operator.h")),
        Hook("JSContext", End, "JS_PROF_ONLY(int prof_counts_left)"),
        Hook("__js_poll_interrupts", Start, "JS_PROF_ONLY(if (js_prof_next_stage(ctx)) return 0)"),
        Hook("__js_poll_interrupts", After("ctx->interrupt_counter ="), "JS_PROF(first_stage, ctx);"),
        Hook("JS_CallInternal", Before(POP_FRAME), "JS_PROF(poll_at, rt, pc);"),
        Hook("js_call_c_function", Before(POP_FRAME), "JS_PROF(poll, rt);"),
        Hook("js_call_c_function_data ?", BeforeAllIf(POP_FRAME, "current_stack_frame"), "JS_PROF(poll, rt);"),
        Hook("js_call_c_closure ?", BeforeAllIf(POP_FRAME, "current_stack_frame"), "JS_PROF(poll, rt);"),
    ]),

    Group("ropes", "JSStringRope", &[
        has!("ROPES"),
        Hook("JS_ConcatString", After("if (p1->len == 0) {"), "JS_PROF(concat, ctx->rt, op1, op2, STRPROF_CONCAT_UNKNOWN);"),
        Hook("JS_ConcatString", BeforeAll("return js_new_string_rope(ctx, op1, op2);"), "JS_PROF(concat, ctx->rt, op1, op2, STRPROF_CONCAT_TREE);"),
        Hook("JS_ConcatString", BeforeAll("val = JS_ConcatString2("), "JS_PROF(leaf_begin, ctx->rt, op1, op2);"),
        Hook("JS_ConcatString", BeforeAll("if (JS_IsException(val))"), "JS_PROF(leaf_end, ctx->rt);"),
        Hook("js_new_string_rope", Before("res = JS_MKPTR(JS_TAG_STRING_ROPE, r);"), "JS_PROF(node, ctx->rt, r);"),
        Hook("js_new_string_rope", Before("res2 = js_rebalance_string_rope( | res2 = js_rebalancee_string_rope("), "JS_PROF_ONLY(ctx->rt->prof.rebalancing++)"),
        Hook("js_new_string_rope", Before("return res2;"), "JS_PROF_ONLY(ctx->rt->prof.rebalancing--; js_prof_rope(ctx->rt, res2))"),
        Hook("js_new_string_rope", Before("return res;"), "JS_PROF(rope, ctx->rt, res);"),
        Hook("js_linearize_string_rope", Before("if (string_buffer_init2("), "JS_PROF(poll, ctx->rt);"),
        Hook("js_linearize_string_rope", Before("ret = string_buffer_end(b);"), "JS_PROF(flatten, ctx->rt, r);"),
        Hook("js_free_value_rt | __JS_FreeValueRT", After("JS_FreeValueRT(rt, p->right);"), "JS_PROF(freed, rt, p);"),
    ]),

    Group("slices", "JSStringSlice", &[
        has!("SLICES"),
        Hook("js_sub_string", Before("return JS_MKPTR(JS_TAG_STRING, q);"), "JS_PROF(slice, ctx->rt, q, p, start);"),
    ]),

    Group("arena", "JSMallocBlockHeader", &[has!("ARENA")]),

    Group("exact positions ?", "source_loc_slots", &[
        has!("POSITIONS"),
        Hook("JSFunctionBytecode", End, "JS_PROF_ONLY(JSProfMarks prof_marks)"),
        Hook("JSFunctionDef", End, "JS_PROF_ONLY(JSProfMarks prof_marks; int prof_line, prof_column)"),
        Hook("emit_u8", Above, glue!("positions.h")),
        Hook("js_parse_postfix_expr", Before("if (s->token.val == TOK_QUESTION_MARK_DOT)"), "JS_PROF_ONLY(int prof_line = s->last_line_num, prof_column = s->last_col_num)"),
        Hook("js_parse_postfix_expr", BeforeAll("switch (opcode) {"), "JS_PROF(mark, s, prof_line, prof_column);"),
        Hook("js_parse_for_in_of", Start, "JS_PROF_ONLY(int prof_line = s->token.line_num, prof_column = s->token.col_num)"),
        Hook("js_parse_for_in_of", After("emit_label(s, label_cont);"), "JS_PROF(mark, s, prof_line, prof_column);"),
        Hook("compute_pc2line_info", Start, "JS_PROF(take_marks, s);"),
        Hook("js_create_function", After("b->pc2line_len ="), "JS_PROF(move_marks, &b->prof_marks, &fd->prof_marks);"),
        Hook("js_free_function_def", Start, "JS_PROF_ONLY((free)(fd->prof_marks.all))"),
        Hook("free_function_bytecode", Start, "JS_PROF_ONLY((free)(b->prof_marks.all))"),
    ]),

    // Other ways of saying the same, which are not worth a name.
    Group("exact positions ?", "emit_source_loc_at source_loc_slots", &[Hook("emit_source_loc_at", Start, "JS_PROF(engine_position, s, line_num, col_num);")]),
    Group("exact positions ?", "source_loc_slots !emit_source_loc_at", &[Hook("emit_source_loc", Start, "JS_PROF(engine_position, s, s->token.line_num, s->token.col_num);")]),
    Group("", "js_alloc_string_rt !js_empty_string", &[Hook("JS_AtomToString", Start, "JS_PROF(empty_request, ctx->rt, atom == JS_ATOM_empty_string);")]),
    Group("", "source_loc_slots", &[has!("NG_LINES")]),
    Group("", "js_alloc_string_rt pcol_num", &[has!("COLUMNS")]),
    Group("", "JSAsyncFunctionData", &[has!("ASYNC_DATA")]),
    Group("", "js_alloc_string_rt malloc_ctx", &[has!("MALLOC_CONTEXT")]),
    Group("", "JS_ConcatStringInPlace", &[
        has!("APPEND"),
        Hook("JS_ConcatStringInPlace", Before("if (p2->len == 0)"), "JS_PROF_ONLY(if (p2->len == 0) js_prof_empty_concat(ctx->rt, p1))"),
    ]),

    // A worker's error, for one, does not change the exit status.
    Group("uncaught errors", "js_std_dump_error1", &[
        Hook("js_std_dump_error1", Above, include_str!("errors.h")),
        Hook("js_std_dump_error1", Start, "JS_PROF_FAIL(true);"),
        Hook("worker_func ?", Above, include_str!("errors.h")),
        Hook("worker_func ?", Before("js_std_free_handlers(rt);"), "JS_PROF_FAIL(JS_HasException(ctx));"),
    ]),

    // No script is running while a message is read.
    Group("workers' messages ?", "worker_func handle_posted_message", &[
        Hook("JSThreadState", Above, include_str!("worker.h")),
        Hook("worker_func", Before("free(args->filename);"), "JS_PROF_WORKER(snprintf(js_prof_worker, sizeof(js_prof_worker), \"%s\", args->filename));"),
        Hook("handle_posted_message", Before("data_obj = JS_ReadObject("), "JS_PROF_WORKER(strprof_push_frame(\"onmessage\", js_prof_worker, 0));"),
        Hook("handle_posted_message", After("data_obj = JS_ReadObject("), "JS_PROF_WORKER(strprof_pop_frame());"),
    ]),
];

/// Each function that allocates strings, and at how many places at most. Those places are hooked
/// above, or make something that is recorded later or is no string.
#[rustfmt::skip]
pub const ALLOCATORS: &[(&str, usize)] = &[
    ("js_alloc_string_rt", 1), ("js_alloc_string", 1), ("js_new_string_rope", 1),
    ("string_buffer_init2", 1), ("string_buffer_widen", 1), ("string_buffer_realloc", 1), ("string_buffer_end", 1),
    ("__JS_NewAtom", 4), ("__JS_NewAtomInit", 1), ("JS_ReadString", 1),
    ("js_new_string8_len", 1), ("js_new_string16_len", 1), ("js_new_string8", 1), ("js_new_string16", 1), ("js_sub_string", 2),
    ("JS_NewStringLen", 3), ("JS_NewStringUTF16", 1), ("JS_NewTwoByteString", 1),
    ("JS_ToCStringLen2", 2), ("JS_ToCStringLenUTF16", 1), ("JS_ConcatString1", 1), ("js_string_concat", 1),
    ("js_btoa", 1), ("js_atob", 1), ("js_uint8array_to_base64", 1), ("js_uint8array_to_hex", 1),
];

/// The same for the functions that free one. A buffer's block is no string yet.
#[rustfmt::skip]
pub const FREERS: &[(&str, usize)] = &[
    ("js_free_string", 1), ("js_free_string0", 1), ("js_free_value_rt", 2), ("__JS_FreeValueRT", 2),
    ("JS_FreeAtomStruct", 1), ("js_weakref_free", 1), ("JS_FreeRuntime", 2),
];
