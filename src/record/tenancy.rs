//! How the process-wide profile passes a profiler from one thread to the next, and to a forked child.

use super::detail::Detail;
use super::{Amount, StringProfiler};
use std::sync::atomic::Ordering;
use std::time::Instant;

impl StringProfiler {
    /// Takes over from a thread that has ended.
    pub(crate) fn attach(&self) -> bool {
        let claimed = self.claim();
        if claimed && !self.gate.is_dormant() {
            self.detail().history.begin(self.total());
        }
        claimed
    }

    /// Leaves the counts for the next thread to add to, and nothing else.
    pub(crate) fn detach(&self) {
        if self.gate.is_mine() && !self.gate.is_dormant() {
            self.rope_threshold.set(0);
            self.replace_stack_source(None);
            if let Some(mut callbacks) = self.callbacks.try_lock() {
                callbacks.reference_counter = None;
            }
            self.detail().mark(None, self.total());
            self.resume();
        }
        self.release();
    }

    /// Sets the counts aside as another process's. It takes no lock, so a fork handler may call it.
    pub(crate) fn suspend(&self) {
        self.gate.set_dormant(true);
    }

    pub(crate) fn is_suspended(&self) -> bool {
        self.gate.is_dormant()
    }

    /// Starts again from nothing but the engine's callbacks. For the owner only.
    pub(crate) fn restart(&self, epoch: Instant) {
        let mut detail = self.detail();
        let has_source = detail.has_source();
        *detail = Detail::new(&self.options, epoch);
        detail.set_has_source(has_source, Amount::default());
        self.histograms.clear();
        self.tally.clear();
        self.discarded.iter().for_each(|count| count.store(0, Ordering::Relaxed));
        self.forget_frames();
        self.rearm(&detail);
        self.gate.set_dormant(false);
    }
}
