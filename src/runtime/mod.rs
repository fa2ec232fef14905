//! All process state: the threads, the settings, exit, fork and checkpoints.

mod handle;
#[allow(unsafe_code)]
#[cfg_attr(unix, path = "os/unix.rs")]
#[cfg_attr(not(unix), path = "os/other.rs")]
mod os;
mod output;
mod process;
mod session;
mod settings;
mod threads;

pub use handle::Handle;
pub use output::write_atomically;
pub use process::{configure, dump, finish, is_enabled, measure, snapshot, start};
pub use settings::{ReportMode, SettingError, Settings};

#[cfg(feature = "capi")]
pub(crate) use {
    os::path_from_bytes,
    process::change_settings,
    session::{print, warn},
    threads::find,
};

/// What the operating system is to call.
struct Hooks {
    at_exit: fn(),
    at_thread_exit: fn(),
    #[cfg_attr(not(unix), allow(dead_code))]
    before_fork: fn(),
    /// Its argument is whether this is the child.
    #[cfg_attr(not(unix), allow(dead_code))]
    after_fork: fn(bool),
}

/// Another live process has claimed the file.
struct Taken;
