//! Who may record. The fast path compares one word with the calling thread's token.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};

/// The gate is its owner's token, which is a multiple of this, plus flags that close it.
const TOKEN_STEP: u64 = 4;
const PAUSED: u64 = 1;
const DORMANT: u64 = 2;
const FLAGS: u64 = PAUSED | DORMANT;
const NOBODY: u64 = 0;
/// The token of a thread that has never owned a profiler. No gate has this value.
const NO_TOKEN: u64 = !FLAGS;

thread_local! {
    /// It has no destructor, so it can be read at any point in a thread's life.
    static TOKEN: Cell<u64> = const { Cell::new(NO_TOKEN) };
}

/// Tokens are never reused, so a new thread is never taken for one that has ended.
fn own_token() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(TOKEN_STEP);
    if TOKEN.get() == NO_TOKEN {
        TOKEN.set(NEXT.fetch_add(TOKEN_STEP, Ordering::Relaxed));
    }
    TOKEN.get()
}

#[derive(Default)]
pub struct Gate(AtomicU64);

impl Gate {
    #[inline(always)]
    pub fn is_open(&self) -> bool {
        self.0.load(Ordering::Relaxed) == TOKEN.get()
    }

    pub fn is_mine(&self) -> bool {
        self.0.load(Ordering::Relaxed) & !FLAGS == TOKEN.get()
    }

    pub fn claim(&self) -> bool {
        let token = own_token();
        let claim = |gate| (gate & !FLAGS == NOBODY).then_some(gate | token);
        self.0.fetch_update(Ordering::Acquire, Ordering::Relaxed, claim).is_ok()
    }

    pub fn release(&self) -> bool {
        let release = |gate| (gate & !FLAGS == TOKEN.get()).then_some(gate & FLAGS);
        self.0.fetch_update(Ordering::Release, Ordering::Relaxed, release).is_ok()
    }

    pub fn set_paused(&self, paused: bool) {
        self.set(PAUSED, paused);
    }

    pub fn set_dormant(&self, dormant: bool) {
        self.set(DORMANT, dormant);
    }

    pub fn is_dormant(&self) -> bool {
        self.0.load(Ordering::Acquire) & DORMANT != 0
    }

    fn set(&self, flag: u64, on: bool) {
        if on {
            self.0.fetch_or(flag, Ordering::AcqRel);
        } else {
            self.0.fetch_and(!flag, Ordering::AcqRel);
        }
    }
}
