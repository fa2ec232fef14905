//! What is kept of each block that is followed. With its place in the table, it fills a cache line.

use super::fates::Fate;
use super::pins::{Link, Role};
use crate::profile::Holding;
use crate::record::block::Made;
use crate::record::storage::id_map::IdMap;

pub type Blocks = IdMap<Held>;

/// In [`Held::account`].
pub const NOT_SAMPLED: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
pub struct Held {
    /// The bytes that had been allocated when it was made, itself included.
    pub born: u64,
    /// The bytes of its characters, and those of its header and slack. Each stops at 4 GiB.
    pub chars: u32,
    pub overhead: u32,
    /// If it was sampled: its number from `Sums::account`, and how many blocks it stands for.
    pub account: u32,
    pub stands_for: f32,
    pub link: Link,
    /// That of its length.
    pub bucket: u8,
    pub holding: Holding,
    pub fate: Fate,
    pub role: Role,
}

/// Amounts are far below the limits of signed numbers, which convert more quickly.
#[inline(always)]
pub fn times(amount: u64, factor: f32) -> u64 {
    (amount as i64 as f64 * f64::from(factor)) as i64 as u64
}

impl Held {
    /// What an amount of it stands for. If every block is followed, that is only itself.
    #[inline(always)]
    pub fn scaled(&self, amount: u64, is_exact: bool) -> u64 {
        if is_exact { amount } else { times(amount, self.stands_for) }
    }

    #[inline(always)]
    pub fn size(&self) -> u64 {
        u64::from(self.chars) + u64::from(self.overhead)
    }

    /// Takes the length of `made`, and its size unless that is less than `least`.
    #[inline(always)]
    pub fn measure(&mut self, made: &Made<'_>, least: u64) {
        let narrow = |bytes: u64| bytes.min(u32::MAX.into()) as u32;
        (self.chars, self.overhead) =
            (narrow(made.bytes), narrow(made.size().max(least) - made.bytes));
        self.bucket = crate::profile::bucket(made.length) as u8;
    }
}
