//! Formats that other tools read.

pub mod csv;
pub mod folded;
pub mod pprof;
pub mod trace;

use std::borrow::Cow;
use strprof::profile::{Node, Profile, Sample, Site, Sites, Weight};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Metric {
    Bytes,
    Strings,
}

/// The stacks, with any strings that have none under a stand-in, so that they add up to the totals.
pub fn whole_sites(profile: &Profile) -> Cow<'_, Sites> {
    let mut rest = Weight {
        strings: profile.totals.strings,
        bytes: profile.totals.bytes,
        ..Weight::default()
    };
    for Sample { weight, .. } in &profile.sites.samples {
        rest.strings = rest.strings.saturating_sub(weight.strings);
        rest.bytes = rest.bytes.saturating_sub(weight.bytes);
    }
    let mut sites = Cow::Borrowed(&profile.sites);
    if rest != Weight::default() {
        let Sites { frames, stacks, samples } = sites.to_mut();
        samples.push(Sample { stack: stacks.len() as u32, weight: rest, ..Sample::default() });
        stacks.push(Node(None, frames.len() as u32));
        frames.push(Site::named("(no stack source)"));
    }
    sites
}
