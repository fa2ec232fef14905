//! The calls that only count. Each stage hands what it cannot count to the next: short strings are
//! inlined, medium ones take a small function, and any other takes the general one. Only when the
//! sampling clock is due does an event go on to `slow_path`.
//!
//! The stages are `extern "C"` only to tell the compiler that they never unwind, which makes each
//! hand-over a jump. A closure here would be one function for all widths, unless it is inlined.

#![allow(improper_ctypes_definitions)]

use super::StringProfiler;
use super::block::Made;
use super::counts::counter::Counter;
use super::counts::histograms::Class;
use super::thread_log::{Call, ThreadLog};
use crate::event::kinds::*;
use crate::fault::contain;
use crate::os;
use crate::profile::{Cause, EXACT, Holding, STRING_COST};
use crate::scan::{self, Chars, Need, Probe};
use crate::{Block, ConcatKind, Origin, Text};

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
        self.record_text(Chars::of(text), Block::default(), None);
    }

    /// Records a new string with all that the engine knows of it. This counts the concatenation,
    /// flatten or substring that `origin` names too.
    #[inline(always)]
    pub fn record_new(&self, text: Text<'_>, origin: Origin, block: Block) {
        self.record_text(Chars::of(text), block, Some(&origin));
    }

    /// `text` is the characters, or the length if there are none.
    #[inline(always)]
    pub(crate) fn record_text(
        &self,
        text: Result<Chars<'_>, usize>,
        block: Block,
        origin: Option<&Origin>,
    ) {
        if let Ok(chars) = text
            && let Some(log) = self.open_log()
            && log.count_short(chars, block, origin)
        {
            return;
        }
        self.pass_on(text, block, origin);
    }

    /// The same for an engine in C, which reaches a runtime's log without a thread-local.
    #[cfg(feature = "capi")]
    #[inline(always)]
    pub(crate) fn record_by_shortcut(
        &self,
        text: Result<Chars<'_>, usize>,
        block: Block,
        origin: Option<&Origin>,
    ) {
        if let (Ok(chars), Some(log)) = (text, self.last_log.get())
            && log.owner.has_shortcut(os::thread_address())
            && log.count_short(chars, block, origin)
        {
            return;
        }
        self.pass_on(text, block, origin);
    }

    #[inline(always)]
    fn pass_on(&self, text: Result<Chars<'_>, usize>, block: Block, origin: Option<&Origin>) {
        match text {
            Ok(Chars::Latin1(bytes)) => self.record_medium::<Latin1>(bytes, block, origin),
            Ok(Chars::Utf16(units)) => self.record_medium::<Utf16>(units, block, origin),
            Ok(Chars::Utf8(bytes)) => self.record_medium::<Utf8>(bytes, block, origin),
            Err(length) => self.record_unscanned(length, block, origin),
        }
    }

    /// With lifetimes no string is only counted, so the shortcut would be a detour.
    #[inline(always)]
    fn open_shortcut(&self) {
        if self.thread.is_none()
            && !self.tracks_lifetimes
            && let Some(log) = ThreadLog::current().filter(|log| log.owner.may_record())
        {
            log.owner.open_shortcut(os::thread_address());
            self.last_log.set(log);
        }
    }

    #[inline(never)]
    extern "C" fn record_medium<W: Width>(
        &self,
        units: &[W::Unit],
        block: Block,
        origin: Option<&Origin>,
    ) {
        match self.open_log() {
            Some(log) if log.count_medium(W::chars(units), block, origin) => {}
            _ => self.record_any::<W>(units, block, origin),
        }
    }

    #[inline(never)]
    extern "C" fn record_any<W: Width>(
        &self,
        units: &[W::Unit],
        block: Block,
        origin: Option<&Origin>,
    ) {
        let (Some(log), chars) = (self.admit(Call::String), W::chars(units)) else { return };
        self.open_shortcut();
        let bytes = chars.bytes().len() as u64;
        if let Some(&origin) = origin.filter(|origin| origin.kind == CONVERSION) {
            log.counts.conversions.increment();
            log.counts.converted_bytes.add(bytes);
            let made = Made::bare(Cause::Conversion, Holding::Conversion, origin.units, block);
            return self.advance(
                log,
                || Made { chars: Some(chars), bytes, origin, ..made },
                bytes,
                origin.units,
                block,
            );
        }
        let scan = chars.scan(self.recording.level);
        let class = Class::of(chars, scan.need);
        log.count_string(class, scan.length, bytes, origin);
        if scan.nuls > 0 {
            log.counts.count_nuls(scan.nuls);
        }
        let made = || log.describe(Some(chars), class, scan.length, block, origin);
        self.advance(log, made, bytes, scan.length, block);
    }

    #[inline(never)]
    extern "C" fn record_unscanned(&self, length: usize, block: Block, origin: Option<&Origin>) {
        if let Some(log) = self.admit(Call::String) {
            log.count_string(Class::UNSCANNED, length, 0, origin);
            let made = || log.describe(None, Class::UNSCANNED, length, block, origin);
            self.advance(log, made, 0, 0, block);
        }
    }

    /// Advances the clock by an event that wrote as many `bytes` and `units`.
    #[inline(always)]
    fn advance<'a>(
        &self,
        log: &ThreadLog,
        made: impl FnOnce() -> Made<'a>,
        bytes: u64,
        units: usize,
        block: Block,
    ) {
        log.counts.allocated_bytes.add_quickly(block.size as u64);
        let clock = log.counts.clock.get() + bytes + STRING_COST;
        log.counts.clock.set(clock);
        if clock > log.due.get() || units as u64 >= self.runtime.followed_length.get() {
            self.attend(log, &made());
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
            let made = || Made {
                bytes: bytes as u64,
                ..Made::bare(Cause::Append, Holding::Latin1, left.saturating_add(right), block)
            };
            self.advance(log, made, 0, 0, Block::default());
        }
    }

    /// Records a new node of a rope, one made by rebalancing too.
    #[inline]
    pub fn record_node(&self, block: Block) {
        if let Some(log) = self.admit(Call::Other) {
            log.counts.rope_nodes.increment();
            log.counts.node_bytes.add_quickly(block.size as u64);
            self.advance(log, || Made::bare(Cause::Rope, Holding::RopeNode, 0, block), 0, 0, block);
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

impl ThreadLog {
    /// Returns false, and counts nothing, if the string takes more than this stage does.
    #[inline(always)]
    fn count_short(&self, chars: Chars<'_>, block: Block, origin: Option<&Origin>) -> bool {
        let length = chars.fixed_length();
        // Any other origin is the next stage's, which leaves this one few enough values for registers.
        let left = match origin {
            Some(origin) if origin.kind == CONCAT && origin.length <= length => origin.length,
            Some(origin) if origin.kind != COPY => return false,
            _ => usize::MAX,
        };
        self.count_probed(
            chars,
            block,
            chars.probe_short(),
            #[inline(always)]
            || {
                if left <= length {
                    self.histograms.count_short_concat(left, length - left, ConcatKind::Buffer);
                }
            },
        )
    }

    #[inline(always)]
    fn count_medium(&self, chars: Chars<'_>, block: Block, origin: Option<&Origin>) -> bool {
        self.due.get() > 0
            && origin.is_none_or(|origin| origin.kind <= SUBSTRING)
            && self.count_probed(
                chars,
                block,
                chars.probe_medium().or_else(
                    #[inline(always)]
                    || chars.probe_short(),
                ),
                #[inline(always)]
                || self.count_common_origin(chars.fixed_length(), origin),
            )
    }

    #[inline(always)]
    fn count_probed(
        &self,
        chars: Chars<'_>,
        block: Block,
        probe: Option<Probe>,
        count_origin: impl FnOnce(),
    ) -> bool {
        let (Some(probe), counts) = (probe, &self.counts) else { return false };
        let clock = counts.clock.get() + chars.bytes().len() as u64 + STRING_COST;
        if clock > self.due.get() || chars.needs_decoding(probe) {
            rarely();
            return false;
        }
        counts.strings.increment();
        counts.clock.set(clock);
        if block.size > 0 {
            counts.allocated_bytes.add_quickly(block.size as u64);
        }
        count_origin();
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
            self.counts.count_nuls(scan::count_nuls(units));
        }
    }

    #[inline(always)]
    fn count_string(&self, class: Class, length: usize, bytes: u64, origin: Option<&Origin>) {
        if !self.histograms.count(class, length, bytes) {
            self.count_long_length(class, length as u64, bytes);
        }
        self.counts.strings.increment();
        match origin {
            Some(origin) if origin.kind > SUBSTRING => self.count_rare_origin(length, origin),
            _ => self.count_common_origin(length, origin),
        }
    }

    #[inline(never)]
    fn count_long_length(&self, class: Class, length: u64, bytes: u64) {
        contain(|| self.samples.lock().long_lengths.count(class, length, bytes));
    }

    #[inline(always)]
    fn count_common_origin(&self, length: usize, origin: Option<&Origin>) {
        match origin {
            Some(&Origin { kind: CONCAT, length: left, .. }) => {
                self.count_concat(left, length.saturating_sub(left), ConcatKind::Buffer)
            }
            Some(&Origin { kind: SUBSTRING, length: parent, .. }) => {
                self.histograms.count_copied_substring(length, parent)
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn count_rare_origin(&self, length: usize, origin: &Origin) {
        match origin.kind {
            FLATTEN => self.histograms.count_flatten(length, origin.length, origin.lean),
            SLICE => self.histograms.count_slice(length, origin.length),
            LEAF => {
                self.counts.leaf_copies.increment();
                self.counts.leaf_units.add(length as u64);
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn count_concat(&self, left: usize, right: usize, kind: ConcatKind) {
        if left.max(right) as u64 <= EXACT {
            return self.histograms.count_short_concat(left, right, kind);
        }
        self.histograms.count_long_concat(left, right, kind);
        self.counts.appended.add_quickly(left.min(right) as u64);
    }

    /// It names the string by its number, so that it lapses without being cleared.
    #[inline(always)]
    fn announce(&self, left: usize, right: usize, kind: ConcatKind) {
        let string = if kind == ConcatKind::Buffer { self.counts.strings.get() + 1 } else { 0 };
        Counter::set_all(&self.announced, [string, left as u64, right as u64]);
    }

    /// The string that was just counted.
    #[inline(always)]
    fn describe<'a>(
        &self,
        chars: Option<Chars<'a>>,
        class: Class,
        length: usize,
        block: Block,
        origin: Option<&Origin>,
    ) -> Made<'a> {
        let (mut origin, length) = (origin.copied().unwrap_or_default(), length as u64);
        let [string, left, right] = Counter::get_all(&self.announced);
        let is_announced =
            string == self.counts.strings.get() && left.wrapping_add(right) == length;
        if origin.kind == COPY && is_announced {
            (origin.kind, origin.length) = (CONCAT, left as usize);
        }
        let cause = match origin.kind {
            CONCAT => Cause::Concat,
            FLATTEN => Cause::Flatten,
            SLICE => Cause::Slice,
            LEAF => Cause::Leaf,
            _ => Cause::Other,
        };
        let bytes = chars.map_or(0, |chars| chars.bytes().len() as u64);
        Made { chars, length, bytes, holding: class.holding(), cause, origin, block }
    }
}

/// Keeps the path that calls it out of the way of the common one.
#[cold]
#[inline(always)]
fn rarely() {}
