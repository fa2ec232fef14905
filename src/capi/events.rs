//! The recording calls.

use super::{Profiler, c_bytes, name, slice, with};
use crate::scan::Chars;
use crate::{ConcatKind, StringProfiler, Text};
use std::ffi::{c_char, c_void};

/// The kind is not known, or nothing was made because an operand was empty.
pub const STRPROF_CONCAT_UNKNOWN: u32 = 0;
/// Appended in place or to a builder.
pub const STRPROF_CONCAT_COMPOUND: u32 = 1;
/// A rope node.
pub const STRPROF_CONCAT_TREE: u32 = 2;
/// Both sides were copied to a new flat string.
pub const STRPROF_CONCAT_BUFFER: u32 = 3;

/// For the calls that contain their own panics, on their slow paths, where a guard costs nothing.
#[inline(always)]
fn counting(profiler: Profiler<'_>, work: impl FnOnce(&StringProfiler)) {
    if let Some(profiler) = profiler {
        work(profiler);
    }
}

#[inline(always)]
fn record(profiler: Profiler<'_>, chars: Option<Chars<'_>>, length: usize) {
    match (profiler, chars) {
        (Some(profiler), Some(chars)) => profiler.record_chars(chars),
        (Some(profiler), None) => profiler.record_string(Text::Unscanned(length)),
        (None, _) => {}
    }
}

/// Records a new string of one byte per unit. Null `chars` record it as unscanned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_record_latin1(
    profiler: Profiler<'_>,
    chars: *const u8,
    length: usize,
) {
    // SAFETY: the module's contract.
    record(profiler, unsafe { slice(chars, length) }.map(Chars::Latin1), length);
}

/// Records a new string of two bytes per unit. Null `chars` record it as unscanned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_record_utf16(
    profiler: Profiler<'_>,
    chars: *const u16,
    length: usize,
) {
    // SAFETY: the module's contract.
    record(profiler, unsafe { slice(chars, length) }.map(Chars::Utf16), length);
}

/// Records a new string of `bytes` bytes of UTF-8. Any bytes will do, WTF-8 included.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_record_utf8(
    profiler: Profiler<'_>,
    chars: *const c_char,
    bytes: usize,
) {
    // SAFETY: the module's contract.
    record(profiler, unsafe { slice(chars.cast(), bytes) }.map(Chars::Utf8), bytes);
}

/// Records a new string that owns no characters, such as a slice.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_record_unscanned(profiler: Profiler<'_>, length: usize) {
    record(profiler, None, length);
}

/// Records a concatenation, just before the string that it makes, if any. `kind` is one of
/// `STRPROF_CONCAT_*`; any other value counts as unknown.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_record_concat(
    profiler: Profiler<'_>,
    left: usize,
    right: usize,
    kind: u32,
) {
    let kind = match kind {
        STRPROF_CONCAT_COMPOUND => ConcatKind::Compound,
        STRPROF_CONCAT_TREE => ConcatKind::Tree,
        STRPROF_CONCAT_BUFFER => ConcatKind::Buffer,
        STRPROF_CONCAT_UNKNOWN | 4.. => ConcatKind::Unknown,
    };
    counting(profiler, |profiler| profiler.record_concat(left, right, kind));
}

/// Records a request for the empty string.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_record_empty_request(profiler: Profiler<'_>) {
    counting(profiler, |profiler| profiler.record_empty_request());
}

/// Records a request for a one-character string.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_record_single_char_request(profiler: Profiler<'_>) {
    counting(profiler, |profiler| profiler.record_single_char_request());
}

/// Records that a rope was flattened, just before the string that this makes.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_record_flatten(profiler: Profiler<'_>, length: usize, depth: usize) {
    counting(profiler, |profiler| profiler.record_flatten(length, depth));
}

/// Records that a slice was taken. Record the slice itself as an unscanned string.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_record_slice(
    profiler: Profiler<'_>,
    length: usize,
    parent_length: usize,
) {
    counting(profiler, |profiler| profiler.record_slice(length, parent_length));
}

/// Records that a substring was copied and not sliced.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_record_substring(
    profiler: Profiler<'_>,
    length: usize,
    parent_length: usize,
) {
    counting(profiler, |profiler| profiler.record_substring(length, parent_length));
}

/// Says that the next string is a rope's leaf, made by the concatenation just recorded.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_record_rope_leaf(profiler: Profiler<'_>) {
    counting(profiler, |profiler| profiler.record_rope_leaf());
}

/// Says that `units` of the next string come from an earlier string. `source` is any address within
/// that string's characters; it is compared and never read.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_record_copy(profiler: Profiler<'_>, source: *const c_void, units: usize) {
    counting(profiler, |profiler| profiler.record_copy(source.cast(), units));
}

/// States the length from which concatenations make ropes. Copying below it is no finding.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_set_rope_threshold(profiler: Profiler<'_>, length: usize) {
    with(profiler, |profiler| profiler.set_rope_threshold(length));
}

/// Whether the settings ask for the five calls below. If not, a host may skip them.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_tracks_lifetimes(profiler: Profiler<'_>) -> bool {
    profiler.is_some_and(|profiler| profiler.tracks_lifetimes())
}

/// Gives the string just recorded an id, such as its address, that no other live string has.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_record_made(profiler: Profiler<'_>, id: usize) {
    with(profiler, |profiler| profiler.record_made(id));
}

/// Records the new length and size of a string that was appended to in place.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_record_grown(
    profiler: Profiler<'_>,
    id: usize,
    length: usize,
    bytes: usize,
) {
    with(profiler, |profiler| profiler.record_grown(id, length, bytes));
}

/// Gives the slice just recorded an id, and names the string to which it holds a reference.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_record_sliced(profiler: Profiler<'_>, id: usize, parent: usize) {
    with(profiler, |profiler| profiler.record_sliced(id, parent));
}

/// Records that a string is being freed: a slice, before its parent is released. An id that was
/// never given is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_record_freed(profiler: Profiler<'_>, id: usize) {
    with(profiler, |profiler| profiler.record_freed(id));
}

/// Records that the script is over and the engine is about to be torn down.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_record_script_end(profiler: Profiler<'_>) {
    with(profiler, |profiler| profiler.record_script_end());
}

/// Ends this thread's current phase and starts one of this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_mark(profiler: Profiler<'_>, phase: *const c_char) {
    // SAFETY: the module's contract.
    with(profiler, |profiler| profiler.mark(&name(unsafe { c_bytes(phase) })));
}

/// Stops recording new strings, until `strprof_resume`.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_pause(profiler: Profiler<'_>) {
    with(profiler, |profiler| profiler.pause());
}

/// Starts recording again.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_resume(profiler: Profiler<'_>) {
    with(profiler, |profiler| profiler.resume());
}
