//! The samples, grouped by the line that they count for. It copies no figures, so that the report at a
//! host's exit takes little memory.

use super::{Cause, Maker, Sample, Site, Sites, Weight};
use crate::sort::sort_by;

/// A sample, with what [`Sites::line_of`] gives for it.
pub(crate) struct Placed<'a> {
    pub sample: &'a Sample,
    pub stack: u32,
    frame: usize,
    builtin: Option<usize>,
}

impl Placed<'_> {
    fn order(&self) -> (usize, Option<usize>, Cause) {
        (self.frame, self.builtin, self.sample.cause)
    }
}

pub(crate) struct ByLine<'a> {
    sites: &'a Sites,
    placed: Vec<Placed<'a>>,
}

/// What one line did itself, and through the builtins that it called.
#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    frames: &'a [Site],
    /// Its index in [`Sites::frames`].
    pub frame: usize,
    pub samples: &'a [Placed<'a>],
}

impl Sites {
    pub(crate) fn by_line(&self) -> ByLine<'_> {
        let mut placed = Vec::from_iter(self.samples.iter().map(|sample| {
            let (stack, builtin) = self.line_of(sample.stack);
            Placed { sample, stack, frame: self.frame_of(stack), builtin }
        }));
        placed.sort_unstable_by_key(Placed::order);
        ByLine { sites: self, placed }
    }
}

impl ByLine<'_> {
    /// Each line that has a sample, in the order of the frames.
    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        let groups = self.placed.chunk_by(|a, b| a.frame == b.frame);
        groups.map(|samples| Line { frames: &self.sites.frames, frame: samples[0].frame, samples })
    }

    /// The samples of the line at `site`, which may be none.
    pub fn at(&self, site: &Site) -> &[Placed<'_>] {
        let Ok(frame) = self.sites.frames.binary_search(site) else { return &[] };
        let from = &self.placed[self.placed.partition_point(|it| it.frame < frame)..];
        &from[..from.partition_point(|it| it.frame == frame)]
    }
}

/// All of `samples` together.
pub(crate) fn weight_of<'a>(samples: impl IntoIterator<Item = &'a Placed<'a>>) -> Weight {
    let mut sum = Weight::default();
    samples.into_iter().for_each(|placed| sum += placed.sample.weight);
    sum
}

impl<'a> Line<'a> {
    pub fn site(self) -> &'a Site {
        &self.frames[self.frame]
    }

    /// How it made its strings, by falling bytes.
    pub fn makers(self) -> Vec<(Maker, Weight)> {
        let groups = self.samples.chunk_by(|a, b| a.order() == b.order());
        // Most lines have one, and a vector that grows by itself would make room for four.
        let mut makers = Vec::with_capacity(groups.clone().count());
        for group in groups {
            let weight = weight_of(group.iter().filter(|it| it.sample.weight.made_anything()));
            let builtin = group[0].builtin.map(|frame| self.frames[frame].function.clone());
            let maker =
                Maker { builtin: builtin.unwrap_or_default(), cause: group[0].sample.cause };
            makers.extend(weight.made_anything().then_some((maker, weight)));
        }
        sort_by(&mut makers, |(a, x), (b, y)| (y.size(), a).cmp(&(x.size(), b)));
        makers
    }
}
