//! The instructions that each mode adds to QuickJS-ng, held to the figures in `budget.json`.

use crate::engines::with;
use crate::measure::instructions;
use crate::{Targets, show};
use std::collections::BTreeMap;
use strprof_testing::build::release_binary;
use strprof_testing::{Folder, quickjs, repository, workloads};

/// Each with its scale. They make many short strings, many long ones, and a mix.
const WORKLOADS: [(&str, &str); 3] =
    [("json5", "0.5"), ("nunjucks", "0.5"), ("handlebars", "0.15")];
/// Samples of time come by the clock, which Valgrind slows, so none of these takes any.
const MODES: [(&str, &str, &str); 5] = [
    ("off", "STRPROF", "off"),
    ("sampled", "STRPROF_SAMPLED", "on"),
    ("default", "STRPROF", "on"),
    ("live", "STRPROF_LIVE", "on"),
    ("duplicates", "STRPROF_DUPLICATES", "on"),
];
/// In points of percent.
const ALLOWANCE: f64 = 0.3;

/// By workload and mode: percent more instructions than the plain engine.
type Figures = BTreeMap<String, BTreeMap<String, f64>>;

pub fn run(_: &mut Targets) {
    let (folder, qjs, mut figures) = (Folder::default(), quickjs::plain_release(), Figures::new());
    for workload in workloads::all() {
        let Some((_, scale)) = WORKLOADS.iter().find(|chosen| chosen.0 == workload.name) else {
            continue;
        };
        let plain = instructions(workload.command(&qjs, &["--std"]).arg(scale));
        let excess = |(mode, variable, value): (&str, &str, &str)| {
            let command = workload.command(release_binary(), &["run", "--std", "--no-time"]);
            let mut command =
                with(with(command, "STRPROF_OUTPUT", folder.join(mode)), variable, value);
            (
                mode.to_owned(),
                ((instructions(command.arg(scale)) / plain - 1.0) * 1e4).round() / 100.0,
            )
        };
        // Counts do not depend on what else is running.
        let excesses = std::thread::scope(|scope| {
            MODES.map(|mode| scope.spawn(move || excess(mode))).map(|count| count.join().unwrap())
        });
        figures.insert(workload.name.clone(), excesses.into());
    }

    let path = repository("benches/budget.json");
    if std::env::var_os("UPDATE_BUDGET").is_some() {
        std::fs::write(&path, format!("{:#}\n", serde_json::json!(figures))).unwrap();
    }
    let budget: Figures = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    let rows = figures.iter().flat_map(|(name, modes)| {
        MODES.map(|(mode, ..)| (name, mode, modes[mode], budget[name][mode]))
    });
    let cells = |(name, mode, actual, allowed): (&String, &str, f64, f64)| {
        vec![name.clone(), mode.into(), format!("{actual:.2}"), format!("{allowed:.2}")]
    };
    show(
        "Percent more instructions than plain QuickJS-ng",
        &["workload", "mode", "now", "budget"],
        rows.clone().map(cells),
    );
    let is_alike = rows.clone().all(|(.., actual, _)| actual > 0.0);
    assert!(
        is_alike,
        "hooks cannot save instructions, so the two engines were compiled differently"
    );
    let over = Vec::from_iter(rows.filter(|&(.., actual, allowed)| actual >= allowed + ALLOWANCE));
    assert!(over.is_empty(), "over budget by {ALLOWANCE} points or more: {over:?}");
}
