//! What a profiler is asked to record.

/// What a profiler records beyond its histograms.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The mean bytes between two stack samples. 0 attributes every string.
    pub sample_bytes: u64,
    /// Sample CPU time, if the engine polls for it. A private profiler never does.
    pub time: bool,
    /// Track live bytes, and strings that only slices keep alive.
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
            time: true,
            live: false,
            duplicates: false,
            show_contents: false,
        }
    }
}

impl Options {
    pub(super) fn tracks_lifetimes(&self) -> bool {
        self.live || self.finds_duplicates()
    }

    pub(super) fn finds_duplicates(&self) -> bool {
        self.duplicates || self.show_contents
    }
}
