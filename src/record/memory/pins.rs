//! Finds strings that only their slices keep alive.
//!
//! That is so when a string's references are as many as its slices. No event marks the moment, so
//! the parents are surveyed: as live bytes rise, before slices start to die, and at the end.

use crate::profile::PinnedRow;
use crate::record::block::Made;
use crate::record::stacks::tree::{Line, Tree};
use crate::record::storage::arena::{Table, entries_in};
use hashbrown::HashMap;

/// Smaller parents are not followed: pinning one wastes about what following it would take.
const MIN_PARENT_BYTES: u64 = 256;
/// No survey is made for less than this.
const MIN_SURVEY_BYTES: u64 = 500_000;

/// A string's number here. Unlike its id, it never changes and never comes again.
pub type Serial = u64;

/// A string that has slices, or a slice, or in some engines both.
#[derive(Clone, Copy, Default)]
struct Member {
    id: usize,
    /// The string that owns the characters: itself, unless it is a slice.
    root: Serial,
    parent: Serial,
    slices: usize,
    /// The units of the root that a slice covers.
    range: [u64; 2],
    /// The line that took a slice.
    line: Line,
    /// A root's size, and the bytes of one of its units.
    size: u64,
    unit_bytes: f32,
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
    fn with(self, other: Self) -> Self {
        Self {
            bytes: self.bytes + other.bytes,
            parents: self.parents + other.parents,
            slice_bytes: self.slice_bytes + other.slice_bytes,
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
    serials: Table<usize, Serial, { usize::MAX }>,
    members: Table<Serial, Member, { usize::MAX }>,
    last_serial: Serial,
    root_bytes: u64,
    /// The levels at the last surveys. Each must rise by a fraction before the next, so the surveys
    /// together take time in proportion to the last.
    surveyed_live_bytes: u64,
    surveyed_root_bytes: u64,
    released_root_bytes: u64,
    worst: Table<Line, Pinned, { entries_in(12) }>,
    /// A loop's variable still holds the last parent when the loop is over. That parent counts
    /// with the others if it then dies with its slices, before any other string is made.
    last_of_loop: Vec<(usize, Line, Pinned)>,
}

impl Pins {
    pub fn could_matter(parent_bytes: u64) -> bool {
        parent_bytes >= MIN_PARENT_BYTES
    }

    pub fn knows(&self, id: usize) -> bool {
        self.serials.contains_key(&id)
    }

    /// `size` and `unit_bytes` are its parent's.
    pub fn sliced(&mut self, slice: &Made<'_>, size: u64, unit_bytes: f32, line: Line) {
        let (id, root) = (slice.origin.parent, self.last_serial + 1);
        let new_root = Member { id, root, size, unit_bytes, ..Member::default() };
        let Some(serial) = self.serials.get(&id).copied().or_else(|| self.add(new_root)) else {
            return;
        };
        let parent = self.members[&serial];
        let start = parent.range[0].saturating_add(slice.origin.position as u64);
        let member = Member {
            id: slice.block.id,
            root: parent.root,
            parent: serial,
            range: [start, start.saturating_add(slice.length)],
            line: line.without_builtin(),
            ..Member::default()
        };
        if self.add(member).is_some() {
            self.members.get_mut(&serial).into_iter().for_each(|parent| parent.slices += 1);
        }
    }

    fn add(&mut self, member: Member) -> Option<Serial> {
        (self.serials.has_room() && self.members.has_room()).then(|| {
            self.last_serial += 1;
            self.root_bytes += member.size;
            _ = self.serials.replace(member.id, self.last_serial);
            _ = self.members.replace(self.last_serial, member);
            self.last_serial
        })
    }

    fn remove(&mut self, id: usize) -> Option<Member> {
        let member = self.members.remove(&self.serials.remove(&id)?)?;
        self.root_bytes -= member.size;
        Some(member)
    }

    pub fn moved(&mut self, from: usize, to: usize) {
        if let Some(serial) = self.serials.remove(&from) {
            match (self.serials.replace(to, serial), self.members.get_mut(&serial)) {
                (Ok(_), Some(member)) => member.id = to,
                _ => _ = self.members.remove(&serial),
            }
        }
    }

    pub fn freed(&mut self, id: usize) {
        if let Some(member) = self.remove(id)
            && let Some(parent) = self.members.get_mut(&member.parent)
        {
            parent.slices -= 1;
            if let Member { slices: 0, parent: 0, id, .. } = *parent {
                self.remove(id);
            }
        }
        if let Some(&(_, line, pinned)) = self.last_of_loop.iter().find(|last| last.0 == id) {
            self.note(line, pinned);
        }
    }

    #[inline]
    pub fn string_made(&mut self) {
        self.last_of_loop.clear();
    }

    #[inline]
    pub fn is_due_at(&mut self, live_bytes: u64) -> bool {
        self.root_bytes >= MIN_SURVEY_BYTES
            && (has_risen(&mut self.surveyed_live_bytes, live_bytes)
                | has_risen(&mut self.surveyed_root_bytes, self.root_bytes))
    }

    #[inline]
    pub fn is_due_before_freeing(&mut self, id: usize) -> bool {
        self.root_bytes >= MIN_SURVEY_BYTES
            && self.serials.get(&id).is_some_and(|serial| self.members[serial].parent != 0)
            && has_risen(&mut self.released_root_bytes, self.root_bytes)
    }

    /// The memory that a survey takes.
    pub fn survey_bytes(&self) -> usize {
        (self.members.len() + 1024) * 4 * size_of::<Member>()
    }

    /// The strings that have slices.
    pub fn parents(&self) -> Vec<Serial> {
        self.members.iter().filter(|(_, member)| member.slices > 0).map(|(&n, _)| n).collect()
    }

    /// A string's id, if it is still alive.
    pub fn id(&self, serial: Serial) -> Option<usize> {
        self.members.get(&serial).map(|member| member.id)
    }

    /// Takes the engine's count of the references to each of the [`parents`](Self::parents).
    pub fn survey(&mut self, references: &HashMap<Serial, usize>, occasion: Occasion) {
        // A slice that only its own slices refer to is not in use itself.
        let in_use = self.members.iter().filter(|&(serial, member)| {
            member.parent != 0 && references.get(serial) != Some(&member.slices)
        });
        let mut slices = Vec::from_iter(in_use.map(|(&n, s)| (s.root, s.range, n, s.line)));
        slices.sort_unstable_by_key(|slice| (slice.0, slice.1));

        // What is pinned, whether any of it was before, and the newest parent if one more holds it.
        type Survey = (Pinned, bool, Option<(usize, Pinned)>);
        let mut lines: HashMap<Line, Survey> = HashMap::new();
        for slices in slices.chunk_by(|a, b| a.0 == b.0) {
            let (serial, .., line) = *slices.iter().min_by_key(|s| s.2).unwrap_or(&slices[0]);
            let Some(root) = self.members.get_mut(&serial) else { continue };
            let slice_bytes = (covered(slices.iter().map(|s| s.1)) as f32 * root.unit_bytes) as u64;
            if slice_bytes >= root.size.div_ceil(2) {
                continue;
            }
            let own = Pinned { bytes: root.size, parents: 1, slice_bytes };
            let others = references.get(&serial).and_then(|all| all.checked_sub(root.slices));
            let (pinned, lasts, newest) = lines.entry(line).or_default();
            *newest = (others == Some(1)).then_some((root.id, own));
            if others == Some(0) {
                *lasts |= std::mem::replace(&mut root.was_pinned, true);
                *pinned = pinned.with(own);
            }
        }
        self.last_of_loop.clear();
        for (line, (pinned, lasts, newest)) in lines {
            let is_pile = pinned.parents > 1;
            let counts = match occasion {
                Occasion::Growth => is_pile || lasts,
                Occasion::Release => (self.worst.get(&line))
                    .is_some_and(|seen| pinned.parents <= seen.parents + seen.parents / 32 + 1),
                Occasion::End => pinned.parents > 0,
            };
            if counts {
                self.note(line, pinned);
                let last = newest.filter(|_| is_pile).map(|(id, own)| (id, line, pinned.with(own)));
                self.last_of_loop.extend(last);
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

    pub fn rows(&self, tree: &Tree) -> Vec<PinnedRow> {
        let row = |(&line, &Pinned { bytes, parents, slice_bytes })| PinnedRow {
            site: tree.describe(line).0,
            bytes,
            parents,
            slice_bytes,
        };
        self.worst.iter().map(row).collect()
    }
}

/// The units in any of the ranges, which are sorted by their starts.
fn covered(ranges: impl Iterator<Item = [u64; 2]>) -> u64 {
    let add = |(units, reached): (u64, u64), [start, end]: [u64; 2]| {
        (units + end.saturating_sub(start.max(reached)), end.max(reached))
    };
    ranges.fold((0, 0), add).0
}

fn has_risen(surveyed: &mut u64, level: u64) -> bool {
    let risen = level > surveyed.saturating_add(*surveyed / 64);
    if risen {
        *surveyed = level;
    }
    risen
}
