//! Notes where the library is, for `strprof instrument`, builds the addon for Node.js, and links the
//! engine as `qjs` is linked.

use std::path::{Path, PathBuf};
use std::process::Command;

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_default()
}

/// Cargo cannot give one crate another's shared library, so this runs it again.
fn addon() -> PathBuf {
    const TARGET: &str = "x86_64-unknown-linux-gnu";
    let out = PathBuf::from(variable("OUT_DIR"));
    if variable("TARGET") != TARGET {
        std::fs::write(out.join("none"), "").expect("the output folder is writable");
        return out.join("none");
    }
    let folder = variable("DEP_STRPROF_NODE_FOLDER");
    println!("cargo::rerun-if-changed={folder}/src");
    println!("cargo::rerun-if-changed={}/../src", variable("DEP_STRPROF_INCLUDE"));
    // Beside `debug` and `release`, so that all kinds of build share it.
    let build = out.ancestors().find(|folder| folder.ends_with("build"));
    let target =
        build.and_then(|build| build.parent()?.parent()).unwrap_or(&out).join("node-addon");
    let mut cargo = Command::new(variable("CARGO"));
    cargo.args(["rustc", "--release", "--lib", "--crate-type", "cdylib", "--target", TARGET]);
    cargo.arg("--manifest-path").arg(Path::new(&folder).join("Cargo.toml"));
    cargo.arg("--target-dir").arg(&target).args(["--", "-C", "strip=symbols"]);
    let status = cargo.env_remove("RUSTC_WORKSPACE_WRAPPER").status();
    assert!(status.is_ok_and(|status| status.success()), "the addon for Node.js did not build");
    target.join(TARGET).join("release/libstrprof_node.so")
}

fn main() {
    println!("cargo::rustc-env=STRPROF_ADDON_FILE={}", addon().display());
    println!("cargo::rerun-if-changed=build.rs");
    println!(
        "cargo::rustc-env=STRPROF_LIBRARY={}/..",
        std::env::var("DEP_STRPROF_INCLUDE").unwrap_or_default()
    );
    println!(
        "cargo::rustc-env=STRPROF_CARGO_HOME={}",
        std::env::var("CARGO_HOME").unwrap_or_default()
    );
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        // Rust's runtime has a `cbrt` and a few others of its own, which round otherwise. Named here,
        // the system's come first.
        println!("cargo::rustc-link-lib=m");
        // Native modules call the engine. Of the ways to export symbols by a pattern, this is the one
        // that every linker takes.
        let list =
            std::path::Path::new(&std::env::var("OUT_DIR").unwrap_or_default()).join("exports");
        std::fs::write(&list, "{ JS_*; js_*; __JS_*; };\n").expect("the output folder is writable");
        println!("cargo::rustc-link-arg-bins=-Wl,--dynamic-list={}", list.display());
    }
}
