//! The calls that follow a string from birth to death, by an id that the host chooses.

use super::pins::Occasion;
use super::stack::LINE_FRAMES;
use super::{StringProfiler, lock, try_lock};
use std::sync::atomic::Ordering;

impl StringProfiler {
    /// Whether the options ask for the calls below. If not, they do nothing, and a host may skip
    /// them.
    #[inline(always)]
    pub fn tracks_lifetimes(&self) -> bool {
        self.options.live | self.options.finds_duplicates()
    }

    /// Gives the string just recorded an id, such as its address, that no other live string has.
    #[inline(always)]
    pub fn record_made(&self, id: usize) {
        if self.tracks_lifetimes() && self.gate.is_open() {
            self.made(id);
        }
    }

    fn made(&self, id: usize) {
        let mut guard = lock(&self.detail);
        let detail = &mut *guard;
        let Some((string, hash)) = detail.last.take() else { return };
        if let (Some(duplicates), Some(hash)) = (&mut detail.duplicates, hash) {
            duplicates.made(id, hash);
        }
        if let Some(live) = &mut detail.live {
            live.made(id, string);
            if live.pins.is_due_at(live.level()) {
                drop(guard);
                self.survey_pins(Occasion::Growth);
            }
        }
    }

    /// Records the new length and size of a string that was appended to in place.
    #[inline]
    pub fn record_grown(&self, id: usize, length: usize, bytes: usize) {
        if self.tracks_lifetimes() && self.is_owner_or_discard() {
            let detail = &mut *lock(&self.detail);
            // Its new content is not known, so it no longer equals anything.
            detail.duplicates.iter_mut().for_each(|duplicates| duplicates.freed(id));
            detail.live.iter_mut().for_each(|live| live.grown(id, length as u64, bytes as u64));
        }
    }

    /// Gives the slice just recorded an id, in place of [`record_made`](Self::record_made), and
    /// names the string to which it holds a reference.
    #[inline(always)]
    pub fn record_sliced(&self, id: usize, parent: usize) {
        if self.options.live && self.gate.is_open() {
            self.sliced(id, parent);
        }
    }

    fn sliced(&self, id: usize, parent: usize) {
        let mut detail = lock(&self.detail);
        let matters = detail.live.as_ref().is_some_and(|live| live.could_be_pinned(parent));
        let Some((slice, _)) = detail.last.take().filter(|_| matters) else { return };
        drop(detail);
        let Some(mut callbacks) = try_lock(&self.callbacks) else { return };
        let frames = callbacks.read_stack(
            LINE_FRAMES,
            self.frame_generation.load(Ordering::Relaxed),
            &self.detail,
        );
        let detail = &mut *lock(&self.detail);
        let line = detail.sites.line(frames);
        detail.live.iter_mut().for_each(|live| live.sliced(id, parent, slice.length, line));
    }

    /// Records that a string is being freed. For a slice, call it before the parent is released.
    /// An id that was never given is ignored.
    #[inline(always)]
    pub fn record_freed(&self, id: usize) {
        if self.tracks_lifetimes() {
            self.freed(id);
        }
    }

    fn freed(&self, id: usize) {
        if !self.is_owner_or_discard() {
            return;
        }
        let mut detail = lock(&self.detail);
        if detail
            .live
            .as_mut()
            .is_some_and(|live| !live.has_ended() && live.pins.is_due_before_freeing(id))
        {
            drop(detail);
            self.survey_pins(Occasion::Release);
            detail = lock(&self.detail);
        }
        detail.live.iter_mut().for_each(|live| live.freed(id));
        detail.duplicates.iter_mut().for_each(|duplicates| duplicates.freed(id));
    }

    /// Records that the script is over and the engine is about to be torn down. Without it, or if
    /// more strings follow, the end is when the profile is taken.
    pub fn record_script_end(&self) {
        if self.options.live && self.is_owner_or_discard() {
            let mut detail = lock(&self.detail);
            detail.tick(self.total());
            let is_first = detail.live.as_mut().is_some_and(|live| live.script_ended());
            drop(detail);
            if is_first {
                self.survey_pins(Occasion::End);
            }
        }
    }

    /// Gives the profiler a way to count the references to a live string, by its id. A string with
    /// as many references as slices is pinned by them. It is called on the owner's thread.
    pub fn set_reference_counter(&self, counter: impl FnMut(usize) -> usize + Send + 'static) {
        if self.is_owner()
            && let Some(mut callbacks) = try_lock(&self.callbacks)
        {
            callbacks.reference_counter = Some(Box::new(counter));
        }
    }

    /// For the owner only.
    pub(super) fn survey_pins(&self, occasion: Occasion) {
        let Some(mut callbacks) = try_lock(&self.callbacks) else { return };
        let Some(count_references) = &mut callbacks.reference_counter else { return };
        let suspects =
            lock(&self.detail).live.as_ref().map(|live| live.pins.suspects()).unwrap_or_default();
        let references = suspects.into_iter().map(|id| (id, count_references(id))).collect();
        lock(&self.detail).live.iter_mut().for_each(|live| live.pins.survey(&references, occasion));
    }
}
