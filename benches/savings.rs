//! What a cure is said to save, against what it saves under the plain engine.
//!
//! `cures.json`, beside the cases, has each cure as edits. `CASES` picks some by a part of their names.

use crate::engines::{rounds, with};
use crate::measure::{interleave, median, ratio, usage};
use crate::other_engines::{ES5_PRELUDE, duktape_builds, to_es5};
use crate::{Targets, show};
use std::collections::BTreeMap;
use std::path::Path;
use strprof_testing::build::release_binary;
use strprof_testing::{Folder, Run, boa, load, node, quickjs, repository};

/// Each case is run again and again in one process, until it takes about this long.
const SECONDS: f64 = 0.5;
/// A case that takes more seconds than this is left out.
const LONGEST: f64 = 3.0;

pub fn quickjs(targets: &mut Targets) {
    let profiled = [release_binary(), "run".as_ref()];
    compare(targets, "QuickJS-ng", &Cases::new(), &quickjs::plain_release(), &profiled);
}

pub fn node(targets: &mut Targets) {
    let node = node::program(node::LATEST);
    let profiled = [release_binary(), "record".as_ref(), "-oa.json".as_ref(), &node];
    compare(targets, "Node 26", &Cases::new(), &node, &profiled);
}

pub fn duktape(targets: &mut Targets) {
    let (cases, [plain, profiled]) = (Cases::new(), duktape_builds());
    let files = Vec::from_iter(cases.names.iter().flat_map(|name| Cases::files(name)));
    let translated = to_es5(&cases.folder, &files);
    for file in &files {
        cases.folder.write(file, ES5_PRELUDE.to_owned() + &translated.read(file));
    }
    compare(targets, "Duktape", &cases, &plain, &[&profiled]);
}

pub fn boa(targets: &mut Targets) {
    let [plain, profiled] = [false, true].map(boa::example);
    compare(targets, "Boa", &Cases::new(), &plain, &[&profiled]);
}

/// Each case and its cure, as the function `main` of a file.
struct Cases {
    folder: Folder,
    names: Vec<String>,
}

impl Cases {
    fn new() -> Self {
        let cases = repository("cli/tests/cli/cases");
        let read = |name: &str| std::fs::read_to_string(cases.join(name)).unwrap();
        let mut cures: BTreeMap<String, Vec<[String; 2]>> =
            serde_json::from_str(&read("cures.json")).unwrap();
        cures.retain(|name, _| name.contains(&std::env::var("CASES").unwrap_or_default()));
        let folder = Folder::default();
        for (name, edits) in &cures {
            let slow = read(&format!("{name}.js"));
            let cured = edits.iter().fold(slow.clone(), |source, [from, to]| {
                assert!(source.contains(from), "{name} lacks {from}");
                source.replacen(from, to, 1)
            });
            for (file, source) in Self::files(name).iter().zip([slow, cured]) {
                folder.write(file, format!("function main() {{ {source}\n}}\n"));
            }
        }
        Self { folder, names: cures.into_keys().collect() }
    }

    fn files(name: &str) -> [String; 2] {
        [format!("{name}.js"), format!("{name}.cured.js")]
    }

    /// Writes `0.js` and `1.js`, which run the case and its cure so many times.
    fn repeat(&self, name: &str, times: f64) {
        for (way, file) in Self::files(name).iter().enumerate() {
            let calls = format!("for (var i = 0; i < {times}; i++) main();");
            self.folder.write(&format!("{way}.js"), self.folder.read(file) + &calls);
        }
    }
}

fn compare(targets: &mut Targets, engine: &str, cases: &Cases, plain: &Path, profiled: &[&Path]) {
    let (folder, mut rows, mut verdicts) = (&cases.folder, Vec::new(), Vec::new());
    let cpu = |way: usize| usage(folder.command(plain).arg(format!("{way}.js")), "").cpu;
    let findings = |script: &str| {
        let mut command = with(folder.command(profiled[0]), "STRPROF_OUTPUT", "a.json");
        let has_run = command.args(&profiled[1..]).arg(script).outcome().status.success();
        has_run.then(|| load(folder.join("a.json")).findings())
    };
    for name in &cases.names {
        cases.repeat(name, 0.0);
        let start_up = cpu(0);
        cases.repeat(name, 1.0);
        // The cures are written for engines that have ropes and today's builtins.
        if !findings("1.js").is_some_and(|left| left.is_empty()) {
            rows.push([name, "", "", "no cure on this engine"].map(Into::into).into());
            continue;
        }
        let once = cpu(0) - start_up;
        if once > LONGEST {
            rows.push([name, "", "", "too slow on this engine"].map(Into::into).into());
            continue;
        }
        // An engine that compiles is quicker after the first time.
        let times = (SECONDS / once.max(0.002)).ceil();
        cases.repeat(name, times);
        cases.repeat(name, (times * SECONDS / (cpu(0) - start_up).max(0.02)).ceil());
        let seconds = interleave(rounds(3) + 2, 2, cpu);
        let saved = 1.0 - ratio(&seconds[1], &seconds[0]);
        let said = Vec::from_iter((0..rounds(3)).map(|_| {
            match findings("0.js").unwrap().first().map(|finding| finding.saving) {
                None => "none".into(),
                Some(None) => "unknown".into(),
                Some(Some([low, high])) => {
                    // A cure that saves nothing may be timed as a small loss.
                    let holds = (low..=high).contains(&saved.max(0.0));
                    verdicts.push(holds);
                    let mark = if holds { "" } else { "!" };
                    format!("{:.0}-{:.0}{mark}", low * 100.0, high * 100.0)
                }
            }
        }));
        let figures = [format!("{:.2}", median(&seconds[0])), format!("{:.0}", saved * 100.0)];
        rows.push([[name.clone()].as_slice(), &figures, &[said.join(" ")]].concat());
    }
    let columns = ["case", "seconds", "saved", "said, in each run"];
    show(&format!("{engine}: percent of CPU time"), &columns, rows);
    let (stated, right) = (verdicts.len(), verdicts.iter().filter(|&&holds| holds).count());
    let share = 100.0 * right as f64 / stated as f64;
    targets.at_least(&format!("{engine}: of {stated} ranges, those that hold"), 90.0, share, "%");
}
