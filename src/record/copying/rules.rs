//! When a line has copied too much. It is charged when it makes generation after generation of one
//! family, or takes from one generation again and again and gets nothing new.

use super::descent::Step;
use crate::profile::{Cause, CopyRow, Shape};
use crate::record::stacks::tree::{Line, Tree};
use crate::record::storage::arena::{Table, entries_in};
use std::hash::BuildHasher;

/// A line must copy its longest string this many times over, within one family.
const MIN_COPIES: u64 = 32;
/// The same where the size hardly changes, as it does not in a fixed series of passes over a text.
const MIN_STEADY_COPIES: u64 = 80;

#[derive(Clone, Copy, Default)]
struct Copied {
    accumulators: u64,
    copies: u64,
    bytes: u64,
    new_bytes: u64,
    longest: u64,
}

/// The least and the most bytes of some strings.
#[derive(Clone, Copy, Default)]
struct Sizes(Option<[u64; 2]>);

impl Sizes {
    fn add(&mut self, bytes: u64) {
        self.0 = Some(self.0.map_or([bytes; 2], |[low, high]| [low.min(bytes), high.max(bytes)]));
    }

    fn vary(self) -> bool {
        self.0.is_some_and(|[low, high]| high >= low + low / 2)
    }
}

/// The steps that one line took in one family.
#[derive(Clone, Copy, Default)]
struct Run {
    last_used: u64,
    /// The latest that it made, and the latest that it took a piece from.
    generations: [u64; 2],
    sizes: Sizes,
    window_sizes: Sizes,
    longest: u64,
    /// The last string's likeness, and its whole hash if the one before was like it.
    last: (u64, u64),
    /// Copies and bytes that are not yet charged to the line, by shape.
    uncharged: [[u64; 3]; Shape::ALL.len()],
    is_charged: bool,
}

impl Run {
    /// Strings made from one parent are siblings. One that differs from the last is a product, as a
    /// page is of its template. One that is the same, or is all its parent's, is not.
    fn shape(&mut self, step: &Step, content: &[u8]) -> Option<Shape> {
        let latest = &mut self.generations[usize::from(step.shape == Shape::Pieces)];
        let is_sibling = step.generation <= *latest;
        *latest = step.generation.max(*latest);
        if step.shape == Shape::Pieces {
            // Taking each new text apart once is no repeat.
            if !is_sibling {
                self.uncharged[Shape::Pieces as usize] = [0; 3];
            }
            return Some(Shape::Pieces);
        }
        if !is_sibling {
            self.sizes.add(step.bytes);
            if step.shape == Shape::Window {
                self.window_sizes.add(step.bytes);
            }
            // What drops less than it adds is no window.
            let grows = step.shape == Shape::Window && self.window_sizes.vary();
            return Some(if grows { Shape::Edit } else { step.shape });
        }
        let is_alike = step.new_bytes > 0 && step.likeness == self.last.0;
        let hash = is_alike.then(|| foldhash::fast::FixedState::default().hash_one(content));
        let last = std::mem::replace(&mut self.last, (step.likeness, hash.unwrap_or(0)));
        (step.new_bytes == 0 || hash == Some(last.1)).then_some(Shape::Repeat)
    }

    fn has_copied_too_much(&self) -> bool {
        let copied: u64 = self.uncharged.iter().map(|[_, bytes, _]| bytes).sum();
        copied / if self.sizes.vary() { MIN_COPIES } else { MIN_STEADY_COPIES } >= self.longest
    }
}

/// One runtime's.
#[derive(Default)]
pub struct Runs {
    runs: Table<(u64, Line, Cause), Run, { usize::MAX }>,
    steps: u64,
    /// The line that built the first long rope after the last flatten.
    pub builder: Option<Line>,
}

impl Runs {
    /// Judges a step that `line` took, keeping at most `limit` runs. Returns whether the line has
    /// taken others before it.
    pub fn judge(
        &mut self,
        (step, content): (Step, &[u8]),
        (line, cause): (Line, Cause),
        limit: usize,
        charges: &mut Charges,
    ) -> bool {
        self.steps += 1;
        if self.runs.len() >= limit {
            let oldest_kept = self.steps.saturating_sub(limit as u64 / 2);
            self.runs.retain(|run| run.last_used >= oldest_kept);
        }
        let built_at = self.builder.take_if(|_| cause == Cause::Flatten);
        let Some(run) = self.runs.slot((step.family, line, cause), Run::default) else {
            return false;
        };
        let is_first = std::mem::replace(&mut run.last_used, self.steps) == 0;
        let Some(shape) = run.shape(&step, content) else { return false };
        let is_piece = shape == Shape::Pieces;
        run.longest = run.longest.max(if is_piece { step.parent_bytes } else { step.bytes });
        let new_bytes = match shape {
            _ if is_first => step.parent_bytes.max(step.bytes),
            Shape::Repeat => 0,
            _ => step.new_bytes,
        };
        let uncharged = run.uncharged[shape as usize].iter_mut();
        uncharged.zip([step.copies, step.bytes, new_bytes]).for_each(|(sum, more)| *sum += more);

        let mut accumulators = u64::from(!run.is_charged);
        run.is_charged = run.is_charged || run.has_copied_too_much();
        let due = Shape::ALL.into_iter().zip(&mut run.uncharged);
        for (shape, uncharged) in due.filter(|(_, [copies, ..])| run.is_charged && *copies > 0) {
            let [copies, bytes, new_bytes] = std::mem::take(uncharged);
            if let Some(row) = charges.0.slot((line, built_at, cause, shape), Copied::default) {
                row.accumulators += std::mem::take(&mut accumulators);
                row.copies += copies;
                row.bytes += bytes;
                row.new_bytes += new_bytes;
                row.longest = row.longest.max(run.longest);
            }
        }
        !is_first
    }
}

/// What lines have been charged on one thread.
#[derive(Default)]
pub struct Charges(Table<(Line, Option<Line>, Cause, Shape), Copied, { entries_in(11) }>);

impl Charges {
    pub fn rows(&self, tree: &Tree) -> Vec<CopyRow> {
        let rows = self.0.iter().map(|(&(line, built_at, cause, shape), copied)| {
            let (site, builtin) = tree.describe(line);
            let built_at = built_at.map(|line| tree.describe(line).0).unwrap_or_default();
            let Copied { accumulators, copies, bytes, new_bytes, longest: longest_bytes } = *copied;
            CopyRow {
                site,
                built_at,
                builtin,
                cause,
                shape,
                accumulators,
                copies,
                bytes,
                new_bytes,
                longest_bytes,
            }
        });
        rows.collect()
    }
}
