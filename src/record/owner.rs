//! Which thread may record, and the fast path's quick way to check that.

#[cfg(loom)]
use loom::sync::atomic::AtomicU64;
use std::cell::Cell;
#[cfg(not(loom))]
use std::sync::atomic::AtomicU64;
use std::sync::atomic::{self, Ordering};

const NOBODY: u64 = 0;

thread_local! {
    /// It has no destructor, so it can be read at any point in a thread's life.
    static THREAD_ID: Cell<u64> = const { Cell::new(NOBODY) };
}

/// The calling thread's number. It is never 0, and no later thread gets it.
pub fn thread_id() -> u64 {
    static NEXT: atomic::AtomicU64 = atomic::AtomicU64::new(1);
    THREAD_ID.with(|id| {
        if id.get() == NOBODY {
            id.set(NEXT.fetch_add(1, Ordering::Relaxed));
        }
        id.get()
    })
}

/// The one thread that may use something, if any.
#[derive(Default)]
pub struct Owner(AtomicU64);

impl Owner {
    pub fn is_caller(&self) -> bool {
        self.id() == thread_id()
    }

    /// Its [`thread_id`].
    #[inline(always)]
    pub fn id(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    pub fn is_nobody(&self) -> bool {
        self.id() == NOBODY
    }

    /// Makes the calling thread the owner, unless there is one.
    pub fn claim(&self) -> bool {
        self.0.compare_exchange(NOBODY, thread_id(), Ordering::Acquire, Ordering::Relaxed).is_ok()
    }

    /// Returns false if the calling thread is not the owner.
    pub fn release(&self) -> bool {
        self.0.compare_exchange(thread_id(), NOBODY, Ordering::Release, Ordering::Relaxed).is_ok()
    }

    /// Makes the calling thread the owner in place of one that `has_ended`.
    pub fn take_over(&self, has_ended: impl FnOnce() -> bool) -> bool {
        let owner = self.0.load(Ordering::Acquire);
        owner != NOBODY
            && has_ended()
            && self
                .0
                .compare_exchange(owner, thread_id(), Ordering::Acquire, Ordering::Relaxed)
                .is_ok()
    }
}

/// What is done with each event.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// It is counted.
    Exact = 0,
    /// It is counted, and its block is followed until it is freed.
    Following = 1,
    /// It is skipped, unless the countdown chooses it.
    Sampled = 2,
}

/// Says in one word that a thread may record in a log, and how. It holds the thread's address, which
/// unlike its id can be read without a call, plus the [`Mode`]. With 0, each event takes the slow path.
#[derive(Default)]
pub struct Permit(AtomicU64);

impl Permit {
    /// A later thread may get the same `address`, so this must be revoked before the thread ends.
    pub fn grant(&self, address: usize, mode: Mode) {
        self.0.store(address as u64 | mode as u64, Ordering::Relaxed);
    }

    pub fn revoke(&self) {
        self.0.store(0, Ordering::Relaxed);
    }

    /// The hot path's check: one load and one comparison.
    #[inline(always)]
    pub fn is_for(&self, address: usize, mode: Mode) -> bool {
        self.0.load(Ordering::Relaxed) == address as u64 | mode as u64
    }

    /// The same for either mode that counts every event.
    #[inline(always)]
    pub fn is_for_counting(&self, address: usize) -> bool {
        self.0.load(Ordering::Relaxed) & !(Mode::Following as u64) == address as u64
    }
}
