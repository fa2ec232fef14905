//! The tables in the words of a heap snapshot, which has one moment, and holders in place of lines.

use super::Cell::{Bytes, Count, Text};
use super::{Cell, Table};
use crate::profile::{Live, Profile};

/// The tables about what a program did.
const OF_A_RUN: [&str; 7] =
    ["concats", "lines", "functions", "concat-lines", "causes", "ropes", "widened-lines"];

pub fn can_tell(table: &str, profile: &Profile) -> bool {
    !(profile.meta.is_snapshot() && OF_A_RUN.contains(&table))
}

pub fn reworded(table: Table, profile: &Profile) -> Table {
    if !profile.meta.is_snapshot() {
        return table;
    }
    let mut table = table.without(&["at end"]);
    table.title = table.title.replace("by line", "by holder");
    for column in &mut table.columns {
        *column = match *column {
            "line" => "holder",
            "at peak" | "held at peak" => "held",
            other => other,
        };
    }
    table.notes.extend(match table.id {
        "live-lines" => Some("A holder is the shortest path from a root. [] is any element, or any key that may be data.".into()),
        "lengths" => Some("The snapshot lacks the contents of the unscanned: slices, and strings past 1,024 units.".into()),
        "live-widths" => Some("A string past 1,024 units is taken to need the width that it has.".into()),
        _ => None,
    });
    table
}

pub fn totals(Profile { totals, .. }: &Profile, live: &Live) -> Table {
    let mut table = Table::new("totals", "Totals", &["figure", "count", "detail"]);
    let share = Cell::share(live.peak_bytes, live.heap_bytes);
    let rows = [
        ("strings", totals.strings, "flat strings and slices".into()),
        ("rope nodes", totals.rope_nodes, String::new()),
        ("bytes", totals.bytes, format!("{} of characters", Bytes(totals.bytes))),
        (
            "live bytes",
            live.end_bytes,
            format!("{}, with headers and nodes", Bytes(live.end_bytes)),
        ),
        (
            "whole heap",
            live.heap_bytes,
            format!("{}, of which strings are {share}", Bytes(live.heap_bytes)),
        ),
    ];
    for (name, count, detail) in rows {
        table.push([name.into(), Count(count), Text(detail)]);
    }
    table
}
