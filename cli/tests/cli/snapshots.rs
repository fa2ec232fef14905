//! Heap snapshots as files. `fixtures/small.heapsnapshot` has a little of everything.

use crate::Strprof;
use serde_json::json;
use strprof_testing::{Folder, Run};

const SMALL: &str = include_str!("fixtures/small.heapsnapshot");

fn with_small() -> Folder {
    let folder = Folder::default();
    folder.write("a.heapsnapshot", SMALL);
    folder
}

#[test]
fn a_parent_is_pinned_only_if_nothing_but_slices_holds_it() {
    let report = with_small().json("report --format json a.heapsnapshot");
    let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report}") };
    // The other parent is held too, by a longer path than its slice's. A weak edge holds nothing.
    assert_eq!(
        (&finding["kind"], &finding["bytes"], &finding["held_by"]),
        (&json!("pinned-by-slices"), &json!(3_000_016), &json!(["global", "cache", "[]"]))
    );
    assert_eq!(report["live"]["end_bytes"], 3_000_016 + 2_000_016 + 3 * 32 + 4 * 24 + 32 + 40);
    assert_eq!(report["duplicates"]["bytes"], 24);
    assert!(report["totals"].get("concats").is_none() && finding.get("slice_bytes").is_none());
}

#[test]
fn contents_and_keys_that_are_data_come_only_when_asked_for() {
    let folder = with_small();
    for command in [
        "report --all",
        "report --format json",
        "report --format html",
        "export --format folded",
        "merge -o -",
    ] {
        let shown = folder.strprof(&format!("{command} a.heapsnapshot")).succeeds().stdout;
        assert!(
            shown.contains("global.cache[]")
                && !shown.contains("alice")
                && !shown.contains("secret"),
            "{shown}"
        );
    }
    let shown = folder.strprof("report --all --show-contents a.heapsnapshot").succeeds().stdout;
    assert!(shown.contains("global.cache.alice") && shown.contains("\"secret\""), "{shown}");
}

#[test]
fn a_snapshot_as_people_save_it_gives_the_same() {
    let folder = with_small();
    let clean = folder.json("report --format json a.heapsnapshot");
    // This also sorts its keys.
    let pretty =
        serde_json::to_string_pretty(&serde_json::from_str::<serde_json::Value>(SMALL).unwrap())
            .unwrap();
    let wide = Vec::from_iter(format!("\u{feff}{SMALL}").encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [format!("\u{feff}{}", SMALL.replace('\n', "\r\n")).into(), pretty.into(), wide] {
        folder.write("renamed.json", bytes);
        assert_eq!(folder.json("report --format json renamed.json"), clean);
    }
}

#[test]
fn a_damaged_snapshot_is_refused_in_one_line() {
    let folder = Folder::default();
    let refusal = |text: &str| {
        folder.write("a.heapsnapshot", text);
        folder.strprof("report a.heapsnapshot").refuses()
    };
    for length in (0..SMALL.trim_end().len()).step_by(97) {
        assert!(refusal(&SMALL[..length]).contains("is cut short"), "{length}");
    }
    let edits = [
        ("\"node_count\":19", "\"node_count\":20", "than its header says"),
        ("\"edges\":[1,1,6", "\"edges\":[1,1,7", "leads to no node"),
        ("\"nodes\":[9,0", "\"nodes\":[9,99", "name that is not there"),
        ("\"nodes\":[9", "\"nodes\":[-9", "whole numbers"),
        ("self_size", "size", "lacks a field"),
    ];
    for (from, to, cause) in edits {
        assert!(refusal(&SMALL.replacen(from, to, 1)).contains(cause), "{to}");
    }
    let large = std::fs::File::create(folder.join("a.heapsnapshot")).unwrap();
    large.set_len(strprof_snapshot::MAX_BYTES + 1).unwrap();
    assert!(folder.strprof("report a.heapsnapshot").refuses().contains("limit of 8 GiB"));
}

#[test]
fn diff_and_check_take_snapshots_and_none_is_overwritten() {
    let folder = with_small();
    folder.write("b.heapsnapshot", SMALL.replace("3000016", "9000016"));
    let diff = folder.json("diff --format json a.heapsnapshot b.heapsnapshot");
    assert_eq!(diff["sites"][0]["function"], "global.cache[]");
    assert_eq!(diff["findings"][0]["status"], "changed");
    assert_eq!(
        folder.strprof("check --max end_bytes=6MB b.heapsnapshot").outcome().status.code(),
        Some(1)
    );
    folder.strprof("check --max end_bytes=6MB a.heapsnapshot").succeeds();
    assert!(
        folder
            .strprof("check --max concats=1 a.heapsnapshot")
            .refuses()
            .contains("not a heap snapshot")
    );
    for command in [
        "report -o a.heapsnapshot a.heapsnapshot",
        "merge -o a.heapsnapshot a.heapsnapshot b.heapsnapshot",
        "run -o a.heapsnapshot -e 1",
    ] {
        folder.strprof(command).refuses();
    }
    assert_eq!(folder.read("a.heapsnapshot"), SMALL);
}
