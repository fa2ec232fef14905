//! [`Profile`]: what was recorded, as plain data. It knows neither the recorder nor any report.
//!
//! The field names are the keys of the profile file. Lengths are in UTF-16 code units, times in
//! microseconds, and counts saturate at `u64::MAX`.

mod by_line;
mod copying;
mod counts;
mod error;
mod file;
mod findings;
mod lines;
mod memory;
mod meta;
mod overlay;
mod section;
mod sites;
mod time;

pub(crate) use by_line::{ByLine, Line, weight_of};
pub use copying::{CopyRow, Shape};
#[doc(hidden)]
pub use counts::power_span;
pub(crate) use counts::{BUCKETS, EXACT, bucket, span};
pub use counts::{
    ConcatRow, DepthRow, Discarded, FlattenRow, Interning, Lean, LengthRow, Ropes, SliceRow, Span,
    Totals,
};
pub(crate) use error::error_of_bytes;
pub use file::{LoadError, MAX_FILE_BYTES};
#[doc(hidden)]
pub use findings::MIN_PASSING_ROPE_FACTOR;
pub use findings::{Copies, Evidence, Finding};
pub use lines::{Maker, SiteTotals};
pub use memory::{DuplicateRow, DuplicateValue, Duplicates};
pub use memory::{
    HeldRow, HolderRow, Holding, LifetimeRow, Live, LiveRow, NeedRow, PinnedRow, RopeRow, Width,
};
pub(crate) use meta::hash;
pub use meta::{Meta, Script, fingerprint};
pub(crate) use section::{Row, Section};
use section::{require, rows};
pub use sites::{Cause, Node, Rise, STRING_COST, Sample, Site, Sites, Weight};
pub use time::{Mark, Phase, Timeline, TimelinePoint};

use serde::{Deserialize, Serialize};

/// Declares [`Profile`] and [`Merger`] from the one list of sections. Each has a type that is a
/// [`Section`], and may name a function that validates it against the rest.
macro_rules! sections {
    ($($(#[$attribute:meta])* $name:ident: $type:ty $(where $validate:path)?,)*) => {
        /// The strings of one or more runs.
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        #[non_exhaustive]
        pub struct Profile {
            pub(crate) format: file::Format,
            pub(crate) version: file::Version,
            $($(#[$attribute])* pub $name: $type,)*
        }

        /// Adds up profiles one at a time, in memory that grows only with the distinct rows.
        ///
        /// The result is the same in any order. Counts are added, peaks keep the highest, no rows
        /// are folded, and timelines are dropped.
        #[derive(Clone, Default)]
        pub struct Merger {
            $($name: <$type as Section>::Sum,)*
        }

        impl Merger {
            /// Adds one profile.
            pub fn add(&mut self, profile: Profile) {
                $(profile.$name.add_to(&mut self.$name);)*
            }

            /// The sum, with its rows in their fixed order.
            pub fn finish(self) -> Profile {
                let (format, version) = Default::default();
                Profile { format, version, $($name: Section::from_sum(self.$name),)* }
            }
        }

        impl Profile {
            /// Checks that the figures agree, so that nothing after loading has to.
            fn validate(&self) -> Result<(), String> {
                $($($validate(self)?;)?)*
                Ok(())
            }

            fn is_canonical(&self) -> bool {
                true $(&& self.$name.is_canonical())*
            }

            fn sections_since(self, earlier: Self) -> Self {
                Self { $($name: self.$name.since(earlier.$name),)* ..self }
            }

            /// Changes every site, as a source map does. Rows whose sites become equal are added.
            pub fn map_sites(mut self, mut change: impl FnMut(&mut Site)) -> Self {
                $(self.$name.visit_sites(&mut change);)*
                self.into_canonical()
            }
        }
    };
}

sections! {
    /// What was profiled, and how.
    meta: Meta,
    /// The sums, which are exact unless the run was sampled.
    totals: Totals where counts::validate_totals,
    /// Strings by exact length, rising.
    lengths: Vec<LengthRow> where counts::validate_lengths,
    /// Strings that came after the limit on distinct lengths was reached.
    #[serde(default)]
    length_ranges: Vec<LengthRow<Span>>,
    /// Concatenations by the lengths of their operands.
    concats: Vec<ConcatRow> where counts::validate_ranges,
    /// Calls from the wrong thread.
    discarded: Discarded,
    /// Flattened ropes by length, depth and lean.
    #[serde(default)]
    flattens: Vec<FlattenRow>,
    /// Concatenations that made a rope, by the depths of their operands.
    #[serde(default, skip_serializing_if = "is_default")]
    rope_depths: Vec<DepthRow>,
    /// Slices and copied substrings by their length and their parent's.
    #[serde(default)]
    slices: Vec<SliceRow>,
    /// What ropes cost and spared, and what became of them.
    #[serde(default, skip_serializing_if = "is_default")]
    ropes: Ropes,
    /// Look-ups in the engine's table of interned strings.
    #[serde(default, skip_serializing_if = "is_default")]
    interning: Interning,
    /// Strings and time by script stack. Empty if the engine gave no stack source.
    #[serde(default)]
    sites: Sites where sites::validate,
    /// The scripts that ran, if the engine said.
    #[serde(default)]
    scripts: Vec<Script>,
    /// Lines that copied one text over and over.
    #[serde(default)]
    copying: Vec<CopyRow>,
    /// The stretches between marks, by name.
    #[serde(default)]
    phases: Vec<Phase> where time::validate,
    /// Strings over time. Merged profiles have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    timeline: Option<Timeline>,
    /// Live bytes, if they were tracked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    live: Option<Live> where memory::validate,
    /// How long freed strings had lived, if live bytes were tracked.
    #[serde(default, skip_serializing_if = "is_default")]
    lifetimes: Vec<LifetimeRow>,
    /// Duplicates, if they were tracked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    duplicates: Option<Duplicates>,
}

impl Profile {
    /// The sum of profiles, as [`Merger`] makes it.
    pub fn merge(profiles: impl IntoIterator<Item = Profile>) -> Profile {
        let mut merger = Merger::default();
        profiles.into_iter().for_each(|profile| merger.add(profile));
        merger.finish()
    }

    /// The same profile with its rows in their fixed order.
    pub(crate) fn into_canonical(mut self) -> Profile {
        let timeline = self.timeline.take();
        Profile { timeline, ..Profile::merge([self]) }
    }

    /// What was recorded after `earlier`, a snapshot of the same profiler. Peaks and phases have
    /// no such part, and are left out.
    pub(crate) fn since(mut self, earlier: Profile) -> Profile {
        let scripts = std::mem::take(&mut self.scripts);
        let mut since = Profile { scripts, phases: Vec::new(), ..self.sections_since(earlier) };
        let longest = since.length_rows().map(|row| row.length[1]).max().unwrap_or(0);
        since.totals.max_length = since.totals.max_length.min(longest);
        since
    }
}

fn one() -> u64 {
    1
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A saturating sum.
#[doc(hidden)]
pub fn sum(counts: impl IntoIterator<Item = u64>) -> u64 {
    counts.into_iter().fold(0, u64::saturating_add)
}
