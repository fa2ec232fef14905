//! Who may record. A thread is known by its token. Reading that takes a call in a library, so the
//! fast path checks a pass instead: the address of the owner's thread.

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

/// Set in the pass if the owner's strings are followed for life.
const FOLLOWS: u64 = 1;

/// The one thread that may write a log.
#[derive(Default)]
pub struct Owner {
    /// `credentials` while the owner may record, and else 0.
    pass: AtomicU64,
    word: AtomicU64,
    /// The address of the owner's thread, and perhaps [`FOLLOWS`].
    credentials: AtomicU64,
}

impl Owner {
    /// Whether it is the calling thread, and nothing stops it.
    pub fn may_record(&self) -> bool {
        self.word.load(Ordering::Relaxed) == token()
    }

    /// Implies [`may_record`](Self::may_record) for the thread at `address`.
    #[inline(always)]
    pub fn has_pass(&self, address: usize) -> bool {
        self.pass.load(Ordering::Relaxed) & !FOLLOWS == address as u64
    }

    /// The same, if its strings are only counted.
    #[inline(always)]
    pub fn has_pass_to_count(&self, address: usize) -> bool {
        self.pass.load(Ordering::Relaxed) == address as u64
    }

    #[inline(always)]
    pub fn token(&self) -> u64 {
        self.word.load(Ordering::Relaxed) & !FLAGS
    }

    pub fn is_caller(&self) -> bool {
        self.token() == token()
    }

    /// A later thread may get the same `address`, so the caller must see to it that it
    /// [leaves](Self::leave) before it ends, or give 0.
    pub fn claim(&self, address: usize, follows: bool) -> bool {
        let token = own_token();
        let claim = |word| (word & !FLAGS == NOBODY).then_some(word | token);
        let claimed = self.word.fetch_update(Ordering::Acquire, Ordering::Relaxed, claim).is_ok();
        self.set_credentials(claimed.then_some(address as u64 | if follows { FOLLOWS } else { 0 }));
        claimed
    }

    /// Takes back the calling thread's pass. If it is the owner, it stays so.
    pub fn leave(&self) {
        self.set_credentials(self.is_caller().then_some(0));
    }

    fn set_credentials(&self, credentials: Option<u64>) {
        if let Some(credentials) = credentials {
            self.credentials.store(credentials, Ordering::Relaxed);
            self.renew_pass();
        }
    }

    fn renew_pass(&self) {
        let pass = if self.may_record() { self.credentials.load(Ordering::Relaxed) } else { 0 };
        self.pass.store(pass, Ordering::Relaxed);
    }

    pub fn release(&self) -> bool {
        self.leave();
        let release = |word| (word & !FLAGS == token()).then_some(word & FLAGS);
        self.word.fetch_update(Ordering::Release, Ordering::Relaxed, release).is_ok()
    }

    /// Does nothing unless the caller is the owner.
    pub fn set_paused(&self, paused: bool) {
        if self.is_caller() {
            self.set(PAUSED, paused);
        }
    }

    /// For the owner, or for a log whose owner is not running.
    pub fn set_inherited(&self, inherited: bool) {
        self.set(INHERITED, inherited);
    }

    pub fn is_inherited(&self) -> bool {
        self.word.load(Ordering::Acquire) & INHERITED != 0
    }

    fn set(&self, flag: u64, on: bool) {
        if on {
            self.word.fetch_or(flag, Ordering::AcqRel);
        } else {
            self.word.fetch_and(!flag, Ordering::AcqRel);
        }
        self.renew_pass();
    }
}
