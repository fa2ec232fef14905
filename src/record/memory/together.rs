//! The most that all runtimes held at once.
//!
//! A runtime tells its level on the way, when its peak is not yet known. So it remembers its part of the
//! highest sum. Whatever that is above its peak in the end was the luck of an estimate, and is taken off.
//! The runtimes' lucks are independent, so it is their squares that add up.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Default)]
pub struct Together {
    bytes: AtomicU64,
    most: AtomicU64,
    /// The squared luck in `most` of the runtimes that have closed since.
    closed_luck: AtomicU64,
}

/// One runtime's part of the sum.
#[derive(Default)]
pub struct Part {
    bytes: u64,
    /// The highest sum that it has seen, and its bytes at that time.
    most: u64,
    at_most: u64,
}

impl Part {
    /// A sum that it has not seen came after its last change.
    fn at(&self, most: u64) -> u64 {
        if most == self.most { self.at_most } else { self.bytes }
    }
}

impl Together {
    /// A runtime now holds `bytes`.
    pub fn tell(&self, part: &mut Part, bytes: u64) {
        let change = bytes.wrapping_sub(part.bytes);
        let sum = self.bytes.fetch_add(change, Relaxed).wrapping_add(change);
        let most = self.most.fetch_max(sum, Relaxed);
        *part = if sum > most {
            self.closed_luck.store(0, Relaxed);
            Part { bytes, most: sum, at_most: bytes }
        } else {
            Part { bytes, most, at_most: part.at(most) }
        };
    }

    pub fn squared_luck(&self, part: &Part, peak: u64) -> u64 {
        part.at(self.most.load(Relaxed)).saturating_sub(peak).saturating_pow(2)
    }

    pub fn close(&self, mut part: Part, peak: u64) {
        self.closed_luck.fetch_add(self.squared_luck(&part, peak), Relaxed);
        self.tell(&mut part, 0);
    }

    /// `open_luck` is the squared luck of the runtimes that are still open.
    pub fn most(&self, open_luck: u64) -> u64 {
        let luck = self.closed_luck.load(Relaxed).saturating_add(open_luck).isqrt();
        self.most.load(Relaxed).saturating_sub(luck)
    }

    pub fn clear(&self) {
        [&self.bytes, &self.most, &self.closed_luck].iter().for_each(|sum| sum.store(0, Relaxed));
    }
}
