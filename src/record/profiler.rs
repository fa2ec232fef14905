//! [`StringProfiler`]: whose calls it takes, and what an engine tells it once.

use super::Options;
use super::recording::Recording;
use super::runtime_log::{Callbacks, RuntimeLog};
use super::stacks::walk::{Source, Stack};
use super::storage::arena::Remembered;
use super::thread_log::{Call, ThreadLog};
use crate::fault::{contain, guard};
use crate::{Columns, os, profile};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

/// Records the strings of one thread. It prints and writes nothing by itself.
///
/// Only its owner, at first the thread that made it, may record; calls from other threads are
/// discarded and counted. Any thread may report a free, or take a [`snapshot`](Self::snapshot).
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
pub struct StringProfiler {
    /// The log that it last counted in. A runtime's profiler has none of its own, and counts in that
    /// of whichever thread calls it.
    pub(super) log: Remembered<ThreadLog>,
    pub(super) runtime: Arc<RuntimeLog>,
    pub(super) recording: Arc<Recording>,
    pub(super) tracks_lifetimes: bool,
    pub(super) tracks_only_live: bool,
}

impl Default for StringProfiler {
    fn default() -> Self {
        Self::new()
    }
}

impl std::fmt::Debug for StringProfiler {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("StringProfiler").finish_non_exhaustive()
    }
}

impl Drop for StringProfiler {
    fn drop(&mut self) {
        self.recording.open_runtimes.fetch_sub(1, Relaxed);
        if !self.is_private() {
            guard(|| self.recording.close(&self.runtime));
        }
    }
}

impl StringProfiler {
    /// A profiler that the calling thread owns.
    pub fn new() -> Self {
        Self::with_options(Options::default())
    }

    /// The same, with other than the default options.
    pub fn with_options(options: Options) -> Self {
        let profiler = Self::for_thread(Arc::new(Recording::new(options, None)), Instant::now());
        profiler.claim();
        profiler
    }

    /// One that no thread owns yet. `epoch` is time 0 of its timeline.
    pub(crate) fn for_thread(recording: Arc<Recording>, epoch: Instant) -> Self {
        Self::with_log(Remembered::owning(ThreadLog::new(&recording.options, epoch)), recording)
    }

    /// `None` unless the calling thread is attached.
    pub(crate) fn for_runtime(recording: Arc<Recording>) -> Option<Self> {
        Some(Self::with_log(Remembered::lasting(ThreadLog::current()?), recording))
    }

    fn with_log(log: Remembered<ThreadLog>, recording: Arc<Recording>) -> Self {
        recording.open_runtimes.fetch_add(1, Relaxed);
        let runtime = Arc::<RuntimeLog>::default();
        // The first poll sets the first alarm, so a host that never polls is never timed.
        runtime.alarm.flag.store(recording.options.time && recording.hooks.is_some(), Relaxed);
        let tracks_lifetimes = recording.options.tracks_lifetimes();
        let tracks_only_live = tracks_lifetimes && !recording.options.finds_duplicates();
        Self { log, runtime, recording, tracks_lifetimes, tracks_only_live }
    }

    pub(crate) fn is_private(&self) -> bool {
        self.recording.hooks.is_none()
    }

    /// The log that its counts go to, whoever owns that.
    pub(crate) fn log(&self) -> Option<&ThreadLog> {
        self.log.own().map(|own| &**own).or_else(|| ThreadLog::current())
    }

    /// The same, if a glance shows that the calling thread may record in it.
    #[inline(always)]
    pub(super) fn open_log(&self) -> Option<&ThreadLog> {
        Some(self.log.get()).filter(|log| log.owner.has_pass(os::thread_address()))
    }

    /// The same, if its strings are not followed for life.
    #[inline(always)]
    pub(super) fn counting_log(&self) -> Option<&ThreadLog> {
        Some(self.log.get()).filter(|log| log.owner.has_pass_to_count(os::thread_address()))
    }

    /// The log to record in, after doing what it takes: attaching the thread, or waking a forked child.
    #[inline(always)]
    pub(super) fn admit(&self, call: Call) -> Option<&ThreadLog> {
        self.open_log().or_else(|| self.admit_slowly(call))
    }

    // `extern "C"` only tells the compiler that it never unwinds.
    #[cold]
    #[inline(never)]
    #[allow(improper_ctypes_definitions)]
    extern "C" fn admit_slowly(&self, call: Call) -> Option<&ThreadLog> {
        self.own_log(call).filter(|log| log.owner.may_record())
    }

    /// The same, even while paused. A call from the wrong thread is counted.
    pub(super) fn own_log(&self, call: Call) -> Option<&ThreadLog> {
        let hooks = self.recording.hooks.as_ref();
        if self.log().is_none() {
            hooks.and_then(|hooks| guard(hooks.attach));
        }
        if let (None, Some(current)) = (self.log.own(), ThreadLog::current()) {
            self.log.set(current);
        }
        let log = self.log()?;
        if !log.owner.is_caller() {
            log.discard(call);
            return None;
        }
        if log.is_inherited() {
            hooks.and_then(|hooks| guard(|| (hooks.wake)(log)));
        }
        Some(log)
    }

    /// Gives up ownership, so that another thread can [`claim`](Self::claim) it. Returns false if
    /// the calling thread is not the owner.
    pub fn release(&self) -> bool {
        self.log.own().is_none_or(|log| log.owner.release())
    }

    /// Makes the calling thread the owner. Returns false if there is one already.
    pub fn claim(&self) -> bool {
        self.log.own().is_none_or(|log| log.claim(self.is_private(), self.recording.now_us()))
    }

    /// Leaves the counts for the next thread to add to, and nothing else.
    pub(crate) fn detach(&self) {
        if let Some(log) = self.log().filter(|log| log.owner.is_caller() && !log.is_inherited()) {
            self.recording.close(&self.runtime);
            log.mark(None);
            log.owner.set_paused(false);
        }
        self.release();
    }

    /// Stops recording this thread's new strings, until [`resume`](Self::resume). Frees are still
    /// followed.
    pub fn pause(&self) {
        self.own_log(Call::Other).inspect(|log| log.owner.set_paused(true));
    }

    /// Starts recording again.
    pub fn resume(&self) {
        self.own_log(Call::Other).inspect(|log| log.owner.set_paused(false));
    }

    /// Ends this thread's current phase and starts one of this name.
    pub fn mark(&self, name: &str) {
        contain(|| self.own_log(Call::Other).map(|log| log.mark(Some(name))));
    }

    /// Whether the options ask for ids and frees. If not, a host may skip the calls that give them.
    #[inline(always)]
    pub fn tracks_lifetimes(&self) -> bool {
        self.tracks_lifetimes
    }

    /// Gives the profiler a way to read the script's stack: see [`Stack`]. It is called from within
    /// a recording call.
    pub fn set_stack_source(&self, source: impl FnMut(&mut Stack<'_>) + Send + 'static) {
        self.replace_stack_source(boxed(source).map(|source| source as _));
    }

    pub(crate) fn replace_stack_source(&self, source: Option<Source>) {
        self.change_callbacks(|log, callbacks| {
            self.recording.has_stacks.fetch_or(source.is_some(), Relaxed);
            self.runtime.set_has_stack(source.is_some());
            log.rearm(&mut log.samples.lock(), source.is_some());
            callbacks.stack_source = source;
            self.forget_frames();
        });
    }

    /// Gives the profiler a way to count the references to a live string, by its id. A string with
    /// as many references as slices is pinned by them.
    pub fn set_reference_counter(&self, counter: impl FnMut(usize) -> usize + Send + 'static) {
        self.change_callbacks(|_, callbacks| {
            callbacks.reference_counter = boxed(counter).map(|counter| counter as _)
        });
    }

    /// Gives the profiler a way to read the size of the engine's whole heap.
    pub fn set_heap_meter(&self, meter: impl FnMut() -> usize + Send + 'static) {
        self.change_callbacks(|_, callbacks| {
            callbacks.heap_meter = boxed(meter).map(|meter| meter as _)
        });
    }

    fn change_callbacks(&self, change: impl FnOnce(&ThreadLog, &mut Callbacks)) {
        contain(|| {
            let log = self.own_log(Call::Other)?;
            self.runtime.callbacks.try_lock().map(|mut callbacks| change(log, &mut callbacks))
        });
    }

    /// Says that the keys given to [`Stack::push_cached`] may now mean other frames.
    #[inline]
    pub fn forget_frames(&self) {
        self.runtime.frame_generation.set(0);
    }

    /// States the length from which the engine's concatenations make ropes. Copying of shorter
    /// strings is the engine's choice, and no finding.
    pub fn set_rope_threshold(&self, length: usize) {
        if self.own_log(Call::Other).is_some() {
            self.runtime.rope_threshold.set(length as u64);
            self.runtime.set_has_stack(self.runtime.has_stack());
        }
    }

    /// States the bytes of a string's block besides its characters and slack, and the multiple to
    /// which the allocator rounds sizes up.
    pub fn set_layout(&self, header: usize, align: usize) {
        self.recording.layout[0].set(header as u64);
        self.recording.layout[1].set(align as u64);
    }

    /// States the bytes that follow the characters of a string of one byte a unit, such as a NUL.
    pub fn set_terminator(&self, bytes: usize) {
        self.recording.layout[2].set(bytes as u64);
    }

    /// Records that the script `file` has this text. Only a hash is kept, by which a report can tell
    /// that a file is the one that ran, and show its code and follow its source map.
    pub fn record_script(&self, file: &str, text: &[u8], columns: Columns) {
        let hash = profile::hash(text);
        contain(|| self.recording.tree.lock().add_script(file, hash, columns));
    }
}

/// Without memory the callback is dropped, and so is the one before it, which may no longer be valid.
fn boxed<T>(callback: T) -> Option<Box<T>> {
    crate::fault::has_room(size_of::<T>() + (1 << 20)).then(|| Box::new(callback))
}
