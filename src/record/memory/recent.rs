//! How long ago a value was last made, whether or not that string is still alive.

use crate::record::storage::arena::ArenaVec;

/// A value is forgotten when another gets its slot. That happens to one in five within 16,384 strings.
const SLOTS: usize = 1 << 16;

#[derive(Default)]
pub struct Recent {
    /// The upper half of a hash, above the number of the last string that had it.
    slots: ArenaVec<u64>,
    count: u32,
    /// What the last string's slot held before it.
    replaced: u64,
}

impl Recent {
    /// Without memory, no value is ever found again.
    pub fn new() -> Self {
        let mut recent = Self::default();
        if recent.slots.try_reserve_exact(SLOTS).is_ok() {
            recent.slots.resize(SLOTS, 0);
        }
        recent
    }

    #[inline(always)]
    pub fn add(&mut self, hash: u64) {
        self.count = self.count.wrapping_add(1);
        if let Some(slot) = self.slots.get_mut(hash as usize % SLOTS) {
            self.replaced = std::mem::replace(slot, hash >> 32 << 32 | u64::from(self.count));
        }
    }

    /// For the last string, which has this hash: how many strings before it its value was made.
    pub fn distance(&self, hash: u64) -> Option<u32> {
        (self.replaced >> 32 == hash >> 32).then(|| self.count.wrapping_sub(self.replaced as u32))
    }
}
