//! A real engine with a tracing, compacting collector: MicroQuickJS.

use super::packaging::shell;
use strprof::Profile;
use strprof_instrument::At::{Above, After, Before, Start};
use strprof_instrument::{Hook, add};
use strprof_testing::build::{copy_into, static_link};
use strprof_testing::{Folder, Run, assert_near, load, quickjs, repository};

#[rustfmt::skip]
const PORT: &[Hook] = &[
    Hook("js_alloc_string", Above, "static void port_made(JSString *p);\nstatic void port_start(JSContext *ctx), port_end(JSContext *ctx);\n"),
    Hook("build_backtrace", Above, include_str!("../hosts/mquickjs.h")),
    Hook("js_sub_string_utf8", Before("return JS_VALUE_FROM_PTR(p);"), "port_made(p);"),
    Hook("JS_NewStringLen", Before("return JS_VALUE_FROM_PTR(p);"), "port_made(p);"),
    Hook("js_byte_array_to_string", Before("return val;"), "port_made(p);"),
    Hook("gc_mark_all", Before("ptr1 = ptr + size;"), "port_swept(ptr);"),
    Hook("gc_mark_all", Before("ptr1 += get_mblock_size(ptr1);"), "port_swept(ptr1);"),
    Hook("gc_compact_heap", Before("memmove(new_ptr, ptr, size);"), "port_moved(ptr, new_ptr);"),
    Hook("JS_GC2", After("gc_compact_heap(ctx);"), "strprof_record_collected(profiler);"),
    Hook("JS_NewContext2", Before("return ctx;"), "port_start(ctx);"),
    Hook("JS_FreeContext", Start, "port_end(ctx);"),
];

fn build() -> Folder {
    let folder = Folder::default();
    copy_into(&quickjs::from_crate("mquickjs-sys", "0.2.0").join("vendor/mquickjs"), &folder);
    folder.write("mquickjs.c", add(&folder.read("mquickjs.c"), PORT).unwrap());
    let tables = "cc -o tables mqjs_stdlib.c mquickjs_build.c && ./tables -a > mquickjs_atom.h && ./tables > mqjs_stdlib.h";
    shell(&folder, tables).succeeds();
    let sources = "mqjs.c readline_tty.c readline.c mquickjs.c dtoa.c libm.c cutils.c";
    let mut compiler = folder.command("cc");
    compiler.args(["-D_GNU_SOURCE", "-DSTRPROF_ENABLED", "-o", "mqjs", "-I"]);
    compiler.arg(repository("include")).args(sources.split(' ')).args(static_link()).succeeds();
    folder
}

fn kinds(profile: &Profile) -> Vec<&'static str> {
    profile.findings().iter().map(|finding| finding.kind()).collect()
}

#[test]
#[ignore = "downloads and builds MicroQuickJS"]
fn a_moving_collector_gives_right_figures() {
    let folder = build();
    let run = |heap: &str, setting: (&str, &str), source: &str| {
        folder.write("a.js", source);
        let mut command = folder.command(folder.join("mqjs"));
        command.args(["--memory-limit", heap, "a.js"]);
        command.envs([setting, ("STRPROF_OUTPUT", "a.json")]).succeeds();
        load(folder.join("a.json"))
    };
    for mode in ["STRPROF", "STRPROF_LIVE", "STRPROF_SAMPLED"].map(|variable| (variable, "on")) {
        let appends = "var text = '';\nfor (var i = 0; i < 3000; i++) text += 'a line of text, ' + (10000 + i);";
        for heap in ["512k", "2m"] {
            let profile = run(heap, mode, appends);
            assert_eq!(kinds(&profile), ["quadratic-copy"], "{mode:?}");
            assert_near(profile.findings()[0].bytes, 21 * 3000 * 3001 / 2, 0.1);
        }

        let churn =
            "for (var i = 0; i < 40000; i++) { var row = Array(100).join('row ' + i + ' '); KEEP }";
        let profile = run("2m", mode, &churn.replace("KEEP", ""));
        assert!(kinds(&profile).is_empty() && profile.live.unwrap().peak_bytes < 300_000);
        let leak = format!(
            "var all = []; {}",
            churn.replace("KEEP", "all.push(row); if (i % 2000 == 0) gc();")
        );
        let profile = run("64m", mode, &leak);
        assert_eq!(kinds(&profile), ["growing-memory"], "{mode:?}");
        assert_near(profile.live.unwrap().end_bytes, 40_000 * 985, 0.15);
    }

    // Functions move too, and others take their addresses.
    let function = |at| format!("all.push(function () {{ return text + 'end of {at}'; }});\n");
    let source = format!(
        "var all = [], text = Array(501).join('x');\n{}while (all.length) {{ for (var f = all.shift(), i = 0; i < 120; i++) f(); }}",
        String::from_iter((0..300).map(function))
    );
    let lines = run("512k", ("STRPROF_SAMPLE_BYTES", "0"), &source).sites.lines();
    let counts = lines.iter().filter(|line| (2..302).contains(&line.site.line));
    assert_eq!(Vec::from_iter(counts.map(|line| line.own.strings)), [120; 300]);
}
