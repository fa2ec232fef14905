//! The items of `unix.rs` for systems without signals and `fork`.

use super::{Hooks, Taken};
use std::fs::File;
use std::io::{self, Write};
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::thread::JoinHandle;

static HOOKS: OnceLock<Hooks> = OnceLock::new();

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> std::ffi::c_int;
}

extern "C" fn at_exit() {
    _ = catch_unwind(|| HOOKS.get().map(|hooks| (hooks.at_exit)()));
}

pub(super) fn install(hooks: Hooks) {
    _ = HOOKS.set(hooks);
    atexit(at_exit);
}

pub fn call_at_thread_exit() {
    struct Guard;
    impl Drop for Guard {
        fn drop(&mut self) {
            _ = catch_unwind(|| HOOKS.get().map(|hooks| (hooks.at_thread_exit)()));
        }
    }
    thread_local!(static GUARD: Guard = const { Guard });
    _ = GUARD.try_with(|_| {});
}

pub fn preserving_errno<T>(work: impl FnOnce() -> T) -> T {
    work()
}

pub fn without_write_signals<T>(work: impl FnOnce() -> T) -> T {
    work()
}

pub fn spawn_without_signals(name: &str, work: fn()) -> io::Result<JoinHandle<()>> {
    std::thread::Builder::new().name(name.into()).spawn(work)
}

pub fn write_stderr(bytes: &[u8]) -> io::Result<()> {
    io::stderr().write_all(bytes)
}

pub fn is_standard_stream(_file: &File) -> bool {
    false
}

pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// File names are not claimed here: only `%p` keeps processes apart.
pub struct Claim;

impl Claim {
    pub(super) fn take(_path: &Path) -> Result<Option<Self>, Taken> {
        Ok(Some(Self))
    }
}
