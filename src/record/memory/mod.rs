//! What the strings that are alive hold.

pub mod duplicates;
mod growth;
pub mod live;
mod peaks;
pub mod pins;
