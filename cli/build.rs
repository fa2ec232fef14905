//! Notes where the library is, for `strprof instrument`, and links the engine as `qjs` is linked.

fn main() {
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
