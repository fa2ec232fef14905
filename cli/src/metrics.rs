//! The exact figures that `diff` compares and `check` holds to budgets.

use strprof::profile::Profile;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Group {
    Totals,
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

const fn metric(
    group: Group,
    name: &'static str,
    read: fn(&Profile) -> Result<u64, &'static str>,
) -> Metric {
    Metric { name, group, read }
}

#[rustfmt::skip]
pub const METRICS: &[Metric] = {
    use Group::*;
    &[
        metric(Totals, "strings", |p| Ok(p.totals.strings)),
        metric(Totals, "bytes", |p| Ok(p.totals.bytes)),
        metric(Totals, "max_length", |p| Ok(p.totals.max_length)),
        metric(Totals, "nul_strings", |p| Ok(p.totals.nul_strings)),
        metric(Totals, "nul_chars", |p| Ok(p.totals.nul_chars)),
        metric(Totals, "empty_requests", |p| Ok(p.totals.empty_requests)),
        metric(Totals, "single_char_requests", |p| Ok(p.totals.single_char_requests)),
        metric(Totals, "concats", |p| Ok(p.totals.concats)),
        metric(Totals, "flattens", |p| Ok(p.all_flattens().count)),
        metric(Totals, "slices", |p| Ok(p.all_slices().count)),
        metric(Totals, "peak_bytes", |p| Ok(live(p)?.peak_bytes)),
        metric(Totals, "end_bytes", |p| Ok(live(p)?.end_bytes)),
        metric(Totals, "duplicate_bytes", |p| Ok(duplicates(p)?.bytes)),
        metric(Encodings, "ascii", |p| Ok(p.all_lengths().ascii)),
        metric(Encodings, "latin1", |p| Ok(p.all_lengths().latin1)),
        metric(Encodings, "utf16", |p| Ok(p.all_lengths().utf16)),
        metric(Encodings, "unscanned", |p| Ok(p.all_lengths().unscanned)),
        metric(ConcatKinds, "compound", |p| Ok(p.all_concats().compound)),
        metric(ConcatKinds, "tree", |p| Ok(p.all_concats().tree)),
        metric(ConcatKinds, "buffer", |p| Ok(p.all_concats().buffer)),
        metric(ConcatKinds, "unknown", |p| Ok(p.all_concats().unknown)),
        metric(Findings, "findings", |p| stacks(p).map(|()| p.findings().len() as u64)),
        metric(Findings, "quadratic-copy", |p| stacks(p).map(|()| findings(p, "quadratic-copy"))),
        metric(Findings, "pinned-by-slices", |p| live(p).map(|_| findings(p, "pinned-by-slices"))),
        metric(Findings, "duplicates", |p| duplicates(p).map(|_| findings(p, "duplicates"))),
    ]
};

fn stacks(profile: &Profile) -> Result<(), &'static str> {
    (profile.totals.strings == 0 || !profile.sites.samples.is_empty())
        .then_some(())
        .ok_or("an engine that gives script stacks")
}

fn live(profile: &Profile) -> Result<&strprof::profile::Live, &'static str> {
    profile
        .live
        .as_ref()
        .filter(|live| !live.unreported && live.runs >= profile.meta.runs)
        .ok_or("--live in every run")
}

fn duplicates(profile: &Profile) -> Result<&strprof::profile::Duplicates, &'static str> {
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
