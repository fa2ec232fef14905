//! Finds strings that only their slices keep alive.
//!
//! That is so when a string's references are as many as its slices. No event marks the moment, so
//! the parents are surveyed: as live bytes rise, before slices start to die, and at the end.

use super::arena::{Table, entries_in};
use super::sites::{Line, Sites};
use crate::profile::PinnedRow;
use hashbrown::HashMap;

/// Smaller parents are not followed: pinning one wastes about what following it would take.
const MIN_PARENT_BYTES: u64 = 256;
/// No survey is made for less than this.
const MIN_SURVEY_BYTES: u64 = 500_000;

#[derive(Clone, Copy)]
struct Slice {
    parent: usize,
    bytes: u64,
    line: Line,
    serial: u64,
}

#[derive(Clone, Copy, Default)]
struct Parent {
    bytes: u64,
    slices: usize,
    slice_bytes: u64,
    /// Whether an earlier survey found it pinned.
    was_pinned: bool,
}

#[derive(Clone, Copy, Default)]
struct Pinned {
    bytes: u64,
    parents: u64,
    slice_bytes: u64,
}

impl Pinned {
    fn with(self, parent: Parent) -> Self {
        Self {
            bytes: self.bytes + parent.bytes,
            parents: self.parents + 1,
            slice_bytes: self.slice_bytes + parent.slice_bytes,
        }
    }
}

/// Why a survey is made.
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    /// Memory has grown. One parent that is pinned for this instant is no waste; a pile of them is,
    /// and so is one that stays.
    Growth,
    /// A slice is about to die. The parents' other owners may have died just before it, so this
    /// only brings up to date what was seen during growth.
    Release,
    /// The script has ended.
    End,
}

#[derive(Default)]
pub struct Pins {
    slices: Table<usize, Slice, { usize::MAX }>,
    parents: Table<usize, Parent, { usize::MAX }>,
    parent_bytes: u64,
    serial: u64,
    /// The levels at the last surveys. Each must rise by a fraction before the next, so the surveys
    /// together take time in proportion to the last.
    surveyed_live_bytes: u64,
    surveyed_parent_bytes: u64,
    released_parent_bytes: u64,
    worst: Table<Line, Pinned, { entries_in(12) }>,
    /// A loop's variable still holds the last parent when the loop is over. That parent counts
    /// with the others if it then dies with its slices, before any other string is made.
    last_of_loop: Vec<(usize, Line, Pinned)>,
}

impl Pins {
    pub fn could_matter(parent_bytes: u64) -> bool {
        parent_bytes >= MIN_PARENT_BYTES
    }

    pub fn sliced(
        &mut self,
        id: usize,
        bytes: u64,
        parent_id: usize,
        parent_bytes: u64,
        line: Line,
    ) {
        self.freed(id);
        self.serial += 1;
        let slice =
            Slice { parent: parent_id, bytes, line: line.without_builtin(), serial: self.serial };
        if self.slices.has_room()
            && let Some(parent) = self.parents.slot(parent_id, Parent::default)
        {
            self.parent_bytes = self.parent_bytes - parent.bytes + parent_bytes;
            *parent = Parent {
                bytes: parent_bytes,
                slices: parent.slices + 1,
                slice_bytes: parent.slice_bytes + bytes,
                ..*parent
            };
            self.slices.slot(id, || slice);
        }
    }

    #[inline]
    pub fn freed(&mut self, id: usize) {
        let Some(slice) = self.slices.remove(&id) else { return };
        let Some(parent) = self.parents.get_mut(&slice.parent) else { return };
        parent.slices -= 1;
        parent.slice_bytes = parent.slice_bytes.saturating_sub(slice.bytes);
        if parent.slices == 0 {
            self.parent_bytes -= parent.bytes;
            self.parents.remove(&slice.parent);
        }
    }

    pub fn parent_freed(&mut self, id: usize) {
        // The engine must never be asked about a string that is gone.
        self.parent_bytes -= self.parents.remove(&id).map_or(0, |parent| parent.bytes);
        if let Some(&(_, line, pinned)) = self.last_of_loop.iter().find(|last| last.0 == id) {
            self.note(line, pinned);
        }
    }

    #[inline]
    pub fn string_made(&mut self) {
        self.last_of_loop.clear();
    }

    #[inline]
    pub fn is_worth_surveying(&self) -> bool {
        self.parent_bytes >= MIN_SURVEY_BYTES
    }

    #[inline]
    pub fn is_due_at(&mut self, live_bytes: u64) -> bool {
        self.is_worth_surveying()
            && (has_risen(&mut self.surveyed_live_bytes, live_bytes)
                | has_risen(&mut self.surveyed_parent_bytes, self.parent_bytes))
    }

    #[inline]
    pub fn is_due_before_freeing(&mut self, id: usize) -> bool {
        self.is_worth_surveying()
            && self.slices.contains_key(&id)
            && has_risen(&mut self.released_parent_bytes, self.parent_bytes)
    }

    /// The parents of which less than half is in use.
    pub fn suspects(&self) -> Vec<usize> {
        self.parents
            .iter()
            .filter(|(_, parent)| parent.slice_bytes < parent.bytes.div_ceil(2))
            .map(|(&id, _)| id)
            .collect()
    }

    /// Takes the engine's count of the references to each of the [`suspects`](Self::suspects).
    pub fn survey(&mut self, references: &HashMap<usize, usize>, occasion: Occasion) {
        let mut oldest_slice: HashMap<usize, Slice> = HashMap::new();
        for slice in self.slices.values().filter(|slice| references.contains_key(&slice.parent)) {
            let oldest = oldest_slice.entry(slice.parent).or_insert(*slice);
            *oldest = std::cmp::min_by_key(*oldest, *slice, |slice| slice.serial);
        }
        // What is pinned, whether any of it was before, and the newest parent's slice.
        let mut lines: HashMap<Line, (Pinned, bool, Slice)> = HashMap::new();
        for slice in oldest_slice.into_values() {
            let (pinned, lasts, newest) =
                lines.entry(slice.line).or_insert((Pinned::default(), false, slice));
            *newest = std::cmp::max_by_key(*newest, slice, |slice| slice.serial);
            if let Some(parent) = self
                .parents
                .get_mut(&slice.parent)
                .filter(|parent| references[&slice.parent] == parent.slices)
            {
                *lasts |= std::mem::replace(&mut parent.was_pinned, true);
                *pinned = pinned.with(*parent);
            }
        }
        self.last_of_loop.clear();
        for (line, (pinned, lasts, newest)) in lines {
            let is_pile = pinned.parents > 1;
            let counts = match occasion {
                Occasion::Growth => is_pile || lasts,
                Occasion::Release => self
                    .worst
                    .get(&line)
                    .is_some_and(|seen| pinned.parents <= seen.parents + seen.parents / 32 + 1),
                Occasion::End => pinned.parents > 0,
            };
            if !counts {
                continue;
            }
            self.note(line, pinned);
            if let Some(&parent) = self
                .parents
                .get(&newest.parent)
                .filter(|parent| is_pile && references[&newest.parent] == parent.slices + 1)
            {
                self.last_of_loop.push((newest.parent, line, pinned.with(parent)));
            }
        }
    }

    fn note(&mut self, line: Line, pinned: Pinned) {
        if let Some(worst) =
            self.worst.slot(line, Pinned::default).filter(|worst| worst.bytes < pinned.bytes)
        {
            *worst = pinned;
        }
    }

    pub fn rows(&self, sites: &Sites) -> Vec<PinnedRow> {
        let row = |(&line, &Pinned { bytes, parents, slice_bytes })| PinnedRow {
            site: sites.describe(line).0,
            bytes,
            parents,
            slice_bytes,
        };
        self.worst.iter().map(row).collect()
    }
}

fn has_risen(surveyed: &mut u64, level: u64) -> bool {
    let risen = level > surveyed.saturating_add(*surveyed / 64);
    if risen {
        *surveyed = level;
    }
    risen
}
