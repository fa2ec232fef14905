//! The owner's running figures, which it reads and writes without a lock.

use super::counter::Counter;

/// A stamp is the number of the string that a fact is about, from 1. So a fact lapses without the
/// fast path having to clear it.
#[derive(Default)]
#[repr(C)]
pub struct Tally {
    pub strings: Counter,
    /// See `sampler`.
    pub clock: Counter,
    pub due: Counter,
    /// The stamp and the cause of the next string.
    pub hint: Counter,
    pub operands: [Counter; 2],
    pub appended: Counter,
    pub empty_requests: Counter,
    pub single_char_requests: Counter,
    pub nul_strings: Counter,
    pub nul_chars: Counter,
    /// The stamp, address and units of `record_copy`.
    pub source: [Counter; 3],
    /// `due` is 0 while lifetimes are tracked. This is what it would be otherwise.
    pub sample_due: Counter,
    /// The stamp of the last string that was given an id.
    pub identified: Counter,
    /// The stamp, length, bytes and hash of a string that waits for its id: see `defer`.
    pub deferred: [Counter; 4],
}

impl Tally {
    pub fn clear(&self) {
        let stamps = [&self.hint, &self.source[0], &self.identified, &self.deferred[0]];
        let counts = [
            &self.strings,
            &self.clock,
            &self.appended,
            &self.empty_requests,
            &self.single_char_requests,
            &self.nul_strings,
            &self.nul_chars,
        ];
        stamps.into_iter().chain(counts).for_each(|counter| counter.set(0));
    }
}
