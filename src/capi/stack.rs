//! The engine's callbacks.

use super::{Profiler, name, slice, with};
use crate::fault::contain;
use crate::record::boxed;
use crate::{Frame, Stack};
use std::ffi::{c_char, c_void};

/// Pushes the script's frames, innermost first. It is called from within a recording call, and may
/// itself record.
pub type StackSource = Option<unsafe extern "C" fn(stack: *mut Stack<'_>, data: *mut c_void)>;

/// Returns the number of references to the live string `id`.
pub type ReferenceCounter = Option<unsafe extern "C" fn(id: usize, data: *mut c_void) -> usize>;

/// Returns the bytes of the engine's whole heap.
pub type HeapMeter = Option<unsafe extern "C" fn(data: *mut c_void) -> usize>;

/// Pushes one frame with `strprof_stack_push`.
pub type DescribeFrame = Option<unsafe extern "C" fn(stack: *mut Stack<'_>, data: *mut c_void)>;

/// The place being run, and that at which its function starts. All count from 1, and 0 is none.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Position {
    pub line: u32,
    pub column: u32,
    pub function_line: u32,
    pub function_column: u32,
}

/// The host's pointer is only handed back to the host, on whichever thread runs the engine.
fn portable(data: *mut c_void) -> impl Fn() -> *mut c_void + Send {
    let address = data.expose_provenance();
    move || std::ptr::with_exposed_provenance_mut(address)
}

/// Gives the profiler a way to read the script's stack. Null removes it. Any thread may set any
/// callback, and once that returns, the one before is not called again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_set_stack_source(
    profiler: Profiler<'_>,
    source: StackSource,
    data: *mut c_void,
) {
    let data = portable(data);
    // SAFETY: the host keeps `source` and `data` valid until it replaces them.
    let source = source.map(|source| move |stack: &mut Stack<'_>| unsafe { source(stack, data()) });
    with(profiler, |profiler| {
        profiler.replace_stack_source(source.and_then(boxed).map(|boxed| boxed as _))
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
    let position = Position { line, function_line, ..Position::default() };
    // SAFETY: the same contract.
    unsafe {
        strprof_stack_push_at(stack, function, function_bytes, file, file_bytes, Some(&position))
    }
}

/// The same with columns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_stack_push_at(
    stack: Option<&mut Stack<'_>>,
    function: *const c_char,
    function_bytes: usize,
    file: *const c_char,
    file_bytes: usize,
    position: Option<&Position>,
) -> bool {
    let Position { line, column, function_line, function_column } =
        position.copied().unwrap_or_default();
    // SAFETY: the module's contract.
    let (function, file) =
        unsafe { (slice(function.cast(), function_bytes), slice(file.cast(), file_bytes)) };
    stack.is_some_and(|stack| {
        let frame = Frame { function: &name(function), file: &name(file), line, function_line };
        contain(|| stack.push_at(frame, column, function_column)).is_some() && !stack.is_full()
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
        // SAFETY: the host passes a callback that is valid with its `data`.
        let describe = |stack: &mut Stack<'_>| unsafe { describe(stack, data) };
        contain(|| stack.push_cached((function, position), describe)).is_some() && !stack.is_full()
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
    let counter = counter.map(|counter| move |id| unsafe { counter(id, data()) });
    with(profiler, |profiler| {
        profiler.replace_reference_counter(counter.and_then(boxed).map(|boxed| boxed as _))
    });
}

/// Gives the profiler a way to read the size of the engine's whole heap. It may be asked at each sample, so must be quick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_set_heap_meter(
    profiler: Profiler<'_>,
    meter: HeapMeter,
    data: *mut c_void,
) {
    let data = portable(data);
    // SAFETY: the host keeps `meter` and `data` valid until it replaces them.
    let meter = meter.map(|meter| move || unsafe { meter(data()) });
    with(profiler, |profiler| {
        profiler.replace_heap_meter(meter.and_then(boxed).map(|boxed| boxed as _))
    });
}
