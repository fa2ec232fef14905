//! What changed between two profiles. Each list holds only changes, largest first.

mod matching;
mod text;

pub use text::relative;

use crate::metrics::{self, Group, METRICS};
use matching::Files;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use strprof::profile::{Finding, Profile, STRING_COST, Site, Span, Weight};
use strprof::report::{self, Cell};

/// A sampled difference must be this many standard errors to count. It is strict because a
/// profile has hundreds of lines, each a chance to be wrong.
const STANDARD_ERRORS: f64 = 4.0;

#[derive(Serialize)]
pub struct Comparison {
    changed: bool,
    /// Differences in how the two were made.
    notes: Vec<String>,
    findings: Vec<FindingChange>,
    sites: Vec<SiteChange>,
    /// Lines whose estimates differ by no more than their error.
    sites_within_error: usize,
    totals: Vec<Named>,
    encodings: Vec<Named>,
    concat_kinds: Vec<Named>,
    lengths: Vec<LengthChange>,
}

#[derive(Clone, Copy, Default, Serialize)]
struct Change {
    old: u64,
    new: u64,
}

impl Change {
    fn size(self) -> u64 {
        self.old.abs_diff(self.new)
    }
}

#[derive(Serialize)]
struct Named {
    name: &'static str,
    #[serde(flatten)]
    change: Change,
}

#[derive(Serialize)]
struct LengthChange {
    length: Span,
    #[serde(flatten)]
    strings: Change,
}

#[derive(Serialize)]
struct SiteChange {
    /// Where it is now, or where it was if it is gone.
    #[serde(flatten)]
    site: Site,
    old_line: Option<u32>,
    made_by: String,
    bytes: Change,
    strings: Change,
}

#[derive(Serialize)]
struct FindingChange {
    /// `gone`, `new` or `changed`.
    status: &'static str,
    kind: &'static str,
    #[serde(flatten)]
    site: Site,
    bytes: Change,
}

impl Comparison {
    pub fn new(old: &Profile, new: &Profile) -> Self {
        let lines = [old, new].map(|profile| profile.sites.lines());
        let lines = lines.each_ref().map(Vec::as_slice);
        let files = Files::new(lines);
        // Without stacks on one side, every line would look new or gone.
        let comparable = lines.iter().all(|lines| !lines.is_empty());
        let pairs = if comparable {
            matching::pair_lines(lines, &files, engine_name(old) == engine_name(new))
        } else {
            Vec::new()
        };
        let (sites, sites_within_error) = site_changes(&pairs, [old, new]);
        // A finding is neither gone nor new if one side did not look for its kind.
        let mut sought = Vec::from(Finding::KINDS);
        sought.retain(|kind| {
            metrics::find(kind).is_ok_and(|kind| (kind.read)(old).and((kind.read)(new)).is_ok())
        });
        let was_sought = |finding: &Finding| sought.contains(&finding.kind());
        let findings =
            [old, new].map(|profile| profile.findings().into_iter().filter(was_sought).collect());
        let mut comparison = Self {
            changed: false,
            notes: notes(old, new)
                .into_iter()
                .chain(
                    files.guess.map(|(old, new)| format!("{new} is taken to be {old}, renamed.")),
                )
                .collect(),
            findings: finding_changes(findings, &pairs, &files),
            sites,
            sites_within_error,
            totals: metric_changes(Group::Totals, old, new),
            encodings: metric_changes(Group::Encodings, old, new),
            concat_kinds: metric_changes(Group::ConcatKinds, old, new),
            lengths: length_changes(old, new),
        };
        let Self { findings, sites, totals, encodings, concat_kinds, lengths, .. } = &comparison;
        comparison.changed = findings.len()
            + sites.len()
            + totals.len()
            + encodings.len()
            + concat_kinds.len()
            + lengths.len()
            > 0;
        comparison
    }
}

fn engine_name(profile: &Profile) -> Option<&str> {
    profile.meta.engine.split(' ').next()
}

fn notes(old: &Profile, new: &Profile) -> Vec<String> {
    let switch = |on: bool| if on { "on" } else { "off" }.to_owned();
    type Aspect<'a> = (&'a str, &'a dyn Fn(&Profile) -> String);
    let aspects: [Aspect<'_>; 7] = [
        ("The engines differ", &|p| p.meta.engine.clone()),
        ("The profilers differ", &|p| p.meta.profiler.clone()),
        ("The number of runs differs", &|p| Cell::Count(p.meta.runs).to_string()),
        ("The setting --sample-bytes differs", &|p| p.meta.sample_bytes.to_string()),
        ("The setting --live differs", &|p| switch(p.live.is_some())),
        ("The setting --duplicates differs", &|p| switch(p.duplicates.is_some())),
        ("Script stacks differ, so lines are not compared", &|p| {
            switch(!p.sites.samples.is_empty())
        }),
    ];
    let differences = aspects
        .into_iter()
        .filter(|(_, of)| of(old) != of(new))
        .map(|(what, of)| format!("{what}: {} before, {} after.", of(old), of(new)));
    let warnings = |side: &'static str, profile| {
        report::warnings(profile).into_iter().map(move |warning| format!("{side}: {warning}"))
    };
    differences.chain(warnings("Old", old)).chain(warnings("New", new)).collect()
}

fn metric_changes(group: Group, old: &Profile, new: &Profile) -> Vec<Named> {
    let mut changes: Vec<Named> = (METRICS.iter().filter(|metric| metric.group == group))
        .filter_map(|metric| {
            Some(Named {
                name: metric.name,
                change: Change { old: (metric.read)(old).ok()?, new: (metric.read)(new).ok()? },
            })
        })
        .filter(|named| named.change.size() > 0)
        .collect();
    changes.sort_by_key(|named| Reverse(named.change.size()));
    changes
}

fn length_changes(old: &Profile, new: &Profile) -> Vec<LengthChange> {
    let mut lengths: BTreeMap<Span, Change> = BTreeMap::new();
    old.length_rows().for_each(|row| lengths.entry(row.length).or_default().old = row.strings());
    new.length_rows().for_each(|row| lengths.entry(row.length).or_default().new = row.strings());
    let mut changes: Vec<_> = lengths
        .into_iter()
        .filter(|(_, change)| change.size() > 0)
        .map(|(length, strings)| LengthChange { length, strings })
        .collect();
    changes.sort_by_key(|change| Reverse(change.strings.size()));
    changes
}

fn site_changes(pairs: &[matching::Pair<'_>], profiles: [&Profile; 2]) -> (Vec<SiteChange>, usize) {
    // A line that got no sample has no variance to show for it, but could have made about one
    // sampling gap's worth per sample that it missed.
    let gap = profiles
        .iter()
        .filter(|profile| profile.sites.is_sampled())
        .map(|profile| profile.meta.sample_bytes)
        .max()
        .unwrap_or(0) as f64;
    let is_real = |change: Change, variances: [u64; 2], unit: f64| {
        let size = change.size() as f64;
        size > STANDARD_ERRORS * (variances[0] as f64 + variances[1] as f64).max(size * unit).sqrt()
    };
    let (mut changes, mut within_error) = (Vec::new(), 0);
    for &pair in pairs {
        let [old, new]: [Weight; 2] =
            pair.map(|line| line.map(|line| line.own).unwrap_or_default());
        let (bytes, strings) = (
            Change { old: old.bytes, new: new.bytes },
            Change { old: old.strings, new: new.strings },
        );
        let mean_cost = (old.bytes as f64 + new.bytes as f64)
            / (old.strings as f64 + new.strings as f64)
            + STRING_COST as f64;
        let real = is_real(bytes, [old.bytes_variance, new.bytes_variance], gap)
            || is_real(strings, [old.strings_variance, new.strings_variance], gap / mean_cost);
        let lines = || pair.into_iter().flatten();
        if let Some((latest, largest)) =
            lines().next_back().zip(lines().max_by_key(|line| line.own.bytes)).filter(|_| real)
        {
            let made_by =
                largest.makers.first().map(|(maker, _)| maker.to_string()).unwrap_or_default();
            changes.push(SiteChange {
                site: latest.site.clone(),
                old_line: pair[0].map(|line| line.site.line),
                made_by,
                bytes,
                strings,
            });
        }
        within_error += usize::from(!real && bytes.size().max(strings.size()) > 0);
    }
    changes.sort_by_key(|change| Reverse((change.bytes.size(), change.strings.size())));
    (changes, within_error)
}

fn finding_changes(
    [old, mut new]: [Vec<Finding>; 2],
    pairs: &[matching::Pair<'_>],
    files: &Files<'_>,
) -> Vec<FindingChange> {
    let with_finding: HashSet<&Site> = old.iter().map(|finding| &finding.site).collect();
    let both = pairs.iter().filter_map(|pair| Some((&pair[0]?.site, &pair[1]?.site)));
    let moved: BTreeMap<&Site, &Site> =
        both.filter(|(before, _)| with_finding.contains(before)).collect();
    let change = |status, finding: &Finding, old, new| FindingChange {
        status,
        kind: finding.kind(),
        site: finding.site.clone(),
        bytes: Change { old, new },
    };
    let mut changes = Vec::new();
    for before in &old {
        let of_kind = |is_same: &dyn Fn(&Site) -> bool| {
            new.iter().position(|after| after.kind() == before.kind() && is_same(&after.site))
        };
        let same = match moved.get(&before.site) {
            Some(&now) => of_kind(&|site| site == now),
            None => of_kind(&|site| {
                site.file == files.new_name(&before.site) && site.function == before.site.function
            }),
        };
        match same.map(|index| new.remove(index)) {
            None => changes.push(change("gone", before, before.bytes, 0)),
            // The bytes of duplicates are an estimate, so a small difference is none.
            Some(after) if after.bytes.abs_diff(before.bytes) > before.bytes / 20 => {
                changes.push(change("changed", &after, before.bytes, after.bytes))
            }
            Some(_) => {}
        }
    }
    changes.extend(new.iter().map(|after| change("new", after, 0, after.bytes)));
    changes.sort_by_key(|change| Reverse(change.bytes.size()));
    changes
}
