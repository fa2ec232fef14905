//! Unix. `other.rs` has the same items for the rest.

mod descriptors;
mod hooks;
mod mappings;
mod sandbox;
mod threads;

pub use descriptors::{with_private_descriptors, write_stderr};
pub use hooks::{call_at_thread_exit, install};
pub use mappings::{Hold, Reserve, has_room};
pub use threads::{
    cpu_us, has_ended, has_one_processor, unnoticed, usage, without_signals, without_write_signals,
};

use std::os::unix::ffi::OsStrExt;

pub fn path_from_bytes(bytes: &[u8]) -> std::path::PathBuf {
    std::ffi::OsStr::from_bytes(bytes).into()
}

/// What tells one file from another, whatever its name.
pub fn identity(file: &std::fs::Metadata) -> (u64, u64) {
    use std::os::unix::fs::MetadataExt;
    (file.dev(), file.ino())
}
