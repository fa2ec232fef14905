//! Which long string a new one was made from.
//!
//! Sizes alone cannot tell an accumulator from unrelated documents of rising size; descent can. A
//! string descends from an earlier one if the engine says that half of it was copied from there, or
//! if a concatenation or a flatten produced it and it demonstrably contains that string.

use crate::profile::{Cause, Shape};
use crate::record::block::Made;
use crate::record::storage::arena::{ArenaVec, try_push};
use std::hash::BuildHasher;

/// Shorter strings are not followed unless the engine states a rope threshold of its own.
pub const DEFAULT_FLOOR: u64 = 1024;

/// The newest of the long strings, which are compared by content.
const COMPARED: usize = 16;
/// The bytes at each place that stand for a string's content.
const PROBE: usize = 64;

/// A long string. Its address is only compared, and is 0 once the string is known to be gone.
#[derive(Clone, Copy)]
struct Ancestor {
    id: usize,
    address: usize,
    bytes: usize,
    length: u64,
    /// Hashes of its start, of a place three quarters in, and of its end.
    probes: [u64; 3],
    family: u64,
    generation: u64,
    /// The units that concatenations had appended when it was made.
    appended: u64,
}

/// A string that descends from another.
#[derive(Clone, Copy)]
pub struct Step {
    pub family: u64,
    pub generation: u64,
    /// How it differs from its parent.
    pub shape: Shape,
    pub copies: u64,
    pub bytes: u64,
    /// Those of its bytes that are not its parent's.
    pub new_bytes: u64,
    pub parent_bytes: u64,
    /// Equal strings have the same.
    pub likeness: u64,
}

#[derive(Default)]
pub struct Descent {
    /// The longest unused first.
    ancestors: ArenaVec<Ancestor>,
    families: u64,
}

fn probe(bytes: &[u8], start: usize) -> u64 {
    let bytes = bytes.get(start..).unwrap_or_default();
    foldhash::fast::FixedState::default().hash_one(&bytes[..bytes.len().min(PROBE)])
}

/// Probes the part of `bytes` that a string of `size` bytes would fill.
fn probes(bytes: &[u8], size: usize) -> [u64; 3] {
    [0, size / 4 * 3, size.saturating_sub(PROBE)].map(|start| probe(bytes, start))
}

impl Descent {
    /// Remembers a long string among at most `limit`, and says whether it descends from another.
    pub fn observe(&mut self, made: &Made<'_>, appended: u64, limit: usize) -> Option<Step> {
        let content = made.chars?.bytes();
        let (address, bytes) = (content.as_ptr().addr(), content.len());
        let probes = probes(content, bytes);
        let step = self.parent(made, content, appended).map(|(parent, units)| {
            let new_bytes =
                made.length.saturating_sub(units) * made.bytes.div_ceil(made.length.max(1));
            let (family, generation) = (parent.family, parent.generation + 1);
            Step {
                family,
                generation,
                shape: parent.shape_of(made, units, probes),
                copies: 1,
                bytes: made.bytes,
                new_bytes,
                parent_bytes: parent.bytes as u64,
                likeness: probes.iter().fold(made.bytes, |all, probe| all.rotate_left(9) ^ probe),
            }
        });
        self.families += 1;
        let (family, generation) =
            step.map_or((self.families, 0), |step| (step.family, step.generation));

        // A string that lay where the new one lies has been freed. A temporary is, at once, and its
        // successor must still be told by its content.
        let mut newer = self.ancestors.len();
        self.ancestors.retain_mut(|old| {
            if old.address < address + bytes && address < old.address + old.bytes {
                (old.id, old.address) = (0, 0);
            }
            newer -= 1;
            old.address != 0 || newer < COMPARED
        });
        if made.cause != Cause::Conversion {
            let surplus = (self.ancestors.len() + 1).saturating_sub(limit);
            self.ancestors.drain(..surplus);
            let (id, length) = (made.block.id, made.length);
            let new = Ancestor { id, address, bytes, length, probes, family, generation, appended };
            try_push(&mut self.ancestors, new);
        }
        step
    }

    /// The same for a short string that was sampled, and stands for as many `copies`.
    pub fn observe_piece(&mut self, made: &Made<'_>, copies: f64) -> Option<Step> {
        self.holder_of(made.origin.source).map(|parent| Step {
            family: parent.family,
            generation: parent.generation + 1,
            shape: Shape::Pieces,
            copies: copies.round() as u64,
            bytes: (made.bytes as f64 * copies).round() as u64,
            new_bytes: 0,
            parent_bytes: parent.bytes as u64,
            likeness: 0,
        })
    }

    /// An id that moves is an address, so the characters move with it.
    pub fn moved(&mut self, from: usize, to: usize) {
        if let Some(old) = self.ancestors.iter_mut().find(|old| old.id == from) {
            (old.id, old.address) = (to, old.address.wrapping_add(to.wrapping_sub(from)));
        }
    }

    /// The string that has a character at `address`. Being used keeps it remembered.
    fn holder_of(&mut self, address: usize) -> Option<Ancestor> {
        let holds =
            |old: &Ancestor| old.address != 0 && address.wrapping_sub(old.address) < old.bytes;
        let index = self.ancestors.iter().rposition(holds)?;
        self.ancestors[index..].rotate_left(1);
        self.ancestors.last().copied()
    }

    /// The parent, and how many units came from it.
    fn parent(
        &mut self,
        made: &Made<'_>,
        content: &[u8],
        appended: u64,
    ) -> Option<(Ancestor, u64)> {
        let units = made.origin.units as u64;
        if made.origin.source != 0 && units >= made.length / 2 {
            return Some((self.holder_of(made.origin.source)?, units));
        }
        let mut shorter = (self.ancestors.iter().rev().take(COMPARED))
            .filter(|old| old.bytes < content.len() && old.length >= made.length / 2);
        let starts_with = |old: &Ancestor| old.probes[..2] == probes(content, old.bytes)[..2];
        let ends_with = |old: &Ancestor| {
            old.probes[1..] == probes(&content[content.len() - old.bytes..], old.bytes)[1..]
        };
        let left = made.origin.length as u64;
        let parent = match made.cause {
            Cause::Concat => shorter.find(|old| {
                (old.length == left && starts_with(old))
                    || (old.length == made.length.saturating_sub(left) && ends_with(old))
            }),
            // A rope that was built afresh took about its own length in appending.
            Cause::Flatten => shorter.find(|old| {
                appended.wrapping_sub(old.appended) < old.length / 2
                    && (starts_with(old) || ends_with(old))
            }),
            _ => None,
        };
        parent.map(|&parent| (parent, parent.length))
    }
}

impl Ancestor {
    /// How `made` differs from this string, from which it has as many `units`.
    fn shape_of(&self, made: &Made<'_>, units: u64, probes: [u64; 3]) -> Shape {
        let offset = made.origin.source.wrapping_sub(self.address);
        let skipped = (offset as f64 * self.length as f64 / self.bytes as f64) as u64;
        let drops_its_start = offset < self.bytes && skipped > made.origin.position as u64;
        let keeps_an_end = self.probes[0] == probes[0] || self.probes[2] == probes[2];
        match units < made.length {
            true if drops_its_start && skipped.saturating_add(units) >= self.length => {
                Shape::Window
            }
            true if units >= self.length && keeps_an_end => Shape::Growth,
            _ => Shape::Edit,
        }
    }
}
