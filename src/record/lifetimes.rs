//! The events that follow a block from when it is made until it is freed. The blocks that are
//! sampled are followed, or with `live` all of them.

#![allow(improper_ctypes_definitions)]

use super::StringProfiler;
use super::admission::Event;
use super::block::Made;
use super::memory::duplicates::Duplicates;
use super::memory::live::{Live, Questions};
use super::memory::pins::{Occasion, Pins};
use super::recording::Call;
use super::runtime_log::{RuntimeLog, Strings};
use super::slow_path::Chosen;
use super::thread_log::ThreadLog;
use crate::Block;
use crate::fault::contain;
use crate::profile::{Cause, Holding};
use crate::scan::Width;

impl StringProfiler {
    /// With `live`, most strings need only be entered among the living, whatever their origin.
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
            if block.id != 0 {
                self.change_live(log, |live| live.made(&made, None, &self.recording.filter, true));
            }
        });
    }

    /// [`find_duplicate`](Self::find_duplicate), compiled for the common string, of which all else is known.
    #[inline(never)]
    pub(super) extern "C" fn find_unsampled_duplicate<W: Width>(
        &self,
        log: &ThreadLog,
        units: &[W::Unit],
        block: Block,
    ) {
        self.unless_broken(|| {
            let (chars, bytes) = (Some(W::chars(units)), size_of_val(units) as u64);
            let made = Made { chars, bytes, ..Made::bare(Cause::Other, Holding::Latin1, 0, block) };
            self.find_duplicate(log, &made, None);
        });
    }

    #[inline(never)]
    fn find_any_duplicate(&self, log: &ThreadLog, made: &Made<'_>, chosen: Option<Chosen>) {
        self.find_duplicate(log, made, chosen);
    }

    /// Looks for an equal string among those alive.
    #[inline(always)]
    fn find_duplicate(&self, log: &ThreadLog, made: &Made<'_>, chosen: Option<Chosen>) {
        let new = || Duplicates::new(self.recording.options.show_contents);
        let mut state = self.runtime.lock();
        let Some(duplicates) = state.strings.duplicates.get_or_make(new) else { return };
        let grains = duplicates.observe(made);
        let again = chosen.and_then(|chosen| Some((chosen, duplicates.made_again_after(made)?)));
        drop(state);
        if let Some((Chosen { account, probability, .. }, distance)) = again {
            log.samples.lock().accounts.note(account, probability, |sum, scaled| {
                let within = |limit: u32| scaled((distance <= limit).into());
                sum.again_within_64 += within(64);
                sum.again_within_1024 += within(1024);
                sum.again_within_16384 += within(16384);
            });
        }
        if let Some(grains) = grains {
            let line = self.line(log, chosen);
            if let Some(duplicates) = self.runtime.lock().strings.duplicates.get_mut() {
                duplicates.charge(grains, line);
            }
        }
    }

    #[inline(always)]
    pub(super) fn follow_life(&self, log: &ThreadLog, made: &Made<'_>, chosen: Option<Chosen>) {
        let (options, filter) = (&self.recording.options, &self.recording.filter);
        if options.finds_duplicates() {
            self.find_any_duplicate(log, made, chosen);
        }
        if made.block.id == 0 {
            return;
        }
        if made.cause == Cause::Append {
            return self.change_live(log, |live| live.grown(made));
        }
        let may_pin = made.cause == Cause::Slice && filter.may_hold(made.origin.parent);
        let pins = may_pin
            && self
                .runtime
                .lock()
                .strings
                .live
                .get()
                .is_some_and(|live| live.could_be_pinned(made.origin.parent));
        if pins || options.live || chosen.is_some() {
            let line = (pins && Pins::needs_line(made)).then(|| self.line(log, chosen));
            self.change_live(log, |live| {
                live.made(
                    made,
                    chosen.map(|chosen| (chosen.account, chosen.probability, chosen.width)),
                    filter,
                    options.live,
                );
                if pins {
                    live.sliced(made, line.unwrap_or_default());
                }
            });
        }
    }

    /// For the thread that runs the runtime. The engine is asked questions only after the change.
    #[inline(always)]
    fn change_live(&self, log: &ThreadLog, change: impl FnOnce(&mut Live)) {
        let mut state = self.runtime.lock();
        let strings = &mut state.strings;
        let Some(live) = strings.live.get_or_make(|| Live::new(self.recording.options.live)) else {
            return;
        };
        change(live);
        let (Questions { heap, pins }, level) = (live.questions(), live.level());
        strings.thread = log.owner.id();
        self.note_level(strings, level, Some(log));
        drop(state);
        if heap {
            self.runtime.measure_heap(self.recording.options.sample_bytes);
        }
        if pins {
            self.runtime.survey_pins(Occasion::Growth);
        }
    }

    /// A number for the block `id` that no later one with that id gets, if the engine reports frees.
    pub(super) fn identify(&self, id: usize) -> Option<u64> {
        self.runtime.lock().strings.live.get_mut()?.identify(id, &self.recording.filter)
    }

    /// Passes a runtime's level on to the timeline and to the sum of all runtimes, once it has moved
    /// by a 128th.
    #[inline(always)]
    fn note_level(&self, strings: &mut Strings, level: u64, log: Option<&ThreadLog>) {
        if level.wrapping_sub(strings.band_start) > strings.band_width {
            self.publish_level(strings, log);
        }
    }

    #[cold]
    fn publish_level(&self, strings: &mut Strings, log: Option<&ThreadLog>) -> Option<()> {
        let live = strings.live.get()?;
        let level = live.known_level()?;
        if let Some(log) = log {
            let level = live.without_luck(level);
            log.live_bytes.set(level);
            log.highest_live_bytes.set(log.highest_live_bytes.get().max(level));
        }
        let margin = live.level() / 128;
        (strings.band_start, strings.band_width) = (live.level() - margin, 2 * margin);
        self.recording.shared.together.tell(&mut strings.part, level);
        Some(())
    }

    /// Records that a block is being freed: a slice, before its parent is released. Any thread may
    /// call it. An id that was never given is ignored.
    #[inline(always)]
    pub fn record_freed(&self, id: usize) {
        if self.recording.filter.may_hold(id) {
            self.follow_free(id);
        }
    }

    #[inline(never)]
    extern "C" fn follow_free(&self, id: usize) {
        contain(|| {
            let was_known = match self.counting_log() {
                Some(log) => self.free_in(&self.runtime, id, Some(log)),
                None => self.free_without_permit(id),
            };
            if !was_known && self.owner.is_some() && !self.is_private() {
                self.free_elsewhere(id);
            }
        });
    }

    /// In a sampled recording, while paused, or on another thread. Apart, so that the usual free tests less.
    #[inline(never)]
    fn free_without_permit(&self, id: usize) -> bool {
        self.free_in(&self.runtime, id, Some(self.log.get()).filter(|log| log.owner.is_caller()))
    }

    /// A thread's handle may be used for a string that another thread made.
    #[cold]
    fn free_elsewhere(&self, id: usize) {
        let runtimes = self.recording.shared.runtimes.lock();
        let mut others =
            runtimes.open.values().filter(|other| !std::sync::Arc::ptr_eq(other, &self.runtime));
        others.any(|other| self.free_in(other, id, None));
    }

    /// Returns whether the runtime knew the id. There is a `log` if the caller runs the runtime.
    #[inline(always)]
    fn free_in(&self, runtime: &RuntimeLog, id: usize, log: Option<&ThreadLog>) -> bool {
        let lock = || runtime.lock_between_calls(|all| &mut all.reference_counter);
        let mut state = lock();
        if log.is_some()
            && state
                .strings
                .live
                .get_mut()
                .is_some_and(|live| live.is_survey_due_before_freeing(id))
        {
            drop(state);
            runtime.survey_pins(Occasion::Release);
            state = lock();
        }
        let strings = &mut state.strings;
        let was_duplicate = strings.duplicates.get_mut().is_some_and(|all| all.freed(id));
        let histograms = log.map(|log| &*log.histograms);
        let Some(live) = strings.live.get_mut() else { return was_duplicate };
        if !live.freed(id, histograms, &self.recording.filter) {
            return was_duplicate;
        }
        if let Some(log) = log {
            log.counts.other_changes.increment();
        }
        let level = live.level();
        self.note_level(strings, level, log);
        true
    }

    /// Records that a collector has moved a block whose id is its address.
    #[inline]
    pub fn record_moved(&self, from: usize, to: usize) {
        if self.recording.filter.may_hold(from) && from != to {
            contain(|| {
                let strings =
                    &mut self.runtime.lock_between_calls(|all| &mut all.reference_counter).strings;
                if let Some(live) = strings.live.get_mut() {
                    live.moved(from, to, &self.recording.filter);
                }
                if let Some(duplicates) = strings.duplicates.get_mut() {
                    duplicates.moved(from, to);
                }
            });
        }
    }

    /// Records that a collection of the whole heap has ended, and that its frees and moves have been
    /// reported. From the first such call on, peaks and growth are of what survived collections.
    /// Functions may have moved too, so this also does what `forget_frames` does.
    pub fn record_collected(&self) {
        self.forget_frames();
        self.unless_broken(|| {
            if let Some(log) = self.own_log(Call::Other) {
                self.change_live(log, Live::collected);
                self.publish_level(&mut self.runtime.lock().strings, Some(log));
                log.counts.other_changes.increment();
            }
        });
    }

    /// Records that a concatenation gave the rope whose top node is `id`. The `operands` are ids
    /// too, or 0. With this, live tracking tells what becomes of ropes.
    pub fn record_rope(&self, id: usize, operands: [usize; 2]) {
        if self.recording.options.live {
            self.admit(Event::plain(Call::Other), |_, _| {
                contain(|| {
                    self.runtime
                        .lock()
                        .strings
                        .live
                        .get_mut()
                        .map(|live| live.rope_made(id, operands))
                });
            });
        }
    }

    /// Records that the script is over and the engine is about to be torn down. Without it, or if
    /// more strings follow, the end is when the profile is taken.
    pub fn record_script_end(&self) {
        // A forked child that has recorded nothing has no profile.
        let has_strings = self.runtime.lock().strings.live.get().is_some();
        let Some(log) = has_strings.then(|| self.own_log(Call::Other)).flatten() else { return };
        contain(|| {
            let mut state = self.runtime.lock();
            let is_first = state.strings.live.get_mut().is_some_and(Live::script_ended);
            self.publish_level(&mut state.strings, Some(log));
            drop(state);
            log.tick(&mut log.samples.lock());
            if is_first {
                self.runtime.survey_pins(Occasion::End);
            }
        });
    }
}
