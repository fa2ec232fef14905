//! Tells dependents that compile C where `strprof.h` is, as `DEP_STRPROF_INCLUDE`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!(
        "cargo::metadata=include={}/include",
        std::env::var("CARGO_MANIFEST_DIR").unwrap_or_default()
    );
}
