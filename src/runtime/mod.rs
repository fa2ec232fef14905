//! All process state: the threads, the settings, exit, fork and checkpoints.

mod handle;
mod helper;
mod output;
mod process;
mod session;
mod settings;
mod threads;
mod writer;

pub use handle::{Handle, Runtime};
pub use output::write_atomically;
pub use process::{configure, dump, fail, finish, is_enabled, measure, snapshot, start};
pub use settings::{ReportMode, SettingError, Settings};
pub use writer::{Presenter, set_presenter};

#[cfg(feature = "capi")]
pub(crate) use {
    process::{change_settings, open_runtime},
    session::warn,
    threads::find,
    writer::with_room,
};
