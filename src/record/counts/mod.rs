//! The exact counts.

pub mod counter;
pub mod histograms;
pub mod long_lengths;
pub mod totals;
