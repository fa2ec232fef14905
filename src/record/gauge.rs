//! Levels that remember what they were at a moment, such as the peak, at no cost when it comes.
//!
//! A moment only gets a new number. Each gauge saves its level the first time that it changes
//! afterwards, so moving the peak does not touch the gauges at all.

/// The number of the latest occurrence of each moment.
pub type Moments<const N: usize> = [u64; N];

#[derive(Clone, Copy)]
pub struct Gauge<const N: usize> {
    level: u64,
    saved: [u64; N],
    saved_for: Moments<N>,
}

impl<const N: usize> Default for Gauge<N> {
    fn default() -> Self {
        Self { level: 0, saved: [0; N], saved_for: [0; N] }
    }
}

impl<const N: usize> Gauge<N> {
    #[inline]
    pub fn change(&mut self, added: u64, removed: u64, moments: Moments<N>) {
        if self.saved_for != moments {
            (self.saved, self.saved_for) = (self.at(moments), moments);
        }
        self.level = self.level.saturating_add(added).saturating_sub(removed);
    }

    #[inline]
    pub fn at(&self, moments: Moments<N>) -> [u64; N] {
        std::array::from_fn(|i| {
            if self.saved_for[i] == moments[i] { self.saved[i] } else { self.level }
        })
    }

    pub fn level(&self) -> u64 {
        self.level
    }
}
