//! What one thread has counted and sampled.

use super::Options;
use super::copying::rules::Charges;
use super::counts::counter::Counter;
use super::counts::histograms::Histograms;
use super::counts::long_lengths::LongLengths;
use super::counts::totals::Counts;
use super::owner::Owner;
use super::phases::Phases;
use super::stacks::accounts::Accounts;
use super::stacks::sampler::Sampler;
use super::stacks::stopwatch::Stopwatch;
use super::stacks::walk::Walker;
use super::storage::arena::Table;
use super::storage::lock::Lock;
use crate::profile::Discarded;
use crate::{fault, os};
use fearless_simd::Level;
use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::time::Instant;

/// The most that the sampling clock advances between two readings of the time.
const TICK: u64 = 256 * 1024;

thread_local! {
    /// Where a runtime's counts go. It has no destructor, so it can be read at any point.
    static CURRENT: Cell<Option<&'static ThreadLog>> = const { Cell::new(None) };
    static CLAIMED: RefCell<Claimed> = RefCell::default();
}

/// The private logs that a thread has claimed, by their addresses. It leaves them when it ends.
#[derive(Default)]
struct Claimed(Table<usize, Weak<ThreadLog>, { usize::MAX }>);

impl Claimed {
    fn add(&mut self, log: &Arc<ThreadLog>) -> bool {
        if self.0.len() == self.0.capacity() {
            self.0.retain(|log| log.strong_count() > 0);
        }
        self.0.replace(Arc::as_ptr(log).addr(), Arc::downgrade(log)).is_ok()
    }
}

impl Drop for Claimed {
    fn drop(&mut self) {
        self.0.values().filter_map(Weak::upgrade).for_each(|log| log.leave());
    }
}

/// A kind of call from the wrong thread.
#[derive(Clone, Copy)]
pub enum Call {
    String,
    Concat,
    EmptyRequest,
    SingleCharRequest,
    Other,
}

/// Only its owner writes it. Any thread may read it.
// The fast path's fields come first, and share a cache line with no other thread's.
#[repr(C, align(128))]
pub struct ThreadLog {
    pub(super) owner: Owner,
    pub(super) histograms: Box<Histograms>,
    pub(super) counts: Counts,
    /// The number of the string that the last buffer concatenation is to make, and its operands.
    pub(super) announced: [Counter; 3],
    pub(super) level: Level,
    /// The level of live bytes, and the highest since the timeline last took it.
    pub(super) live_bytes: [Counter; 2],
    pub(super) samples: Lock<Samples>,
    pub(super) walker: Lock<Walker>,
    discarded: [AtomicU64; 5],
    options: Options,
}

/// All that is beyond the dense counters. The owner locks it only for what is sampled or very long.
pub(super) struct Samples {
    pub long_lengths: LongLengths,
    pub accounts: Accounts,
    pub copying: Charges,
    pub phases: Phases,
    pub stopwatch: Stopwatch,
    /// `None` until the thread has a stack to read.
    pub sampler: Option<Sampler>,
    next_tick: u64,
}

impl Samples {
    fn new(epoch: Instant) -> Self {
        let (long_lengths, accounts, copying, stopwatch, sampler, next_tick) = Default::default();
        let phases = Phases::new(epoch);
        Self { long_lengths, accounts, copying, phases, stopwatch, sampler, next_tick }
    }
}

impl ThreadLog {
    /// One that no thread owns. `epoch` is time 0 of its timeline.
    pub(super) fn new(options: &Options, epoch: Instant) -> Self {
        let (owner, counts, announced, live_bytes, walker, discarded) = Default::default();
        let (histograms, samples) = (bytemuck::zeroed_box(), Lock::new(Samples::new(epoch)));
        let options = options.clone();
        Self {
            owner,
            histograms,
            counts,
            announced,
            level: Level::new(),
            live_bytes,
            samples,
            walker,
            discarded,
            options,
        }
    }

    #[inline(always)]
    pub(super) fn current() -> Option<&'static Self> {
        CURRENT.get()
    }

    pub(crate) fn set_current(log: Option<&'static Self>) {
        CURRENT.set(log);
    }

    pub(super) fn discard(&self, call: Call) {
        self.discarded[call as usize].fetch_add(1, Ordering::Relaxed);
    }

    pub(crate) fn discarded(&self) -> Discarded {
        let [strings, concats, empty_requests, single_char_requests, other] =
            self.discarded.each_ref().map(|count| count.load(Ordering::Relaxed));
        Discarded { strings, concats, empty_requests, single_char_requests, other }
    }

    /// If the event that was just counted is sampled, the probability that it had.
    pub(super) fn choose(&self, bytes: u64, has_stack: bool) -> Option<f64> {
        let (clock, mut samples) = (self.counts.clock.now(), self.samples.lock());
        let probability = samples.sampler.as_mut().and_then(|sampler| sampler.choose(clock, bytes));
        if clock > samples.next_tick {
            self.tick(&mut samples);
            // Short runs get a finer timeline.
            samples.next_tick = clock + (clock / 64).clamp(1024, TICK);
        }
        self.rearm(&mut samples, has_stack);
        probability
    }

    /// Starts sampling if there is a stack to read, and tells the fast path which event is next.
    pub(super) fn rearm(&self, samples: &mut Samples, has_stack: bool) {
        if has_stack && samples.sampler.is_none() {
            samples.accounts.charge_engine(self.counts.amounts());
            samples.sampler = Some(Sampler::new(self.options.sample_bytes));
        }
        let due = samples.sampler.as_ref().map_or(u64::MAX, Sampler::due).min(samples.next_tick);
        self.counts.clock.set(self.counts.clock.now(), due);
    }

    /// Brings the timeline up to date, and returns the time.
    pub(super) fn tick(&self, samples: &mut Samples) -> u64 {
        let [level, highest] = Counter::get_all(&self.live_bytes);
        self.live_bytes[1].set(level);
        samples.phases.tick(self.counts.amounts()[0], [highest, level])
    }

    /// Ends the current phase, and starts one if there is a `name`.
    pub(super) fn mark(&self, name: Option<&str>) {
        let mut samples = self.samples.lock();
        let now_us = self.tick(&mut samples);
        samples.phases.mark(name, now_us, self.counts.amounts()[0]);
        self.counts.other_changes.increment();
    }

    /// Makes the calling thread the owner, unless there is one. It is up to the process to have the
    /// thread [leave](Self::leave) a log that is not private.
    pub(super) fn claim(self: &Arc<Self>, is_private: bool, now_us: u64) -> bool {
        let note = || CLAIMED.try_with(|claimed| claimed.borrow_mut().add(self)) == Ok(true);
        let will_leave = !is_private || (fault::has_room(1 << 20) && note());
        let address = if will_leave { os::thread_address() } else { 0 };
        let claimed = self.owner.claim(address, self.options.tracks_lifetimes());
        if claimed && !self.is_inherited() {
            let mut samples = self.samples.lock();
            samples.phases.begin(self.counts.amounts()[0]);
            samples.stopwatch = Stopwatch::start(now_us);
        }
        claimed
    }

    /// For a thread that ends, so that no later one at its address is taken for the owner.
    pub(crate) fn leave(&self) {
        self.owner.leave();
    }

    /// A number that rises with whatever changes the profile.
    pub(crate) fn activity(&self) -> u64 {
        let discarded = self.discarded.iter().map(|count| count.load(Ordering::Relaxed));
        let counts = self.counts.all().chain(self.histograms.concats()).map(Counter::get);
        counts.chain(discarded).fold(self.counts.clock.now(), u64::wrapping_add)
    }

    /// Sets the counts aside as another process's. It takes no lock, so a fork handler may call it.
    pub(crate) fn inherit(&self) {
        self.owner.set_inherited(true);
    }

    pub(crate) fn is_inherited(&self) -> bool {
        self.owner.is_inherited()
    }

    /// Starts again from nothing. For the owner only.
    pub(crate) fn restart(&self, epoch: Instant) {
        let mut samples = self.samples.lock();
        let has_stack = std::mem::replace(&mut *samples, Samples::new(epoch)).sampler.is_some();
        self.histograms.clear();
        self.counts.clock.set(0, 0);
        (self.counts.all().chain(&self.announced).chain(&self.live_bytes)).for_each(|c| c.set(0));
        self.discarded.iter().for_each(|count| count.store(0, Ordering::Relaxed));
        self.rearm(&mut samples, has_stack);
        self.owner.set_inherited(false);
    }
}
