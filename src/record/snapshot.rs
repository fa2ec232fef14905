//! From running logs to a [`Profile`].

use super::StringProfiler;
use super::counts::totals::Amount;
use super::memory::pins::Occasion;
use super::owner::{Mode, thread_id};
use super::parts::Parts;
use super::recording::{Call, Recording};
use super::runtime_log::RuntimeLog;
use super::storage::lock::patiently;
use super::thread_log::ThreadLog;
use crate::profile::{self, Meta, Profile, Sample, Section, Timeline};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

impl Recording {
    /// All that has been recorded.
    pub(crate) fn snapshot(&self) -> Profile {
        self.snapshot_of(self.own_logs(), None, ())
    }

    /// The profile of these threads, and of one runtime or all. `run` tells it from other runs'.
    fn snapshot_of<'a>(
        &self,
        threads: impl Iterator<Item = &'a ThreadLog>,
        only: Option<&Arc<RuntimeLog>>,
        run: impl std::fmt::Debug,
    ) -> Profile {
        let (runtimes, mut parts) = match only {
            Some(runtime) => (vec![runtime.clone()], Parts::default()),
            None => self.all_runtimes(),
        };
        // Runtimes are read first, so that the threads have counted all that they hold.
        let mut luck = 0;
        for runtime in runtimes {
            let _reading = patiently(|| self.shared.reading.try_lock());
            let figures = runtime.read().and_then(|state| {
                let (part, peak) = (&state.strings.part, state.strings.peak());
                luck = self.shared.together.squared_luck(part, peak).saturating_add(luck);
                self.figures(&state.strings)
            });
            if let Some((sections, samples)) = figures {
                parts.add(sections, samples);
            }
        }
        let together = only.is_none().then(|| self.shared.together.most(luck));
        let (mut timeline, mut complete) = (Timeline::default(), true);
        for (log, thread) in threads.zip(0..) {
            let (mut sections, samples) = self.read_thread(log);
            complete &= sections.meta.complete;
            if let Some(own) = sections.timeline.take() {
                timeline.overlay(own, thread);
            }
            parts.add(sections, samples);
        }

        let mut profile = parts.sections.finish();
        let tree = patiently(|| self.shared.tree.try_lock());
        let (complete, folded) = (complete && tree.is_some(), tree.iter().any(|tree| tree.folded));
        let has_stacks = self.shared.has_stacks.load(Relaxed);
        if let Some((sites, scripts)) =
            tree.filter(|_| has_stacks).map(|tree| (tree.sites(), tree.scripts()))
        {
            let samples = parts.samples.into_values().collect();
            profile.sites = profile::Sites { samples, ..sites }.into_canonical();
            profile.scripts = profile::Row::grouped(scripts);
        }
        profile.timeline = Some(timeline).filter(|timeline| timeline.interval_us > 0);
        self.describe(&mut profile, together);
        profile.discarded = self.discarded();
        let run = format!("{run:?} {:?} {}", self.began, std::process::id());
        profile.meta = Meta {
            profiler: concat!("strprof ", env!("CARGO_PKG_VERSION")).into(),
            complete,
            runs: 1,
            run_ids: [profile::fingerprint(run.as_bytes())].into(),
            sized_runs: profile.meta.sized_runs.min(1),
            sampled: self.mode == Mode::Sampled,
            header_bytes: self.shared.header_bytes.get(),
            align_bytes: self.shared.align_bytes.get(),
            terminator_bytes: self.shared.terminator_bytes.get(),
            duration_us: self.now_us(),
            sample_bytes: self.options.sample_bytes,
            used_sample_bytes: self.shared.used_sample_bytes.load(Relaxed),
            folded: folded || profile.meta.folded,
            ..Meta::default()
        };
        debug_assert!(profile.sites.is_canonical());
        profile
    }

    /// The parts were merged as runs are, but are one run. An option that is on has its section.
    fn describe(&self, profile: &mut Profile, together: Option<u64>) {
        if self.options.live {
            let nothing = || profile::Live { parts: 1, unreported: true, ..Default::default() };
            profile.live.get_or_insert_with(nothing);
        }
        if let Some(live) = &mut profile.live {
            live.runs = 1;
            let peak = live.peak_bytes;
            if let Some(together) = together.filter(|_| live.parts > 1) {
                live.together_bytes = together.max(peak);
            }
            // An estimated peak is known best at the end.
            for point in profile.timeline.iter_mut().flat_map(|timeline| &mut timeline.points) {
                point.live_bytes = point.live_bytes.min(peak);
            }
        }
        if self.options.finds_duplicates() {
            profile.duplicates.get_or_insert_default().runs = 1;
        }
    }

    fn all_runtimes(&self) -> (Vec<Arc<RuntimeLog>>, Parts) {
        let runtimes = patiently(|| self.shared.runtimes.try_lock());
        runtimes
            .map(|all| (all.open.values().cloned().collect(), all.closed.clone()))
            .unwrap_or_default()
    }

    /// Brings up to date what only the thread that runs a runtime can find out.
    pub(crate) fn survey_own_runtimes(&self) {
        let runtimes = patiently(|| self.shared.runtimes.try_lock());
        for runtime in runtimes.map_or(Vec::new(), |all| all.open.values().cloned().collect()) {
            if runtime.read().is_some_and(|state| {
                state.strings.thread == thread_id()
                    && state.strings.live.get().is_some_and(|live| !live.has_ended())
            }) {
                runtime.survey_pins(Occasion::End);
            }
        }
    }

    fn read_thread(&self, log: &ThreadLog) -> (Profile, Vec<Sample>) {
        let _reading = patiently(|| self.shared.reading.try_lock());
        // The counters are read under the lock, so they hold every event that the samples do.
        let samples = patiently(|| log.samples.try_lock());
        let mut profile = Profile {
            format: Default::default(),
            version: Default::default(),
            meta: Meta { complete: samples.is_some(), ..Meta::default() },
            totals: log.counts.totals(),
            lengths: log.histograms.lengths(),
            concats: log.histograms.concat_rows(),
            flattens: log.histograms.flattens(),
            rope_depths: log.histograms.rope_depths(),
            slices: log.histograms.slices(),
            lifetimes: log.histograms.lifetimes(),
            ropes: log.counts.ropes(),
            interning: log.counts.interning(),
            // Filled in below.
            length_ranges: Vec::new(),
            copying: Vec::new(),
            phases: Vec::new(),
            timeline: None,
            // The runtimes' and the recording's.
            discarded: Default::default(),
            live: None,
            duplicates: None,
            sites: Default::default(),
            scripts: Vec::new(),
        };
        profile.totals.max_length = profile.lengths.last().map_or(0, |row| row.length);
        if let Some(samples) = &samples {
            samples.long_lengths.fill(&mut profile);
        }
        let (all, concats) = (profile.all_lengths(), profile.all_concats().count());
        let totals = &mut profile.totals;
        (totals.strings, totals.bytes, totals.concats) = (all.strings(), all.bytes, concats);
        totals.allocations = totals.strings + totals.rope_nodes + totals.conversions;
        profile.meta.sized_runs = (totals.allocated_bytes > 0).into();
        totals.allocated_bytes = totals.allocated_bytes.max(totals.bytes + totals.converted_bytes);

        let Some(samples) = samples else { return (profile, Vec::new()) };
        let mut amounts = log.counts.amounts();
        amounts.strings = Amount { count: totals.strings, bytes: totals.bytes };
        amounts.rope_nodes = totals.rope_nodes;
        amounts.conversions = Amount { count: totals.conversions, bytes: totals.converted_bytes };
        samples.phases.fill(&mut profile, amounts.strings, log.highest_live_bytes.get());
        let tree = patiently(|| self.shared.tree.try_lock());
        profile.copying = tree.map(|tree| samples.copying.rows(&tree)).unwrap_or_default();
        (profile, samples.accounts.samples(amounts).collect())
    }
}

impl StringProfiler {
    /// All that has been recorded. Any thread may call it at any time.
    pub fn snapshot(&self) -> Profile {
        self.snapshot_of(())
    }

    fn snapshot_of(&self, part: impl std::fmt::Debug) -> Profile {
        self.recording.survey_own_runtimes();
        let run = (Arc::as_ptr(&self.runtime), part);
        // The other logs of the process-wide profile are other profilers'.
        let is_own = |log: &&ThreadLog| self.is_private() || std::ptr::eq(*log, self.log.get());
        self.recording.snapshot_of(
            self.recording.own_logs().filter(is_own),
            Some(&self.runtime),
            run,
        )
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
        // What follows must not depend on what came before.
        if let Some(log) = self.own_log(Call::Other) {
            let samples = &mut *log.samples.lock();
            samples.accounts.settle(log.counts.amounts());
            samples.sampler.restart();
            log.rearm(samples);
            self.runtime.text_generation.set(0);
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
    /// What has been recorded since the stretch began: the histograms, sites and findings of
    /// copying. Phases, the timeline, live bytes and duplicates belong to the whole run.
    pub fn profile(&self) -> Profile {
        let start = (self.start.meta.duration_us, &self.start.totals);
        self.profiler.snapshot_of(start).since(self.start.clone())
    }
}
