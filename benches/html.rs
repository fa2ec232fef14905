//! The HTML report in Chromium, on the deepest workload and on full tables.

use crate::Targets;
use strprof_testing::build::release_binary;
use strprof_testing::{Folder, Run, repository, workloads};

pub fn run(targets: &mut Targets) {
    let folder = Folder::default();
    let typescript = workloads::all().into_iter().find(|workload| workload.name == "typescript");
    let mut full = folder.command(std::env::current_exe().unwrap());
    full.env(crate::limits::EVENTS, "20000000");
    for (name, mut profiled) in [
        ("TypeScript", typescript.unwrap().command(release_binary(), &["run", "--std"])),
        ("full tables", full),
    ] {
        profiled.env("STRPROF_OUTPUT", folder.join("a.json")).succeeds();
        folder
            .command(release_binary())
            .args("report --format html -o a.html a.json".split(' '))
            .succeeds();
        let times = folder
            .command("node")
            .arg(repository("cli/tests/browser/speed.mjs"))
            .arg("a.html")
            .succeeds();
        let measures = [("first paint", 1000.0), ("a keystroke", 100.0), ("a zoom", 100.0)];
        for ((measure, limit), time) in measures.into_iter().zip(times.stdout.split_whitespace()) {
            targets.at_most(
                &format!("HTML of {name}, {measure}"),
                limit,
                time.parse().unwrap(),
                " ms",
            );
        }
    }
}
