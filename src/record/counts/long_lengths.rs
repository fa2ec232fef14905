//! The lengths that are too long for dense counters.

use super::histograms::{Class, Classes};
use crate::profile::{BUCKETS, LengthRow, Profile, Row, bucket, span};
use crate::record::storage::arena::{Table, entries_in};

pub struct LongLengths {
    lengths: Table<u64, Classes, { entries_in(17) }>,
    /// Where further lengths go, by bucket. It needs no allocation, so no string is ever lost.
    ranges: [LengthRow; BUCKETS],
    longest: u64,
}

impl Default for LongLengths {
    fn default() -> Self {
        Self {
            lengths: Table::default(),
            ranges: std::array::from_fn(|_| LengthRow::default()),
            longest: 0,
        }
    }
}

impl LongLengths {
    #[inline]
    pub fn count(&mut self, class: Class, length: u64, bytes: u64, times: u64) {
        self.longest = self.longest.max(length);
        match self.lengths.slot(length, Classes::default) {
            Some(classes) => classes.add(class, bytes, times),
            None => {
                let mut one = Classes::default();
                one.add(class, bytes, times);
                self.ranges[bucket(length)].add(&one.row(length));
            }
        }
    }

    pub fn fill(&self, profile: &mut Profile) {
        profile.lengths.extend(self.lengths.iter().map(|(&length, classes)| classes.row(length)));
        let ranges = self.ranges.iter().enumerate().filter(|(_, row)| row.strings() > 0);
        profile.length_ranges = ranges.map(|(bucket, row)| row.with_length(span(bucket))).collect();
        profile.meta.folded |= !profile.length_ranges.is_empty();
        profile.totals.max_length = profile.totals.max_length.max(self.longest);
    }
}
