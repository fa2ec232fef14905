//! What is known of one runtime and of its strings while they live. It is behind one lock, so any
//! thread may run the runtime, and any may report a free.

use super::callbacks::{Callbacks, Which};
use super::copying::MIN_LENGTH;
use super::counts::counter::Counter;
use super::gate::GateRef;
use super::memory::duplicates::Duplicates;
use super::memory::live::Live;
use super::memory::pins::Occasion;
use super::memory::together::Part;
use super::stacks::stopwatch::Alarm;
use super::stacks::tree::{FrameId, Line};
use super::storage::arena::Boxed;
use super::storage::lock::{self, Guard, Lock, patiently};
use crate::fault;
use std::sync::atomic::{AtomicBool, Ordering::Release};

/// What is known of a runtime's strings.
#[derive(Default)]
pub(super) struct Strings {
    pub live: Boxed<Live>,
    pub duplicates: Boxed<Duplicates>,
    /// The line that built the first long rope after the last flatten.
    pub builder: Option<Line>,
    /// The live bytes that the recording was last told of.
    pub part: Part,
    /// The levels, with any garbage, that are too close to that time's to be worth telling of.
    pub band_start: u64,
    pub band_width: u64,
    /// The thread that last made one that is followed.
    pub thread: u64,
}

impl Strings {
    pub fn peak(&self) -> u64 {
        self.live.get().map_or(0, Live::peak)
    }
}

#[derive(Default)]
pub(super) struct State {
    pub strings: Strings,
    pub callbacks: Callbacks,
    /// The frames that stand for the causes which the engine has named.
    pub causes: [Option<FrameId>; 16],
}

pub struct RuntimeLog {
    pub(super) gate: GateRef,
    /// Whether the gate's countdown was set to choose the next event for certain.
    pub(super) is_certain: AtomicBool,
    /// What the next event stands for, if the host has chosen it, or else 0.
    pub(super) stated_times: Counter,
    pub(super) alarm: Alarm,
    /// The length from which strings are compared: `u64::MAX` while there is no stack to read.
    pub(super) compared_length: Counter,
    pub(super) rope_threshold: Counter,
    /// The length from which the next rope's line is wanted: see [`Strings::builder`].
    pub(super) builder_length: Counter,
    /// Numbers that no other runtime has, or 0 until they are needed. Cached frames are good while
    /// the first stays, and long strings are compared with those made under the same second.
    pub(super) frame_generation: Counter,
    pub(super) text_generation: Counter,
    state: Lock<State>,
}

impl Default for RuntimeLog {
    fn default() -> Self {
        let (gate, alarm, rope_threshold, frame_generation, text_generation, state) =
            Default::default();
        let [compared_length, builder_length] = [u64::MAX; 2].map(Counter::new);
        let is_certain = true.into();
        Self {
            gate,
            is_certain,
            stated_times: Counter::new(0),
            alarm,
            compared_length,
            rope_threshold,
            builder_length,
            frame_generation,
            text_generation,
            state,
        }
    }
}

impl RuntimeLog {
    #[inline(always)]
    pub(super) fn lock(&self) -> Guard<'_, State> {
        self.state.lock()
    }

    /// For a snapshot. It is `None` if the lock could not be had.
    pub(super) fn read(&self) -> Option<Guard<'_, State>> {
        self.state.try_lock().or_else(|| patiently(|| self.state.try_lock()))
    }

    /// The same as [`lock`](Self::lock), once no other thread is running a callback. The host may
    /// then free what that would use.
    #[inline(always)]
    pub(super) fn lock_between_calls<F: ?Sized>(&self, which: Which<F>) -> Guard<'_, State> {
        let attempt = || {
            let mut state = self.lock();
            (!which(&mut state.callbacks).is_running_elsewhere()).then_some(state)
        };
        attempt().or_else(|| patiently(attempt)).unwrap_or_else(|| self.lock())
    }

    /// Asks for a sample of time. Under the lock, the host cannot take its gate away meanwhile.
    pub(crate) fn raise_alarm(&self, now_us: u64, gap_us: u64) {
        if let Some(_state) = self.read() {
            self.alarm.raise(now_us, gap_us);
            self.gate.get().time_is_due.store(true, Release);
        }
    }

    pub(super) fn has_stack(&self) -> bool {
        self.compared_length.get() != u64::MAX
    }

    pub(super) fn set_has_stack(&self, has_stack: bool) {
        let length = self.rope_threshold.get().clamp(MIN_LENGTH, u64::MAX - 1);
        self.compared_length.set(if has_stack { length } else { u64::MAX });
    }

    /// Runs a callback, if there is one and it is not running already. One that panics is dropped.
    pub(super) fn call<F: ?Sized, T>(
        &self,
        which: Which<F>,
        call: impl FnOnce(&mut F) -> T,
    ) -> Option<T> {
        let mut function = which(&mut self.lock().callbacks).take_out()?;
        let result = fault::guard(|| call(&mut function));
        let unwanted = which(&mut self.lock().callbacks).put_back(function, result.is_some());
        drop(unwanted);
        result
    }

    /// Once this returns, the callback before is not called again.
    pub(super) fn replace<F: ?Sized>(&self, which: Which<F>, function: Option<Box<F>>) {
        let before = which(&mut self.lock_between_calls(which).callbacks).replace(function);
        drop(before);
    }

    /// Makes it as new, and returns what it knew of its strings.
    pub(super) fn clear(&self) -> Strings {
        self.lock().causes = Default::default();
        self.replace(|all| &mut all.stack_source, None);
        self.replace(|all| &mut all.reference_counter, None);
        self.replace(|all| &mut all.heap_meter, None);
        self.rope_threshold.set(0);
        self.text_generation.set(0);
        self.set_has_stack(false);
        let mut state = self.lock();
        self.gate.move_to(None);
        std::mem::take(&mut state.strings)
    }

    /// A forked child counts only its own strings. Another thread may have been changing the parent's,
    /// so those are not even freed.
    pub(super) fn become_child(&self) {
        let mut state = lock::after_fork(&self.state);
        std::mem::forget(std::mem::take(&mut state.strings));
        state.callbacks.become_child();
    }

    /// Asks the engine which strings only slices hold. For the thread that runs it.
    #[cold]
    pub(super) fn survey_pins(&self, occasion: Occasion) {
        let parents = self.lock().strings.live.get().and_then(Live::parents).unwrap_or_default();
        let count = |count: &mut super::callbacks::ReferenceCounter| {
            let references = parents.into_iter().filter_map(|parent| {
                // An earlier answer may have freed it.
                let id = self.lock().strings.live.get()?.id_of(parent)?;
                Some((parent.place, count(id)))
            });
            references.collect()
        };
        if let Some(references) = self.call(|all| &mut all.reference_counter, count)
            && let Some(live) = self.lock().strings.live.get_mut()
        {
            live.survey(&references, occasion);
        }
    }

    /// Asks the engine for the size of its heap, at a new peak.
    #[cold]
    pub(super) fn measure_heap(&self, sample_bytes: u64) {
        if let Some(heap) = self.call(|all| &mut all.heap_meter, |meter| meter())
            && let Some(live) = self.lock().strings.live.get_mut()
        {
            live.note_heap(heap as u64, sample_bytes);
        }
    }
}
