//! The engine's callbacks.

use super::{Profiler, guard, name, slice, with};
use crate::{Frame, Stack};
use std::ffi::{c_char, c_void};

/// Pushes the script's frames, innermost first. It is called on the owner's thread, from within a
/// recording call, and may itself record.
pub type StackSource = Option<unsafe extern "C" fn(stack: *mut Stack<'_>, data: *mut c_void)>;

/// Returns the number of references to the live string `id`. It is called on the owner's thread.
pub type ReferenceCounter = Option<unsafe extern "C" fn(id: usize, data: *mut c_void) -> usize>;

/// Pushes one frame with `strprof_stack_push`.
pub type DescribeFrame = Option<unsafe extern "C" fn(stack: *mut Stack<'_>, data: *mut c_void)>;

/// The host's pointer is only handed back to the host, on whichever thread owns the profiler.
fn portable(data: *mut c_void) -> impl Fn() -> *mut c_void + Send {
    let address = data.expose_provenance();
    move || std::ptr::with_exposed_provenance_mut(address)
}

/// Gives the profiler a way to read the script's stack. Null removes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_set_stack_source(
    profiler: Profiler<'_>,
    source: StackSource,
    data: *mut c_void,
) {
    let data = portable(data);
    with(profiler, |profiler| match source {
        // SAFETY: the host keeps `source` and `data` valid until it replaces them.
        Some(source) => profiler.set_stack_source(move |stack| unsafe { source(stack, data()) }),
        None => profiler.replace_stack_source(None),
    });
}

/// Adds the next frame outwards. The names are UTF-8 and are copied. A builtin has no file.
/// `function_line` is the line on which the function starts. Returns whether more frames are wanted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_stack_push(
    stack: Option<&mut Stack<'_>>,
    function: *const c_char,
    function_bytes: usize,
    file: *const c_char,
    file_bytes: usize,
    line: u32,
    function_line: u32,
) -> bool {
    // SAFETY: the module's contract.
    let (function, file) =
        unsafe { (slice(function.cast(), function_bytes), slice(file.cast(), file_bytes)) };
    stack.is_some_and(|stack| {
        guard(false, || {
            stack.push(Frame { function: &name(function), file: &name(file), line, function_line });
            !stack.is_full()
        })
    })
}

/// Adds the frame that `function` and `position` stand for, and calls `describe` only if they are
/// new. Returns whether more frames are wanted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_stack_push_cached(
    stack: Option<&mut Stack<'_>>,
    function: usize,
    position: u32,
    describe: DescribeFrame,
    data: *mut c_void,
) -> bool {
    stack.zip(describe).is_some_and(|(stack, describe)| {
        guard(false, || {
            // SAFETY: the host passes a callback that is valid with its `data`.
            stack.push_cached((function, position), |stack| unsafe { describe(stack, data) });
            !stack.is_full()
        })
    })
}

/// Says that what was given to `strprof_stack_push_cached` may now mean other frames. Call it when
/// a function is freed.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_forget_frames(profiler: Profiler<'_>) {
    with(profiler, |profiler| profiler.forget_frames());
}

/// Gives the profiler a way to count a string's references, to find those that only slices hold.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_set_reference_counter(
    profiler: Profiler<'_>,
    counter: ReferenceCounter,
    data: *mut c_void,
) {
    let data = portable(data);
    // SAFETY: the host keeps `counter` and `data` valid until it replaces them.
    let count = move |id| counter.map_or(usize::MAX, |counter| unsafe { counter(id, data()) });
    with(profiler, |profiler| profiler.set_reference_counter(count));
}
