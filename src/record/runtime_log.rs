//! What is known of one runtime's strings while they live. It is behind a lock, so any thread may
//! run the runtime, and any may report a free.

use super::copying::descent::{DEFAULT_FLOOR, Descent};
use super::copying::rules::Runs;
use super::counts::counter::Counter;
use super::memory::duplicates::Duplicates;
use super::memory::live::Live;
use super::memory::pins::Occasion;
use super::owner::own_token;
use super::stacks::stopwatch::Alarm;
use super::stacks::walk::Source;
use super::storage::arena::Boxed;
use super::storage::lock::{Guard, Lock, patiently};
use crate::fault;

/// The engine's callbacks. They run under no other lock, so they may record, take a snapshot, fork
/// or exit. One that panics is dropped.
#[derive(Default)]
pub(super) struct Callbacks {
    pub stack_source: Option<Source>,
    pub reference_counter: Option<Box<dyn FnMut(usize) -> usize + Send>>,
    pub heap_meter: Option<Box<dyn FnMut() -> usize + Send>>,
}

/// Calls a callback, if there is one.
pub(super) fn call<F: ?Sized, T>(
    callback: &mut Option<Box<F>>,
    call: impl FnOnce(&mut F) -> T,
) -> Option<T> {
    let function = callback.as_deref_mut()?;
    let result = fault::guard(|| call(function));
    callback.take_if(|_| result.is_none());
    result
}

#[derive(Default)]
pub(super) struct Followed {
    /// How many forks had been made when these were begun: see [`RuntimeLog::lock`].
    forks: u64,
    pub descent: Descent,
    pub runs: Runs,
    pub live: Boxed<Live>,
    pub duplicates: Boxed<Duplicates>,
    /// The level that the recording was last told.
    pub published_bytes: u64,
    /// The thread that last made a string, or 0 if the recording does not list the runtime yet.
    pub thread: u64,
    /// The id that a callback is being asked about, and the thread that asks.
    asking: Option<(usize, u64)>,
}

pub struct RuntimeLog {
    pub(super) alarm: Alarm,
    /// The length from which descent is followed: `u64::MAX` while there is no stack to read.
    pub(super) followed_length: Counter,
    pub(super) rope_threshold: Counter,
    /// The length from which the next rope's line is wanted: see `Runs::builder`.
    pub(super) builder_length: Counter,
    /// What cached frames are good for, or 0 if they have been forgotten.
    pub(super) frame_generation: Counter,
    pub(super) callbacks: Lock<Callbacks>,
    followed: Lock<Followed>,
}

impl Default for RuntimeLog {
    fn default() -> Self {
        let (alarm, rope_threshold, frame_generation, callbacks, followed) = Default::default();
        let [followed_length, builder_length] = [u64::MAX; 2].map(Counter::new);
        Self {
            alarm,
            followed_length,
            rope_threshold,
            builder_length,
            frame_generation,
            callbacks,
            followed,
        }
    }
}

impl RuntimeLog {
    /// Asks for a sample of time.
    pub(crate) fn raise_alarm(&self, now_us: u64) {
        self.alarm.raise(now_us);
    }

    pub(super) fn has_stack(&self) -> bool {
        self.followed_length.get() != u64::MAX
    }

    pub(super) fn set_has_stack(&self, has_stack: bool) {
        let floor = self.rope_threshold.get().clamp(DEFAULT_FLOOR, u64::MAX - 1);
        self.followed_length.set(if has_stack { floor } else { u64::MAX });
    }

    /// `forks` led to this process. A child starts again, since it counts only its own strings.
    #[inline(always)]
    pub(super) fn lock(&self, forks: u64) -> Guard<'_, Followed> {
        let mut followed = self.followed.lock();
        if followed.forks != forks {
            Self::start_again(&mut followed, forks);
        }
        followed
    }

    #[cold]
    fn start_again(followed: &mut Followed, forks: u64) {
        *followed = Followed { forks, ..Followed::default() };
    }

    /// Makes it as new, and returns the level that the recording was last told.
    pub(super) fn clear(&self, forks: u64) -> u64 {
        if let Some(mut callbacks) = self.callbacks.try_lock() {
            *callbacks = Callbacks::default();
        }
        self.rope_threshold.set(0);
        self.set_has_stack(false);
        let mut followed = self.lock(forks);
        let published_bytes = followed.published_bytes;
        Self::start_again(&mut followed, forks);
        published_bytes
    }

    /// For a snapshot. It is `None` if the lock could not be had, or the figures are a parent's.
    pub(super) fn read(&self, forks: u64) -> Option<Guard<'_, Followed>> {
        patiently(|| self.followed.try_lock()).filter(|followed| followed.forks == forks)
    }

    /// The same as [`lock`](Self::lock), once no other thread is asking the engine about `id`.
    pub(super) fn lock_to_free(&self, id: usize, forks: u64) -> Guard<'_, Followed> {
        let is_free = |followed: &Guard<'_, Followed>| {
            followed.asking.is_none_or(|(asked, thread)| asked != id || thread == own_token())
        };
        let attempt = || Some(self.lock(forks)).filter(is_free);
        attempt().or_else(|| patiently(attempt)).unwrap_or_else(|| self.lock(forks))
    }

    /// Forgets a slice or a parent that is being freed. `may_ask` is for the thread that runs it.
    #[inline(never)]
    pub(super) fn unpin(&self, id: usize, may_ask: bool, forks: u64) {
        let mut followed = self.lock_to_free(id, forks);
        let is_due = |live: &mut Live| !live.has_ended && live.pins.is_due_before_freeing(id);
        if may_ask && followed.live.get_mut().is_some_and(is_due) {
            drop(followed);
            self.survey_pins(Occasion::Release, forks);
            followed = self.lock(forks);
        }
        followed.live.get_mut().into_iter().for_each(|live| live.pins.freed(id));
    }

    /// Asks the engine which strings only slices hold. For the thread that runs it.
    #[cold]
    pub(super) fn survey_pins(&self, occasion: Occasion, forks: u64) {
        let Some(mut callbacks) = self.callbacks.try_lock() else { return };
        let parents = match self.lock(forks).live.get() {
            Some(live) if fault::has_room(live.pins.survey_bytes()) => live.pins.parents(),
            _ => return,
        };
        let references = parents.into_iter().filter_map(|serial| {
            // An earlier answer may have freed it.
            let mut followed = self.lock(forks);
            let id = followed.live.get()?.pins.id(serial)?;
            followed.asking = Some((id, own_token()));
            drop(followed);
            Some((serial, call(&mut callbacks.reference_counter, |count| count(id))?))
        });
        let references = references.collect();
        let mut followed = self.lock(forks);
        followed.asking = None;
        followed.live.get_mut().into_iter().for_each(|l| l.pins.survey(&references, occasion));
    }

    /// Asks the engine for the size of its heap, at a new peak.
    #[cold]
    pub(super) fn measure_heap(&self, forks: u64) {
        let meter = self.callbacks.try_lock();
        let heap = meter.and_then(|mut callbacks| call(&mut callbacks.heap_meter, |meter| meter()));
        if let Some(live) = self.lock(forks).live.get_mut() {
            // A heap that is smaller than its strings was not measured right.
            let other = heap.and_then(|heap| (heap as u64).checked_sub(live.level));
            live.other_heap = other.or(live.other_heap);
        }
    }
}
