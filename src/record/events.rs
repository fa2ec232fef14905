//! The events other than new strings. Most of them also leave a hint of why the next string is made.

// See `strings` for why some functions are `extern "C"`.
#![allow(improper_ctypes_definitions)]

use super::StringProfiler;
use super::admission::Call;
use super::counter::Counter;
use crate::ConcatKind;
use crate::profile::{Cause, EXACT};

/// The low bits of a hint. A concatenation puts its kind there.
const HINT_BITS: u32 = 3;
const UNKNOWN: u64 = ConcatKind::Unknown as u64;
const COMPOUND: u64 = ConcatKind::Compound as u64;
const FLATTEN: u64 = 4;
const ROPE_LEAF: u64 = 5;

impl StringProfiler {
    /// Records a concatenation, just before the string that it makes, if any. Many operands are one
    /// event: the first, and the sum of the rest.
    #[inline(always)]
    pub fn record_concat(&self, left: usize, right: usize, kind: ConcatKind) {
        if self.gate.is_open() && left.max(right) as u64 <= EXACT {
            self.histograms.count_short_concat(left, right, kind);
            self.hint_concat(left, right, kind);
        } else {
            self.record_any_concat(left, right, kind);
        }
    }

    #[inline(never)]
    extern "C" fn record_any_concat(&self, left: usize, right: usize, kind: ConcatKind) {
        if !self.gate.is_open() {
            return self.retry_concat(left, right, kind);
        }
        self.histograms.count_long_concat(left, right, kind);
        self.tally.appended.set(self.tally.appended.get().wrapping_add(left.min(right) as u64));
        self.hint_concat(left, right, kind);
    }

    #[cold]
    extern "C" fn retry_concat(&self, left: usize, right: usize, kind: ConcatKind) {
        if self.admits(Call::Concat) {
            self.record_concat(left, right, kind);
        }
    }

    #[inline(always)]
    fn hint_concat(&self, left: usize, right: usize, kind: ConcatKind) {
        self.hint(kind as u64);
        Counter::set_all(&self.tally.operands, [left as u64, right as u64]);
    }

    #[inline(always)]
    fn hint(&self, what: u64) {
        self.tally.hint.set((self.tally.strings.get() + 1) << HINT_BITS | what);
    }

    /// Records a request for the empty string.
    #[inline(always)]
    pub fn record_empty_request(&self) {
        if self.admits(Call::EmptyRequest) {
            self.tally.empty_requests.increment();
        }
    }

    /// Records a request for a one-character string.
    #[inline(always)]
    pub fn record_single_char_request(&self) {
        if self.admits(Call::SingleCharRequest) {
            self.tally.single_char_requests.increment();
        }
    }

    /// Records that a rope was flattened, just before the string that this makes.
    pub fn record_flatten(&self, length: usize, depth: usize) {
        if self.admits(Call::Other) {
            self.histograms.count_flatten(length, depth);
            self.hint(FLATTEN);
        }
    }

    /// Records that a slice of a longer string was taken. The slice itself is a new string, to be
    /// recorded as [`Text::Unscanned`](crate::Text::Unscanned).
    #[inline]
    pub fn record_slice(&self, length: usize, parent_length: usize) {
        if self.admits(Call::Other) {
            self.histograms.count_slice(length, parent_length);
        }
    }

    /// Records that a substring was copied and not sliced. The advice on when to slice needs both.
    #[inline]
    pub fn record_substring(&self, length: usize, parent_length: usize) {
        if self.admits(Call::Other) {
            self.histograms.count_copied_substring(length, parent_length);
        }
    }

    /// Says that the next string is a rope's leaf, made by the concatenation just recorded. It is
    /// shorter than the operands together, so its cause could not be told otherwise.
    #[inline]
    pub fn record_rope_leaf(&self) {
        if self.gate.is_open() {
            self.hint(ROPE_LEAF);
        }
    }

    /// Says that `units` of the next string come from an earlier string. `source` is any address
    /// within that string's characters as they were recorded; it is compared and never read.
    ///
    /// With this, `quadratic-copy` is found for operations other than concatenation and flattening.
    #[inline]
    pub fn record_copy(&self, source: *const u8, units: usize) {
        if self.gate.is_open() {
            let facts = [self.tally.strings.get() + 1, source.addr() as u64, units as u64];
            Counter::set_all(&self.tally.source, facts);
        }
    }

    /// Why the string just counted, of `length` units, was made.
    pub(super) fn cause(&self, length: u64) -> Cause {
        let (hint, [left, right]) = (self.tally.hint.get(), Counter::get_all(&self.tally.operands));
        let is_sum = left.checked_add(right) == Some(length);
        match (hint >> HINT_BITS == self.tally.strings.get()).then_some(hint % (1 << HINT_BITS)) {
            None | Some(COMPOUND) => Cause::Other,
            Some(FLATTEN) => Cause::Flatten,
            Some(ROPE_LEAF) => Cause::Concat,
            Some(UNKNOWN) if left == 0 || right == 0 => Cause::Other,
            Some(_) if is_sum => Cause::Concat,
            Some(_) => Cause::Other,
        }
    }
}
