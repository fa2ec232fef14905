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
