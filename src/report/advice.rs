//! What other string layouts would have done with the same strings. All of it is exact arithmetic
//! on the histograms.

use super::Cell::{Bytes, Change, Count, Lengths};
use super::{Cell, Table};
use crate::profile::{FlattenRow, LengthRow, LiveRow, Profile, Row, sum};

/// The engine's costs that [`advice`] assumes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layout {
    /// The bytes of each string besides its characters.
    pub header: u64,
    /// The multiple to which the allocator rounds each size up.
    pub align: u64,
    /// The bytes that follow the characters of a string of one byte a unit.
    pub terminator: u64,
    /// The capacities of inline strings to try, in bytes.
    pub inline: Vec<u64>,
    /// The allocator's size classes to try, in bytes and with the header.
    pub size_classes: Vec<u64>,
}

impl Default for Layout {
    fn default() -> Self {
        let size_classes = (4..=10).map(|log| 1 << log).collect();
        Self { header: 0, align: 1, terminator: 0, inline: vec![7, 15, 23, 31], size_classes }
    }
}

impl Layout {
    /// The layout that the profile's engine states, and otherwise the default.
    pub fn of(profile: &Profile) -> Self {
        let (header, align) = (profile.meta.header_bytes, profile.meta.align_bytes.max(1));
        Self { header, align, terminator: profile.meta.terminator_bytes, ..Self::default() }
    }

    /// What a string of `length` units of `width` bytes asks of the allocator.
    fn needed(&self, length: u64, width: u64) -> u64 {
        sum([
            length.saturating_mul(width),
            self.header,
            if width == 1 { self.terminator } else { 0 },
        ])
    }

    /// The memory of `count` strings of `length` units of `width` bytes.
    fn size(&self, count: u64, length: u64, width: u64) -> u64 {
        let one = self.needed(length, width);
        one.checked_next_multiple_of(self.align.max(1)).unwrap_or(u64::MAX).saturating_mul(count)
    }

    /// The memory of a row's strings, `narrow` of them at one byte a unit and the others at two.
    fn mixed(&self, row: &LengthRow, narrow: u64) -> u64 {
        sum([
            self.size(narrow, row.length, 1),
            self.size(row.scanned().saturating_sub(narrow), row.length, 2),
        ])
    }

    /// The memory of `count` strings that have `bytes` between them. Their sizes are not known one
    /// by one, so each is rounded up by the average.
    fn varied(&self, count: u64, bytes: u64) -> u64 {
        let rounding = count.saturating_mul(self.align.saturating_sub(1)) / 2;
        sum([bytes, count.saturating_mul(self.needed(0, 1)), rounding])
    }

    /// The memory of a row's strings that are stored as UTF-8.
    fn stored_utf8(&self, row: &LengthRow) -> u64 {
        let units = sum([row.stored_latin1, row.stored_utf16, row.stored_utf16]);
        let bytes = row.bytes.saturating_sub(units.saturating_mul(row.length));
        let ascii = match bytes == row.stored_utf8.saturating_mul(row.length) {
            true => row.stored_utf8,
            false => row.ascii.saturating_sub(row.scanned().saturating_sub(row.stored_utf8)),
        };
        let others = bytes.saturating_sub(ascii.saturating_mul(row.length));
        sum([
            self.size(ascii, row.length, 1),
            self.varied(row.stored_utf8.saturating_sub(ascii), others),
        ])
    }

    fn as_stored(&self, row: &LengthRow) -> u64 {
        let size = |count, width| self.size(count, row.length, width);
        sum([size(row.stored_latin1, 1), size(row.stored_utf16, 2), self.stored_utf8(row)])
    }

    /// Text that is neither ASCII nor stored as UTF-8 is taken at the most that it could need.
    fn as_utf8(&self, row: &LengthRow) -> u64 {
        if row.stored_utf8 == row.scanned() {
            return self.as_stored(row);
        }
        let widths = [row.ascii, row.latin1, row.utf16].into_iter().zip(1..);
        sum(widths.map(|(count, width)| self.size(count, row.length, width)))
    }
}

/// The [`Table::id`] of each table of [`advice`].
pub const ADVICE_IDS: [&str; 7] = [
    "storage",
    "inline",
    "caches",
    "size-classes",
    "rope-thresholds",
    "flattening",
    "slice-thresholds",
];

/// The tables of layout advice. The last note of each is its conclusion.
pub fn advice(profile: &Profile, layout: &Layout) -> Vec<Table> {
    vec![
        storage(profile, layout),
        inline(profile, layout),
        caches(profile, layout),
        size_classes(profile, layout),
        ropes(profile),
        flattening(profile),
        substrings(profile),
    ]
}

/// Rope nodes and conversions are allocations too.
fn of_allocations(strings: u64, profile: &Profile) -> Cell {
    Cell::share(strings, profile.totals.allocations)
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
        layout.size(row.widened, row.length, 2).saturating_sub(layout.size(
            row.widened,
            row.length,
            1,
        ))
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
        ("all UTF-8", total(&|row| layout.as_utf8(row))),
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
    if profile
        .lengths
        .iter()
        .any(|row| row.ascii < row.scanned() && row.stored_utf8 < row.scanned())
    {
        left_out += " All UTF-8 is an upper bound: beyond ASCII, a string counts as if each unit were its widest.";
    }
    if !profile.length_ranges.is_empty() {
        left_out += &format!(
            " It also leaves out {} strings whose exact lengths were folded.",
            Count(sum(profile.length_ranges.iter().map(LengthRow::strings)))
        );
    }
    let saved = utf16.saturating_sub(latin1);
    let conclusion = format!(
        "Latin-1 where it fits takes {} less than all UTF-16, a saving of {}.",
        Bytes(saved),
        Cell::share(saved, utf16)
    );
    Table { notes: vec![left_out, conclusion], ..table }
}

/// The strings of each length and narrowest width: how many, their units, and bytes a unit.
fn by_width(profile: &Profile) -> impl Iterator<Item = (u64, u64, u64)> {
    let widths = |row: &LengthRow| [(fits_latin1(row), row.length, 1), (row.utf16, row.length, 2)];
    profile.lengths.iter().flat_map(widths)
}

fn inline(profile: &Profile, layout: &Layout) -> Table {
    let columns = [
        "capacity",
        "strings that fit",
        "of allocations",
        "bytes saved",
        "of them live at the peak",
    ];
    let mut table = Table::new("inline", "Inline strings", &columns);
    let fitting = |capacity: u64| by_width(profile).filter(move |row| row.1 <= capacity / row.2);
    let count = |capacity| sum(fitting(capacity).map(|row| row.0));
    let share = |capacity| of_allocations(count(capacity), profile);
    for &capacity in &layout.inline {
        let saved =
            fitting(capacity).map(|(count, length, width)| layout.size(count, length, width));
        // Rope nodes are kept under the length 0.
        let fits = |row: &&LiveRow| row.length[0] > 0 && row.length[1] <= capacity;
        let live = profile.live.as_ref().map_or(Cell::Empty, |live| {
            Count(sum(live.lengths.iter().filter(fits).map(|row| row.peak_bytes)))
        });
        table.push([
            Count(capacity),
            Count(count(capacity)),
            share(capacity),
            Count(sum(saved)),
            live,
        ]);
    }
    table.notes.push(
        "Each string takes one byte a unit if it fits Latin-1, and two if not; live bytes go by \
         length alone. This leaves out what larger values would cost."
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

/// Each size of slot, with the strings that fit no smaller one.
fn size_classes(profile: &Profile, layout: &Layout) -> Table {
    let columns = ["slot", "strings", "of allocations", "bytes in slots", "slack", "of slots"];
    let mut table = Table::new("size-classes", "Size classes, header included", &columns);
    let (mut below, mut all_slack, mut all_bytes) = (None, 0, 0);
    let slots = std::collections::BTreeSet::from_iter(layout.size_classes.iter().copied());
    for slot in slots.into_iter().filter(|&slot| slot > layout.header) {
        let sized =
            by_width(profile).map(|(count, length, width)| (count, layout.needed(length, width)));
        let within = Vec::from_iter(sized.filter(|row| below < Some(row.1) && row.1 <= slot));
        let strings = sum(within.iter().map(|row| row.0));
        let slack = sum(within.iter().map(|(count, size)| count.saturating_mul(slot - size)));
        let bytes = strings.saturating_mul(slot);
        let share = of_allocations(strings, profile);
        table.push([
            Count(slot),
            Count(strings),
            share,
            Count(bytes),
            Count(slack),
            Cell::share(slack, bytes),
        ]);
        (below, all_slack, all_bytes) =
            (Some(slot), sum([all_slack, slack]), sum([all_bytes, bytes]));
    }
    let slack = Cell::share(all_slack, all_bytes);
    table.notes.push(format!("These slots would leave {slack} of their bytes unused."));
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
            of_allocations(strings, profile),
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
            of_allocations(saved, profile)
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
