//! What each stack held as the run went on.
//!
//! The run is measured in blocks made, so the figures are the same each time, and neither waiting
//! nor tearing down is part of it.

use crate::profile::Rise;

/// There are between half this many and this many equal steps, however long the run.
const STEPS: usize = 32;
/// A profile is spared the histories of stacks that hold less.
const MIN_SAVED_BYTES: u64 = 32_000;

/// How far the run has come.
#[derive(Default)]
pub struct Progress(u64);

impl Progress {
    /// A large block counts for more, but not so much that one final result hides a leak.
    #[inline(always)]
    pub fn advance(&mut self, size: u64) {
        self.0 += size.clamp(16, 1024);
    }

    /// Each step is 2 to the power of this.
    fn scale(&self) -> u32 {
        (self.0 / STEPS as u64).checked_ilog2().map_or(0, |log| log + 1)
    }
}

/// One stack's level at the start of each step. It is brought up to date only when it changes.
#[derive(Clone, Copy, Default)]
pub struct Trend {
    levels: [f32; STEPS],
    filled: usize,
    scale: u32,
    blocks: f32,
    most_blocks: f32,
}

impl Trend {
    /// To be called before `level` changes, by as many `blocks`.
    pub fn note(&mut self, level: u64, blocks: f32, progress: &Progress) {
        for _ in self.scale..progress.scale() {
            self.filled = self.filled.div_ceil(2);
            (0..self.filled).for_each(|step| self.levels[step] = self.levels[2 * step]);
        }
        let filled = (progress.0 >> progress.scale()) as usize + 1;
        self.levels[self.filled.min(filled)..filled].fill(level as f32);
        (self.filled, self.scale) = (filled, progress.scale());
        self.blocks += blocks;
        self.most_blocks = self.most_blocks.max(self.blocks);
    }

    pub fn rise(mut self, level: u64, progress: &Progress) -> Option<Box<Rise>> {
        self.note(level, 0.0, progress);
        let held = std::array::from_fn(|eighth| {
            let step = (self.filled - 1) as f32 * (eighth + 1) as f32 / 8.0;
            let [before, after] =
                [step.floor(), step.ceil()].map(|step| self.levels[step as usize]);
            (before + (after - before) * step.fract()) as u64
        });
        let is_large = held.iter().any(|&bytes| bytes >= MIN_SAVED_BYTES);
        is_large.then(|| Box::new(Rise { held, blocks: self.most_blocks as u64 }))
    }
}
