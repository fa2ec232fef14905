//! The tree of stacks, summed by line and by function.

use super::{Cause, Node, Site, Sites, Weight};
use crate::sort::{sort_by, sort_by_key};
use hashbrown::HashMap;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

/// The strings of one line or one function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SiteTotals {
    /// The line, or the function with the line on which it starts.
    #[serde(flatten)]
    pub site: Site,
    /// What it made itself. For a line, that includes the builtins that it called.
    #[serde(rename = "self")]
    pub own: Weight,
    /// What it and all that it called made. Recursion counts once.
    pub total: Weight,
    /// How a line made its own strings, by falling bytes.
    pub makers: Vec<(Maker, Weight)>,
}

impl SiteTotals {
    /// The part of a line's own figures that has one cause.
    pub fn made_by(&self, cause: Cause) -> Weight {
        let mut sum = Weight::default();
        self.makers.iter().filter(|(maker, _)| maker.cause == cause).for_each(|part| sum += part.1);
        sum
    }
}

/// One way in which a line makes strings.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Maker {
    /// The builtin that the line called. Empty if there is none.
    pub builtin: String,
    /// Why the strings were made.
    pub cause: Cause,
}

impl fmt::Display for Maker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.builtin.trim_start_matches(Site::CAUSE), self.cause) {
            ("", Cause::Leaf) => f.write_str("concat into a rope"),
            ("", cause) => f.write_str(cause.name()),
            (builtin, Cause::Other | Cause::Slice) => f.write_str(builtin),
            (builtin, cause) if builtin == cause.name() => f.write_str(builtin),
            (builtin, cause) => write!(f, "{} in {builtin}", cause.name()),
        }
    }
}

impl Sites {
    /// Every place in a script, by falling own bytes, made or converted. Strings that no line made are under a stand-in.
    pub fn lines(&self) -> Vec<SiteTotals> {
        let mut lines: Vec<_> = self
            .frames
            .iter()
            .map(|site| SiteTotals { site: site.clone(), ..SiteTotals::default() })
            .collect();
        let mut makers: BTreeMap<(usize, Option<usize>, Cause), Weight> = BTreeMap::new();
        for sample in &self.samples {
            let (stack, builtin) = self.line_of(sample.stack);
            let line = self.frame_of(stack);
            lines[line].own += sample.weight;
            if sample.weight.made_anything() {
                *makers.entry((line, builtin, sample.cause)).or_default() += sample.weight;
            }
        }
        for ((line, builtin, cause), weight) in makers {
            let builtin =
                builtin.map(|frame| self.frames[frame].function.clone()).unwrap_or_default();
            match &mut lines[line].makers {
                // Most lines have one, and `push` would make room for four.
                none if none.is_empty() => *none = vec![(Maker { builtin, cause }, weight)],
                some => some.push((Maker { builtin, cause }, weight)),
            }
        }
        for line in &mut lines {
            sort_by(&mut line.makers, |(a, x), (b, y)| (size(y), a).cmp(&(size(x), b)));
        }
        self.add_totals(&mut lines, |frame| frame);
        lines.retain(|line| line.site.is_script() || line.own != Weight::default());
        sorted(lines)
    }

    /// The strings of each cause, by its name. That is the engine's own if it gave one, and `builtin`
    /// for the other results of builtins. Estimates, as lines are.
    pub fn causes(&self) -> BTreeMap<&str, Weight> {
        let mut causes = BTreeMap::<_, Weight>::new();
        for sample in self.samples.iter().filter(|sample| sample.weight.strings > 0) {
            let innermost = &self.frames[self.frame_of(sample.stack)];
            let name = match innermost.function.strip_prefix(Site::CAUSE) {
                Some(name) if !innermost.is_script() => name,
                _ if sample.cause == Cause::Other && self.line_of(sample.stack).1.is_some() => {
                    "builtin"
                }
                _ => sample.cause.name(),
            };
            *causes.entry(name).or_default() += sample.weight.without_time();
        }
        causes
    }

    /// Every function and builtin, by falling own bytes.
    pub fn functions(&self) -> Vec<SiteTotals> {
        let mut functions = Vec::new();
        let mut ids = HashMap::new();
        let function_of: Vec<usize> = (self.frames.iter())
            .map(|frame| {
                let start = (frame.function_line, frame.function_column);
                *ids.entry((&frame.file, &frame.function, start)).or_insert_with(|| {
                    let site = frame.function_start();
                    functions.push(SiteTotals { site, ..SiteTotals::default() });
                    functions.len() - 1
                })
            })
            .collect();
        for sample in &self.samples {
            functions[function_of[self.stacks[sample.stack as usize].1 as usize]].own +=
                sample.weight;
        }
        self.add_totals(&mut functions, |frame| function_of[frame]);
        sorted(functions)
    }

    /// Adds each stack to the row of its frame, unless one of its callers has the same row.
    fn add_totals(&self, rows: &mut [SiteTotals], row_of: impl Fn(usize) -> usize) {
        let mut active = vec![0u32; rows.len()];
        let mut callers: Vec<(u32, usize)> = Vec::new();
        for ((&Node(caller, frame), weight), stack) in
            self.stacks.iter().zip(self.subtree_weights()).zip(0..)
        {
            while let Some((_, row)) = callers.pop_if(|(open, _)| Some(*open) != caller) {
                active[row] -= 1;
            }
            let row = row_of(frame as usize);
            if active[row] == 0 {
                rows[row].total += weight;
            }
            active[row] += 1;
            callers.push((stack, row));
        }
    }
}

/// Ties keep the order of the frames.
fn sorted(mut rows: Vec<SiteTotals>) -> Vec<SiteTotals> {
    sort_by_key(&mut rows, |row| Reverse((size(&row.own), row.total.bytes)));
    rows
}

/// What rows are ranked by.
fn size(weight: &Weight) -> [u64; 3] {
    [weight.bytes.saturating_add(weight.converted_bytes), weight.strings, weight.rope_nodes]
}

impl super::Profile {
    /// The [`lines`](Sites::lines) of its sites. Each stack's peak is the highest in any runtime, so
    /// their sums are held to the highest that any runtime had.
    pub fn lines(&self) -> Vec<SiteTotals> {
        let (mut lines, peak) =
            (self.sites.lines(), self.live.as_ref().map_or(0, |live| live.peak_bytes));
        for weight in lines.iter_mut().flat_map(|line| [&mut line.own, &mut line.total]) {
            weight.peak_bytes = weight.peak_bytes.min(peak);
            weight.peak_chars = weight.peak_chars.min(peak);
        }
        lines
    }
}
