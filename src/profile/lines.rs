//! The tree of stacks, summed by line and by function.

use super::{Cause, Line, Site, Sites, Weight, weight_of};
use crate::sort::sort_by_key;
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
        for line in self.by_line().lines() {
            let row = &mut lines[line.frame];
            (row.own, row.makers) = (weight_of(line.samples), line.makers());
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

    /// Adds each stack, with all that it called, to the row of its frame, unless one of its callers has the same row.
    fn add_totals(&self, rows: &mut [SiteTotals], row_of: impl Fn(usize) -> usize) {
        let mut samples = Vec::from_iter(&self.samples);
        sort_by_key(&mut samples, |sample| sample.stack);
        let mut samples = samples.into_iter().peekable();
        let mut active = vec![0u32; rows.len()];
        // The path to the present stack: each stack, its row, and its weight so far.
        let mut open: Vec<(u32, usize, Weight)> = Vec::new();
        // One step past the last stack closes all that are open.
        for (node, stack) in self.stacks.iter().map(Some).chain([None]).zip(0..) {
            let caller = node.and_then(|node| node.0);
            while let Some((_, row, weight)) = open.pop_if(|last| Some(last.0) != caller) {
                active[row] -= 1;
                if active[row] == 0 {
                    rows[row].total += weight;
                }
                if let Some((.., callers)) = open.last_mut() {
                    *callers += weight;
                }
            }
            if let Some(node) = node {
                let (row, mut own) = (row_of(node.1 as usize), Weight::default());
                while let Some(sample) = samples.next_if(|sample| sample.stack == stack) {
                    own += sample.weight;
                }
                active[row] += 1;
                open.push((stack, row, own));
            }
        }
    }
}

/// Ties keep the order of the frames.
fn sorted(mut rows: Vec<SiteTotals>) -> Vec<SiteTotals> {
    sort_by_key(&mut rows, |row| Reverse((row.own.size(), row.total.bytes)));
    rows
}

impl super::Profile {
    /// The [`lines`](Sites::lines) of its sites. Each stack's peak is the highest in any runtime, so
    /// their sums are held to the highest that any runtime had.
    pub fn lines(&self) -> Vec<SiteTotals> {
        let mut lines = self.sites.lines();
        for weight in lines.iter_mut().flat_map(|line| [&mut line.own, &mut line.total]) {
            *weight = self.held_to_peak(*weight);
        }
        lines
    }

    /// What [`lines`](Self::lines) gives as one line's own figures.
    pub(crate) fn own_weight(&self, line: Line<'_>) -> Weight {
        self.held_to_peak(weight_of(line.samples))
    }

    fn held_to_peak(&self, weight: Weight) -> Weight {
        let peak = self.live.as_ref().map_or(0, |live| live.peak_bytes);
        let [peak_bytes, peak_chars] =
            [weight.peak_bytes, weight.peak_chars].map(|it| it.min(peak));
        Weight { peak_bytes, peak_chars, ..weight }
    }
}
