//! What one thread has counted and sampled.

use super::copying::Charges;
use super::counts::counter::Counter;
use super::counts::histograms::Histograms;
use super::counts::long_lengths::LongLengths;
use super::counts::totals::Counts;
use super::owner::{Mode, Owner, Permit};
use super::phases::Phases;
use super::stacks::accounts::Accounts;
use super::stacks::sampler::Sampler;
use super::stacks::stopwatch::Stopwatch;
use super::stacks::walk::Walker;
use super::storage::arena::Table;
use super::storage::lock::Lock;
use crate::{fault, os};
use fearless_simd::Level;
use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Instant;

/// The most that the sampling clock advances between two readings of the time.
const TICK: u64 = 256 * 1024;
/// In `ThreadLog::cpu_clock`, while that is not known.
const NO_CLOCK: u64 = 0;

thread_local!(static PERMITS: RefCell<Permits> = RefCell::default());

/// The logs that a thread has had a permit for, by their addresses. It gives those up when it ends.
#[derive(Default)]
struct Permits(Table<usize, Weak<ThreadLog>, { usize::MAX }>);

impl Permits {
    fn add(&mut self, log: &Arc<ThreadLog>) -> bool {
        if self.0.len() == self.0.capacity() {
            self.0.retain(|log| log.strong_count() > 0);
        }
        self.0.replace(Arc::as_ptr(log).addr(), Arc::downgrade(log)).is_ok()
    }
}

impl Drop for Permits {
    fn drop(&mut self) {
        let own = self.0.values().filter_map(Weak::upgrade).filter(|log| log.owner.is_caller());
        own.for_each(|log| log.permit.revoke());
    }
}

/// Only its owner writes it. Any thread may read it.
// The fast path's fields come first, and share a cache line with no other thread's.
#[repr(C, align(128))]
pub struct ThreadLog {
    pub(super) permit: Permit,
    pub(super) histograms: Box<Histograms>,
    pub(super) counts: Counts,
    /// The number of the string that the last buffer concatenation is to make, and its operands.
    pub(super) announced: [Counter; 3],
    pub(super) level: Level,
    /// The live bytes of the runtime that it last ran, and their highest since the timeline took that.
    pub(super) live_bytes: Counter,
    pub(super) highest_live_bytes: Counter,
    pub(super) samples: Lock<Samples>,
    pub(super) walker: Lock<Walker>,
    pub(super) owner: Owner,
    pub(super) is_paused: AtomicBool,
    /// Whether the counts are those of the process that this one was forked from.
    pub(super) is_inherited: AtomicBool,
    /// The owner's, which tells whether that thread has ended.
    cpu_clock: Counter,
    sample_bytes: u64,
}

/// All that is beyond the dense counters. The owner locks it only for what is sampled or very long.
pub(super) struct Samples {
    pub long_lengths: LongLengths,
    pub accounts: Accounts,
    pub copying: Charges,
    pub phases: Phases,
    pub stopwatch: Stopwatch,
    pub sampler: Sampler,
    next_tick: u64,
}

impl Samples {
    fn new(sample_bytes: u64, epoch: Instant) -> Self {
        let (long_lengths, accounts, copying, stopwatch, next_tick) = Default::default();
        let (phases, sampler) = (Phases::new(epoch), Sampler::new(sample_bytes));
        Self { long_lengths, accounts, copying, phases, stopwatch, sampler, next_tick }
    }
}

impl ThreadLog {
    /// One that no thread owns. `epoch` is time 0 of its timeline.
    pub(super) fn new(sample_bytes: u64, epoch: Instant) -> Self {
        let (permit, counts, announced, live_bytes, highest_live_bytes, walker) =
            Default::default();
        let (owner, is_paused, is_inherited, cpu_clock) = Default::default();
        Self {
            permit,
            histograms: bytemuck::zeroed_box(),
            counts,
            announced,
            level: Level::new(),
            live_bytes,
            highest_live_bytes,
            samples: Lock::new(Samples::new(sample_bytes, epoch)),
            walker,
            owner,
            is_paused,
            is_inherited,
            cpu_clock,
            sample_bytes,
        }
    }

    /// Brings the timeline up to date if that is due, and tells the fast path which event is next.
    pub(super) fn rearm(&self, samples: &mut Samples) {
        let clock = self.counts.clock.now();
        if clock > samples.next_tick {
            self.tick(samples);
            // Short runs get a finer timeline.
            samples.next_tick = clock.saturating_add((clock / 64).clamp(1024, TICK));
        }
        self.counts.clock.set(clock, samples.sampler.due().min(samples.next_tick));
    }

    /// Brings the timeline up to date, and returns the time.
    pub(super) fn tick(&self, samples: &mut Samples) -> u64 {
        let (level, highest) = (self.live_bytes.get(), self.highest_live_bytes.get());
        self.highest_live_bytes.set(level);
        samples.phases.tick(self.counts.amounts().strings, level, highest)
    }

    /// Ends the current phase, and starts one if there is a `name`.
    pub(super) fn mark(&self, name: Option<&str>) {
        let mut samples = self.samples.lock();
        let now_us = self.tick(&mut samples);
        samples.phases.mark(name, now_us, self.counts.amounts().strings);
        self.counts.other_changes.increment();
    }

    /// Makes the calling thread the owner, if there is none or it has ended.
    pub(super) fn claim(&self) -> bool {
        self.owner.claim() || self.take_over()
    }

    /// The same, only if the owner has ended. That is not always announced: a thread may first record
    /// in its last destructor.
    pub(super) fn take_over(&self) -> bool {
        // In a forked child, another thread's log may have been left locked.
        let has_ended = || {
            let clock = self.cpu_clock.get();
            !self.is_inherited.load(Relaxed) && clock != NO_CLOCK && os::has_ended(clock)
        };
        let is_taken = self.owner.take_over(has_ended);
        if is_taken {
            self.cpu_clock.set(NO_CLOCK);
        }
        is_taken
    }

    /// For a new owner, or one that goes on in a forked child. That starts again from nothing.
    pub(super) fn begin(&self, epoch: Instant, now_us: u64) {
        let mut samples = self.samples.lock();
        if self.is_inherited.load(Relaxed) {
            *samples = Samples::new(self.sample_bytes, epoch);
            self.histograms.clear();
            self.counts.clock.set(0, 0);
            let others =
                [&self.live_bytes, &self.highest_live_bytes].into_iter().chain(&self.announced);
            self.counts.all().chain(others).for_each(|counter| counter.set(0));
            self.is_inherited.store(false, Relaxed);
        }
        samples.phases.begin(self.counts.amounts().strings);
        samples.stopwatch.start(now_us);
        if let Some(mut walker) = self.walker.try_lock() {
            walker.hosts = Default::default();
        }
        self.cpu_clock.set(os::usage().map_or(NO_CLOCK, |usage| usage.clock));
    }

    /// Lets the owner take the fast path, unless it is paused or could not give its permit up in time.
    pub(super) fn grant_permit(self: &Arc<Self>, mode: Mode) {
        let note = || PERMITS.try_with(|permits| permits.borrow_mut().add(self)) == Ok(true);
        if !self.is_paused.load(Relaxed) && fault::has_room(1 << 20) && note() {
            self.permit.grant(os::thread_address(), mode);
        }
    }

    /// Leaves the counts for the next thread to add to. For the owner.
    pub(super) fn leave(&self) {
        self.permit.revoke();
        if !self.is_inherited.load(Relaxed) {
            self.mark(None);
            self.samples.lock().stopwatch.stop();
        }
        self.is_paused.store(false, Relaxed);
        self.cpu_clock.set(NO_CLOCK);
        self.owner.release();
    }

    /// A number that rises with whatever changes the profile.
    pub(super) fn activity(&self) -> u64 {
        let counts = self.counts.all().chain(self.histograms.concats()).map(Counter::get);
        counts.fold(self.counts.clock.now(), u64::wrapping_add)
    }
}
