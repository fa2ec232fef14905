//! [`StringProfiler`]: whose calls it takes, and what an engine tells it once.

use super::Options;
use super::callbacks::{HeapMeter, ReferenceCounter, StackSource};
use super::logs::LastLog;
use super::owner::{Mode, Owner};
use super::recording::{Call, Recording};
use super::runtime_log::RuntimeLog;
use super::stacks::walk::Stack;
use super::thread_log::ThreadLog;
use crate::fault::{contain, guard};
use crate::profile::{self, Site};
use crate::{Columns, Frame};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

/// Records the strings of one runtime. One that is made with [`new`](Self::new) prints and writes
/// nothing by itself.
///
/// Only its owner, at first the thread that made it, may record; calls from other threads are
/// discarded and counted. Any thread may report a free, set a callback, or take a
/// [`snapshot`](Self::snapshot).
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
// Counts go to the calling thread's log. All else is the runtime's, and goes where that goes.
pub struct StringProfiler {
    pub(super) log: LastLog,
    pub(super) runtime: Arc<RuntimeLog>,
    pub(super) recording: Arc<Recording>,
    pub(super) mode: Mode,
    /// `None` if any thread may record.
    pub(super) owner: Option<Owner>,
    /// Itself, if it is one that is never freed.
    lasting: OnceLock<&'static StringProfiler>,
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
        guard(|| {
            self.close();
            let _runtime = self
                .recording
                .shared
                .runtimes
                .lock()
                .open
                .remove(&Arc::as_ptr(&self.runtime).addr());
        });
    }
}

impl StringProfiler {
    /// A profiler that the calling thread owns.
    pub fn new() -> Self {
        Self::with_options(Options::default())
    }

    /// The same, with other than the default options.
    pub fn with_options(options: Options) -> Self {
        let profiler = Self::without_owner(Arc::new(Recording::new(options, None)));
        profiler.claim();
        profiler
    }

    /// One that records on no thread until that has claimed it.
    pub(crate) fn without_owner(recording: Arc<Recording>) -> Self {
        Self::of(recording, Some(Owner::default()))
    }

    pub(crate) fn for_any_thread(recording: Arc<Recording>) -> Self {
        Self::of(recording, None)
    }

    fn of(recording: Arc<Recording>, owner: Option<Owner>) -> Self {
        let (log, runtime) = (LastLog::new(recording.logs.clone()), recording.open());
        // The first poll sets the first alarm, so a host that never polls is never timed.
        runtime
            .gate
            .get()
            .time_is_due
            .store(recording.options.time && recording.hooks.is_some(), Relaxed);
        Self { log, runtime, mode: recording.mode, recording, owner, lasting: OnceLock::new() }
    }

    /// Makes it last as long as the process.
    pub(crate) fn leak(self) -> &'static Self {
        let profiler = &*Box::leak(Box::new(self));
        profiler.lasting.get_or_init(|| profiler)
    }

    pub(crate) fn is_lasting(&self) -> bool {
        self.lasting.get().is_some()
    }

    pub(crate) fn is_private(&self) -> bool {
        self.recording.hooks.is_none()
    }

    /// Whether the calling thread may record.
    pub(crate) fn is_callers(&self) -> bool {
        self.owner.as_ref().is_none_or(Owner::is_caller)
    }

    /// The calling thread's log, even while that is paused. A call from the wrong thread is counted.
    pub(super) fn own_log(&self, call: Call) -> Option<&Arc<ThreadLog>> {
        if !self.is_callers() {
            self.recording.discard(call);
            return None;
        }
        self.log.choose(|logs| self.recording.own_log(logs))
    }

    /// Gives the calling thread a log now, and not at its first event.
    pub(crate) fn begin(&self) {
        self.own_log(Call::Other);
    }

    /// Gives up ownership, so that another thread can [`claim`](Self::claim) it. Returns false if
    /// the calling thread is not the owner.
    pub fn release(&self) -> bool {
        let Some(owner) = &self.owner else { return true };
        if owner.is_caller() {
            self.log.choose(|_| None);
            // The thread has no other profiler that could need this log.
            if self.is_private() {
                contain(|| self.recording.leave());
            }
        }
        owner.release()
    }

    /// Makes the calling thread the owner. Returns false if there is one already.
    pub fn claim(&self) -> bool {
        let has_claimed = self.claim_quietly();
        if has_claimed {
            if let Some((hooks, lasting)) = self.recording.hooks.as_ref().zip(self.lasting.get()) {
                guard(|| (hooks.claimed)(lasting));
            }
            self.begin();
        }
        has_claimed
    }

    /// The same, and no more.
    pub(crate) fn claim_quietly(&self) -> bool {
        self.owner.as_ref().is_none_or(Owner::claim)
    }

    /// Keeps its figures, and forgets its strings and its callbacks.
    pub(crate) fn close(&self) {
        if self.is_private() {
            drop(self.runtime.clear())
        } else {
            self.recording.close(&self.runtime)
        }
    }

    /// Stops recording this thread's new strings, until [`resume`](Self::resume). Frees are still
    /// followed.
    pub fn pause(&self) {
        if let Some(log) = self.own_log(Call::Other) {
            log.is_paused.store(true, Relaxed);
            log.permit.revoke();
        }
    }

    /// Starts recording again.
    pub fn resume(&self) {
        if let Some(log) =
            self.own_log(Call::Other).filter(|log| log.is_paused.swap(false, Relaxed))
        {
            guard(|| log.grant_permit(self.mode));
        }
    }

    /// Ends this thread's current phase and starts one of this name.
    pub fn mark(&self, name: &str) {
        contain(|| self.own_log(Call::Other).map(|log| log.mark(Some(name))));
    }

    /// Whether every block is followed. If not, a host may skip `record_rope` and `record_lookup`.
    #[inline(always)]
    pub fn tracks_lifetimes(&self) -> bool {
        self.mode == Mode::Following
    }

    /// Gives the profiler a way to read the script's stack: see [`Stack`]. It is called from within
    /// a recording call.
    pub fn set_stack_source(&self, source: impl FnMut(&mut Stack<'_>) + Send + 'static) {
        self.replace_stack_source(boxed(source).map(|source| source as _));
    }

    pub(crate) fn replace_stack_source(&self, source: Option<Box<StackSource>>) {
        self.recording.shared.has_stacks.fetch_or(source.is_some(), Relaxed);
        self.runtime.set_has_stack(source.is_some());
        self.forget_frames();
        contain(|| self.runtime.replace(|all| &mut all.stack_source, source));
    }

    /// Names a cause of the engine's own, from 1 to 15, for [`Origin::named`](crate::Origin::named).
    /// The name for 0 is that of any other string of one unit.
    pub fn name_cause(&self, number: u8, name: &str) {
        guard(|| {
            crate::fault::has_room(name.len() + (1 << 20)).then_some(())?;
            let frame = Frame { function: &[Site::CAUSE, name].concat(), ..Frame::default() };
            let frame = self.recording.shared.tree.lock().frame(frame, [0; 2]);
            self.runtime
                .lock()
                .causes
                .get_mut(usize::from(number))
                .map(|cause| *cause = Some(frame))
        });
    }

    /// Puts a frame of the host's outside the stacks of all this thread's runtimes, until
    /// [`pop_frame`](Self::pop_frame). One without a file is a label.
    pub fn push_frame(&self, frame: Frame<'_>) {
        guard(|| {
            self.recording.shared.has_stacks.store(true, Relaxed);
            let frame = self.recording.shared.tree.lock().frame(frame, [0; 2]);
            self.own_log(Call::Other)?.walker.try_lock().map(|mut walker| walker.hosts.push(frame))
        });
    }

    /// Takes the last of those away.
    pub fn pop_frame(&self) {
        guard(|| self.own_log(Call::Other)?.walker.try_lock().map(|mut walker| walker.hosts.pop()));
    }

    /// Gives the profiler a way to count the references to a live string, by its id. A string with
    /// as many references as slices is pinned by them.
    pub fn set_reference_counter(&self, counter: impl FnMut(usize) -> usize + Send + 'static) {
        self.replace_reference_counter(boxed(counter).map(|counter| counter as _));
    }

    pub(crate) fn replace_reference_counter(&self, counter: Option<Box<ReferenceCounter>>) {
        contain(|| self.runtime.replace(|all| &mut all.reference_counter, counter));
    }

    /// Gives the profiler a way to read the size of the engine's whole heap. It may be asked at each sample, so must be quick.
    pub fn set_heap_meter(&self, meter: impl FnMut() -> usize + Send + 'static) {
        self.replace_heap_meter(boxed(meter).map(|meter| meter as _));
    }

    pub(crate) fn replace_heap_meter(&self, meter: Option<Box<HeapMeter>>) {
        contain(|| self.runtime.replace(|all| &mut all.heap_meter, meter));
    }

    /// Keeps the countdown and the flag for time in the host's `gate`, or with `None` no longer.
    #[cfg(feature = "capi")]
    pub(crate) fn set_gate(&self, gate: Option<&'static super::Gate>) {
        if let Some(gate) = gate {
            gate.followed.store(self.recording.filter.as_ptr(), Relaxed);
        }
        let _state = self.runtime.lock();
        self.runtime.gate.move_to(gate);
    }

    /// Says that the keys given to [`Stack::push_cached`] may now mean other frames.
    #[inline]
    pub fn forget_frames(&self) {
        self.runtime.frame_generation.set(0);
    }

    /// States the length from which the engine's concatenations make ropes. Copying of shorter
    /// strings is the engine's choice, and no finding.
    pub fn set_rope_threshold(&self, length: usize) {
        self.runtime.rope_threshold.set(length as u64);
        self.runtime.set_has_stack(self.runtime.has_stack());
    }

    /// States the bytes of a string's block besides its characters and slack, and the multiple to
    /// which the allocator rounds sizes up.
    pub fn set_layout(&self, header: usize, align: usize) {
        self.recording.shared.header_bytes.set(header as u64);
        self.recording.shared.align_bytes.set(align as u64);
    }

    /// States the bytes that follow the characters of a string of one byte a unit, such as a NUL.
    pub fn set_terminator(&self, bytes: usize) {
        self.recording.shared.terminator_bytes.set(bytes as u64);
    }

    /// Records that the script `file` has this text. Only a hash is kept, by which a report can tell
    /// that a file is the one that ran, and show its code and follow its source map.
    pub fn record_script(&self, file: &str, text: &[u8], columns: Columns) {
        if !file.starts_with('<') {
            let hash = profile::hash(text);
            contain(|| self.recording.shared.tree.lock().add_script(file, hash, columns));
        }
    }
}

/// Without memory the callback is dropped, and so is the one before it, which may no longer be valid.
pub(crate) fn boxed<T>(callback: T) -> Option<Box<T>> {
    crate::fault::has_room(size_of::<T>() + (1 << 20)).then(|| Box::new(callback))
}
