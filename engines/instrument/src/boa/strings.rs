//! Reports Boa's strings to strprof. A string's id is the address of its header.

use crate::r#type::Latin1;
use crate::vtable::{JsStringVTable, SequenceString, SliceString};
use crate::{JsStr, JsStrVariant, JsString};
use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};
use strprof::{Block, Handle, Origin, Text};

/// Copying a shorter string takes no time to speak of.
const LONG: usize = 512;

const HEADER: usize = size_of::<SequenceString<Latin1>>();
const ALIGN: usize = align_of::<SequenceString<Latin1>>();

fn block(header: *const JsStringVTable, size: usize) -> Block {
    Block { id: header.expose_provenance(), size }
}

#[inline]
fn record(string: &JsString, origin: Origin) {
    let handle = Handle::current();
    let (text, bytes) = match string.as_str().variant() {
        JsStrVariant::Latin1(bytes) => (Text::Latin1(bytes), bytes.len()),
        JsStrVariant::Utf16(units) => (Text::Utf16(units), size_of_val(units)),
    };
    let size = (HEADER + bytes).next_multiple_of(ALIGN);
    if bytes >= LONG {
        // An operator has no return at which its time would be seen.
        handle.poll_copy();
    }
    handle.record_new(text, origin, block(string.ptr.as_ptr(), size));
}

#[inline]
pub(crate) fn made(ptr: NonNull<JsStringVTable>) {
    record(&ManuallyDrop::new(JsString { ptr }), Origin::default());
}

#[inline]
pub(crate) fn concatenated(operands: &[JsStr<'_>], result: &JsString) {
    record(result, Origin::concat(operands.first().map_or(0, JsStr::len)));
}

#[inline]
pub(crate) fn sliced(slice: &SliceString, parent: &JsString, start: usize, end: usize) {
    let handle = Handle::current();
    let origin = Origin::slice(parent.ptr.addr().get(), parent.len(), start);
    let block = block(ptr::from_ref(slice).cast(), size_of_val(slice));
    handle.record_new(Text::Unscanned(end - start), origin, block);
}

/// The copy belongs to the host, so its free is never seen.
pub(crate) fn converted(string: &JsString) {
    let (handle, origin) = (Handle::current(), Origin::conversion());
    let record = |text: Text<'_>, size| handle.record_new(text, origin, Block { id: 0, size });
    match string.as_str().variant() {
        JsStrVariant::Latin1(bytes) if bytes.is_ascii() => record(Text::Latin1(bytes), bytes.len()),
        _ if handle.profiler().is_none() => {}
        _ => {
            let text = string.display_lossy().to_string();
            record(Text::Utf8(&text), text.len());
        }
    }
}

#[inline]
pub(crate) fn freed(ptr: NonNull<JsStringVTable>) {
    strprof::record_freed!(ptr.addr().get());
}

/// States the layout, and lets the profiler find the strings that only slices keep alive.
pub fn describe_strings(handle: Handle) {
    handle.set_layout(HEADER, ALIGN);
    handle.set_reference_counter(|id| {
        // The profiler asks only about ids that `record` gave it and `freed` has not taken back.
        let header = NonNull::new(ptr::with_exposed_provenance_mut(id));
        let string = header.map(|ptr| ManuallyDrop::new(JsString { ptr }));
        string.and_then(|string| string.refcount()).unwrap_or(usize::MAX)
    });
}
