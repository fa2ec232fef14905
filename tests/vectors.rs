//! The figures that ChakraCore's profiler printed, through Rust and through C.

use serde_json::{Value, json};
use std::collections::BTreeMap;
use strprof::{Profile, StringProfiler};
use strprof_testing::build::c_host;
use strprof_testing::model::{Event, KINDS};
use strprof_testing::{Folder, Run, files, repository};

/// An event, how often it comes, and whether from another thread.
type Step = (Event, u64, bool);

fn step(event: &Value) -> Step {
    let number = |value: &Value| value.as_u64().unwrap() as usize;
    let call = match event["op"].as_str().unwrap() {
        "string" => Event::Utf16(
            event["utf16"].as_array().unwrap().iter().map(|unit| number(unit) as u16).collect(),
        ),
        "string_without_content" => Event::Unscanned(number(&event["length"])),
        "concat" => {
            let kind = ["unknown", "compound", "tree", "buffer"]
                .iter()
                .position(|&kind| event["kind"] == kind)
                .unwrap();
            Event::Concat(number(&event["left"]), number(&event["right"]), KINDS[kind])
        }
        "empty_request" => Event::EmptyRequest,
        "single_char_request" => Event::SingleCharRequest,
        other => panic!("unknown operation {other}"),
    };
    (call, event["repeat"].as_u64().unwrap_or(1), event["foreign_thread"] == true)
}

fn as_chakracore_counts(profile: &Profile) -> Value {
    let lengths = profile.lengths.iter().map(|r| json!({"length": r.length, "ascii": r.ascii + r.unscanned, "latin1": r.latin1, "utf16": r.utf16}));
    let mut concats: BTreeMap<_, [u64; 4]> = BTreeMap::new();
    for row in &profile.concats {
        let sums = concats.entry((row.left[0].min(20), row.right[0].min(20))).or_default();
        *sums = [
            sums[0] + row.compound,
            sums[1] + row.tree,
            sums[2] + row.buffer,
            sums[3] + row.unknown,
        ];
    }
    let concats = concats.into_iter().map(|((left, right), [compound, tree, buffer, unknown])| {
        json!({"left": left, "right": right, "compound": compound, "tree": tree, "buffer": buffer, "unknown": unknown})
    });
    let (totals, discarded) = (&profile.totals, &profile.discarded);
    json!({
        "lengths": Vec::from_iter(lengths),
        "concats": Vec::from_iter(concats),
        "max_length": totals.max_length,
        "nul_chars": totals.nul_chars,
        "nul_strings": totals.nul_strings,
        "empty_requests": totals.empty_requests + discarded.empty_requests,
        "single_char_requests": totals.single_char_requests + discarded.single_char_requests,
        "discarded_strings": discarded.strings,
    })
}

fn check_all(replay: impl Fn(&[Step]) -> Profile) {
    let vectors = files(repository("tests/vectors"), ".json");
    assert_eq!(vectors.len(), 12);
    for path in vectors {
        let vector: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        let steps: Vec<Step> = vector["events"].as_array().unwrap().iter().map(step).collect();
        assert_eq!(as_chakracore_counts(&replay(&steps)), vector["expected"], "{}", path.display());
    }
}

#[test]
fn through_rust() {
    check_all(|steps| {
        let profiler = StringProfiler::new();
        for (event, repeat, foreign) in steps {
            let record = || (0..*repeat).for_each(|_| event.record(&profiler));
            if *foreign { std::thread::scope(|scope| _ = scope.spawn(record)) } else { record() }
        }
        profiler.snapshot()
    });
}

#[test]
fn through_c() {
    let line = |(event, repeat, foreign): &Step| {
        let (operation, numbers) = match *event {
            Event::Utf16(ref units) => ('s', units.iter().map(|&unit| unit.into()).collect()),
            Event::Unscanned(length) => ('u', vec![length]),
            Event::Concat(left, right, kind) => ('c', vec![left, right, kind as usize]),
            Event::EmptyRequest => ('e', vec![]),
            _ => ('1', vec![]),
        };
        let words: String = numbers.iter().map(|number| format!(" {number}")).collect();
        format!("{operation} {repeat} {} {}{words}\n", u8::from(*foreign), numbers.len())
    };
    check_all(|steps| {
        let folder = Folder::default();
        folder.write("events", steps.iter().map(line).collect::<String>());
        folder.command(c_host("tests/hosts/replay.c")).args(["events", "out.json"]).succeeds();
        folder.profile()
    });
}
