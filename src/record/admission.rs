//! Whether an event is recorded, in which log, and for how many events it stands.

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
    pub call: Call,
    /// The length that the host gave with its characters, or 0. Longer ones are sampled more often.
    pub length: usize,
    /// A block that it changes or refers to, or 0. If that is followed, the event is never skipped.
    pub about: usize,
}

impl Event {
    #[inline(always)]
    pub fn plain(call: Call) -> Self {
        Self { call, length: 0, about: 0 }
    }
}

impl StringProfiler {
    /// The calling thread's log, if its permit says that it is recorded in this way.
    #[inline(always)]
    pub(super) fn log_in(&self, mode: Mode) -> Option<&ThreadLog> {
        Some(self.log.get()).filter(|log| log.permit.is_for(os::thread_address(), mode))
    }

    /// The same for either mode that counts every event.
    #[inline(always)]
    pub(super) fn counting_log(&self) -> Option<&ThreadLog> {
        Some(self.log.get()).filter(|log| log.permit.is_for_counting(os::thread_address()))
    }

    /// Whether only samples are recorded, and this event is none.
    #[inline(always)]
    pub(super) fn skips(&self, event: Event) -> bool {
        self.log_in(Mode::Sampled).is_some()
            && !self.is_followed(event.about)
            && self.runtime.gate.get().skips(event.length)
    }

    #[inline(always)]
    pub(super) fn is_followed(&self, id: usize) -> bool {
        id != 0 && self.recording.filter.may_hold(id)
    }

    /// Calls `count` with the log and the number of events that this one stands for, unless it is not
    /// to be recorded. That number is 0 for one that is only wanted for what it is about.
    #[inline(always)]
    pub(super) fn admit(&self, event: Event, count: impl FnOnce(&ThreadLog, u64)) {
        match self.counting_log() {
            Some(log) => count(log, 1),
            None if self.skips(event) => {}
            None => self.admit_slowly(event.call, event.length, event.about, count),
        }
    }

    // `extern "C"` only tells the compiler that it never unwinds.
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

    fn weigh(&self, event: Event) -> Option<(&ThreadLog, u64)> {
        let log =
            self.log_in(Mode::Sampled).or_else(|| self.own_log(event.call).map(|log| &**log))?;
        let (gate, is_certain) = (self.runtime.gate.get(), &self.runtime.is_certain);
        let times = match self.mode {
            Mode::Sampled if self.runtime.stated_times.get() > 0 => self.runtime.stated_times.get(),
            Mode::Sampled if gate.skips(event.length) => 0,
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
