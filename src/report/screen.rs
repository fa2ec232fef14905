//! The default report: what most people need, on one screen. `--all` has every table in its place.

use super::Cell::{Bytes, Count, Lengths, Text};
use super::text::{escape, paragraph};
use super::{Cell, Rows, Table, counted, sites};
use crate::profile::{
    ConcatRow, Discarded, LengthRow, Profile, Row, SiteTotals, Span, Weight, sum,
};
use crate::sort::{sort_by, sort_by_key};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The ranges into which the tail of a histogram is folded, each with its greatest length. The last is
/// for what a heap snapshot knows too roughly to fit another.
const RANGES: [(u64, &str); 5] = [
    (32, "up to 32"),
    (1024, "33..1024"),
    (32768, "1025..32768"),
    (u64::MAX, "over 32768"),
    (u64::MAX, "of unknown length"),
];
/// A line is among the top ones only if it has this part of something.
const LEAST_SHARE: f64 = 0.02;
/// Where all lines hold less than this, holding is no problem, and ranks lower in proportion.
const MUCH_HELD: u64 = 8_000_000;

/// The `count` lines that lead by each of time, bytes and memory held, the greatest shares first.
/// They have only their own figures.
pub fn top_lines(profile: &Profile, count: usize) -> Vec<SiteTotals> {
    let (by_line, all) = (profile.sites.by_line(), profile.sites.total());
    let measures = |weight: Weight| [weight.time_us, weight.written(), held(&weight)];
    let lines =
        Vec::from_iter(by_line.lines().map(|line| (line, measures(profile.own_weight(line)))));
    let has_time = all.time_share(&all).is_some();
    let mut shares: BTreeMap<usize, f64> = BTreeMap::new();
    let importance = [1.0, 1.0, (held(&all) as f64 / MUCH_HELD as f64).min(1.0)];
    for (measure, whole) in measures(all).into_iter().enumerate().skip(usize::from(!has_time)) {
        let figure = |index: usize| lines[index].1[measure];
        let mut leaders = Vec::from_iter((0..lines.len()).filter(|&index| figure(index) > 0));
        sort_by_key(&mut leaders, |&index| Reverse(figure(index)));
        for (rank, index) in leaders.into_iter().take(count).enumerate() {
            let (site, share) = (lines[index].0.site(), figure(index) as f64 / whole.max(1) as f64);
            // Starting up makes and holds strings too, which must not lead a run that has little else.
            let weight = if site.is_script() || site.is_holder { 1.0 } else { 0.5 };
            if rank == 0 || share >= LEAST_SHARE {
                let greatest = shares.entry(index).or_default();
                *greatest = greatest.max(share * weight * importance[measure]);
            }
        }
    }
    let mut chosen = Vec::from_iter(shares.into_iter().map(|(index, share)| {
        let (line, total) = (lines[index].0, Weight::default());
        let (site, own) = (line.site().clone(), profile.own_weight(line));
        (share, SiteTotals { site, own, total, makers: line.makers() })
    }));
    sort_by(&mut chosen, |a, b| b.0.total_cmp(&a.0).then(b.1.own.size().cmp(&a.1.own.size())));
    chosen.into_iter().map(|(_, line)| line).collect()
}

fn held(weight: &Weight) -> u64 {
    weight.peak_bytes.max(weight.end_bytes)
}

/// Each of the `lines` with its figures, and under it the `code` that is given for it.
pub fn lines(
    profile: &Profile,
    lines: &[SiteTotals],
    code: impl Fn(&SiteTotals) -> Option<String>,
) -> String {
    let all = profile.sites.total();
    let title = if profile.sites.is_sampled() { "Top lines (estimates)" } else { "Top lines" };
    let mut table = Table::new("", title, &["line", "time", "bytes", "held", "by"]);
    let size = |bytes| if bytes > 0 { Bytes(bytes) } else { Cell::Empty };
    for (line, label) in lines.iter().zip(sites::labels(lines.iter().map(|line| &line.site))) {
        let time = line
            .own
            .time_share(&all)
            .filter(|&share| share > 0.0)
            .map_or(Cell::Empty, Cell::RoughShare);
        let maker = line.makers.first().map_or(Cell::Empty, |(maker, _)| Text(maker.to_string()));
        table.push([label, time, size(line.own.written()), size(held(&line.own)), maker]);
    }
    let mut table = without_empty_columns(table);
    table.notes.extend(sites::time_note(lines, &all));
    // Each row of this table is one line of text, after those of its title and its headings.
    let text = table.to_string();
    let first_row = text.lines().count()
        - lines.len()
        - table.notes.iter().map(|note| paragraph(note, "  ").lines().count()).sum::<usize>();
    let with_code = text.lines().enumerate().map(|(index, text)| {
        let code = index.checked_sub(first_row).and_then(|row| code(lines.get(row)?));
        format!(
            "{text}\n{}",
            code.map(|code| format!("    | {}\n", escape(&code))).unwrap_or_default()
        )
    });
    with_code.collect()
}

/// Zeros that say nothing go.
fn without_empty_columns(table: Table) -> Table {
    let is_empty = |column: &usize| {
        table.rows.iter().all(|row| matches!(row[*column], Cell::Empty | Count(0)))
    };
    let empty = Vec::from_iter(
        (1..table.columns.len()).filter(is_empty).map(|column| table.columns[column]),
    );
    table.without(&empty)
}

/// The totals that are not 0, as sentences.
pub fn totals(profile: &Profile) -> String {
    let totals = &profile.totals;
    let others = [
        (totals.concats, "concatenation"),
        (totals.empty_requests, "empty request"),
        (totals.single_char_requests, "single-char request"),
    ];
    let mut made = format!("{} of {}", counted(totals.strings, "string"), Bytes(totals.bytes));
    if totals.nul_strings > 0 {
        made += &format!(", {} with NULs", Count(totals.nul_strings));
    }
    let others =
        others.into_iter().filter(|other| other.0 > 0).map(|(count, noun)| counted(count, noun));
    let mut text = Vec::from_iter([made].into_iter().chain(others)).join("; ") + ".";

    if let Some(live) =
        profile.live.as_ref().filter(|live| live.peak_bytes > 0 && !profile.meta.is_snapshot())
    {
        let about = if profile.live_error(live.peak_bytes) > 0.0 { "about " } else { "" };
        text += &format!(" They held {about}{}", Bytes(live.peak_bytes));
        if let Some(spike) = live.possible_spike() {
            text += &format!(" to {}", Bytes(spike));
        }
        text += " at the peak";
        if live.heap_bytes > 0 {
            text += &format!(", in a heap of {}", Bytes(live.heap_bytes));
        }
        let end = Bytes(live.end_bytes);
        text += &match live.parts {
            ..=1 => format!(", and {end} at the end."),
            parts => format!(
                " (the highest of {} runtimes). At their ends they held {end} in all.",
                Count(parts)
            ),
        };
    }
    if let Some(duplicates) = profile.duplicates.as_ref().filter(|it| it.bytes > 0) {
        text += &format!(" Duplicates held {} at most.", Bytes(duplicates.peak_bytes));
    }
    let Discarded { strings, concats, empty_requests, single_char_requests, other } =
        profile.discarded;
    if let calls @ 1.. = sum([strings, concats, empty_requests, single_char_requests, other]) {
        text += &format!(
            " Discarded: {}. Each thread that runs scripts must call start.",
            counted(calls, "wrong-thread call")
        );
    }
    format!("Totals\n{}", paragraph(&text, "  "))
}

/// The `top` rows by falling count, each with `None`. Then the rest, summed by the range of their
/// `length`, each with that range in words.
fn folded<R: Row>(
    all: impl Iterator<Item = R>,
    top: usize,
    count: fn(&R) -> u64,
    length: fn(&R) -> Span,
) -> Vec<(R, Option<&'static str>)> {
    let mut ranges = RANGES.map(|(_, name)| (R::default(), Some(name)));
    // Only the leaders are kept, as a full histogram has megabytes of rows.
    let mut rows: Vec<R> = Vec::new();
    for (row, seen) in all.zip(1..) {
        let leads = |kept: &R| count(&row).cmp(&count(kept)).then_with(|| kept.order(&row)).is_le();
        rows.insert(rows.partition_point(leads), row);
        // A few rows are shorter as they are.
        let shown = if seen < top + RANGES.len() { rows.len() } else { top };
        for row in rows.drain(shown..) {
            let [first, last] =
                length(&row).map(|length| RANGES.partition_point(|&(end, _)| end < length));
            ranges[if first == last { first } else { RANGES.len() - 1 }].0.add(&row);
        }
    }
    sort_by_key(&mut ranges, |(sum, _)| Reverse(count(sum)));
    let ranges = ranges.into_iter().filter(|(sum, _)| count(sum) > 0);
    rows.into_iter().map(|row| (row, None)).chain(ranges).collect()
}

pub fn lengths(profile: &Profile, top: usize) -> Table {
    let columns =
        ["length", "strings", "share", "ascii", "latin1", "utf16", "unscanned", "bytes", ""];
    let mut table =
        Table::new("lengths", "String lengths, by the encoding that they need", &columns);
    let rows = folded(profile.length_rows(), top, LengthRow::strings, |row| row.length);
    let largest = rows.iter().map(|(row, _)| row.strings()).max().unwrap_or(0);
    for (row, range) in rows {
        let label = range.map_or(Lengths(row.length), |range| Text(format!("others {range}")));
        let (strings, needs) =
            (row.strings(), [row.ascii, row.latin1, row.utf16, row.unscanned].map(Count));
        let start = [label, Count(strings), Cell::share(strings, profile.totals.strings)];
        table.push(
            start.into_iter().chain(needs).chain([Bytes(row.bytes), Cell::bar(strings, largest)]),
        );
    }
    without_empty_columns(table)
}

pub fn concats(profile: &Profile, top: usize) -> Table {
    let columns = ["left", "right", "count", "share", "appended", "rope", "copied", "unknown", ""];
    let mut table =
        Table::new("concats", "Concatenations, by the lengths of their operands", &columns);
    let rows = folded(profile.concats.iter().cloned(), top, ConcatRow::count, |row| {
        row.left.max(row.right)
    });
    let largest = rows.iter().map(|(row, _)| row.count()).max().unwrap_or(0);
    for (row, range) in rows {
        let sides = match range {
            Some(range) => ["others".into(), range.into()],
            None => [row.left, row.right].map(Lengths),
        };
        let figures = [Count(row.count()), Cell::share(row.count(), profile.totals.concats)];
        let kinds = [row.compound, row.tree, row.buffer, row.unknown].map(Count);
        table.push(
            sides.into_iter().chain(figures).chain(kinds).chain([Cell::bar(row.count(), largest)]),
        );
    }
    let mut table = without_empty_columns(table);
    if table.rows.iter().any(|row| row[0] == "others".into()) {
        table.notes.push("others: the rest, by the length of their longer operand.".into());
    }
    if table.columns.contains(&"unknown") {
        table.notes.push(
            "unknown: an operand was empty, so nothing was made, or the engine did not say.".into(),
        );
    }
    table
}

/// The tables that the user has asked for by an option or by marks.
pub fn asked_for(profile: &Profile, top: usize) -> Vec<Table> {
    let ids = ["holders", "phases", "duplicate-values", "made-again"];
    let tables = ids.iter().filter_map(|id| super::table(profile, id, Rows::AtMost(top)));
    tables.filter(|table| !table.rows.is_empty()).collect()
}
