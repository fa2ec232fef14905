//! Which calls are recorded: the owner's, unless it has paused. Those of other threads are counted.

use super::StringProfiler;
use std::sync::atomic::Ordering;

/// An index in `StringProfiler::discarded`.
#[derive(Clone, Copy)]
pub enum Call {
    String,
    Concat,
    EmptyRequest,
    SingleCharRequest,
    Other,
}

impl StringProfiler {
    /// Gives up ownership, so that another thread can [`claim`](Self::claim) it. Returns false if
    /// the calling thread is not the owner.
    pub fn release(&self) -> bool {
        self.gate.release()
    }

    /// Makes the calling thread the owner. Returns false if there is one already.
    pub fn claim(&self) -> bool {
        self.gate.claim()
    }

    /// Stops recording new strings, until [`resume`](Self::resume). Frees are still followed.
    pub fn pause(&self) {
        self.gate.set_paused(true);
    }

    /// Starts recording again.
    pub fn resume(&self) {
        self.gate.set_paused(false);
    }

    /// Whether the calling thread may use the profiler, paused or not.
    pub(super) fn is_owner(&self) -> bool {
        let is_mine = self.gate.is_mine();
        if is_mine && self.gate.is_dormant() {
            (self.on_wake)(self);
        }
        is_mine
    }

    #[inline(always)]
    pub(super) fn admits(&self, call: Call) -> bool {
        self.gate.is_open() || (self.check_owner(call) && self.gate.is_open())
    }

    /// Admits the owner even while paused.
    #[inline(always)]
    pub(super) fn is_owner_or_discard(&self) -> bool {
        self.gate.is_open() || self.check_owner(Call::Other)
    }

    #[cold]
    #[allow(improper_ctypes_definitions)]
    #[inline(never)]
    extern "C" fn check_owner(&self, call: Call) -> bool {
        let mut is_owner = false;
        contained(|| is_owner = self.is_owner());
        if !is_owner {
            self.discarded[call as usize].fetch_add(1, Ordering::Relaxed);
        }
        is_owner
    }
}

/// Wraps all that the recording calls do beyond counting, so that none unwinds into an engine, and
/// the C functions need no guard on their fast path.
#[inline(always)]
pub fn contained(work: impl FnOnce()) {
    _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
}
