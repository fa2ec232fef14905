//! All process state: the threads, the settings, exit, fork and checkpoints.
//!
//! But for `handle` and `process`, which are the public face, the modules import only from those after them.

mod handle;
mod process;

mod helper;

mod session;

mod writer;

mod output;
mod settings;
mod threads;

pub use handle::{Handle, Runtime};
pub use output::{with_pid, write_atomically};
pub use process::{
    choose_runtimes, configure, dump, fail, finish, is_enabled, measure, snapshot, start,
};
pub use settings::{ReportMode, SettingError, Settings};
pub use writer::{Presenter, set_presenter};

#[cfg(feature = "capi")]
pub(crate) use {
    process::{change_settings, open_runtime},
    writer::{warn, with_room},
};
