//! Finds strings that only their slices keep alive, and blames the line that took the oldest slice.
//!
//! That is so when a string's reference count equals the number of its slices. No event marks the moment,
//! so the parents are surveyed: as live bytes rise, before slices start to die, and at the end.
//!
//! A block is one string's allocation, and lengths are in UTF-16 units. By default only sampled blocks are
//! followed, and `Sums::scaled` turns a figure of one into that of all the blocks that it stands for.

use super::held::{Blocks, Held};
use super::sums::Sums;
use crate::profile::{Holding, PinnedRow};
use crate::record::block::Made;
use crate::record::stacks::tree::{FrameId, Line, Tree};
use crate::record::storage::arena::{Table, entries_in};
use hashbrown::HashMap;

/// Smaller parents are not followed: pinning one wastes about what following it would take.
const MIN_PARENT_BYTES: u64 = 256;
/// No survey is made for less than this.
const MIN_SURVEY_BYTES: u64 = 500_000;
/// A level must rise by one part in this many before the next survey. So all the surveys together
/// take time in proportion to the last.
const SURVEY_RISE: u64 = 16;

/// Where a slice's characters are. A block is named by its place in [`Blocks`], which stays the same
/// when a collector moves it.
#[derive(Clone, Copy, Default)]
pub struct Link {
    /// For a slice: the block that it was taken from, and the one that owns the characters.
    parent: u32,
    root: u32,
    /// The part of the root that it covers. A root covers all of itself.
    start: u32,
    length: u32,
    /// The line that took a slice.
    line: FrameId,
}

/// A block's part in slicing.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Role {
    #[default]
    None,
    Slice,
    /// A slice that has had slices of its own.
    Middle,
    Root,
    /// A root that an earlier survey found pinned.
    PinnedRoot,
}

impl Role {
    fn is_slice(self) -> bool {
        matches!(self, Self::Slice | Self::Middle)
    }

    fn is_root(self) -> bool {
        matches!(self, Self::Root | Self::PinnedRoot)
    }

    fn has_slices(self) -> bool {
        self.is_root() || self == Self::Middle
    }
}

/// A string that has had slices. A later block may get its place. `born` tells them apart: it is the
/// count of bytes that had been allocated, which rises with each block.
#[derive(Clone, Copy)]
pub struct Parent {
    pub place: u32,
    pub born: u64,
}

/// The engine's reference count for each [`Parent`], by place.
pub type References = HashMap<u32, usize>;

#[derive(Clone, Copy, Default)]
struct Pinned {
    bytes: u64,
    parents: u64,
    slice_bytes: u64,
}

impl Pinned {
    fn with(self, other: Self) -> Self {
        Self {
            bytes: self.bytes + other.bytes,
            parents: self.parents + other.parents,
            slice_bytes: self.slice_bytes + other.slice_bytes,
        }
    }
}

/// What a survey finds of one line.
#[derive(Default)]
struct Finding {
    pinned: Pinned,
    /// The pinned roots that were seen. `pinned.parents` is the estimate that is made from them.
    roots: u64,
    /// Whether an earlier survey found any of them pinned too.
    lasts: bool,
    /// The newest parent and its birth, if exactly one reference besides its slices holds it.
    newest: Option<(u64, Pinned)>,
}

/// Why a survey is made.
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    /// Memory has grown. One parent that is pinned for this instant is no waste; a pile of them is,
    /// and so is one that stays.
    Growth,
    /// A slice is about to die. While a structure is torn down, parents look pinned for a moment
    /// because their other owners died first. So this finds no new line: it only brings up to date
    /// one that was found during growth.
    Release,
    /// The script has ended.
    End,
}

#[derive(Default)]
pub struct Pins {
    /// About the size of the live roots. It goes by their lengths, which never change.
    root_bytes: u64,
    /// The levels above which the next surveys are due.
    due_live_bytes: u64,
    due_root_bytes: u64,
    due_released_bytes: u64,
    /// The most that each line has pinned at once.
    worst: Table<FrameId, Pinned, { entries_in(12) }>,
    /// A loop's variable still holds the last parent when the loop is over. That parent counts
    /// with the others if it then dies with its slices, before any other string is made.
    /// Each entry has the parent's birth, its line, and the line's total with it.
    last_of_loop: Vec<(u64, FrameId, Pinned)>,
}

impl Pins {
    pub fn could_matter(parent: &Held) -> bool {
        parent.role.is_slice()
            || (parent.holding != Holding::Slice && parent.size() >= MIN_PARENT_BYTES)
    }

    /// A slice that covers half of what it is taken from wastes too little to be blamed.
    pub fn needs_line(slice: &Made<'_>) -> bool {
        slice.length <= slice.origin.length as u64 / 2 + MIN_PARENT_BYTES
    }

    pub fn sliced(
        &mut self,
        blocks: &mut Blocks,
        sums: &Sums,
        slice: &Made<'_>,
        line: Line,
    ) -> Option<()> {
        let narrow = |units: u64| units.min(u32::MAX.into()) as u32;
        let place = blocks.place(slice.origin.parent)?;
        let parent = blocks.at_mut(place)?;
        match parent.role {
            Role::None => {
                (parent.role, parent.link.length) =
                    (Role::Root, narrow(slice.origin.length as u64));
                self.root_bytes += sums.scaled(parent, parent.link.length.into());
            }
            Role::Slice => parent.role = Role::Middle,
            _ => {}
        }
        let link = Link {
            parent: place,
            root: if parent.role.is_root() { place } else { parent.link.root },
            start: parent.link.start.saturating_add(narrow(slice.origin.position as u64)),
            length: narrow(slice.length),
            line: if Self::needs_line(slice) { line.frame() } else { parent.link.line },
        };
        let held = blocks.get_mut(slice.block.id)?;
        (held.role, held.link) = (Role::Slice, link);
        Some(())
    }

    #[inline(always)]
    pub fn freed(&mut self, held: &Held, sums: &Sums) {
        if held.role.is_root() {
            self.root_bytes -= sums.scaled(held, held.link.length.into());
            if let Some(&(_, line, pinned)) =
                self.last_of_loop.iter().find(|last| last.0 == held.born)
            {
                self.note(line, pinned);
            }
        }
    }

    #[inline(always)]
    pub fn string_made(&mut self) {
        self.last_of_loop.clear();
    }

    #[inline(always)]
    pub fn is_due_at(&mut self, live_bytes: u64) -> bool {
        // Not `||`: one survey serves both levels, so both must move up.
        self.root_bytes >= MIN_SURVEY_BYTES
            && (has_risen(&mut self.due_live_bytes, live_bytes)
                | has_risen(&mut self.due_root_bytes, self.root_bytes))
    }

    #[inline(always)]
    pub fn is_due_before_freeing<'a>(&mut self, block: impl FnOnce() -> Option<&'a Held>) -> bool {
        self.root_bytes >= MIN_SURVEY_BYTES
            && self.root_bytes > self.due_released_bytes
            && block().is_some_and(|held| held.role.is_slice())
            && has_risen(&mut self.due_released_bytes, self.root_bytes)
    }

    /// `None` if there are none, or if there is no memory for a survey, which takes up to 64 bytes a block.
    pub fn parents(&self, blocks: &Blocks) -> Option<Vec<Parent>> {
        (self.root_bytes > 0 && crate::fault::has_room((blocks.len() + 1024) * 64)).then_some(())?;
        let parents = blocks.iter().filter(|(.., held)| held.role.has_slices());
        Some(parents.map(|(place, _, held)| Parent { place, born: held.born }).collect())
    }

    pub fn survey(
        &mut self,
        blocks: &mut Blocks,
        sums: &Sums,
        references: &References,
        occasion: Occasion,
    ) {
        let held = |place: u32| blocks.at(place).map(|(_, held)| *held).unwrap_or_default();
        // A parent may have been freed first, and its place given to a younger block.
        let is_of = |slice: &Held, place: u32| {
            held(place).role.has_slices() && held(place).born < slice.born
        };
        let (mut slices, mut slices_of) = (Vec::new(), References::new());
        for (place, _, slice) in blocks.iter().filter(|(.., held)| held.role.is_slice()) {
            if is_of(slice, slice.link.parent) && is_of(slice, slice.link.root) {
                *slices_of.entry(slice.link.parent).or_default() += 1;
                slices.push(place);
            }
        }
        let other_references = |place| references.get(&place)?.checked_sub(*slices_of.get(&place)?);
        // A slice that only its own slices refer to is not in use itself.
        slices.retain(|&slice| other_references(slice) != Some(0));
        slices.sort_unstable_by_key(|&slice| {
            (held(held(slice).link.root).born, held(slice).link.start)
        });

        let (mut lines, mut pinned_roots) = (HashMap::<FrameId, Finding>::new(), Vec::new());
        for slices in slices.chunk_by(|&a, &b| held(a).link.root == held(b).link.root) {
            let oldest = slices
                .iter()
                .map(|&slice| held(slice))
                .min_by_key(|slice| slice.born)
                .unwrap_or_default();
            let (place, root) = (oldest.link.root, held(oldest.link.root));
            let units = covered(slices.iter().map(|&slice| held(slice).link));
            let slice_bytes = units * u64::from(root.chars) / u64::from(root.link.length.max(1));
            if slice_bytes >= root.size().div_ceil(2) {
                continue;
            }
            let [bytes, parents, slice_bytes] =
                [root.size(), 1, slice_bytes].map(|amount| sums.scaled(&root, amount));
            let (own, found) = (
                Pinned { bytes, parents, slice_bytes },
                lines.entry(oldest.link.line).or_default(),
            );
            found.newest = (other_references(place) == Some(1)).then_some((root.born, own));
            if other_references(place) == Some(0) {
                (found.pinned, found.roots) = (found.pinned.with(own), found.roots + 1);
                found.lasts |= root.role == Role::PinnedRoot;
                pinned_roots.push(place);
            }
        }
        for place in pinned_roots {
            if let Some(root) = blocks.at_mut(place) {
                root.role = Role::PinnedRoot;
            }
        }
        self.last_of_loop.clear();
        for (line, Finding { pinned, roots, lasts, newest }) in lines {
            let counts = match occasion {
                Occasion::Growth => roots > 1 || lasts,
                // No more than the line can have gained since the last survey during growth.
                Occasion::Release => (self.worst.get(&line)).is_some_and(|seen| {
                    pinned.parents <= seen.parents + 2 * seen.parents / SURVEY_RISE + 1
                }),
                Occasion::End => roots > 0,
            };
            if counts {
                self.note(line, pinned);
                let last =
                    newest.filter(|_| roots > 1).map(|(born, own)| (born, line, pinned.with(own)));
                self.last_of_loop.extend(last);
            }
        }
    }

    #[cold]
    fn note(&mut self, line: FrameId, pinned: Pinned) {
        if let Some(worst) =
            self.worst.slot(line, Pinned::default).filter(|worst| worst.bytes < pinned.bytes)
        {
            *worst = pinned;
        }
    }

    pub fn rows(&self, tree: &Tree) -> Vec<PinnedRow> {
        let row = |(&line, &Pinned { bytes, parents, slice_bytes })| PinnedRow {
            site: tree.site(line),
            bytes,
            parents,
            slice_bytes: Some(slice_bytes),
            ..PinnedRow::default()
        };
        self.worst.iter().map(row).collect()
    }
}

/// The units in any of the slices, which are sorted by their starts.
fn covered(slices: impl Iterator<Item = Link>) -> u64 {
    let add = |(units, reached): (u64, u64), slice: Link| {
        let (start, end) =
            (u64::from(slice.start), u64::from(slice.start) + u64::from(slice.length));
        (units + end.saturating_sub(start.max(reached)), end.max(reached))
    };
    slices.fold((0, 0), add).0
}

#[inline(always)]
fn has_risen(due: &mut u64, level: u64) -> bool {
    let has_risen = level > *due;
    if has_risen {
        *due = level.saturating_add(level / SURVEY_RISE);
    }
    has_risen
}
