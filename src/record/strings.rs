//! The path of a new string. Each stage hands what it cannot count to the next: short strings are
//! inlined, medium ones take a function without a stack frame, and any other takes the general one.
//!
//! The stages are `extern "C"` only to tell the compiler that they never unwind, which makes each
//! hand-over a jump.

#![allow(improper_ctypes_definitions)]

use super::StringProfiler;
use super::admission::{Call, contained};
use super::counter::Counter;
use super::detail::Made;
use super::histograms::Class;
use crate::Text;
use crate::profile::STRING_COST;
use crate::scan::{self, Chars, Need, Probe};
use std::sync::atomic::{Ordering, fence};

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
        let [source_stamp, address, units] = Counter::get_all(&tally.source);
        let made = Made {
            chars,
            length,
            bytes,
            cause: self.cause(length),
            operands: Counter::get_all(&tally.operands),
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
}

/// Keeps the path that calls it out of the way of the common one.
#[cold]
#[inline(always)]
fn rarely() {}
