//! Phases and the timeline.

use super::{Profile, Section, Site, is_default, require, rows, sum};
use serde::{Deserialize, Serialize};

/// All the stretches that began with a mark of one name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Phase {
    /// The mark's name.
    pub name: String,
    /// How many stretches there were.
    pub count: u64,
    /// When the first began.
    pub first_us: u64,
    /// How long they took together.
    pub duration_us: u64,
    /// The strings made in them.
    pub strings: u64,
    /// Their bytes.
    pub bytes: u64,
    /// The longest that one took.
    pub worst_duration_us: u64,
    /// The most strings made in one.
    pub worst_strings: u64,
    /// The most bytes made in one.
    pub worst_bytes: u64,
}

impl Phase {
    /// The name of a thread's stretch before its first mark.
    pub const UNMARKED: &str = "(before any mark)";
}

/// Strings over time, in equal intervals from the start of the run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Timeline {
    /// The length of an interval: a power of two, which grows with the run.
    pub interval_us: u64,
    /// One point per interval.
    pub points: Vec<TimelinePoint>,
    /// The first marks of each thread, in the order in which it set them.
    pub marks: Vec<Mark>,
}

/// One interval of a [`Timeline`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TimelinePoint {
    /// The strings made in it.
    #[serde(skip_serializing_if = "is_default")]
    pub strings: u64,
    /// Their bytes.
    #[serde(skip_serializing_if = "is_default")]
    pub bytes: u64,
    /// The most bytes that one runtime held in it.
    #[serde(skip_serializing_if = "is_default")]
    pub live_bytes: u64,
}

/// One mark, and the stretch that it began.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Mark {
    /// Its name.
    pub name: String,
    /// Which of the threads that ran at once set it, from 0.
    pub thread: u32,
    /// When.
    pub at_us: u64,
    /// How long until the thread's next mark, or its end.
    pub duration_us: u64,
}

impl Timeline {
    /// Doubles the interval.
    pub(crate) fn coarsen(&mut self) {
        self.interval_us *= 2;
        for index in 0..self.points.len() {
            let point = std::mem::take(&mut self.points[index]);
            super::Row::add(&mut self.points[index / 2], &point);
        }
        self.points.truncate(self.points.len().div_ceil(2));
    }

    /// Adds the timeline of another thread of the same run.
    pub(crate) fn overlay(&mut self, mut other: Self, thread: u32) {
        self.interval_us = self.interval_us.max(1);
        while self.interval_us < other.interval_us {
            self.coarsen();
        }
        while other.interval_us < self.interval_us {
            other.coarsen();
        }
        self.points.resize(self.points.len().max(other.points.len()), TimelinePoint::default());
        self.points
            .iter_mut()
            .zip(&other.points)
            .for_each(|(point, other)| super::Row::add(point, other));
        self.marks.extend(other.marks.into_iter().map(|mark| Mark { thread, ..mark }));
    }
}

rows! {
    Phase {
        key(name)
        sum(count duration_us strings bytes)
        max(worst_duration_us worst_strings worst_bytes)
        min(first_us)
    }
    TimelinePoint { sum(strings bytes) max(live_bytes) }
}

/// Runs have no time in common, so a sum has no timeline.
impl Section for Option<Timeline> {
    type Sum = ();

    fn add_to(self, (): &mut ()) {}

    fn from_sum((): ()) -> Self {
        None
    }

    fn since(self, _earlier: Self) -> Self {
        None
    }

    fn is_canonical(&self) -> bool {
        true
    }

    fn visit_sites(&mut self, _visit: &mut dyn FnMut(&mut Site)) {}
}

pub(super) fn validate(Profile { phases, timeline, totals, .. }: &Profile) -> Result<(), String> {
    require(
        sum(phases.iter().map(|phase| phase.strings)) <= totals.strings
            && sum(phases.iter().map(|phase| phase.bytes)) <= totals.bytes,
        || "the phases add up to more than the totals".into(),
    )?;
    require(timeline.iter().all(|timeline| timeline.interval_us > 0), || {
        "timeline.interval_us is 0".into()
    })
}
