//! The C ABI. `include/strprof.h` is generated from these files.
//!
//! The rules hold for every function and every profiler, whether it came from `strprof_new`,
//! `strprof_open` or `strprof_start`. It is null or has not been freed, and null makes a call do nothing.
//! Any other pointer is null
//! or valid for the length given, and a `const char *` without a length ends in a NUL. Enums arrive
//! as integers. No panic crosses the boundary.

// The safety contract of each function is the one above.
#![allow(clippy::missing_safety_doc)]

mod embedding;
mod events;
mod gate;
mod lifecycle;
mod stack;

use crate::StringProfiler;
use std::ffi::{CStr, c_char};

/// A profiler as C passes it. A reference in an `Option` has the ABI of a pointer that may be null.
type Profiler<'a> = Option<&'a StringProfiler>;

/// For the calls that contain their own panics, on their slow paths.
#[inline(always)]
fn with(profiler: Profiler<'_>, work: impl FnOnce(&StringProfiler)) {
    if let Some(profiler) = profiler {
        work(profiler);
    }
}

/// # Safety
/// `start` is null, or aligned and valid for `length` items during `'a`.
#[inline(always)]
unsafe fn slice<'a, T>(start: *const T, length: usize) -> Option<&'a [T]> {
    // SAFETY: the caller's contract.
    (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start, length) })
}

/// # Safety
/// `text` is null, or ends in a NUL and is valid during `'a`.
unsafe fn c_bytes<'a>(text: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: the caller's contract.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes())
}

/// Names may be any bytes, lone surrogates included. Mending one takes memory.
fn name(bytes: Option<&[u8]>) -> std::borrow::Cow<'_, str> {
    let bytes = bytes.unwrap_or_default();
    match str::from_utf8(bytes) {
        Ok(name) => name.into(),
        Err(_) if crate::fault::has_room((1 << 20) + 3 * bytes.len()) => {
            String::from_utf8_lossy(bytes)
        }
        Err(_) => "\u{fffd}".into(),
    }
}
