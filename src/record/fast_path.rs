//! The calls that only count. A string goes through up to three stages, each of which hands on what
//! it cannot count: a short and plain one is inlined, any other that is only counted takes a small
//! function, and the rest take the general one. Only that goes on to `slow_path`.
//!
//! The stages are `extern "C"` only to tell the compiler that they never unwind, which makes each
//! hand-over a jump. A closure or an iterator here may not be inlined, and then costs more than the rest.

#![allow(improper_ctypes_definitions)]

use super::StringProfiler;
use super::admission::Event;
use super::block::Made;
use super::copying::MIN_LENGTH;
use super::counts::counter::Counter;
use super::counts::histograms::Class;
use super::owner::Mode;
use super::recording::Call;
use super::thread_log::ThreadLog;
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
        match (text, self.quick_log(Mode::Exact)) {
            (Ok(chars), Some(log)) if log.count_plain(chars, block, origin) => return,
            (Ok(chars), None) if self.skips(string_event(chars)) => return,
            (Ok(Chars::Latin1(bytes)), None) => {
                return self.record_followed(bytes, block.unwrap_or_default(), origin);
            }
            _ => {}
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

    /// The first stage again, for when every block is followed.
    #[inline(never)]
    extern "C" fn record_followed(&self, bytes: &[u8], block: Block, origin: Option<&Origin>) {
        match self.quick_log(Mode::Following) {
            Some(log) if log.count_plain(Chars::Latin1(bytes), Some(block), origin) => {
                self.follow::<Latin1>(log, bytes, block, origin, (bytes.len(), Holding::Latin1))
            }
            _ => self.record_unsampled::<Latin1, true>(bytes, block, origin),
        }
    }

    #[inline(always)]
    fn follow<W: Width>(
        &self,
        log: &ThreadLog,
        units: &[W::Unit],
        block: Block,
        origin: Option<&Origin>,
        (length, holding): (usize, Holding),
    ) {
        let options = &self.recording.options;
        // No script can share a rope's leaf.
        let may_be_duplicate =
            options.finds_duplicates() && origin.is_none_or(|origin| origin.kind != LEAF);
        let bytes = size_of_val(units) as u64;
        // With one call in each arm, nothing has to be kept in registers across it.
        match (may_be_duplicate, options.live) {
            (false, false) => {}
            (false, true) => self.follow_unsampled(log, block, bytes, length as u64, holding),
            (true, false) => self.find_unsampled_duplicate::<W>(log, units, block),
            (true, true) => self.follow_in_both_ways::<W>(log, units, block, length, holding),
        }
    }

    #[inline(never)]
    extern "C" fn follow_in_both_ways<W: Width>(
        &self,
        log: &ThreadLog,
        units: &[W::Unit],
        block: Block,
        length: usize,
        holding: Holding,
    ) {
        self.find_unsampled_duplicate::<W>(log, units, block);
        self.follow_unsampled(log, block, size_of_val(units) as u64, length as u64, holding);
    }

    /// With `LIVE` it has more to keep in registers, so that is a function of its own.
    #[inline(never)]
    extern "C" fn record_unsampled<W: Width, const LIVE: bool>(
        &self,
        units: &[W::Unit],
        block: Block,
        origin: Option<&Origin>,
    ) {
        if (units.len() as u64) < MIN_LENGTH {
            self.count_or_pass_on::<W, LIVE>(units, block, origin, true);
        } else {
            self.record_long::<W, LIVE>(units, block, origin);
        }
    }

    #[inline(never)]
    extern "C" fn record_long<W: Width, const LIVE: bool>(
        &self,
        units: &[W::Unit],
        block: Block,
        origin: Option<&Origin>,
    ) {
        let is_only_counted = (units.len() as u64) < self.runtime.compared_length.get();
        self.off_the_clock(
            #[inline(always)]
            || self.count_or_pass_on::<W, LIVE>(units, block, origin, is_only_counted),
        );
    }

    #[inline(always)]
    fn count_or_pass_on<W: Width, const LIVE: bool>(
        &self,
        units: &[W::Unit],
        block: Block,
        origin: Option<&Origin>,
        is_only_counted: bool,
    ) {
        let bytes = size_of_val(units) as u64;
        if let Some(log) = self.quick_log(if LIVE { Mode::Following } else { Mode::Exact })
            && let left @ 0.. = log.counts.clock.left_after(bytes, 1)
            && is_only_counted
            && origin.is_none_or(|origin| origin.kind <= LEAF)
        {
            log.spend(left, Some(block), 1);
            let Counted(class, length) = log.count_string::<W>(units, origin);
            if LIVE {
                self.follow::<W>(log, units, block, origin, (length, class.holding()));
            }
        } else if !LIVE && self.tracks_lifetimes() {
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
        let (chars, bytes) = (W::chars(units), size_of_val(units) as u64);
        self.admit(string_event(chars), |log, times| {
            let made = if origin.is_some_and(|origin| origin.kind == CONVERSION) {
                log.counts.conversions.add_quickly(times);
                log.counts.converted_bytes.add_times(bytes as usize, times);
                Made::bare(Cause::Conversion, Holding::Conversion, units.len(), block)
            } else {
                let Counted(class, length) = log.count_any_chars::<W>(units, times);
                log.count_origin(length, origin, times);
                Made {
                    need: class.need(),
                    ..Made::bare(Cause::Other, class.holding(), length, block)
                }
            };
            self.advance(log, Made { chars: Some(chars), bytes, ..made.of(origin) }, 0, times);
        });
    }

    #[inline(never)]
    extern "C" fn record_unscanned(&self, length: usize, block: Block, origin: Option<&Origin>) {
        let about = origin.filter(|origin| origin.kind == SLICE).map_or(0, |slice| slice.parent);
        self.admit(
            Event { about, ..Event::plain(Call::String) },
            #[inline(always)]
            move |log, times| {
                if times > 0 {
                    log.count_length(Class::UNSCANNED, length, 0, times);
                    log.count_origin(length, origin, times);
                }
                self.advance(
                    log,
                    Made::bare(Cause::Other, Holding::Slice, length, block).of(origin),
                    about,
                    times,
                );
            },
        );
    }

    /// Advances the clock by an event that has been counted, and passes it on if need be. It may be
    /// `about` a block that is followed.
    #[inline(always)]
    fn advance(&self, log: &ThreadLog, made: Made<'_>, about: usize, times: u64) {
        let left = log.counts.clock.left_after(made.new_bytes(), times);
        log.spend(left, (made.cause != Cause::Append).then_some(made.block), times);
        if left < 0
            || self.mode != Mode::Exact
            || self.is_followed(about)
            || (made.chars.is_some() && made.length >= self.runtime.compared_length.get())
        {
            self.examine(log, &Made { ..made }, times);
        }
    }

    /// Records a concatenation. Many operands are one event: the first, and the sum of the rest. One
    /// of the kind `Buffer` is the cause of the next string, if that is as long as the two together.
    #[inline(always)]
    pub fn record_concat(&self, left: usize, right: usize, kind: ConcatKind) {
        match self.counting_log() {
            Some(log) if left.max(right) as u64 <= EXACT && kind != ConcatKind::Tree => {
                log.histograms.count_short_concat(left, right, kind, 1);
                log.announce(left, right, kind);
            }
            None if self.skips(Event::plain(Call::Concat)) => {
                self.log.get().announce(left, right, kind)
            }
            _ => self.record_any_concat(left, right, kind),
        }
    }

    #[inline(never)]
    extern "C" fn record_any_concat(&self, left: usize, right: usize, kind: ConcatKind) {
        self.admit(
            Event::plain(Call::Concat),
            #[inline(always)]
            move |log, times| {
                log.count_concat(left, right, kind, times);
                log.announce(left, right, kind);
                if kind == ConcatKind::Tree {
                    let length = left.saturating_add(right);
                    log.counts.rope_units.add_times(length, times);
                    if length as u64 > self.runtime.builder_length.get() {
                        self.note_builder(log);
                    }
                }
            },
        );
    }

    /// Records a concatenation that appended `right` units to a string of `left` in place. The
    /// characters then take `bytes`.
    #[inline(always)]
    pub fn record_append(&self, left: usize, right: usize, bytes: usize, block: Block) {
        self.admit(
            Event { about: block.id, ..Event::plain(Call::Concat) },
            #[inline(always)]
            move |log, times| {
                log.count_concat(left, right, ConcatKind::Compound, times);
                log.counts.appends.add_quickly(times);
                let made =
                    Made::bare(Cause::Append, Holding::Latin1, left.saturating_add(right), block);
                self.advance(log, Made { bytes: bytes as u64, ..made }, block.id, times);
            },
        );
    }

    /// Records a new node of a rope, one made by rebalancing too.
    #[inline]
    pub fn record_node(&self, block: Block) {
        self.admit(
            Event::plain(Call::Other),
            #[inline(always)]
            move |log, times| {
                log.counts.rope_nodes.add_quickly(times);
                log.counts.node_bytes.add_quickly((block.size as u64).wrapping_mul(times));
                self.advance(log, Made::bare(Cause::Rope, Holding::RopeNode, 0, block), 0, times);
            },
        );
    }

    /// Records the depths of the operands of a concatenation that makes a rope. A flat string's is 0.
    #[inline]
    pub fn record_rope_depths(&self, left: usize, right: usize) {
        self.admit(Event::plain(Call::Other), |log, times| {
            log.histograms.count_rope_depths(left, right, times)
        });
    }

    /// Records a request for the empty string.
    #[inline(always)]
    pub fn record_empty_request(&self) {
        self.admit(Event::plain(Call::EmptyRequest), |log, times| {
            log.counts.empty_requests.add_quickly(times)
        });
    }

    /// Records a request for a one-character string.
    #[inline(always)]
    pub fn record_single_char_request(&self) {
        self.admit(Event::plain(Call::SingleCharRequest), |log, times| {
            log.counts.single_char_requests.add_quickly(times)
        });
    }

    /// Records a look-up in the table of interned strings, for which as many bytes were `hashed`.
    #[inline]
    pub fn record_lookup(&self, hashed: usize, found: bool) {
        self.admit(
            Event::plain(Call::Other),
            #[inline(always)]
            move |log, times| {
                log.counts.lookups.add_quickly(times);
                log.counts.lookup_hits.add_quickly(u64::from(found) * times);
                log.counts.hashed_bytes.add_times(hashed, times);
            },
        );
    }
}

#[inline(always)]
fn string_event(chars: Chars<'_>) -> Event {
    Event { length: chars.fixed_length(), ..Event::plain(Call::String) }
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
        match chars {
            // Lexers make one of these for each character that they read.
            Chars::Latin1([1..0x80]) => {}
            _ if chars.probe_short().is_some_and(Probe::is_plain) => {}
            _ => return false,
        }
        let (class, length) = (Class::of(chars, Need::Ascii), chars.fixed_length());
        let left = self.counts.clock.left_after(chars.bytes().len() as u64, 1);
        match origin {
            _ if left < 0 => return false,
            Some(&Origin { kind: CONCAT, length: first, .. }) if first <= length => {
                self.spend(left, block, 1);
                self.count_short(class, length);
                self.histograms.count_short_result(first, length);
            }
            Some(&Origin { kind: SUBSTRING, length: whole, .. }) => {
                self.spend(left, block, 1);
                self.count_short(class, length);
                self.count_substring(length, whole);
            }
            Some(origin) if origin.kind != COPY => return false,
            _ => {
                self.spend(left, block, 1);
                self.count_short(class, length);
            }
        }
        true
    }

    #[inline(never)]
    extern "C" fn count_substring(&self, length: usize, whole: usize) {
        self.histograms.count_copied_substring(length, whole, 1);
    }

    #[inline(always)]
    fn count_short(&self, class: Class, length: usize) {
        self.counts.strings.increment();
        self.histograms.count_short(class, length);
    }

    /// Sets what is `left` on the clock, and counts the block's size.
    #[inline(always)]
    fn spend(&self, left: i64, block: Option<Block>, times: u64) {
        self.counts.clock.set_left(left);
        if let Some(block) = block {
            self.counts.allocated_bytes.add_quickly((block.size as u64).wrapping_mul(times));
        }
    }

    /// The scan comes last where it can, so that it is reached by a jump.
    #[inline(always)]
    fn count_string<W: Width>(&self, units: &[W::Unit], origin: Option<&Origin>) -> Counted {
        if W::chars(units).is_utf8() {
            let counted = self.count_chars::<W>(units);
            self.count_origin(counted.1, origin, 1);
            return counted;
        }
        self.count_origin(units.len(), origin, 1);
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
            _ => return self.count_any_chars::<W>(units, 1),
        };
        self.count_short(class, units.len());
        Counted(class, units.len())
    }

    #[inline(never)]
    extern "C" fn count_with_nuls<W: Width>(&self, units: &[W::Unit], class: Class) -> Counted {
        self.count_short(class, units.len());
        self.counts.count_nuls(W::chars(units).count_nuls(), 1);
        Counted(class, units.len())
    }

    #[inline(never)]
    extern "C" fn count_any_chars<W: Width>(&self, units: &[W::Unit], times: u64) -> Counted {
        let scan = W::chars(units).scan(self.level);
        let class = Class::of(W::chars(units), scan.need);
        self.count_length(class, scan.length, size_of_val(units) as u64, times);
        if scan.nuls > 0 {
            self.counts.count_nuls(scan.nuls, times);
        }
        Counted(class, scan.length)
    }

    #[inline(always)]
    fn count_length(&self, class: Class, length: usize, bytes: u64, times: u64) {
        self.counts.strings.add_quickly(times);
        if !self.histograms.count(class, length, bytes, times) {
            self.count_long_length(class, length as u64, bytes, times);
        }
    }

    #[cold]
    extern "C" fn count_long_length(&self, class: Class, length: u64, bytes: u64, times: u64) {
        contain(|| self.samples.lock().long_lengths.count(class, length, bytes, times));
    }

    #[inline(always)]
    fn count_origin(&self, length: usize, origin: Option<&Origin>, times: u64) {
        let Some(origin) = origin else { return };
        if origin.kind == CONCAT {
            let left = origin.length;
            return self.count_concat(left, length.saturating_sub(left), ConcatKind::Buffer, times);
        }
        match origin.kind {
            SUBSTRING => self.histograms.count_copied_substring(length, origin.length, times),
            LEAF => {
                self.counts.leaf_copies.add_quickly(times);
                self.counts.leaf_units.add_times(length, times);
            }
            FLATTEN => self.histograms.count_flatten(length, origin.length, origin.lean, times),
            SLICE => self.histograms.count_slice(length, origin.length, times),
            _ => {}
        }
    }

    #[inline(always)]
    fn count_concat(&self, left: usize, right: usize, kind: ConcatKind, times: u64) {
        if left.max(right) as u64 <= EXACT {
            return self.histograms.count_short_concat(left, right, kind, times);
        }
        self.histograms.count_long_concat(left, right, kind, times);
    }

    /// It names the string by its number, so that it lapses without being cleared.
    #[inline(always)]
    fn announce(&self, left: usize, right: usize, kind: ConcatKind) {
        let string = if kind == ConcatKind::Buffer { self.counts.strings.get() + 1 } else { 0 };
        Counter::set_all(&self.announced, [string, left as u64, right as u64]);
    }
}
