//! The profiler's lock. The owner takes it for each string whose lifetime it follows, and another thread only
//! for a snapshot. So what matters is the uncontended cost, and this lock is released by a plain store.

use std::time::{Duration, Instant};

pub type Lock<T> = spin::mutex::SpinMutex<T, Nap>;
pub type Guard<'a, T> = spin::mutex::SpinMutexGuard<'a, T, Nap>;

/// A snapshot takes milliseconds, so a waiting thread sleeps and does not spin.
pub struct Nap;

impl spin::RelaxStrategy for Nap {
    #[cold]
    fn relax() {
        std::thread::sleep(Duration::from_micros(20));
    }
}

/// Tries to take a lock, and gives up in the end. Its holder may have been stopped by a signal
/// whose handler calls `exit`, and waiting for that would hang the host.
pub(crate) fn patiently<T>(try_lock: impl Fn() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        match try_lock() {
            None if start.elapsed() < Duration::from_micros(200) => std::hint::spin_loop(),
            None if start.elapsed() < Duration::from_secs(3) => {
                <Nap as spin::RelaxStrategy>::relax()
            }
            guard => return guard,
        }
    }
}
