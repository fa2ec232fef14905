//! Strings by the script stack that made them.

use super::is_zero;
use serde::{Deserialize, Serialize};
use std::fmt;

/// What a string adds to the sampling clock besides its bytes, so that empty ones can be chosen too.
pub const STRING_COST: u64 = 16;

/// A line of a script, a builtin, or a stand-in such as `(other)`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Site {
    /// The script's file. Empty for a builtin or a stand-in.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The function.
    pub function: String,
    /// The line on which the function starts.
    pub function_line: u32,
}

impl Site {
    /// Stands for the empty stack: start-up, parsing and the host's own calls.
    pub const ENGINE: &str = "(engine)";
    /// Stands for frames that a table had no room for.
    pub const OTHER: &str = "(other)";
    /// Stands for the outer frames of a very deep stack.
    pub const DEEPER: &str = "(deeper frames)";
    /// Stands for the last few strings, if no sample was taken among them.
    pub const UNSAMPLED: &str = "(not sampled)";

    /// A builtin or a stand-in.
    pub fn named(function: &str) -> Self {
        Self { function: function.into(), ..Self::default() }
    }

    /// Whether this is a line of a script.
    pub fn is_script(&self) -> bool {
        !self.file.is_empty()
    }

    /// The [`location`](Self::location), with the function too if the file is one like `<input>`,
    /// which all code from `eval` shares.
    pub fn label(&self) -> String {
        if self.file.starts_with('<') { self.to_string() } else { self.location() }
    }

    /// `file:line`, or the name if there is no file.
    pub fn location(&self) -> String {
        if self.is_script() {
            format!("{}:{}", self.file, self.line)
        } else {
            self.function.clone()
        }
    }
}

/// `function (file:line)`
impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.function)?;
        if self.is_script() { write!(f, " ({})", self.location()) } else { Ok(()) }
    }
}

/// Why a string was made.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    /// A concatenation copied its operands.
    Concat,
    /// A rope was flattened.
    Flatten,
    /// Anything else.
    #[default]
    Other,
}

impl Cause {
    /// The name in the profile file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Concat => "concat",
            Self::Flatten => "flatten",
            Self::Other => "other",
        }
    }
}

/// A stack, as its caller's index in [`Sites::stacks`] and its innermost frame's in
/// [`Sites::frames`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Node(pub Option<u32>, pub u32);

/// The strings of a stack or a site. The figures are exact where the variances are 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Weight {
    /// New strings.
    pub strings: u64,
    /// Their bytes.
    pub bytes: u64,
    /// The sampling variance of `strings`.
    #[serde(skip_serializing_if = "is_zero")]
    pub strings_variance: u64,
    /// The sampling variance of `bytes`.
    #[serde(skip_serializing_if = "is_zero")]
    pub bytes_variance: u64,
    /// Bytes alive at the peak. Merging takes the highest.
    #[serde(skip_serializing_if = "is_zero")]
    pub peak_bytes: u64,
    /// Bytes alive when the script ended.
    #[serde(skip_serializing_if = "is_zero")]
    pub end_bytes: u64,
}

impl std::ops::AddAssign for Weight {
    /// Adds another part of the same run, whose peak is the same moment.
    fn add_assign(&mut self, other: Self) {
        let peak_bytes = self.peak_bytes.saturating_add(other.peak_bytes);
        super::Row::add(self, &other);
        self.peak_bytes = peak_bytes;
    }
}

/// The strings that one stack made for one reason.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sample {
    /// An index in [`Sites::stacks`].
    pub stack: u32,
    /// Why they were made.
    pub cause: Cause,
    /// How many, and how large.
    pub weight: Weight,
}

/// The tree of stacks. The samples add up to the profile's totals.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sites {
    /// Each frame once, sorted.
    pub frames: Vec<Site>,
    /// Each stack once, depth first: a stack is followed by all that it called.
    pub stacks: Vec<Node>,
    /// The strings of each stack itself.
    pub samples: Vec<Sample>,
}

impl Sites {
    /// The indices in `frames` of a stack's frames, innermost first.
    pub fn path(&self, stack: u32) -> impl Iterator<Item = usize> + '_ {
        let node = |index: u32| self.stacks[index as usize];
        std::iter::successors(Some(node(stack)), move |inner| inner.0.map(node))
            .map(|node| node.1 as usize)
    }

    /// Whether any figure is an estimate.
    pub fn is_sampled(&self) -> bool {
        let is_estimate = |w: Weight| w.strings_variance > 0 || w.bytes_variance > 0;
        self.samples.iter().any(|sample| is_estimate(sample.weight))
            || self.frames.contains(&Site::named(Site::UNSAMPLED))
    }

    /// For each stack, its own strings and those of all that it called.
    pub fn subtree_weights(&self) -> Vec<Weight> {
        let mut weights = vec![Weight::default(); self.stacks.len()];
        for sample in &self.samples {
            weights[sample.stack as usize] += sample.weight;
        }
        for (index, node) in self.stacks.iter().enumerate().rev() {
            if let Some(caller) = node.0 {
                let weight = weights[index];
                weights[caller as usize] += weight;
            }
        }
        weights
    }

    pub(super) fn is_canonical(&self) -> bool {
        let mut open: Vec<(u32, u32)> = Vec::new();
        let depth_first = self.stacks.iter().zip(0..).all(|(&Node(caller, frame), stack)| {
            let mut sibling = None;
            while let Some((_, frame)) = open.pop_if(|(open, _)| Some(*open) != caller) {
                sibling = Some(frame);
            }
            let has_caller = open.is_empty() == caller.is_none();
            open.push((stack, frame));
            has_caller && sibling < Some(frame)
        });
        depth_first
            && self.frames.is_sorted_by(|a, b| a < b)
            && self.samples.is_sorted_by(|a, b| (a.stack, a.cause) < (b.stack, b.cause))
    }

    /// Puts the rows in their fixed order and drops the stacks and frames that no sample uses.
    /// Callers must come before the stacks that they call.
    pub(super) fn into_canonical(mut self) -> Self {
        let mut used_stacks = vec![false; self.stacks.len()];
        let mut used_frames = vec![false; self.frames.len()];
        self.samples.iter().for_each(|sample| used_stacks[sample.stack as usize] = true);
        for (index, &Node(caller, frame)) in self.stacks.iter().enumerate().rev() {
            if used_stacks[index] {
                used_frames[frame as usize] = true;
                caller.into_iter().for_each(|caller| used_stacks[caller as usize] = true);
            }
        }

        let mut frame_ids = vec![0; self.frames.len()];
        let mut frames: Vec<_> =
            self.frames.into_iter().zip(0..).filter(|&(_, old)| used_frames[old]).collect();
        frames.sort_unstable();
        frames.iter().zip(0..).for_each(|(&(_, old), new)| frame_ids[old] = new);

        let mut by_caller: Vec<(Option<u32>, u32, u32)> = (self.stacks.iter().zip(0..))
            .filter(|&(_, old)| used_stacks[old as usize])
            .map(|(&Node(caller, frame), old)| (caller, frame_ids[frame as usize], old))
            .collect();
        by_caller.sort_unstable();
        let callees = |caller| {
            let start = by_caller.partition_point(|node| node.0 < caller);
            by_caller[start..].iter().take_while(move |node| node.0 == caller)
        };
        let mut stack_ids = vec![0; self.stacks.len()];
        let mut stacks = Vec::with_capacity(by_caller.len());
        let mut pending = vec![callees(None)];
        while let Some(siblings) = pending.last_mut() {
            let Some(&(caller, frame, old)) = siblings.next() else {
                pending.pop();
                continue;
            };
            stack_ids[old as usize] = stacks.len() as u32;
            stacks.push(Node(caller.map(|caller| stack_ids[caller as usize]), frame));
            pending.push(callees(Some(old)));
        }

        self.samples.iter_mut().for_each(|sample| sample.stack = stack_ids[sample.stack as usize]);
        self.samples.sort_unstable_by_key(|sample| (sample.stack, sample.cause));
        Self {
            frames: frames.into_iter().map(|(frame, _)| frame).collect(),
            stacks,
            samples: self.samples,
        }
    }
}

/// A line that made string after string, each mostly a copy of the one before. Exact.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CopyRow {
    /// The line.
    pub site: Site,
    /// The builtin that it called, if any.
    pub builtin: String,
    /// Why the copies were made.
    pub cause: Cause,
    /// How many strings were copied on in this way. A loop that restarts has one per round.
    pub accumulators: u64,
    /// The copies.
    pub copies: u64,
    /// Their bytes.
    pub bytes: u64,
    /// The bytes of the longest.
    pub longest_bytes: u64,
}
