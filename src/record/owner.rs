//! Who may record. The fast path compares one word with the calling thread's token.

#[cfg(loom)]
use loom::sync::atomic::AtomicU64;
use std::cell::Cell;
#[cfg(not(loom))]
use std::sync::atomic::AtomicU64;
use std::sync::atomic::{self, Ordering};

/// The word is its owner's token, which is a multiple of this, plus flags that stop recording.
const TOKEN_STEP: u64 = 4;
const PAUSED: u64 = 1;
/// The counts are those of the process that this one was forked from.
const INHERITED: u64 = 2;
const FLAGS: u64 = PAUSED | INHERITED;
const NOBODY: u64 = 0;
/// The token of a thread that has never owned anything. No word has this value.
const NO_TOKEN: u64 = !FLAGS;

thread_local! {
    /// It has no destructor, so it can be read at any point in a thread's life.
    static TOKEN: Cell<u64> = const { Cell::new(NO_TOKEN) };
}

/// Tokens are never reused, so a new thread is never taken for one that has ended.
pub fn own_token() -> u64 {
    static NEXT: atomic::AtomicU64 = atomic::AtomicU64::new(TOKEN_STEP);
    if token() == NO_TOKEN {
        TOKEN.with(|token| token.set(NEXT.fetch_add(TOKEN_STEP, Ordering::Relaxed)));
    }
    token()
}

#[inline(always)]
fn token() -> u64 {
    TOKEN.with(Cell::get)
}

/// The one thread that may write a log.
#[derive(Default)]
pub struct Owner {
    word: AtomicU64,
    /// The address of the owner's thread while it may record, or 0. A later thread may get the same
    /// address, so this is only for logs that are released when their thread ends.
    shortcut: AtomicU64,
}

impl Owner {
    /// Whether it is the calling thread, and nothing stops it.
    #[inline(always)]
    pub fn may_record(&self) -> bool {
        self.word.load(Ordering::Relaxed) == token()
    }

    #[cfg_attr(not(feature = "capi"), allow(dead_code))]
    #[inline(always)]
    pub fn has_shortcut(&self, thread: usize) -> bool {
        self.shortcut.load(Ordering::Relaxed) == thread as u64
    }

    /// For a caller that may record.
    #[inline(always)]
    pub fn open_shortcut(&self, thread: usize) {
        self.shortcut.store(thread as u64, Ordering::Relaxed);
    }

    pub fn is_caller(&self) -> bool {
        self.word.load(Ordering::Relaxed) & !FLAGS == token()
    }

    pub fn claim(&self) -> bool {
        let token = own_token();
        let claim = |word| (word & !FLAGS == NOBODY).then_some(word | token);
        self.word.fetch_update(Ordering::Acquire, Ordering::Relaxed, claim).is_ok()
    }

    pub fn release(&self) -> bool {
        if self.is_caller() {
            self.open_shortcut(0);
        }
        let release = |word| (word & !FLAGS == token()).then_some(word & FLAGS);
        self.word.fetch_update(Ordering::Release, Ordering::Relaxed, release).is_ok()
    }

    /// Does nothing unless the caller is the owner.
    pub fn set_paused(&self, paused: bool) {
        if self.is_caller() {
            self.set(PAUSED, paused);
        }
    }

    pub fn set_inherited(&self, inherited: bool) {
        self.set(INHERITED, inherited);
    }

    pub fn is_inherited(&self) -> bool {
        self.word.load(Ordering::Acquire) & INHERITED != 0
    }

    fn set(&self, flag: u64, on: bool) {
        if on {
            self.open_shortcut(0);
            self.word.fetch_or(flag, Ordering::AcqRel);
        } else {
            self.word.fetch_and(!flag, Ordering::AcqRel);
        }
    }
}
