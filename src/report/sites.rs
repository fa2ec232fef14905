//! Where and when the strings were made.

use super::Cell::{Bytes, Count, Micros, Text};
use super::{Cell, Rows, Table, counted};
use crate::profile::{Cause, Phase, Profile, Row, STRING_COST, Site, SiteTotals, Weight, sum};
use crate::sort::sort_by_key;
use hashbrown::HashMap;
use std::cmp::Reverse;

const TOP_ROWS: usize = 8;
/// The rows that are added to those for their time alone, and the least share that earns one.
const SLOW_ROWS: (usize, f64) = (3, 0.05);

/// Marks a title's figures as estimates, if they are.
pub fn estimated(title: &str, profile: &Profile) -> String {
    if profile.sites.is_sampled() {
        format!("{title} (estimates, from a sample every {} or so)", Bytes(profile.meta.gap()))
    } else {
        title.into()
    }
}

/// A label for each site. Those that have their place in common get their functions too.
pub fn labels<'a>(sites: impl Iterator<Item = &'a Site> + Clone) -> Vec<Cell> {
    let mut uses: HashMap<String, u32> = HashMap::new();
    sites.clone().for_each(|site| *uses.entry(site.label()).or_default() += 1);
    let label = |site: &Site| Some(site.label()).filter(|label| uses[label] == 1);
    sites.map(|site| Text(label(site).unwrap_or_else(|| site.to_string()))).collect()
}

/// The rows to show: the largest, and then the slowest of the others. The rest are added up.
fn choose(sites: Vec<SiteTotals>, rows: Rows, all: &Weight) -> (Vec<SiteTotals>, usize, Weight) {
    let mut shown = sites;
    let mut rest = shown.split_off(rows.split(&shown, TOP_ROWS).0.len());
    sort_by_key(&mut rest, |site| Reverse(site.own.time_us));
    let is_slow = |site: &&SiteTotals| site.own.time_share(all) >= Some(SLOW_ROWS.1);
    let slow = rest.iter().take(SLOW_ROWS.0).take_while(is_slow).count();
    shown.extend(rest.drain(..slow));
    (shown, rest.len(), Weight::total(rest.iter().map(|site| site.own)))
}

/// `label` gives the cells before the figures and those after them.
fn table(
    (id, title, [first, last]): (&'static str, &str, [&'static str; 2]),
    (profile, rows): (&Profile, Rows),
    sites: Vec<SiteTotals>,
    label: fn(&SiteTotals, Cell) -> [Cell; 2],
) -> Table {
    let own = ["self bytes", "self share", "self strings"];
    let total = ["total bytes", "total share", "total strings"];
    let columns = [&[first][..], &own, &total, &["converted", "time", last]].concat();
    let (mut table, all) =
        (Table::new(id, estimated(title, profile), &columns), profile.sites.total());
    let figures = |Weight { bytes, strings, .. }| {
        [Bytes(bytes), Cell::share(bytes, profile.totals.bytes), Count(strings)]
    };
    let extras = |own: Weight| {
        [Bytes(own.converted_bytes), own.time_share(&all).map_or(Cell::Empty, Cell::RoughShare)]
    };
    let (shown, rest, rest_weight) = choose(sites, rows, &all);
    for (site, place) in shown.iter().zip(labels(shown.iter().map(|row| &row.site))) {
        let [first, last] = label(site, place);
        let figures = [&figures(site.own)[..], &figures(site.total), &extras(site.own)].concat();
        table.push([first].into_iter().chain(figures).chain([last]));
    }
    if rest > 0 {
        let figures =
            [&figures(rest_weight)[..], &[const { Cell::Empty }; 3], &extras(rest_weight)];
        table.push([Cell::more(rest)].into_iter().chain(figures.concat()));
    }

    let is_top = rows == Rows::Top;
    let hidden = [
        ("time", all.time_share(&all).is_none()),
        ("converted", all.converted_bytes <= if is_top { all.bytes / 50 } else { 0 }),
        ("total share", is_top),
        ("total strings", is_top),
    ];
    table.without(&Vec::from_iter(hidden.iter().filter(|column| column.1).map(|column| column.0)))
}

pub fn lines(profile: &Profile, rows: Rows) -> Table {
    let names = ("lines", "Lines, by bytes", ["line", "made by"]);
    let lines = profile.sites.lines();
    let note = time_note(&lines, &profile.sites.total());
    let mut table = table(names, (profile, rows), lines, |line, at| [at, makers(line)]);
    table.notes.extend(note);
    table
}

/// What the shares of time of these `lines` rest on, if the profile has any.
pub fn time_note(lines: &[SiteTotals], all: &Weight) -> Option<String> {
    let (samples, time) = (counted(all.time_samples, "sample"), Micros(all.time_us));
    let margin = |line: &SiteTotals| Some(line.own.time_margin(all, line.own.time_share(all)?));
    // An engine may give its whole start-up as one sample, which is no estimate.
    let widest =
        lines.iter().filter(|line| line.site.is_script()).filter_map(margin).reduce(f64::max);
    (all.time_samples > 0).then(|| match all.time_share(all) {
        None => format!("The run gave too few samples of CPU time to share it out: {samples}."),
        Some(_) => format!(
            "Time is a share of {time} of CPU, from {samples}, and may be off by {:.0} points.",
            100.0 * widest.unwrap_or(all.time_margin(all, 0.5)).min(1.0)
        ),
    })
}

/// The ways that make at least a twentieth of a line's bytes, and always the first.
fn makers(line: &SiteTotals) -> Cell {
    let bytes = Weight::written;
    let is_major = |(_, weight): &&(_, Weight)| bytes(weight) > bytes(&line.own) / 20;
    let major = line.makers.iter().skip(1).take_while(is_major).count();
    let shown = line.makers.iter().take(1 + major).map(|(maker, weight)| match major {
        0 => maker.to_string(),
        _ => format!("{maker} {:.0}%", bytes(weight) as f64 / bytes(&line.own) as f64 * 100.0),
    });
    Cell::List(shown.collect())
}

pub fn functions(profile: &Profile, rows: Rows) -> Table {
    let names = ("functions", "Functions, by bytes", ["function", "starts at"]);
    table(names, (profile, rows), profile.sites.functions(), |SiteTotals { site, .. }, _| {
        [
            Text(site.function.clone()),
            if site.is_script() { Text(site.location()) } else { Cell::Empty },
        ]
    })
}

/// Which path each line's concatenations took.
pub fn concats(profile: &Profile, rows: Rows) -> Table {
    let columns = ["line", "buffer", "in place", "rope nodes", "into leaves", "copied"];
    let mut table =
        Table::new("concat-lines", estimated("Concatenations, by line", profile), &columns);
    // Without these there is only the one path, which the table of lines shows.
    let has_other_paths =
        profile.sites.samples.iter().any(|s| s.weight.rope_nodes.max(s.weight.appends) > 0);
    let lines = if has_other_paths { profile.sites.lines() } else { Vec::new() };
    let mut lines = Vec::from_iter(lines.iter().map(|line| {
        let [buffer, leaves] = [Cause::Concat, Cause::Leaf].map(|cause| line.made_by(cause));
        let copied = buffer.bytes.saturating_add(leaves.bytes);
        (
            &line.site,
            [buffer.strings, line.own.appends, line.own.rope_nodes, leaves.strings, copied],
        )
    }));
    lines.retain(|(_, figures)| *figures != [0; 5]);
    // As on the sampling clock, each event counts for some bytes.
    sort_by_key(&mut lines, |&(_, [counts @ .., copied])| {
        Reverse(sum(counts).saturating_mul(STRING_COST).saturating_add(copied))
    });
    let (shown, rest) = rows.split(&lines, TOP_ROWS);
    let sums = std::array::from_fn(|at| sum(rest.iter().map(|line| line.1[at])));
    let rest = (!rest.is_empty()).then(|| (Cell::more(rest.len()), sums));
    let labels = labels(shown.iter().map(|line| line.0));
    for (label, [counts @ .., copied]) in
        labels.into_iter().zip(shown.iter().map(|line| line.1)).chain(rest)
    {
        table.push([label].into_iter().chain(counts.map(Count)).chain([Bytes(copied)]));
    }
    table
}

pub fn phases(profile: &Profile, rows: Rows) -> Table {
    let mut phases: Vec<&Phase> = profile.phases.iter().collect();
    if phases.iter().all(|phase| phase.name == Phase::UNMARKED) {
        phases.clear();
    }
    // The largest are shown, in the order in which they began.
    sort_by_key(&mut phases, |phase| Reverse(phase.bytes));
    let shown = rows.split(&phases, 20).0.len();
    let (shown, rest) = phases.split_at_mut(shown);
    sort_by_key(shown, |phase| (phase.first_us, phase.name != Phase::UNMARKED));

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
