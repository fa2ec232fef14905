//! The profiler's memory: tables that grow inside an arena, up to a limit, and never abort.

use allocator_api2::alloc::{AllocError, Allocator, Global, Layout};
use bumpalo::Bump;
use foldhash::fast::FixedState;
use hashbrown::HashMap;
use hashbrown::hash_map::{Entry, OccupiedEntry};
use std::hash::Hash;
use std::ptr::NonNull;

/// An arena that its table owns. A table that borrowed one could not move between threads.
#[derive(Default)]
pub struct Arena(Bump);

/// An arena cannot give back the copy that a grown table leaves behind. From this size on that
/// would double the profiler's memory, so such blocks stand alone.
const LARGE_BLOCK: usize = 64 * 1024;

// SAFETY: a block's size decides who owns it, in both methods alike. `Bump`'s chunks stay where they
// are when it moves, and are freed only when it is dropped; `Arena` is not `Clone`.
#[allow(unsafe_code)]
unsafe impl Allocator for Arena {
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        let block = if layout.size() < LARGE_BLOCK {
            (&self.0).allocate(layout)
        } else {
            Global.allocate(layout)
        };
        let block = block.inspect_err(|_| crate::fault::out_of_memory())?;
        // Exactly what was asked for, so that the block is freed with the same size.
        Ok(NonNull::slice_from_raw_parts(block.cast(), layout.size()))
    }

    unsafe fn deallocate(&self, block: NonNull<u8>, layout: Layout) {
        // SAFETY: the caller's contract is the same as that of both methods.
        unsafe {
            if layout.size() < LARGE_BLOCK {
                (&self.0).deallocate(block, layout)
            } else {
                Global.deallocate(block, layout)
            }
        }
    }
}

/// A list that may grow only through [`try_push`] or after `try_reserve`.
pub struct ArenaVec<T>(allocator_api2::vec::Vec<T, Arena>);

impl<T> Default for ArenaVec<T> {
    fn default() -> Self {
        Self(allocator_api2::vec::Vec::new_in(Arena::default()))
    }
}

impl<T> std::ops::Deref for ArenaVec<T> {
    type Target = allocator_api2::vec::Vec<T, Arena>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T> std::ops::DerefMut for ArenaVec<T> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// A large value that is made when it is first needed, if there is memory for it.
pub struct Boxed<T>(Option<allocator_api2::boxed::Box<T>>);

impl<T> Default for Boxed<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Boxed<T> {
    pub fn get(&self) -> Option<&T> {
        self.0.as_deref()
    }

    pub fn get_mut(&mut self) -> Option<&mut T> {
        self.0.as_deref_mut()
    }

    #[inline(always)]
    pub fn get_or_make(&mut self, make: impl FnOnce() -> T) -> Option<&mut T> {
        if self.0.is_none() {
            self.make(make);
        }
        self.get_mut()
    }

    #[cold]
    fn make(&mut self, make: impl FnOnce() -> T) {
        let made = allocator_api2::boxed::Box::try_new(make());
        self.0 = made.inspect_err(|_| crate::fault::out_of_memory()).ok();
    }
}

/// Appends unless memory has run out.
pub fn try_push<T>(items: &mut ArenaVec<T>, item: T) -> Option<()> {
    items.try_reserve(1).ok().map(|()| items.push(item))
}

/// The most entries that hashbrown keeps in `2^log2` buckets: a limit that wastes no doubling.
pub const fn entries_in(log2: u32) -> usize {
    (1 << log2) / 8 * 7
}

pub struct Full;

/// A hash table of at most `LIMIT` entries. Its fixed seed makes its order the same in each run.
pub struct Table<K, V, const LIMIT: usize>(HashMap<K, V, FixedState, Arena>);

impl<K, V, const LIMIT: usize> Default for Table<K, V, LIMIT> {
    fn default() -> Self {
        Self(HashMap::with_hasher_in(FixedState::default(), Arena::default()))
    }
}

impl<K: Hash + Eq, V, const LIMIT: usize> Table<K, V, LIMIT> {
    /// The value of `key`, made if need be. `None` if there is no room for it.
    #[inline(always)]
    pub fn slot(&mut self, key: K, new: impl FnOnce() -> V) -> Option<&mut V> {
        if self.has_room() {
            Some(self.0.entry(key).or_insert_with(new))
        } else {
            self.0.get_mut(&key)
        }
    }

    /// Sets the value of `key` if there is room, and returns the one that it had.
    #[inline]
    pub fn replace(&mut self, key: K, value: V) -> Result<Option<V>, Full> {
        if self.has_room() { Ok(self.0.insert(key, value)) } else { Err(Full) }
    }

    #[inline]
    pub fn has_room(&mut self) -> bool {
        self.0.len() < LIMIT && self.0.try_reserve(1).is_ok()
    }

    #[inline]
    pub fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        self.0.get_mut(key)
    }

    /// The entry of `key`, if it has one, to change or remove with no second search.
    #[inline]
    pub fn occupied(&mut self, key: K) -> Option<OccupiedEntry<'_, K, V, FixedState, Arena>> {
        match self.0.entry(key) {
            Entry::Occupied(entry) => Some(entry),
            Entry::Vacant(_) => None,
        }
    }

    #[inline]
    pub fn remove(&mut self, key: &K) -> Option<V> {
        self.0.remove(key)
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&V) -> bool) {
        self.0.retain(|_, value| keep(value));
    }
}

/// For reading only: anything that could grow the table goes through the methods above.
impl<K, V, const LIMIT: usize> std::ops::Deref for Table<K, V, LIMIT> {
    type Target = HashMap<K, V, FixedState, Arena>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// Numbers distinct values from 0, in the order in which they come.
pub struct Interner<T, const LIMIT: usize> {
    ids: Table<T, u32, LIMIT>,
    pub values: ArenaVec<T>,
}

impl<T, const LIMIT: usize> Default for Interner<T, LIMIT> {
    fn default() -> Self {
        Self { ids: Table::default(), values: ArenaVec::default() }
    }
}

impl<T: Copy + Hash + Eq, const LIMIT: usize> Interner<T, LIMIT> {
    #[inline]
    pub fn get(&self, value: T) -> Option<u32> {
        self.ids.get(&value).copied()
    }

    pub fn intern(&mut self, value: T) -> Option<u32> {
        if let Some(id) = self.get(value) {
            return Some(id);
        }
        let id = self.values.len() as u32;
        self.values.try_reserve(1).ok()?;
        self.ids.slot(value, || id)?;
        self.values.push(value);
        Some(id)
    }
}

/// A table that keeps its entries in the order in which they came, and numbers them so.
pub struct Ledger<K, V, const LIMIT: usize> {
    keys: Interner<K, LIMIT>,
    values: ArenaVec<V>,
}

impl<K, V, const LIMIT: usize> Default for Ledger<K, V, LIMIT> {
    fn default() -> Self {
        Self { keys: Interner::default(), values: ArenaVec::default() }
    }
}

impl<K: Copy + Hash + Eq, V: Default, const LIMIT: usize> Ledger<K, V, LIMIT> {
    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn contains(&self, key: K) -> bool {
        self.keys.get(key).is_some()
    }

    /// The number of the entry, which is made if need be and there is room.
    pub fn index(&mut self, key: K) -> Option<u32> {
        self.keys.get(key).or_else(|| {
            self.values.try_reserve(1).ok()?;
            self.keys.intern(key).inspect(|_| self.values.push(V::default()))
        })
    }

    pub fn at(&mut self, index: u32) -> &mut V {
        &mut self.values[index as usize]
    }

    pub fn get_mut(&mut self, key: K) -> Option<&mut V> {
        self.keys.get(key).map(|index| self.at(index))
    }

    pub fn iter(&self) -> impl Iterator<Item = (K, &V)> + Clone {
        self.keys.values.iter().copied().zip(self.values.iter())
    }
}
