//! The dense counters of lengths, concatenations, flattens, slices and lifetimes.

use super::counter::Counter;
use crate::ConcatKind;
use crate::profile::{
    BUCKETS, ConcatRow, DepthRow, EXACT, FlattenRow, Holding, Lean, LengthRow, LifetimeRow, Row,
    SliceRow, Span, bucket, power_span, span,
};
use crate::scan::{Chars, MEDIUM, Need};
use bytemuck::Zeroable;

/// How a string is stored and what it needs, as one index.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Class(usize);

impl Class {
    pub const UNSCANNED: Self = Self(0);
    const LATIN1: usize = 1;
    const UTF16: usize = 3;
    const UTF8: usize = 6;
    const COUNT: usize = 9;

    #[inline(always)]
    pub fn of(chars: Chars<'_>, need: Need) -> Self {
        let first = match chars {
            Chars::Latin1(_) => Self::LATIN1,
            Chars::Utf16(_) => Self::UTF16,
            Chars::Utf8(_) | Chars::CodePoints(_) => Self::UTF8,
        };
        Self(first + need as usize)
    }

    #[inline(always)]
    pub fn holding(self) -> Holding {
        use Holding::*;
        (&[Slice, Latin1, Latin1, Widened, Widened, Utf16, Utf8, Utf8, Utf8])[self.0]
    }

    #[inline(always)]
    pub fn need(self) -> Need {
        use Need::*;
        (&[Ascii, Ascii, Latin1, Ascii, Latin1, Utf16, Ascii, Latin1, Utf16])[self.0]
    }

    /// The bytes of a string that its length and class do not already tell.
    #[inline(always)]
    fn extra_bytes(self, bytes: u64) -> u64 {
        if self.0 > Self::UTF8 { bytes } else { 0 }
    }
}

/// The strings of one length by [`Class`], and then the bytes of those in multi-byte UTF-8.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Classes([u64; Class::COUNT + 1]);

impl Classes {
    #[inline]
    pub fn add(&mut self, class: Class, bytes: u64, times: u64) {
        self.0[class.0] += times;
        self.0[Class::COUNT] =
            self.0[Class::COUNT].saturating_add(class.extra_bytes(bytes).saturating_mul(times));
    }

    pub fn row(self, length: u64) -> LengthRow {
        let [
            unscanned,
            narrow_ascii,
            narrow_latin1,
            wide_ascii,
            wide_latin1,
            wide_utf16,
            utf8_ascii,
            utf8_latin1,
            utf8_utf16,
            utf8_bytes,
        ] = self.0;
        let stored_latin1 = narrow_ascii + narrow_latin1;
        let stored_utf16 = wide_ascii + wide_latin1 + wide_utf16;
        LengthRow {
            length,
            ascii: narrow_ascii + wide_ascii + utf8_ascii,
            latin1: narrow_latin1 + wide_latin1 + utf8_latin1,
            utf16: wide_utf16 + utf8_utf16,
            unscanned,
            stored_latin1,
            stored_utf16,
            stored_utf8: utf8_ascii + utf8_latin1 + utf8_utf16,
            widened: wide_ascii + wide_latin1,
            bytes: length
                .saturating_mul(stored_latin1 + 2 * stored_utf16 + utf8_ascii)
                .saturating_add(utf8_bytes),
        }
    }
}

/// Lengths below this have dense counters. It covers the flat concatenations that engines make
/// before ropes take over, and is no multiple of a page, so the columns fall in different cache sets.
pub const DENSE_LENGTHS: usize = 8768;

const POWERS: usize = 42;

/// The least power of two that is no less than `number`, as an index.
#[inline(always)]
fn power(number: u64) -> usize {
    (2 * number.clamp(1, 1 << (POWERS - 1)) - 1).ilog2() as usize
}

/// One figure of [`Classes`] for each dense length.
#[derive(Zeroable)]
#[repr(C)]
struct Column {
    /// The longest length given to `at`. Those up to [`MEDIUM`] are also counted without it.
    longest: Counter,
    by_length: [Counter; DENSE_LENGTHS],
}

impl Column {
    #[inline(always)]
    fn at(&self, length: usize) -> &Counter {
        self.longest.set(self.longest.get().max(length as u64));
        &self.by_length[length]
    }

    fn used(&self) -> &[Counter] {
        &self.by_length[..=MEDIUM.max(self.longest.get() as usize)]
    }
}

/// `N` counters for each pair of length buckets.
#[derive(Zeroable)]
struct Pairs<const N: usize> {
    /// The bits of all lengths so far, which bound the buckets that have been used.
    reach: Counter,
    cells: [[[Counter; N]; BUCKETS]; BUCKETS],
}

impl<const N: usize> Pairs<N> {
    #[inline(always)]
    fn cell(&self, first: usize, second: usize) -> &[Counter; N] {
        let (first, second) = (first as u64, second as u64);
        self.reach.set(self.reach.get() | first | second);
        &self.cells[bucket(first)][bucket(second)]
    }

    fn used_cells(&self) -> impl Iterator<Item = (usize, usize, &[Counter; N])> {
        let used = bucket(self.reach.get()) + 1;
        (0..used).flat_map(move |first| {
            (0..used).map(move |second| (first, second, &self.cells[first][second]))
        })
    }

    fn rows(&self) -> impl Iterator<Item = (Span, Span, [u64; N])> {
        let (used, mut rows) = (bucket(self.reach.get()) + 1, Vec::new());
        for (first, cells) in self.cells.iter().enumerate().take(used) {
            for (second, cell) in cells[..used].iter().enumerate() {
                if cell.iter().fold(0, |any, count| any | count.get()) != 0 {
                    rows.push((span(first), span(second), Counter::get_all(cell)));
                }
            }
        }
        rows.into_iter()
    }

    fn counters(&self) -> impl Iterator<Item = &Counter> {
        self.used_cells().flat_map(|(.., cell)| cell)
    }
}

/// Zeroed pages cost no memory until they are written. Each table knows how far it has been used,
/// which keeps a snapshot or a reset away from the rest. An event is counted as many `times` as it
/// stands for, which is once unless the recording is sampled.
#[derive(Zeroable)]
pub struct Histograms {
    /// By column, so that the common class's short lengths share a few cache lines.
    lengths: [Column; Class::COUNT + 1],
    short_concats: [[[Counter; 4]; EXACT as usize + 1]; EXACT as usize + 1],
    /// The four kinds, then the sums of the left and the right lengths.
    long_concats: Pairs<6>,
    /// For each lean: the count, and the sums of the lengths and the depths.
    flattens: [Pairs<3>; 3],
    rope_depths: Pairs<1>,
    /// The slices, their units and their parents'; then the copied substrings and their units.
    substrings: Pairs<5>,
    /// By the bucket of the length and the power of two of the age.
    lifetimes: [[Counter; POWERS]; BUCKETS],
}

impl Histograms {
    /// For a string of at most [`MEDIUM`] units that is not multi-byte UTF-8.
    #[inline(always)]
    pub fn count_short(&self, class: Class, length: usize) {
        self.lengths[class.0].by_length[length].increment();
    }

    /// Returns false, and counts nothing, if the length has no dense counter.
    #[inline(always)]
    pub fn count(&self, class: Class, length: usize, bytes: u64, times: u64) -> bool {
        if length >= DENSE_LENGTHS {
            return false;
        }
        self.lengths[class.0].at(length).add_quickly(times);
        if class.extra_bytes(bytes) > 0 {
            self.lengths[Class::COUNT].at(length).add_times(bytes as usize, times);
        }
        true
    }

    #[inline(always)]
    pub fn count_short_concat(&self, left: usize, right: usize, kind: ConcatKind, times: u64) {
        self.short_concats[left][right][kind as usize].add_quickly(times);
    }

    /// The same for a buffer concatenation, by the `length` of its result.
    #[inline(always)]
    pub fn count_short_result(&self, left: usize, length: usize) {
        let cells = self.short_concats.as_flattened();
        cells[left * EXACT as usize + length][ConcatKind::Buffer as usize].increment();
    }

    #[inline(always)]
    pub fn count_long_concat(&self, left: usize, right: usize, kind: ConcatKind, times: u64) {
        let [kinds @ .., left_units, right_units] = self.long_concats.cell(left, right);
        kinds[kind as usize].add_quickly(times);
        left_units.add_times(left, times);
        right_units.add_times(right, times);
    }

    #[inline(never)]
    pub fn count_flatten(&self, length: usize, depth: usize, lean: i32, times: u64) {
        let side = usize::from(lean < 0) + 2 * usize::from(lean > 0);
        add_each(self.flattens[side].cell(length, depth), [1, length, depth], times);
    }

    pub fn count_rope_depths(&self, left: usize, right: usize, times: u64) {
        self.rope_depths.cell(left, right)[0].add_quickly(times);
    }

    pub fn rope_depths(&self) -> Vec<DepthRow> {
        self.rope_depths
            .rows()
            .map(|(left, right, [count])| DepthRow { left, right, count })
            .collect()
    }

    #[inline(always)]
    pub fn count_lifetime(&self, bucket: u8, age: u64) {
        self.lifetimes[usize::from(bucket)][power(age)].increment();
    }

    #[inline]
    pub fn count_slice(&self, length: usize, parent_length: usize, times: u64) {
        add_each(
            &self.substrings.cell(length, parent_length)[..3],
            [1, length, parent_length],
            times,
        );
    }

    #[inline(always)]
    pub fn count_copied_substring(&self, length: usize, parent_length: usize, times: u64) {
        add_each(&self.substrings.cell(length, parent_length)[3..], [1, length], times);
    }

    pub fn lengths(&self) -> Vec<LengthRow> {
        let columns = self.lengths.each_ref().map(Column::used);
        let row = |length| {
            Classes(columns.map(|column| column.get(length).map_or(0, Counter::get)))
                .row(length as u64)
        };
        let used = columns.iter().map(|column| column.len()).max().unwrap_or(0);
        (0..used).map(row).filter(|row| row.strings() > 0).collect()
    }

    pub fn concat_rows(&self) -> Vec<ConcatRow> {
        let short = self.short_concats.iter().zip(0..).flat_map(|(cells, left)| {
            cells.iter().zip(0..).filter_map(move |(cell, right)| {
                let [unknown, compound, tree, buffer] = Counter::get_all(cell);
                let count = unknown + compound + tree + buffer;
                let counts = [unknown, compound, tree, buffer, count * left, count * right];
                (count > 0).then_some(([left; 2], [right; 2], counts))
            })
        });
        let rows = short.chain(self.long_concats.rows()).map(|(left, right, counts)| {
            let [unknown, compound, tree, buffer, left_units, right_units] = counts;
            ConcatRow { left, right, compound, tree, buffer, unknown, left_units, right_units }
        });
        rows.collect()
    }

    pub fn flattens(&self) -> Vec<FlattenRow> {
        let sides = self.flattens.iter().zip([Lean::Even, Lean::Left, Lean::Right]);
        let rows = sides.flat_map(|(side, lean)| {
            side.rows().map(move |(length, depth, [count, units, depths])| FlattenRow {
                length,
                depth,
                lean,
                count,
                units,
                depths,
            })
        });
        rows.collect()
    }

    pub fn slices(&self) -> Vec<SliceRow> {
        let rows = self.substrings.rows().map(|(length, parent, counts)| {
            let [count, units, parent_units, copies, copied_units] = counts;
            SliceRow { length, parent, count, units, parent_units, copies, copied_units }
        });
        rows.collect()
    }

    pub fn lifetimes(&self) -> Vec<LifetimeRow> {
        let rows = self.lifetimes.as_flattened().iter().enumerate().map(|(cell, strings)| {
            let [length, age] = [span(cell / POWERS)[1], 1 << (cell % POWERS)].map(power_span);
            LifetimeRow { length, age, strings: strings.get() }
        });
        Row::grouped(rows.filter(|row| row.strings > 0))
    }

    pub fn concats(&self) -> impl Iterator<Item = &Counter> {
        self.short_concats.as_flattened().as_flattened().iter().chain(self.long_concats.counters())
    }

    pub fn clear(&self) {
        (self.lengths.iter().flat_map(Column::used))
            .chain(self.concats())
            .chain(self.flattens.iter().flat_map(Pairs::counters))
            .chain(self.rope_depths.counters())
            .chain(self.substrings.counters())
            .chain(self.lifetimes.as_flattened())
            .filter(|counter| counter.get() > 0)
            .for_each(|counter| counter.set(0));
    }
}

#[inline(always)]
fn add_each<const N: usize>(counters: &[Counter], amounts: [usize; N], times: u64) {
    for index in 0..N {
        counters[index].add_times(amounts[index], times);
    }
}
