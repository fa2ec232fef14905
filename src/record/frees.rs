//! Frees that wait for the next time that the lock is taken anyway. A free only lowers the levels,
//! so nothing is lost by applying it late, as long as it comes before the next new string.

use super::counter::Counter;
use std::sync::atomic::{Ordering, fence};

const CAPACITY: u64 = 32;

/// A ring that the owner fills without a lock, and that whoever holds the lock empties.
#[derive(Default)]
pub struct Frees {
    ids: [Counter; CAPACITY as usize],
    pushed: Counter,
    drained: Counter,
}

impl Frees {
    /// Returns false if there is no room.
    #[inline(always)]
    pub fn push(&self, id: usize) -> bool {
        let pushed = self.pushed.get();
        let has_room = pushed - self.drained.get() < CAPACITY;
        if has_room {
            fence(Ordering::AcqRel);
            self.ids[(pushed % CAPACITY) as usize].set(id as u64);
            fence(Ordering::Release);
            self.pushed.set(pushed + 1);
        }
        has_room
    }

    #[inline(always)]
    pub fn drain(&self, mut apply: impl FnMut(usize)) {
        let pushed = self.pushed.get();
        fence(Ordering::Acquire);
        for index in self.drained.get()..pushed {
            apply(self.ids[(index % CAPACITY) as usize].get() as usize);
        }
        fence(Ordering::Release);
        self.drained.set(pushed);
    }
}
