//! Other builds of the engine, from the same source as `strprof run`.

use crate::build::{SYSTEM_LIBRARIES, cached, static_library};
use crate::{Run, files, repository};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use strprof_instrument::At::{After, Before, BeforeEach};
use strprof_instrument::{At, Hook, apply, quickjs::HOOKS};

/// All of `qjs` but `quickjs.c`.
pub const OTHER_FILES: [&str; 7] = [
    "qjs.c",
    "quickjs-libc.c",
    "libregexp.c",
    "libunicode.c",
    "dtoa.c",
    "gen/repl.c",
    "gen/standalone.c",
];

/// Counts each allocation of a string, and each way in which one rightly goes unrecorded.
#[rustfmt::skip]
const AUDIT_HOOKS: &[Hook] = &[
    Hook("JSRuntime", At::Above, "extern _Atomic long allocated, excluded, abandoned;"),
    Hook("js_alloc_string_rt", Before("return str;"), "allocated++;"),
    Hook("__JS_NewAtom", Before("p->len = str->len;"), "allocated++;"),
    Hook("JS_ToCStringLen2", BeforeEach(2, "q = str8(str_new);"), "excluded++;"),
    Hook("JS_ToCStringLenUTF16", Before("p = q;"), "excluded++;"),
    Hook("js_compile_regexp", Before("p->len = re_bytecode_len;"), "excluded++;"),
    Hook("string_buffer_free", At::Start, "abandoned += !!s->str;"),
    Hook("string_buffer_set_error", At::Start, "abandoned += !!s->str;"),
    Hook("string_buffer_end", After("if (s->len == 0) {"), "abandoned++;"),
    Hook("JS_ReadString", Before("js_free_string("), "abandoned++;"),
    Hook("js_atob", Before("js_free_string("), "abandoned++;"),
];

/// The engine's source, as its crate ships it.
pub fn source() -> &'static Path {
    Path::new(env!("DEP_STRPROF_QUICKJS_SOURCE"))
}

/// The engine's own test scripts.
pub fn test_files() -> Vec<PathBuf> {
    let tests = source().join("tests");
    let folders = files(&tests, "").into_iter().filter(|path| path.is_dir());
    // These run for minutes: a benchmark, and loops that only the engine's test runner interrupts.
    let folders = folders.filter(|folder| !folder.ends_with("bug1672"));
    folders
        .chain([tests])
        .flat_map(|folder| files(folder, ".js"))
        .filter(|path| !path.ends_with("microbench.js"))
        .collect()
}

/// `qjs` without hooks, compiled with the flags of `strprof run`.
pub fn plain() -> PathBuf {
    build("plain", |source| source.into(), &[], &[])
}

/// `qjs` with the hooks, which prints `audit ALLOCATED EXCLUDED ABANDONED` on standard error at exit.
pub fn audited() -> PathBuf {
    let hooks = [HOOKS, AUDIT_HOOKS].concat();
    build(
        "audited",
        |source| apply(source, &hooks).unwrap(),
        &["-DSTRPROF_ENABLED", "-O1"],
        &[repository("testing/src/audit.c"), static_library().0],
    )
}

/// `qjs` with the hooks, which writes its events to the file named by `CAPTURE`.
pub fn capturing() -> PathBuf {
    let wrapped =
        ["latin1", "utf16", "unscanned", "concat", "empty_request", "single_char_request"];
    let wrap =
        format!("-Wl,{}", wrapped.map(|event| format!("--wrap=strprof_record_{event}")).join(","));
    build(
        "capturing",
        |source| apply(source, HOOKS).unwrap(),
        &["-DSTRPROF_ENABLED", "-O1", &wrap],
        &[repository("testing/src/capture.c"), static_library().0],
    )
}

/// `qjs` with the hooks, which gives the profiler no stack source if `NO_STACKS` is set.
pub fn with_optional_stacks() -> PathBuf {
    let flags = ["-DSTRPROF_ENABLED", "-Wl,--wrap=strprof_set_stack_source"];
    build(
        "stacks",
        |source| apply(source, HOOKS).unwrap(),
        &flags,
        &[repository("testing/src/no_stacks.c"), static_library().0],
    )
}

fn build(
    name: &str,
    change: impl Fn(&str) -> String,
    flags: &[&str],
    linked: &[PathBuf],
) -> PathBuf {
    let words: Vec<&str> =
        env!("DEP_STRPROF_QUICKJS_COMPILER").split('\t').chain(flags.iter().copied()).collect();
    let compiler = || {
        let mut compiler = Command::new(words[0]);
        compiler.args(&words[1..]).arg("-I").arg(repository("include"));
        compiler
    };
    let engine = change(&fs::read_to_string(source().join("quickjs.c")).unwrap());
    let name =
        format!("qjs-{name}{}", words.iter().rfind(|word| word.starts_with("-O")).unwrap_or(&""));
    let objects = cached(&format!("{name}-objects"), (&engine, &words), |folder| {
        fs::write(folder.join("quickjs.c"), &engine).unwrap();
        compiler()
            .current_dir(folder)
            .args(["-c", "quickjs.c"])
            .args(OTHER_FILES.map(|file| source().join(file)))
            .succeeds();
    });
    let inputs = [files(objects, ".o"), linked.to_vec()].concat();
    let changed: Vec<_> =
        inputs.iter().map(|input| input.metadata().unwrap().modified().unwrap()).collect();
    cached(&name, changed, |folder| {
        _ = compiler()
            .args(&inputs)
            .args(SYSTEM_LIBRARIES)
            .arg("-o")
            .arg(folder.join("qjs"))
            .succeeds()
    })
    .join("qjs")
}
