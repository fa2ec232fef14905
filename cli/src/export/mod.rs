//! Formats that other tools read.

pub mod csv;
pub mod folded;
pub mod pprof;
pub mod trace;

use std::borrow::Cow;
use strprof::profile::{Node, Profile, Sample, Site, Sites, Weight};
use strprof::row;

/// A figure of each stack.
pub struct Metric {
    pub name: &'static str,
    /// Its name and unit in pprof.
    pub sample_type: [&'static str; 2],
    pub read: fn(&Weight) -> u64,
    /// Whether a profile has it, and what it would need.
    pub needs: (fn(&Profile) -> bool, &'static str),
}

const ALWAYS: (fn(&Profile) -> bool, &str) = (|_| true, "");
const LIVE: (fn(&Profile) -> bool, &str) =
    (|profile| profile.live.is_some(), "an engine that reports frees");
const SIZES: (fn(&Profile) -> bool, &str) =
    (|profile| profile.meta.has_real_sizes(), "an engine that gives real sizes");
const TIME: (fn(&Profile) -> bool, &str) =
    (|profile| profile.sites.total().time_samples > 0, "samples of time");

#[rustfmt::skip]
pub const METRICS: &[Metric] = &[
    Metric { name: "peak-bytes", sample_type: ["live_peak", "bytes"], read: |w| w.peak_bytes, needs: LIVE },
    Metric { name: "end-bytes", sample_type: ["live_end", "bytes"], read: |w| w.end_bytes, needs: LIVE },
    Metric { name: "peak-chars", sample_type: ["live_chars", "bytes"], read: |w| w.peak_chars, needs: LIVE },
    Metric { name: "peak-widened", sample_type: ["live_widened", "bytes"], read: |w| w.peak_widened, needs: LIVE },
    Metric { name: "rope-nodes", sample_type: ["rope_nodes", "count"], read: |w| w.rope_nodes, needs: SIZES },
    Metric { name: "conversions", sample_type: ["conversions", "count"], read: |w| w.conversions, needs: SIZES },
    Metric { name: "converted-bytes", sample_type: ["converted_bytes", "bytes"], read: |w| w.converted_bytes, needs: SIZES },
    Metric { name: "time", sample_type: ["time", "microseconds"], read: |w| w.time_us, needs: TIME },
    Metric { name: "strings", sample_type: ["strings", "count"], read: |w| w.strings, needs: ALWAYS },
    Metric { name: "bytes", sample_type: ["bytes", "bytes"], read: |w| w.bytes, needs: ALWAYS },
];

/// By its own name or its name in pprof. Hyphens and underscores are the same.
pub fn metric(name: &str) -> Result<&'static Metric, String> {
    let is_named = |metric: &&Metric| {
        metric.name == name.replace('_', "-") || metric.sample_type[0] == name.replace('-', "_")
    };
    let names = || Vec::from_iter(METRICS.iter().rev().map(|metric| metric.name)).join(", ");
    METRICS.iter().find(is_named).ok_or_else(|| format!("the metrics are {}", names()))
}

/// The stacks, with any strings that have none under a stand-in, so that they add up to the totals.
pub fn whole_sites(profile: &Profile) -> Cow<'_, Sites> {
    let mut rest = row!(Weight {
        strings: profile.totals.strings,
        bytes: profile.totals.bytes,
        ..Weight::default()
    });
    for Sample { weight, .. } in &profile.sites.samples {
        rest.strings = rest.strings.saturating_sub(weight.strings);
        rest.bytes = rest.bytes.saturating_sub(weight.bytes);
    }
    let mut sites = Cow::Borrowed(&profile.sites);
    if rest != Weight::default() {
        let Sites { frames, stacks, samples, .. } = sites.to_mut();
        samples.push(row!(Sample {
            stack: stacks.len() as u32,
            weight: rest,
            ..Sample::default()
        }));
        stacks.push(Node(None, frames.len() as u32));
        frames.push(Site::named("(no stack source)"));
    }
    sites
}
