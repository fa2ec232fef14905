//! A string profiler for JavaScript engines and other runtimes.
//!
//! An engine reports each string and concatenation. At exit the profiler prints histograms and
//! saves a profile for the `strprof` command.
//!
//! ```no_run
//! use strprof::{ConcatKind, Text};
//!
//! let handle = strprof::start("my-engine 1.2");
//! strprof::record_concat!(handle, 3, 1, ConcatKind::Buffer);
//! strprof::record_string!(handle, Text::Utf8("café"));
//! strprof::record_string!(Text::Latin1(b"no handle at hand"));
//! ```
//!
//! # Features
//!
//! - None: the lines above compile to nothing, and the crate has no dependencies.
//! - `profile-strings`: the profiler. It adds `StringProfiler`, `Profile`, `Settings`, `measure`
//!   and the `report` module.
//! - `capi`: the profiler and the C ABI of `strprof.h`.

#![deny(unsafe_code)]

mod event;
#[macro_use]
mod macros;

pub use event::{Block, Columns, ConcatKind, Frame, Origin, Text};

#[cfg(not(feature = "profile-strings"))]
mod off;
#[cfg(not(feature = "profile-strings"))]
pub use off::{Handle, Runtime, Stack, choose_runtimes, fail, start};

#[cfg(feature = "profile-strings")]
mod fault;
#[cfg(feature = "profile-strings")]
mod os;
#[cfg(feature = "profile-strings")]
pub mod profile;
#[cfg(feature = "profile-strings")]
mod record;
#[cfg(feature = "profile-strings")]
pub mod report;
#[cfg(feature = "profile-strings")]
mod runtime;
#[cfg(feature = "profile-strings")]
mod scan;
#[cfg(feature = "profile-strings")]
mod sort;
#[cfg(feature = "profile-strings")]
pub use {
    profile::Profile,
    record::{Options, Stack, Stretch, StringProfiler},
    runtime::{Handle, ReportMode, Runtime, SettingError, Settings},
    runtime::{choose_runtimes, configure, dump, fail, finish, measure, snapshot, start},
};

/// What only the `strprof` command needs. It may change in any release.
#[cfg(feature = "profile-strings")]
#[doc(hidden)]
pub mod internal {
    pub use crate::os::without_signals;
    pub use crate::runtime::{Presenter, is_enabled, set_presenter, with_pid, write_atomically};
}

#[cfg(feature = "capi")]
#[allow(unsafe_code)]
mod capi;

/// Whether the profiler is compiled in.
pub const ENABLED: bool = cfg!(feature = "profile-strings");
