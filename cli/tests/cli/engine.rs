//! The hooks against the engine's own tests.

use crate::BINARY;
use std::process::Command;
use strprof::Profile;
use strprof_testing::build::copy_into;
use strprof_testing::{Folder, Run, load, quickjs};

/// Runs the audited engine with `--live`, and holds the profile against its counters.
pub fn audit(mut audited: Command) -> Profile {
    let folder = Folder::default();
    let settings = [("STRPROF_LIVE", "on"), ("STRPROF_REPORT", "off")];
    let stderr =
        audited.envs(settings).env("STRPROF_OUTPUT", folder.join("audit.json")).outcome().stderr;
    let counts =
        stderr.rsplit_once("\naudit ").unwrap_or_else(|| panic!("{audited:?}: {stderr}")).1;
    let counts =
        Vec::from_iter(counts.split_whitespace().map(|count| count.parse::<u64>().unwrap()));
    let [allocated, excluded, nodes, flattens, peak] = counts[..] else { panic!("{counts:?}") };
    let profile = load(folder.join("audit.json"));
    assert_eq!(
        [profile.totals.allocations, profile.totals.rope_nodes, profile.all_flattens().count],
        [allocated - excluded, nodes, flattens],
        "{audited:?}"
    );
    let ours = profile.live.as_ref().unwrap().peak_bytes;
    assert!(ours.abs_diff(peak) <= peak / 50, "{audited:?}: a peak of {ours}, against {peak}");
    profile
}

/// Calls `check` with a way to run each test file that passes under plain `qjs`.
fn for_each_passing(check: impl Fn(&str, &dyn Fn(&std::path::Path, &str) -> Command)) {
    // Some tests write beside themselves.
    let folder = Folder::default();
    copy_into(&quickjs::source().join("tests"), &folder.join("tests"));
    let mut passing = 0;
    for path in quickjs::test_files() {
        let file = path.strip_prefix(quickjs::source()).unwrap().to_str().unwrap();
        let command = |program: &std::path::Path, options: &str| {
            let mut command = folder.command(program);
            command
                .args(options.split_whitespace())
                .arg(file)
                .stdin(strprof_testing::endless_input());
            command
        };
        if command(&quickjs::plain(), "").outcome().status.success() {
            check(file, &command);
            passing += 1;
        }
    }
    assert!(passing >= 100, "only {passing} pass under plain qjs");
}

#[test]
fn the_engines_tests_pass() {
    for_each_passing(|_, command| {
        for options in ["", "--live --duplicates --sample-bytes 0"] {
            command(BINARY.as_ref(), &format!("run -q -o none {options}")).succeeds();
        }
    });
}

#[test]
fn the_hooks_miss_no_string_and_no_free() {
    for_each_passing(|file, command| {
        // A worker is still running at exit, so its counts are read at two different moments.
        if !file.contains("worker") {
            assert_eq!(
                audit(command(&quickjs::audited(), "")).live.unwrap().unfreed_bytes,
                0,
                "{file}"
            );
        }
    });
}

#[test]
fn the_hooks_change_no_bytecode_and_no_backtrace() {
    let folder = Folder::default();
    folder.write("a.js", crate::case("loop-heads") + "for (const c of [1])\n  'a'.repeat(\n-c\n);");
    let script = "const code = std.evalScript(std.loadFile('a.js'), { compile_only: true });
        print(new Uint8Array(bjson.write(code, bjson.WRITE_OBJ_BYTECODE)).join());
        try { std.loadScript('a.js'); } catch (error) { print(error.stack); }";
    let run = |program: &std::path::Path, options: &[&str]| {
        folder.command(program).args(options).args(["--std", "-e", script]).succeeds().stdout
    };
    assert_eq!(run(BINARY.as_ref(), &["run"]), run(&quickjs::plain(), &[]));
}

#[test]
fn the_engine_keeps_the_systems_mathematics() {
    let script = "for (const name of Object.getOwnPropertyNames(Math))
        for (let x = -3; x < 30 && name != 'random' && name != 'sumPrecise' && Math[name].call; x += 0.25)
            print(name, Math[name](x, 0.7), x % 0.7);";
    let folder = Folder::default();
    let run = |program: &std::path::Path, options: &[&str]| {
        folder.command(program).args(options).args(["-e", script]).succeeds().stdout
    };
    let plain = run(&quickjs::plain(), &[]);
    assert!(plain.contains("\ncbrt 2 "));
    assert_eq!(run(BINARY.as_ref(), &["run"]), plain);
    assert_eq!(run(&quickjs::audited(), &[]), plain);
}
