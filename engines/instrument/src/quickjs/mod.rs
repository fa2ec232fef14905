//! The hook points of QuickJS-ng 0.18. All are in `quickjs.c`, and call the C fragments beside this file.

use crate::At::{Above, After, Before, BeforeEach, End, Start};
use crate::{Edit, Error, Hook, apply};
use std::path::Path;

/// The edit that instruments the checkout in `folder`.
pub fn instrument(folder: &Path) -> Result<Vec<Edit>, Error> {
    Ok(vec![Edit::new(&folder.join("quickjs.c"), |source| apply(source, HOOKS))?])
}

const RETURN_STR: &str = "return JS_MKPTR(JS_TAG_STRING, str);";
const RETURN_OSTR: &str = "return JS_MKPTR(JS_TAG_STRING, ostr);";
const SET_OSTR: &str = "ret = JS_MKPTR(JS_TAG_STRING, ostr);";

const GLUE: &str = concat!(
    "#ifdef STRPROF_ENABLED\n",
    include_str!("shared.h"),
    include_str!("stack.h"),
    include_str!("runtime.h"),
    include_str!("strings.h"),
    include_str!("descent.h"),
    include_str!("concat.h"),
    "#endif\n",
);

/// The table.
#[rustfmt::skip]
pub const HOOKS: &[Hook] = &[
    // State and glue.
    Hook("JSRuntime", Above, include_str!("switch.h")),
    Hook("JSRuntime", End, "JS_PROF_FIELD(JSProfState prof)"),
    Hook("StringBuffer", End, "JS_PROF_FIELD(JSProfSource prof_source)"),
    Hook("JS_NewRuntime3", Above, GLUE),
    Hook("JS_NewRuntime3", Before("js_arena_init(rt);"), "JS_PROF(attach, rt);"),
    Hook("JS_UpdateStackTop", Start, "JS_PROF(attach, rt);"),

    // A string is complete.
    Hook("js_new_string8_len", Before(RETURN_STR), "JS_PROF(string, ctx->rt, str);"),
    Hook("js_new_string16_len", Before(RETURN_STR), "JS_PROF(string, ctx->rt, str);"),
    Hook("JS_NewStringLen", Before(RETURN_STR), "JS_PROF(string, ctx->rt, str);"),
    Hook("JS_NewStringUTF16", Before(RETURN_STR), "JS_PROF(string, ctx->rt, str);"),
    Hook("js_sub_string", Before(RETURN_STR), "JS_PROF(string, ctx->rt, str);"),
    Hook("string_buffer_end", Before(RETURN_STR), "JS_PROF(buffer_end, s->ctx->rt, str, &s->prof_source);"),
    Hook("JS_ReadString", Before("return p;"), "JS_PROF(string, s->ctx->rt, p);"),
    Hook("__JS_NewAtomInit", Before("return __JS_NewAtom("), "JS_PROF(string, rt, p);"),
    Hook("__JS_NewAtom", Before("js_free_string(rt, str); }"), "JS_PROF(string, rt, p);"),
    Hook("js_btoa", Before(SET_OSTR), "JS_PROF(string, ctx->rt, ostr);"),
    Hook("js_atob", Before(SET_OSTR), "JS_PROF(string, ctx->rt, ostr);"),
    Hook("js_uint8array_to_base64", Before(RETURN_OSTR), "JS_PROF(string, ctx->rt, ostr);"),
    Hook("js_uint8array_to_hex", Before(RETURN_OSTR), "JS_PROF(string, ctx->rt, ostr);"),

    // A compiled regular expression is allocated like a string, but is none.
    Hook("js_compile_regexp", Before("ret = js_new_string8_len("), "JS_PROF(toggle_mute, ctx->rt);"),
    Hook("js_compile_regexp", Before("if (JS_IsException(ret))"), "JS_PROF(toggle_mute, ctx->rt);"),

    // Requests and substrings.
    Hook("js_empty_string", Start, "JS_PROF(empty_request, rt);"),
    Hook("js_new_string_char", Start, "JS_PROF(single_char_request, ctx->rt);"),
    Hook("js_sub_string", Before("if (len > (JS_STRING_SLICE_LEN_MAX"), "JS_PROF(substring, ctx->rt, p, len);"),
    Hook("js_sub_string", Before("return JS_MKPTR(JS_TAG_STRING, q);"), "JS_PROF(slice, ctx->rt, q, p);"),

    // One concatenation in the script is one event, also where it rebuilds a rope's leaf.
    Hook("JS_ConcatString", After("if (p2->len == 0) {"), "JS_PROF(concat, ctx->rt, op1, op2, STRPROF_CONCAT_UNKNOWN);"),
    Hook("JS_ConcatString", After("if (p1->len == 0) {"), "JS_PROF(concat, ctx->rt, op1, op2, STRPROF_CONCAT_UNKNOWN);"),
    Hook("JS_ConcatString", BeforeEach(2, "return js_new_string_rope(ctx, op1, op2);"), "JS_PROF(concat, ctx->rt, op1, op2, STRPROF_CONCAT_TREE);"),
    Hook("JS_ConcatString", BeforeEach(2, "val = JS_ConcatString2("), "JS_PROF(leaf_begin, ctx->rt, op1, op2);"),
    Hook("JS_ConcatString", BeforeEach(2, "if (JS_IsException(val))"), "JS_PROF(leaf_end, ctx->rt);"),
    Hook("JS_ConcatString1", Before("return JS_MKPTR(JS_TAG_STRING, p);"), "JS_PROF(flat_concat, ctx->rt, p, p1, p2);"),
    Hook("JS_ConcatString2", Before("p1->hash = 0;"), "JS_PROF(append, ctx->rt, p1, p2);"),
    Hook("js_string_concat", Before("if (p->len == len)"), "JS_PROF(concat_many, ctx->rt, p, len);"),
    Hook("js_string_concat", Before("return JS_MKPTR(JS_TAG_STRING, q);"), "JS_PROF(concat_many_end, ctx->rt, q, this_val, argc, argv);"),
    Hook("js_linearize_string_rope", Before("ret = string_buffer_end(b);"), "JS_PROF(flatten, ctx->rt, r);"),

    // Which long string a new one is made from.
    Hook("string_buffer_init2", Start, "JS_PROF(no_source, &s->prof_source);"),
    Hook("string_buffer_concat", Before("if (p->is_wide_char)"), "JS_PROF(source, &s->prof_source, p, to - from);"),
    Hook("js_string_toLowerCase", Before("for(i = 0; i < p->len;)"), "JS_PROF(source, &b->prof_source, p, p->len);"),
    Hook("js_string_split", Start, "JS_PROF(take_apart, ctx->rt, this_val, false);"),
    Hook("js_create_array_iterator", Start, "JS_PROF(take_apart, ctx->rt, this_val, false);"),
    Hook("js_json_parse", Start, "JS_PROF(take_apart, ctx->rt, argv[0], true);"),
    Hook("js_array_join", Before("JS_FreeValue(ctx, obj); return string_buffer_end(b);"), "JS_PROF(join, ctx->rt, obj, &b->prof_source, b->len);"),
    Hook("js_array_finalizer", Start, "JS_PROF(array_reset, rt, JS_VALUE_GET_OBJ(val));"),
    Hook("set_array_length", Start, "JS_PROF(array_reset, ctx->rt, p);"),

    // Frames, and which names are written in the script.
    Hook("free_function_bytecode", Start, "JS_PROF(function_freed, rt);"),
    Hook("__JS_NewAtom", Before("p->first_weak_ref = NULL;"), "JS_PROF(new_atom, p);"),
    Hook("JS_NewCFunction3", Before("js_function_set_properties("), "JS_PROF(source_atom, ctx->rt, name_atom);"),
    Hook("emit_atom", Start, "JS_PROF(source_atom, s->ctx->rt, name);"),
    Hook("emit_push_const", Before("emit_u32(s, atom);"), "JS_PROF(source_atom, s->ctx->rt, atom);"),
    Hook("set_object_name", Start, "JS_PROF(source_atom, s->ctx->rt, name);"),
    Hook("JS_ReadFunctionBytecode", Before("put_u32(bc_buf + pos + 1, atom);"), "JS_PROF(source_atom, s->ctx->rt, atom);"),

    // Frees.
    Hook("js_free_string0", Before("switch (str->kind)"), "JS_PROF(freed, rt, str);"),
    Hook("JS_FreeAtomStruct", Start, "JS_PROF(freed, rt, p);"),
    Hook("JS_FreeRuntime", Start, "JS_PROF(script_end, rt);"),
    Hook("JS_FreeRuntime", Before("js_free_rt(rt, p);"), "JS_PROF(freed, rt, p);"),
    Hook("JS_FreeRuntime", Before("js_arena_free_all(rt);"), "JS_PROF(runtime_freed, rt);"),
];
