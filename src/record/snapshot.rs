//! From a running profiler to a [`Profile`].

use super::pins::Occasion;
use super::{Amount, Options, StringProfiler, patiently};
use crate::profile::{Discarded, Meta, Profile};
use std::sync::atomic::{Ordering, fence};

impl StringProfiler {
    /// All that has been recorded. Any thread may call it at any time.
    pub fn snapshot(&self) -> Profile {
        self.unsorted_snapshot().into_canonical()
    }

    /// For a caller that merges it anyway.
    pub(crate) fn unsorted_snapshot(&self) -> Profile {
        let is_running = |live: &super::live::Live| !live.has_ended();
        if self.options.live
            && self.gate.is_mine()
            && self
                .try_detail()
                .is_some_and(|detail| detail.live.as_deref().is_some_and(is_running))
        {
            self.survey_pins(Occasion::End);
        }

        // The counters are read under the lock, so they hold every string that `detail` does.
        let mut detail = patiently(|| self.try_detail());
        let mut profile = Self::empty_profile(&self.options);
        profile.meta.complete = detail.is_some();
        profile.discarded = self.discarded();
        profile.totals.nul_strings = self.tally.nul_strings.get();
        fence(Ordering::Acquire);
        profile.totals.nul_chars = self.tally.nul_chars.get();
        profile.totals.empty_requests = self.tally.empty_requests.get();
        profile.totals.single_char_requests = self.tally.single_char_requests.get();
        self.histograms.fill(&mut profile);
        profile.totals.concats = profile.all_concats().count();
        profile.totals.max_length = profile.lengths.last().map_or(0, |row| row.length);
        if let Some(detail) = &detail {
            detail.sparse.fill(&mut profile);
        }
        let all = profile.all_lengths();
        (profile.totals.strings, profile.totals.bytes) = (all.strings(), all.bytes);
        if let Some(detail) = &mut detail {
            detail.fill(&mut profile, Amount { strings: all.strings(), bytes: all.bytes });
        }
        profile
    }

    pub(crate) fn empty_profile(options: &Options) -> Profile {
        let profiler = concat!("strprof ", env!("CARGO_PKG_VERSION")).into();
        let meta = Meta {
            profiler,
            complete: true,
            runs: 1,
            sample_bytes: options.sample_bytes,
            ..Meta::default()
        };
        Profile { meta, ..Profile::default() }
    }

    pub(crate) fn discarded(&self) -> Discarded {
        let [strings, concats, empty_requests, single_char_requests, other] =
            self.discarded.each_ref().map(|count| count.load(Ordering::Relaxed));
        Discarded { strings, concats, empty_requests, single_char_requests, other }
    }

    /// Starts a stretch, of which the owner can later take a profile by itself.
    ///
    /// ```
    /// use strprof::{StringProfiler, Text};
    ///
    /// let profiler = StringProfiler::new();
    /// profiler.record_string(Text::Utf8("warm-up"));
    /// let stretch = profiler.stretch();
    /// profiler.record_string(Text::Utf8("request"));
    /// assert_eq!(stretch.profile().totals.strings, 1);
    /// ```
    pub fn stretch(&self) -> Stretch<'_> {
        if self.is_owner() {
            let mut detail = self.detail();
            detail.begin_stretch(self.total());
            self.rearm(&detail);
        }
        Stretch { profiler: self, start: self.snapshot() }
    }
}

/// A part of one profiler's run: see [`StringProfiler::stretch`].
#[derive(Debug)]
pub struct Stretch<'a> {
    profiler: &'a StringProfiler,
    start: Profile,
}

impl Stretch<'_> {
    /// What has been recorded since the stretch began: the histograms, sites and `quadratic-copy`
    /// findings. Phases, the timeline, live bytes and duplicates belong to the whole run.
    pub fn profile(&self) -> Profile {
        self.profiler.snapshot().since(self.start.clone())
    }
}
