//! Reading profile files, and the report made from them.

use serde_json::{Value, json};
use std::assert_matches;
use strprof::Profile;
use strprof::profile::LoadError;
use strprof::report::{self, Cell, Layout, Rows};
use strprof_testing::{assert_golden, load, repository, to_json};

/// One file per version of the format. None is ever rewritten.
const VERSION_1: &str = "tests/fixtures/version-1.json";
const VERSION_2: &str = "tests/fixtures/version-2.json";
const VERSION_3: &str = "tests/fixtures/version-3.json";

fn text() -> String {
    std::fs::read_to_string(repository(VERSION_2)).unwrap()
}

fn with(pointer: &str, value: Value) -> Result<Profile, LoadError> {
    let mut json: Value = serde_json::from_str(&text()).unwrap();
    *json.pointer_mut(pointer).unwrap() = value;
    Profile::from_json(&json.to_string())
}

/// Asserts that `new` has every value of `old` in its place.
fn assert_keeps(old: &Value, new: &Value, path: &str) {
    match old {
        Value::Object(fields) => fields
            .iter()
            .for_each(|(key, old)| assert_keeps(old, &new[key], &format!("{path}/{key}"))),
        Value::Array(rows) => {
            assert_eq!(Some(rows.len()), new.as_array().map(Vec::len), "{path}");
            rows.iter().zip(0..).for_each(|(old, index)| assert_keeps(old, &new[index], path));
        }
        _ => assert_eq!(old, new, "{path}"),
    }
}

#[test]
fn version_1_opens_whole_and_is_known_to_count_only_characters() {
    let profile = load(repository(VERSION_1));
    let mut old: Value =
        serde_json::from_str(&std::fs::read_to_string(repository(VERSION_1)).unwrap()).unwrap();
    old["version"] = json!(3);
    assert_keeps(&old, &serde_json::from_str(&to_json(&profile)).unwrap(), "");
    assert!(!profile.meta.has_real_sizes());
    assert_golden("tests/golden/version-1.txt", &report::text(&profile, Rows::Top));
}

#[test]
fn later_versions_open_whole() {
    for path in [VERSION_2, VERSION_3] {
        let mut old: Value =
            serde_json::from_str(&std::fs::read_to_string(repository(path)).unwrap()).unwrap();
        old["version"] = json!(3);
        assert_keeps(&old, &serde_json::from_str(&to_json(&load(repository(path)))).unwrap(), "");
    }
    assert!(!load(repository(VERSION_2)).meta.sampled && load(repository(VERSION_3)).meta.sampled);
}

#[test]
fn the_report_and_the_advice_are_as_recorded() {
    let profile = load(repository(VERSION_2));
    assert_golden("tests/golden/report.txt", &report::text(&profile, Rows::Top));
    assert_golden(
        "tests/golden/advice.txt",
        &report::advice(&profile, &Layout::of(&profile))
            .iter()
            .map(|table| format!("{table}\n"))
            .collect::<String>(),
    );
    let tables = report::tables(&profile, Rows::Top).into_iter().map(|table| format!("{table}\n"));
    assert_golden("tests/golden/tables.txt", &String::from_iter(tables));
    assert!(
        report::TABLE_IDS
            .iter()
            .all(|&id| report::table(&profile, id, Rows::Top).unwrap().id == id)
    );
}

#[test]
fn the_fixed_keys_are_enough() {
    let profile = Profile::from_json(
        r#"{"format": "strprof", "version": 1, "meta": {"engine": "e", "complete": true},
            "totals": {"strings": 3, "bytes": 20, "max_length": 5, "nul_strings": 0, "nul_chars": 0,
                       "empty_requests": 0, "single_char_requests": 0, "concats": 1},
            "lengths": [{"length": 5, "ascii": 2, "latin1": 0, "utf16": 1, "unscanned": 0}],
            "concats": [{"left": [5, 5], "right": [33, 64], "compound": 0, "tree": 1, "buffer": 0, "unknown": 0}],
            "discarded": {"strings": 0, "concats": 0, "empty_requests": 0, "single_char_requests": 0}}"#,
    );
    assert!(report::text(&profile.unwrap(), Rows::Top).contains("33..64"));
}

#[test]
fn the_order_of_keys_and_rows_does_not_matter() {
    let json: Value = serde_json::from_str(&text()).unwrap();
    for table in ["/lengths", "/concats", "/sites/samples", "/phases"] {
        let reversed =
            json.pointer(table).unwrap().as_array().unwrap().iter().rev().cloned().collect();
        assert_eq!(with(table, reversed), Profile::from_json(&text()));
    }
}

#[test]
fn each_fault_is_named() {
    let (text, read) = (text(), Profile::from_json);
    assert_eq!(read(" \n"), Err(LoadError::Empty));
    for end in (1..text.len() - 1).step_by(997) {
        assert_eq!(read(&text[..end]), Err(LoadError::CutShort), "{end}");
    }
    for other in ["hello", "[1, 2]", "{}", r#"{"format": "speedscope"}"#] {
        assert_matches!(read(other), Err(LoadError::NotAProfile(_)), "{other}");
    }
    assert_eq!(
        read(r#"{"totals": 7, "version": 4, "format": "strprof"}"#),
        Err(LoadError::Newer(4))
    );
    assert_eq!(with("/version", json!(4)), Err(LoadError::Newer(4)));
    assert_eq!(read(&format!("{{\"x\": {}", "[".repeat(1_000_000))), Err(LoadError::TooDeep));
    assert_matches!(with("/totals/strings", json!(-1)), Err(LoadError::Malformed(_)));

    let contradictions = [
        ("/totals/strings", json!(1)),
        ("/totals/bytes", json!(u64::MAX)),
        ("/totals/concats", json!(1)),
        ("/totals/max_length", json!(1)),
        ("/totals/nul_strings", json!(u64::MAX)),
        ("/concats/0/left", json!([9, 2])),
        ("/sites/stacks/0", json!([0, 0])),
        ("/sites/stacks/0", json!([null, 99_999])),
        ("/sites/samples/0/stack", json!(99_999)),
        ("/sites/samples/0/weight/bytes", json!(u64::MAX)),
        ("/live/parts", json!(0)),
        ("/live/end_bytes", json!(u64::MAX)),
    ];
    for (pointer, value) in contradictions {
        assert_matches!(with(pointer, value), Err(LoadError::Inconsistent(_)), "{pointer}");
    }
}

#[test]
fn hostile_names_stay_text_and_fit() {
    for name in [
        "\u{1b}[\u{627}\u{644}",
        "\u{9b}2J\r\n\u{202e}",
        &"長".repeat(300),
        &"e\u{301}".repeat(300),
        &"x".repeat(5000),
    ] {
        let mut profile = load(repository(VERSION_2));
        profile.meta.engine = name.into();
        profile.phases[1].name = name.into();
        profile.copying[0].site.file = name.into();
        profile
            .sites
            .frames
            .iter_mut()
            .for_each(|frame| (frame.function, frame.file) = (name.into(), name.into()));
        for line in report::text(&profile, Rows::Top).lines() {
            let width: usize =
                line.chars().map(|c| if c == '長' { 2 } else { usize::from(c != '\u{301}') }).sum();
            assert!(
                width <= 100 && !line.contains(|c: char| c.is_control() || c == '\u{202e}'),
                "{line:?}"
            );
        }
    }
}

#[test]
fn a_line_that_holds_all_of_next_to_nothing_does_not_lead() {
    let first_line = |held: u64| {
        let mut profile = load(repository(VERSION_3));
        let sites = &mut profile.sites;
        for sample in &mut sites.samples {
            (sample.weight.peak_bytes, sample.weight.end_bytes) = (0, 0);
        }
        let least =
            sites.lines().into_iter().rfind(|line| line.site.is_script() && line.own.strings > 0);
        let least = least.unwrap().site;
        let is_least = |stack| sites.frames[sites.frame_of(sites.line_of(stack).0)] == least;
        let index = sites.samples.iter().position(|sample| is_least(sample.stack)).unwrap();
        sites.samples[index].weight.end_bytes = held;
        let text = report::text(&profile, Rows::Top);
        let first = text.lines().skip_while(|line| !line.starts_with("Top lines")).nth(2);
        first.unwrap().contains(&format!("{} ", least.location()))
    };
    assert_eq!([100_000, 100_000_000].map(first_line), [false, true]);
}

#[test]
fn a_checkpoint_of_nothing_says_so_and_claims_no_precision() {
    let mut profile = Profile::default();
    profile.meta.sampled = true;
    assert_eq!(
        report::warnings(&profile),
        ["The run was cut short, or is still going: nothing had been saved yet."]
    );
}

#[test]
fn advice_counts_rope_nodes_among_the_allocations() {
    let mut profile = load(repository(VERSION_2));
    profile.totals.allocations = 10 * profile.totals.strings;
    for table in report::advice(&profile, &Layout::default()) {
        let Some(at) = table.columns.iter().position(|&it| it == "of allocations") else {
            continue;
        };
        for row in table.rows {
            let Cell::Count(strings) = row[1] else { panic!("{row:?}") };
            assert_eq!(row[at], Cell::Share(strings as f64 / profile.totals.allocations as f64));
        }
    }
}
