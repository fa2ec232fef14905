//! What the fast path counts with. Only the owner writes, with a plain load and store, so no locked
//! instruction runs and any thread may read.

#[cfg(loom)]
pub use loom::sync::atomic::{AtomicU64, fence};
use std::sync::atomic::Ordering;
#[cfg(not(loom))]
pub use std::sync::atomic::{AtomicU64, fence};

/// A number with one writer.
#[derive(Default)]
#[cfg_attr(not(loom), derive(bytemuck::Zeroable))]
pub struct Counter(AtomicU64);

impl Counter {
    pub fn new(value: u64) -> Self {
        Self(AtomicU64::new(value))
    }

    #[inline(always)]
    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    #[inline(always)]
    pub fn set(&self, value: u64) {
        self.0.store(value, Ordering::Relaxed);
    }

    /// Needs no saturation: 2^64 events at one a nanosecond take five centuries.
    #[inline(always)]
    pub fn increment(&self) {
        self.add_quickly(1);
    }

    /// For amounts that memory or time keeps far below 2^64 in all.
    #[inline(always)]
    pub fn add_quickly(&self, amount: u64) {
        self.set(self.get().wrapping_add(amount));
    }

    #[inline(always)]
    pub fn add(&self, amount: u64) {
        self.set(self.get().saturating_add(amount));
    }

    /// Adds the amount of an event that stands for as many `times`.
    #[inline(always)]
    pub fn add_times(&self, amount: usize, times: u64) {
        self.add((amount as u64).saturating_mul(times));
    }

    #[inline(always)]
    pub fn get_all<const N: usize>(counters: &[Self; N]) -> [u64; N] {
        counters.each_ref().map(Self::get)
    }

    #[inline(always)]
    pub fn set_all<const N: usize>(counters: &[Self; N], values: [u64; N]) {
        counters.iter().zip(values).for_each(|(counter, value)| counter.set(value));
    }
}
