//! One process's profile from `start` to the dump: its file, its checkpoints and its report.

use super::output::Output;
use super::settings::{ReportMode, Settings};
use super::{os, threads};
use crate::profile::{Discarded, Merger, Profile, Row, Timeline, Totals, sum};
use crate::report::{self, Rows};
use std::path::PathBuf;
use std::time::Instant;

/// Enough of a profile to tell whether anything has happened since.
type Progress = (Totals, Discarded, [u64; 4]);

pub struct Session {
    pub settings: Settings,
    /// The working directory at the first `start`.
    pub base: PathBuf,
    pub epoch: Instant,
    pub engine: String,
    /// Whether this process is a fork of the one that started profiling.
    pub forked: bool,
    pub stage: Stage,
    pub output: Option<Output>,
    /// The threads that have called `start` and not yet ended.
    pub attached: usize,
    pub checkpoint_thread: Option<std::thread::JoinHandle<()>>,
    checkpointed: Option<Progress>,
    write_has_failed: bool,
}

#[derive(PartialEq)]
pub enum Stage {
    /// Nothing is written: `start` has not been called, or a forked child has recorded nothing.
    Idle,
    Recording,
    /// The last dump is due. This is what cut the run short, or empty.
    Ending(String),
    Finished,
}

impl Session {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            base: std::env::current_dir().unwrap_or_default(),
            epoch: Instant::now(),
            engine: String::new(),
            forked: false,
            stage: Stage::Idle,
            output: None,
            attached: 0,
            checkpoint_thread: None,
            checkpointed: None,
            write_has_failed: false,
        }
    }

    pub fn claim_output(&mut self) {
        if self.output.is_none() {
            self.output = self
                .settings
                .output
                .as_ref()
                .map(|pattern| Output::claim(pattern, &self.base, self.forked));
        }
    }

    pub fn wants_checkpoints(&self) -> bool {
        self.stage == Stage::Recording
            && self.settings.checkpoint
            && self.output.as_ref().is_some_and(|output| output.takes_checkpoints)
    }

    /// In a forked child, leaves the file and the counts to the parent.
    pub fn become_child(&mut self) {
        threads::profilers().for_each(|profiler| profiler.suspend());
        threads::nobody().suspend();
        self.output = None;
        (self.forked, self.epoch, self.checkpointed) = (true, Instant::now(), None);
        self.write_has_failed = false;
        // The thread is the parent's, and must not even be detached here.
        std::mem::forget(self.checkpoint_thread.take());
        self.stage = Stage::Idle;
    }

    pub fn snapshot(&self) -> Profile {
        let mut merger = Merger::default();
        let mut timeline = Timeline::default();
        // A child that has recorded nothing yet has no profiler, but still a valid profile.
        merger.add(crate::StringProfiler::empty_profile(&self.settings.options));
        for (profiler, thread) in
            threads::profilers().filter(|profiler| !profiler.is_suspended()).zip(0..)
        {
            let mut profile = profiler.unsorted_snapshot();
            profile.timeline.take().into_iter().for_each(|own| timeline.overlay(own, thread));
            merger.add(profile);
        }
        let mut profile = merger.finish();
        if !threads::nobody().is_suspended() {
            profile.discarded.add(&threads::nobody().discarded());
        }
        profile.timeline = Some(timeline).filter(|timeline| timeline.interval_us > 0);
        profile.meta.engine.clone_from(&self.engine);
        // The threads were merged as runs are, but are one.
        profile.meta.runs = 1;
        profile.live.iter_mut().for_each(|live| live.runs = 1);
        profile.duplicates.iter_mut().for_each(|duplicates| duplicates.runs = 1);
        profile.meta.duration_us = self.epoch.elapsed().as_micros() as u64;
        profile
    }

    /// Saves the profile so far, unless nothing has changed.
    pub fn checkpoint(&mut self) {
        let mut profile = self.snapshot();
        let marks = sum(profile.phases.iter().map(|phase| phase.count));
        let live = profile.live.as_ref().map_or(0, |live| live.unfreed_bytes);
        let rest = [marks, live, profile.all_flattens().count, profile.all_slices().count];
        let progress = Some((profile.totals.clone(), profile.discarded.clone(), rest));
        // An incomplete snapshot lacks a thread's detail, and would replace a better file.
        if progress != self.checkpointed
            && std::mem::take(&mut profile.meta.complete)
            && self.save(&profile)
        {
            self.checkpointed = progress;
        }
    }

    /// Saves the profile and prints the report, as the settings say.
    pub fn dump(&mut self, interrupted_by: &str) {
        let mut profile = self.snapshot();
        profile.meta.interrupted_by = interrupted_by.into();
        let saved = self.save(&profile);
        let rows = match self.settings.report {
            ReportMode::Off => return,
            ReportMode::Top => Rows::Top,
            ReportMode::All => Rows::All,
        };
        let mut text = report::text(&profile, rows);
        if let Some(output) = self.output.as_ref().filter(|_| saved) {
            let here = std::env::current_dir().unwrap_or_default();
            text +=
                &report::saved_to(output.path.strip_prefix(here).unwrap_or(&output.path), &profile);
        }
        print(&text);
    }

    /// Makes the last dump, if it is due.
    pub fn end(&mut self) {
        if let Stage::Ending(interrupted_by) = &mut self.stage {
            let interrupted_by = std::mem::take(interrupted_by);
            self.stage = Stage::Finished;
            self.dump(&interrupted_by);
        }
    }

    /// A failure is told once, however often it repeats.
    fn save(&mut self, profile: &Profile) -> bool {
        let Some(output) = &self.output else { return false };
        let saved = profile.save(&output.path);
        if let Err(error) = &saved
            && !std::mem::replace(&mut self.write_has_failed, true)
        {
            warn(&format!("cannot write {}: {error}", output.path.display()));
        }
        saved.is_ok()
    }
}

pub fn warn(message: &str) {
    print(&format!("strprof: {}\n", report::escape(message)));
}

/// Standard error may be closed, and that is no concern of the host's.
pub fn print(text: &str) {
    _ = os::without_write_signals(|| os::write_stderr(text.as_bytes()));
}
