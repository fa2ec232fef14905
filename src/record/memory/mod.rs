//! What the strings that are alive hold.

pub mod duplicates;
mod fates;
mod growth;
mod held;
pub mod live;
mod peaks;
pub mod pins;
mod recent;
mod summits;
mod sums;
pub mod together;
