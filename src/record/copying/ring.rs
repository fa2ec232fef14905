//! The only place where the profiler keeps the contents of strings. They never leave it.

use super::difference::Difference;
use crate::profile::Shape;
use std::hash::BuildHasher;

/// The newest texts overwrite the oldest.
const RING_BYTES: usize = 8 << 20;
/// Of a text that is longer than two of these, only as much of each end is kept.
const END_BYTES: usize = 256 << 10;

/// A text that was put in the ring.
#[derive(Clone, Copy)]
pub struct Kept {
    /// What had been written to the ring before it.
    start: u64,
    /// Its whole length.
    pub bytes: usize,
    /// A hash of what was left out, or 0.
    middle: u64,
}

impl Kept {
    fn size(self) -> usize {
        self.bytes.min(2 * END_BYTES)
    }

    /// For two whose kept parts are equal: whether the rest is too.
    pub fn has_same_middle(self, other: Self) -> bool {
        self.middle == other.middle
    }
}

#[derive(Default)]
pub struct Ring {
    bytes: Vec<u8>,
    written: u64,
}

fn place(position: u64) -> usize {
    (position % RING_BYTES as u64) as usize
}

impl Ring {
    /// `None` if there is no memory for the ring.
    pub fn keep(&mut self, text: &[u8]) -> Option<Kept> {
        self.bytes.try_reserve_exact(RING_BYTES - self.bytes.len()).ok()?;
        let (head, rest) = text.split_at(text.len().min(END_BYTES));
        let (middle, tail) = rest.split_at(rest.len().saturating_sub(END_BYTES));
        let size = head.len() + tail.len();
        // No text wraps round the ring's end.
        if place(self.written) + size > RING_BYTES {
            self.written = self.written.next_multiple_of(RING_BYTES as u64);
        }
        let at = place(self.written);
        if at == self.bytes.len() {
            self.bytes.extend_from_slice(head);
            self.bytes.extend_from_slice(tail);
        } else {
            self.bytes.resize(self.bytes.len().max(at + size), 0);
            self.bytes[at..][..head.len()].copy_from_slice(head);
            self.bytes[at + head.len()..][..tail.len()].copy_from_slice(tail);
        }
        let middle = if middle.is_empty() {
            0
        } else {
            foldhash::fast::FixedState::default().hash_one(middle)
        };
        let kept = Kept { start: self.written, bytes: text.len(), middle };
        self.written += size as u64;
        Some(kept)
    }

    fn text(&self, kept: Kept) -> Option<&[u8]> {
        (self.written - kept.start <= RING_BYTES as u64)
            .then(|| &self.bytes[place(kept.start)..][..kept.size()])
    }

    /// Whether two long texts differ, but only in the part that was left out.
    pub fn differ_in_middle(&self, old: Kept, new: Kept) -> bool {
        !old.has_same_middle(new) && self.text(old).is_some_and(|old| Some(old) == self.text(new))
    }

    /// `None` if `old` has been overwritten.
    pub fn difference(&self, old: Kept, new: Kept) -> Option<Difference> {
        let unseen = |from: Kept, to: Kept| to.bytes.saturating_sub(from.bytes);
        let (removed, added) = (unseen(new, old), unseen(old, new));
        let (before, after) = (self.text(old)?, self.text(new)?);
        if old.bytes.min(new.bytes) > 2 * END_BYTES && removed + added < END_BYTES / 2 {
            let [(old_head, old_tail), (new_head, new_tail)] =
                [before, after].map(|kept| kept.split_at(END_BYTES));
            // A change of length at one end shifts text between that end and the middle, which is no change.
            match (old_head == new_head, old_tail == new_tail) {
                (false, true) => {
                    return Some(Difference::between(
                        &old_head[..END_BYTES - added],
                        &new_head[..END_BYTES - removed],
                    ));
                }
                (true, false) => {
                    return Some(Difference::between(&old_tail[added..], &new_tail[removed..]));
                }
                (true, true) => return Some(Difference { removed, added, shape: Shape::Edit }),
                (false, false) => {}
            }
        }
        let seen = Difference::between(before, after);
        // The kept end of a long text slides when the text grows.
        let is_cut = new.size() < new.bytes && removed + added > 0;
        let shape = match added {
            _ if !is_cut => seen.shape,
            1.. if seen.added <= added => Shape::Growth,
            _ => Shape::Edit,
        };
        Some(Difference { removed: seen.removed.max(removed), added: seen.added.max(added), shape })
    }
}
