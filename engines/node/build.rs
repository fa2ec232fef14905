//! Tells the command where this crate is, as `DEP_STRPROF_NODE_FOLDER`, so that it can build the addon.
//! Sets `cfg(supported)` where the addon works.

fn main() {
    let variable = |name| std::env::var(name).unwrap_or_default();
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=folder={}", variable("CARGO_MANIFEST_DIR"));
    println!("cargo::rustc-check-cfg=cfg(supported)");
    if variable("TARGET") == "x86_64-unknown-linux-gnu" {
        println!("cargo::rustc-cfg=supported");
    }
}
