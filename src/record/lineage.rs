//! Finds quadratic copying by following which long string was copied from which.
//!
//! Sizes alone cannot tell an accumulator from unrelated documents of rising size; descent can. A
//! string descends from an earlier one if the engine says that half of it was copied from there, or
//! if a concatenation or a flatten produced it and it demonstrably contains that string. A line is
//! charged when it makes generation after generation of one family.

use super::arena::{Table, entries_in};
use super::detail::Made;
use super::sites::{Line, Sites};
use crate::profile::{Cause, CopyRow};
use std::collections::VecDeque;
use std::hash::BuildHasher;

/// Shorter strings are not followed unless the engine states a rope threshold of its own.
pub const DEFAULT_FLOOR: u64 = 1024;

/// A line must copy its longest string this many times over, within one family.
const MIN_COPIES: u64 = 32;
/// The same where the size hardly changes, as it does not in a fixed series of passes over a text.
const MIN_STEADY_COPIES: u64 = 80;

/// The long strings that are remembered, and so the accumulators that can take turns.
const REMEMBERED: usize = 256;
/// The newest of them, which are compared by content.
const COMPARED: usize = 16;
const RUN_SLOTS: usize = 1024;
/// The bytes at each place that stand for a string's content.
const PROBE: usize = 64;

/// A long string. Its address is only compared: the string may be gone.
#[derive(Clone, Copy)]
struct Ancestor {
    address: usize,
    bytes: usize,
    length: u64,
    /// Hashes of its start, of a place three quarters in, and of its end.
    probes: [u64; 3],
    family: u64,
    generation: u64,
    /// The work that had been done when it was made: see [`Made::work`].
    work: u64,
}

/// A string that descends from another.
#[derive(Clone, Copy)]
pub struct Step {
    family: u64,
    generation: u64,
    bytes: u64,
    keeps_an_end: bool,
}

/// The steps that one line took in one family.
#[derive(Clone, Copy, Default)]
struct Run {
    key: (u64, Line),
    generation: u64,
    steps: u64,
    ends_kept: u64,
    shortest: u64,
    longest: u64,
    /// Copies and bytes that are not yet charged to the line, by cause.
    uncharged: [(u64, u64); 3],
    quadratic: bool,
}

impl Run {
    fn is_quadratic(&self) -> bool {
        let copied: u64 = self.uncharged.iter().map(|&(_, bytes)| bytes).sum();
        if self.longest >= self.shortest + self.shortest / 2 {
            return copied / MIN_COPIES >= self.longest;
        }
        // A window that slides over a stream keeps neither end. It is linear.
        copied / MIN_STEADY_COPIES >= self.longest && self.ends_kept >= self.steps / 2
    }
}

#[derive(Default)]
pub struct Lineage {
    /// Oldest first.
    ancestors: VecDeque<Ancestor>,
    families: u64,
    runs: Vec<Run>,
    charged: Table<(Line, Cause), CopyRow, { entries_in(10) }>,
}

fn probe(bytes: &[u8], start: usize) -> u64 {
    let bytes = bytes.get(start..).unwrap_or_default();
    foldhash::fast::FixedState::default().hash_one(&bytes[..bytes.len().min(PROBE)])
}

/// Probes the part of `bytes` that a string of `size` bytes would fill.
fn probes(bytes: &[u8], size: usize) -> [u64; 3] {
    [0, size / 4 * 3, size.saturating_sub(PROBE)].map(|start| probe(bytes, start))
}

impl Lineage {
    /// Remembers a long string, and says whether it descends from an earlier one.
    pub fn observe(&mut self, made: &Made<'_>) -> Option<Step> {
        let content = made.chars?.bytes();
        let (address, bytes) = (content.as_ptr().addr(), content.len());
        let probes = probes(content, bytes);
        let step = self.parent(made, content).map(|parent| Step {
            family: parent.family,
            generation: parent.generation + 1,
            bytes: made.bytes,
            keeps_an_end: parent.probes[0] == probes[0] || parent.probes[2] == probes[2],
        });
        self.families += 1;
        let (family, generation) =
            step.map_or((self.families, 0), |step| (step.family, step.generation));

        // A string that lay where the new one lies has been freed.
        self.ancestors
            .retain(|old| old.address + old.bytes <= address || address + bytes <= old.address);
        if self.ancestors.len() == REMEMBERED {
            self.ancestors.pop_front();
        }
        self.ancestors.push_back(Ancestor {
            address,
            bytes,
            length: made.length,
            probes,
            family,
            generation,
            work: made.work,
        });
        step
    }

    fn parent(&self, made: &Made<'_>, content: &[u8]) -> Option<&Ancestor> {
        if let Some((source, _)) = made.source.filter(|&(_, units)| units >= made.length / 2) {
            return self
                .ancestors
                .iter()
                .rev()
                .find(|old| source.wrapping_sub(old.address) < old.bytes);
        }
        let mut shorter = (self.ancestors.iter().rev().take(COMPARED))
            .filter(|old| old.bytes < content.len() && old.length >= made.length / 2);
        let starts_with = |old: &Ancestor| old.probes[..2] == probes(content, old.bytes)[..2];
        let ends_with = |old: &Ancestor| {
            old.probes[1..] == probes(&content[content.len() - old.bytes..], old.bytes)[1..]
        };
        match (made.cause, made.operands) {
            (Cause::Concat, [left, right]) => shorter.find(|old| {
                (old.length == left && starts_with(old)) || (old.length == right && ends_with(old))
            }),
            // A rope that was built afresh took at least its own length in new work.
            (Cause::Flatten, _) => shorter.find(|old| {
                made.work.wrapping_sub(old.work).saturating_sub(made.bytes) < old.length / 2
                    && (starts_with(old) || ends_with(old))
            }),
            (Cause::Other, _) => None,
        }
    }

    pub fn charge(&mut self, step: Step, line: Line, cause: Cause) {
        self.runs.resize(RUN_SLOTS, Run::default());
        let key = (step.family, line);
        let run = &mut self.runs
            [foldhash::quality::FixedState::default().hash_one(key) as usize % RUN_SLOTS];
        if run.key != key {
            *run = Run { key, shortest: u64::MAX, ..Run::default() };
        }
        // Many strings made from one parent are siblings: nothing accumulates.
        if step.generation <= run.generation {
            return;
        }
        run.generation = step.generation;
        run.steps += 1;
        run.ends_kept += u64::from(step.keeps_an_end);
        run.shortest = run.shortest.min(step.bytes);
        run.longest = run.longest.max(step.bytes);
        let (copies, bytes) = &mut run.uncharged[cause as usize];
        *copies += 1;
        *bytes += step.bytes;

        let mut accumulators = u64::from(!run.quadratic);
        run.quadratic = run.quadratic || run.is_quadratic();
        if !run.quadratic {
            return;
        }
        for (cause, (copies, bytes)) in [Cause::Concat, Cause::Flatten, Cause::Other]
            .into_iter()
            .zip(std::mem::take(&mut run.uncharged))
        {
            if copies > 0
                && let Some(row) = self.charged.slot((line, cause), CopyRow::default)
            {
                row.accumulators += std::mem::take(&mut accumulators);
                row.copies += copies;
                row.bytes += bytes;
                row.longest_bytes = row.longest_bytes.max(run.longest);
            }
        }
    }

    pub fn rows(&self, sites: &Sites) -> Vec<CopyRow> {
        let row = |(&(line, cause), row): (&(Line, Cause), &CopyRow)| {
            let (site, builtin) = sites.describe(line);
            CopyRow { site, builtin, cause, ..*row }
        };
        self.charged.iter().map(row).collect()
    }
}
