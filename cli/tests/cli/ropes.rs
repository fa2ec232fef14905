//! An engine developer's questions, each with a script whose answer is known by arithmetic.

use crate::{Strprof, case};
use strprof::Profile;
use strprof::profile::{Holding, Lean};
use strprof_testing::{Folder, Run, load, quickjs};

fn run(options: &str, body: &str) -> Profile {
    let source = "const long = 'b'.repeat(9000), row = 'r'.repeat(600), kept = [];";
    Folder::default().run_script("a", options, &format!("{source}\n{body}"))
}

#[test]
fn ropes_have_a_cost_a_saving_and_a_fate() {
    let profile = run(
        "--live",
        "for (let i = 0; i < 10; i++) (long + row).indexOf('x');
        for (let i = 0; i < 20; i++) { const rope = long + row; 'x'.repeat(9); rope.indexOf('x'); }
        for (let i = 0; i < 40; i++) long + row;",
    );
    let ropes = profile.ropes;
    assert_eq!([ropes.units, ropes.node_bytes], [70 * 9600, 70 * 48]);
    assert_eq!([ropes.followed, ropes.flattened_at_once, ropes.flattened_later], [70, 10, 20]);
    let twice = run("--live", "{ const rope = long + row; rope.indexOf('x'); rope.indexOf('y'); }");
    assert_eq!(twice.ropes.flattened_again, twice.all_flattens().count - 1);
}

#[test]
fn appending_and_prepending_lean_apart() {
    for (step, lean) in [("s + row", Lean::Left), ("long + s", Lean::Right)] {
        let profile = run(
            "",
            &format!("let s = long; for (let i = 0; i < 9; i++) s = {step}; s.indexOf('x');"),
        );
        assert_eq!(
            Vec::from_iter(profile.flattens.iter().map(|row| (row.lean, row.depths))),
            [(lean, 9)]
        );
    }
}

#[test]
fn a_copy_into_a_leaf_is_counted() {
    let ropes = Folder::default().run_script("a", "", &case("flat-plus-rope")).ropes;
    assert_eq!((ropes.leaf_copies, ropes.leaf_units), (200, 200 * 1_000_001));
}

#[test]
fn live_text_is_split_by_the_width_that_it_needs() {
    let body = "const wide = ('€' + 'x'.repeat(2999)).slice(1);
        for (let i = 0; i < 100; i++) kept.push(wide.concat('y'), '€'.repeat(50));";
    let profile = run("--live --sample-bytes 0", body);
    let holdings = &profile.live.as_ref().unwrap().holdings;
    let chars = |holding| holdings.iter().find(|row| row.holding == holding).unwrap().peak_chars;
    // The parent of the slice, and the literal, need 16 bits too.
    assert_eq!(
        [chars(Holding::Utf16), chars(Holding::Widened)],
        [100 * 100 + 6000 + 2, 100 * 6000]
    );
    let line = &profile.sites.lines()[0];
    assert_eq!((line.site.line, line.own.peak_widened), (3, 100 * 6000));
}

#[test]
fn a_lifetime_is_the_bytes_allocated_meanwhile() {
    let profile = run("--live", "for (let i = 0; i < 1100; i++) kept[i % 100] = 'x'.repeat(900);");
    let row = profile.lifetimes.iter().max_by_key(|row| row.strings).unwrap();
    assert_eq!((row.length, row.age, row.strings), ([513, 1024], [65_537, 131_072], 1000));
}

#[test]
fn interning_counts_look_ups_hits_and_bytes() {
    let [few, many] = ["1000", "3000"].map(|count| {
        run("--live", &format!("const o = {{ abcdefgh: 1 }}; for (let i = 0; i < {count}; i++) o['abcd'.concat('efgh')];")).interning
    });
    assert_eq!(
        [many.lookups - few.lookups, many.hits - few.hits, many.hashed_bytes - few.hashed_bytes],
        [2000, 2000, 16_000]
    );
}

#[test]
fn an_engine_option_counts_as_a_rebuilt_engine_does() {
    let (folder, source) = (Folder::default(), case("plain-append"));
    let changed = folder.run_script(
        "a",
        "--engine-option rope-left=32 --engine-option rope-right=32",
        &source,
    );
    folder
        .command(quickjs::with_rope_thresholds(32))
        .arg("a.js")
        .env("STRPROF_OUTPUT", "b.json")
        .succeeds();
    let (rebuilt, usual) = (load(folder.join("b.json")), folder.run_script("c", "", &source));
    assert_eq!(
        (&changed.concats, changed.totals.rope_nodes),
        (&rebuilt.concats, rebuilt.totals.rope_nodes)
    );
    assert_ne!(changed.concats, usual.concats);
    assert!(folder.strprof("diff c.json a.json").succeeds().stdout.contains("rope-left=32"));
    for bad in ["rope-left=-1", "ropes=3", "slice"] {
        assert_eq!(
            folder.strprof(&format!("run --engine-option {bad} a.js")).outcome().status.code(),
            Some(2)
        );
    }
}

#[test]
fn findings_start_at_the_rope_threshold_that_is_set() {
    let findings = |options, limit| {
        let source = format!(
            "for (let round = 0; round < 20; round++) for (let s = ''; s.length < {limit}; ) s = s.concat('row,row,');"
        );
        Folder::default().run_script("a", options, &source).findings().len()
    };
    assert_eq!([findings("", 8000), findings("--engine-option rope-left=1024", 8000)], [0, 1]);
    assert_eq!([findings("", 20_000), findings("--engine-option rope-left=65536", 20_000)], [1, 0]);
}
