//! Whether the profiler's memory levels off in a service that is under load for ten minutes.

use crate::{Targets, show};
use strprof_testing::build::release_binary;
use strprof_testing::{Folder, node, repository};

/// What `soak.js` prints: its resident megabytes at the end of each minute.
fn resident(arguments: &[&str]) -> Vec<f64> {
    let folder = Folder::default();
    let mut command = folder.command(release_binary());
    let service = command.args(arguments).arg(repository("benches/soak.js"));
    let output = service.stderr(std::process::Stdio::null()).output().unwrap();
    assert!(output.status.success() && folder.profile().totals.strings > 1_000_000);
    let text = String::from_utf8(output.stdout).unwrap();
    text.lines().map(|line| line.parse().unwrap()).collect()
}

pub fn run(targets: &mut Targets) {
    let node = node::program(node::LATEST);
    let engines =
        [("QuickJS-ng", vec!["run", "--std"]), ("Node 26", vec!["record", node.to_str().unwrap()])];
    // Memory does not depend on what else is running.
    let minutes = std::thread::scope(|scope| {
        engines
            .each_ref()
            .map(|engine| scope.spawn(|| resident(&engine.1)))
            .map(|run| run.join().unwrap())
    });
    let rows = (0..minutes[0].len()).map(|at| {
        vec![
            (at + 1).to_string(),
            format!("{:.1}", minutes[0][at]),
            format!("{:.1}", minutes[1][at]),
        ]
    });
    show("Resident megabytes", &["minute", engines[0].0, engines[1].0], rows);
    for ((engine, _), minutes) in engines.iter().zip(&minutes) {
        let [first, second] =
            [&minutes[..5], &minutes[5..]].map(|half| half.iter().copied().fold(0.0, f64::max));
        targets.at_most(
            &format!("{engine}: memory in the second half, more than in the first"),
            5.0,
            (second / first - 1.0) * 100.0,
            "%",
        );
    }
}
