//! The recording calls. Each has a short inlined path, and hands anything unusual to a function of
//! its own. Those are `extern "C"` only to tell the compiler that they never unwind, which makes
//! the hand-over a jump and leaves the common case without a stack frame.

#![allow(improper_ctypes_definitions)]

use super::StringProfiler;
use super::counters::Class;
use super::detail::Made;
use super::sampler::STRING_COST;
use crate::profile::Cause;
use crate::scan::{self, Chars, Need, Probe, SHORT};
use crate::{ConcatKind, Text};
use std::sync::atomic::{Ordering, fence};

/// An index in `StringProfiler::discarded`.
#[derive(Clone, Copy)]
enum Call {
    String,
    Concat,
    EmptyRequest,
    SingleCharRequest,
    Other,
}

/// A variant of [`Chars`] as a type. A function that is not inlined then gets its slice in
/// registers, where the enum would go through memory.
trait Width {
    type Unit;
    fn chars(units: &[Self::Unit]) -> Chars<'_>;
}

macro_rules! widths {
    ($($variant:ident($unit:ty)),*) => {$(
        struct $variant;

        impl Width for $variant {
            type Unit = $unit;

            #[inline(always)]
            fn chars(units: &[$unit]) -> Chars<'_> {
                Chars::$variant(units)
            }
        }
    )*};
}

widths!(Latin1(u8), Utf16(u16), Utf8(u8));

/// The low bits of a hint. A concatenation puts its kind there.
const HINT_BITS: u32 = 3;
const UNKNOWN: u64 = ConcatKind::Unknown as u64;
const COMPOUND: u64 = ConcatKind::Compound as u64;
const FLATTEN: u64 = 4;
const ROPE_LEAF: u64 = 5;

impl StringProfiler {
    /// Records a new string.
    #[inline(always)]
    pub fn record_string(&self, text: Text<'_>) {
        match Chars::of(text) {
            Ok(chars) => self.record_chars(chars),
            Err(length) => self.record_unscanned(length),
        }
    }

    #[inline(always)]
    pub(crate) fn record_chars(&self, chars: Chars<'_>) {
        if !(self.gate.is_open() && self.count_probed(chars, chars.probe_short())) {
            match chars {
                Chars::Latin1(bytes) => self.record_medium::<Latin1>(bytes),
                Chars::Utf16(units) => self.record_medium::<Utf16>(units),
                Chars::Utf8(bytes) => self.record_medium::<Utf8>(bytes),
            }
        }
    }

    #[inline(never)]
    extern "C" fn record_medium<W: Width>(&self, units: &[W::Unit]) {
        let chars = W::chars(units);
        if !(self.gate.is_open() && self.count_probed(chars, chars.probe_medium())) {
            self.record_any::<W>(units);
        }
    }

    /// Returns false, and counts nothing, if the string takes more than counting.
    #[inline(always)]
    fn count_probed(&self, chars: Chars<'_>, probe: Option<Probe>) -> bool {
        let (Some(probe), tally) = (probe, &self.tally) else { return false };
        let clock = tally.clock.get() + chars.bytes().len() as u64 + STRING_COST;
        if clock > tally.due.get() || chars.needs_decoding(probe) {
            rarely();
            return false;
        }
        tally.strings.increment();
        tally.clock.set(clock);
        // The characters were just written, so reading them is slow. A branch lets the processor
        // run ahead, where an address that depends on them would hold it up.
        if probe.is_plain() {
            self.histograms.count_short(Class::of(chars, Need::Ascii), chars.fixed_length());
            return true;
        }
        let class = Class::of(chars, probe.need());
        match chars {
            Chars::Latin1(bytes) | Chars::Utf8(bytes) => {
                self.count_other_short(bytes, class, probe.has_nul())
            }
            Chars::Utf16(units) => self.count_other_short(units, class, probe.has_nul()),
        }
        true
    }

    #[cold]
    #[inline(never)]
    extern "C" fn count_other_short<T: Copy + Into<u16>>(
        &self,
        units: &[T],
        class: Class,
        has_nul: bool,
    ) {
        self.histograms.count_short(class, units.len());
        if has_nul {
            self.count_nuls(scan::count_nuls(units));
        }
    }

    /// After the string itself is counted. A snapshot reads in the opposite order, so it never sees
    /// more such strings than NULs or than strings.
    #[inline(always)]
    fn count_nuls(&self, nuls: usize) {
        self.tally.nul_chars.add(nuls as u64);
        fence(Ordering::Release);
        self.tally.nul_strings.increment();
    }

    #[inline(never)]
    extern "C" fn record_any<W: Width>(&self, units: &[W::Unit]) {
        let chars = W::chars(units);
        if self.admits(Call::String) {
            let scan = chars.scan(self.level);
            self.count(Some(chars), Class::of(chars, scan.need), scan.length, scan.nuls);
        }
    }

    #[inline(never)]
    extern "C" fn record_unscanned(&self, length: usize) {
        if self.admits(Call::String) {
            self.count(None, Class::UNSCANNED, length, 0);
        }
    }

    #[inline(always)]
    fn count(&self, chars: Option<Chars<'_>>, class: Class, length: usize, nuls: usize) {
        let (tally, bytes) = (&self.tally, chars.map_or(0, |chars| chars.bytes().len() as u64));
        if !self.histograms.count(class, length, bytes) {
            self.count_sparse(class, length as u64, bytes);
        }
        if nuls > 0 {
            self.count_nuls(nuls);
        }
        let clock = tally.clock.get() + bytes + STRING_COST;
        tally.strings.increment();
        tally.clock.set(clock);
        let is_followed = length as u64 >= self.followed_length.get();
        if is_followed || (clock > tally.due.get() && !self.defer(chars, length as u64, bytes)) {
            self.attend(chars, length as u64, bytes);
        }
    }

    #[inline(never)]
    fn count_sparse(&self, class: Class, length: u64, bytes: u64) {
        contained(|| self.detail().sparse.count(class, length, bytes));
    }

    #[cold]
    #[inline(never)]
    fn attend(&self, chars: Option<Chars<'_>>, length: u64, bytes: u64) {
        contained(|| self.show_to_detail(chars, length, bytes));
    }

    /// Reads the script's stack too, if anything there wants it.
    #[inline(always)]
    fn show_to_detail(&self, chars: Option<Chars<'_>>, length: u64, bytes: u64) {
        let (tally, total) = (&self.tally, self.total());
        let operands = [tally.operands[0].get(), tally.operands[1].get()];
        let [source_stamp, address, units] = [0, 1, 2].map(|part| tally.source[part].get());
        let made = Made {
            chars,
            length,
            bytes,
            cause: cause(tally.hint.get(), total.strings, operands, length),
            operands,
            source: (source_stamp == total.strings).then_some((address as usize, units)),
            is_long: length >= self.followed_length.get(),
            clock: tally.clock.get(),
            total,
            work: tally.clock.get().wrapping_add(tally.appended.get()),
        };

        let mut detail = self.detail();
        self.give_up_deferred(&mut detail);
        let claims = detail.observe(&made);
        self.rearm(&detail);
        match claims.depth() {
            None => detail.attribute(&made, claims, &[]),
            Some(depth) => self.with_stack(detail, depth, |detail, frames| {
                detail.attribute(&made, claims, frames)
            }),
        }
    }

    /// Records a concatenation, just before the string that it makes, if any. Many operands are one
    /// event: the first, and the sum of the rest.
    #[inline(always)]
    pub fn record_concat(&self, left: usize, right: usize, kind: ConcatKind) {
        if self.gate.is_open() && left.max(right) <= SHORT {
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
        self.tally.operands[0].set(left as u64);
        self.tally.operands[1].set(right as u64);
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
    /// recorded as [`Text::Unscanned`].
    pub fn record_slice(&self, length: usize, parent_length: usize) {
        if self.admits(Call::Other) {
            self.histograms.count_slice(length, parent_length);
        }
    }

    /// Records that a substring was copied and not sliced. The advice on when to slice needs both.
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
            self.tally.source.iter().zip(facts).for_each(|(part, fact)| part.set(fact));
        }
    }

    #[inline(always)]
    fn admits(&self, call: Call) -> bool {
        self.gate.is_open() || (self.check_owner(call) && self.gate.is_open())
    }

    /// Admits the owner even while paused.
    #[inline(always)]
    pub(super) fn is_owner_or_discard(&self) -> bool {
        self.gate.is_open() || self.check_owner(Call::Other)
    }

    #[cold]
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

/// Keeps the path that calls it out of the way of the common one.
#[cold]
#[inline(always)]
fn rarely() {}

/// Wraps all that these calls do beyond counting, so that none of them unwinds into an engine, and
/// the C functions need no guard on their fast path.
#[inline(always)]
fn contained(work: impl FnOnce()) {
    _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
}

/// Why the `number`-th string was made.
fn cause(hint: u64, number: u64, [left, right]: [u64; 2], length: u64) -> Cause {
    let is_sum = left.checked_add(right) == Some(length);
    match (hint >> HINT_BITS == number).then_some(hint % (1 << HINT_BITS)) {
        None | Some(COMPOUND) => Cause::Other,
        Some(FLATTEN) => Cause::Flatten,
        Some(ROPE_LEAF) => Cause::Concat,
        Some(UNKNOWN) if left == 0 || right == 0 => Cause::Other,
        Some(_) if is_sum => Cause::Concat,
        Some(_) => Cause::Other,
    }
}
