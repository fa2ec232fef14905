//! Other builds of the engine, from the same source as `strprof run`.

use crate::build::{SYSTEM_LIBRARIES, cached, static_library, static_link};
use crate::{Run, files, repository};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use strprof_instrument::At::{After, Before, Start};
use strprof_instrument::{At, Hook, QUICKJS, add};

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

/// Counts in the allocator of any version: each block that a string or a rope node takes, and each way
/// in which one rightly goes unrecorded. It needs the macros of `audit.h`, or others of those names.
#[rustfmt::skip]
pub const AUDIT_OF_BLOCKS: &[Hook] = &[
    Hook("js_alloc_string_rt", Before("return str;"), "AUDIT_MADE(rt, str);"),
    Hook("__JS_NewAtom", Before("p->len = str->len;"), "AUDIT_MADE(rt, p);"),
    Hook("js_new_string_rope ?", Before("res = JS_MKPTR(JS_TAG_STRING_ROPE, r);"), "AUDIT_MADE(ctx->rt, r);"),
    Hook("js_compile_regexp", Before("ret = js_new_string8_len("), "AUDIT_EXCLUDE(1);"),
    Hook("string_buffer_free", Start, "AUDIT_EXCLUDE(!!s->str);"),
    Hook("string_buffer_set_error", Start, "AUDIT_EXCLUDE(!!s->str);"),
    Hook("string_buffer_end", After("if (s->len == 0) {"), "AUDIT_EXCLUDE(1);"),
    Hook("JS_ReadString", At::BeforeAllIf("js_free_string(", "js_free_string"), "AUDIT_EXCLUDE(1);"),
    Hook("js_atob ?", Before("js_free_string("), "AUDIT_EXCLUDE(1);"),
];

/// For the built-in version: the nodes and flattens apart, and the bytes that the blocks hold.
#[rustfmt::skip]
const AUDIT_OF_BYTES: &[Hook] = &[
    Hook("JSRuntime", At::Above, include_str!("audit.h")),
    Hook("js_new_string_rope", Before("res = JS_MKPTR(JS_TAG_STRING_ROPE, r);"), "audit.nodes++;"),
    Hook("js_linearize_string_rope", Before("ret = string_buffer_end(b);"), "audit.flattens++;"),
    Hook("string_buffer_end", Before("return JS_MKPTR(JS_TAG_STRING, str);"), "AUDIT_KEEP(s->ctx->rt, str);"),
    Hook("js_free_rt", Start, "audit_drop(ptr);"),
    Hook("js_realloc_rt", Start, "audit_drop(ptr);"),
    Hook("js_compile_regexp", Before("p->len = re_bytecode_len;"), "audit_drop(p);"),
    Hook("string_buffer_init2", Before("return 0;"), "audit_drop(s->str);"),
];

fn hooked(source: &str) -> String {
    QUICKJS.hook(source).unwrap().0
}

/// The engine's source, as its crate ships it.
pub fn source() -> &'static Path {
    Path::new(env!("DEP_STRPROF_QUICKJS_SOURCE"))
}

/// The folder of a published crate, which Cargo downloads if need be.
pub fn from_crate(name: &str, version: &str) -> PathBuf {
    let folder = crate::Folder::default();
    folder.write("src/lib.rs", "");
    let dependency = format!("{name} = {{ version = '={version}', default-features = false }}");
    folder.write("Cargo.toml", format!("[package]\nname = 'fetch'\n[dependencies]\n{dependency}"));
    let mut metadata = crate::build::cargo();
    let metadata =
        metadata.current_dir(&*folder).args(["metadata", "--format-version", "1"]).succeeds();
    let manifest = format!("/{name}-{version}/Cargo.toml");
    let path = metadata.stdout.split('"').find(|text| text.ends_with(&manifest)).unwrap();
    Path::new(path).parent().unwrap().into()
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

/// `qjs` without hooks, to compare with the release of the command, however the caller was built.
pub fn plain_release() -> PathBuf {
    build("plain", |source| source.into(), &["-O3"], &[])
}

/// `qjs` with the hooks, which prints `audit ALLOCATED EXCLUDED NODES FLATTENS PEAK` on standard error at exit.
pub fn audited() -> PathBuf {
    build(
        "audited",
        |source| add(&hooked(source), &[AUDIT_OF_BLOCKS, AUDIT_OF_BYTES].concat()).unwrap(),
        &["-DSTRPROF_ENABLED", "-O1"],
        &[repository("testing/src/audit.c"), static_library().0],
    )
}

/// `qjs` with the hooks, which writes its events to the file named by `CAPTURE`.
pub fn capturing() -> PathBuf {
    let wrapped =
        ["new_latin1", "new_utf16", "append", "concat", "empty_request", "single_char_request"];
    let wrap =
        format!("-Wl,{}", wrapped.map(|event| format!("--wrap=strprof_record_{event}")).join(","));
    build(
        "capturing",
        hooked,
        &["-DSTRPROF_ENABLED", "-O1", &wrap],
        &[repository("testing/src/capture.c"), static_library().0],
    )
}

/// `qjs` with the hooks, and with another value for both constants that decide on ropes.
pub fn with_rope_thresholds(length: usize) -> PathBuf {
    let change = |source: &str| {
        let constants = ["JS_STRING_ROPE_SHORT_LEN", "JS_STRING_ROPE_SHORT2_LEN"];
        let defined =
            constants.map(|name| format!("#undef {name}\n#define {name} {length}\n")).concat();
        add(&hooked(source), &[Hook("JSRuntime", At::Above, defined.leak())]).unwrap()
    };
    build("thresholds", change, &["-DSTRPROF_ENABLED", "-O0"], &[static_library().0])
}

/// A program of `cli/tests/cli/hosts`, with a hooked and unoptimised engine.
pub fn host(name: &str, flags: &[&str]) -> PathBuf {
    let engine = hooked(&fs::read_to_string(source().join("quickjs.c")).unwrap());
    let compiler = || {
        let mut compiler = Command::new("cc");
        compiler.args(["-fPIC", "-D_GNU_SOURCE", "-DSTRPROF_ENABLED", "-I"]).arg(source());
        compiler.arg("-I").arg(repository("include"));
        compiler
    };
    let objects = cached("embedded-objects", &engine, |folder| {
        fs::write(folder.join("quickjs.c"), &engine).unwrap();
        let others = OTHER_FILES[2..5].iter().map(|file| source().join(file));
        compiler().current_dir(folder).args(["-c", "quickjs.c"]).args(others).succeeds();
    });
    let (main, library) = (repository(&format!("cli/tests/cli/hosts/{name}.c")), static_library());
    let inputs = (&engine, fs::read(&main).unwrap(), &library);
    let link = |folder: &Path| {
        let mut compiler = compiler();
        compiler.args(flags).arg(&main).args(files(&objects, ".o"));
        compiler.args(static_link()).arg("-o").arg(folder.join(name)).succeeds();
    };
    cached(&format!("host-{name}{}", flags.concat()), inputs, link).join(name)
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
    let objects = files(objects, ".o");
    let inputs = objects.iter().chain(linked);
    let changed = Vec::from_iter(inputs.map(|input| input.metadata().unwrap().modified().unwrap()));
    cached(&name, changed, |folder| {
        compiler()
            .args(&objects)
            // Before the static library, as in `static_link`.
            .arg("-lm")
            .args(linked)
            .args(SYSTEM_LIBRARIES)
            .arg("-o")
            .arg(folder.join("qjs"))
            .succeeds();
    })
    .join("qjs")
}
