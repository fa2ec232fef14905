//! Live bytes and duplicates. Peaks cannot be added, so merging keeps the highest of each.

use super::{Site, Span, one};
use serde::{Deserialize, Serialize};

/// The bytes of strings that were alive at once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Live {
    /// The most that one thread held.
    pub peak_bytes: u64,
    /// Those alive when the script ended, before the engine was torn down.
    pub end_bytes: u64,
    /// Those still alive when the profile was taken.
    pub unfreed_bytes: u64,
    /// How many threads and runs these figures come from.
    #[serde(default = "one")]
    pub parts: u64,
    /// How many of the profile's runs tracked live bytes.
    #[serde(default = "one")]
    pub runs: u64,
    /// Whether the engine reported no string's id, so that nothing could be tracked.
    pub unreported: bool,
    /// The same by length.
    pub lengths: Vec<LiveRow>,
    /// Strings that only slices kept alive.
    pub pinned: Vec<PinnedRow>,
}

/// The live bytes of one range of lengths.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LiveRow {
    /// The lengths.
    pub length: Span,
    /// Alive at the peak.
    pub peak_bytes: u64,
    /// Alive when the script ended.
    pub end_bytes: u64,
}

/// The strings that one line's slices kept alive, when there were most.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PinnedRow {
    /// The line that took the slices.
    pub site: Site,
    /// The parents' bytes.
    pub bytes: u64,
    /// How many parents there were.
    pub parents: u64,
    /// The bytes of them that the slices covered.
    pub slice_bytes: u64,
}

/// Strings that were made while an equal one was alive.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Duplicates {
    /// How many were made.
    pub strings: u64,
    /// Their bytes: the copying that interning would save.
    pub bytes: u64,
    /// The most bytes that one thread held in surplus copies: the memory that it would save.
    pub peak_bytes: u64,
    /// Bytes that could not be followed, as when a table was full. The figures are low by at most this.
    pub untracked_bytes: u64,
    /// How many of the profile's runs tracked duplicates.
    #[serde(default = "one")]
    pub runs: u64,
    /// The lines that made them. Estimates.
    pub lines: Vec<DuplicateRow>,
    /// The worst values, if contents were asked for.
    pub values: Vec<DuplicateValue>,
}

/// The duplicates of one line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DuplicateRow {
    /// The line.
    pub site: Site,
    /// The builtin that it called, if any.
    pub builtin: String,
    /// The bytes of the duplicates that it made.
    pub bytes: u64,
    /// Those alive at the duplicates' peak.
    pub peak_bytes: u64,
    /// The most that it was charged for one string.
    pub largest_bytes: u64,
}

/// One much-repeated value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DuplicateValue {
    /// Its first characters.
    pub preview: String,
    /// The bytes of one copy.
    pub bytes: u64,
    /// The most copies that were alive at once.
    pub copies: u64,
}
