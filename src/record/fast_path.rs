//! The calls that only count. A string goes through up to three stages, each of which hands on what
//! it cannot count: a short and plain one is inlined, any other that is only counted takes a small
//! function, and the rest take the general one. Only that goes on to `slow_path`.
//!
//! The stages are `extern "C"` only to tell the compiler that they never unwind, which makes each
//! hand-over a jump. A closure or an iterator here may not be inlined, and then costs more than the rest.

#![allow(improper_ctypes_definitions)]

use super::StringProfiler;
use super::block::Made;
use super::counts::counter::Counter;
use super::counts::histograms::Class;
use super::thread_log::{Call, ThreadLog};
use crate::event::kinds::*;
use crate::fault::contain;
use crate::profile::{Cause, EXACT, Holding};
use crate::scan::{Chars, CodePoints, Latin1, Need, Probe, Utf8, Utf16, Width};
use crate::{Block, ConcatKind, Origin, Text};

impl StringProfiler {
    /// Records a new string.
    #[inline(always)]
    pub fn record_string(&self, text: Text<'_>) {
        self.record_text(Chars::of(text), None, None);
    }

    /// Records a new string with all that the engine knows of it. This counts the concatenation,
    /// flatten or substring that `origin` names too.
    #[inline(always)]
    pub fn record_new(&self, text: Text<'_>, origin: Origin, block: Block) {
        self.record_text(Chars::of(text), Some(block), Some(&origin));
    }

    /// `text` is the characters, or the length if there are none.
    #[inline(always)]
    pub(crate) fn record_text(
        &self,
        text: Result<Chars<'_>, usize>,
        block: Option<Block>,
        origin: Option<&Origin>,
    ) {
        if let (Ok(chars), Some(log)) = (text, self.counting_log())
            && log.count_plain(chars, block, origin)
        {
            return;
        }
        let block = block.unwrap_or_default();
        match text {
            Ok(Chars::Latin1(bytes)) => {
                self.record_unsampled::<Latin1, false>(bytes, block, origin)
            }
            Ok(Chars::Utf16(units)) => self.record_unsampled::<Utf16, false>(units, block, origin),
            Ok(Chars::Utf8(bytes)) => self.record_unsampled::<Utf8, false>(bytes, block, origin),
            Ok(Chars::CodePoints(bytes)) => {
                self.record_unsampled::<CodePoints, false>(bytes, block, origin)
            }
            Err(length) => self.record_unscanned(length, block, origin),
        }
    }

    /// With `LIVE` it has more to keep in registers, so that is a function of its own.
    #[inline(never)]
    extern "C" fn record_unsampled<W: Width, const LIVE: bool>(
        &self,
        units: &[W::Unit],
        block: Block,
        origin: Option<&Origin>,
    ) {
        let bytes = size_of_val(units) as u64;
        if let Some(log) = if LIVE { self.open_log() } else { self.counting_log() }
            && let left @ 0.. = log.counts.clock.left_after(bytes)
            && (units.len() as u64) < self.runtime.followed_length.get()
            && origin.is_none_or(|origin| origin.kind <= LEAF)
        {
            log.spend(left, Some(block));
            let Counted(class, length) = log.count_string::<W>(units, origin);
            if LIVE {
                self.follow_unsampled(log, block, bytes, length as u64, class.holding());
            }
        } else if !LIVE && self.tracks_only_live {
            self.record_unsampled::<W, true>(units, block, origin);
        } else {
            self.record_any::<W>(units, block, origin);
        }
    }

    #[inline(never)]
    extern "C" fn record_any<W: Width>(
        &self,
        units: &[W::Unit],
        block: Block,
        origin: Option<&Origin>,
    ) {
        let Some(log) = self.admit(Call::String) else { return };
        let (chars, bytes) = (Some(W::chars(units)), size_of_val(units) as u64);
        let made = if let Some(origin) = origin.filter(|origin| origin.kind == CONVERSION) {
            log.counts.conversions.increment();
            log.counts.converted_bytes.add(bytes);
            Made::bare(Cause::Conversion, Holding::Conversion, origin.units, block)
        } else {
            let Counted(class, length) = log.count_string::<W>(units, origin);
            Made::bare(Cause::Other, class.holding(), length, block)
        };
        self.advance(log, Made { chars, bytes, ..made.of(origin) });
    }

    #[inline(never)]
    extern "C" fn record_unscanned(&self, length: usize, block: Block, origin: Option<&Origin>) {
        if let Some(log) = self.admit(Call::String) {
            log.count_length(Class::UNSCANNED, length, 0);
            log.count_origin(length, origin);
            self.advance(log, Made::bare(Cause::Other, Holding::Slice, length, block).of(origin));
        }
    }

    /// Advances the clock by an event that has been counted, and passes it on if need be.
    #[inline(always)]
    fn advance(&self, log: &ThreadLog, made: Made<'_>) {
        let left = log.counts.clock.left_after(made.new_bytes());
        log.spend(left, (made.cause != Cause::Append).then_some(made.block));
        if left < 0
            || self.tracks_lifetimes
            || (made.chars.is_some() && made.length >= self.runtime.followed_length.get())
        {
            self.attend(log, &Made { ..made });
        }
    }

    /// Records a concatenation. Many operands are one event: the first, and the sum of the rest. One
    /// of the kind `Buffer` is the cause of the next string, if that is as long as the two together.
    #[inline(always)]
    pub fn record_concat(&self, left: usize, right: usize, kind: ConcatKind) {
        match self.open_log() {
            Some(log) if left.max(right) as u64 <= EXACT && kind != ConcatKind::Tree => {
                log.histograms.count_short_concat(left, right, kind);
                log.announce(left, right, kind);
            }
            _ => self.record_any_concat(left, right, kind),
        }
    }

    #[inline(never)]
    extern "C" fn record_any_concat(&self, left: usize, right: usize, kind: ConcatKind) {
        let Some(log) = self.admit(Call::Concat) else { return };
        log.count_concat(left, right, kind);
        log.announce(left, right, kind);
        if kind == ConcatKind::Tree {
            let length = left.saturating_add(right) as u64;
            log.counts.rope_units.add(length);
            if length > self.runtime.builder_length.get() {
                self.note_builder(log);
            }
        }
    }

    /// Records a concatenation that appended `right` units to a string of `left` in place. The
    /// characters then take `bytes`.
    #[inline(always)]
    pub fn record_append(&self, left: usize, right: usize, bytes: usize, block: Block) {
        if let Some(log) = self.admit(Call::Concat) {
            log.count_concat(left, right, ConcatKind::Compound);
            log.counts.appends.increment();
            let made =
                Made::bare(Cause::Append, Holding::Latin1, left.saturating_add(right), block);
            self.advance(log, Made { bytes: bytes as u64, ..made });
        }
    }

    /// Records a new node of a rope, one made by rebalancing too.
    #[inline]
    pub fn record_node(&self, block: Block) {
        if let Some(log) = self.admit(Call::Other) {
            log.counts.rope_nodes.increment();
            log.counts.node_bytes.add_quickly(block.size as u64);
            self.advance(log, Made::bare(Cause::Rope, Holding::RopeNode, 0, block));
        }
    }

    /// Records a request for the empty string.
    #[inline(always)]
    pub fn record_empty_request(&self) {
        self.admit(Call::EmptyRequest).inspect(|log| log.counts.empty_requests.increment());
    }

    /// Records a request for a one-character string.
    #[inline(always)]
    pub fn record_single_char_request(&self) {
        self.admit(Call::SingleCharRequest)
            .inspect(|log| log.counts.single_char_requests.increment());
    }

    /// Records a look-up in the table of interned strings, for which as many bytes were `hashed`.
    #[inline]
    pub fn record_lookup(&self, hashed: usize, found: bool) {
        if let Some(log) = self.admit(Call::Other) {
            log.counts.lookups.increment();
            log.counts.lookup_hits.add_quickly(found.into());
            log.counts.hashed_bytes.add(hashed as u64);
        }
    }
}

/// A string's class and length, as a result that fits registers.
#[repr(C)]
struct Counted(Class, usize);

impl ThreadLog {
    /// Returns false, and counts nothing, unless the string is short, ASCII without a NUL, and of a
    /// common origin. That leaves few enough values for the registers that need no saving.
    #[inline(always)]
    fn count_plain(&self, chars: Chars<'_>, block: Option<Block>, origin: Option<&Origin>) -> bool {
        // The characters were just written, so reading them is slow. A branch lets the processor
        // run ahead, where an address that depends on them would hold it up.
        if !chars.probe_short().is_some_and(Probe::is_plain) {
            return false;
        }
        let (class, length) = (Class::of(chars, Need::Ascii), chars.fixed_length());
        let left = self.counts.clock.left_after(chars.bytes().len() as u64);
        match origin {
            _ if left < 0 => return false,
            Some(&Origin { kind: CONCAT, length: first, .. }) if first <= length => {
                self.spend(left, block);
                self.count_short(class, length);
                self.histograms.count_short_result(first, length);
            }
            Some(origin) if origin.kind != COPY => return false,
            _ => {
                self.spend(left, block);
                self.count_short(class, length);
            }
        }
        true
    }

    #[inline(always)]
    fn count_short(&self, class: Class, length: usize) {
        self.counts.strings.increment();
        self.histograms.count_short(class, length);
    }

    /// Sets what is `left` on the clock, and counts the block's size.
    #[inline(always)]
    fn spend(&self, left: i64, block: Option<Block>) {
        self.counts.clock.set_left(left);
        if let Some(block) = block {
            self.counts.allocated_bytes.add_quickly(block.size as u64);
        }
    }

    /// The scan comes last where it can, so that it is reached by a jump.
    #[inline(always)]
    fn count_string<W: Width>(&self, units: &[W::Unit], origin: Option<&Origin>) -> Counted {
        if W::chars(units).is_utf8() {
            let counted = self.count_chars::<W>(units);
            self.count_origin(counted.1, origin);
            return counted;
        }
        self.count_origin(units.len(), origin);
        self.count_chars::<W>(units)
    }

    #[inline(never)]
    extern "C" fn count_chars<W: Width>(&self, units: &[W::Unit]) -> Counted {
        let chars = W::chars(units);
        let class = match chars.probe() {
            Some(probe) if probe.is_plain() => Class::of(chars, Need::Ascii),
            Some(probe) if !chars.needs_decoding(probe) => {
                let class = Class::of(chars, probe.need());
                if probe.has_nul() {
                    return self.count_with_nuls::<W>(units, class);
                }
                class
            }
            _ => return self.count_any_chars::<W>(units),
        };
        self.count_short(class, units.len());
        Counted(class, units.len())
    }

    #[inline(never)]
    extern "C" fn count_with_nuls<W: Width>(&self, units: &[W::Unit], class: Class) -> Counted {
        self.count_short(class, units.len());
        self.counts.count_nuls(W::chars(units).count_nuls());
        Counted(class, units.len())
    }

    #[inline(never)]
    extern "C" fn count_any_chars<W: Width>(&self, units: &[W::Unit]) -> Counted {
        let scan = W::chars(units).scan(self.level);
        let class = Class::of(W::chars(units), scan.need);
        self.count_length(class, scan.length, size_of_val(units) as u64);
        if scan.nuls > 0 {
            self.counts.count_nuls(scan.nuls);
        }
        Counted(class, scan.length)
    }

    #[inline(always)]
    fn count_length(&self, class: Class, length: usize, bytes: u64) {
        self.counts.strings.increment();
        if !self.histograms.count(class, length, bytes) {
            self.count_long_length(class, length as u64, bytes);
        }
    }

    #[cold]
    extern "C" fn count_long_length(&self, class: Class, length: u64, bytes: u64) {
        contain(|| self.samples.lock().long_lengths.count(class, length, bytes));
    }

    #[inline(always)]
    fn count_origin(&self, length: usize, origin: Option<&Origin>) {
        let Some(origin) = origin else { return };
        if origin.kind == CONCAT {
            let left = origin.length;
            return self.count_concat(left, length.saturating_sub(left), ConcatKind::Buffer);
        }
        match origin.kind {
            SUBSTRING => self.histograms.count_copied_substring(length, origin.length),
            LEAF => {
                self.counts.leaf_copies.increment();
                self.counts.leaf_units.add(length as u64);
            }
            FLATTEN => self.histograms.count_flatten(length, origin.length, origin.lean),
            SLICE => self.histograms.count_slice(length, origin.length),
            _ => {}
        }
    }

    #[inline(always)]
    fn count_concat(&self, left: usize, right: usize, kind: ConcatKind) {
        if left.max(right) as u64 <= EXACT {
            return self.histograms.count_short_concat(left, right, kind);
        }
        self.counts.appended.add_quickly(left.min(right) as u64);
        self.histograms.count_long_concat(left, right, kind);
    }

    /// It names the string by its number, so that it lapses without being cleared.
    #[inline(always)]
    fn announce(&self, left: usize, right: usize, kind: ConcatKind) {
        let string = if kind == ConcatKind::Buffer { self.counts.strings.get() + 1 } else { 0 };
        Counter::set_all(&self.announced, [string, left as u64, right as u64]);
    }
}
