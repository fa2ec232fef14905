//! Tells the command where this crate is, as `DEP_STRPROF_NODE_FOLDER`, so that it can build the addon.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=folder={}", std::env::var("CARGO_MANIFEST_DIR").unwrap_or_default());
}
