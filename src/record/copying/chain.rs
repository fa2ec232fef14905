//! When a line has copied too much, and what it is then charged with.

use crate::profile::{Cause, CopyRow, Shape};
use crate::record::stacks::tree::{Line, Tree};
use crate::record::storage::arena::{Table, entries_in};

/// A chain must copy its longest text this many times over.
const MIN_COPIES: u64 = 32;
/// The same where the size hardly changes, as it does not in a fixed series of passes over a text.
const MIN_STEADY_COPIES: u64 = 80;
/// One sample may stand for many copies, but a few samples may agree by chance.
const MIN_STEPS: u32 = 8;
/// Where two texts take turns, every other sample is the same as the one before by chance.
const MIN_SAME_STEPS: u32 = 16;
/// No chain of so many samples comes about by chance.
const SURE_STEPS: u64 = 64;

/// Some copies of one shape.
#[derive(Clone, Copy, Default)]
pub struct Copied {
    /// The strings that were seen. A sample stands for several copies.
    pub steps: u64,
    pub copies: u64,
    pub bytes: u64,
    /// Those that the text before did not have.
    pub new_bytes: u64,
    /// The longest text that they were of.
    pub longest: u64,
}

impl Copied {
    fn add(&mut self, more: Self) {
        self.steps += more.steps;
        self.copies = self.copies.saturating_add(more.copies);
        self.bytes = self.bytes.saturating_add(more.bytes);
        self.new_bytes = self.new_bytes.saturating_add(more.new_bytes);
        self.longest = self.longest.max(more.longest);
    }
}

/// Copies in a row, each of which follows from the one before.
#[derive(Clone, Copy, Default)]
pub struct Chain {
    steps: u32,
    shortest: Option<u64>,
    longest: u64,
    /// By shape.
    uncharged: [Copied; Shape::ALL.len()],
    pub is_charged: bool,
}

impl Chain {
    /// Adds a step, and returns whether the chain has copied too much. From then on each step is
    /// passed to `charge`, which is also told if it is the chain's first.
    pub fn add(
        &mut self,
        shape: Shape,
        mut step: Copied,
        mut charge: impl FnMut(Shape, Copied, bool),
    ) -> bool {
        if self.steps == 0 {
            step.new_bytes = step.longest;
        }
        self.steps = self.steps.saturating_add(1);
        self.longest = self.longest.max(step.longest);
        let shortest = *self.shortest.insert(self.shortest.unwrap_or(u64::MAX).min(step.longest));
        self.uncharged[shape as usize].add(step);

        let needed =
            if self.longest >= shortest + shortest / 2 { MIN_COPIES } else { MIN_STEADY_COPIES };
        let copied = crate::profile::sum(self.uncharged.iter().map(|copied| copied.bytes));
        let mut is_first = !self.is_charged;
        let min_steps = if shape == Shape::Repeat { MIN_SAME_STEPS } else { MIN_STEPS };
        self.is_charged |= self.steps >= min_steps && copied / needed >= self.longest;
        let due = Shape::ALL.into_iter().zip(&mut self.uncharged);
        for (shape, copied) in due.filter(|(_, copied)| self.is_charged && copied.copies > 0) {
            charge(shape, std::mem::take(copied), std::mem::take(&mut is_first));
        }
        self.is_charged
    }
}

/// Who is charged: a line, the line that built the ropes which it flattened, and how it copied.
pub type Debtor = (Line, Option<Line>, Cause, Shape);

/// How a line's chains have fared.
#[derive(Default)]
struct Tally {
    charged_chains: u64,
    charged_steps: u64,
    /// The samples that broke a chain.
    breaks: u64,
}

impl Tally {
    /// Samples of texts that take turns break most chains soon, but let one grow now and then.
    fn may_be_chance(&self) -> bool {
        self.charged_steps < (2 * self.breaks).min(SURE_STEPS * self.charged_chains)
    }
}

/// What lines have been charged on one thread, and for how many chains.
#[derive(Default)]
pub struct Charges {
    debts: Table<Debtor, (Copied, u64), { entries_in(11) }>,
    tallies: Table<Line, Tally, { entries_in(11) }>,
}

impl Charges {
    pub fn add(&mut self, debtor: Debtor, more: Copied, starts_chain: bool) {
        if let Some((copied, chains)) = self.debts.slot(debtor, Default::default) {
            copied.add(more);
            *chains += u64::from(starts_chain);
        }
        if let Some(tally) = self.tallies.slot(debtor.0, Tally::default) {
            tally.charged_chains += u64::from(starts_chain);
            tally.charged_steps += more.steps;
        }
    }

    pub fn count_broken_by_sample(&mut self, line: Line) {
        if let Some(tally) = self.tallies.slot(line, Tally::default) {
            tally.breaks += 1;
        }
    }

    pub fn rows(&self, tree: &Tree) -> Vec<CopyRow> {
        let is_sure = |line| !self.tallies.get(line).is_some_and(Tally::may_be_chance);
        let debts = self.debts.iter().filter(|(debtor, _)| is_sure(&debtor.0));
        let rows = debts.map(|(&(line, built_at, cause, shape), &(copied, accumulators))| {
            let (site, builtin) = tree.describe(line);
            let built_at = built_at.map(|line| tree.describe(line).0).unwrap_or_default();
            let Copied { copies, bytes, new_bytes, longest: longest_bytes, .. } = copied;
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
