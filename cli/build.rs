//! Notes where the library is, for `strprof instrument`, and exports the engine to native modules.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!(
        "cargo::rustc-env=STRPROF_LIBRARY={}/..",
        std::env::var("DEP_STRPROF_INCLUDE").unwrap_or_default()
    );
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!(
            "cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol=JS_*,--export-dynamic-symbol=js_*"
        );
    }
}
