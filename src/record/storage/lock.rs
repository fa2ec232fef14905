//! The recorder's lock. It is seldom contended, so what matters is that a plain store releases it.

use crate::os;
use std::time::{Duration, Instant};

pub type Lock<T> = spin::mutex::SpinMutex<T, Yield>;
pub type Guard<'a, T> = spin::mutex::SpinMutexGuard<'a, T, Yield>;

/// Its holder may be waiting for this very processor.
pub struct Yield;

impl spin::RelaxStrategy for Yield {
    #[cold]
    fn relax() {
        std::thread::yield_now();
    }
}

/// Tries to take a lock, and gives up in the end. Its holder may have been stopped by a signal
/// whose handler calls `exit`, and waiting for that would hang the host.
#[cold]
pub(crate) fn patiently<T>(try_lock: impl Fn() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        match try_lock() {
            None if start.elapsed() < Duration::from_micros(200) => std::hint::spin_loop(),
            None if start.elapsed() < Duration::from_secs(2) => {
                os::unnoticed(|| std::thread::sleep(Duration::from_micros(20)))
            }
            guard => return guard,
        }
    }
}

/// Takes a lock in a child that has just been forked, whoever held it in the parent.
#[allow(unsafe_code)]
pub fn after_fork<T>(lock: &Lock<T>) -> Guard<'_, T> {
    // SAFETY: only the forking thread is left, and it calls no host while it holds a lock.
    unsafe { lock.force_unlock() };
    lock.lock()
}
