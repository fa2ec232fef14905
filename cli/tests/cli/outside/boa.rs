//! The hooks in Boa.

use crate::{BINARY, Strprof, case};
use strprof_instrument::{At, Hook, apply, boa::STRING_HOOKS};
use strprof_testing::build::{cargo, copy_into};
use strprof_testing::{Folder, Run, boa, load, repository, workloads};

#[test]
#[ignore = "builds Boa, and needs npm"]
fn boa_reports_lines_and_findings_and_compares_with_quickjs() {
    let (folder, boa) = (Folder::default(), boa::quick_example());
    let run = |source: &str, live: &str| {
        folder.write("a.js", source);
        let report = folder
            .command(&boa)
            .arg("a.js")
            .envs([
                ("STRPROF_OUTPUT", "a.json"),
                ("STRPROF_LIVE", live),
                ("STRPROF_DUPLICATES", live),
            ])
            .succeeds()
            .stderr;
        let profile = load(folder.join("a.json"));
        assert!(
            report.contains("\nTop lines") && profile.discarded == Default::default(),
            "{report}"
        );
        Vec::from_iter(profile.findings().iter().map(|finding| (finding.kind(), finding.site.line)))
    };
    assert_eq!(
        run(&std::fs::read_to_string(repository("examples/boa/append.js")).unwrap(), "off"),
        [("quadratic-copy", 5)]
    );
    assert_eq!(run(&case("replace-one-by-one"), "off"), [("quadratic-copy", 4)]);
    let exact = load(folder.join("a.json"));
    let settings = [("STRPROF_SAMPLED", "on"), ("STRPROF_OUTPUT", "sampled.json")];
    folder.command(&boa).arg("a.js").envs(settings).succeeds();
    let sampled = load(folder.join("sampled.json"));
    assert!(sampled.meta.sampled && sampled.findings()[0].id == exact.findings()[0].id);
    strprof_testing::assert_near(sampled.totals.bytes, exact.totals.bytes, 0.1);
    assert_eq!(run(&case("slices-pin-parents"), "off"), [("pinned-by-slices", 5)]);
    assert_eq!(run(&case("slices-pin-parents"), "on"), [("pinned-by-slices", 5)]);
    // Boa's `padEnd` makes its filler as a string, the same one each time.
    let mut found = run(&case("slice-of-a-slice"), "on");
    found.sort();
    assert_eq!(found, [("pinned-by-slices", 5), ("repeated-copy", 4)]);
    crate::assert_concatenations_get_only_their_own_time(30_000, |source| {
        run(source, "off");
        load(folder.join("a.json"))
    });
    run(&case("boa-return-line"), "off");
    assert_eq!(load(folder.join("a.json")).sites.lines()[0].site.line, 4);
    assert_eq!(run(&case("many-large-documents").replace("300", "40"), "off"), []);

    // Too few objects for Boa to collect them, each with a long string.
    let objects = |then: &str| {
        format!(
            "const kept = [];\nfor (let i = 0; i < 300; i++) {{\n  const row = {{ text: String(Math.random()).repeat(5000) }};\n  {then}\n}}"
        )
    };
    assert_eq!(run(&objects(""), "off"), []);
    assert!(load(folder.join("a.json")).live.unwrap().end_bytes < 1_000_000);
    assert_eq!(run(&objects("kept.push(row);"), "off"), [("growing-memory", 3)]);

    let workload =
        workloads::all().into_iter().find(|workload| workload.name == "mustache").unwrap();
    for (name, mut command) in [
        ("quickjs.json", workload.command(BINARY, &["run", "--std"])),
        ("boa.json", workload.command(&boa, &[])),
    ] {
        assert_eq!(
            command.env("STRPROF_OUTPUT", folder.join(name)).succeeds().stdout,
            workload.stdout()
        );
    }
    assert!(load(folder.join("boa.json")).sites.total().time_samples > 0);
    let diff = folder.strprof("diff quickjs.json boa.json").succeeds().stdout;
    assert!(
        diff.starts_with("The engines differ: quickjs-ng 0.18.0 before, boa 0.22.0 after.")
            && diff.contains("\nLines\n"),
        "{diff}"
    );
}

/// Every string on Boa's heap gets its header from one of two constructors. This counts them, and
/// checks at the end of each test's thread that each was recorded and each freed.
const AUDIT: &str = r#"
#[allow(missing_docs)]
pub mod audit {
    pub struct Audit(pub std::cell::Cell<u64>, strprof::Stretch<'static>, u64);

    fn unfreed() -> u64 {
        strprof::Handle::current().profiler().unwrap().snapshot().live.unwrap().unfreed_bytes
    }

    thread_local!(pub static HEADERS: Audit = Audit(0.into(), strprof::start("audit").profiler().unwrap().stretch(), unfreed()));

    impl Drop for Audit {
        fn drop(&mut self) {
            assert_eq!((self.1.profile().totals.strings, unfreed()), (self.0.get(), self.2));
        }
    }
}
"#;

#[test]
#[ignore = "builds boa_string"]
fn boa_string_passes_its_own_tests_and_the_hooks_miss_nothing() {
    let folder = Folder::default();
    copy_into(&boa::crates().join("boa_string"), &folder);
    let count = "crate::audit::HEADERS.with(|audit| audit.0.set(audit.0.get() + 1));";
    for &(file, hooks) in STRING_HOOKS {
        let audit = match file {
            "src/lib.rs" => Some(Hook("", At::EndOfFile, AUDIT)),
            "src/vtable/sequence.rs" | "src/vtable/slice.rs" => Some(Hook("new", At::Start, count)),
            _ => None,
        };
        folder.write(
            file,
            apply(&folder.read(file), &Vec::from_iter(hooks.iter().copied().chain(audit))).unwrap(),
        );
    }
    let mut test = cargo();
    test.current_dir(&*folder)
        .args(["test", "--lib", "--features", "profile-strings"])
        .env("CARGO_TARGET_DIR", repository("target/testing/outside"));
    let outcome = test.envs([("STRPROF_OUTPUT", "audit.out"), ("STRPROF_LIVE", "on")]).succeeds();
    let profile = load(folder.join("audit.out"));
    assert!(
        outcome.stdout.contains("test result: ok")
            && profile.totals.strings > 50
            && profile.all_slices().count > 0
            && profile.totals.concats > 0
    );
    assert_eq!(profile.discarded, Default::default());
}

#[test]
#[ignore = "downloads Boa"]
fn instrumenting_again_after_rustfmt_leaves_no_stray_hook() {
    let folder = Folder::default();
    copy_into(&boa::crates(), &folder);
    let files = ["boa_engine/src/vm/shadow_stack.rs", "boa_string/src/builder.rs"];
    let format = || folder.command("rustfmt").args(["--edition", "2024"]).args(files).succeeds();
    folder.strprof("instrument boa --undo .").succeeds();
    format();
    let plain = files.map(|file| folder.read(file));
    for _ in 0..2 {
        folder.strprof("instrument boa .").succeeds();
        format();
    }
    folder.strprof("instrument boa --undo .").succeeds();
    format();
    assert_eq!(files.map(|file| folder.read(file)), plain);
}
