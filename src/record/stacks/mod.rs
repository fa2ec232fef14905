//! Which stack made what, and took what time.

pub mod accounts;
pub mod names;
pub mod sampler;
pub mod stopwatch;
pub mod tree;
pub mod walk;
