//! CPU time between samples. Another thread raises a flag, and the engine takes its own stack at the
//! next place that polls it, so no signal is needed.
//!
//! The thread that raises the flag sleeps between samples, and the system wakes sleepers together. So for
//! a script that works in bursts, the flag tends to go up just as a burst starts. Such a sample is put off by a
//! random *lag*. With only one processor, the flag may not go up during a short burst at all. If it went up
//! while the script slept, the sample is then of a random moment of the next burst.

use super::sampler::Random;
use crate::os::{self, Usage};
use crate::record::counts::counter::Counter;

/// A sample that is taken this soon after its moment cannot have waited for a sleep to end.
const PROMPT_US: u64 = 20;
/// The longest lag: the time from the raising of the flag to the moment of the sample.
const MAX_LAG_US: u64 = 400;
/// During the lag, each poll reads the clock. That time is ours and not the script's, so each puts the moment off
/// by as much. Otherwise code that polls often would get too many samples. This many lags is the most in all.
const MAX_EXTRA_LAGS: u64 = 4;

/// The system preempts a burst that is longer than this, so the flag can go up in it even with one processor.
const MAX_BURST_US: u64 = 3000;

/// The most time that a thread passes on when it ends: about one gap between samples. The rest was spent
/// outside any script, or it would have been sampled.
const MAX_LAST_STRETCH_US: u64 = 37_500;

/// One runtime's request for a sample. The flag itself is where the engine can read it, in `gate.rs`.
/// The fields are atomics. `raise` writes them while the flag is down, and the script's thread while it is up.
#[derive(Default)]
pub struct Alarm {
    /// When the flag was raised, and the mean gap between samples at that time.
    raised_us: Counter,
    gap_us: Counter,
    /// 1 if the moment had passed when an operator began. The sample is then of the code before it.
    overdue: Counter,
    /// A random lag for a thread that has been sleeping, or else 0. The fields below serve only lags.
    lag_us: Counter,
    /// The lag from the start of the next burst, if that is to be used, or else 0.
    burst_lag_us: Counter,
    /// The polls so far that have seen the flag before the moment, and what one takes.
    early_polls: Counter,
    poll_ns: Counter,
    /// The id of the CPU clock of the thread that runs the script.
    clock_id: Counter,
    /// How far that clock was behind the wall clock when the flag was raised or first seen. It falls
    /// further behind only while the thread does not run.
    behind_us: Counter,
}

/// The instant at which a sample should have been taken.
pub struct Moment {
    at_us: u64,
    gap_us: u64,
    /// How long the thread has not run since `Alarm::behind_us` was read, if that is known.
    waited_us: Option<u64>,
}

impl Alarm {
    pub fn raise(&self, now_us: u64, gap_us: u64) {
        self.gap_us.set(gap_us);
        self.raised_us.set(now_us);
        self.overdue.set(0);
        self.early_polls.set(0);
        self.behind_us.set(self.behind(now_us).unwrap_or(0));
    }

    #[inline(always)]
    pub fn is_overdue(&self) -> bool {
        self.overdue.get() > 0
    }

    pub fn set_overdue(&self) {
        self.overdue.set(1);
    }

    fn behind(&self, now_us: u64) -> Option<u64> {
        let cpu_us = (self.lag_us.get() > 0).then(|| os::cpu_us(self.clock_id.get()))??;
        Some(now_us.wrapping_sub(cpu_us))
    }

    fn moment_ns(&self) -> u64 {
        let lag_ns = 1000 * self.lag_us.get();
        let ours_ns = self.early_polls.get().saturating_mul(self.poll_ns.get());
        1000 * self.raised_us.get() + lag_ns + ours_ns.min(MAX_EXTRA_LAGS * lag_ns)
    }

    /// Whether the flag is up for a moment that is still to come. `clock` gives nanoseconds.
    #[inline]
    pub fn is_early(&self, clock: impl Fn() -> u64) -> bool {
        let now_ns = clock();
        // `unnoticed` keeps the host's `errno` as it is.
        if self.burst_lag_us.get() > 0 {
            os::unnoticed(|| self.move_to_burst(now_ns / 1000));
        }
        let is_early = now_ns < self.moment_ns();
        if is_early {
            if self.early_polls.get() == 0 {
                self.behind_us.set(os::unnoticed(|| self.behind(now_ns / 1000)).unwrap_or(0));
                let [first, .., last]: [u64; 9] = std::array::from_fn(|_| clock());
                self.poll_ns.set(last.saturating_sub(first) / 8);
            }
            self.early_polls.increment();
        }
        is_early
    }

    /// At the first poll that sees the flag: if the thread has only just woken, the lag starts now.
    #[cold]
    fn move_to_burst(&self, now_us: u64) {
        let delay = now_us.saturating_sub(self.raised_us.get());
        if self.moment(now_us).waited_us >= Some(delay / 2) {
            self.raised_us.set(now_us);
            self.lag_us.set(self.burst_lag_us.get());
        }
        self.burst_lag_us.set(0);
    }

    pub fn moment(&self, now_us: u64) -> Moment {
        let since =
            |behind_us: u64| (behind_us.wrapping_sub(self.behind_us.get()) as i64).max(0) as u64;
        Moment {
            at_us: self.moment_ns() / 1000,
            gap_us: self.gap_us.get(),
            waited_us: self.behind(now_us).map(since),
        }
    }
}

/// The CPU time that one stack stands for.
pub struct Lap {
    pub microseconds: u64,
    /// More than one for a long call, during which the engine did not poll for the other samples.
    pub samples: u64,
}

/// Measures one thread's CPU time from sample to sample. A later thread takes it over when this
/// one ends.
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

    /// The CPU time since the last sample, which the present stack is to be charged with. It is `None` if
    /// the moment fell in a wait, or came before the thread's last sample, as it does when the thread was
    /// running another runtime. The time then goes to the next sample. This also sets the next lag.
    pub fn lap(&mut self, alarm: &Alarm, moment: Moment, now_us: u64) -> Option<Lap> {
        let usage = os::usage()?;
        let (last, last_us) = self.last.replace((usage, now_us))?;
        let worked = usage.cpu_us.saturating_sub(last.cpu_us);
        self.uncharged_us += worked;
        let waited = now_us.saturating_sub(last_us).saturating_sub(worked);
        let may_have_slept = waited > 0 && (usage.sleeps.is_none() || usage.sleeps != last.sleeps);
        let lag_us = (self.random.unit() * MAX_LAG_US as f64).ceil() as u64;
        alarm.lag_us.set(if may_have_slept { lag_us } else { 0 });
        // The lag goes up to 1.5 mean bursts. A moment past the end of a burst gives no sample, so longer
        // bursts get more samples, as they should.
        let bursts =
            usage.sleeps.zip(last.sleeps).map_or(0, |(now, before)| now.saturating_sub(before));
        let burst_us =
            worked.checked_div(bursts).filter(|&us| us <= MAX_BURST_US && os::has_one_processor());
        alarm
            .burst_lag_us
            .set((1.5 * self.random.unit() * burst_us.unwrap_or(0) as f64).ceil() as u64);
        alarm.clock_id.set(usage.clock);

        // If most of the delay was spent asleep, the moment most likely fell in that sleep.
        let delay = now_us.saturating_sub(moment.at_us);
        let was_waiting =
            may_have_slept && delay > PROMPT_US && moment.waited_us.unwrap_or(waited) >= delay / 2;
        let samples = 1 + delay.min(worked).checked_div(moment.gap_us).unwrap_or(0);
        (moment.at_us > last_us && !was_waiting)
            .then(|| Lap { microseconds: std::mem::take(&mut self.uncharged_us), samples })
    }
}
