//! Where and when the strings were made.

use super::Cell::{Bytes, Count, Micros, Text};
use super::{Cell, Rows, Table};
use crate::profile::{Phase, Profile, Row, SiteTotals, Weight};

const TOP_ROWS: usize = 10;

/// Marks a title's figures as estimates, if they are.
pub fn estimated(title: &str, profile: &Profile) -> String {
    if profile.sites.is_sampled() {
        format!(
            "{title} (estimates, from a sample every {} or so)",
            Bytes(profile.meta.sample_bytes)
        )
    } else {
        title.into()
    }
}

fn columns(first: &'static str, last: &'static str) -> [&'static str; 8] {
    [
        first,
        "self bytes",
        "self share",
        "self strings",
        "total bytes",
        "total share",
        "total strings",
        last,
    ]
}

/// `label` gives the cells before the figures and those after them.
fn fill(
    mut table: Table,
    profile: &Profile,
    sites: &[SiteTotals],
    rows: Rows,
    label: fn(&SiteTotals) -> [Cell; 2],
) -> Table {
    let figures = |weight: Weight| {
        [
            Bytes(weight.bytes),
            Cell::share(weight.bytes, profile.totals.bytes),
            Count(weight.strings),
        ]
    };
    let (shown, rest) = rows.split(sites, TOP_ROWS);
    for site in shown {
        let [first, last] = label(site);
        table.push(
            [first].into_iter().chain(figures(site.own)).chain(figures(site.total)).chain([last]),
        );
    }
    if !rest.is_empty() {
        table.push(
            [Cell::more(rest.len())]
                .into_iter()
                .chain(figures(Weight::total(rest.iter().map(|site| site.own)))),
        );
    }
    table
}

pub fn lines(profile: &Profile, rows: Rows) -> Table {
    let columns = columns("line", "made by");
    let table = Table::new("lines", estimated("Lines, by bytes", profile), &columns);
    fill(table, profile, &profile.sites.lines(), rows, |line| {
        [Text(line.site.label()), makers(line)]
    })
}

/// The ways that make at least a twentieth of a line's bytes, and always the first.
fn makers(line: &SiteTotals) -> Cell {
    let major = line
        .makers
        .iter()
        .skip(1)
        .take_while(|(_, weight)| weight.bytes > line.own.bytes / 20)
        .count();
    let shown = line.makers.iter().take(1 + major).map(|(maker, weight)| match major {
        0 => maker.to_string(),
        _ => format!("{maker} {:.0}%", weight.bytes as f64 / line.own.bytes as f64 * 100.0),
    });
    Cell::List(shown.collect())
}

pub fn functions(profile: &Profile, rows: Rows) -> Table {
    let columns = columns("function", "starts at");
    let table = Table::new("functions", estimated("Functions, by bytes", profile), &columns);
    fill(table, profile, &profile.sites.functions(), rows, |function| {
        let place =
            if function.site.is_script() { Text(function.site.location()) } else { Cell::Empty };
        [Text(function.site.function.clone()), place]
    })
}

pub fn phases(profile: &Profile, rows: Rows) -> Table {
    let mut phases: Vec<&Phase> = profile.phases.iter().collect();
    if phases.iter().all(|phase| phase.name == Phase::UNMARKED) {
        phases.clear();
    }
    // The largest are shown, in the order in which they began.
    phases.sort_by_key(|phase| std::cmp::Reverse(phase.bytes));
    let shown = rows.split(&phases, 2 * TOP_ROWS).0.len();
    let (shown, rest) = phases.split_at_mut(shown);
    shown.sort_by_key(|phase| (phase.first_us, phase.name != Phase::UNMARKED));

    let columns = [
        "phase",
        "count",
        "time",
        "strings",
        "bytes",
        "mean time",
        "mean bytes",
        "worst time",
        "worst bytes",
    ];
    let repeats = shown.iter().any(|phase| phase.count > 1);
    let mut table =
        Table::new("phases", "Phases", &columns[..if repeats { columns.len() } else { 5 }]);
    let mut push = |name: Cell, phase: &Phase| {
        let mean = |total: u64| total / phase.count.max(1);
        let sums = [
            name,
            Count(phase.count),
            Micros(phase.duration_us),
            Count(phase.strings),
            Bytes(phase.bytes),
        ];
        let spread = [
            Micros(mean(phase.duration_us)),
            Bytes(mean(phase.bytes)),
            Micros(phase.worst_duration_us),
            Bytes(phase.worst_bytes),
        ];
        table.push(sums.into_iter().chain(spread));
    };
    shown.iter().for_each(|phase| push(Text(phase.name.clone()), phase));
    if !rest.is_empty() {
        push(Cell::more(rest.len()), &Phase::total(rest.iter().copied().cloned()));
    }
    table
}
