//! The items of `unix` for systems without signals and `fork`.

use super::{Hooks, Usage};
use std::fs::{File, Metadata};
use std::io::Write;
use std::sync::OnceLock;

static HOOKS: OnceLock<Hooks> = OnceLock::new();

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> std::ffi::c_int;
}

extern "C" fn at_exit() {
    HOOKS.get().map(|hooks| (hooks.at_exit)(0));
}

pub fn install(hooks: Hooks) {
    _ = HOOKS.set(hooks);
    atexit(at_exit);
}

pub fn call_at_thread_exit() {
    struct Guard;
    impl Drop for Guard {
        fn drop(&mut self) {
            HOOKS.get().map(|hooks| (hooks.at_thread_exit)());
        }
    }
    thread_local!(static GUARD: Guard = const { Guard });
    _ = GUARD.try_with(|_| {});
}

/// There is nothing here that the host could notice.
pub fn unnoticed<T>(work: impl FnOnce() -> T) -> T {
    work()
}

pub use {
    unnoticed as with_private_descriptors, unnoticed as without_signals,
    unnoticed as without_write_signals,
};

pub fn cpu_us(_clock: u64) -> Option<u64> {
    None
}

pub fn has_ended(_clock: u64) -> bool {
    false
}

pub fn has_one_processor() -> bool {
    false
}

pub fn usage() -> Option<Usage> {
    None
}

pub fn write_stderr(text: &[&str]) {
    _ = text.iter().try_for_each(|part| std::io::stderr().write_all(part.as_bytes()));
}

pub fn path_from_bytes(bytes: &[u8]) -> std::path::PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

pub fn identity(_file: &Metadata) -> (u64, u64) {
    (0, 0)
}

pub struct Reserve;

impl Reserve {
    pub fn new(_bytes: usize) -> Option<Self> {
        None
    }
}

pub fn has_room(_bytes: usize) -> bool {
    true
}

/// File names are not claimed here: only `%p` keeps processes apart.
pub struct Hold;

impl Hold {
    pub fn new(_file: &File) -> Option<Self> {
        None
    }
}
