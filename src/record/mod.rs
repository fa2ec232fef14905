//! [`StringProfiler`]: turns events into counts. It writes no file. `docs/development.md` follows one string,
//! one free and one sample of time through these modules.
//!
//! What is recorded has one of three homes:
//!
//! - Counts and samples go to the calling thread's `ThreadLog`, mostly without a lock.
//! - What is known of strings that are still alive is in their runtime's [`RuntimeLog`], behind one lock.
//! - The [`Recording`] has what those share, such as the tree of stacks.
//!
//! A `StringProfiler` points to one of each. The modules below import only from those after them.

mod snapshot;

mod fast_path;
mod own_samples;

mod lifetimes;
mod slow_path;

mod admission;
mod profiler;

mod recording;

mod logs;
mod parts;
mod runtime_log;
mod thread_log;

mod callbacks;
mod copying;
mod memory;
mod phases;

mod block;
mod gate;
mod options;
mod owner;
mod stacks;

mod counts;

mod storage;

pub use options::Options;
pub use profiler::StringProfiler;
pub use snapshot::Stretch;
pub use stacks::walk::Stack;
#[cfg(feature = "capi")]
pub(crate) use {gate::FILTER_BYTES, gate::Gate, profiler::boxed};
pub(crate) use {
    recording::{ForkLocks, Hooks, MIN_ROOM, Recording},
    runtime_log::RuntimeLog,
    storage::lock::patiently,
};
