//! The library's one lasting thread. It makes checkpoints, and asks runtimes for samples of time.

use super::session::{self, Session};
use super::threads;
use super::writer::{CHECKPOINT_PERIOD, warn};
use crate::record::RuntimeLog;
use crate::{fault, os};
use std::hash::BuildHasher;
use std::sync::{Arc, Barrier};
use std::time::{Duration, Instant};

/// How long it waits for another thread to attach after the last has ended.
const LINGER: Duration = Duration::from_millis(50);

/// The mean gap between samples grows by a step with each, within these bounds. So a short script
/// gets enough of them, and a long one pays little.
const GAP_US: [u64; 2] = [200, 25_000];
const GAP_STEP_US: u64 = 20;
/// After so many samples the step grows too.
const FIRST_TICKS: u64 = 250;

const THREAD_BYTES: usize = 8 << 20;

/// Starts it, unless it runs already.
pub fn start(session: &mut Session) {
    if session.helper.is_none() && !session.is_finished && fault::has_room(THREAD_BYTES) {
        let builder = std::thread::Builder::new().name("strprof".into());
        // A thread allocates as it starts, which must be over before the host can use memory up.
        let started = Arc::new(Barrier::new(2));
        let own = started.clone();
        let spawned =
            os::without_signals(|| builder.spawn(move || _ = (own.wait(), fault::contain(run))));
        if spawned.is_ok() {
            started.wait();
        }
        session.helper =
            spawned.inspect_err(|error| warn(&format!("no checkpoints or time: {error}"))).ok();
    }
}

pub fn wake(session: &Session) {
    if let Some(helper) = &session.helper {
        helper.thread().unpark();
    }
}

/// Has the runtime asked for a sample at the next tick.
pub fn set_alarm(runtime: Arc<RuntimeLog>) {
    session::try_with(|session| {
        // Without `start` there is no profile to put the time in.
        if session.writer.is_some() && session.alarms.try_reserve(1).is_ok() {
            session.alarms.push(runtime);
            if !std::mem::replace(&mut session.is_ticking, true) {
                start(session);
                wake(session);
            }
        }
    });
}

fn mean_gap_us(ticks: u64) -> u64 {
    (ticks.saturating_mul(ticks.max(FIRST_TICKS) * GAP_STEP_US) / FIRST_TICKS)
        .clamp(GAP_US[0], GAP_US[1])
}

/// Gaps are random, so that they keep in step with no loop and no timer of the script's. The first after
/// a pause may be of any shortness, so that each part of a short piece of work can get a sample.
fn gap(ticks: u64, is_first: bool) -> Duration {
    let random = foldhash::quality::FixedState::default().hash_one(ticks) as f64 / u64::MAX as f64;
    let factor = random + if is_first { 0.0 } else { 0.5 };
    Duration::from_micros((mean_gap_us(ticks) as f64 * factor) as u64)
}

/// Ends when no attached thread is left, so that it never keeps a host alive.
fn run() {
    let (mut next_checkpoint, mut ticks) = (Instant::now() + CHECKPOINT_PERIOD, 0);
    let (mut next_tick, mut deserted_since) = (None::<Instant>, None::<Instant>);
    let Some(recording) = threads::recording() else { return };
    loop {
        let (mut guard, now) = (session::lock(), Instant::now());
        let Some(session) = guard.as_mut().filter(|session| !session.is_finished) else { return };
        let is_first = next_tick.is_none();
        if next_tick.take_if(|tick| *tick <= now).is_some() {
            // If none has asked again since the last tick, the host is idle, and so are we.
            session.is_ticking = !session.alarms.is_empty();
            let now_us = recording.now_us();
            session
                .alarms
                .drain(..)
                .for_each(|runtime| runtime.raise_alarm(now_us, mean_gap_us(ticks)));
        }
        if session.is_ticking && next_tick.is_none() {
            ticks += 1;
            recording.announce_tick(*next_tick.insert(now + gap(ticks, is_first)));
        }
        deserted_since = (!recording.has_threads()).then(|| deserted_since.unwrap_or(now));
        let is_last = deserted_since.is_some_and(|since| now >= since + LINGER);
        if is_last {
            (session.helper, session.is_ticking) = (None, false);
            session.alarms.drain(..).for_each(|runtime| runtime.raise_alarm(0, 0));
        }
        let writer = session.writer.clone().filter(|writer| writer.takes_checkpoints);
        drop(guard);

        if is_last || now >= next_checkpoint {
            next_checkpoint = now + CHECKPOINT_PERIOD;
            recording.reclaim_logs();
            if let Some(writer) = writer {
                writer.checkpoint(is_last);
            }
        }
        if is_last {
            return;
        }
        let next = [next_tick, deserted_since.map(|since| since + LINGER)].into_iter().flatten();
        let next = next.fold(next_checkpoint, Instant::min);
        std::thread::park_timeout(next.saturating_duration_since(Instant::now()));
    }
}
