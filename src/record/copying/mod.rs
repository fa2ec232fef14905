//! Finds text that is copied over and over, by following which long string came from which.

pub mod descent;
pub mod rules;
