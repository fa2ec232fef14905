//! When the profiler fails it says so once, and the host carries on.

use crate::os;
use std::sync::atomic::{AtomicBool, Ordering};

/// The one panic boundary. It costs nothing until there is a panic.
#[inline(always)]
pub fn contain<T>(work: impl FnOnce() -> T) -> Option<T> {
    static TOLD: AtomicBool = AtomicBool::new(false);
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).ok();
    if result.is_none() {
        tell(&TOLD, "strprof: a panic was contained, and the profile may lack detail\n");
    }
    result
}

/// The same, for work that calls the system or the host: see [`os::unnoticed`].
#[inline]
pub fn guard<T>(work: impl FnOnce() -> T) -> Option<T> {
    os::unnoticed(|| contain(work))
}

pub fn out_of_memory() {
    static TOLD: AtomicBool = AtomicBool::new(false);
    tell(&TOLD, "strprof: out of memory; what is recorded is kept, but may lack detail\n");
}

/// Whether this much can be allocated. Rust ends the process when an allocation fails, so code that
/// cannot use fallible ones asks first.
pub fn has_room(bytes: usize) -> bool {
    let has_room = os::has_room(bytes);
    if !has_room {
        out_of_memory();
    }
    has_room
}

#[cold]
fn tell(told: &AtomicBool, message: &str) {
    if !told.swap(true, Ordering::Relaxed) {
        os::unnoticed(|| os::write_stderr(&[message]));
    }
}
