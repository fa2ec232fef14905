//! A table by id, for what changes with every string that is made or freed.
//!
//! A general hash table scatters its entries, so each change waits for memory. Here neighbouring
//! addresses have neighbouring chains, and a new entry takes the place that was last given up.

use super::arena::{ArenaVec, Full, try_push};

/// A place in `entries`, or this.
const NONE: u32 = u32::MAX;
/// So few chains are in use that the test for an empty one is well predicted.
const CHAINS_PER_ENTRY: usize = 4;

struct Entry<V> {
    id: usize,
    /// In its chain, or among those that are vacant.
    next: u32,
    value: V,
}

/// It has at most `LIMIT` entries, and none for the id 0. Each keeps its place while it lives.
pub struct IdMap<V, const LIMIT: usize = { 1 << 30 }> {
    /// There are a power of two, or none.
    chains: ArenaVec<u32>,
    entries: ArenaVec<Entry<V>>,
    vacant: u32,
    len: usize,
}

impl<V, const LIMIT: usize> Default for IdMap<V, LIMIT> {
    fn default() -> Self {
        Self { chains: ArenaVec::default(), entries: ArenaVec::default(), vacant: NONE, len: 0 }
    }
}

impl<V: Copy + Default, const LIMIT: usize> IdMap<V, LIMIT> {
    #[inline(always)]
    fn chain(&self, id: usize) -> usize {
        let page = ((id as u64 & !0xff0).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize;
        page.wrapping_add(id >> 4) & self.chains.len().wrapping_sub(1)
    }

    /// The places of the entry, and of the one before it in its chain.
    #[inline(always)]
    fn find(&self, chain: usize, id: usize) -> Option<[u32; 2]> {
        let [mut place, mut before] = [*self.chains.get(chain)?, NONE];
        loop {
            match self.entries.get(place as usize)? {
                entry if entry.id == id => return Some([place, before]),
                entry => [place, before] = [entry.next, place],
            }
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn place(&self, id: usize) -> Option<u32> {
        self.find(self.chain(id), id).map(|[place, _]| place)
    }

    pub fn at(&self, place: u32) -> Option<(usize, &V)> {
        self.entries
            .get(place as usize)
            .filter(|entry| entry.id != 0)
            .map(|entry| (entry.id, &entry.value))
    }

    pub fn at_mut(&mut self, place: u32) -> Option<&mut V> {
        self.entries.get_mut(place as usize).map(|entry| &mut entry.value)
    }

    /// Each entry's place, id and value.
    pub fn iter(&self) -> impl Iterator<Item = (u32, usize, &V)> {
        (0..self.entries.len() as u32)
            .filter_map(|place| self.at(place).map(|(id, value)| (place, id, value)))
    }

    /// Gives an entry an id that no other has. It takes the place that it has just given up.
    pub fn rename(&mut self, from: usize, to: usize) {
        if let Some(&value) = self.remove(from) {
            _ = self.replace(to, value);
        }
    }

    pub fn get(&self, id: usize) -> Option<&V> {
        self.find(self.chain(id), id).map(|[place, _]| &self.entries[place as usize].value)
    }

    #[inline(always)]
    pub fn get_mut(&mut self, id: usize) -> Option<&mut V> {
        self.find(self.chain(id), id).map(|[place, _]| &mut self.entries[place as usize].value)
    }

    /// Sets the value of `id` if there is room, and returns the one that it had.
    #[inline(always)]
    pub fn replace(&mut self, id: usize, value: V) -> Result<Option<V>, Full> {
        let mut chain = self.chain(id);
        if let Some([place, _]) = self.find(chain, id) {
            return Ok(Some(std::mem::replace(&mut self.entries[place as usize].value, value)));
        }
        if self.vacant == NONE {
            self.grow().ok_or(Full)?;
            chain = self.chain(id);
        }
        let new =
            Entry { id, next: std::mem::replace(&mut self.chains[chain], self.vacant), value };
        self.vacant = std::mem::replace(&mut self.entries[self.vacant as usize], new).next;
        self.len += 1;
        Ok(None)
    }

    #[inline(always)]
    pub fn remove(&mut self, id: usize) -> Option<&V> {
        let chain = self.chain(id);
        let [place, before] = self.find(chain, id)?;
        let entry = &mut self.entries[place as usize];
        let next = std::mem::replace(&mut entry.next, std::mem::replace(&mut self.vacant, place));
        (entry.id, self.len) = (0, self.len - 1);
        match self.entries.get_mut(before as usize) {
            Some(before) => before.next = next,
            None => self.chains[chain] = next,
        }
        Some(&self.entries[place as usize].value)
    }

    /// Adds a vacant entry to a table that has none.
    #[cold]
    fn grow(&mut self) -> Option<()> {
        let place = Some(self.entries.len()).filter(|&count| count < LIMIT)?;
        if place * CHAINS_PER_ENTRY >= self.chains.len() {
            let count = (2 * self.chains.len()).max(64);
            let more = count - self.chains.len();
            self.chains.try_reserve_exact(more).ok()?;
            self.chains.clear();
            self.chains.resize(count, NONE);
            for place in 0..place {
                let chain = self.chain(self.entries[place].id);
                self.entries[place].next = std::mem::replace(&mut self.chains[chain], place as u32);
            }
        }
        try_push(&mut self.entries, Entry { id: 0, next: NONE, value: V::default() })?;
        self.vacant = place as u32;
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::stacks::sampler::Random;

    #[test]
    fn it_behaves_as_a_map_with_a_limit_for_any_pattern_of_ids() {
        for step in [1, 8, 48, 4096, 1 << (usize::BITS - 12)] {
            let (mut map, mut model) =
                (IdMap::<usize, 1500>::default(), std::collections::HashMap::new());
            let mut random = Random::default();
            for value in 0..30_000 {
                let id = (1.0 + random.unit() * 2500.0) as usize * step;
                assert_eq!(map.get(id), model.get(&id));
                if random.unit() < 0.3 {
                    assert_eq!(map.remove(id).copied(), model.remove(&id));
                } else if model.len() < 1500 || model.contains_key(&id) {
                    assert_eq!(map.replace(id, value).ok(), Some(model.insert(id, value)));
                } else {
                    assert!(map.replace(id, value).is_err());
                }
            }
            assert_eq!((map.len(), map.iter().count()), (model.len(), model.len()));
        }
    }
}
