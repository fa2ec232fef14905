//! Heap snapshots that Node.js and Chromium have written, and those of `strprof record --live`.

use super::node::{Node, on_each_version};
use crate::{Strprof, case};
use serde_json::Value;
use strprof_testing::{Folder, Run, assert_near, repository};

/// Writes a snapshot as the process exits, and prints the heap that a collection leaves.
const AT_EXIT: &str = "process.on('exit', () => {
    gc();
    require('fs').writeFileSync('heap', String(process.memoryUsage().heapUsed));
    require('v8').writeHeapSnapshot('a.heapsnapshot');
});";

/// Each finding's kind and holder.
fn found(report: &Value) -> Vec<String> {
    let name = |finding: &Value| {
        format!("{} {}", finding["kind"].as_str().unwrap(), finding["function"].as_str().unwrap())
    };
    report["findings"].as_array().unwrap().iter().map(name).collect()
}

/// Holds the totals against a plain sum over the file.
fn report_of(folder: &Folder) -> Value {
    let text = folder.read("a.heapsnapshot");
    let file: Value = serde_json::from_str(
        &(text[..text.find("\"edges\":").unwrap()].to_owned() + "\"edges\":0}"),
    )
    .unwrap();
    let meta = &file["snapshot"]["meta"];
    let fields = meta["node_fields"].as_array().unwrap();
    let size = fields.iter().position(|field| field == "self_size").unwrap();
    let (mut strings, mut string_bytes, mut heap_bytes) = (0, 0, 0);
    for node in file["nodes"].as_array().unwrap().chunks(fields.len()) {
        let kind = meta["node_types"][0][node[0].as_u64().unwrap() as usize].as_str().unwrap();
        let (is_string, size) = (u64::from(kind.ends_with("string")), node[size].as_u64().unwrap());
        (strings, string_bytes, heap_bytes) =
            (strings + is_string, string_bytes + is_string * size, heap_bytes + size);
    }
    let report = folder.json("report --format json a.heapsnapshot");
    let figures = [
        &report["totals"]["allocations"],
        &report["live"]["end_bytes"],
        &report["live"]["heap_bytes"],
    ];
    assert_eq!(figures.map(|figure| figure.as_u64().unwrap()), [strings, string_bytes, heap_bytes]);
    report
}

impl Node {
    /// The report of a plain run's snapshot, and the size of its heap.
    fn snapshot(&self, source: &str) -> (Value, u64) {
        self.0.write("a.js", format!("{source}\n{AT_EXIT}"));
        self.with_path(self.0.command("node")).args(["--expose-gc", "a.js"]).succeeds();
        (report_of(&self.0), self.0.read("heap").parse().unwrap())
    }
}

#[test]
#[ignore = "needs Node"]
fn each_finding_names_its_holder_and_its_cure_frees_what_it_says() {
    let cases = [
        (
            case("cell-pins-block"),
            "pinned-by-slices global.keep[]",
            ["[1];", "[1].split('').join('');"],
        ),
        (
            case("tokens-by-character"),
            "rope-overhead global.keep[].text",
            ["{ text }", "{ text: source.slice(i - text.length, i) }"],
        ),
        (
            case("duplicate-values") + "globalThis.keep = orders;",
            "duplicates global.keep[]",
            ["= orders;", "= orders.map((state) => states.find((one) => one === state));"],
        ),
    ];
    on_each_version(|node| {
        assert_eq!(found(&node.snapshot("").0), [""; 0]);
        for (source, expected, [fault, cure]) in &cases {
            let (report, heap) = node.snapshot(source);
            assert_eq!(found(&report), [*expected]);
            let (cured, cured_heap) = node.snapshot(&source.replace(fault, cure));
            assert_eq!(found(&cured), [""; 0]);
            let figure = |name: &str| report["findings"][0][name].as_u64().unwrap_or(0);
            assert_near(heap - cured_heap, figure("bytes") - figure("text_bytes"), 0.1);
        }
        let held_too = case("cell-pins-block")
            .replace("const row", "(globalThis.blocks ??= []).push(block); const row");
        assert_eq!(found(&node.snapshot(&held_too).0), [""; 0]);
    });
}

#[test]
#[ignore = "needs Node"]
fn a_list_has_one_path_and_keys_from_outside_the_code_are_hidden() {
    let source = "const long = () => Buffer.alloc(200000, Math.random() + 'hidden').toString();
        const key = () => atob('aGlkZGVu');
        globalThis.state = { head: null, byName: { [key()]: long() }, parsed: JSON.parse(`{\"${key()}\": 1}`) };
        state.parsed[key()] = long();
        for (let i = 0; i < 50; i++) state.head = { next: state.head, text: long() };";
    on_each_version(|node| {
        let (report, _) = node.snapshot(&source.replace("'hidden'", "key()"));
        let held = |path: &str| {
            report["lines"]
                .as_array()
                .unwrap()
                .iter()
                .find(|line| line["function"] == path)
                .expect(path)["self"]["strings"]
                .clone()
        };
        assert_eq!(held("global.state.head.next.text"), 49);
        assert_eq!([held("global.state.byName[]"), held("global.state.parsed[]")], [1, 1]);
        assert!(!report.to_string().contains("hidden"));
    });
}

#[test]
#[ignore = "needs Node"]
fn record_live_gives_the_line_and_the_holder() {
    on_each_version(|node| {
        let profile = node.run("--live -- node", &case("cell-pins-block"));
        assert_eq!(node.found(), ["pinned-by-slices a.js:4"]);
        assert_eq!(profile.findings()[0].held_by, ["global", "keep", "[]"]);
        // The first snapshots reach them from the stack, and the last from the global object.
        let live = profile.live.unwrap();
        assert_near(live.pinned.iter().map(|row| row.bytes).sum(), 30_000_000, 0.05);
        assert_near(live.end_bytes, 31_000_000, 0.05);
        assert!(node.record("-- node a.js").succeeds().stderr.contains("Try --live"));

        // These are gone by the end.
        node.run("--live -- node", &case("slices-pin-parents"));
        assert_eq!(node.found(), ["pinned-by-slices a.js:5"]);
        node.run("--duplicates -- node", &case("duplicate-values"));
        assert_eq!(node.found(), ["duplicates a.js:4"]);
        node.run("--duplicates -- node", &case("copied-headers"));
        assert_eq!(node.found(), [""; 0]);

        node.0.write("worker.js", case("cell-pins-block"));
        node.run("--live -- node", "new (require('worker_threads').Worker)('./worker.js').on('exit', () => process.exit())");
        assert_eq!(node.found(), ["pinned-by-slices worker.js:4"]);
    });
}

#[test]
#[ignore = "needs Chromium and npm"]
fn a_snapshot_from_chromium_opens() {
    let folder = Folder::default();
    folder.write("a.js", case("cell-pins-block"));
    folder
        .command("node")
        .arg(repository("cli/tests/browser/snapshot.mjs"))
        .args(["a.js", "a.heapsnapshot"])
        .succeeds();
    let report = report_of(&folder);
    assert!(
        matches!(&found(&report)[..], [only] if only.starts_with("pinned-by-slices global.")),
        "{:?}",
        found(&report)
    );
    assert!(
        report["lengths"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row["ascii"].as_u64().unwrap())
            .sum::<u64>()
            > 1000
    );
}
