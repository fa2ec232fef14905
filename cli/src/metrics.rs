//! The figures that `diff` compares and `check` holds to budgets.

use strprof::profile::{self, Profile, sum};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Group {
    Totals,
    /// Those that are real sizes in some profiles, and only characters in others.
    Memory,
    Encodings,
    ConcatKinds,
    Findings,
}

#[derive(Debug)]
pub struct Metric {
    pub name: &'static str,
    pub group: Group,
    /// The figure, or what the profile would need in order to have it.
    pub read: fn(&Profile) -> Result<u64, &'static str>,
}

impl Metric {
    /// The standard error of its `value` in a profile, or 0 if that is exact.
    pub fn error(&self, profile: &Profile, value: u64) -> f64 {
        match self.group {
            Group::Findings => 0.0,
            Group::Memory if self.name.starts_with("duplicate") => 0.0,
            Group::Memory => profile.live_error(value),
            _ if self.name.ends_with("bytes") => profile.bytes_error(value),
            _ => profile.count_error(value, 0),
        }
    }

    /// What it may be in place of its value in a profile, if that is known only as a range.
    pub fn top_of_range(&self, profile: &Profile) -> Option<u64> {
        profile.live.as_ref().filter(|_| self.name == "peak_bytes")?.possible_spike()
    }

    /// Whether it means the same in both.
    pub fn is_comparable(&self, [a, b]: [&Profile; 2]) -> bool {
        self.group != Group::Memory || a.meta.has_real_sizes() == b.meta.has_real_sizes()
    }
}

const fn metric(
    group: Group,
    name: &'static str,
    read: fn(&Profile) -> Result<u64, &'static str>,
) -> Metric {
    Metric { name, group, read }
}

#[rustfmt::skip]
pub const METRICS: &[Metric] = {
    use Group::{ConcatKinds, Encodings, Findings, Memory, Totals};
    &[
        metric(Totals, "strings", |p| Ok(p.totals.strings)),
        metric(Totals, "bytes", |p| Ok(p.totals.bytes)),
        metric(Totals, "allocations", |p| Ok(sized(p)?.allocations)),
        metric(Totals, "allocated_bytes", |p| Ok(sized(p)?.allocated_bytes)),
        metric(Totals, "rope_nodes", |p| Ok(sized(p)?.rope_nodes)),
        metric(Totals, "conversions", |p| Ok(sized(run(p)?)?.conversions)),
        metric(Totals, "converted_bytes", |p| Ok(sized(run(p)?)?.converted_bytes)),
        metric(Totals, "max_length", |p| (!p.meta.sampled).then_some(p.totals.max_length).ok_or("a run without --sampled, and not on Node")),
        metric(Totals, "nul_strings", |p| Ok(run(p)?.totals.nul_strings)),
        metric(Totals, "nul_chars", |p| Ok(run(p)?.totals.nul_chars)),
        metric(Totals, "empty_requests", |p| Ok(run(p)?.totals.empty_requests)),
        metric(Totals, "single_char_requests", |p| Ok(run(p)?.totals.single_char_requests)),
        metric(Totals, "concats", |p| Ok(run(p)?.totals.concats)),
        metric(Totals, "flattens", |p| Ok(run(p)?.all_flattens().count)),
        metric(Totals, "slices", |p| Ok(run(p)?.all_slices().count)),
        metric(Memory, "peak_bytes", |p| Ok(live(p)?.peak_bytes)),
        metric(Memory, "end_bytes", |p| Ok(live(p)?.end_bytes)),
        metric(Memory, "unfreed_bytes", |p| Ok(live(p)?.unfreed_bytes)),
        metric(Memory, "heap_bytes", |p| Some(live(p)?.heap_bytes).filter(|&bytes| bytes > 0).ok_or("an engine that gives its heap's size")),
        metric(Memory, "pinned_bytes", |p| Ok(sum(pins(p)?.pinned.iter().map(|row| row.bytes)))),
        metric(Memory, "duplicate_bytes", |p| Ok(duplicates(p)?.bytes)),
        metric(Memory, "duplicate_peak_bytes", |p| Ok(duplicates(p)?.peak_bytes)),
        metric(Encodings, "ascii", |p| Ok(p.all_lengths().ascii)),
        metric(Encodings, "latin1", |p| Ok(p.all_lengths().latin1)),
        metric(Encodings, "utf16", |p| Ok(p.all_lengths().utf16)),
        metric(Encodings, "unscanned", |p| Ok(p.all_lengths().unscanned)),
        metric(ConcatKinds, "compound", |p| Ok(run(p)?.all_concats().compound)),
        metric(ConcatKinds, "tree", |p| Ok(run(p)?.all_concats().tree)),
        metric(ConcatKinds, "buffer", |p| Ok(run(p)?.all_concats().buffer)),
        metric(ConcatKinds, "unknown", |p| Ok(run(p)?.all_concats().unknown)),
        metric(Findings, "findings", |p| stacks(p).map(|()| p.findings().len() as u64)),
        metric(Findings, "quadratic-copy", |p| stacks(run(p)?).map(|()| findings(p, "quadratic-copy"))),
        metric(Findings, "repeated-copy", |p| stacks(run(p)?).map(|()| findings(p, "repeated-copy"))),
        metric(Findings, "growing-memory", |p| live(run(p)?).map(|_| findings(p, "growing-memory"))),
        metric(Findings, "pinned-by-slices", |p| pins(p).map(|_| findings(p, "pinned-by-slices"))),
        metric(Findings, "duplicates", |p| duplicates(p).map(|_| findings(p, "duplicates"))),
        metric(Findings, "rope-overhead", |p| live(p).map(|_| findings(p, "rope-overhead"))),
        metric(Findings, "needlessly-wide", |p| live(run(p)?).map(|_| findings(p, "needlessly-wide"))),
    ]
};

fn run(profile: &Profile) -> Result<&Profile, &'static str> {
    (!profile.meta.is_snapshot()).then_some(profile).ok_or("a run, and not a heap snapshot")
}

fn pins(profile: &Profile) -> Result<&profile::Live, &'static str> {
    Some(live(profile)?).filter(|live| !live.pins_unknown).ok_or("--live on Node")
}

fn sized(profile: &Profile) -> Result<&profile::Totals, &'static str> {
    profile
        .meta
        .has_real_sizes()
        .then_some(&profile.totals)
        .ok_or("an engine that gives real sizes")
}

fn stacks(profile: &Profile) -> Result<(), &'static str> {
    (profile.totals.strings == 0 || !profile.sites.samples.is_empty())
        .then_some(())
        .ok_or("an engine that gives script stacks")
}

fn live(profile: &Profile) -> Result<&profile::Live, &'static str> {
    profile
        .live
        .as_ref()
        .filter(|live| {
            !live.unreported && live.untracked_bytes == 0 && live.runs >= profile.meta.runs
        })
        .ok_or("an engine that reports frees, in every run")
}

fn duplicates(profile: &Profile) -> Result<&profile::Duplicates, &'static str> {
    profile
        .duplicates
        .as_ref()
        .filter(|duplicates| duplicates.runs >= profile.meta.runs)
        .ok_or("--duplicates in every run")
}

fn findings(profile: &Profile, kind: &str) -> u64 {
    profile.findings().iter().filter(|finding| finding.kind() == kind).count() as u64
}

/// Hyphens and underscores are the same.
pub fn find(name: &str) -> Result<&'static Metric, String> {
    METRICS
        .iter()
        .find(|metric| metric.name.replace('-', "_") == name.replace('-', "_"))
        .ok_or_else(|| {
            format!(
                "there is no metric {name:?}; there are {}",
                Vec::from_iter(METRICS.iter().map(|metric| metric.name)).join(", ")
            )
        })
}
