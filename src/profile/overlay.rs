//! Laying trees of stacks over each other, and the fixed order of the result.

use super::{Cause, Node, Rise, Row, Sample, Section, Site, Sites, Weight};
use crate::sort::{sort_by, sort_by_key};
use hashbrown::HashMap;

/// Trees of stacks that are being laid over each other.
#[derive(Clone, Default)]
pub(crate) struct Overlay {
    frames: HashMap<Site, u32>,
    stack_ids: HashMap<Node, u32>,
    stacks: Vec<Node>,
    weights: HashMap<(u32, Cause), Weight>,
    rises: HashMap<(u32, Cause), Rise>,
}

impl Overlay {
    fn combine(&mut self, sites: Sites, combine: impl Fn(&mut Weight, &Weight)) {
        let is_first = self.stacks.is_empty();
        if is_first {
            self.frames.reserve(sites.frames.len());
            self.stack_ids.reserve(sites.stacks.len());
            self.weights.reserve(sites.samples.len());
        }
        let frame_ids: Vec<u32> = (sites.frames.into_iter())
            .map(|frame| {
                let next = self.frames.len() as u32;
                *self.frames.entry(frame).or_insert(next)
            })
            .collect();
        let mut stack_ids = Vec::with_capacity(sites.stacks.len());
        for Node(caller, frame) in sites.stacks {
            let node =
                Node(caller.map(|caller| stack_ids[caller as usize]), frame_ids[frame as usize]);
            // Similar runs have the same stacks in the same order, so the next one is tried first.
            let next = stack_ids.last().map_or(0, |last| last + 1);
            stack_ids.push(match self.stacks.get(next as usize) {
                Some(&known) if known == node => next,
                _ => *self.stack_ids.entry(node).or_insert_with(|| {
                    self.stacks.push(node);
                    self.stacks.len() as u32 - 1
                }),
            });
        }
        for Sample { stack, cause, weight, rise } in sites.samples {
            let key = (stack_ids[stack as usize], cause);
            combine(self.weights.entry(key).or_default(), &weight);
            if let Some(rise) = rise {
                let sum = self.rises.entry(key).or_default();
                if is_first { sum.add(&rise) } else { sum.keep_larger(&rise) }
            }
        }
    }
}

impl Section for Sites {
    type Sum = Overlay;

    fn add_to(self, overlay: &mut Overlay) {
        // The first tree has one peak, so its rows add up where its sites have become equal.
        let is_first = overlay.stacks.is_empty();
        overlay
            .combine(self, |sum, weight| if is_first { *sum += *weight } else { sum.add(weight) });
    }

    fn from_sum(mut overlay: Overlay) -> Self {
        let mut frames = vec![Site::default(); overlay.frames.len()];
        overlay.frames.into_iter().for_each(|(frame, id)| frames[id as usize] = frame);
        let samples = (overlay.weights.into_iter())
            .filter(|(_, weight)| *weight != Weight::default())
            .map(|(key @ (stack, cause), weight)| Sample {
                stack,
                cause,
                weight,
                rise: overlay.rises.remove(&key).map(Box::new),
            })
            .collect();
        Sites { frames, stacks: overlay.stacks, samples }.into_canonical()
    }

    fn since(self, earlier: Self) -> Self {
        let mut overlay = Overlay::default();
        overlay.combine(self, |weight, later| *weight = later.without_held());
        overlay.combine(earlier, |weight, earlier| _ = weight.subtract(earlier));
        overlay.rises.clear();
        Self::from_sum(overlay)
    }

    fn visit_sites(&mut self, visit: &mut dyn FnMut(&mut Site)) {
        self.frames.iter_mut().for_each(visit);
    }

    fn is_canonical(&self) -> bool {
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
}

impl Sites {
    /// Puts the rows in their fixed order and drops the stacks and frames that no sample uses.
    /// Callers must come before the stacks that they call, and no row may come twice.
    pub(crate) fn into_canonical(mut self) -> Self {
        let mut used_stacks = vec![false; self.stacks.len()];
        let mut used_frames = vec![false; self.frames.len()];
        self.samples.iter().for_each(|sample| used_stacks[sample.stack as usize] = true);
        for (index, &Node(caller, frame)) in self.stacks.iter().enumerate().rev() {
            if used_stacks[index] {
                used_frames[frame as usize] = true;
                if let Some(caller) = caller {
                    used_stacks[caller as usize] = true;
                }
            }
        }

        let mut frame_ids = vec![0; self.frames.len()];
        let mut frames: Vec<_> =
            self.frames.into_iter().zip(0..).filter(|&(_, old)| used_frames[old]).collect();
        sort_by(&mut frames, Ord::cmp);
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
        sort_by_key(&mut self.samples, |sample| (sample.stack, sample.cause));
        Self {
            frames: frames.into_iter().map(|(frame, _)| frame).collect(),
            stacks,
            samples: self.samples,
        }
    }
}
