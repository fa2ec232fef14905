//! The calling thread's signals, cancellation and clock.

use crate::os::Usage;
use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::ptr;

unsafe extern "C" {
    fn pthread_setcancelstate(state: c_int, before: *mut c_int) -> c_int;
}

const CANCEL_DISABLE: c_int = if cfg!(target_vendor = "apple") { 0 } else { 1 };

/// Leaves `errno` as it was, and a cancellation pending. Acting on one would unwind through our
/// frames, and the panic boundary would turn that into an abort. `work` must not unwind either.
#[inline]
pub fn unnoticed<T>(work: impl FnOnce() -> T) -> T {
    let (saved, mut state) = (errno::errno(), 0);
    // SAFETY: the out-pointer is valid.
    unsafe { pthread_setcancelstate(CANCEL_DISABLE, &mut state) };
    let result = work();
    // SAFETY: as above.
    unsafe { pthread_setcancelstate(state, &mut state) };
    errno::set_errno(saved);
    result
}

/// The set of `signals`, or of all signals.
fn signal_set(signals: Option<&[c_int]>) -> libc::sigset_t {
    let mut set = MaybeUninit::uninit();
    // SAFETY: either first call initialises the set.
    unsafe {
        match signals {
            Some(_) => libc::sigemptyset(set.as_mut_ptr()),
            None => libc::sigfillset(set.as_mut_ptr()),
        };
        for &signal in signals.unwrap_or_default() {
            libc::sigaddset(set.as_mut_ptr(), signal);
        }
        set.assume_init()
    }
}

fn with_blocked<T>(signals: Option<&[c_int]>, work: impl FnOnce() -> T) -> T {
    let mut before = signal_set(None);
    // SAFETY: both sets are initialised.
    unsafe { libc::pthread_sigmask(libc::SIG_BLOCK, &signal_set(signals), &mut before) };
    let result = work();
    // SAFETY: the set is initialised, and the old mask may be null.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut()) };
    result
}

/// A thread that `spawn` starts inherits a full signal mask, so it never receives a signal that is
/// meant for the host.
pub fn without_signals<T>(spawn: impl FnOnce() -> T) -> T {
    with_blocked(None, spawn)
}

fn is_pending(signal: c_int) -> bool {
    let mut pending = signal_set(None);
    // SAFETY: the set is initialised.
    unsafe { libc::sigpending(&mut pending) == 0 && libc::sigismember(&pending, signal) == 1 }
}

/// A write to a closed pipe or past the file size limit raises a signal that would kill the host.
/// Within `work` it only fails.
pub fn without_write_signals<T>(work: impl FnOnce() -> T) -> T {
    const SIGNALS: [c_int; 2] = [libc::SIGPIPE, libc::SIGXFSZ];
    with_blocked(Some(&SIGNALS), || {
        let was_pending = SIGNALS.map(is_pending);
        let result = work();
        for (signal, was_pending) in SIGNALS.into_iter().zip(was_pending) {
            if !was_pending && is_pending(signal) {
                // SAFETY: the set is initialised. The signal is pending, so this returns at once.
                unsafe { libc::sigwait(&signal_set(Some(&[signal])), &mut 0) };
            }
        }
        result
    })
}

pub fn usage() -> Option<Usage> {
    let cpu_us = cpu_us(libc::CLOCK_THREAD_CPUTIME_ID as u64)?;
    Some(Usage { cpu_us, clock: own_clock() as u64, sleeps: sleeps() })
}

/// `None` if there is no such clock, as when its thread has ended.
pub fn cpu_us(clock: u64) -> Option<u64> {
    // SAFETY: all zeroes are a valid `timespec`, and the out-pointer is valid.
    let time = unsafe {
        let mut time = std::mem::zeroed();
        (libc::clock_gettime(clock as libc::clockid_t, &mut time) == 0).then_some(time)?
    };
    Some(time.tv_sec as u64 * 1_000_000 + time.tv_nsec as u64 / 1000)
}

/// Whether the thread that had this clock is known to have ended.
pub fn has_ended(clock: u64) -> bool {
    cfg!(target_os = "linux") && cpu_us(clock).is_none()
}

/// Outside Linux it is no clock.
fn own_clock() -> libc::clockid_t {
    #[allow(unused_mut)]
    let mut clock = libc::clockid_t::MAX;
    #[cfg(target_os = "linux")]
    // SAFETY: the thread is alive, and the out-pointer is valid.
    unsafe {
        libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock)
    };
    clock
}

#[cfg(target_os = "linux")]
fn sleeps() -> Option<u64> {
    // SAFETY: all zeroes are a valid `rusage`, and the out-pointer is valid.
    unsafe {
        let mut usage = std::mem::zeroed();
        (libc::getrusage(libc::RUSAGE_THREAD, &mut usage) == 0).then_some(usage.ru_nvcsw as u64)
    }
}

#[cfg(not(target_os = "linux"))]
fn sleeps() -> Option<u64> {
    None
}

/// Whether the calling thread may run on only one.
pub fn has_one_processor() -> bool {
    #[cfg(target_os = "linux")]
    // SAFETY: all zeroes are a valid set, and the size is its own.
    return unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        libc::sched_getaffinity(0, size_of_val(&set), &mut set) == 0 && libc::CPU_COUNT(&set) == 1
    };
    #[cfg(not(target_os = "linux"))]
    false
}
