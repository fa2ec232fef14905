//! The recording calls.

use super::{Profiler, c_bytes, name, slice, with};
use crate::scan::Chars;
use crate::{Block, Columns, ConcatKind, Origin};
use std::ffi::c_char;
use std::mem::offset_of;

/// The kind is not known, or nothing was made because an operand was empty.
pub const STRPROF_CONCAT_UNKNOWN: u32 = 0;
/// Appended in place or to a builder.
pub const STRPROF_CONCAT_COMPOUND: u32 = 1;
/// A rope node.
pub const STRPROF_CONCAT_TREE: u32 = 2;
/// Both sides were copied to a new flat string.
pub const STRPROF_CONCAT_BUFFER: u32 = 3;

/// No more is known, or only that it was parsed out of the string `parent`, of `length` units.
pub const STRPROF_ORIGIN_COPY: u32 = 0;
/// A concatenation copied its operands. `length` is that of the first.
pub const STRPROF_ORIGIN_CONCAT: u32 = 1;
/// It was copied out of a string of `length` units.
pub const STRPROF_ORIGIN_SUBSTRING: u32 = 2;
/// A concatenation that made a rope copied into this leaf of it.
pub const STRPROF_ORIGIN_LEAF: u32 = 3;
/// The rope `parent` was flattened. `length` is its depth.
pub const STRPROF_ORIGIN_FLATTEN: u32 = 4;
/// It starts at `position` in the string `parent`, of `length` units. Its characters are null.
pub const STRPROF_ORIGIN_SLICE: u32 = 5;
/// It is no string of the script's, but a copy of one in another encoding.
pub const STRPROF_ORIGIN_CONVERSION: u32 = 6;

/// Columns count UTF-16 code units.
pub const STRPROF_COLUMNS_UTF16: u32 = 0;
/// Columns count bytes of UTF-8.
pub const STRPROF_COLUMNS_BYTES: u32 = 1;
/// Columns count code points.
pub const STRPROF_COLUMNS_CODE_POINTS: u32 = 2;

/// How a string came about. Leave at 0 what is not known. Lengths are in UTF-16 code units.
#[repr(C)]
pub struct COrigin {
    /// One of `STRPROF_ORIGIN_*`.
    pub kind: u32,
    /// For a flatten: below 0 if the rope's left side was the deeper, above 0 if its right.
    pub lean: i32,
    /// See `STRPROF_ORIGIN_*`.
    pub length: usize,
    /// Where a slice starts in its parent. For a copy: its cause, as given to `strprof_name_cause`, or 0.
    pub position: usize,
    /// The id of a slice's parent, of the rope that was flattened, or of the string that a substring
    /// or a copy is a piece of.
    pub parent: usize,
}

const _: () = {
    use crate::event::kinds::*;
    macro_rules! same_places {
        ($($field:ident),*) => { $(assert!(offset_of!(COrigin, $field) == offset_of!(Origin, $field));)* };
    }
    same_places!(kind, lean, length, position, parent);
    assert!(size_of::<COrigin>() == size_of::<Origin>());
    assert!(STRPROF_ORIGIN_COPY == COPY && STRPROF_ORIGIN_CONCAT == CONCAT);
    assert!(STRPROF_ORIGIN_SUBSTRING == SUBSTRING && STRPROF_ORIGIN_LEAF == LEAF);
    assert!(STRPROF_ORIGIN_FLATTEN == FLATTEN && STRPROF_ORIGIN_SLICE == SLICE);
    assert!(STRPROF_ORIGIN_CONVERSION == CONVERSION);
};

#[inline(always)]
fn record_plain(profiler: Profiler<'_>, chars: Option<Chars<'_>>, length: usize) {
    if let Some(profiler) = profiler {
        profiler.record_text(chars.ok_or(length), None, None);
    }
}

#[inline(always)]
fn record(
    profiler: Profiler<'_>,
    (chars, length): (Option<Chars<'_>>, usize),
    block: Block,
    origin: Option<&COrigin>,
) {
    // SAFETY: the two have the same fields.
    let origin = origin.map(|origin| unsafe { &*std::ptr::from_ref(origin).cast::<Origin>() });
    // Not through `with`: its closure would be one function for all widths.
    if let Some(profiler) = profiler {
        profiler.record_text(chars.ok_or(length), Some(block), origin);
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
    record_plain(profiler, unsafe { slice(chars, length) }.map(Chars::Latin1), length);
}

/// Records a new string of two bytes per unit. Null `chars` record it as unscanned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_record_utf16(
    profiler: Profiler<'_>,
    chars: *const u16,
    length: usize,
) {
    // SAFETY: the module's contract.
    record_plain(profiler, unsafe { slice(chars, length) }.map(Chars::Utf16), length);
}

/// Records a new string of `bytes` bytes of UTF-8. Any bytes will do, WTF-8 included.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_record_utf8(
    profiler: Profiler<'_>,
    chars: *const c_char,
    bytes: usize,
) {
    // SAFETY: the module's contract.
    record_plain(profiler, unsafe { slice(chars.cast(), bytes) }.map(Chars::Utf8), bytes);
}

/// Records a new string that owns no characters, such as a slice.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_record_unscanned(profiler: Profiler<'_>, length: usize) {
    record_plain(profiler, None, length);
}

/// Records a new string with all that is known of it, and counts what `origin` names. `id` is what
/// it is later freed by, such as its address, and `size` its bytes as the allocator counts them.
/// Each of the three may be 0. A size without an id says that the block is not kept.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_record_new_latin1(
    profiler: Profiler<'_>,
    chars: *const u8,
    length: usize,
    id: usize,
    size: usize,
    origin: Option<&COrigin>,
) {
    // SAFETY: the module's contract.
    let chars = unsafe { slice(chars, length) }.map(Chars::Latin1);
    record(profiler, (chars, length), Block { id, size }, origin);
}

/// The same for two bytes per unit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_record_new_utf16(
    profiler: Profiler<'_>,
    chars: *const u16,
    length: usize,
    id: usize,
    size: usize,
    origin: Option<&COrigin>,
) {
    // SAFETY: the module's contract.
    let chars = unsafe { slice(chars, length) }.map(Chars::Utf16);
    record(profiler, (chars, length), Block { id, size }, origin);
}

/// The same for `bytes` bytes of UTF-8.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_record_new_utf8(
    profiler: Profiler<'_>,
    chars: *const c_char,
    bytes: usize,
    id: usize,
    size: usize,
    origin: Option<&COrigin>,
) {
    // SAFETY: the module's contract.
    let chars = unsafe { slice(chars.cast(), bytes) }.map(Chars::Utf8);
    record(profiler, (chars, bytes), Block { id, size }, origin);
}

/// The same for an engine to which a code point beyond U+FFFF is one unit, and not two.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_record_new_code_points(
    profiler: Profiler<'_>,
    chars: *const c_char,
    bytes: usize,
    id: usize,
    size: usize,
    origin: Option<&COrigin>,
) {
    // SAFETY: the module's contract.
    let chars = unsafe { slice(chars.cast(), bytes) }.map(Chars::CodePoints);
    record(profiler, (chars, bytes), Block { id, size }, origin);
}

/// Records a concatenation of operands of these lengths, in UTF-16 code units. `kind` is one of
/// `STRPROF_CONCAT_*`; any other value counts as unknown. A buffer concatenation is the cause of the
/// next string.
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
    with(profiler, |profiler| profiler.record_concat(left, right, kind));
}

/// Records a request for the empty string.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_record_empty_request(profiler: Profiler<'_>) {
    with(profiler, |profiler| profiler.record_empty_request());
}

/// Records a request for a one-character string.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_record_single_char_request(profiler: Profiler<'_>) {
    with(profiler, |profiler| profiler.record_single_char_request());
}

/// Records a concatenation that appended in place. The block's characters then take `bytes`.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_record_append(
    profiler: Profiler<'_>,
    left: usize,
    right: usize,
    bytes: usize,
    id: usize,
    size: usize,
) {
    with(profiler, |profiler| profiler.record_append(left, right, bytes, Block { id, size }));
}

/// Records a new node of a rope, one made by rebalancing too.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_record_node(profiler: Profiler<'_>, id: usize, size: usize) {
    with(profiler, |profiler| profiler.record_node(Block { id, size }));
}

/// Records that a concatenation of the ids `left` and `right` gave the rope whose top node is `id`.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_record_rope(
    profiler: Profiler<'_>,
    id: usize,
    left: usize,
    right: usize,
) {
    with(profiler, |profiler| profiler.record_rope(id, [left, right]));
}

/// Records the depths of the operands of a concatenation that makes a rope. A flat string's is 0.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_record_rope_depths(profiler: Profiler<'_>, left: usize, right: usize) {
    with(profiler, |profiler| profiler.record_rope_depths(left, right));
}

/// Names a cause of the engine's own, from 1 to 15, for the `position` of an origin of the kind
/// `STRPROF_ORIGIN_COPY`. The name for 0 is that of any other string of one unit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_name_cause(
    profiler: Profiler<'_>,
    number: u8,
    cause: *const c_char,
) {
    // SAFETY: the module's contract.
    with(profiler, |profiler| profiler.name_cause(number, &name(unsafe { c_bytes(cause) })));
}

/// Records a look-up in the table of interned strings.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_record_lookup(profiler: Profiler<'_>, hashed_bytes: usize, found: bool) {
    with(profiler, |profiler| profiler.record_lookup(hashed_bytes, found));
}

/// Records a hash of a script's text, so that a report can show its code and follow its source map.
/// `columns` is one of `STRPROF_COLUMNS_*`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_record_script(
    profiler: Profiler<'_>,
    file: *const c_char,
    text: *const c_char,
    bytes: usize,
    columns: u32,
) {
    let columns = match columns {
        STRPROF_COLUMNS_BYTES => Columns::Bytes,
        STRPROF_COLUMNS_CODE_POINTS => Columns::CodePoints,
        STRPROF_COLUMNS_UTF16 | 3.. => Columns::Utf16,
    };
    // SAFETY: the module's contract.
    let (file, text) = unsafe { (c_bytes(file), slice(text.cast(), bytes).unwrap_or_default()) };
    with(profiler, |profiler| profiler.record_script(&name(file), text, columns));
}

/// A byte that is not 0 while a sample of time is due. It lasts as long as the profiler or
/// its gate, and is never null. Read it atomically, or as `volatile`.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_time_flag(profiler: Profiler<'_>) -> *const u8 {
    profiler.map_or(&0, |profiler| profiler.time_flag().as_ptr().cast_const().cast())
}

/// No sample of time will be due for this many microseconds, so a loop can go that long without a poll.
/// It reads the clock.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_time_until_due(profiler: Profiler<'_>) -> u32 {
    profiler.map_or(0, |profiler| profiler.time_until_due_us().try_into().unwrap_or(u32::MAX))
}

/// Takes a sample of CPU time, if one is due. Call it at each call, return and loop of the script at
/// which `strprof_time_flag` is set.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_poll_time(profiler: Profiler<'_>) {
    with(profiler, |profiler| profiler.poll_time());
}

/// The same just after a concatenation or a flatten has copied 1,024 units or more, and before that is
/// recorded. The sample is then of the copying, which tells what a cure would save.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_poll_copy(profiler: Profiler<'_>) {
    with(profiler, |profiler| profiler.poll_copy());
}

/// Call it just before an operator that may make a string, if `strprof_time_flag` is set. An operator
/// has no return, so its time would otherwise go to the next loop or call.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_begin_operator(profiler: Profiler<'_>) {
    with(profiler, |profiler| profiler.begin_operator());
}

/// Call it just after the operator, if the flag is set by then. It takes a sample of CPU time, if one
/// fell due in the operator.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_end_operator(profiler: Profiler<'_>) {
    with(profiler, |profiler| profiler.end_operator());
}

/// States the bytes of a string's block besides its characters and slack, and the multiple to which
/// the allocator rounds sizes up.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_set_layout(profiler: Profiler<'_>, header: usize, align: usize) {
    with(profiler, |profiler| profiler.set_layout(header, align));
}

/// States the bytes that follow the characters of a string of one byte a unit, such as a NUL.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_set_terminator(profiler: Profiler<'_>, bytes: usize) {
    with(profiler, |profiler| profiler.set_terminator(bytes));
}

/// States the length from which concatenations make ropes. Copying below it is no finding.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_set_rope_threshold(profiler: Profiler<'_>, length: usize) {
    with(profiler, |profiler| profiler.set_rope_threshold(length));
}

/// Whether every block is followed. If not, a host may skip `strprof_record_rope` and
/// `strprof_record_lookup`.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_tracks_lifetimes(profiler: Profiler<'_>) -> bool {
    profiler.is_some_and(|profiler| profiler.tracks_lifetimes())
}

/// Records that a collector has moved a block whose id is its address.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_record_moved(profiler: Profiler<'_>, from: usize, to: usize) {
    with(profiler, |profiler| profiler.record_moved(from, to));
}

/// Records that a collection of the whole heap has ended, after its frees and moves. From the first
/// such call on, peaks and growth are of what survived. It also does what `strprof_forget_frames` does.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_record_collected(profiler: Profiler<'_>) {
    with(profiler, |profiler| profiler.record_collected());
}

/// Records that a block is being freed: a slice, before its parent is released. Any thread may call
/// it. An id that was never given is ignored.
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

/// Stops recording this thread's new strings, until `strprof_resume`.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_pause(profiler: Profiler<'_>) {
    with(profiler, |profiler| profiler.pause());
}

/// Starts recording again.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_resume(profiler: Profiler<'_>) {
    with(profiler, |profiler| profiler.resume());
}
