//! One profiler per attached thread. A thread that ends leaves its profiler to a later one, so
//! threads that come and go add counts and no memory.

use crate::{Options, StringProfiler};
use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;
use thread_local::ThreadLocal;

thread_local! {
    /// It has no destructor, so it can be read at any point in a thread's life.
    static CURRENT: Cell<Option<&'static Seat>> = const { Cell::new(None) };
}

static SEATS: ThreadLocal<Seat> = ThreadLocal::new();

/// Owned by no thread, so it counts the calls of those that never attached.
static NOBODY: OnceLock<StringProfiler> = OnceLock::new();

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
pub fn profilers() -> impl Iterator<Item = &'static StringProfiler> {
    seats().map(|seat| &seat.profiler)
}

#[inline(always)]
pub fn current() -> Option<&'static StringProfiler> {
    match attached() {
        None if SWITCHED_OFF.load(Relaxed) => None,
        None => Some(nobody()),
        attached => attached,
    }
}

#[inline(always)]
pub fn attached() -> Option<&'static StringProfiler> {
    CURRENT.get().map(|seat| &seat.profiler)
}

#[cold]
pub fn nobody() -> &'static StringProfiler {
    NOBODY.get_or_init(|| StringProfiler::unowned(Options::default(), Instant::now(), |_| {}))
}

pub fn switch_off() {
    SWITCHED_OFF.store(true, Relaxed);
}

/// Gives the calling thread a profiler. `forked` says that this process is a child.
pub fn attach(forked: bool, new: impl Fn() -> StringProfiler) -> &'static StringProfiler {
    let new_seat =
        || Seat { profiler: new(), taken: AtomicBool::new(false), next: OnceLock::new() };
    // Finding a slot takes a lock that a fork may have left held, and panics late in a thread's
    // destructors. Any other slot's chain serves as well.
    let own_slot =
        || std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| SEATS.get_or(new_seat))).ok();
    let first = SEATS.iter().next();
    let slot = first.filter(|_| forked).or_else(own_slot).or(first);
    let mut seat = slot.unwrap_or_else(|| SEATS.get_or(new_seat));
    while seat.taken.load(Relaxed) || !seat.profiler.attach() {
        seat = seat.next.get_or_init(|| Box::new(new_seat()));
    }
    seat.taken.store(true, Relaxed);
    CURRENT.set(Some(seat));
    &seat.profiler
}

pub fn detach() {
    if let Some(seat) = CURRENT.take() {
        seat.profiler.detach();
        seat.taken.store(false, Relaxed);
    }
}

/// Lets an engine take its profiler away. The seat stays taken, so no new thread is given it.
pub fn release(profiler: &'static StringProfiler) -> bool {
    let released = profiler.release();
    if released && attached().is_some_and(|own| std::ptr::eq(own, profiler)) {
        CURRENT.set(None);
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
        CURRENT.set(Some(seat));
    }
    claimed
}

/// The same profiler for as long as the process lives, if it is part of the process-wide profile.
#[cfg(feature = "capi")]
pub fn find(profiler: &StringProfiler) -> Option<&'static StringProfiler> {
    profilers().find(|attached| std::ptr::eq(*attached, profiler))
}
