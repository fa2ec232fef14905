//! For a program that embeds an engine which has the hooks, and so holds no profiler itself.

use super::{c_bytes, name};
use crate::fault::{guard, has_room};
use crate::{Frame, runtime};
use std::cell::Cell;
use std::collections::BTreeSet;
use std::ffi::{CStr, c_char};
use std::sync::Mutex;

/// The version of this header's functions and structs.
pub const STRPROF_ABI: u32 = 3;
const MAX_SCRIPT_NAMES: usize = 4096;

thread_local!(static SCRIPT_NAME: Cell<Option<&'static CStr>> = const { Cell::new(None) });

/// Whether this library serves a header of the version `abi`. If not, it says so once. The header has
/// each function that gives a profiler ask this first.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_serves(abi: u32) -> bool {
    static SAID: std::sync::Once = std::sync::Once::new();
    let say = || {
        runtime::warn(&format!(
            "nothing is recorded: the program was compiled with version {abi} of strprof.h, but this library has version {STRPROF_ABI}"
        ))
    };
    if abi != STRPROF_ABI {
        guard(|| SAID.call_once(say));
    }
    abi == STRPROF_ABI
}

/// Puts a frame of the host's outside the stacks of this thread's runtimes, until `strprof_pop_frame`.
/// With a null `file` it is a label.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_push_frame(
    function: *const c_char,
    file: *const c_char,
    line: u32,
) {
    // SAFETY: the module's contract.
    let (function, file) = unsafe { (&name(c_bytes(function)), &name(c_bytes(file))) };
    crate::start("").push_frame(Frame { function, file, line, function_line: line });
}

/// Takes the last of those away.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_pop_frame() {
    crate::start("").pop_frame();
}

/// Gives the name `file` to the scripts that this thread compiles from now on, where the host has given
/// the engine only one like `<input>`. Null ends that. The name is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_name_scripts(file: *const c_char) {
    // Compiled code keeps the pointer, so each name lasts.
    static NAMES: Mutex<BTreeSet<&'static CStr>> = Mutex::new(BTreeSet::new());
    let lasting = || {
        // SAFETY: the module's contract.
        let (file, mut names) =
            ((!file.is_null()).then(|| unsafe { CStr::from_ptr(file) })?, NAMES.lock().ok()?);
        if !names.contains(file) && names.len() < MAX_SCRIPT_NAMES && has_room(1 << 20) {
            names.insert(Box::leak(file.into()));
        }
        names.get(file).copied()
    };
    SCRIPT_NAME.set(guard(lasting).flatten());
}

/// For an engine's hooks: that name, which lasts, or null.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_script_name() -> *const c_char {
    SCRIPT_NAME.get().map_or(std::ptr::null(), CStr::as_ptr)
}

/// For a host that wants only some of its runtimes profiled. From the first call on, `strprof_open`
/// gives null unless its thread has last called this with `true`.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_choose_runtimes(is_chosen: bool) {
    crate::choose_runtimes(is_chosen);
}
