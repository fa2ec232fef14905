//! What a profiler is asked to record.

use super::owner::Mode;

/// What a profiler records.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The mean bytes between two samples. 0 makes every string one.
    pub sample_bytes: u64,
    /// Record nothing but the samples, so that histograms and totals are estimates too. It is
    /// ignored with `live` or `duplicates`, which need every string.
    pub sampled: bool,
    /// Sample CPU time, if the engine polls for it. A private profiler never does.
    pub time: bool,
    /// Follow every block until it is freed, and not only the samples, so that live bytes are exact.
    pub live: bool,
    /// Track strings that are made while an equal one is alive.
    pub duplicates: bool,
    /// Keep previews of the worst duplicates. This puts string contents in the profile.
    pub show_contents: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            sample_bytes: 16 * 1024,
            sampled: false,
            time: true,
            live: false,
            duplicates: false,
            show_contents: false,
        }
    }
}

impl Options {
    /// The usual `sample_bytes` of a sampled recording.
    pub const SAMPLED_BYTES: u64 = 128 * 1024;

    pub(super) fn mode(&self) -> Mode {
        match (self.live || self.finds_duplicates(), self.sampled) {
            (true, _) => Mode::Following,
            (_, true) => Mode::Sampled,
            _ => Mode::Exact,
        }
    }

    pub(super) fn finds_duplicates(&self) -> bool {
        self.duplicates | self.show_contents
    }
}
