//! Passes on where the engine's source is and how it was compiled.

fn main() {
    for name in ["DEP_STRPROF_QUICKJS_SOURCE", "DEP_STRPROF_QUICKJS_COMPILER"] {
        println!(
            "cargo::rustc-env={name}={}",
            std::env::var(name).expect("strprof-quickjs states it")
        );
    }
}
