//! [`Profile`]: what was recorded, as plain data. It knows neither the recorder nor any report.
//!
//! The field names are the keys of the profile file. Lengths are in UTF-16 code units, times in
//! microseconds, and counts saturate at `u64::MAX`.

mod counts;
mod file;
mod findings;
mod lines;
mod memory;
mod merge;
mod sites;
mod time;
mod validate;

pub(crate) use counts::{BUCKETS, EXACT, bucket, power_span, span};
pub use counts::{ConcatRow, Discarded, FlattenRow, LengthRow, SliceRow, Span, Totals};
pub use file::{LoadError, MAX_FILE_BYTES};
pub use findings::{Evidence, Finding};
pub use lines::{Maker, SiteTotals};
pub use memory::{DuplicateRow, DuplicateValue, Duplicates, Live, LiveRow, PinnedRow};
pub use merge::Merger;
pub(crate) use merge::Row;
pub use sites::{Cause, CopyRow, Node, STRING_COST, Sample, Site, Sites, Weight};
pub use time::{Mark, Phase, Timeline, TimelinePoint};

use serde::{Deserialize, Serialize};

/// The strings of one or more runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Profile {
    pub(crate) format: file::Format,
    pub(crate) version: file::Version,
    /// What was profiled, and how.
    pub meta: Meta,
    /// Exact sums.
    pub totals: Totals,
    /// Strings by exact length, rising.
    pub lengths: Vec<LengthRow>,
    /// Strings that came after the limit on distinct lengths was reached.
    #[serde(default)]
    pub length_ranges: Vec<LengthRow<Span>>,
    /// Concatenations by the lengths of their operands.
    pub concats: Vec<ConcatRow>,
    /// Calls from the wrong thread.
    pub discarded: Discarded,
    /// Flattened ropes by length and depth.
    #[serde(default)]
    pub flattens: Vec<FlattenRow>,
    /// Slices and copied substrings by their length and their parent's.
    #[serde(default)]
    pub slices: Vec<SliceRow>,
    /// Strings by script stack. Empty if the engine gave no stack source.
    #[serde(default)]
    pub sites: Sites,
    /// Lines that copied one string over and over.
    #[serde(default)]
    pub copying: Vec<CopyRow>,
    /// The stretches between marks, by name.
    #[serde(default)]
    pub phases: Vec<Phase>,
    /// Strings over time. Merged profiles have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeline: Option<Timeline>,
    /// Live bytes, if they were tracked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub live: Option<Live>,
    /// Duplicates, if they were tracked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duplicates: Option<Duplicates>,
}

/// What was profiled, and how.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Meta {
    /// The engine and its version. Several are joined with ` + `.
    pub engine: String,
    /// The profiler and its version.
    #[serde(default)]
    pub profiler: String,
    /// False in a checkpoint.
    pub complete: bool,
    /// What stopped the run early, such as `SIGINT`. Empty if nothing did.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub interrupted_by: String,
    /// How many runs were merged.
    #[serde(default = "one")]
    pub runs: u64,
    /// How long the runs took together.
    #[serde(default)]
    pub duration_us: u64,
    /// The mean gap between samples; the largest of them in a merged profile.
    #[serde(default)]
    pub sample_bytes: u64,
    /// Whether a table reached its limit, so that some detail is in "other" rows.
    #[serde(default)]
    pub folded: bool,
}

impl Meta {
    /// Whether the script would have gone on to make more strings.
    pub fn is_cut_short(&self) -> bool {
        !self.complete || !self.interrupted_by.is_empty()
    }
}

fn one() -> u64 {
    1
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// A saturating sum.
pub fn sum(counts: impl IntoIterator<Item = u64>) -> u64 {
    counts.into_iter().fold(0, u64::saturating_add)
}
