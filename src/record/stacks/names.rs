//! The names of functions, files and marks. Each is copied once, so it outlives its script.

use crate::record::storage::arena::{ArenaVec, Table, entries_in};
use std::hash::BuildHasher;

/// Longer names keep their end, which is what tells paths apart.
const MAX_NAME_BYTES: usize = 1024;
const MAX_TEXT_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Name {
    start: u32,
    end: u32,
}

impl Name {
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }
}

#[derive(Default)]
pub struct Names {
    text: ArenaVec<u8>,
    /// By a 64-bit hash of the name, which so few names do not collide in.
    known: Table<u64, Name, { entries_in(15) }>,
}

impl Names {
    pub fn intern(&mut self, name: &str) -> Option<Name> {
        let mut starts = name.len().saturating_sub(MAX_NAME_BYTES)..;
        let name = starts.find_map(|start| name.get(start..))?.as_bytes();
        let hash = foldhash::quality::FixedState::default().hash_one(name);
        if let Some(&known) = self.known.get(&hash) {
            return Some(known);
        }
        let (start, end) = (self.text.len(), self.text.len() + name.len());
        if end > MAX_TEXT_BYTES || self.text.try_reserve(name.len()).is_err() {
            return None;
        }
        let new = *self.known.slot(hash, || Name { start: start as u32, end: end as u32 })?;
        self.text.extend_from_slice(name);
        Some(new)
    }

    pub fn get(&self, name: Name) -> String {
        String::from_utf8_lossy(&self.text[name.start as usize..name.end as usize]).into_owned()
    }
}
