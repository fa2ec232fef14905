//! Why strings were made, and how often the same value was made again.

use super::Cell::{Bytes, Count, Text};
use super::sites::{estimated, labels};
use super::{Cell, Rows, Table};
use crate::profile::{Profile, Weight};
use crate::sort::sort_by_key;
use std::cmp::Reverse;

const TOP_ROWS: usize = 6;

pub fn causes(profile: &Profile, _rows: Rows) -> Table {
    let mut table =
        Table::new("causes", estimated("Causes", profile), &["cause", "strings", "share", "bytes"]);
    let mut causes = Vec::from_iter(profile.sites.causes());
    sort_by_key(&mut causes, |(_, weight)| Reverse(weight.strings));
    for (name, Weight { strings, bytes, .. }) in causes {
        table.push([
            name.into(),
            Count(strings),
            Cell::share(strings, profile.totals.strings),
            Bytes(bytes),
        ]);
    }
    table
}

pub fn made_again(profile: &Profile, rows: Rows) -> Table {
    let title = estimated("Values made again, and what a cache would save", profile);
    let mut table = Table::new(
        "made-again",
        title,
        &["line or cause", "strings", "of 64", "of 1,024", "of 16,384"],
    );
    if profile.sites.samples.iter().all(|sample| sample.weight.again_within_16384 == 0) {
        return table;
    }
    let lines = profile.sites.lines();
    let by_line = labels(lines.iter().map(|line| &line.site))
        .into_iter()
        .zip(lines.iter().map(|line| line.own));
    let by_cause = profile
        .sites
        .causes()
        .into_iter()
        .map(|(name, weight)| (Text(format!("all: {name}")), weight));
    for mut items in [Vec::from_iter(by_line), Vec::from_iter(by_cause)] {
        items.retain(|(_, weight)| weight.again_within_16384 > 0);
        sort_by_key(&mut items, |(_, weight)| Reverse(weight.again_within_16384));
        for (label, weight) in items.into_iter().take(rows.limit(TOP_ROWS)) {
            let again =
                [weight.again_within_64, weight.again_within_1024, weight.again_within_16384];
            let saved = again.map(|again| {
                Cell::RoughShare((again as f64 / weight.strings.max(1) as f64).min(1.0))
            });
            table.push([label, Count(weight.strings)].into_iter().chain(saved));
        }
    }
    table.notes.push(
        "Each share is of the strings whose value had been made, dead or alive, at most that many strings \
         before. A cache of the last that many values would save at least those."
            .into(),
    );
    table
}
