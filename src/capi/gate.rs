//! The gate, by which a host spares itself most calls. Its inline tests are in `include/cbindgen.toml`.

use super::Profiler;
use crate::record::{FILTER_BYTES, Gate};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// The filter of a null profiler, which follows no block. It is never written, so it takes no memory.
static NOTHING_FOLLOWED: [AtomicU8; FILTER_BYTES] = [const { AtomicU8::new(0) }; _];

/// Fills `gate`, and keeps it up to date from then on. It must stay where it is until the profiler
/// is freed, its thread ends if it is one from `strprof_start`, or this is called with another gate
/// or with null. The gate of a null profiler lets nothing through.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_set_gate(profiler: Profiler<'_>, gate: *mut Gate) {
    // SAFETY: the contract above. The host changes only `left`, and only between recording calls.
    let gate = unsafe { gate.as_ref() };
    match (profiler, gate) {
        (Some(profiler), _) => profiler.set_gate(gate),
        (None, Some(gate)) => {
            gate.left.store(i64::MAX, Relaxed);
            gate.followed.store(NOTHING_FOLLOWED.as_ptr().cast_mut(), Relaxed);
            gate.time_is_due.store(false, Relaxed);
        }
        (None, None) => {}
    }
}
