//! Reports Boa's strings to strprof. A string's id is the address of its header.

use crate::vtable::{JsStringVTable, SliceString};
use crate::{JsStr, JsStrVariant, JsString};
use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use strprof::{ConcatKind, Handle, Text};

/// The descent of shorter strings is never followed.
const MIN_FOLLOWED: usize = 512;

/// Whether any string has an id. Until one has, a free need not look for the thread's profiler.
static HAS_IDS: AtomicBool = AtomicBool::new(false);

#[inline]
pub(crate) fn made(ptr: NonNull<JsStringVTable>) {
    record(Handle::current(), &ManuallyDrop::new(JsString { ptr }));
}

#[inline]
fn record(handle: Handle, string: &JsString) {
    match string.as_str().variant() {
        JsStrVariant::Latin1(bytes) => handle.record_string(Text::Latin1(bytes)),
        JsStrVariant::Utf16(units) => handle.record_string(Text::Utf16(units)),
    }
    if handle.tracks_lifetimes() {
        HAS_IDS.store(true, Relaxed);
        handle.record_made(string.ptr.as_ptr().expose_provenance());
    }
}

#[inline]
pub(crate) fn concatenated(operands: &[JsStr<'_>], result: &JsString) {
    let handle = Handle::current();
    let first = operands.first().map_or(0, JsStr::len);
    handle.record_concat(first, result.len() - first, ConcatKind::Buffer);
    if result.len() >= MIN_FOLLOWED
        && let Some(longest) = operands.iter().max_by_key(|operand| operand.len())
    {
        let address = match longest.variant() {
            JsStrVariant::Latin1(bytes) => bytes.as_ptr(),
            JsStrVariant::Utf16(units) => units.as_ptr().cast(),
        };
        handle.record_copy(address, longest.len());
    }
    record(handle, result);
}

#[inline]
pub(crate) fn sliced(slice: &SliceString, length: usize, parent: &JsString) {
    let handle = Handle::current();
    handle.record_slice(length, parent.len());
    handle.record_string(Text::Unscanned(length));
    handle.record_sliced(ptr::from_ref(slice).addr(), parent.ptr.addr().get());
}

#[inline]
pub(crate) fn freed(ptr: NonNull<JsStringVTable>) {
    #[cold]
    fn record(id: usize) {
        strprof::record_freed!(id);
    }
    if HAS_IDS.load(Relaxed) {
        record(ptr.addr().get());
    }
}

/// Lets the profiler find the strings that only slices keep alive.
pub fn count_references(handle: Handle) {
    handle.set_reference_counter(|id| {
        // The profiler asks only about ids that `record` gave it and `freed` has not taken back.
        let header = NonNull::new(ptr::with_exposed_provenance_mut(id));
        let string = header.map(|ptr| ManuallyDrop::new(JsString { ptr }));
        string.and_then(|string| string.refcount()).unwrap_or(usize::MAX)
    });
}
