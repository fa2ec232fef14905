//! The counters. They are exact, unless [`Meta::sampled`](super::Meta::sampled) says otherwise.

use super::{Profile, is_default, require, rows, sum};
use serde::{Deserialize, Serialize};

/// A range of lengths, with both ends included.
pub type Span = [u64; 2];

/// Lengths up to this one have a bucket each. Longer ones share one per power of two.
pub(crate) const EXACT: u64 = 32;

pub(crate) const BUCKETS: usize = bucket(u64::MAX) + 1;

#[inline(always)]
pub(crate) const fn bucket(length: u64) -> usize {
    if length <= EXACT {
        length as usize
    } else {
        (EXACT as u32 + 1 + (length - 1).ilog2() - EXACT.ilog2()) as usize
    }
}

/// The lengths in a [`bucket`].
pub(crate) fn span(bucket: usize) -> Span {
    match bucket.checked_sub(EXACT as usize + 1) {
        None => [bucket as u64; 2],
        Some(doublings) => power_span((EXACT << doublings) + 1),
    }
}

/// The range from just above one power of two up to the next that holds `length`.
pub fn power_span(length: u64) -> Span {
    match length.saturating_sub(1).checked_ilog2() {
        None => [0, 1],
        Some(log) => [(1 << log) + 1, (1u64 << log).saturating_mul(2)],
    }
}

/// Sums over a whole profile.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Totals {
    /// New strings.
    pub strings: u64,
    /// Their characters as the engine stores them, without headers.
    pub bytes: u64,
    /// The longest string.
    pub max_length: u64,
    /// Strings that hold a NUL.
    pub nul_strings: u64,
    /// The NULs in them.
    pub nul_chars: u64,
    /// Requests for the empty string.
    pub empty_requests: u64,
    /// Requests for a one-character string.
    pub single_char_requests: u64,
    /// Concatenations.
    pub concats: u64,
    /// The blocks that strings, slices, rope nodes and conversions took.
    #[serde(default)]
    pub allocations: u64,
    /// Their real size, where the engine gives it, and otherwise that of their characters.
    #[serde(default)]
    pub allocated_bytes: u64,
    /// Rope nodes, those of rebalancing included.
    #[serde(default)]
    pub rope_nodes: u64,
    /// Copies into another encoding.
    #[serde(default)]
    pub conversions: u64,
    /// The bytes that they wrote.
    #[serde(default)]
    pub converted_bytes: u64,
}

/// What ropes cost and spared. A rope is the result of one concatenation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Ropes {
    /// The lengths of all ropes: the units that flat concatenations would have copied.
    pub units: u64,
    /// The real size of all nodes.
    pub node_bytes: u64,
    /// The concatenations that made a rope, and copied into one of its leaves all the same.
    pub leaf_copies: u64,
    /// The units that they copied.
    pub leaf_units: u64,
    /// The ropes whose fate was followed, which takes live tracking.
    pub followed: u64,
    /// Those that became part of another, unflattened.
    pub extended: u64,
    /// Those flattened once, before any other string was made.
    pub flattened_at_once: u64,
    /// Those flattened once, later.
    pub flattened_later: u64,
    /// Those flattened more than once.
    pub flattened_again: u64,
}

/// Look-ups in the engine's table of interned strings.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Interning {
    /// How many there were.
    pub lookups: u64,
    /// Those that found the string.
    pub hits: u64,
    /// The bytes that were hashed for them.
    pub hashed_bytes: u64,
}

/// Calls that were discarded because they came from the wrong thread.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Discarded {
    /// New strings.
    pub strings: u64,
    /// Concatenations.
    pub concats: u64,
    /// Requests for the empty string.
    pub empty_requests: u64,
    /// Requests for a one-character string.
    pub single_char_requests: u64,
    /// Rope nodes, marks, pauses and the rest.
    #[serde(default, skip_serializing_if = "is_default")]
    pub other: u64,
}

/// The strings of one length, or of one range of lengths.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct LengthRow<L = u64> {
    /// Their length.
    pub length: L,
    /// Those with every unit below 0x80.
    pub ascii: u64,
    /// The others with every unit below 0x100.
    pub latin1: u64,
    /// Those that need 16 bits.
    pub utf16: u64,
    /// Those of which only the length was given.
    pub unscanned: u64,
    /// Those stored as Latin-1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stored_latin1: u64,
    /// Those stored as UTF-16.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stored_utf16: u64,
    /// Those stored as UTF-8.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stored_utf8: u64,
    /// Those stored as UTF-16 that would fit Latin-1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub widened: u64,
    /// Their bytes as stored.
    #[serde(default)]
    pub bytes: u64,
}

impl<L> LengthRow<L> {
    /// The strings that own characters.
    pub fn scanned(&self) -> u64 {
        sum([self.ascii, self.latin1, self.utf16])
    }

    /// All the strings.
    pub fn strings(&self) -> u64 {
        self.scanned().saturating_add(self.unscanned)
    }

    /// The same counts under another key.
    #[doc(hidden)]
    pub fn with_length<K>(&self, length: K) -> LengthRow<K> {
        let Self { ascii, latin1, utf16, unscanned, widened, bytes, .. } = *self;
        let Self { stored_latin1, stored_utf16, stored_utf8, .. } = *self;
        LengthRow {
            length,
            ascii,
            latin1,
            utf16,
            unscanned,
            stored_latin1,
            stored_utf16,
            stored_utf8,
            widened,
            bytes,
        }
    }
}

impl std::ops::AddAssign<&Self> for LengthRow<Span> {
    fn add_assign(&mut self, other: &Self) {
        super::Row::add(self, other);
    }
}

/// The concatenations of one pair of operand lengths.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ConcatRow {
    /// The length of the first operand.
    pub left: Span,
    /// The length of the rest.
    pub right: Span,
    /// Appended in place or to a builder.
    pub compound: u64,
    /// Made a rope node.
    pub tree: u64,
    /// Copied to a new flat string.
    pub buffer: u64,
    /// Of no known kind.
    pub unknown: u64,
    /// The sum of the left lengths.
    #[serde(default)]
    pub left_units: u64,
    /// The sum of the right lengths.
    #[serde(default)]
    pub right_units: u64,
}

impl ConcatRow {
    /// The concatenations of all kinds.
    pub fn count(&self) -> u64 {
        sum([self.compound, self.tree, self.buffer, self.unknown])
    }
}

/// The flattened ropes of one length and depth.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct FlattenRow {
    /// Their length.
    pub length: Span,
    /// Their depth.
    pub depth: Span,
    /// Which of their sides was the deeper.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lean: Lean,
    /// How many there were.
    pub count: u64,
    /// The sum of their lengths.
    pub units: u64,
    /// The sum of their depths.
    pub depths: u64,
}

/// The concatenations that made a rope, of operands of two depths. A flat string's is 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct DepthRow {
    /// The depth of the left operand.
    pub left: Span,
    /// That of the right.
    pub right: Span,
    /// How many there were.
    pub count: u64,
}

/// Which side of a rope is the deeper.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lean {
    /// Neither, or it is not known.
    #[default]
    Even,
    /// The left, as appending makes it.
    Left,
    /// The right, as prepending makes it.
    Right,
}

/// The substrings of one length and parent's length.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SliceRow {
    /// Their length.
    pub length: Span,
    /// Their parents' length.
    pub parent: Span,
    /// How many were slices.
    pub count: u64,
    /// The sum of the slices' lengths.
    pub units: u64,
    /// The sum of their parents' lengths.
    pub parent_units: u64,
    /// How many were copied instead.
    pub copies: u64,
    /// The sum of the copies' lengths.
    pub copied_units: u64,
}

rows! {
    Totals {
        sum(
            strings bytes nul_strings nul_chars empty_requests single_char_requests concats
            allocations allocated_bytes rope_nodes conversions converted_bytes
        )
        max(max_length)
    }
    Ropes {
        sum(
            units node_bytes leaf_copies leaf_units
            followed extended flattened_at_once flattened_later flattened_again
        )
    }
    Interning { sum(lookups hits hashed_bytes) }
    Discarded { sum(strings concats empty_requests single_char_requests other) }
    LengthRow {
        key(length)
        sum(ascii latin1 utf16 unscanned stored_latin1 stored_utf16 stored_utf8 widened bytes)
    }
    LengthRow<Span> {
        key(length)
        sum(ascii latin1 utf16 unscanned stored_latin1 stored_utf16 stored_utf8 widened bytes)
    }
    ConcatRow { key(left right) sum(compound tree buffer unknown left_units right_units) }
    DepthRow { key(left right) sum(count) }
    FlattenRow { key(length depth lean) sum(count units depths) }
    SliceRow { key(length parent) sum(count units parent_units copies copied_units) }
}

impl Profile {
    /// The rows of `lengths` and `length_ranges` alike.
    pub fn length_rows(&self) -> impl Iterator<Item = LengthRow<Span>> + '_ {
        let exact = self.lengths.iter().map(|row| row.with_length([row.length; 2]));
        exact.chain(self.length_ranges.iter().cloned())
    }

    /// All strings as one row.
    pub fn all_lengths(&self) -> LengthRow<Span> {
        super::Row::total(self.length_rows())
    }

    /// All concatenations as one row.
    pub fn all_concats(&self) -> ConcatRow {
        super::Row::total(self.concats.iter().cloned())
    }

    /// All flattens as one row.
    pub fn all_flattens(&self) -> FlattenRow {
        super::Row::total(self.flattens.iter().cloned())
    }

    /// All slices as one row.
    pub fn all_slices(&self) -> SliceRow {
        super::Row::total(self.slices.iter().cloned())
    }

    /// All strings by powers of two of their length, rising. Those of which a heap snapshot knows less
    /// are left out.
    pub fn length_distribution(&self) -> Vec<LengthRow<Span>> {
        let known = self.length_rows().filter(|row| power_span(row.length[1])[0] <= row.length[0]);
        super::Row::grouped(known.map(|row| row.with_length(power_span(row.length[1]))))
    }
}

pub(super) fn validate_totals(profile: &Profile) -> Result<(), String> {
    let (totals, rows) = (&profile.totals, profile.all_lengths());
    let agree = |name: &str, total: u64, parts: u64| {
        require(total == parts, || {
            format!("totals.{name} is {total}, but the rows add up to {parts}")
        })
    };
    agree("strings", totals.strings, rows.strings())?;
    agree("concats", totals.concats, profile.all_concats().count())?;
    // Only the fixed keys are required, and rows that have only those carry no bytes.
    if stored(&rows) >= rows.scanned() {
        agree("bytes", totals.bytes, rows.bytes)?;
    }
    let [least, most] =
        [0, 1].map(|end| profile.length_rows().map(|row| row.length[end]).max().unwrap_or(0));
    require((least..=most).contains(&totals.max_length), || {
        format!("totals.max_length is {}, but the longest row is {most}", totals.max_length)
    })?;
    require(totals.nul_strings <= totals.strings.min(totals.nul_chars), || {
        "totals.nul_strings is more than totals.strings or totals.nul_chars".into()
    })
}

fn stored(row: &LengthRow<Span>) -> u64 {
    sum([row.stored_latin1, row.stored_utf16, row.stored_utf8])
}

pub(super) fn validate_lengths(profile: &Profile) -> Result<(), String> {
    profile.length_rows().try_for_each(|row| {
        let [length, longest] = row.length;
        require(length <= longest, || format!("{:?} is not a range", row.length))?;
        require(stored(&row) <= row.scanned() && row.widened <= row.stored_utf16, || {
            format!("length {length} has more strings by stored width than by encoding")
        })?;
        let units = sum([row.stored_latin1, row.stored_utf16, row.stored_utf16]);
        require(length.saturating_mul(units) <= row.bytes, || {
            format!("length {length} has fewer bytes than its strings need")
        })
    })
}

pub(super) fn validate_ranges(profile: &Profile) -> Result<(), String> {
    let concats = profile.concats.iter().flat_map(|row| [row.left, row.right]);
    let flattens = profile.flattens.iter().flat_map(|row| [row.length, row.depth]);
    let slices = profile.slices.iter().flat_map(|row| [row.length, row.parent]);
    concats.chain(flattens).chain(slices).try_for_each(|range| {
        require(range == span(bucket(range[0])), || {
            format!("{range:?} is not one of the length ranges")
        })
    })
}
