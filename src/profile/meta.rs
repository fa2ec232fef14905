//! What was profiled, and how.

use super::{Section, Site, is_default, one, rows};
use crate::Columns;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// What was profiled, and how. Merging joins different texts with ` + `.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Meta {
    /// The engine and its version.
    pub engine: String,
    /// The engine's thresholds that were changed, such as `rope-left=32`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub engine_options: String,
    /// The profiler and its version.
    #[serde(default)]
    pub profiler: String,
    /// False in a checkpoint.
    pub complete: bool,
    /// What stopped the run early, such as `SIGINT`. Empty if nothing did.
    #[serde(default, skip_serializing_if = "is_default")]
    pub interrupted_by: String,
    /// Why a run that reached its end was no success, such as `exit status 1`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub failure: String,
    /// How many runs were merged.
    #[serde(default = "one")]
    pub runs: u64,
    /// How many of them were heap snapshots, which tell only what was alive at one moment.
    #[serde(default, skip_serializing_if = "is_default")]
    pub snapshots: u64,
    /// A random name for each run. The checkpoints of one process have the same.
    #[serde(default)]
    pub run_ids: BTreeSet<String>,
    /// The runs whose engine gave the real sizes of its blocks. The others count only characters.
    #[serde(default)]
    pub sized_runs: u64,
    /// The bytes of a string's block besides its characters and slack, if the engine states them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub header_bytes: u64,
    /// The multiple to which its allocator rounds sizes up, if it states that.
    #[serde(default, skip_serializing_if = "is_default")]
    pub align_bytes: u64,
    /// The bytes that follow the characters of a string of one byte a unit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub terminator_bytes: u64,
    /// How long the runs took together.
    #[serde(default)]
    pub duration_us: u64,
    /// Whether only samples were recorded, in any run, so that totals and histograms are estimates.
    #[serde(default)]
    pub sampled: bool,
    /// The mean gap between samples; the largest of them in a merged profile.
    #[serde(default)]
    pub sample_bytes: u64,
    /// The widest mean gap that was really used, if the engine began with narrower ones, or else 0.
    #[serde(default, skip_serializing_if = "is_default")]
    pub used_sample_bytes: u64,
    /// Whether a table reached its limit, so that some detail is in "other" rows.
    #[serde(default)]
    pub folded: bool,
}

impl Meta {
    /// Whether the script would have gone on to make more strings.
    pub fn is_cut_short(&self) -> bool {
        !self.complete || !self.interrupted_by.is_empty()
    }

    /// The mean gap between samples that errors follow from.
    #[doc(hidden)]
    pub fn gap(&self) -> u64 {
        if self.used_sample_bytes > 0 { self.used_sample_bytes } else { self.sample_bytes }
    }

    /// Whether it comes from heap snapshots alone.
    pub fn is_snapshot(&self) -> bool {
        self.snapshots >= self.runs.max(1)
    }

    /// Whether sizes are those that the engine's allocator counts, in every run.
    pub fn has_real_sizes(&self) -> bool {
        self.sized_runs >= self.runs.max(1)
    }
}

fn union(a: &str, b: &str) -> String {
    let names: BTreeSet<&str> =
        a.split(" + ").chain(b.split(" + ")).filter(|name| !name.is_empty()).collect();
    Vec::from_iter(names).join(" + ")
}

impl Section for Meta {
    type Sum = Option<Self>;

    fn add_to(self, sum: &mut Option<Self>) {
        let Some(mut other) = sum.take() else { return *sum = Some(self) };
        let is_known = self.used_sample_bytes.max(other.used_sample_bytes) > 0;
        let used_sample_bytes = if is_known { self.gap().max(other.gap()) } else { 0 };
        other.run_ids.extend(self.run_ids);
        *sum = Some(Self {
            engine: union(&self.engine, &other.engine),
            engine_options: union(&self.engine_options, &other.engine_options),
            profiler: union(&self.profiler, &other.profiler),
            complete: self.complete && other.complete,
            interrupted_by: union(&self.interrupted_by, &other.interrupted_by),
            failure: union(&self.failure, &other.failure),
            runs: self.runs.saturating_add(other.runs),
            snapshots: self.snapshots.saturating_add(other.snapshots),
            run_ids: other.run_ids,
            sized_runs: self.sized_runs.saturating_add(other.sized_runs),
            header_bytes: self.header_bytes.max(other.header_bytes),
            align_bytes: self.align_bytes.max(other.align_bytes),
            terminator_bytes: self.terminator_bytes.max(other.terminator_bytes),
            duration_us: self.duration_us.saturating_add(other.duration_us),
            sampled: self.sampled || other.sampled,
            sample_bytes: self.sample_bytes.max(other.sample_bytes),
            used_sample_bytes,
            folded: self.folded || other.folded,
        });
    }

    fn from_sum(sum: Option<Self>) -> Self {
        sum.unwrap_or_default()
    }

    fn since(self, earlier: Self) -> Self {
        Self { duration_us: self.duration_us.saturating_sub(earlier.duration_us), ..self }
    }

    fn is_canonical(&self) -> bool {
        true
    }

    fn visit_sites(&mut self, _visit: &mut dyn FnMut(&mut Site)) {}
}

/// A script that ran. The profile holds none of its text: the hash proves which file is the same.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Script {
    /// Its name, as sites have it.
    pub file: String,
    /// The XXH3 hash of its text, as 16 digits.
    pub hash: String,
    /// What the columns of its sites count.
    pub columns: Columns,
    /// The bundle whose source map led to this file, if any.
    #[serde(default, skip_serializing_if = "is_default")]
    pub bundle: String,
    /// Whether that map calls it third-party code.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ignored: bool,
    /// Whether its source map, if it has one, has been followed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub followed: bool,
}

rows! { Script { key(file hash columns bundle ignored followed) } }

impl super::Profile {
    /// The script of this name, unless several texts ran under it.
    pub fn script(&self, file: &str) -> Option<&Script> {
        let start = self.scripts.partition_point(|script| script.file.as_str() < file);
        let mut named = self.scripts[start..].iter().take_while(|script| script.file == file);
        named.next().filter(|first| named.all(|other| other.hash == first.hash))
    }
}

/// XXH3, which stays the same from release to release.
pub(crate) fn hash(bytes: &[u8]) -> u64 {
    twox_hash::XxHash3_64::oneshot(bytes)
}

/// A hash of `bytes` as 16 digits.
#[doc(hidden)]
pub fn fingerprint(bytes: &[u8]) -> String {
    format!("{:016x}", hash(bytes))
}
