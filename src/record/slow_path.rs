//! The events that read the stack: those that are sampled or long, and samples of time. Nothing here unwinds into the engine.

#![allow(improper_ctypes_definitions)]

use super::StringProfiler;
use super::block::Made;
use super::counts::counter::Counter;
use super::runtime_log::{self, Followed};
use super::stacks::accounts::{Account, Place};
use super::stacks::tree::{FrameId, Line, MAX_FRAMES};
use super::storage::lock::Guard;
use super::thread_log::{Call, ThreadLog};
use crate::Origin;
use crate::event::kinds::{CONCAT, COPY, SUBSTRING};
use crate::fault::{contain, guard};
use crate::profile::Cause;
use std::sync::atomic::{AtomicBool, Ordering};

/// Enough frames to reach the script line behind a builtin and its helpers.
const LINE_FRAMES: usize = 8;

/// An event that was sampled.
#[derive(Clone, Copy)]
pub(super) struct Chosen {
    line: Line,
    pub account: Account,
    pub probability: f64,
}

impl StringProfiler {
    #[inline(never)]
    pub(super) extern "C" fn attend(&self, log: &ThreadLog, made: &Made<'_>) {
        self.unless_broken(|| {
            let [string, left, right] = Counter::get_all(&log.announced);
            let is_announced = (made.cause, made.origin.kind) == (Cause::Other, COPY)
                && (string, left.wrapping_add(right)) == (log.counts.strings.get(), made.length);
            let announced = Origin { kind: CONCAT, length: left as usize, ..*made.origin };
            let made = &made.caused_by(if is_announced { &announced } else { made.origin });
            let chosen = if log.counts.clock.is_due() { self.sample(log, made) } else { None };
            if chosen.is_some() || made.length >= self.runtime.followed_length.get() {
                self.follow_descent(log, made, chosen);
            }
            if self.tracks_lifetimes {
                self.follow_life(log, made, chosen);
            }
        });
    }

    /// What has panicked once would again, and each time say so.
    #[inline(always)]
    pub(super) fn unless_broken(&self, work: impl FnOnce()) {
        let has_panicked = &self.recording.has_panicked;
        if !has_panicked.load(Ordering::Relaxed) && contain(work).is_none() {
            has_panicked.store(true, Ordering::Relaxed);
        }
    }

    #[inline(never)]
    fn sample(&self, log: &ThreadLog, made: &Made<'_>) -> Option<Chosen> {
        let bytes = made.new_bytes();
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
    pub(super) fn line(&self, log: &ThreadLog, chosen: Option<Chosen>) -> Line {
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
    pub(super) fn followed(&self) -> Guard<'_, Followed> {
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
        let (alarm, now_us) = (&self.runtime.alarm, self.recording.now_us());
        if alarm.is_early(now_us) {
            return;
        }
        guard(|| {
            let (moment, log) = (alarm.take(now_us)?, self.own_log(Call::Other)?);
            if self.recording.options.live {
                // Memory may have been freed since the last string.
                log.tick(&mut log.samples.lock());
            }
            let spent = log.samples.lock().stopwatch.lap(alarm, moment, now_us);
            if let Some(spent) = spent.filter(|_| log.owner.may_record()) {
                let place = (self.place(log), &self.recording.tree);
                log.samples.lock().accounts.charge_time(place, spent);
                log.counts.other_changes.increment();
            }
            self.recording.hooks.as_ref().map(|hooks| (hooks.set_alarm)(self.runtime.clone()))
        });
    }
}
