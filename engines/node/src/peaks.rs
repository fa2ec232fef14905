//! When to have V8 collect, so that a peak of strings is seen.
//!
//! Only what survives a full collection is known to be held, and V8 may make none while strings pile up
//! and go again. Each limit here rises by half when it is passed, so all the collections together cost a
//! few times what the last one does.

/// The least that is worth a collection, and the least that is worth a heap snapshot.
const FIRST_LIMIT: [u64; 2] = [8_000_000, 2_000_000];
/// Without snapshots, strings must be this part of the heap. A collection costs by the whole heap.
const PART_OF_HEAP: u64 = 3;

pub struct Peaks {
    takes_snapshots: bool,
    /// For the strings that have outlived a collection of the young objects.
    settled: u64,
    /// For all that have not been freed. A short script may never fill the space for young objects.
    unsettled: u64,
    /// For the strings that have outlived a full collection.
    survived: u64,
    is_due: bool,
}

/// Whether `level` has passed the `limit`, which then rises.
fn passes(level: u64, limit: &mut u64) -> bool {
    let has_passed = level >= *limit;
    if has_passed {
        *limit = level + level / 2;
    }
    has_passed
}

impl Peaks {
    pub fn new(takes_snapshots: bool) -> Self {
        let first = FIRST_LIMIT[usize::from(takes_snapshots)];
        Self { takes_snapshots, settled: first, unsettled: first, survived: first, is_due: false }
    }

    /// This and the next return whether a collection has just become due.
    pub fn sampled(&mut self, level: u64) -> bool {
        self.takes_snapshots && passes(level, &mut self.unsettled) && self.make_due()
    }

    pub fn collected(&mut self, level: u64, heap: u64, is_full: bool) -> bool {
        let matters = self.takes_snapshots || level >= heap / PART_OF_HEAP;
        matters
            && passes(level, &mut self.settled)
            && (self.takes_snapshots || !is_full)
            && self.make_due()
    }

    fn make_due(&mut self) -> bool {
        !std::mem::replace(&mut self.is_due, true)
    }

    pub fn is_due(&self) -> bool {
        self.is_due
    }

    /// The collection has been made. Returns whether to take a snapshot of what it left.
    pub fn has_looked(&mut self, level: u64) -> bool {
        self.is_due = false;
        self.takes_snapshots && passes(level, &mut self.survived)
    }
}
