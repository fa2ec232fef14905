//! Decides whether an event is recorded, in which thread's log, and for how many events it counts.
//!
//! In an exact recording each event counts once. In a sampled one, each event subtracts its cost from a
//! countdown, and is dropped unless that runs out. It is then a sample, and counts for all the events
//! that it stands for. Either way the common case is inlined, and the rest takes a call.

#![allow(improper_ctypes_definitions)]

use super::StringProfiler;
use super::owner::Mode;
use super::recording::Call;
use super::thread_log::ThreadLog;
use crate::fault::contain;
use crate::os;
use std::sync::atomic::Ordering::Relaxed;

/// What is known of an event before it is recorded.
#[derive(Clone, Copy)]
pub(super) struct Event {
    /// Its kind, under which it is counted as discarded if it comes from the wrong thread.
    pub call: Call,
    /// The length of a new string that has characters, or else 0. Longer ones are sampled more often.
    pub length: usize,
    /// The id of an allocation that it changes or refers to, such as a slice's parent, or 0.
    pub about: usize,
}

impl Event {
    #[inline(always)]
    pub fn plain(call: Call) -> Self {
        Self { call, length: 0, about: 0 }
    }
}

impl StringProfiler {
    /// The calling thread's log, if that thread may record and does so in this `mode`. This is the hot
    /// path's check: one load and one comparison. `None` only means that the slow path must decide.
    #[inline(always)]
    pub(super) fn quick_log(&self, mode: Mode) -> Option<&ThreadLog> {
        Some(self.log.get()).filter(|log| log.permit.is_for(os::thread_address(), mode))
    }

    /// The same for both modes that count every event: `Exact` and `Following`.
    #[inline(always)]
    pub(super) fn counting_log(&self) -> Option<&ThreadLog> {
        Some(self.log.get()).filter(|log| log.permit.is_for_counting(os::thread_address()))
    }

    /// In a sampled recording, counts the event down and returns true if it is to be dropped.
    #[inline(always)]
    pub(super) fn skips(&self, event: Event) -> bool {
        self.quick_log(Mode::Sampled).is_some()
            && !self.is_followed(event.about)
            && self.runtime.gate.get().skips(event.length)
    }

    /// Whether this allocation may be one that is tracked until it is freed, to measure held memory.
    /// An event about such a one is never dropped, or its size and its slices would be out of date.
    #[inline(always)]
    pub(super) fn is_followed(&self, id: usize) -> bool {
        id != 0 && self.recording.filter.may_hold(id)
    }

    /// Calls `count` with the log and the number of events that this one stands for, unless it is not
    /// to be recorded. That number is 0 for an event that is no sample, but is about a followed allocation.
    #[inline(always)]
    pub(super) fn admit(&self, event: Event, count: impl FnOnce(&ThreadLog, u64)) {
        match self.counting_log() {
            Some(log) => count(log, 1),
            None if self.skips(event) => {}
            None => self.admit_slowly(event.call, event.length, event.about, count),
        }
    }

    // `contain` keeps a panic from reaching the engine, and `extern "C"` tells the compiler so.
    #[cold]
    #[inline(never)]
    extern "C" fn admit_slowly(
        &self,
        call: Call,
        length: usize,
        about: usize,
        count: impl FnOnce(&ThreadLog, u64),
    ) {
        if let Some(Some((log, times))) = contain(|| self.weigh(Event { call, length, about })) {
            count(log, times);
        }
    }

    /// The log, which a thread gets at its first event, and the number of events that this one stands for.
    /// `None` if the event is dropped, the thread is paused, or it is the wrong thread.
    fn weigh(&self, event: Event) -> Option<(&ThreadLog, u64)> {
        let log =
            self.quick_log(Mode::Sampled).or_else(|| self.own_log(event.call).map(|log| &**log))?;
        let (gate, is_certain) = (self.runtime.gate.get(), &self.runtime.is_certain);
        let times = match self.mode {
            // A host that takes its own samples, as the addon for Node.js does, has stated the number.
            Mode::Sampled if self.runtime.stated_times.get() > 0 => self.runtime.stated_times.get(),
            // The gate holds the countdown. It was not changed if `skips` above returned false.
            Mode::Sampled if gate.skips(event.length) => 0,
            // A sample. At the start of a run there are no gaps: the countdown stays at -1, so that each
            // event is certain to be chosen, and stands only for itself.
            Mode::Sampled => {
                let sampler = &mut log.samples.lock().sampler;
                let times =
                    if is_certain.load(Relaxed) { 1 } else { sampler.times(event.length as u64) };
                let gap = sampler.next_gap(log.counts.clock.now());
                gate.left.store(gap.map_or(-1, |gap| gap.min(i64::MAX as u64) as i64), Relaxed);
                is_certain.store(gap.is_none(), Relaxed);
                times
            }
            _ => 1,
        };
        (!log.is_paused.load(Relaxed) && (times > 0 || self.is_followed(event.about)))
            .then_some((log, times))
    }
}
