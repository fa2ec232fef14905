//! Builds of `examples/boa`.

use crate::build::cargo;
use crate::{Run, repository};
use std::path::PathBuf;
use std::process::Command;
use std::sync::Once;

/// The folder of the instrumented crates. Tests that run side by side share it, so one prepares it.
pub fn crates() -> PathBuf {
    static PREPARED: Once = Once::new();
    PREPARED.call_once(|| _ = Command::new(repository("examples/boa/prepare")).succeeds());
    repository("examples/boa/target/boa")
}

/// The example for a benchmark, with the hooks compiled in or out.
pub fn example(profiled: bool) -> PathBuf {
    // One unit of code generation, so that the hooks do not change how the rest is split up.
    build("boa", profiled, &[("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "1")])
}

/// The example with the hooks, for a test. It builds in less time.
pub fn quick_example() -> PathBuf {
    build(
        "quick-boa",
        true,
        &[("CARGO_PROFILE_RELEASE_OPT_LEVEL", "1"), ("CARGO_PROFILE_RELEASE_LTO", "off")],
    )
}

fn build(name: &str, profiled: bool, settings: &[(&str, &str)]) -> PathBuf {
    crates();
    let target = repository("target/testing").join(name);
    let mut build = cargo();
    build
        .current_dir(repository("examples/boa"))
        .args(["build", "--release", "--target-dir"])
        .arg(&target);
    build
        .envs(settings.iter().copied())
        .args((!profiled).then_some("--no-default-features"))
        .succeeds();
    let kept = target.join(if profiled { "profiled" } else { "plain" });
    std::fs::copy(target.join("release/boa-example"), &kept).unwrap();
    kept
}
