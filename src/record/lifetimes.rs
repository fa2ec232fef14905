//! The calls that follow a string from birth to death, by an id that the host chooses.

use super::StringProfiler;
use super::counter::Counter;
use super::detail::Detail;
use super::duplicates::{self, Grains};
use super::live::LiveString;
use super::pins::Occasion;
use super::stack::LINE_FRAMES;
use crate::scan::Chars;
use std::sync::atomic::Ordering;

impl StringProfiler {
    /// Whether the options ask for the calls below. If not, they do nothing, and a host may skip
    /// them.
    #[inline(always)]
    pub fn tracks_lifetimes(&self) -> bool {
        self.tracks_lifetimes
    }

    /// Gives the string just recorded an id, such as its address, that no other live string has.
    #[inline(always)]
    pub fn record_made(&self, id: usize) {
        if self.tracks_lifetimes() && self.gate.is_open() {
            self.made(id);
        }
    }

    /// Taking the lock is most of the cost of following a string. So if the last string got an id,
    /// this one is expected to, and waits for that call. Returns whether it does.
    #[inline(always)]
    pub(super) fn defer(&self, chars: Option<Chars<'_>>, length: u64, bytes: u64) -> bool {
        let tally = &self.tally;
        let stamp = tally.strings.get();
        let waits = tally.clock.get() <= tally.sample_due.get()
            && tally.identified.get() + 1 == stamp
            && !self.options.show_contents;
        if waits {
            let hash = chars.filter(|_| self.options.duplicates).map_or(0, duplicates::hash);
            Counter::set_all(&tally.deferred, [stamp, length, bytes, hash]);
        }
        waits
    }

    /// The deferred string and its hash, if there is one.
    #[inline(always)]
    fn take_deferred(&self) -> Option<(LiveString, u64)> {
        let [stamp, length, bytes, hash] = Counter::get_all(&self.tally.deferred);
        self.tally.deferred[0].set(0);
        (stamp > 0).then_some((LiveString { length, bytes, sample: None }, hash))
    }

    /// Another string has come, so the deferred one will get no id.
    pub(super) fn give_up_deferred(&self, detail: &mut Detail) {
        if let (Some((string, _)), Some(duplicates)) =
            (self.take_deferred(), &mut detail.duplicates)
        {
            duplicates.lose(string.bytes);
        }
    }

    /// The string just recorded, which is being given its id.
    #[inline(always)]
    fn identify(&self, detail: &mut Detail) -> Option<(LiveString, Option<u64>, Option<Grains>)> {
        self.tally.identified.set(self.tally.strings.get());
        let Some((string, hash)) = self.take_deferred() else {
            return detail.last.take().map(|(string, hash)| (string, hash, None));
        };
        let duplicates = detail.duplicates.as_mut().filter(|_| hash != 0);
        let (hash, grains) = duplicates
            .map_or((None, None), |duplicates| duplicates.observe(hash, string.bytes, None));
        Some((string, hash, grains))
    }

    fn made(&self, id: usize) {
        let mut detail = self.detail();
        let Some((string, hash, grains)) = self.identify(&mut detail) else { return };
        if let (Some(duplicates), Some(hash)) = (&mut detail.duplicates, hash) {
            duplicates.made(id, hash);
        }
        let survey_is_due = detail.live.as_mut().is_some_and(|live| {
            live.made(id, string);
            live.pins.is_due_at(live.level())
        });
        match grains {
            Some(grains) => self.with_stack(detail, LINE_FRAMES, |detail, frames| {
                detail.charge_duplicate(grains, frames)
            }),
            None => drop(detail),
        }
        if survey_is_due {
            self.survey_pins(Occasion::Growth);
        }
    }

    /// Records the new length and size of a string that was appended to in place.
    #[inline]
    pub fn record_grown(&self, id: usize, length: usize, bytes: usize) {
        if self.tracks_lifetimes() && self.is_owner_or_discard() {
            let detail = &mut *self.detail();
            // Its new content is not known, so it no longer equals anything.
            detail.duplicates.iter_mut().for_each(|duplicates| duplicates.freed(id));
            detail.live.iter_mut().for_each(|live| live.grown(id, length as u64, bytes as u64));
        }
    }

    /// Gives the slice just recorded an id, in place of [`record_made`](Self::record_made), and
    /// names the string to which it holds a reference.
    #[inline(always)]
    pub fn record_sliced(&self, id: usize, parent: usize) {
        if self.tracks_lifetimes() && self.gate.is_open() {
            self.sliced(id, parent);
        }
    }

    fn sliced(&self, id: usize, parent: usize) {
        let mut detail = self.detail();
        let matters = detail.live.as_ref().is_some_and(|live| live.could_be_pinned(parent));
        let Some((slice, ..)) = self.identify(&mut detail).filter(|_| matters) else { return };
        self.with_stack(detail, LINE_FRAMES, |detail, frames| {
            let line = detail.sites.line(frames);
            detail.live.iter_mut().for_each(|live| live.sliced(id, parent, slice.length, line));
            self.note_urgency(detail);
        });
    }

    /// Records that a string is being freed. For a slice, call it before the parent is released.
    /// An id that was never given is ignored.
    #[inline(always)]
    pub fn record_freed(&self, id: usize) {
        let wait = || {
            self.gate.is_open()
                && !self.frees_are_urgent.load(Ordering::Relaxed)
                && self.frees.push(id)
        };
        if self.tracks_lifetimes() && !wait() {
            self.freed(id);
        }
    }

    fn note_urgency(&self, detail: &Detail) {
        self.frees_are_urgent.store(
            detail.live.as_ref().is_some_and(|live| live.pins.is_worth_surveying()),
            Ordering::Relaxed,
        );
    }

    fn freed(&self, id: usize) {
        if !self.is_owner_or_discard() {
            return;
        }
        let mut detail = self.detail();
        if detail
            .live
            .as_mut()
            .is_some_and(|live| !live.has_ended() && live.pins.is_due_before_freeing(id))
        {
            drop(detail);
            self.survey_pins(Occasion::Release);
            detail = self.detail();
        }
        detail.freed(id);
        self.note_urgency(&detail);
    }

    /// Records that the script is over and the engine is about to be torn down. Without it, or if
    /// more strings follow, the end is when the profile is taken.
    pub fn record_script_end(&self) {
        if self.options.live && self.is_owner_or_discard() {
            let mut detail = self.detail();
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
            && let Some(mut callbacks) = self.callbacks.try_lock()
        {
            callbacks.reference_counter = Some(Box::new(counter));
        }
    }

    /// For the owner only.
    pub(super) fn survey_pins(&self, occasion: Occasion) {
        let Some(mut callbacks) = self.callbacks.try_lock() else { return };
        let Some(count_references) = &mut callbacks.reference_counter else { return };
        let suspects =
            self.detail().live.as_ref().map(|live| live.pins.suspects()).unwrap_or_default();
        let references = suspects.into_iter().map(|id| (id, count_references(id))).collect();
        self.detail().live.iter_mut().for_each(|live| live.pins.survey(&references, occasion));
    }
}
