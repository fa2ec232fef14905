//! [`StringProfiler`]: turns events into counts. It does no I/O and knows no process state.
//!
//! A string first meets the fast path in `events`: an owner check, a scan, a dense counter and the
//! sampling clock. Only when the clock is due does it go on to `detail`, which is behind a lock.

mod arena;
mod counters;
mod detail;
mod duplicates;
mod events;
mod frees;
mod gate;
mod gauge;
mod history;
mod lifetimes;
mod lineage;
mod live;
mod lock;
mod names;
mod pins;
mod sampler;
mod sites;
mod snapshot;
mod sparse;
mod stack;
mod tally;

pub(crate) use lock::patiently;
pub use snapshot::Stretch;
pub use stack::Stack;

use crate::Frame;
use counters::{Counter, Histograms};
use detail::Detail;
use fearless_simd::Level;
use gate::Gate;
use lock::Lock;
use stack::Callbacks;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Instant;
use tally::Tally;

/// What a profiler records beyond its histograms.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The mean bytes between two stack samples. 0 attributes every string.
    pub sample_bytes: u64,
    /// Track live bytes, and strings that only slices keep alive.
    pub live: bool,
    /// Track strings that are made while an equal one is alive.
    pub duplicates: bool,
    /// Keep previews of the worst duplicates. This puts string contents in the profile.
    pub show_contents: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { sample_bytes: 16 * 1024, live: false, duplicates: false, show_contents: false }
    }
}

impl Options {
    fn finds_duplicates(&self) -> bool {
        self.duplicates || self.show_contents
    }
}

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
    level: Level,
    /// The length from which descent is followed, and whether there is a stack source to ask.
    rope_threshold: Counter,
    followed_length: Counter,
    frame_generation: AtomicU64,
    options: Options,
    /// Called by the owner's first event after [`suspend`](Self::suspend).
    on_wake: fn(&Self),
    frees: frees::Frees,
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
            level: Level::new(),
            rope_threshold: Counter::default(),
            followed_length: Counter::default(),
            frame_generation: AtomicU64::new(0),
            detail: Lock::new(Detail::new(&options, epoch)),
            frees: Default::default(),
            frees_are_urgent: AtomicBool::new(false),
            callbacks: Lock::default(),
            discarded: Default::default(),
            options,
            on_wake,
        };
        profiler.rearm(&profiler.detail.lock());
        profiler
    }

    /// Gives up ownership, so that another thread can [`claim`](Self::claim) it. Returns false if
    /// the calling thread is not the owner.
    pub fn release(&self) -> bool {
        self.gate.release()
    }

    /// Makes the calling thread the owner. Returns false if there is one already.
    pub fn claim(&self) -> bool {
        self.gate.claim()
    }

    /// Stops recording new strings, until [`resume`](Self::resume). Frees are still followed.
    pub fn pause(&self) {
        self.gate.set_paused(true);
    }

    /// Starts recording again.
    pub fn resume(&self) {
        self.gate.set_paused(false);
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

    /// Whether the calling thread may use the profiler, paused or not.
    fn is_owner(&self) -> bool {
        let is_mine = self.gate.is_mine();
        if is_mine && self.gate.is_dormant() {
            (self.on_wake)(self);
        }
        is_mine
    }

    fn total(&self) -> Amount {
        let strings = self.tally.strings.get();
        Amount {
            strings,
            bytes: self.tally.clock.get().saturating_sub(strings * sampler::STRING_COST),
        }
    }

    /// Locks `detail` and brings it up to date.
    #[inline(always)]
    fn detail(&self) -> lock::Guard<'_, Detail> {
        let mut detail = self.detail.lock();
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

/// What the process-wide profile needs of its profilers.
impl StringProfiler {
    /// Takes over from a thread that has ended.
    pub(crate) fn attach(&self) -> bool {
        let claimed = self.claim();
        if claimed && !self.gate.is_dormant() {
            self.detail().history.begin(self.total());
        }
        claimed
    }

    /// Leaves the counts for the next thread to add to, and nothing else.
    pub(crate) fn detach(&self) {
        if self.gate.is_mine() && !self.gate.is_dormant() {
            self.rope_threshold.set(0);
            self.replace_stack_source(None);
            if let Some(mut callbacks) = self.callbacks.try_lock() {
                callbacks.reference_counter = None;
            }
            self.detail().mark(None, self.total());
            self.resume();
        }
        self.release();
    }

    /// Sets the counts aside as another process's. It takes no lock, so a fork handler may call it.
    pub(crate) fn suspend(&self) {
        self.gate.set_dormant(true);
    }

    pub(crate) fn is_suspended(&self) -> bool {
        self.gate.is_dormant()
    }

    /// Starts again from nothing but the engine's callbacks. For the owner only.
    pub(crate) fn restart(&self, epoch: Instant) {
        let mut detail = self.detail();
        let has_source = detail.has_source();
        *detail = Detail::new(&self.options, epoch);
        detail.set_has_source(has_source, Amount::default());
        self.histograms.clear();
        self.tally.clear();
        self.discarded.iter().for_each(|count| count.store(0, Ordering::Relaxed));
        self.forget_frames();
        self.rearm(&detail);
        self.gate.set_dormant(false);
    }
}
