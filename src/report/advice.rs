//! What other string layouts would have done with the same strings. All of it is exact arithmetic
//! on the histograms.

use super::Cell::{Bytes, Change, Count, Lengths};
use super::{Cell, Table};
use crate::profile::{FlattenRow, LengthRow, Profile, Row, sum};

/// The engine's costs that [`advice`] assumes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layout {
    /// The bytes of each string besides its characters.
    pub header: u64,
    /// The multiple to which the allocator rounds each size up.
    pub align: u64,
    /// The capacities of inline strings to try, in bytes.
    pub inline: Vec<u64>,
}

impl Default for Layout {
    fn default() -> Self {
        Self { header: 0, align: 1, inline: vec![7, 15, 23, 31] }
    }
}

impl Layout {
    /// The layout that the profile's engine states, and otherwise the default.
    pub fn of(profile: &Profile) -> Self {
        let (header, align) = (profile.meta.header_bytes, profile.meta.align_bytes.max(1));
        Self { header, align, ..Self::default() }
    }

    /// The memory of `count` strings of `length` units of `width` bytes.
    fn size(&self, count: u64, length: u64, width: u64) -> u64 {
        let one = length.saturating_mul(width).saturating_add(self.header);
        one.checked_next_multiple_of(self.align.max(1)).unwrap_or(u64::MAX).saturating_mul(count)
    }

    /// The memory of a row's strings, `narrow` of them at one byte a unit and the others at two.
    fn mixed(&self, row: &LengthRow, narrow: u64) -> u64 {
        sum([
            self.size(narrow, row.length, 1),
            self.size(row.scanned().saturating_sub(narrow), row.length, 2),
        ])
    }

    /// UTF-8 sizes vary within a row, so they get their headers and no rounding.
    fn as_stored(&self, row: &LengthRow) -> u64 {
        let fixed_width = |layout: &Self| {
            sum([
                layout.size(row.stored_latin1, row.length, 1),
                layout.size(row.stored_utf16, row.length, 2),
            ])
        };
        let utf8 = row.bytes.saturating_sub(fixed_width(&Self {
            header: 0,
            align: 1,
            inline: Vec::new(),
        }));
        sum([fixed_width(self), utf8, row.stored_utf8.saturating_mul(self.header)])
    }
}

/// The [`Table::id`] of each table of [`advice`].
pub const ADVICE_IDS: [&str; 6] =
    ["storage", "inline", "caches", "rope-thresholds", "flattening", "slice-thresholds"];

/// The tables of layout advice. The last note of each is its conclusion.
pub fn advice(profile: &Profile, layout: &Layout) -> Vec<Table> {
    vec![
        storage(profile, layout),
        inline(profile, layout),
        caches(profile, layout),
        ropes(profile),
        flattening(profile),
        substrings(profile),
    ]
}

fn fits_latin1(row: &LengthRow) -> u64 {
    row.ascii.saturating_add(row.latin1)
}

fn storage(profile: &Profile, layout: &Layout) -> Table {
    let total = |size: &dyn Fn(&LengthRow) -> u64| sum(profile.lengths.iter().map(size));
    let stored = total(&|row| layout.as_stored(row));
    let utf16 = total(&|row| layout.mixed(row, 0));
    let latin1 = total(&|row| layout.mixed(row, fits_latin1(row)));
    let ascii = total(&|row| layout.mixed(row, row.ascii));
    let too_wide = total(&|row| {
        layout.size(row.widened, row.length, 2) - layout.size(row.widened, row.length, 1)
    });

    let title = format!(
        "Storage, with headers of {} bytes and sizes rounded up to {}",
        layout.header, layout.align
    );
    let mut table = Table::new("storage", title, &["layout", "bytes", "of stored", "change"]);
    for (name, bytes) in [
        ("as stored", stored),
        ("all UTF-16", utf16),
        ("Latin-1 where it fits", latin1),
        ("one byte for ASCII only", ascii),
    ] {
        table.push([
            name.into(),
            Count(bytes),
            Cell::share(bytes, stored),
            Change(i128::from(bytes) - i128::from(stored)),
        ]);
    }
    table.push(["stored wider than needed".into(), Count(too_wide), Cell::share(too_wide, stored)]);

    let mut left_out =
        "This is all that was allocated, not what was alive at once, and leaves out slices and \
         the time to convert."
            .to_owned();
    if profile.lengths.iter().any(|row| row.stored_utf8 > 0) {
        left_out += " Strings stored as UTF-8 are not rounded up.";
    }
    if !profile.length_ranges.is_empty() {
        left_out += &format!(
            " It also leaves out {} strings whose exact lengths were folded.",
            Count(sum(profile.length_ranges.iter().map(LengthRow::strings)))
        );
    }
    let saved = utf16 - latin1;
    let conclusion = format!(
        "Latin-1 where it fits takes {} less than all UTF-16, a saving of {}.",
        Bytes(saved),
        Cell::share(saved, utf16)
    );
    Table { notes: vec![left_out, conclusion], ..table }
}

fn inline(profile: &Profile, layout: &Layout) -> Table {
    let mut table =
        Table::new("inline", "Inline strings", &["capacity", "strings that fit", "of allocations"]);
    let fitting = |capacity: u64| {
        let fits = |row: &LengthRow| match row.length {
            length if length <= capacity / 2 => row.scanned(),
            length if length <= capacity => fits_latin1(row),
            _ => 0,
        };
        sum(profile.lengths.iter().map(fits))
    };
    let share = |capacity| Cell::share(fitting(capacity), profile.totals.strings);
    layout.inline.iter().for_each(|&capacity| {
        table.push([Count(capacity), Count(fitting(capacity)), share(capacity)])
    });
    table.notes.push(
        "Each string takes one byte a unit if it fits Latin-1, and two if not. This leaves out \
         what larger values would cost."
            .into(),
    );
    // 15 bytes and a tag are what fit in a value of two words.
    let usual = layout.inline.iter().min_by_key(|capacity| capacity.abs_diff(15));
    table.notes.extend(usual.map(|&capacity| {
        format!(
            "Inline strings of {capacity} bytes would remove {} of the allocations.",
            share(capacity)
        )
    }));
    table
}

fn caches(profile: &Profile, layout: &Layout) -> Table {
    let row = |length| {
        profile.lengths.iter().find(|row| row.length == length).cloned().unwrap_or_default()
    };
    let (empty, single, totals) = (row(0), row(1), &profile.totals);
    let mut table = Table::new(
        "caches",
        "Caches",
        &["cache", "allocations saved", "of allocations", "bytes saved", "requests"],
    );
    let caches = [
        (
            "the empty string",
            empty.strings(),
            layout.size(empty.strings(), 0, 1),
            Count(totals.empty_requests),
        ),
        (
            "one Latin-1 character",
            fits_latin1(&single),
            layout.size(fits_latin1(&single), 1, 1),
            Count(totals.single_char_requests),
        ),
        ("one wider character", single.utf16, layout.size(single.utf16, 1, 2), Cell::Empty),
    ];
    for (name, strings, bytes, requests) in caches {
        table.push([
            name.into(),
            Count(strings),
            Cell::share(strings, totals.strings),
            Count(bytes),
            requests,
        ]);
    }
    let saved = sum([empty.strings(), fits_latin1(&single)]);
    table.notes = vec![
        "This leaves out filling the caches. A request that allocated nothing was served from a \
         cache already."
            .into(),
        format!(
            "Caching the empty string and the 256 Latin-1 characters would save {} allocations, \
             {} of all.",
            Count(saved),
            Cell::share(saved, totals.strings)
        ),
    ];
    table
}

/// For each power of two, the operations and units on each side of it. `events` gives the top of a
/// range of lengths, and its operations and units; no range straddles a power of two.
fn thresholds(mut table: Table, events: &[(u64, u64, u64)], what: &str) -> Table {
    let [operations, units] =
        [sum(events.iter().map(|event| event.1)), sum(events.iter().map(|event| event.2))];
    let longest = events.iter().map(|event| event.0).max().unwrap_or(0);
    let mut conclusion = None;
    for threshold in (3..u64::BITS)
        .map(|log| 1u64 << log)
        .take_while(|&threshold| operations > 0 && (threshold == 8 || threshold / 2 < longest))
    {
        let above = || events.iter().filter(|event| event.0 > threshold);
        let [operations_above, units_above] =
            [sum(above().map(|event| event.1)), sum(above().map(|event| event.2))];
        let shares = [Cell::share(operations_above, operations), Cell::share(units_above, units)];
        // The threshold that best tells the few long operations from the many short ones.
        let gap =
            units_above as f64 / units.max(1) as f64 - operations_above as f64 / operations as f64;
        if conclusion.as_ref().is_none_or(|(best, _)| gap > *best) {
            conclusion = Some((
                gap,
                format!(
                    "Above {} units lie {} of the {what} and {} of their units.",
                    Count(threshold),
                    shares[0],
                    shares[1]
                ),
            ));
        }
        let up_to = [
            Count(threshold),
            Cell::share(operations - operations_above, operations),
            Cell::share(units - units_above, units),
        ];
        table.push(up_to.into_iter().chain(shares));
    }
    table.notes = vec![
        "This describes this run on this engine, and does not predict another's: a new threshold \
         changes what is made. A unit is one byte or two."
            .into(),
        conclusion.map_or_else(|| format!("This run had 0 {what}."), |(_, sentence)| sentence),
    ];
    table
}

const THRESHOLD_COLUMNS: [&str; 5] =
    ["threshold", "operations up to it", "units up to it", "operations above", "units above"];

fn ropes(profile: &Profile) -> Table {
    let event = |row: &crate::profile::ConcatRow| {
        (row.left[1].max(row.right[1]), row.count(), sum([row.left_units, row.right_units]))
    };
    let table = Table::new(
        "rope-thresholds",
        "Rope thresholds: concatenations by their longer operand",
        &THRESHOLD_COLUMNS,
    );
    thresholds(table, &Vec::from_iter(profile.concats.iter().map(event)), "concatenations")
}

fn substrings(profile: &Profile) -> Table {
    let event = |row: &crate::profile::SliceRow| {
        (row.length[1], sum([row.count, row.copies]), sum([row.units, row.copied_units]))
    };
    let table = Table::new(
        "slice-thresholds",
        "Slice thresholds: substrings, sliced or copied, by their length",
        &THRESHOLD_COLUMNS,
    );
    thresholds(table, &Vec::from_iter(profile.slices.iter().map(event)), "substrings")
}

fn flattening(profile: &Profile) -> Table {
    let all = profile.all_flattens();
    let mut table = Table::new(
        "flattening",
        "Flattening, by the rope's depth",
        &["depth", "flattens", "share", "units", "share of units"],
    );
    let by_depth = |row: &FlattenRow| FlattenRow {
        length: [0; 2],
        lean: Default::default(),
        depth: crate::profile::power_span(row.depth[1]),
        ..*row
    };
    for row in FlattenRow::grouped(profile.flattens.iter().map(by_depth)) {
        table.push([
            Lengths(row.depth),
            Count(row.count),
            Cell::share(row.count, all.count),
            Count(row.units),
            Cell::share(row.units, all.units),
        ]);
    }
    let mean_depth = all.depths as f64 / all.count.max(1) as f64;
    table.notes = vec![
        "This leaves out ropes that were read in place, and rebalancing.".into(),
        format!(
            "{} concatenations made ropes, and {} flattens followed, at a mean depth of \
             {mean_depth:.1}.",
            Count(profile.all_concats().tree),
            Count(all.count)
        ),
    ];
    table
}
