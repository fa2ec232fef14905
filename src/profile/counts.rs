//! The exact counters.

use super::{Profile, is_zero, sum};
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
pub(crate) fn power_span(length: u64) -> Span {
    match length.saturating_sub(1).checked_ilog2() {
        None => [0, 1],
        Some(log) => [(1 << log) + 1, (1u64 << log).saturating_mul(2)],
    }
}

/// Exact sums over a whole profile.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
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
}

/// Calls that were discarded because they came from the wrong thread.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Discarded {
    /// New strings.
    pub strings: u64,
    /// Concatenations.
    pub concats: u64,
    /// Requests for the empty string.
    pub empty_requests: u64,
    /// Requests for a one-character string.
    pub single_char_requests: u64,
    /// Flattens, slices, marks and frees.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub other: u64,
}

/// The strings of one length, or of one range of lengths.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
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
    #[serde(default, skip_serializing_if = "is_zero")]
    pub stored_latin1: u64,
    /// Those stored as UTF-16.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub stored_utf16: u64,
    /// Those stored as UTF-8.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub stored_utf8: u64,
    /// Those stored as UTF-16 that would fit Latin-1.
    #[serde(default, skip_serializing_if = "is_zero")]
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
    pub(crate) fn with_length<K>(&self, length: K) -> LengthRow<K> {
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

/// The concatenations of one pair of operand lengths.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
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
pub struct FlattenRow {
    /// Their length.
    pub length: Span,
    /// Their depth.
    pub depth: Span,
    /// How many there were.
    pub count: u64,
    /// The sum of their lengths.
    pub units: u64,
    /// The sum of their depths.
    pub depths: u64,
}

/// The substrings of one length and parent's length.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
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

    /// All strings by powers of two of their length, rising.
    pub fn length_distribution(&self) -> Vec<LengthRow<Span>> {
        super::Row::grouped(
            self.length_rows().map(|row| row.with_length(power_span(row.length[1]))),
        )
    }
}
