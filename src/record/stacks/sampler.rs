//! Which events are sampled: all at first, then a random choice that favours large ones. A sample
//! gets a stack, and its block is followed. In a sampled recording, nothing else is even counted.
//!
//! Gaps are drawn from an exponential distribution on a clock that advances by each string's bytes
//! plus [`STRING_COST`]. A string of cost `c` is thus chosen with probability `1 - exp(-c / mean)`.

use crate::profile::STRING_COST;
use std::hash::BuildHasher;

/// The strings that are all attributed before sampling starts.
const EXACT_STRINGS: u32 = 2048;

/// SplitMix64.
#[derive(Default)]
pub struct Random(u64);

impl Random {
    /// Makes later draws depend on `events`: a run repeats itself, and different runs do not.
    pub fn stir(&mut self, events: u64) {
        self.0 = foldhash::quality::FixedState::default().hash_one((self.0, events));
    }

    /// Uniform in (0, 1].
    pub fn unit(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (((bits ^ (bits >> 31)) >> 11) + 1) as f64 / (1u64 << 53) as f64
    }
}

pub struct Sampler {
    mean: f64,
    exact_left: u32,
    /// The string that takes the clock past this is chosen. With 0, that is certain.
    due: u64,
    random: Random,
}

impl Sampler {
    pub fn new(mean: u64) -> Self {
        Self { mean: mean as f64, exact_left: EXACT_STRINGS, due: 0, random: Random::default() }
    }

    pub fn due(&self) -> u64 {
        self.due
    }

    /// Chooses every event again for a while.
    pub fn restart(&mut self) {
        (self.exact_left, self.due) = (EXACT_STRINGS, 0);
    }

    /// If the string that brought the clock to `clock` is chosen, the probability that it had.
    pub fn choose(&mut self, clock: u64, bytes: u64) -> Option<f64> {
        (clock > self.due).then(|| {
            let probability = if self.due == 0 { 1.0 } else { self.probability(bytes) };
            self.due = self.next_gap(clock).map_or(0, |gap| clock.saturating_add(gap));
            probability
        })
    }

    /// The gap after an event that was chosen. `None` if the next is to be chosen for certain.
    pub fn next_gap(&mut self, clock: u64) -> Option<u64> {
        self.random.stir(clock);
        self.exact_left = self.exact_left.saturating_sub(1);
        (self.exact_left == 0 && self.mean > 0.0)
            .then(|| (-self.random.unit().ln() * self.mean) as u64)
    }

    /// How many events one of this length stands for. It is rounded up or down by chance, so that
    /// counts are whole numbers and still right on average.
    pub fn times(&mut self, length: u64) -> u64 {
        (self.probability(length).recip() + 1.0 - self.random.unit()) as u64
    }

    fn probability(&self, bytes: u64) -> f64 {
        -(-(bytes.saturating_add(STRING_COST) as f64) / self.mean).exp_m1()
    }
}
