//! The overhead of `strprof record`, beside that of Node's own profilers.

use crate::Targets;
use crate::engines::{Way, cpu_time, in_turns, mean, profile_of, rounds, seconds};
use crate::measure::{interleave, median, usage};
use strprof_testing::build::release_binary;
use strprof_testing::workloads::{self, Workload};
use strprof_testing::{Folder, node};

pub fn run(targets: &mut Targets) {
    let (folder, program) = (Folder::default(), node::program(node::LATEST));
    let node = program.to_str().unwrap();
    let workloads =
        workloads::all().into_iter().map(|workload| workload.lasting(seconds(2.0), node, &[]));
    let record = |workload: &Workload, options: &[&str]| {
        let output = profile_of(workload, &folder);
        let start = ["record", "-q", "-o", output.to_str().unwrap()];
        workload.command(release_binary(), &[&start, options, &["--", node]].concat())
    };
    let to_folder = format!("--diagnostic-dir={}", folder.display());
    let ways: [Way<'_>; 5] = [
        ("node", &|workload| workload.command(node, &[])),
        ("record", &|workload| record(workload, &[])),
        ("--no-time", &|workload| record(workload, &["--no-time"])),
        ("--cpu-prof", &|workload| workload.command(node, &["--cpu-prof", &to_folder])),
        ("--heap-prof", &|workload| workload.command(node, &["--heap-prof", &to_folder])),
    ];
    let times = cpu_time("Node 26", &Vec::from_iter(workloads), &ways, (rounds(5), in_turns));
    let cpu_prof = (mean(&times[2]) * 10.0).round() / 10.0;
    targets.at_most("record, mean, by --cpu-prof's", cpu_prof, mean(&times[0]), "%");
    targets.at_most("record --no-time, mean", 3.0, mean(&times[1]), "%");

    folder.write("empty.js", "");
    let commands = [vec![node], vec![release_binary().to_str().unwrap(), "record", "-q", node]];
    let times = interleave(51, 2, |way| {
        let mut command = folder.command(commands[way][0]);
        usage(command.args(&commands[way][1..]).arg("empty.js"), "").wall * 1e3
    });
    targets.at_most("Start-up and exit", 20.0, median(&times[1]) - median(&times[0]), " ms");
}
