//! Without the feature nothing is left. The build with it is the control.

use std::process::Command;
use strprof_testing::build::cargo;
use strprof_testing::{Folder, Run, repository};

struct Build {
    dependencies: usize,
    symbols: usize,
    output: String,
    profiles: usize,
}

const TARGET: &str = "target/testing/off";

fn cargo_apart(arguments: &[&str], features: &str) -> Command {
    let mut cargo = cargo();
    cargo.args(arguments).args(["--features", features]);
    cargo.env("CARGO_TARGET_DIR", repository(TARGET)).current_dir(repository("tests/off"));
    cargo
}

fn build(features: &str) -> Build {
    let cargo = |arguments: &[&str]| cargo_apart(arguments, features).succeeds();
    let dependencies =
        cargo(&["tree", "--prefix=none", "--edges=normal,build"]).stdout.lines().count();
    // Unoptimised, so that it is not the optimiser which removes the calls.
    cargo(&["build"]);
    let (folder, host) = (Folder::default(), repository(TARGET).join("debug/host"));
    let symbols = folder.command("nm").arg(&host).succeeds().stdout.matches("strprof").count();
    Build {
        dependencies,
        symbols,
        output: folder.command(host).succeeds().stdout,
        profiles: folder.profiles().len(),
    }
}

#[test]
fn off_is_really_off() {
    let (off, on) = (build(""), build("on"));
    // The host and strprof themselves.
    assert_eq!(
        (off.dependencies, off.symbols, off.output.as_str(), off.profiles),
        (2, 0, "0 0\n", 0)
    );
    assert!(on.dependencies > 2 && on.symbols > 0);
    assert_eq!((on.output.as_str(), on.profiles), ("7 8\n", 1));
}

#[test]
fn the_rust_example_finds_its_quadratic_line() {
    let folder = Folder::default();
    let mut run = cargo_apart(&["run", "-q", "--example", "toy"], "on");
    let report = run.env("STRPROF_OUTPUT", folder.join("out.json")).succeeds().stderr;
    assert!(report.contains("quadratic-copy at demo.js:3"), "{report}");
    assert_eq!(folder.profile().totals.strings, 4000);
}
