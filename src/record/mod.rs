//! [`StringProfiler`]: turns events into counts. It does no I/O and knows no process state.
//!
//! A string first meets the fast path in `events`: an owner check, a scan, a dense counter and the
//! sampling clock. Only when the clock is due does it go on to `detail`, which is behind a lock.

mod arena;
mod counters;
mod detail;
mod duplicates;
mod events;
mod gate;
mod gauge;
mod history;
mod lifetimes;
mod lineage;
mod live;
mod names;
mod pins;
mod sampler;
mod sites;
mod snapshot;
mod sparse;
mod stack;

pub use snapshot::Stretch;
pub(crate) use snapshot::lock_patiently;
pub use stack::Stack;

use crate::Frame;
use counters::{Counter, Histograms};
use detail::Detail;
use fearless_simd::Level;
use gate::Gate;
use stack::Callbacks;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};
use std::time::Instant;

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
    detail: Mutex<Detail>,
    callbacks: Mutex<Callbacks>,
    /// Strings, concatenations, empty requests, single-character requests, other.
    discarded: [AtomicU64; 5],
}

/// The owner's running figures.
#[derive(Default)]
#[repr(C)]
struct Tally {
    strings: Counter,
    /// See `sampler`.
    clock: Counter,
    due: Counter,
    /// What is known of the next string. It is stamped with the count of strings, so it lapses
    /// without the fast path having to clear it.
    hint: Counter,
    operands: [Counter; 2],
    appended: Counter,
    empty_requests: Counter,
    single_char_requests: Counter,
    nul_strings: Counter,
    nul_chars: Counter,
    /// The stamp, address and units of `record_copy`.
    source: [Counter; 3],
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

/// A panic under one of our locks leaves figures that are still worth having.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn try_lock<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    match mutex.try_lock() {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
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
            detail: Mutex::new(Detail::new(&options, epoch)),
            callbacks: Mutex::default(),
            discarded: Default::default(),
            options,
            on_wake,
        };
        profiler.rearm(&lock(&profiler.detail));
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
            lock(&self.detail).mark(Some(name), self.total());
        }
    }

    /// Gives the profiler a way to read the script's stack: see [`Stack`]. It is called on the
    /// owner's thread, from within a recording call.
    pub fn set_stack_source(&self, source: impl FnMut(&mut Stack<'_>) + Send + 'static) {
        self.replace_stack_source(Some(Box::new(source)));
    }

    pub(crate) fn replace_stack_source(&self, source: Option<stack::Source>) {
        if self.is_owner()
            && let Some(mut callbacks) = try_lock(&self.callbacks)
        {
            callbacks.source = source;
            self.forget_frames();
            let mut detail = lock(&self.detail);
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
            self.rearm(&lock(&self.detail));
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

    /// Tells the fast path which strings `detail` wants next.
    fn rearm(&self, detail: &Detail) {
        self.tally.due.set(detail.due());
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
            lock(&self.detail).history.begin(self.total());
        }
        claimed
    }

    /// Leaves the counts for the next thread to add to, and nothing else.
    pub(crate) fn detach(&self) {
        if self.gate.is_mine() && !self.gate.is_dormant() {
            self.rope_threshold.set(0);
            self.replace_stack_source(None);
            if let Some(mut callbacks) = try_lock(&self.callbacks) {
                callbacks.reference_counter = None;
            }
            lock(&self.detail).mark(None, self.total());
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
        let mut detail = lock(&self.detail);
        let has_source = detail.has_source();
        *detail = Detail::new(&self.options, epoch);
        detail.set_has_source(has_source, Amount::default());
        self.histograms.clear();
        let Tally {
            strings,
            clock,
            hint,
            appended,
            empty_requests,
            single_char_requests,
            nul_strings,
            nul_chars,
            ..
        } = &self.tally;
        for counter in [
            strings,
            clock,
            hint,
            appended,
            empty_requests,
            single_char_requests,
            nul_strings,
            nul_chars,
            &self.tally.source[0],
        ] {
            counter.set(0);
        }
        self.discarded.iter().for_each(|count| count.store(0, Ordering::Relaxed));
        self.forget_frames();
        self.rearm(&detail);
        self.gate.set_dormant(false);
    }
}
