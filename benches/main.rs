//! The benchmarks. Each checks its answers, and ends in rows of a table of targets.
//!
//! `cargo bench` runs `recording`, `limits` and `commands`; name any to run only those. The others
//! take longer and need more programs: `benches/run` installs them and runs all.

mod baseline;
mod budget;
mod commands;
mod engines;
mod html;
mod limits;
mod measure;
mod node;
mod other_engines;
mod recording;
mod savings;
mod scale;
mod service;
mod shared_library;
mod soak;
mod streams;

use strprof::report::{Cell, Table};

/// What is measured against what.
struct Targets(Table);

impl Targets {
    fn at_most(&mut self, measure: &str, limit: f64, actual: f64, unit: &str) {
        self.row(
            measure,
            format!("at most {limit}{unit}"),
            format!("{actual:.2}{unit}"),
            actual <= limit,
        );
    }

    fn at_least(&mut self, measure: &str, limit: f64, actual: f64, unit: &str) {
        self.row(
            measure,
            format!("at least {limit}{unit}"),
            format!("{actual:.2}{unit}"),
            actual >= limit,
        );
    }

    fn row(&mut self, measure: &str, target: String, actual: String, is_met: bool) {
        self.0.push([
            measure.into(),
            Cell::Text(target),
            Cell::Text(actual),
            if is_met { "met" } else { "MISSED" }.into(),
        ]);
    }
}

/// Prints a table of texts.
fn show(title: &str, columns: &[&'static str], rows: impl IntoIterator<Item = Vec<String>>) {
    let mut table = Table::new("", title, columns);
    rows.into_iter().for_each(|row| table.push(row.into_iter().map(Cell::Text)));
    println!("{table}");
}

type Part = (&'static str, fn(&mut Targets));

const PARTS: [Part; 21] = [
    ("recording", recording::run),
    ("limits", limits::run),
    ("commands", commands::run),
    ("quickjs", engines::quickjs),
    ("bellard", other_engines::bellard),
    ("duktape", other_engines::duktape),
    ("boa", other_engines::boa),
    ("html", html::run),
    ("service", service::run),
    ("instructions", engines::quickjs_instructions),
    ("budget", budget::run),
    ("thresholds", engines::thresholds),
    ("node", node::run),
    ("savings-quickjs", savings::quickjs),
    ("savings-node", savings::node),
    ("savings-duktape", savings::duktape),
    ("savings-boa", savings::boa),
    ("processes", scale::processes),
    ("snapshots", scale::snapshots),
    ("soak", soak::run),
    ("peers", engines::peers),
];

fn main() {
    if limits::run_if_child() || service::run_if_child() {
        return;
    }
    let mut wanted: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    if wanted.is_empty() {
        wanted.extend(PARTS[..3].iter().map(|part| part.0.into()));
    }
    let mut targets =
        Targets(Table::new("", "Targets", &["measure", "target", "measured", "result"]));
    for name in wanted {
        let part = PARTS.iter().find(|part| part.0 == name);
        part.unwrap_or_else(|| {
            panic!("there is no benchmark {name}; there are {:?}", PARTS.map(|part| part.0))
        })
        .1(&mut targets);
    }
    println!("{}", targets.0);
}
