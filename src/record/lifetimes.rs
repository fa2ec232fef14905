//! The events that follow a block from when it is made until it is freed.

#![allow(improper_ctypes_definitions)]

use super::StringProfiler;
use super::block::Made;
use super::memory::duplicates::Duplicates;
use super::memory::live::Live;
use super::memory::pins::Occasion;
use super::runtime_log::{Followed, RuntimeLog};
use super::slow_path::Chosen;
use super::storage::lock::Guard;
use super::thread_log::{Call, ThreadLog};
use crate::Block;
use crate::fault::contain;
use crate::profile::{Cause, Holding};
use std::sync::Arc;

/// What the engine is to be asked, once no lock is held.
#[derive(Clone, Copy, Default, PartialEq)]
struct Questions {
    heap: bool,
    pins: bool,
}

impl StringProfiler {
    /// Most strings need only be entered among the living, whatever their origin.
    #[inline(never)]
    pub(super) extern "C" fn follow_unsampled(
        &self,
        log: &ThreadLog,
        block: Block,
        bytes: u64,
        length: u64,
        holding: Holding,
    ) {
        self.unless_broken(|| {
            let made = Made { bytes, ..Made::bare(Cause::Other, holding, length as usize, block) };
            self.ask(self.follow_block(log, &made, None));
        });
    }

    pub(super) fn follow_life(&self, log: &ThreadLog, made: &Made<'_>, chosen: Option<Chosen>) {
        let options = &self.recording.options;
        let grains = options.finds_duplicates().then(|| {
            let new = || Duplicates::new(options.show_contents);
            self.followed_by(log).duplicates.get_or_make(new)?.observe(made)
        });
        if let Some(grains) = grains.flatten() {
            let line = self.line(log, chosen);
            self.followed()
                .duplicates
                .get_mut()
                .into_iter()
                .for_each(|all| all.charge(grains, line));
        }
        if options.live {
            let questions = self.follow_block(log, made, chosen);
            let could_pin = |live: &Live| live.could_be_pinned(made.origin.parent);
            if made.cause == Cause::Slice
                && made.block.id != 0
                && self.followed().live.get().is_some_and(could_pin)
            {
                let line = self.line(log, chosen);
                self.followed().live.get_mut().into_iter().for_each(|live| live.sliced(made, line));
            }
            self.ask(questions);
        }
    }

    #[inline(always)]
    fn follow_block(&self, log: &ThreadLog, made: &Made<'_>, chosen: Option<Chosen>) -> Questions {
        let followed = &mut *self.followed_by(log);
        let live = (made.block.id != 0).then(|| followed.live.get_or_make(Live::default));
        let Some(live) = live.flatten() else { return Questions::default() };
        match made.cause {
            Cause::Append => live.grown(made),
            _ => live.made(made, chosen.map(|chosen| (chosen.account, chosen.probability))),
        }
        log.live_bytes[1].set(log.live_bytes[1].get().max(live.level));
        self.note_level(Some(log), live.level, &mut followed.published_bytes);
        Questions { heap: live.has_new_peak(), pins: live.pins.is_due_at(live.level) }
    }

    #[inline(always)]
    fn ask(&self, questions: Questions) {
        if questions.heap {
            self.runtime.measure_heap(self.recording.forks.get());
        }
        if questions.pins {
            self.runtime.survey_pins(Occasion::Growth, self.recording.forks.get());
        }
    }

    /// Locks what is followed, for the thread that runs the runtime.
    #[inline(always)]
    fn followed_by(&self, log: &ThreadLog) -> Guard<'_, Followed> {
        let followed =
            Some(self.followed()).filter(|followed| followed.thread == log.owner.token());
        followed.unwrap_or_else(|| self.adopt(log))
    }

    #[cold]
    fn adopt(&self, log: &ThreadLog) -> Guard<'_, Followed> {
        if std::mem::replace(&mut self.followed().thread, log.owner.token()) == 0 {
            let key = Arc::as_ptr(&self.runtime).addr();
            _ = self.recording.runtimes.lock().0.replace(key, self.runtime.clone());
        }
        self.followed()
    }

    /// Passes a runtime's level on to the timeline, and now and then to the sum of all runtimes.
    #[inline(always)]
    fn note_level(&self, log: Option<&ThreadLog>, level: u64, published: &mut u64) {
        log.inspect(|log| log.live_bytes[0].set(level));
        if level.abs_diff(*published) > *published / 128 {
            self.recording.publish(std::mem::replace(published, level), level);
        }
    }

    /// Records that a block is being freed: a slice, before its parent is released. Any thread may
    /// call it. An id that was never given is ignored.
    #[inline(always)]
    pub fn record_freed(&self, id: usize) {
        if self.tracks_lifetimes {
            self.follow_free(id);
        }
    }

    #[inline(never)]
    extern "C" fn follow_free(&self, id: usize) {
        contain(|| match self.open_log() {
            Some(log) if self.free_in(&self.runtime, id, Some(log)) => {}
            _ => self.free_anywhere(id),
        });
    }

    /// A thread's handle may be used for a string that another thread made.
    #[cold]
    fn free_anywhere(&self, id: usize) {
        let log = self.log().filter(|log| log.owner.is_caller());
        if !self.free_in(&self.runtime, id, log) && self.log.own().is_some() {
            self.recording.runtimes.lock().0.values().any(|other| self.free_in(other, id, None));
        }
    }

    /// Returns whether the runtime knew the id. There is a `log` if the caller runs the runtime.
    #[inline(always)]
    fn free_in(&self, runtime: &RuntimeLog, id: usize, log: Option<&ThreadLog>) -> bool {
        let mut guard = runtime.lock(self.recording.forks.get());
        let followed = &mut *guard;
        let was_known = followed.duplicates.get_mut().is_some_and(|all| all.freed(id));
        let Some(live) = followed.live.get_mut() else { return was_known };
        let Some(may_be_pinned) = live.freed(id, log.map(|log| &*log.histograms)) else {
            return was_known;
        };
        log.inspect(|log| log.counts.other_changes.increment());
        self.note_level(log, live.level, &mut followed.published_bytes);
        drop(guard);
        if may_be_pinned {
            runtime.unpin(id, log.is_some(), self.recording.forks.get());
        }
        true
    }

    /// Records that a collector has moved a block whose id is its address.
    pub fn record_moved(&self, from: usize, to: usize) {
        contain(|| {
            let followed = &mut *self.runtime.lock_to_free(from, self.recording.forks.get());
            followed.descent.moved(from, to);
            followed.live.get_mut().into_iter().for_each(|live| live.moved(from, to));
            followed.duplicates.get_mut().into_iter().for_each(|all| all.moved(from, to));
        });
    }

    /// Records that a concatenation gave the rope whose top node is `id`. The `operands` are ids
    /// too, or 0. With this, live tracking tells what becomes of ropes.
    pub fn record_rope(&self, id: usize, operands: [usize; 2]) {
        if self.tracks_lifetimes && self.admit(Call::Other).is_some() {
            contain(|| self.followed().live.get_mut().map(|live| live.rope_made(id, operands)));
        }
    }

    /// Records that the script is over and the engine is about to be torn down. Without it, or if
    /// more strings follow, the end is when the profile is taken.
    pub fn record_script_end(&self) {
        let Some(log) = self.recording.options.live.then(|| self.own_log(Call::Other)).flatten()
        else {
            return;
        };
        contain(|| {
            log.tick(&mut log.samples.lock());
            if self.followed().live.get_mut().is_some_and(Live::script_ended) {
                self.runtime.survey_pins(Occasion::End, self.recording.forks.get());
            }
        });
    }
}
