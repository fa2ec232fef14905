//! The events that read the stack: those that are sampled or long, and samples of time. Nothing here
//! unwinds into the engine.

#![allow(improper_ctypes_definitions)]

use super::StringProfiler;
use super::block::Made;
use super::copying::{Copied, Maker};
use super::counts::counter::Counter;
use super::owner::Mode;
use super::recording::Call;
use super::stacks::accounts::{Account, Place};
use super::stacks::stopwatch::Lap;
use super::stacks::tree::{FrameId, Line, MAX_FRAMES};
use super::stacks::walk::Walker;
use super::storage::lock::Guard;
use super::thread_log::ThreadLog;
use crate::Origin;
use crate::event::kinds::{CONCAT, COPY, SUBSTRING};
use crate::fault::{contain, guard};
use crate::profile::{Cause, Holding, Width};
use std::sync::atomic::{AtomicBool, Ordering};

/// Enough frames to reach the script line behind a builtin and its helpers.
const LINE_FRAMES: usize = 8;

/// A string is barely wide if it has this many units for each that needs two bytes.
const BARELY_WIDE: u64 = 100;

/// What a thread has been doing since its last poll for time.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Work {
    Script,
    Copying,
    /// Our own, which the script would not do without us.
    Profiling,
}

/// An event that was sampled.
#[derive(Clone, Copy)]
pub(super) struct Chosen {
    line: Line,
    pub account: Account,
    pub probability: f64,
    pub width: Width,
}

impl StringProfiler {
    /// For an event that has been counted as many `times`, and needs more than that.
    #[inline(never)]
    pub(super) extern "C" fn examine(&self, log: &ThreadLog, made: &Made<'_>, times: u64) {
        let examine = || {
            let [string, left, right] = Counter::get_all(&log.announced);
            // Strings that are skipped have no numbers.
            let is_next =
                string == log.counts.strings.get() || (self.mode == Mode::Sampled && string > 0);
            let is_announced = (made.cause, made.origin.kind) == (Cause::Other, COPY)
                && is_next
                && left.wrapping_add(right) == made.length;
            let announced = Origin { kind: CONCAT, length: left as usize, ..*made.origin };
            let made = &made.caused_by(if is_announced { &announced } else { made.origin });

            let chosen = self.sample(log, made, times);
            if made.length >= self.runtime.compared_length.get() && times > 0 {
                self.compare(log, made, chosen, times);
            } else if let Some(chosen) = chosen {
                self.count_piece(log, made, chosen);
            }
            self.follow_life(log, made, chosen);
        };
        self.off_the_clock(
            #[inline(always)]
            || self.unless_broken(examine),
        );
    }

    /// A sample of time that falls in `work` is dropped, as that time is not the script's.
    #[inline(always)]
    pub(super) fn off_the_clock(&self, work: impl FnOnce()) {
        let was_due = self.is_time_due() && self.has_moment_come();
        work();
        if !was_due {
            self.poll(Work::Profiling);
        }
    }

    /// What has panicked once would again, and each time say so.
    #[inline(always)]
    pub(super) fn unless_broken(&self, work: impl FnOnce()) {
        let has_panicked = &self.recording.shared.has_panicked;
        if !has_panicked.load(Ordering::Relaxed) && contain(work).is_none() {
            has_panicked.store(true, Ordering::Relaxed);
        }
    }

    /// Charges the event to its stack, if it is one of those that get one.
    #[inline(always)]
    fn sample(&self, log: &ThreadLog, made: &Made<'_>, times: u64) -> Option<Chosen> {
        let is_sampled = self.mode == Mode::Sampled;
        (is_sampled || log.counts.clock.is_due()).then_some(())?;
        let (bytes, mut samples) = (made.new_bytes(), log.samples.lock());
        let probability = match times {
            _ if !is_sampled => samples.sampler.choose(log.counts.clock.now(), bytes),
            0 => None,
            _ => Some((times as f64).recip()),
        };
        log.rearm(&mut samples);
        drop(samples);
        let probability = probability?;
        let (mut place, tree) = (self.place(log), &self.recording.shared.tree);
        if let Some((stack, cause)) = place.stack.zip(self.named_cause(made)) {
            place.stack = Some(tree.lock().extended(stack, cause));
        }
        let width = made.width(log.level);
        let wide_units = (made.chars.filter(|_| made.holding == Holding::Utf16))
            .and_then(|chars| chars.wide_units(log.level, made.length / BARELY_WIDE));
        let accounts = &mut log.samples.lock().accounts;
        let account = accounts.charge((place, tree), made.cause, bytes, probability);
        if made.cause == Cause::Rope {
            // A node follows the concatenation that it is for.
            let [_, left, right] = Counter::get_all(&log.announced);
            accounts.note(account, probability, |sum, scaled| {
                sum.node_units = sum.node_units.saturating_add(scaled(left.min(right)))
            });
        } else if let Some(wide_units) = wide_units {
            accounts.note(account, probability, |sum, scaled| {
                sum.barely_wide_bytes += scaled(bytes);
                sum.wide_units += scaled(wide_units);
            });
        }
        Some(Chosen { line: place.line, account, probability, width })
    }

    fn named_cause(&self, made: &Made<'_>) -> Option<FrameId> {
        let number = made.origin.position;
        let may_have_one = (made.cause, made.origin.kind) == (Cause::Other, COPY)
            && (number > 0 || made.length == 1);
        may_have_one.then(|| *self.runtime.lock().causes.get(number)?)?
    }

    #[inline(never)]
    fn place(&self, log: &ThreadLog) -> Place {
        self.read_stack(log, MAX_FRAMES, |frames| Place {
            line: Line::of(frames),
            stack: self.recording.shared.tree.lock().stack(frames),
        })
    }

    #[inline(never)]
    pub(super) fn line(&self, log: &ThreadLog, chosen: Option<Chosen>) -> Line {
        chosen.map_or_else(|| self.read_stack(log, LINE_FRAMES, Line::of), |chosen| chosen.line)
    }

    /// If the walker is in use, the event comes from a stack source, and gets no stack.
    fn read_stack<T>(
        &self,
        log: &ThreadLog,
        depth: usize,
        then: impl FnOnce(&[FrameId]) -> T,
    ) -> T {
        let has_frames =
            |walker: &Guard<'_, Walker>| self.runtime.has_stack() || !walker.hosts.is_empty();
        let Some(mut walker) = log.walker.try_lock().filter(has_frames) else { return then(&[]) };
        let generation = self.recording.number(&self.runtime.frame_generation);
        then(walker.walk(depth, generation, &self.recording.shared.tree, |stack| {
            self.runtime.call(|all| &mut all.stack_source, |source| source(stack));
        }))
    }

    fn maker(&self, line: Line, made: &Made<'_>) -> Maker {
        Maker {
            runtime: self.recording.number(&self.runtime.text_generation),
            line,
            cause: made.cause,
        }
    }

    /// Compares a long string with those that its line made before.
    #[inline(never)]
    fn compare(&self, log: &ThreadLog, made: &Made<'_>, chosen: Option<Chosen>, times: u64) {
        let Some(chars) = made.chars else { return };
        let maker = self.maker(self.line(log, chosen), made);
        // Among samples, the rope that was built last may be any.
        let was_rope = made.cause == Cause::Flatten && self.mode != Mode::Sampled;
        let built_at = was_rope.then(|| self.runtime.lock().strings.builder.take()).flatten();
        let mut comparer = self.recording.shared.comparer.lock();
        let follows =
            comparer.judge(maker, chars.bytes(), times, built_at, &mut log.samples.lock().copying);
        if was_rope && follows == Some(true) {
            self.runtime.builder_length.set(made.length / 2);
        }
    }

    /// Contents cannot tell that a short string was cut from a long one, so this goes by its origin.
    fn count_piece(&self, log: &ThreadLog, made: &Made<'_>, chosen: Chosen) {
        let Origin { kind, parent, length, .. } = *made.origin;
        let is_piece = [COPY, SUBSTRING].contains(&kind) && parent != 0;
        if is_piece
            && length as u64 >= self.runtime.compared_length.get()
            && let Some(text) = self.identify(parent)
        {
            let scaled = |amount: u64| (amount as f64 / chosen.probability).round() as u64;
            let piece = Copied {
                steps: 1,
                copies: scaled(1),
                bytes: scaled(made.bytes),
                new_bytes: 0,
                longest: length as u64,
            };
            let (maker, mut comparer) =
                (self.maker(chosen.line, made), self.recording.shared.comparer.lock());
            comparer.judge_piece(maker, text, piece, &mut log.samples.lock().copying);
        }
    }

    /// A line keeps flattening, and this is the first long rope since it last did.
    #[cold]
    pub(super) extern "C" fn note_builder(&self, log: &ThreadLog) {
        self.runtime.builder_length.set(u64::MAX);
        contain(|| {
            let line = self.line(log, None);
            self.runtime.lock().strings.builder = Some(line.without_builtin());
        });
    }

    /// Takes a sample of time, if one is due. Call it at each call, return and loop of the script.
    #[inline(always)]
    pub fn poll_time(&self) {
        self.poll(Work::Script);
    }

    /// The same just after a concatenation or a flatten has copied 1,024 units or more, and before
    /// that is recorded. The sample is then of the copying, which tells what a cure would save.
    #[inline(always)]
    pub fn poll_copy(&self) {
        self.poll(Work::Copying);
    }

    /// Call it just before an operator that may make a string, and [`end_operator`](Self::end_operator) just
    /// after. An operator has no return, so without them its time goes to the next loop or call.
    #[inline(always)]
    pub fn begin_operator(&self) {
        if self.is_time_due() {
            self.note_if_overdue();
        }
    }

    /// Takes a sample of CPU time, if one fell due in the operator.
    #[inline(always)]
    pub fn end_operator(&self) {
        if self.is_time_due() && !self.runtime.alarm.is_overdue() {
            self.sample_time(Work::Script);
        }
    }

    #[cold]
    extern "C" fn note_if_overdue(&self) {
        if !self.runtime.alarm.is_overdue() && self.has_moment_come() {
            self.runtime.alarm.set_overdue();
        }
    }

    /// The flag may be up well before the moment of its sample.
    #[cold]
    extern "C" fn has_moment_come(&self) -> bool {
        self.is_callers() && !self.runtime.alarm.is_early(|| self.recording.now_ns())
    }

    #[inline(always)]
    fn is_time_due(&self) -> bool {
        self.time_flag().load(Ordering::Relaxed)
    }

    #[inline(always)]
    fn poll(&self, work: Work) {
        if self.is_time_due() {
            self.sample_time(work);
        }
    }

    #[inline(always)]
    pub(crate) fn time_flag(&self) -> &AtomicBool {
        &self.runtime.gate.get().time_is_due
    }

    #[cfg(feature = "capi")]
    pub(crate) fn time_until_due_us(&self) -> u64 {
        // The flag goes up before the next tick is announced, so it is read last.
        let tick_us = self.recording.shared.next_tick_us.get();
        std::sync::atomic::fence(Ordering::Acquire);
        if self.is_time_due() { 0 } else { tick_us.saturating_sub(self.recording.now_us()) }
    }

    pub(super) fn charge_time(&self, log: &ThreadLog, lap: Lap, work: Work) {
        let place = (self.place(log), &self.recording.shared.tree);
        log.samples.lock().accounts.charge_time(place, lap, work == Work::Copying);
        log.counts.other_changes.increment();
    }

    #[cold]
    extern "C" fn sample_time(&self, work: Work) {
        // Time alone is no reason for a forked child to have a profile.
        if !self.has_moment_come() || self.log.get().is_inherited.load(Ordering::Relaxed) {
            return;
        }
        let (alarm, now_us) = (&self.runtime.alarm, self.recording.now_us());
        guard(|| {
            self.time_flag().swap(false, Ordering::Acquire).then_some(())?;
            let (moment, log) = (alarm.moment(now_us), self.own_log(Call::Other)?);
            let mut samples = log.samples.lock();
            // Memory may have been freed since the last string.
            log.tick(&mut samples);
            let spent = samples.stopwatch.lap(alarm, moment, now_us);
            drop(samples);
            let is_wanted = work != Work::Profiling && !log.is_paused.load(Ordering::Relaxed);
            if let Some(lap) = spent.filter(|_| is_wanted) {
                self.charge_time(log, lap, work);
            }
            self.recording.hooks.as_ref().map(|hooks| (hooks.set_alarm)(self.runtime.clone()))
        });
    }
}
