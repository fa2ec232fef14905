//! Finds text that is copied over and over, by comparing the long strings that each line makes.
//!
//! A line is suspect if each string is mostly the one before, and what was new in one is still in
//! the next. That holds for an accumulator, and not for pages that are made from one template. The
//! engine need not say where any string came from.

mod chain;
mod difference;
mod ring;
mod series;

pub use chain::{Charges, Copied};
pub use series::{Comparer, Maker};

/// Shorter strings are not compared, unless the engine states a higher rope threshold of its own.
pub const MIN_LENGTH: u64 = 1024;
