//! V8's own heap snapshot.

use super::symbols::{Pointer, api};
use super::{Handle, Isolate};
use std::ffi::c_int;
use std::io::Write;

const CHUNK_BYTES: c_int = 1 << 16;
const JSON: c_int = 0;

pub struct Snapshot {
    profiler: Pointer,
    snapshot: Pointer,
}

/// `v8::OutputStream`, as the C++ ABI lays it out.
#[repr(C)]
struct Stream<'a> {
    methods: &'static Methods,
    out: &'a mut dyn Write,
}

#[repr(C)]
struct Methods {
    destructors: [usize; 2],
    end: extern "C" fn(Pointer),
    chunk_size: extern "C" fn(Pointer) -> c_int,
    /// It returns 1 to stop.
    write: extern "C" fn(&mut Stream<'_>, *const u8, c_int) -> c_int,
}

impl Isolate {
    /// V8 11 counts a script's lines anew for each function in a snapshot, which takes minutes for a
    /// large one. This flag has it keep the count. Set so late, the flag logs nothing.
    pub fn prepare_for_snapshots(self) {
        if api().version.major == 11 {
            // SAFETY: as for the flags of `keep_positions`.
            unsafe { (api().set_flags)(c"--log-ic".as_ptr()) }
        }
    }

    /// V8 collects the whole heap first.
    pub fn take_snapshot(self) -> Option<Snapshot> {
        // SAFETY: the module's contract.
        unsafe {
            let profiler = (api().heap_profiler)(self.address).cast_mut().cast();
            let snapshot = (api().take_snapshot)(profiler, 0, 0, true, false);
            (!snapshot.is_null()).then(|| Snapshot { profiler, snapshot })
        }
    }
}

impl Snapshot {
    pub fn id_of(&self, handle: &Handle) -> u32 {
        // SAFETY: the module's contract. A `Local` points to such a word as a handle does.
        unsafe { (api().object_id)(self.profiler, handle.0) }
    }

    /// As JSON. It stops at the first error.
    pub fn write(&self, out: &mut dyn Write) {
        extern "C" fn end(_: Pointer) {}
        extern "C" fn chunk_size(_: Pointer) -> c_int {
            CHUNK_BYTES
        }
        extern "C" fn write(stream: &mut Stream<'_>, bytes: *const u8, size: c_int) -> c_int {
            // SAFETY: V8 gives as many bytes there.
            let bytes = unsafe { std::slice::from_raw_parts(bytes, size as usize) };
            stream.out.write_all(bytes).is_err().into()
        }
        let mut stream =
            Stream { methods: &Methods { destructors: [0; 2], end, chunk_size, write }, out };
        // SAFETY: V8 uses the stream only during the call, and never destroys it.
        unsafe { (api().serialize)(self.snapshot, (&raw mut stream).cast(), JSON) }
    }
}

impl Drop for Snapshot {
    /// While V8 keeps the objects' ids, each collection is slower.
    fn drop(&mut self) {
        // SAFETY: it is deleted once, and before its isolate.
        unsafe {
            (api().delete_snapshot)(self.snapshot);
            (api().clear_object_ids)(self.profiler);
        }
    }
}
