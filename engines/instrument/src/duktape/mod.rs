//! Duktape 2.7. Every string is interned, so one function sees them all.

use crate::At::{Above, After, Before, BeforeAll, End, EndOfFile, Start};
use crate::c_source::{COMPILE, Engine, LINK, Reader};
use crate::lexer::{Token, functions};
use crate::{Group, Hook};

/// Duktape, from its one source file.
pub const DUKTAPE: Engine = Engine {
    groups: GROUPS,
    files: &["duktape.c"],
    word: "duk_heap_strtable_intern",
    tested: "Duktape 2.7",
    version,
    build_steps: |_| {
        format!(
            "\nAdd to the compiler's command line\n    {COMPILE}\nand to the end of the linker's\n    {LINK}\n\
             With the compiler alone, and your program in main.c:\n  \
             cc -O2 {COMPILE} -I. -o duk \\\n    main.c duktape.c {LINK} -lm\n"
        )
    },
    unknown_allocations,
};

const BUILT: &str = "(void) duk_buffer_to_string(thr, -1);";

#[rustfmt::skip]
const GROUPS: &[Group] = &[
    Group("strings", "duk_heap_strtable_intern", &[
        Hook("duk_heap", Above, include_str!("switch.h")),
        Hook("duk_heap", End, "DUK_PROF_ONLY(duk_prof_state prof)"),
        Hook("", EndOfFile, concat!("#ifdef STRPROF_ENABLED\n", include_str!("stack.h"), include_str!("strings.h"), "#endif\n")),
        Hook("duk_heap_alloc", Before("if (!duk__init_heap_strings(res))"), "DUK_PROF(open, res);"),
        Hook("duk_heap_alloc", Before("return res;"), "DUK_PROF_ONLY(res->prof.is_starting = 0)"),
        Hook("duk_heap_free", Start, "DUK_PROF_ONLY(strprof_record_script_end(heap->prof.handle))"),
        Hook("duk_heap_free", Before("heap->free_func(heap->heap_udata, heap);"), "DUK_PROF_ONLY(strprof_free(heap->prof.handle))"),

        Hook("duk_heap_strtable_intern", BeforeAll("DUK_STATS_INC(heap, stats_strtab_intern_hit);"), "DUK_PROF(interned, heap, h, 0);"),
        Hook("duk_heap_strtable_intern", After("h = duk__strtable_do_intern("), "DUK_PROF(interned, heap, h, 1);"),
        Hook("duk_free_hstring", Before("DUK_FREE(heap, (void *) h);"), "DUK_PROF_ONLY(if (strprof_is_followed(&heap->prof.gate, (size_t) h)) strprof_record_freed(heap->prof.handle, (size_t) h))"),

        // What the next string is.
        Hook("duk_buffer_to_string", Before("res = duk_push_lstring("), "DUK_PROF_ONLY(thr->heap->prof.next |= DUK_PROF_BUILT)"),
        Hook("duk_regexp_compile", After("DUK_BW_COMPACT(thr, &re_ctx.bw);"), "DUK_PROF_ONLY(thr->heap->prof.next = DUK_PROF_BYTECODE)"),
        Hook("duk_concat_2", Before(BUILT), "DUK_PROF(concat, thr, 2);"),
        Hook("duk__concat_and_join_helper", Before("if (is_join) { duk_replace("), "DUK_PROF_ONLY(if (!is_join) duk_prof_concat(thr, count))"),

        // Scripts, and which names are written in a source.
        Hook("duk_js_compile", Before("prev_ctx = thr->compile_ctx;"), "DUK_PROF(script, thr, src_buffer, src_length);"),
        Hook("duk__convert_to_func_template", Before("if (func->h_name) {"), "DUK_PROF(flag, thr->heap, func->h_name); DUK_PROF(flag, thr->heap, comp_ctx->h_filename);"),
        Hook("duk__load_string_raw ?", Before("return p;"), "DUK_PROF(flag, thr->heap, duk_get_hstring(thr, -1));"),
    ]),
    Group("substrings ?", "duk_heap_strtable_intern", &[
        Hook("duk_substring", Before("res = duk_heap_strtable_intern_checked("), "DUK_PROF(substring, thr->heap, h, end_byte_offset - start_byte_offset, end_offset - start_offset);"),
    ]),
    Group("causes ?", "duk_heap_strtable_intern", &[
        Hook("duk__numconv_stringify_raw", Start, "DUK_PROF(cause, thr->heap, DUK_PROF_NUMBER);"),
        Hook("duk_to_property_key_hstring", Start, "DUK_PROF_ONLY(if (duk_is_number(thr, idx)) duk_prof_cause(thr->heap, DUK_PROF_KEY))"),
        Hook("duk_push_string", Start, "DUK_PROF_ONLY(if (str) duk_prof_cause(thr->heap, DUK_PROF_DECODING))"),
    ]),
    Group("time", "duk_heap_strtable_intern", &[
        Hook("duk__js_execute_bytecode_inner", After("case DUK_OP_JUMP: {"), "DUK_PROF_IF_DUE(poll_time, thr->heap);"),
        Hook("duk__vm_arith_add", Before("duk_concat_2(thr);"), "DUK_PROF_IF_DUE(begin_operator, thr->heap);"),
        Hook("duk__vm_arith_add", After("duk_concat_2(thr);"), "DUK_PROF_IF_DUE(end_operator, thr->heap);"),
        Hook("duk__handle_call_raw", Before("entry_ptr_curr_pc = thr->ptr_curr_pc;"), "DUK_PROF_IF_DUE(poll_time, thr->heap);"),
        Hook("duk__activation_unwind_nofree_norz", Before("act = thr->callstack_curr;"), "DUK_PROF_IF_DUE(poll_time, thr->heap);"),
    ]),
];

fn version(read: Reader<'_>) -> String {
    let header = read("duktape.h") + &read("");
    let number = header.split_once("define DUK_VERSION").and_then(|(_, rest)| {
        rest.split_whitespace().next()?.trim_end_matches('L').parse::<u32>().ok()
    });
    number.map_or("Duktape of an unknown version".into(), |number| {
        format!("Duktape {}.{}.{}", number / 10_000, number / 100 % 100, number % 100)
    })
}

/// A string can be made by one chain of calls only, each link of which has one caller.
fn unknown_allocations(tokens: &[Token<'_>]) -> Vec<String> {
    const CHAIN: [(&str, &str); 3] = [
        ("duk__strtable_do_intern (", "duk_heap_strtable_intern"),
        ("duk__strtable_alloc_hstring (", "duk__strtable_do_intern"),
        ("hdr , DUK_HTYPE_STRING", "duk__strtable_alloc_hstring"),
    ];
    let faults = functions(tokens).into_iter().filter(|(name, body)| {
        let text = Vec::from_iter(tokens[body.clone()].iter().map(|token| token.text)).join(" ");
        CHAIN.iter().any(|(link, caller)| name != caller && text.contains(link))
    });
    let fault =
        |(name, _)| format!("{name} allocates a string at a place that strprof has no hook for");
    faults.map(fault).collect()
}
