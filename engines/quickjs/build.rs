//! Instruments the QuickJS-ng source that `rquickjs-sys` ships, and compiles it.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};
use strprof_instrument::{At, Hook, apply, quickjs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SHELL_HOOKS: &[Hook] = &[
    Hook("JS_NewCustomContext", At::Above, "void strprof_qjs_add_marks(JSContext *ctx);"),
    Hook("JS_NewCustomContext", At::Before("return ctx;"), "strprof_qjs_add_marks(ctx);"),
];

/// The shell calls `exit` when it fails, and this is the one call that is the script's own wish.
const LIBC_HOOKS: &[Hook] = &[
    Hook("js_std_exit", At::Above, "void strprof_qjs_exit_as_asked(int status);"),
    Hook("js_std_exit", At::Before("exit(status);"), "strprof_qjs_exit_as_asked(status);"),
];

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=src/marks.c");
    let Err(error) = build() else { return ExitCode::SUCCESS };
    error.to_string().lines().for_each(|line| println!("cargo::error={line}"));
    ExitCode::FAILURE
}

fn build() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let source = find_source(&out)?;
    let header_folder = env::var("DEP_STRPROF_INCLUDE")?;
    println!("cargo::rerun-if-changed={header_folder}/strprof.h");
    let instrumented = |file: &str, hooks| -> Result<PathBuf> {
        fs::write(out.join(file), apply(&fs::read_to_string(source.join(file))?, hooks)?)?;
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
    engine.file(instrumented("quickjs.c", quickjs::HOOKS)?);
    if env::var_os("CARGO_FEATURE_SHELL").is_some() {
        hooked
            .define("main", "strprof_qjs_main")
            .define("exit", "strprof_qjs_exit")
            .file(instrumented("qjs.c", SHELL_HOOKS)?)
            .file(instrumented("quickjs-libc.c", LIBC_HOOKS)?)
            .file("src/marks.c");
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

/// `rquickjs-sys` exports no path, so Cargo is asked where it is. The question is about a manifest
/// of our own making, because this crate's may name a workspace that is not there.
fn find_source(out: &Path) -> Result<PathBuf> {
    let manifest = out.join("locate/Cargo.toml");
    fs::create_dir_all(out.join("locate"))?;
    fs::write(
        &manifest,
        "[package]\nname = 'locate'\nedition = '2021'\n[lib]\npath = 'lib.rs'\n\
         [dependencies]\nrquickjs-sys = '=0.15.0'\n[workspace]\n",
    )?;
    let metadata = |network: &[&str]| -> Result<serde_json::Value> {
        let mut cargo = Command::new(env::var("CARGO")?);
        cargo
            .args(["metadata", "--format-version=1", "--filter-platform", &env::var("TARGET")?])
            .args(network);
        let output = cargo.arg("--manifest-path").arg(&manifest).current_dir(out).output()?;
        serde_json::from_slice(&output.stdout)
            .map_err(|_| String::from_utf8_lossy(&output.stderr).into())
    };
    let metadata = metadata(&["--offline"]).or_else(|_| metadata(&[]))?;
    let package = metadata["packages"]
        .as_array()
        .into_iter()
        .flatten()
        .find(|package| package["name"] == "rquickjs-sys");
    let path = package
        .and_then(|package| package["manifest_path"].as_str())
        .ok_or("cargo metadata does not list rquickjs-sys")?;
    Ok(Path::new(path).with_file_name("quickjs"))
}
