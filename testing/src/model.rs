//! The naive model: what the exact counters mean, with no care for speed. It uses only `strprof`
//! and the standard library, so the fuzz targets include it too.

use std::collections::BTreeMap;
use strprof::profile::{ConcatRow, FlattenRow, LengthRow, SliceRow, Span};
use strprof::row;
use strprof::{Block, ConcatKind, Origin, Profile, StringProfiler, Text};

/// One recording call.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Event {
    Latin1(Vec<u8>),
    Utf16(Vec<u16>),
    Utf8(String),
    Unscanned(usize),
    Concat(usize, usize, ConcatKind),
    EmptyRequest,
    SingleCharRequest,
    Flatten(usize, usize),
    Slice(usize, usize),
    Substring(usize, usize),
}

/// In the order of their numbers in C.
pub const KINDS: [ConcatKind; 4] =
    [ConcatKind::Unknown, ConcatKind::Compound, ConcatKind::Tree, ConcatKind::Buffer];

impl Event {
    /// Makes the call.
    pub fn record(&self, profiler: &StringProfiler) {
        self.record_as(profiler, 0);
    }

    /// Makes the call, and gives any string this id.
    pub fn record_as(&self, profiler: &StringProfiler, id: usize) {
        let block = Block { id, size: 0 };
        let string = |text: Text<'_>| match id {
            0 => profiler.record_string(text),
            _ => profiler.record_new(text, Origin::default(), block),
        };
        let derived = |length, origin| profiler.record_new(Text::Unscanned(length), origin, block);
        match *self {
            Self::Latin1(ref bytes) => string(Text::Latin1(bytes)),
            Self::Utf16(ref units) => string(Text::Utf16(units)),
            Self::Utf8(ref text) => string(Text::Utf8(text)),
            Self::Unscanned(length) => string(Text::Unscanned(length)),
            Self::Concat(left, right, kind) => profiler.record_concat(left, right, kind),
            Self::EmptyRequest => profiler.record_empty_request(),
            Self::SingleCharRequest => profiler.record_single_char_request(),
            Self::Flatten(length, depth) => {
                let side = depth.saturating_sub(1);
                derived(length, Origin::flatten(0, side, side));
            }
            Self::Slice(length, parent) => derived(length, Origin::slice(id / 2, parent, 0)),
            Self::Substring(length, parent) => derived(length, Origin::substring(parent)),
        }
    }

    /// The code units of a string, and its bytes as stored.
    pub fn content(&self) -> Option<(Vec<u16>, usize)> {
        match self {
            Self::Latin1(bytes) => {
                Some((bytes.iter().map(|&byte| u16::from(byte)).collect(), bytes.len()))
            }
            Self::Utf16(units) => Some((units.clone(), 2 * units.len())),
            Self::Utf8(text) => Some((text.encode_utf16().collect(), text.len())),
            _ => None,
        }
    }
}

/// What a fresh profiler makes of the events.
pub fn recorded(events: &[Event]) -> Profile {
    let profiler = StringProfiler::new();
    events.iter().for_each(|event| event.record(&profiler));
    profiler.snapshot()
}

/// Only the exact counters of a profile.
pub fn exact(profile: Profile) -> Profile {
    let mut exact = Profile::default();
    (exact.totals, exact.discarded, exact.lengths, exact.length_ranges) =
        (profile.totals, profile.discarded, profile.lengths, profile.length_ranges);
    (exact.concats, exact.flattens, exact.slices) =
        (profile.concats, profile.flattens, profile.slices);
    exact
}

fn range(length: usize) -> Span {
    let length = length as u128;
    let top = (6..=64).map(|log| 1u128 << log).find(|&top| length <= top).unwrap();
    let range = if length <= 32 { [length; 2] } else { [top / 2 + 1, top] };
    range.map(|end| end.try_into().unwrap_or(u64::MAX))
}

fn add(sum: &mut u64, amount: usize) {
    *sum = sum.saturating_add(amount as u64);
}

/// The exact counters that the events must give.
pub fn expected(events: &[Event]) -> Profile {
    let mut profile = Profile::default();
    let totals = &mut profile.totals;
    let mut lengths: BTreeMap<u64, LengthRow> = BTreeMap::new();
    let mut concats: BTreeMap<_, ConcatRow> = BTreeMap::new();
    let mut flattens: BTreeMap<_, FlattenRow> = BTreeMap::new();
    let mut slices: BTreeMap<_, SliceRow> = BTreeMap::new();
    for event in events {
        if let Event::Unscanned(length)
        | Event::Flatten(length, _)
        | Event::Slice(length, _)
        | Event::Substring(length, _) = *event
        {
            lengths.entry(length as u64).or_default().unscanned += 1;
        }
        match *event {
            Event::EmptyRequest => totals.empty_requests += 1,
            Event::SingleCharRequest => totals.single_char_requests += 1,
            Event::Unscanned(_) => {}
            Event::Concat(left, right, kind) => {
                let row = concats.entry((range(left), range(right))).or_default();
                *[&mut row.unknown, &mut row.compound, &mut row.tree, &mut row.buffer]
                    [KINDS.iter().position(|&k| k == kind).unwrap()] += 1;
                add(&mut row.left_units, left);
                add(&mut row.right_units, right);
                totals.concats += 1;
            }
            Event::Flatten(length, depth) => {
                let depth = depth.max(1);
                let row = flattens.entry((range(length), range(depth))).or_default();
                row.count += 1;
                add(&mut row.units, length);
                add(&mut row.depths, depth);
            }
            Event::Slice(length, parent) => {
                let row = slices.entry((range(length), range(parent))).or_default();
                row.count += 1;
                add(&mut row.units, length);
                add(&mut row.parent_units, parent);
            }
            Event::Substring(length, parent) => {
                let row = slices.entry((range(length), range(parent))).or_default();
                row.copies += 1;
                add(&mut row.copied_units, length);
            }
            Event::Latin1(_) | Event::Utf16(_) | Event::Utf8(_) => {
                let (units, bytes) = event.content().unwrap();
                let row = lengths.entry(units.len() as u64).or_default();
                let widest = units.iter().copied().max().unwrap_or(0);
                match widest {
                    ..0x80 => row.ascii += 1,
                    0x80..0x100 => row.latin1 += 1,
                    _ => row.utf16 += 1,
                }
                match event {
                    Event::Latin1(_) => row.stored_latin1 += 1,
                    Event::Utf16(_) => row.stored_utf16 += 1,
                    _ => row.stored_utf8 += 1,
                }
                row.widened += u64::from(matches!(event, Event::Utf16(_)) && widest < 0x100);
                add(&mut row.bytes, bytes);
                add(&mut totals.bytes, bytes);
                add(&mut totals.nul_chars, units.iter().filter(|&&unit| unit == 0).count());
                totals.nul_strings += u64::from(units.contains(&0));
            }
        }
    }
    totals.strings =
        lengths.values().map(|row| row.ascii + row.latin1 + row.utf16 + row.unscanned).sum();
    (totals.allocations, totals.allocated_bytes) = (totals.strings, totals.bytes);
    totals.max_length = lengths.keys().copied().max().unwrap_or(0);
    profile.lengths =
        lengths.into_iter().map(|(length, row)| row!(LengthRow { length, ..row })).collect();
    profile.concats = concats
        .into_iter()
        .map(|((left, right), row)| row!(ConcatRow { left, right, ..row }))
        .collect();
    profile.flattens = flattens
        .into_iter()
        .map(|((length, depth), row)| row!(FlattenRow { length, depth, ..row }))
        .collect();
    profile.slices = slices
        .into_iter()
        .map(|((length, parent), row)| row!(SliceRow { length, parent, ..row }))
        .collect();
    profile
}
