//! The tables of live bytes and of duplicates.

use super::Cell::{Bytes, Count, Lengths, Text};
use super::{Cell, Rows, Table, sites};
use crate::profile::{Cause, HeldRow, Holding, Profile, Row, Site, SiteTotals, sum};
use crate::sort::sort_by_key;
use std::cmp::Reverse;

const TOP_ROWS: usize = 10;

/// Rows of a label, sizes and a last cell, by falling sizes.
fn by_size<const N: usize>(
    mut table: Table,
    items: impl IntoIterator<Item = (Cell, [u64; N], Cell)>,
    rows: Rows,
) -> Table {
    let mut items: Vec<_> = items.into_iter().filter(|item| item.1 != [0; N]).collect();
    sort_by_key(&mut items, |item| Reverse((item.1.iter().take(2).max().copied(), item.1)));
    let (shown, rest) = rows.split(&items, TOP_ROWS);
    for (label, sizes, last) in shown.iter().cloned() {
        table.push([label].into_iter().chain(sizes.map(Bytes)).chain([last]));
    }
    if !rest.is_empty() {
        let sums = (0..N).map(|size| Bytes(sum(rest.iter().map(|item| item.1[size]))));
        table.push([Cell::more(rest.len())].into_iter().chain(sums));
    }
    table
}

fn live_table(
    id: &'static str,
    title: String,
    columns: &[&'static str],
    profile: &Profile,
) -> Table {
    let is_estimate = profile.live_error(1) > 0.0 && !title.contains("(estimates");
    let mut table =
        Table::new(id, if is_estimate { title + " (estimates)" } else { title }, columns);
    if profile.live.as_ref().is_some_and(|live| live.parts > 1) {
        table.notes.push(
            "Each peak figure is the highest in any one runtime, so they do not add up to a peak."
                .into(),
        );
    }
    table
}

fn held(profile: &Profile, is_wanted: impl Fn(Holding) -> bool) -> HeldRow {
    let rows =
        profile.live.iter().flat_map(|live| &live.holdings).filter(|row| is_wanted(row.holding));
    rows.fold(HeldRow::default(), |all, row| HeldRow {
        peak_blocks: all.peak_blocks.saturating_add(row.peak_blocks),
        peak_bytes: all.peak_bytes.saturating_add(row.peak_bytes),
        peak_chars: all.peak_chars.saturating_add(row.peak_chars),
        ..all
    })
}

pub fn live_parts(profile: &Profile, _rows: Rows) -> Table {
    let columns = ["part", "at peak", "share", "blocks"];
    let mut table =
        live_table("live-parts", "Live bytes, by what they hold".into(), &columns, profile);
    let (all, strings) =
        (held(profile, |_| true), held(profile, |holding| holding < Holding::Slice));
    let overhead = strings.peak_bytes.saturating_sub(strings.peak_chars);
    let headers = overhead.min(strings.peak_blocks.saturating_mul(profile.meta.header_bytes));
    let whole = |name, holding| {
        let row = held(profile, |of| of == holding);
        (name, row.peak_bytes, Count(row.peak_blocks))
    };
    let parts = [
        ("characters", strings.peak_chars, Count(strings.peak_blocks)),
        ("headers", headers, Cell::Empty),
        (if headers > 0 { "slack" } else { "headers and slack" }, overhead - headers, Cell::Empty),
        whole("rope nodes", Holding::RopeNode),
        whole("slices", Holding::Slice),
        whole("conversions", Holding::Conversion),
    ];
    for (name, bytes, blocks) in
        parts.into_iter().filter(|part| part.1 > 0 && profile.meta.has_real_sizes())
    {
        table.push([name.into(), Bytes(bytes), Cell::share(bytes, all.peak_bytes), blocks]);
    }
    table
}

pub fn live_widths(profile: &Profile, _rows: Rows) -> Table {
    let columns = ["stored as", "needs", "at peak", "share", "strings"];
    let mut table =
        live_table("live-widths", "Live characters, by width".into(), &columns, profile);
    let all = held(profile, |holding| holding < Holding::Slice);
    let widths = [
        (Holding::Latin1, "one byte", "one byte"),
        (Holding::Widened, "two bytes", "one byte"),
        (Holding::Utf16, "two bytes", "two bytes"),
        (Holding::Utf8, "UTF-8", ""),
    ];
    for (holding, stored, needs) in widths {
        let HeldRow { peak_chars, peak_blocks, .. } = held(profile, |of| of == holding);
        if peak_chars > 0 {
            let share = Cell::share(peak_chars, all.peak_chars);
            table.push([stored.into(), needs.into(), Bytes(peak_chars), share, Count(peak_blocks)]);
        }
    }
    table
}

pub fn live_needs(profile: &Profile, _rows: Rows) -> Table {
    let title = "Live characters, by the widest that their string has (estimates)";
    let mut table = Table::new("live-needs", title, &["widest", "at peak", "share", "at end"]);
    let needs = || profile.live.iter().flat_map(|live| &live.needs);
    let all = sum(needs().map(|row| row.peak_chars));
    for row in needs() {
        let name = ["ASCII", "Latin-1", "in the BMP", "past the BMP"][row.need as usize];
        table.push([
            name.into(),
            Bytes(row.peak_chars),
            Cell::share(row.peak_chars, all),
            Bytes(row.end_chars),
        ]);
    }
    table
}

pub fn live_lengths(profile: &Profile, rows: Rows) -> Table {
    // Within one profile the rows are of one moment, so they add up.
    let mut items = std::collections::BTreeMap::<_, [u64; 2]>::new();
    for row in profile.live.iter().flat_map(|live| &live.lengths) {
        let [peak, end] = items.entry(crate::profile::power_span(row.length[1])).or_default();
        (*peak, *end) = (peak.saturating_add(row.peak_bytes), end.saturating_add(row.end_bytes));
    }
    let columns = ["length", "at peak", "at end"];
    by_size(
        live_table("live-lengths", "Live bytes, by length".into(), &columns, profile),
        items.into_iter().map(|(length, sizes)| (Lengths(length), sizes, Cell::Empty)),
        rows,
    )
}

/// The lines that hold anything, with `sizes` of each.
fn by_line<const N: usize>(
    (id, title, columns): (&'static str, &str, &[&'static str]),
    (profile, rows): (&Profile, Rows),
    sizes: impl Fn(&SiteTotals) -> [u64; N],
) -> Table {
    let mut lines = if profile.live.is_some() { profile.lines() } else { Vec::new() };
    lines.retain(|line| sizes(line) != [0; N]);
    let labels = sites::labels(lines.iter().map(|line| &line.site));
    let items =
        labels.into_iter().zip(&lines).map(|(label, line)| (label, sizes(line), Cell::Empty));
    by_size(live_table(id, sites::estimated(title, profile), columns, profile), items, rows)
}

pub fn live_lines(profile: &Profile, rows: Rows) -> Table {
    let columns =
        ["line", "at peak", "at end", "characters", "headers, slack", "rope nodes", "slices"];
    let table = by_line(("live-lines", "Live bytes, by line", &columns), (profile, rows), |line| {
        let (own, [nodes, slices]) =
            (line.own, [Cause::Rope, Cause::Slice].map(|c| line.made_by(c).peak_bytes));
        let overhead = own.peak_bytes.saturating_sub(sum([own.peak_chars, nodes, slices]));
        [own.peak_bytes, own.end_bytes, own.peak_chars, overhead, nodes, slices]
    });
    table.without(if profile.meta.has_real_sizes() { &[] } else { &columns[3..] })
}

pub fn widened_lines(profile: &Profile, rows: Rows) -> Table {
    let names = (
        "widened-lines",
        "Stored wider than needed, by line",
        &["line", "at peak", "to be saved"][..],
    );
    by_line(names, (profile, rows), |line| [line.own.peak_widened, line.own.peak_widened / 2])
}

pub fn lifetimes(profile: &Profile, _rows: Rows) -> Table {
    const AGES: [u64; 5] = [0, 1 << 10, 1 << 15, 1 << 20, 1 << 25];
    let columns = ["length", "freed", "up to 1 KiB", "32 KiB", "1 MiB", "32 MiB", "later"];
    let title = "Lifetimes, in bytes of strings allocated meanwhile";
    let mut table = Table::new("lifetimes", title, &columns);
    for rows in profile.lifetimes.chunk_by(|a, b| a.length == b.length) {
        let freed = Row::total(rows.iter().cloned()).strings;
        let older_than =
            |age| sum(rows.iter().filter(|row| row.age[1] > age).map(|row| row.strings));
        let older = AGES.map(older_than);
        let shares = (0..AGES.len()).map(|at| older[at] - older.get(at + 1).unwrap_or(&0));
        let shares = shares.map(|strings| Cell::share(strings, freed));
        table.push([Lengths(rows[0].length), Count(freed)].into_iter().chain(shares));
    }
    table.notes.push("Strings that outlived the script are left out.".into());
    table
}

/// A line, and below it the path that holds its strings, if that is known.
fn place(site: &Site, held_by: &[String]) -> Cell {
    match held_by.is_empty() || site.is_holder {
        true => Text(site.label()),
        false => Cell::List(vec![site.label(), format!("held by {}", Site::holder(held_by))]),
    }
}

pub fn pinned(profile: &Profile, rows: Rows) -> Table {
    let pinned = || profile.live.iter().flat_map(|live| &live.pinned);
    let columns = ["line", "kept alive", "in the slices", "parents"];
    let items = pinned().map(|row| {
        (
            place(&row.site, &row.held_by),
            [row.bytes, row.slice_bytes.unwrap_or(0)],
            Count(row.parents),
        )
    });
    let table = by_size(Table::new("pinned", "Kept alive only by slices", &columns), items, rows);
    table.without(if pinned().all(|row| row.slice_bytes.is_some()) { &[] } else { &columns[2..3] })
}

pub fn held_ropes(profile: &Profile, rows: Rows) -> Table {
    let items = (profile.live.iter().flat_map(|live| &live.ropes))
        .filter(|row| row.bytes > row.text_bytes)
        .map(|row| (place(&row.site, &row.held_by), [row.bytes, row.text_bytes], Count(row.nodes)));
    let columns = ["line", "held", "if flat", "nodes"];
    by_size(Table::new("held-ropes", "Ropes that hold more than their text", &columns), items, rows)
}

pub fn holders(profile: &Profile, rows: Rows) -> Table {
    let items = profile.live.iter().flat_map(|live| &live.holders).map(|row| {
        let made_at = if row.site.is_holder { Cell::Empty } else { Text(row.site.label()) };
        (Text(Site::holder(&row.held_by).function), [row.bytes], made_at)
    });
    let columns = ["holder", "held", "mostly made at"];
    by_size(Table::new("holders", "Held at the end, by holder", &columns), items, rows)
}

pub fn duplicates(profile: &Profile, rows: Rows) -> Table {
    let columns = ["line", "held at peak", "made", "made by"];
    let mut table = Table::new("duplicates", "Duplicates, by line", &columns);
    let Some(duplicates) = &profile.duplicates else { return table };
    let untracked = Bytes(duplicates.untracked_bytes);
    let is_from_snapshots =
        profile.meta.is_snapshot() || duplicates.lines.iter().any(|row| !row.held_by.is_empty());
    table.notes.push(if is_from_snapshots {
        format!("A heap snapshot cuts long strings short, so {untracked} could not be compared.")
    } else {
        table.title += " (estimates)";
        let error = match duplicates.untracked_bytes {
            0 => "The totals are exact".into(),
            _ => format!(
                "Strings of {untracked} in all could not be followed, so the totals may be low by as much"
            ),
        };
        format!(
            "A duplicate is made while a string with the same 64-bit hash is alive. {error}. A line \
             is charged for one stack in every 2 KiB of duplicates, so its standard error is at most \
             the square root of 2,048 times its bytes."
        )
    });
    let items = duplicates.lines.iter();
    by_size(
        table,
        items.map(|row| {
            (place(&row.site, &row.held_by), [row.peak_bytes, row.bytes], Text(row.builtin.clone()))
        }),
        rows,
    )
    .without(if is_from_snapshots { &columns[2..] } else { &[] })
}

pub fn duplicate_values(profile: &Profile, rows: Rows) -> Table {
    let items = profile.duplicates.iter().flat_map(|duplicates| &duplicates.values).map(|value| {
        let wasted = value.bytes.saturating_mul(value.copies.saturating_sub(1));
        (Text(format!("\"{}\"", value.preview)), [wasted, value.bytes], Count(value.copies))
    });
    by_size(
        Table::new(
            "duplicate-values",
            "Most duplicated values",
            &["starts with", "wasted", "each", "copies"],
        ),
        items,
        rows,
    )
}
