//! Live bytes and duplicates. Peaks cannot be added, so merging keeps the highest of each.

use super::{Profile, Site, Span, is_default, one, require, rows};
use serde::{Deserialize, Serialize};

/// The memory that strings held at once: their real size if [`Meta::has_real_sizes`], and otherwise
/// only their characters.
///
/// [`Meta::has_real_sizes`]: super::Meta::has_real_sizes
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Live {
    /// The most that one runtime held.
    pub peak_bytes: u64,
    /// The highest estimate, if it was taken for chance. It could also have been a brief spike.
    #[serde(skip_serializing_if = "is_default")]
    pub highest_bytes: u64,
    /// That runtime's whole heap at the time, where the engine can say.
    #[serde(skip_serializing_if = "is_default")]
    pub heap_bytes: u64,
    /// The most that all runtimes of one run held together: to within a hundredth, unless `estimated`.
    #[serde(skip_serializing_if = "is_default")]
    pub together_bytes: u64,
    /// Bytes that could not be followed for want of memory. The figures are low by at most this.
    #[serde(skip_serializing_if = "is_default")]
    pub untracked_bytes: u64,
    /// Those alive when the script ended, before the engine was torn down.
    pub end_bytes: u64,
    /// Those still alive when the profile was taken.
    pub unfreed_bytes: u64,
    /// How many runtimes these figures come from.
    #[serde(default = "one")]
    pub parts: u64,
    /// How many of the profile's runs tracked live bytes.
    #[serde(default = "one")]
    pub runs: u64,
    /// Whether only sampled blocks were followed, in any run, so that all of these are estimates.
    pub estimated: bool,
    /// Whether the engine reported no string's id, so that nothing could be tracked.
    pub unreported: bool,
    /// Whether, in any run, it could not be told which strings only slices keep alive.
    #[serde(skip_serializing_if = "is_default")]
    pub pins_unknown: bool,
    /// The same by length.
    pub lengths: Vec<LiveRow>,
    /// The same by what the blocks hold.
    pub holdings: Vec<HeldRow>,
    /// Their characters by the width that they need. These are always estimates.
    #[serde(skip_serializing_if = "is_default")]
    pub needs: Vec<NeedRow>,
    /// Strings that only slices kept alive.
    pub pinned: Vec<PinnedRow>,
    /// Ropes that had not been flattened.
    #[serde(skip_serializing_if = "is_default")]
    pub ropes: Vec<RopeRow>,
    /// What held the strings at the end, where a heap snapshot was taken then.
    #[serde(skip_serializing_if = "is_default")]
    pub holders: Vec<HolderRow>,
}

impl Live {
    /// `highest_bytes`, if it is so far above the peak that a report gives both.
    pub fn possible_spike(&self) -> Option<u64> {
        Some(self.highest_bytes)
            .filter(|bytes| bytes.saturating_sub(self.peak_bytes) > self.peak_bytes / 20)
    }
}

/// The strings that one path from a root of the heap held.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct HolderRow {
    /// The line that made most of them, or the holder itself if that is not known.
    pub site: Site,
    /// The path.
    pub held_by: Vec<String>,
    /// Their size.
    pub bytes: u64,
}

/// The ropes of one line or holder, when they took the most.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RopeRow {
    /// The line that made most of the nodes, or else the holder.
    pub site: Site,
    /// The path from a root of the heap to the ropes, if a heap snapshot showed it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub held_by: Vec<String>,
    /// Their nodes.
    pub nodes: u64,
    /// The size of those, and of the strings that only they held.
    pub bytes: u64,
    /// What they would take as flat strings, at most.
    pub text_bytes: u64,
}

/// The live bytes of one range of lengths.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct LiveRow {
    /// The lengths.
    pub length: Span,
    /// Alive at the peak.
    pub peak_bytes: u64,
    /// Alive when the script ended.
    pub end_bytes: u64,
}

/// What a block holds.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Holding {
    /// A string of one byte a unit.
    #[default]
    Latin1,
    /// A string of two bytes a unit that needs them.
    Utf16,
    /// A string of two bytes a unit that would fit Latin-1.
    Widened,
    /// A string in UTF-8.
    Utf8,
    /// A slice, or another string that owns no characters.
    Slice,
    /// A node of a rope.
    RopeNode,
    /// A copy in another encoding that the host has not given back.
    Conversion,
}

impl Holding {
    pub(crate) const ALL: [Self; 7] = {
        use Holding::*;
        [Latin1, Utf16, Widened, Utf8, Slice, RopeNode, Conversion]
    };
}

/// The live blocks of one kind.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct HeldRow {
    /// The kind.
    pub holding: Holding,
    /// How many were alive at the peak.
    pub peak_blocks: u64,
    /// Their size.
    pub peak_bytes: u64,
    /// The part of it that was characters.
    pub peak_chars: u64,
    /// The size of those alive when the script ended.
    pub end_bytes: u64,
}

/// The widest character of a string.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Width {
    /// Below 0x80.
    #[default]
    Ascii,
    /// Below 0x100.
    Latin1,
    /// In the Basic Multilingual Plane, so one unit of UTF-16.
    Bmp,
    /// Past that, as most emoji are.
    Astral,
}

impl Width {
    pub(crate) const ALL: [Self; 4] = [Self::Ascii, Self::Latin1, Self::Bmp, Self::Astral];
}

/// The characters of the live strings that need one width.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct NeedRow {
    /// The width.
    pub need: Width,
    /// Their bytes as stored, at the peak.
    pub peak_chars: u64,
    /// The same when the script ended.
    pub end_chars: u64,
}

/// The strings of one length that were freed at one age, before the script ended.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct LifetimeRow {
    /// Their length.
    pub length: Span,
    /// The bytes that their runtime allocated for strings while they lived.
    pub age: Span,
    /// How many there were.
    pub strings: u64,
}

/// The strings that one line's slices kept alive, when there were most.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PinnedRow {
    /// The line that took the slices. From a heap snapshot it is the line that made the parents, or
    /// else the holder.
    pub site: Site,
    /// The path from a root of the heap to the slices, if a heap snapshot showed it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub held_by: Vec<String>,
    /// The parents' bytes.
    pub bytes: u64,
    /// How many parents there were.
    pub parents: u64,
    /// The bytes of them that the slices covered. A heap snapshot does not tell.
    #[serde(default, skip_serializing_if = "is_default")]
    pub slice_bytes: Option<u64>,
}

/// Strings that were made while an equal one was alive.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Duplicates {
    /// How many were made.
    pub strings: u64,
    /// Their size: the allocation that interning would save.
    pub bytes: u64,
    /// The most bytes that one runtime held in surplus copies: the memory that it would save.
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
#[non_exhaustive]
pub struct DuplicateRow {
    /// The line, or else the holder.
    pub site: Site,
    /// The path from a root of the heap to the surplus copies, if a heap snapshot showed it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub held_by: Vec<String>,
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
#[non_exhaustive]
pub struct DuplicateValue {
    /// Its first characters.
    pub preview: String,
    /// The bytes of one copy.
    pub bytes: u64,
    /// The most copies that were alive at once.
    pub copies: u64,
}

rows! {
    Live {
        sum(end_bytes unfreed_bytes untracked_bytes parts runs)
        max(peak_bytes highest_bytes heap_bytes together_bytes estimated pins_unknown)
        min(unreported)
        tables(lengths holdings needs pinned ropes holders)
    }
    LiveRow { key(length) sum(end_bytes) max(peak_bytes) }
    HeldRow { key(holding) sum(end_bytes) max(peak_blocks peak_bytes peak_chars) }
    NeedRow { key(need) sum(end_chars) max(peak_chars) }
    LifetimeRow { key(length age) sum(strings) }
    PinnedRow { sites(site) key(held_by) max(bytes parents slice_bytes) }
    RopeRow { sites(site) key(held_by) max(nodes bytes text_bytes) }
    HolderRow { sites(site) key(held_by) sum(bytes) }
    Duplicates { sum(strings bytes untracked_bytes runs) max(peak_bytes) tables(lines values) }
    DuplicateRow { sites(site) key(held_by builtin) sum(bytes) max(peak_bytes largest_bytes) }
    DuplicateValue { key(preview bytes) max(copies) }
}

pub(super) fn validate(profile: &Profile) -> Result<(), String> {
    let Some(live) = &profile.live else { return Ok(()) };
    require(live.parts > 0, || "live.parts is 0".into())?;
    require(live.parts > 1 || live.end_bytes <= live.peak_bytes, || {
        "live.end_bytes is more than live.peak_bytes".into()
    })
}
