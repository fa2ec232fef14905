//! The events that take a lock or read the stack: those that are sampled, long, or followed for
//! life. Nothing here unwinds into the engine.

#![allow(improper_ctypes_definitions)]

use super::StringProfiler;
use super::block::Made;
use super::memory::duplicates::Duplicates;
use super::memory::live::Live;
use super::memory::pins::Occasion;
use super::owner::own_token;
use super::runtime_log::{self, Followed, RuntimeLog};
use super::stacks::accounts::{Account, Place};
use super::stacks::tree::{FrameId, Line, MAX_FRAMES};
use super::storage::lock::Guard;
use super::thread_log::{Call, ThreadLog};
use crate::event::kinds::SUBSTRING;
use crate::fault::{contain, guard};
use crate::profile::Cause;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Enough frames to reach the script line behind a builtin and its helpers.
const LINE_FRAMES: usize = 8;

/// An event that was sampled.
#[derive(Clone, Copy)]
struct Chosen {
    line: Line,
    account: Account,
    probability: f64,
}

impl StringProfiler {
    #[inline(never)]
    pub(super) extern "C" fn attend(&self, log: &ThreadLog, made: &Made<'_>) {
        // What has panicked once would again, and each time say so.
        if self.recording.has_panicked.load(Ordering::Relaxed) {
            return;
        }
        let attended = contain(|| {
            let is_due = log.counts.clock.get() > log.sample_due.get();
            let chosen = if is_due { self.sample(log, made) } else { None };
            if chosen.is_some() || made.length >= self.runtime.followed_length.get() {
                self.follow_descent(log, made, chosen);
            }
            if self.tracks_lifetimes {
                self.follow_life(log, made, chosen);
            }
        });
        attended.unwrap_or_else(|| self.recording.has_panicked.store(true, Ordering::Relaxed));
    }

    #[inline(never)]
    fn sample(&self, log: &ThreadLog, made: &Made<'_>) -> Option<Chosen> {
        let bytes = if made.cause == Cause::Append { 0 } else { made.bytes };
        let probability = log.choose(bytes, self.runtime.has_stack())?;
        let place = (self.place(log), &self.recording.tree);
        let account = log.samples.lock().accounts.charge(place, made.cause, bytes, probability);
        Some(Chosen { line: place.0.line, account, probability })
    }

    fn place(&self, log: &ThreadLog) -> Place {
        self.read_stack(log, MAX_FRAMES, |frames| Place {
            line: Line::of(frames),
            stack: self.recording.tree.lock().stack(frames),
        })
    }

    #[inline(never)]
    fn line(&self, log: &ThreadLog, chosen: Option<Chosen>) -> Line {
        chosen.map_or_else(|| self.read_stack(log, LINE_FRAMES, Line::of), |chosen| chosen.line)
    }

    /// If the callbacks are in use, the event comes from one of them, and gets no stack.
    fn read_stack<T>(
        &self,
        log: &ThreadLog,
        depth: usize,
        then: impl FnOnce(&[FrameId]) -> T,
    ) -> T {
        let (Some(mut callbacks), Some(mut walker)) =
            (self.runtime.callbacks.try_lock(), log.walker.try_lock())
        else {
            return then(&[]);
        };
        let generation = &self.runtime.frame_generation;
        if generation.get() == 0 {
            generation.set(self.recording.new_frame_generation());
        }
        then(walker.walk(depth, generation.get(), &self.recording.tree, |stack| {
            runtime_log::call(&mut callbacks.stack_source, |source| source(stack));
        }))
    }

    #[inline(always)]
    fn followed(&self) -> Guard<'_, Followed> {
        self.runtime.lock(self.recording.forks.get())
    }

    #[inline(never)]
    fn follow_descent(&self, log: &ThreadLog, made: &Made<'_>, chosen: Option<Chosen>) {
        let (floor, limit) = (self.runtime.followed_length.get(), self.recording.remembered());
        let origin = made.origin;
        let parent_length = if origin.kind == SUBSTRING { origin.length } else { origin.units };
        let step = match chosen {
            _ if made.length >= floor => {
                self.followed().descent.observe(made, log.counts.appended.get(), limit)
            }
            Some(chosen) if origin.source != 0 && parent_length as u64 >= floor => {
                self.followed().descent.observe_piece(made, chosen.probability.recip())
            }
            _ => None,
        };
        let (Some(step), Some(chars)) = (step, made.chars) else { return };
        let by = (self.line(log, chosen), made.cause);
        let (runs, charges) = (&mut self.followed().runs, &mut log.samples.lock().copying);
        if runs.judge((step, chars.bytes()), by, 4 * limit, charges) && by.1 == Cause::Flatten {
            self.runtime.builder_length.set(made.length / 2);
        }
    }

    /// A line keeps flattening, and this is the first long rope since it last did.
    #[cold]
    pub(super) extern "C" fn note_builder(&self, log: &ThreadLog) {
        self.runtime.builder_length.set(u64::MAX);
        contain(|| {
            let line = self.line(log, None);
            self.followed().runs.builder = Some(line.without_builtin());
        });
    }

    #[inline(always)]
    fn follow_life(&self, log: &ThreadLog, made: &Made<'_>, chosen: Option<Chosen>) {
        let (options, forks) = (&self.recording.options, self.recording.forks.get());
        let mut guard = self.followed();
        let followed = &mut *guard;
        if std::mem::replace(&mut followed.thread, own_token()) == 0 {
            drop(guard);
            let key = Arc::as_ptr(&self.runtime).addr();
            _ = self.recording.runtimes.lock().0.replace(key, self.runtime.clone());
            return self.follow_first_life(log, made, chosen);
        }
        let grains = (options.finds_duplicates())
            .then(|| followed.duplicates.get_or_make(|| Duplicates::new(options.show_contents)))
            .and_then(|duplicates| duplicates?.observe(made));
        let (mut is_pinning, mut is_survey_due, mut is_new_peak) = (false, false, false);
        if options.live
            && made.block.id != 0
            && let Some(live) = followed.live.get_or_make(Live::default)
        {
            match made.cause {
                Cause::Append => live.grown(made),
                _ => live.made(made, chosen.map(|chosen| (chosen.account, chosen.probability))),
            }
            is_pinning = made.cause == Cause::Slice && live.could_be_pinned(made.origin.parent);
            (is_survey_due, is_new_peak) = (live.pins.is_due_at(live.level), live.has_new_peak());
            self.note_level(Some(log), live.level, &mut followed.published_bytes);
        }
        drop(guard);

        if is_pinning || grains.is_some() {
            let line = self.line(log, chosen);
            let followed = &mut *self.followed();
            if let Some(live) = followed.live.get_mut().filter(|_| is_pinning) {
                live.sliced(made, line);
            }
            if let Some((all, grains)) = followed.duplicates.get_mut().zip(grains) {
                all.charge(grains, line);
            }
        }
        if is_new_peak {
            self.runtime.measure_heap(forks);
        }
        if is_survey_due {
            self.runtime.survey_pins(Occasion::Growth, forks);
        }
    }

    #[cold]
    fn follow_first_life(&self, log: &ThreadLog, made: &Made<'_>, chosen: Option<Chosen>) {
        self.follow_life(log, made, chosen);
    }

    /// Passes a runtime's level on to the timeline, and now and then to the sum of all runtimes.
    #[inline(always)]
    fn note_level(&self, log: Option<&ThreadLog>, level: u64, published: &mut u64) {
        if let Some([present, highest]) = log.map(|log| &log.live_bytes) {
            present.set(level);
            highest.set(highest.get().max(level));
        }
        if level.abs_diff(*published) > *published / 128 {
            self.recording.publish(std::mem::replace(published, level), level);
        }
    }

    /// Records that a block is being freed: a slice, before its parent is released. Any thread may
    /// call it. An id that was never given is ignored.
    #[inline(always)]
    pub fn record_freed(&self, id: usize) {
        if self.tracks_lifetimes {
            self.follow_free(id);
        }
    }

    #[inline(never)]
    extern "C" fn follow_free(&self, id: usize) {
        contain(|| {
            let log = self.log().filter(|log| log.owner.is_caller());
            // A thread's handle may be used for a string that another thread made.
            if !self.free_in(&self.runtime, id, log) && self.thread.is_some() {
                let runtimes = &self.recording.runtimes.lock().0;
                let mut others =
                    runtimes.values().filter(|other| !Arc::ptr_eq(other, &self.runtime));
                others.any(|other| self.free_in(other, id, None));
            }
        });
    }

    /// Returns whether the runtime knew the id. There is a `log` if the caller runs the runtime.
    #[inline(always)]
    fn free_in(&self, runtime: &RuntimeLog, id: usize, log: Option<&ThreadLog>) -> bool {
        let forks = self.recording.forks.get();
        let mut guard = runtime.lock_to_free(id, forks);
        let is_survey_due =
            |live: &mut Live| !live.has_ended && live.pins.is_due_before_freeing(id);
        if log.is_some() && guard.live.get_mut().is_some_and(is_survey_due) {
            drop(guard);
            runtime.survey_pins(Occasion::Release, forks);
            guard = runtime.lock(forks);
        }
        let followed = &mut *guard;
        let was_known = followed.duplicates.get_mut().is_some_and(|all| all.freed(id));
        let Some(live) = followed.live.get_mut() else { return was_known };
        let Some(death) = live.freed(id) else { return was_known };
        if let Some(log) = log {
            log.counts.other_changes.increment();
            death.inspect(|&(length, age)| log.histograms.count_lifetime(length, age));
        }
        self.note_level(log, live.level, &mut followed.published_bytes);
        true
    }

    /// Records that a collector has moved a block whose id is its address.
    pub fn record_moved(&self, from: usize, to: usize) {
        contain(|| {
            let followed = &mut *self.runtime.lock_to_free(from, self.recording.forks.get());
            followed.descent.moved(from, to);
            followed.live.get_mut().into_iter().for_each(|live| live.moved(from, to));
            followed.duplicates.get_mut().into_iter().for_each(|all| all.moved(from, to));
        });
    }

    /// Records that a concatenation gave the rope whose top node is `id`. The `operands` are ids
    /// too, or 0. With this, live tracking tells what becomes of ropes.
    pub fn record_rope(&self, id: usize, operands: [usize; 2]) {
        if self.tracks_lifetimes && self.admit(Call::Other).is_some() {
            contain(|| self.followed().live.get_mut().map(|live| live.rope_made(id, operands)));
        }
    }

    /// Records that the script is over and the engine is about to be torn down. Without it, or if
    /// more strings follow, the end is when the profile is taken.
    pub fn record_script_end(&self) {
        let Some(log) = self.recording.options.live.then(|| self.own_log(Call::Other)).flatten()
        else {
            return;
        };
        contain(|| {
            log.tick(&mut log.samples.lock());
            if self.followed().live.get_mut().is_some_and(Live::script_ended) {
                self.runtime.survey_pins(Occasion::End, self.recording.forks.get());
            }
        });
    }

    /// Takes a sample of time, if one is due. Call it at each call, return and loop of the script.
    #[inline(always)]
    pub fn poll_time(&self) {
        if self.time_flag().load(Ordering::Relaxed) {
            self.sample_time();
        }
    }

    #[inline(always)]
    pub(crate) fn time_flag(&self) -> &AtomicBool {
        &self.runtime.alarm.flag
    }

    #[cold]
    extern "C" fn sample_time(&self) {
        // Time alone is no reason for a forked child to have a profile.
        if self.log().is_some_and(|log| log.is_inherited() || !log.owner.is_caller()) {
            return;
        }
        guard(|| {
            let (raised_us, log) = (self.runtime.alarm.take()?, self.own_log(Call::Other)?);
            let spent = log.samples.lock().stopwatch.lap(raised_us, self.recording.now_us());
            if let Some(spent) = spent.filter(|_| log.owner.may_record()) {
                let place = (self.place(log), &self.recording.tree);
                log.samples.lock().accounts.charge_time(place, spent);
                log.counts.other_changes.increment();
            }
            self.recording.hooks.as_ref().map(|hooks| (hooks.set_alarm)(self.runtime.clone()))
        });
    }
}
