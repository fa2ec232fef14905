//! Every stack of the profile, as `flame.js` takes them.

use crate::export::{self, whole_sites};
use serde::Serialize;
use strprof::profile::{Profile, Site};
use strprof::report::escape;
use strprof::row;

/// A node's caller comes before it.
#[derive(Serialize)]
pub struct Stacks {
    /// For each frame: its full name, one without a file's folders or a holder's earlier steps, its
    /// label in the table of lines, and its function's full name.
    frames: Vec<[String; 4]>,
    callers: Vec<i64>,
    frame_of: Vec<u32>,
    pub metrics: Vec<Metric>,
}

#[derive(Serialize)]
pub struct Metric {
    pub name: &'static str,
    unit: &'static str,
    is_estimated: bool,
    /// What each node did itself.
    own: Vec<u64>,
}

impl Stacks {
    pub fn new(profile: &Profile) -> Self {
        let sites = whole_sites(profile);
        let metric = |name, unit, exported| {
            let read = export::metric(exported).expect("it is in the list").read;
            let mut own = vec![0u64; sites.stacks.len()];
            for sample in &sites.samples {
                let sum = &mut own[sample.stack as usize];
                *sum = sum.saturating_add(read(&sample.weight));
            }
            Metric { name, unit, is_estimated: unit == "s" || sites.is_sampled(), own }
        };
        let mut metrics = vec![
            metric("bytes", "B", "bytes"),
            metric("strings", "", "strings"),
            metric("time", "s", "time"),
            metric("held at the peak", "B", "peak-bytes"),
            metric("held at the end", "B", "end-bytes"),
        ];
        if profile.meta.is_snapshot() {
            metrics = vec![metric("held", "B", "end-bytes"), metric("strings", "", "strings")];
        }
        metrics.retain(|metric| {
            !profile.sites.samples.is_empty() && metric.own.iter().any(|&own| own > 0)
        });
        let names = |site: &Site| {
            let file = site.file.rsplit(['/', '\\']).next().unwrap_or_default().into();
            let last_step = site.function.rsplit('.').next().filter(|_| site.is_holder);
            let short = last_step
                .map_or_else(|| row!(Site { file, ..site.clone() }).to_string(), String::from);
            [site.to_string(), short, site.label(), site.function_start().to_string()]
                .map(|name| escape(&name))
        };
        Self {
            frames: sites.frames.iter().map(names).collect(),
            callers: sites.stacks.iter().map(|node| node.0.map_or(-1, i64::from)).collect(),
            frame_of: sites.stacks.iter().map(|node| node.1).collect(),
            metrics,
        }
    }
}
