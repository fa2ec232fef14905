//! Samples of one thread's CPU time. A timer's signal copies the frames, and they are named later.
//!
//! V8's own interrupts come only at calls and loops, which would give a copy's time to another line.

use crate::places::MAX_FRAMES;
use crate::v8::{RawFrame, Registers, Walker};
use std::cell::UnsafeCell;
use std::ffi::{c_int, c_void};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

/// The system rounds it up to its own tick.
const PERIOD_NS: i64 = 2_000_000;
/// When they are all taken, the time goes to the next sample.
const SLOTS: usize = 64;

/// The code of `memmove` is no longer.
const MEMMOVE_BYTES: usize = 0x1000;

pub struct Tick {
    pub microseconds: u64,
    pub is_in_collection: bool,
    /// Whether it was in C++, and whether in the C library's copying.
    pub is_native: bool,
    pub is_in_memmove: bool,
    /// Never grown, so that the handler allocates nothing.
    pub stack: Vec<RawFrame>,
}

/// What the handler shares with the thread that it interrupts.
struct Shared {
    walker: Walker,
    ticks: [UnsafeCell<Tick>; SLOTS],
    written: AtomicUsize,
    read: AtomicUsize,
    last_us: AtomicU64,
    is_collecting: AtomicBool,
    is_in_addon: AtomicBool,
    has_news: Arc<AtomicBool>,
}

pub struct Clock {
    timer: libc::timer_t,
    shared: Box<Shared>,
}

/// Of the calling thread.
pub fn cpu_us() -> u64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it only fills `now`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut now) };
    now.tv_sec as u64 * 1_000_000 + now.tv_nsec as u64 / 1000
}

extern "C" fn on_tick(_: c_int, info: &libc::siginfo_t, context: &libc::ucontext_t) {
    if info.si_code != libc::SI_TIMER {
        return;
    }
    // SAFETY: only our timers raise this signal, each with its own `Shared`, which outlives it.
    let shared = unsafe { &*info.si_value().sival_ptr.cast::<Shared>() };
    let written = shared.written.load(Relaxed);
    if shared.is_in_addon.load(Relaxed) {
        shared.last_us.store(cpu_us(), Relaxed);
    } else if written - shared.read.load(Acquire) < SLOTS {
        // SAFETY: the thread reads only the slots before `written`.
        let (tick, now) = (unsafe { &mut *shared.ticks[written % SLOTS].get() }, cpu_us());
        let [pc, sp, fp] = [libc::REG_RIP, libc::REG_RSP, libc::REG_RBP]
            .map(|register| context.uc_mcontext.gregs[register as usize] as usize);
        tick.microseconds = now - shared.last_us.swap(now, Relaxed);
        tick.is_native = !shared.walker.is_code(pc);
        tick.is_in_memmove = pc.wrapping_sub(libc::memmove as *const () as usize) < MEMMOVE_BYTES;
        tick.stack.clear();
        tick.is_in_collection = shared.is_collecting.load(Acquire);
        if !tick.is_in_collection {
            tick.stack.extend(shared.walker.interrupted(Registers { pc, sp, fp }).take(MAX_FRAMES));
        }
        shared.written.store(written + 1, Release);
    }
    shared.has_news.store(true, Relaxed);
}

/// A real-time signal that nobody handles. `SIGPROF` is left to V8's own profiler.
fn signal() -> Option<c_int> {
    static SIGNAL: std::sync::OnceLock<Option<c_int>> = std::sync::OnceLock::new();
    // SAFETY: the structs are plain, and the handler has the type that `SA_SIGINFO` asks for.
    let take = |&signal: &c_int| unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_DFL && {
            action.sa_sigaction = on_tick as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            libc::sigaction(signal, &action, std::ptr::null_mut()) == 0
        }
    };
    *SIGNAL.get_or_init(|| (libc::SIGRTMIN() + 8..libc::SIGRTMAX()).find(take))
}

impl Clock {
    /// For the calling thread. It raises `has_news` when there is something to take.
    pub fn start(walker: Walker, has_news: Arc<AtomicBool>) -> Option<Self> {
        let tick = |_| Tick {
            microseconds: 0,
            is_in_collection: false,
            is_native: false,
            is_in_memmove: false,
            stack: Vec::with_capacity(MAX_FRAMES),
        };
        let ticks = std::array::from_fn(tick).map(UnsafeCell::new);
        let (written, read, is_collecting, is_in_addon) = Default::default();
        let last_us = cpu_us().into();
        let shared = Box::new(Shared {
            walker,
            ticks,
            written,
            read,
            last_us,
            is_collecting,
            is_in_addon,
            has_news,
        });
        let period = libc::timespec { tv_sec: 0, tv_nsec: PERIOD_NS };
        let mut timer = std::ptr::null_mut();
        // SAFETY: the structs are plain, and `shared` is freed only after the timer.
        unsafe {
            let mut event: libc::sigevent = std::mem::zeroed();
            (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, signal()?);
            event.sigev_notify_thread_id = crate::watcher::thread_id() as c_int;
            event.sigev_value.sival_ptr = (&raw const *shared).cast_mut().cast::<c_void>();
            (libc::timer_create(libc::CLOCK_THREAD_CPUTIME_ID, &mut event, &mut timer) == 0)
                .then_some(())?;
            let times = libc::itimerspec { it_interval: period, it_value: period };
            libc::timer_settime(timer, 0, &times, std::ptr::null_mut());
        }
        Some(Self { timer, shared })
    }

    /// Frames are not read meanwhile, as what they point to is moving.
    pub fn set_collecting(&self, is_collecting: bool) {
        self.shared.is_collecting.store(is_collecting, Release);
    }

    /// Time that is spent meanwhile is not the program's, and is left out.
    pub fn set_in_addon(&self, is_in_addon: bool) {
        self.shared.is_in_addon.store(is_in_addon, Release);
    }

    /// Passes on the samples since the last call.
    pub fn take(&self, mut each: impl FnMut(&Tick)) {
        let Shared { ticks, written, read, .. } = &*self.shared;
        for index in read.load(Relaxed)..written.load(Acquire) {
            // SAFETY: the handler leaves the slot alone until `read` has passed it.
            each(unsafe { &*ticks[index % SLOTS].get() });
            read.store(index + 1, Release);
        }
    }
}

impl Drop for Clock {
    fn drop(&mut self) {
        // SAFETY: it is deleted once. A signal that is pending comes before this call returns.
        unsafe { libc::timer_delete(self.timer) };
    }
}
