//! What each stack held as the run went on.
//!
//! The run is measured in blocks made, so the figures are the same each time, and neither waiting
//! nor tearing down is part of it.

use crate::profile::Rise;

/// There are between half this many and this many equal steps, however long the run.
const STEPS: usize = 32;
/// At first, each step is 2 to the power of this.
const FIRST_SCALE: u32 = 14;
/// A profile is spared the histories of stacks that hold less.
const MIN_SAVED_BYTES: u64 = 32_000;

/// How far a block takes the run. A large one counts for more, but not so much that one final
/// result hides a leak.
#[inline(always)]
pub fn progress_of(size: u64) -> u64 {
    size.clamp(16, 1024)
}

fn scale(progress: u64) -> u32 {
    (progress / STEPS as u64).checked_ilog2().map_or(0, |log| log + 1).max(FIRST_SCALE)
}

/// Where the step after that of `progress` starts.
pub fn next_step(progress: u64) -> u64 {
    ((progress >> scale(progress)) + 1) << scale(progress)
}

/// One stack's level at the start of each step.
#[derive(Clone, Copy, Default)]
pub struct Trend {
    levels: [f32; STEPS],
    /// The level when it was last noted.
    last: f32,
    blocks: f32,
    most_blocks: f32,
    /// What survived the last collection, by the eighth of the run in which it was made.
    pub survivors: [u64; 8],
}

impl Trend {
    pub fn count_blocks(&mut self, change: f32) {
        self.blocks += change;
        self.most_blocks = self.most_blocks.max(self.blocks);
    }

    /// The run has gone on from where levels were last noted, and the stack now holds `level`. Steps
    /// in between get levels on a straight line.
    pub fn note(&mut self, level: u64, run: &std::ops::Range<u64>) {
        let scale = scale(run.end);
        for _ in self::scale(run.start)..scale {
            (0..STEPS / 2).for_each(|step| self.levels[step] = self.levels[2 * step]);
        }
        for step in (run.start >> scale) + 1..=run.end >> scale {
            let part = ((step << scale) - run.start) as f32 / (run.end - run.start) as f32;
            self.levels[step as usize] = self.last + (level as f32 - self.last) * part;
        }
        self.last = level as f32;
    }

    /// Its history under a tracing collector, which may tell only once what is held.
    pub fn rise_of_survivors(&self) -> Option<Box<Rise>> {
        let held: [u64; 8] = std::array::from_fn(|eighth| self.survivors[..=eighth].iter().sum());
        (held[7] >= MIN_SAVED_BYTES)
            .then(|| Box::new(Rise { held, blocks: self.most_blocks as u64, of_survivors: true }))
    }

    /// Its history, if the `run` ends with the stack holding `level`.
    pub fn rise(mut self, level: u64, run: &std::ops::Range<u64>) -> Option<Box<Rise>> {
        self.note(level, run);
        let steps = run.end as f32 / (1u64 << scale(run.end)) as f32;
        let at = |step: f32| {
            if step >= steps { self.last } else { self.levels[(step as usize).min(STEPS - 1)] }
        };
        let held = std::array::from_fn(|eighth| {
            let step = steps * (eighth + 1) as f32 / 8.0;
            let (before, after) = (at(step.floor()), at(step.floor() + 1.0));
            if eighth == 7 { level } else { (before + (after - before) * step.fract()) as u64 }
        });
        let is_large = held.iter().any(|&bytes| bytes >= MIN_SAVED_BYTES);
        is_large
            .then(|| Box::new(Rise { held, blocks: self.most_blocks as u64, of_survivors: false }))
    }
}
