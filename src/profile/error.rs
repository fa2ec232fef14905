//! How far estimates may be off. Each figure here is a standard error, and is 0 for an exact count.
//!
//! An event of cost `c` is sampled with probability `p = 1 - exp(-c / gap)`, so its count has a
//! variance of `1 / p - 1`, which is less than `gap / c`. That bound is what is used.

use super::{LengthRow, Profile, STRING_COST, Span};

/// Of some `bytes`, from samples with this mean `gap`. A block may take twice what it counts for in sampling.
pub(crate) fn error_of_bytes(bytes: u64, gap: f64) -> f64 {
    (2.0 * bytes as f64 * gap).sqrt()
}

impl Profile {
    /// The gap between the samples that totals and histograms rest on, or 0.
    fn gap(&self) -> f64 {
        if self.meta.sampled { self.meta.gap() as f64 } else { 0.0 }
    }

    /// Of a `count` of events that have at least this `length` each.
    pub fn count_error(&self, count: u64, length: u64) -> f64 {
        // A host that takes its own samples goes by a string's real size, which may be less.
        let cost = if self.meta.header_bytes > 0 { self.meta.header_bytes } else { STRING_COST };
        (count as f64 * self.gap() / (length as f64 + cost.min(STRING_COST) as f64)).sqrt()
    }

    /// Of the strings of one row. A slice is sampled as if it were empty.
    pub fn row_error(&self, row: &LengthRow<Span>) -> f64 {
        self.count_error(row.scanned(), row.length[0]).hypot(self.count_error(row.unscanned, 0))
    }

    /// Of `totals.strings`.
    pub fn strings_error(&self) -> f64 {
        self.length_rows().map(|row| self.row_error(&row)).fold(0.0, f64::hypot)
    }

    /// Of a total of `bytes`. Sampling goes by length, and a string may take two bytes a unit.
    pub fn bytes_error(&self, bytes: u64) -> f64 {
        error_of_bytes(bytes, self.gap())
    }

    /// Of some live `bytes`.
    pub fn live_error(&self, bytes: u64) -> f64 {
        let is_estimate = self.live.as_ref().is_some_and(|live| live.estimated)
            && (self.sites.samples.is_empty() || self.sites.is_sampled());
        if is_estimate { error_of_bytes(bytes, self.meta.gap() as f64) } else { 0.0 }
    }
}
