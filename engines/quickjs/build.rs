//! Instruments the QuickJS-ng source that `rquickjs-sys` ships, and compiles it.

mod locate;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};
use strprof_instrument::At::{Above, Before, End, Start};
use strprof_instrument::{Hook, QUICKJS, add};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Which engine the linker picks rests on link order, so `start` tries it out.
const PROBE_HOOKS: &[Hook] = &[
    Hook("JS_GetVersion", Above, "void strprof_quickjs_answer(void);"),
    Hook("JS_GetVersion", Start, "strprof_quickjs_answer();"),
];

/// The engine's thresholds become variables, in the order of `shell::Threshold`.
const THRESHOLDS: &str = "\
int strprof_qjs_thresholds[] = {JS_STRING_ROPE_SHORT2_LEN, JS_STRING_ROPE_SHORT_LEN, JS_STRING_SLICE_LEN_MAX};
#undef JS_STRING_ROPE_SHORT2_LEN
#undef JS_STRING_ROPE_SHORT_LEN
#undef JS_STRING_SLICE_LEN_MAX
#define JS_STRING_ROPE_SHORT2_LEN strprof_qjs_thresholds[0]
#define JS_STRING_ROPE_SHORT_LEN strprof_qjs_thresholds[1]
#define JS_STRING_SLICE_LEN_MAX strprof_qjs_thresholds[2]
";

const SHELL_ENGINE_HOOKS: &[Hook] = &[
    Hook("JSRuntime", Above, THRESHOLDS),
    Hook(
        "__JS_EvalInternal",
        Above,
        "void (*strprof_qjs_on_source)(const char *text, size_t bytes);",
    ),
    Hook(
        "__JS_EvalInternal",
        Start,
        "if (strprof_qjs_on_source) strprof_qjs_on_source(input, input_len);",
    ),
];

const SHELL_HOOKS: &[Hook] = &[
    Hook("JS_NewCustomContext", Above, "void strprof_qjs_prepare(JSContext *ctx);"),
    Hook("JS_NewCustomContext", Before("return ctx;"), "strprof_qjs_prepare(ctx);"),
];

const LIBC_HOOKS: &[Hook] = &[
    // The shell calls `exit` when it fails, and this is the one call that is the script's own wish.
    Hook("js_std_exit", Above, "void strprof_qjs_exit_as_asked(int status);"),
    Hook("js_std_exit", Before("exit(status);"), "strprof_qjs_exit_as_asked(status);"),
    Hook("js_os_exepath", Above, "const char *strprof_qjs_path(void);"),
    Hook("js_os_exepath", Start, "return JS_NewString(ctx, strprof_qjs_path());"),
    Hook(
        "js_std_dump_error1",
        Above,
        "void strprof_qjs_explain(JSContext *ctx, JSValueConst error);",
    ),
    Hook("js_std_dump_error1", End, "strprof_qjs_explain(ctx, exception_val);"),
];

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=src/shell/shell.c");
    let Err(error) = build() else { return ExitCode::SUCCESS };
    error.to_string().lines().for_each(|line| println!("cargo::error={line}"));
    ExitCode::FAILURE
}

fn build() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let is_shell = env::var_os("CARGO_FEATURE_SHELL").is_some();
    let source = locate::engine_source(&out, is_shell)?;
    let header_folder = env::var("DEP_STRPROF_INCLUDE")?;
    println!("cargo::rerun-if-changed={header_folder}/strprof.h");
    let instrumented = |file: &str, more: &[Hook]| -> Result<PathBuf> {
        let (hooked, _) = QUICKJS.hook(&fs::read_to_string(source.join(file))?)?;
        fs::write(out.join(file), add(&hooked, more)?)?;
        Ok(out.join(file))
    };

    let mut plain = cc::Build::new();
    plain
        .include(&source)
        .define("_GNU_SOURCE", None)
        .define("NDEBUG", None)
        .warnings(false)
        .debug(false);
    for flag in ["-funsigned-char", "-fno-semantic-interposition", "-falign-functions=64"] {
        plain.flag_if_supported(flag);
    }
    // Tests and benchmarks build the plain engine from these.
    let compiler = plain.get_compiler();
    let command =
        [compiler.path().as_os_str()].into_iter().chain(compiler.args().iter().map(AsRef::as_ref));
    println!(
        "cargo::metadata=compiler={}",
        command.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join("\t")
    );
    println!("cargo::metadata=source={}", source.display());

    let mut hooked = plain;
    hooked.include(header_folder).define("STRPROF_ENABLED", None);
    let mut engine = hooked.clone();
    let more = [PROBE_HOOKS, if is_shell { SHELL_ENGINE_HOOKS } else { &[] }].concat();
    engine.file(instrumented("quickjs.c", &more)?);
    if is_shell {
        hooked
            .define("main", "strprof_qjs_main")
            .define("exit", "strprof_qjs_exit")
            .file(instrumented("qjs.c", SHELL_HOOKS)?)
            .file(instrumented("quickjs-libc.c", LIBC_HOOKS)?)
            .file("src/shell/shell.c");
        hooked.files(["gen/repl.c", "gen/standalone.c"].map(|file| source.join(file)));
        if env::var_os("CARGO_CFG_UNIX").is_some() {
            hooked.define("signal", "strprof_qjs_signal");
        }
        hooked.compile("strprof_qjs");
    }
    // The whole archive is linked before `rquickjs-sys` is searched, so its plain engine is not needed.
    engine.files(["dtoa.c", "libregexp.c", "libunicode.c"].map(|file| source.join(file)));
    engine.link_lib_modifier("+whole-archive").compile("strprof_quickjs");
    Ok(())
}
