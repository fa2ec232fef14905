//! The tables of `--live` and `--duplicates`.

use super::Cell::{Bytes, Count, Lengths, Text};
use super::{Cell, Rows, Table, sites};
use crate::profile::{Profile, sum};
use std::cmp::Reverse;

const TOP_ROWS: usize = 10;

/// Rows of a label, two sizes and perhaps more, by the first size and then the second.
fn by_size(
    mut table: Table,
    items: impl IntoIterator<Item = (Cell, [u64; 2], Cell)>,
    rows: Rows,
) -> Table {
    let mut items: Vec<_> = items.into_iter().filter(|item| item.1 != [0; 2]).collect();
    items.sort_by_key(|item| Reverse(item.1));
    let (shown, rest) = rows.split(&items, TOP_ROWS);
    for (label, [first, second], last) in shown.iter().cloned() {
        table.push([label, Bytes(first), Bytes(second), last]);
    }
    if !rest.is_empty() {
        let sums = [0, 1].map(|size| Bytes(sum(rest.iter().map(|item| item.1[size]))));
        table.push([Cell::more(rest.len())].into_iter().chain(sums));
    }
    table
}

fn live_table(
    id: &'static str,
    title: String,
    first_column: &'static str,
    profile: &Profile,
) -> Table {
    let mut table = Table::new(id, title, &[first_column, "at peak", "at end"]);
    if profile.live.as_ref().is_some_and(|live| live.parts > 1) {
        table.notes.push(
            "Each peak figure is the highest in any one thread or run, so they do not add up to a \
             peak."
                .into(),
        );
    }
    table
}

pub fn live_lengths(profile: &Profile, rows: Rows) -> Table {
    let items = profile.live.iter().flat_map(|live| &live.lengths);
    let table = live_table("live-lengths", "Live bytes, by length".into(), "length", profile);
    by_size(
        table,
        items.map(|row| (Lengths(row.length), [row.peak_bytes, row.end_bytes], Cell::Empty)),
        rows,
    )
}

pub fn live_lines(profile: &Profile, rows: Rows) -> Table {
    let table =
        live_table("live-lines", sites::estimated("Live bytes, by line", profile), "line", profile);
    let lines = if profile.live.is_some() { profile.sites.lines() } else { Vec::new() };
    by_size(
        table,
        lines.iter().map(|line| {
            (Text(line.site.label()), [line.own.peak_bytes, line.own.end_bytes], Cell::Empty)
        }),
        rows,
    )
}

pub fn pinned(profile: &Profile, rows: Rows) -> Table {
    let items = profile.live.iter().flat_map(|live| &live.pinned);
    let table = Table::new(
        "pinned",
        "Kept alive only by slices",
        &["line", "kept alive", "in the slices", "parents"],
    );
    by_size(
        table,
        items.map(|row| (Text(row.site.label()), [row.bytes, row.slice_bytes], Count(row.parents))),
        rows,
    )
}

pub fn duplicates(profile: &Profile, rows: Rows) -> Table {
    let mut table = Table::new(
        "duplicates",
        "Duplicates, by line (estimates)",
        &["line", "held at peak", "made", "made by"],
    );
    let Some(duplicates) = &profile.duplicates else { return table };
    let error = match duplicates.untracked_bytes {
        0 => "The totals are exact".into(),
        bytes => format!(
            "Strings of {} in all could not be followed, so the totals may be low by as much",
            Bytes(bytes)
        ),
    };
    table.notes.push(format!(
        "A duplicate is made while a string with the same 64-bit hash is alive. {error}. A line \
         is charged for one stack in every 2 KiB of duplicates, so its standard error is at most \
         the square root of 2,048 times its bytes."
    ));
    let items = duplicates.lines.iter();
    by_size(
        table,
        items.map(|row| {
            (Text(row.site.label()), [row.peak_bytes, row.bytes], Text(row.builtin.clone()))
        }),
        rows,
    )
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
