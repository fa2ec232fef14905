//! [`StringProfiler`]: turns events into counts. It does no I/O and knows no process state.
//!
//! A string first meets the fast path in `strings`: an owner check, a scan, a dense counter and the
//! sampling clock. Only when the clock is due does it go on to `detail`, which is behind a lock.

mod admission;
mod arena;
mod counter;
mod detail;
mod duplicates;
mod events;
mod frees;
mod gate;
mod gauge;
mod histograms;
mod history;
mod lifetimes;
mod lineage;
mod live;
mod lock;
mod names;
mod options;
mod pins;
mod sampler;
mod sites;
mod snapshot;
mod sparse;
mod stack;
mod strings;
mod tally;
mod tenancy;

pub(crate) use lock::patiently;
pub use options::Options;
pub use snapshot::Stretch;
pub use stack::Stack;

use crate::profile::STRING_COST;
use counter::Counter;
use detail::Detail;
use fearless_simd::Level;
use frees::Frees;
use gate::Gate;
use histograms::Histograms;
use lock::Lock;
use stack::Callbacks;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Instant;
use tally::Tally;

/// Records the strings of one thread. It prints and writes nothing by itself.
///
/// Only its owner, at first the thread that made it, may record; calls from other threads are
/// discarded and counted. Any thread may take a [`snapshot`](Self::snapshot) at any time.
///
/// ```
/// use strprof::{ConcatKind, StringProfiler, Text};
///
/// let profiler = StringProfiler::new();
/// profiler.record_concat(3, 1, ConcatKind::Buffer);
/// profiler.record_string(Text::Latin1(b"caf\xe9"));
/// let profile = profiler.snapshot();
/// assert_eq!((profile.lengths[0].length, profile.lengths[0].latin1), (4, 1));
/// ```
// The fast path's fields come first and share a cache line with no other thread's.
#[repr(C, align(128))]
pub struct StringProfiler {
    gate: Gate,
    histograms: Box<Histograms>,
    tally: Tally,
    /// What `options` imply, in one flag that the fast path can test.
    tracks_lifetimes: bool,
    level: Level,
    rope_threshold: Counter,
    /// The length from which descent is followed: `u64::MAX` while there is no stack source to ask.
    followed_length: Counter,
    frame_generation: AtomicU64,
    options: Options,
    /// Called by the owner's first event after [`suspend`](Self::suspend).
    on_wake: fn(&Self),
    frees: Frees,
    /// Whether a free could set off a survey of pins, and so cannot wait.
    frees_are_urgent: AtomicBool,
    detail: Lock<Detail>,
    callbacks: Lock<Callbacks>,
    /// Strings, concatenations, empty requests, single-character requests, other.
    discarded: [AtomicU64; 5],
}

/// A count of strings and their bytes.
#[derive(Clone, Copy, Default)]
struct Amount {
    strings: u64,
    bytes: u64,
}

impl Amount {
    fn since(self, earlier: Self) -> Self {
        Self {
            strings: self.strings.saturating_sub(earlier.strings),
            bytes: self.bytes.saturating_sub(earlier.bytes),
        }
    }
}

impl Default for StringProfiler {
    fn default() -> Self {
        Self::new()
    }
}

impl std::fmt::Debug for StringProfiler {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("StringProfiler")
            .field("strings", &self.tally.strings.get())
            .finish_non_exhaustive()
    }
}

impl StringProfiler {
    /// A profiler that the calling thread owns.
    pub fn new() -> Self {
        Self::with_options(Options::default())
    }

    /// The same, with other than the default options.
    pub fn with_options(options: Options) -> Self {
        let profiler = Self::unowned(options, Instant::now(), |_| {});
        profiler.claim();
        profiler
    }

    /// `epoch` is time 0 of its timeline.
    pub(crate) fn unowned(options: Options, epoch: Instant, on_wake: fn(&Self)) -> Self {
        let profiler = Self {
            gate: Gate::default(),
            histograms: bytemuck::zeroed_box(),
            tally: Tally::default(),
            tracks_lifetimes: options.tracks_lifetimes(),
            level: Level::new(),
            rope_threshold: Counter::default(),
            followed_length: Counter::default(),
            frame_generation: AtomicU64::new(0),
            detail: Lock::new(Detail::new(&options, epoch)),
            frees: Frees::default(),
            frees_are_urgent: AtomicBool::new(false),
            callbacks: Lock::default(),
            discarded: Default::default(),
            options,
            on_wake,
        };
        profiler.rearm(&profiler.detail.lock());
        profiler
    }

    /// Ends the current phase and starts one of this name.
    pub fn mark(&self, name: &str) {
        if self.is_owner_or_discard() {
            self.detail().mark(Some(name), self.total());
        }
    }

    /// Gives the profiler a way to read the script's stack: see [`Stack`]. It is called on the
    /// owner's thread, from within a recording call.
    pub fn set_stack_source(&self, source: impl FnMut(&mut Stack<'_>) + Send + 'static) {
        self.replace_stack_source(Some(Box::new(source)));
    }

    pub(crate) fn replace_stack_source(&self, source: Option<stack::Source>) {
        if self.is_owner()
            && let Some(mut callbacks) = self.callbacks.try_lock()
        {
            callbacks.source = source;
            self.forget_frames();
            let mut detail = self.detail();
            detail.set_has_source(callbacks.source.is_some(), self.total());
            self.rearm(&detail);
        }
    }

    /// Says that the keys given to [`Stack::push_cached`] may now mean other frames.
    #[inline]
    pub fn forget_frames(&self) {
        self.frame_generation.fetch_add(1, Ordering::Relaxed);
    }

    /// States the length from which the engine's concatenations make ropes. Copying of shorter
    /// strings is the engine's choice, and no finding.
    pub fn set_rope_threshold(&self, length: usize) {
        if self.is_owner() {
            self.rope_threshold.set(length as u64);
            self.rearm(&self.detail());
        }
    }

    fn total(&self) -> Amount {
        let strings = self.tally.strings.get();
        Amount { strings, bytes: self.tally.clock.get().saturating_sub(strings * STRING_COST) }
    }

    /// Locks `detail` and brings it up to date.
    #[inline(always)]
    fn detail(&self) -> lock::Guard<'_, Detail> {
        self.caught_up(self.detail.lock())
    }

    /// The same, unless it is locked.
    fn try_detail(&self) -> Option<lock::Guard<'_, Detail>> {
        self.detail.try_lock().map(|detail| self.caught_up(detail))
    }

    #[inline(always)]
    fn caught_up<'a>(&self, mut detail: lock::Guard<'a, Detail>) -> lock::Guard<'a, Detail> {
        self.frees.drain(|id| detail.freed(id));
        detail
    }

    /// Lets go of `detail` while the engine gives its stack. If the callbacks are in use, the event
    /// comes from one of them, and gets no stack.
    fn with_stack(
        &self,
        mut detail: lock::Guard<'_, Detail>,
        depth: usize,
        then: impl FnOnce(&mut Detail, &[sites::FrameId]),
    ) {
        let Some(mut callbacks) = self.callbacks.try_lock() else { return then(&mut detail, &[]) };
        drop(detail);
        let frames = callbacks.read_stack(
            depth,
            self.frame_generation.load(Ordering::Relaxed),
            &self.detail,
        );
        then(&mut self.detail(), frames);
    }

    /// Tells the fast path which strings `detail` wants next.
    fn rearm(&self, detail: &Detail) {
        self.tally.sample_due.set(detail.due());
        self.tally.due.set(if self.tracks_lifetimes() { 0 } else { detail.due() });
        let floor = self.rope_threshold.get().max(lineage::DEFAULT_FLOOR);
        self.followed_length.set(if detail.has_source() { floor } else { u64::MAX });
    }
}
