//! The process-wide recording, and the profiler that each thread has from `start`.

use crate::profile::Row;
use crate::record::{Hooks, MIN_ROOM, Recording};
use crate::{Options, Profile, StringProfiler};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

thread_local! {
    /// It has no destructor, so it can be read at any point in a thread's life.
    static CURRENT: Cell<Option<&'static StringProfiler>> = const { Cell::new(None) };
}

/// A recording, and a profiler of it that no thread owns. That takes the calls of threads that have
/// not called `start`, and so counts them as from the wrong thread.
struct Shared {
    recording: Arc<Recording>,
    unowned: StringProfiler,
}

impl Shared {
    fn new(options: Options, hooks: Option<Hooks>) -> Self {
        let recording = Arc::new(Recording::new(options, hooks));
        Self { unowned: StringProfiler::without_owner(recording.clone()), recording }
    }
}

/// Made at the first `start`, which fixes the options.
static PROCESS: OnceLock<Shared> = OnceLock::new();
/// For calls that come before that.
static EARLY: OnceLock<Shared> = OnceLock::new();

static SWITCHED_OFF: AtomicBool = AtomicBool::new(false);

pub fn recording() -> Option<&'static Arc<Recording>> {
    PROCESS.get().map(|process| &process.recording)
}

pub fn begin_recording(options: &Options, hooks: Hooks) -> &'static Arc<Recording> {
    &PROCESS.get_or_init(|| Shared::new(options.clone(), Some(hooks))).recording
}

/// Leaves all counts so far to the parent. It neither allocates nor waits.
pub fn become_child() {
    PROCESS.get().into_iter().chain(EARLY.get()).for_each(|shared| shared.recording.become_child());
}

pub fn snapshot() -> Profile {
    let mut profile =
        recording().map_or_else(|| StringProfiler::new().snapshot(), |all| all.snapshot());
    if let Some(early) = EARLY.get() {
        profile.discarded.add(&early.recording.discarded());
    }
    profile
}

/// What calls without a handle go to.
#[inline(always)]
pub fn current() -> Option<&'static StringProfiler> {
    match CURRENT.get() {
        None if is_switched_off() => None,
        None => unowned(),
        current => current,
    }
}

#[cold]
fn unowned() -> Option<&'static StringProfiler> {
    let early = || EARLY.get_or_init(|| Shared::new(Options::default(), None));
    let shared =
        PROCESS.get().or(EARLY.get()).or_else(|| crate::fault::has_room(MIN_ROOM).then(early));
    shared.map(|shared| &shared.unowned)
}

/// The calling thread's own, unless it has none or has released that.
pub fn own() -> Option<&'static StringProfiler> {
    CURRENT.get().filter(|profiler| profiler.is_callers())
}

pub fn set_own(profiler: Option<&'static StringProfiler>) {
    CURRENT.set(profiler);
}

pub fn switch_off() {
    SWITCHED_OFF.store(true, Relaxed);
}

#[inline(always)]
pub fn is_switched_off() -> bool {
    SWITCHED_OFF.load(Relaxed)
}
