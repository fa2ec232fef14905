//! CPU time between samples. Another thread raises a flag, and the engine takes its own stack at the
//! next place that polls it, so no signal is needed.

use crate::os::{self, Usage};
use crate::record::counts::counter::Counter;
use std::sync::atomic::{AtomicBool, Ordering};

/// A flag that is taken within this time was raised while the thread ran.
const PROMPT_US: u64 = 20;

/// Asks one runtime for a sample.
#[derive(Default)]
pub struct Alarm {
    pub flag: AtomicBool,
    raised_us: Counter,
}

impl Alarm {
    pub fn raise(&self, now_us: u64) {
        self.raised_us.set(now_us);
        self.flag.store(true, Ordering::Release);
    }

    /// Lowers the flag, and says when it was raised.
    pub fn take(&self) -> Option<u64> {
        self.flag.swap(false, Ordering::Acquire).then(|| self.raised_us.get())
    }
}

/// One thread's.
#[derive(Default)]
pub struct Stopwatch {
    /// The last reading, and its time on the wall clock.
    last: Option<(Usage, u64)>,
    uncharged_us: u64,
}

impl Stopwatch {
    pub fn start(now_us: u64) -> Self {
        Self { last: os::usage().map(|usage| (usage, now_us)), uncharged_us: 0 }
    }

    /// The CPU time that the present stack stands for, unless the flag says nothing about where the
    /// thread works: it was raised during a wait, or while another runtime had the thread.
    pub fn lap(&mut self, raised_us: u64, now_us: u64) -> Option<u64> {
        let usage = os::usage()?;
        let (last, last_us) = self.last.replace((usage, now_us))?;
        let worked = usage.cpu_us.saturating_sub(last.cpu_us);
        self.uncharged_us += worked;
        let waited = now_us.saturating_sub(last_us).saturating_sub(worked);
        let delay = now_us.saturating_sub(raised_us);
        let may_have_slept = usage.sleeps.is_none() || usage.sleeps != last.sleeps;
        let was_waiting = may_have_slept && delay > PROMPT_US && waited >= delay / 2;
        (raised_us > last_us && !was_waiting).then(|| std::mem::take(&mut self.uncharged_us))
    }
}
