//! Memory that is mapped and never touched: to set address space aside, and to keep a file open.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::os::fd::AsRawFd;

struct Mapping {
    address: usize,
    bytes: usize,
}

impl Mapping {
    fn new(bytes: usize, access: c_int, flags: c_int, file: c_int) -> Option<Self> {
        let flags = flags | libc::MAP_PRIVATE;
        // SAFETY: the system picks the place, so nothing that exists is replaced.
        let address = unsafe { libc::mmap(std::ptr::null_mut(), bytes, access, flags, file, 0) };
        (address != libc::MAP_FAILED).then(|| Self { address: address.addr(), bytes })
    }

    fn start(&self) -> *mut c_void {
        std::ptr::without_provenance_mut(self.address)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and nothing points into it.
        unsafe { libc::munmap(self.start(), self.bytes) };
    }
}

/// Address space that counts against the process's limits and takes no memory.
pub struct Reserve {
    _mapping: Mapping,
}

impl Reserve {
    pub fn new(bytes: usize) -> Option<Self> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        Mapping::new(bytes, access, libc::MAP_ANON, -1).map(|_mapping| Self { _mapping })
    }
}

/// Whether the process could take this much more. Asking the allocator would retune it.
pub fn has_room(bytes: usize) -> bool {
    Reserve::new(bytes).is_some()
}

/// Keeps a file open, and so keeps its lock, without a descriptor. A forked child does not inherit
/// it, and must forget it.
pub struct Hold {
    _mapping: Mapping,
}

impl Hold {
    pub fn new(file: &File) -> Option<Self> {
        let _mapping = Mapping::new(1, libc::PROT_NONE, 0, file.as_raw_fd())?;
        #[cfg(target_os = "linux")]
        // SAFETY: the range is our own mapping.
        unsafe {
            libc::madvise(_mapping.start(), 1, libc::MADV_DONTFORK)
        };
        Some(Self { _mapping })
    }
}
