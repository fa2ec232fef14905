//! One profiler per attached thread. A thread that ends leaves its profiler to a later one, so
//! threads that come and go add counts and no memory.

use super::session::Session;
use crate::profile::Row;
use crate::record::{Hooks, Recording, ThreadLog};
use crate::{Options, Profile, StringProfiler};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Instant;
use thread_local::ThreadLocal;

thread_local! {
    /// It has no destructor, so it can be read at any point in a thread's life.
    static CURRENT: Cell<Option<&'static Seat>> = const { Cell::new(None) };
}

static SEATS: ThreadLocal<Seat> = ThreadLocal::new();

/// Made when the first thread attaches, which fixes the options.
static RECORDING: OnceLock<Arc<Recording>> = OnceLock::new();

/// Owned by no thread, so they count the calls of those that never attached: before there is a
/// recording, and after.
static NOBODY: [OnceLock<StringProfiler>; 2] = [const { OnceLock::new() }; 2];

static SWITCHED_OFF: AtomicBool = AtomicBool::new(false);

/// A thread's slot can be handed on while the thread is still running its destructors, and an
/// engine can take its profiler to another thread. A slot thus holds a chain of seats.
#[repr(C)]
pub struct Seat {
    profiler: StringProfiler,
    /// Whether a thread or an engine still uses it, even if no thread owns it at the moment.
    taken: AtomicBool,
    next: OnceLock<Box<Seat>>,
}

fn seats() -> impl Iterator<Item = &'static Seat> {
    SEATS.iter().flat_map(|first| {
        std::iter::successors(Some(first), |seat| seat.next.get().map(|next| &**next))
    })
}

/// It takes no lock, so a fork handler may call it.
pub fn logs() -> impl Iterator<Item = &'static ThreadLog> {
    seats().filter_map(|seat| seat.profiler.log())
}

/// The logs that hold only calls from the wrong thread.
pub fn strays() -> impl Iterator<Item = &'static ThreadLog> {
    NOBODY.iter().filter_map(|nobody| nobody.get()?.log())
}

pub fn recording() -> Option<&'static Arc<Recording>> {
    RECORDING.get()
}

/// A number that changes with the profile.
pub fn activity() -> u64 {
    logs().chain(strays()).map(ThreadLog::activity).fold(0, u64::wrapping_add)
}

pub fn snapshot() -> Profile {
    let mut profile = match recording() {
        Some(recording) => recording.snapshot(logs(), None, ()),
        None => StringProfiler::new().snapshot(),
    };
    strays()
        .filter(|log| !log.is_inherited())
        .for_each(|log| profile.discarded.add(&log.discarded()));
    profile
}

fn set_current(seat: Option<&'static Seat>) {
    CURRENT.set(seat);
    ThreadLog::set_current(seat.and_then(|seat| seat.profiler.log()));
}

#[inline(always)]
pub fn current() -> Option<&'static StringProfiler> {
    match attached() {
        None if is_switched_off() => None,
        None => nobody(),
        attached => attached,
    }
}

#[inline(always)]
pub fn attached() -> Option<&'static StringProfiler> {
    CURRENT.get().map(|seat| &seat.profiler)
}

#[cold]
fn nobody() -> Option<&'static StringProfiler> {
    let early = || {
        let recording = Arc::new(Recording::new(Options::default(), None));
        StringProfiler::for_thread(recording, Instant::now())
    };
    let known = NOBODY[1].get().or(NOBODY[0].get());
    known.or_else(|| crate::fault::has_room(4 << 20).then(|| NOBODY[0].get_or_init(early)))
}

pub fn switch_off() {
    SWITCHED_OFF.store(true, Relaxed);
}

#[inline(always)]
pub fn is_switched_off() -> bool {
    SWITCHED_OFF.load(Relaxed)
}

/// Gives the calling thread a profiler.
pub fn attach(session: &Session, hooks: Hooks) -> &'static StringProfiler {
    let recording = || Arc::new(Recording::new(session.settings.options.clone(), Some(hooks)));
    let recording = RECORDING.get_or_init(recording);
    let new = || StringProfiler::for_thread(recording.clone(), session.epoch);
    NOBODY[1].get_or_init(new);
    let new_seat =
        || Seat { profiler: new(), taken: AtomicBool::new(false), next: OnceLock::new() };
    // Finding a slot takes a lock that a fork may have left held, and panics late in a thread's
    // destructors. Any other slot's chain serves as well.
    let first = SEATS.iter().next();
    let own_slot = || crate::fault::contain(|| SEATS.get_or(new_seat));
    let slot = first.filter(|_| session.forked).or_else(own_slot).or(first);
    let mut seat = slot.unwrap_or_else(|| SEATS.get_or(new_seat));
    while seat.taken.load(Relaxed) || !seat.profiler.claim() {
        seat = seat.next.get_or_init(|| Box::new(new_seat()));
    }
    seat.taken.store(true, Relaxed);
    set_current(Some(seat));
    &seat.profiler
}

pub fn detach() {
    if let Some(seat) = CURRENT.get() {
        seat.profiler.detach();
        set_current(None);
        seat.taken.store(false, Relaxed);
    }
    // It may have claimed others besides.
    logs().for_each(ThreadLog::leave);
}

/// Lets an engine take its profiler away. The seat stays taken, so no new thread is given it.
pub fn release(profiler: &'static StringProfiler) -> bool {
    let released = profiler.release();
    if released && attached().is_some_and(|own| std::ptr::eq(own, profiler)) {
        set_current(None);
    }
    released
}

/// Takes over a released profiler. A thread that has none makes it its own.
pub fn claim(profiler: &'static StringProfiler) -> bool {
    let Some(seat) = seats().find(|seat| std::ptr::eq(&seat.profiler, profiler)) else {
        return false;
    };
    let claimed = profiler.claim();
    if claimed && CURRENT.get().is_none() {
        seat.taken.store(true, Relaxed);
        set_current(Some(seat));
    }
    claimed
}

/// The same profiler for as long as the process lives, if it is part of the process-wide profile.
#[cfg(feature = "capi")]
pub fn find(profiler: &StringProfiler) -> Option<&'static StringProfiler> {
    seats().map(|seat| &seat.profiler).find(|attached| std::ptr::eq(*attached, profiler))
}
