//! [`StringProfiler`]: turns events into counts. It does no I/O and knows no process state.
//!
//! What is recorded has one of three homes:
//!
//! - A [`ThreadLog`] has the counts and the samples. One thread writes it, mostly without a lock.
//! - A [`RuntimeLog`] has what is known of strings that are still alive. It goes where they go.
//! - The [`Recording`] has what they share, such as the tree of stacks.
//!
//! A profiler is a way to one of each. The modules below import only from those after them.

mod snapshot;

mod fast_path;

mod lifetimes;
mod slow_path;

mod profiler;

mod recording;

mod parts;
mod runtime_log;
mod thread_log;

mod copying;
mod memory;
mod phases;

mod block;
mod options;
mod owner;
mod stacks;

mod counts;

mod storage;

pub use options::Options;
pub use profiler::StringProfiler;
pub use snapshot::Stretch;
pub use stacks::walk::Stack;
pub(crate) use {
    recording::{ForkLocks, Hooks, Recording},
    runtime_log::RuntimeLog,
    storage::lock::patiently,
    thread_log::ThreadLog,
};
