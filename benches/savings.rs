//! What a cure is said to save, against what it saves under the plain engine.
//!
//! `cures.json`, beside the cases, has each cure as edits. `CASES` picks some by a part of their names.

use crate::engines::rounds;
use crate::measure::{interleave, median, usage};
use crate::{Targets, show};
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::PathBuf;
use strprof_testing::build::release_binary;
use strprof_testing::{Folder, Run, load, node, quickjs, repository};

/// Each case is run again and again in one process, until it takes about this long.
const SECONDS: f64 = 0.5;

pub fn run(targets: &mut Targets) {
    let node = node::program(24);
    compare(
        targets,
        "QuickJS-ng",
        quickjs::plain(),
        &["run", "-q", "-o", "a.json"].map(OsStr::new),
    );
    let record = ["record", "-q", "-o", "a.json"].map(OsStr::new);
    compare(targets, "Node 24", node.clone(), &[&record[..], &[node.as_os_str()]].concat());
}

fn compare(targets: &mut Targets, engine: &str, plain: PathBuf, profile: &[&OsStr]) {
    let read =
        |name: &str| std::fs::read_to_string(repository("cli/tests/cli/cases").join(name)).unwrap();
    let mut cures: BTreeMap<String, Vec<[String; 2]>> =
        serde_json::from_str(&read("cures.json")).unwrap();
    cures.retain(|name, _| name.contains(&std::env::var("CASES").unwrap_or_default()));
    let (folder, mut rows, mut stated, mut right) = (Folder::default(), Vec::new(), 0, 0);
    let cpu = |script: &str| usage(folder.command(&plain).arg(script), "").cpu;
    for (name, edits) in cures {
        let slow = read(&format!("{name}.js"));
        let cured = edits.iter().fold(slow.clone(), |source, [from, to]| {
            assert!(source.contains(from), "{name} lacks {from}");
            source.replacen(from, to, 1)
        });
        folder.write("once.js", &slow);
        let times = (SECONDS / cpu("once.js")).ceil().min(20.0);
        for (file, source) in [("slow.js", slow), ("cured.js", cured)] {
            folder.write(
                file,
                format!(
                    "function main() {{ {source}\n}}\nfor (let i = 0; i < {times}; i++) main();"
                ),
            );
        }
        let seconds = interleave(rounds(3), 2, |way| cpu(["slow.js", "cured.js"][way]));
        let saved = 1.0 - median(&seconds[1]) / median(&seconds[0]);
        let said = (0..rounds(3)).map(|_| {
            folder.command(release_binary()).args(profile).arg("slow.js").succeeds();
            match load(folder.join("a.json")).findings().first().map(|finding| finding.saving) {
                None => "none".into(),
                Some(None) => "unknown".into(),
                Some(Some([low, high])) => {
                    // A cure that saves nothing may be timed as a small loss.
                    let holds = (low..=high).contains(&saved.max(0.0));
                    (stated, right) = (stated + 1, right + u32::from(holds));
                    format!(
                        "{:.0}-{:.0}{}",
                        low * 100.0,
                        high * 100.0,
                        if holds { "" } else { "!" }
                    )
                }
            }
        });
        let said = Vec::from_iter(said).join(" ");
        rows.push(vec![
            name,
            format!("{:.2}", median(&seconds[0])),
            format!("{:.0}", saved * 100.0),
            said,
        ]);
    }
    show(
        &format!("{engine}: percent of CPU time"),
        &["case", "seconds", "saved", "said, in each run"],
        rows,
    );
    let share = 100.0 * f64::from(right) / f64::from(stated);
    targets.at_least(&format!("{engine}: of {stated} ranges, those that hold"), 90.0, share, "%");
}
