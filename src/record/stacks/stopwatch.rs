//! CPU time between samples. Another thread raises a flag, and the engine takes its own stack at the
//! next place that polls it, so no signal is needed.
//!
//! The system wakes sleepers together, so for a thread that works in bursts the flag tends to go up
//! just as a sleep ends. Its sample is therefore of a random moment a little later.

use super::sampler::Random;
use crate::os::{self, Usage};
use crate::record::counts::counter::Counter;

/// A sample that is taken within this time of its moment is of a thread that ran.
const PROMPT_US: u64 = 20;
/// The most by which the flag comes before its moment. Polls are slower meanwhile.
const MAX_LEAD_US: u64 = 400;
/// About this many of those take a microsecond, which is not the script's.
const EARLY_POLLS_PER_US: u64 = 32;

/// A thread that has gone longer without a sample was running no script.
const MAX_LAST_STRETCH_US: u64 = 15_000;

/// When a runtime was asked for a sample. The flag itself is in its gate.
#[derive(Default)]
pub struct Alarm {
    raised_us: Counter,
    /// The mean gap between samples then.
    gap_us: Counter,
    /// The rest is used only if this is not 0.
    lead_us: Counter,
    early_polls: Counter,
    /// The clock of the thread that set the alarm, and how far it was behind the wall's when the flag
    /// was raised or first seen.
    clock: Counter,
    behind_us: Counter,
}

/// What a sample is to be of.
pub struct Moment {
    at_us: u64,
    gap_us: u64,
    /// How long the thread has not run since just before, if that is known.
    waited_us: Option<u64>,
}

impl Alarm {
    pub fn raise(&self, now_us: u64, gap_us: u64) {
        self.gap_us.set(gap_us);
        self.raised_us.set(now_us);
        self.early_polls.set(0);
        self.behind_us.set(self.behind(now_us).unwrap_or(0));
    }

    fn behind(&self, now_us: u64) -> Option<u64> {
        let cpu_us = (self.lead_us.get() > 0).then(|| os::cpu_us(self.clock.get()))??;
        Some(now_us.wrapping_sub(cpu_us))
    }

    fn moment_us(&self) -> u64 {
        let lead_us = self.lead_us.get();
        self.raised_us.get() + lead_us + lead_us.min(self.early_polls.get() / EARLY_POLLS_PER_US)
    }

    /// Whether the flag is up for a moment that is still to come.
    #[inline]
    pub fn is_early(&self, now_us: u64) -> bool {
        let is_early = now_us < self.moment_us();
        if is_early {
            if self.early_polls.get() == 0 {
                self.behind_us.set(os::unnoticed(|| self.behind(now_us)).unwrap_or(0));
            }
            self.early_polls.increment();
        }
        is_early
    }

    pub fn moment(&self, now_us: u64) -> Moment {
        let since =
            |behind_us: u64| (behind_us.wrapping_sub(self.behind_us.get()) as i64).max(0) as u64;
        Moment {
            at_us: self.moment_us(),
            gap_us: self.gap_us.get(),
            waited_us: self.behind(now_us).map(since),
        }
    }
}

/// The CPU time that one stack stands for.
pub struct Lap {
    pub microseconds: u64,
    /// More than one for a long call, in which others would have been taken.
    pub samples: u64,
}

/// One thread's.
#[derive(Default)]
pub struct Stopwatch {
    /// The last reading, and its time on the wall clock.
    last: Option<(Usage, u64)>,
    uncharged_us: u64,
    random: Random,
}

impl Stopwatch {
    pub fn start(&mut self, now_us: u64) {
        self.last = os::usage().map(|usage| (usage, now_us));
    }

    /// The thread's last stretch goes to the first sample of the next thread to have this stopwatch.
    /// Threads that are shorter than the gap between samples would otherwise lose most of their time.
    pub fn stop(&mut self) {
        if let Some((usage, (last, _))) = os::usage().zip(self.last.take()) {
            self.uncharged_us += usage.cpu_us.saturating_sub(last.cpu_us).min(MAX_LAST_STRETCH_US);
        }
    }

    /// The CPU time that the present stack stands for, unless the moment says nothing about where the
    /// thread works: it fell in a wait, or another runtime had the thread. It also prepares `alarm`.
    pub fn lap(&mut self, alarm: &Alarm, moment: Moment, now_us: u64) -> Option<Lap> {
        let usage = os::usage()?;
        let (last, last_us) = self.last.replace((usage, now_us))?;
        let worked = usage.cpu_us.saturating_sub(last.cpu_us);
        self.uncharged_us += worked;
        let waited = now_us.saturating_sub(last_us).saturating_sub(worked);
        let may_have_slept = waited > 0 && (usage.sleeps.is_none() || usage.sleeps != last.sleeps);
        let lead_us = (self.random.unit() * MAX_LEAD_US as f64).ceil() as u64;
        alarm.lead_us.set(if may_have_slept { lead_us } else { 0 });
        alarm.clock.set(usage.clock);

        let delay = now_us.saturating_sub(moment.at_us);
        let was_waiting =
            may_have_slept && delay > PROMPT_US && moment.waited_us.unwrap_or(waited) >= delay / 2;
        let samples = 1 + delay.min(worked).checked_div(moment.gap_us).unwrap_or(0);
        (moment.at_us > last_us && !was_waiting)
            .then(|| Lap { microseconds: std::mem::take(&mut self.uncharged_us), samples })
    }
}
