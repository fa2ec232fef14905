//! How time and memory grow with the processes under `record`, and with a heap snapshot.

use crate::engines::rounds;
use crate::measure::{interleave, median, peak_mib, ratio, usage};
use crate::{Targets, show};
use strprof_testing::build::release_binary;
use strprof_testing::{Folder, Run, load, node};

const SHORT: &str = "let text = ''; for (let i = 0; i < 2000; i++) text += JSON.stringify({ i, pid: process.pid });";

pub fn processes(targets: &mut Targets) {
    let (folder, node) = (Folder::default(), node::program(node::LATEST));
    folder.write("short.js", SHORT);
    let command = |count: u32, is_recorded: bool| {
        let mut command =
            folder.command(if is_recorded { release_binary() } else { "env".as_ref() });
        command.args(if is_recorded { &["record", "-o", "a.json"][..] } else { &[] });
        command
            .args(["sh", "-c", &format!("for i in $(seq {count}); do \"$0\" short.js; done")])
            .arg(&node);
        command
    };
    let ways = [(200, false), (20, true), (200, true)];
    let times = interleave(rounds(3), ways.len(), |way| {
        usage(&mut command(ways[way].0, ways[way].1), "").wall
    });
    let [few, many] = [20, 200].map(|count| peak_mib(&command(count, true)));
    assert_eq!(load(folder.join("a.json")).meta.runs, 200);
    let more = (median(&times[2]) - median(&times[0])) / 200.0 * 1e3;
    targets.at_most("record of 200 short processes, more for each", 30.0, more, " ms");
    targets.at_most("Time for ten times the processes", 12.0, ratio(&times[2], &times[1]), "x");
    targets.at_most("Memory for ten times the processes", 12.0, many / few, "x");
}

/// As many records as its first argument says, each with a text, a slice of that and a rope.
const HEAP: &str = "globalThis.rows = Array.from({ length: process.argv[2] }, (_, id) => {
  const text = ['order', id, 'for', id * 7919, 'was sent to a long address'].join(' ');
  return { id, text, end: text.slice(9), line: text + id };
});
require('v8').writeHeapSnapshot('a.heapsnapshot');";

/// The larger snapshot takes Node some minutes and 8 GB of memory.
pub fn snapshots(targets: &mut Targets) {
    let folder = Folder::default();
    folder.write("heap.js", HEAP);
    let [small, large] = [400_000, 4_000_000].map(|records: u64| {
        let mut node = folder.command(node::program(node::LATEST));
        node.args(["--max-old-space-size=16000", "heap.js", &records.to_string()]).succeeds();
        let mut report = folder.command(release_binary());
        report.args(["report", "a.heapsnapshot"]);
        let seconds = interleave(rounds(3), 1, |_| usage(&mut report, "global.rows[]").cpu);
        let file = folder.join("a.heapsnapshot").metadata().unwrap().len() as f64 / 1e6;
        [file, median(&seconds[0]), peak_mib(&report) * 1.048_576]
    });
    let rows = [small, large].map(|figures| figures.map(|figure| format!("{figure:.2}")).into());
    show("Reading a heap snapshot", &["MB of file", "CPU seconds", "MB of memory"], rows);
    let [file, seconds, memory] = small;
    targets.at_most("CPU for 135 MB of snapshot", 1.5, seconds * 135.0 / file, " s");
    targets.at_most("Memory for 135 MB of snapshot", 300.0, memory * 135.0 / file, " MB");
    let tenfold = 10.0 * file / large[0];
    targets.at_most("Time for ten times the snapshot", 12.0, large[1] / seconds * tenfold, "x");
    targets.at_most("Memory for ten times the snapshot", 12.0, large[2] / memory * tenfold, "x");
}
