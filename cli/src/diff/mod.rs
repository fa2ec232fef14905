//! What changed between two profiles. Each list holds only changes, largest first.

pub mod findings;
pub mod matching;
mod text;

pub use text::relative;

use crate::metrics::{self, Group, METRICS};
use findings::{Before, Matched};
use matching::Pairing;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use strprof::profile::{Cause, Finding, Profile, Site, SiteTotals, Span, Weight};
use strprof::report::{self, Cell, Rows};

/// A sampled difference must be this many standard errors to count. It is strict because a
/// profile has hundreds of lines, each a chance to be wrong.
const STANDARD_ERRORS: f64 = 5.0;

/// What an event added to the sampling clock in profiles of format 1 and 2. It is less than today's,
/// so the errors that follow from it are large enough for any.
const STRING_COST: u64 = 16;

#[derive(Serialize)]
pub struct Comparison {
    changed: bool,
    #[serde(skip)]
    rows: Rows,
    #[serde(skip)]
    of_snapshots: bool,
    /// Whether the two are checkpoints of one process, or heap snapshots. Lines are then ranked by what they hold.
    same_run: bool,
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
    converted_bytes: Change,
    /// What it holds at the end, if both sides tell that in the same way.
    #[serde(skip_serializing_if = "Option::is_none")]
    held_bytes: Option<Change>,
    /// Its concatenations by path, if that has changed: copied, in place, rope nodes.
    #[serde(skip_serializing_if = "Option::is_none")]
    concats: Option<[Change; 3]>,
}

#[derive(Serialize)]
struct FindingChange {
    id: String,
    /// `gone`, `new` or `changed`.
    status: &'static str,
    kind: &'static str,
    #[serde(flatten)]
    site: Site,
    bytes: Change,
}

impl Comparison {
    pub fn new(old: Profile, new: Profile, rows: Rows) -> Self {
        let profiles = [old, new];
        let mut findings = finding_changes(Matched::new(profiles.each_ref()));
        // Engines put their columns at different places, and some give none.
        let has_columns =
            profiles.each_ref().map(|p| p.sites.frames.iter().any(|site| site.column > 0));
        let by_line =
            !matching::is_same_engine(profiles.each_ref()) || has_columns[0] != has_columns[1];
        let without_columns = |site: &mut Site| (site.column, site.function_column) = (0, 0);
        let [old, new] = &profiles.map(|p| if by_line { p.map_sites(without_columns) } else { p });

        let lines = [old, new].map(|profile| profile.sites.lines());
        let Pairing { files, mut pairs, .. } =
            Pairing::new([old, new], lines.each_ref().map(Vec::as_slice));
        // Without stacks on one side, every line would look new or gone.
        pairs.retain(|_| lines.iter().all(|lines| !lines.is_empty()));
        let of_snapshots = old.meta.is_snapshot() && new.meta.is_snapshot();
        let same_run =
            of_snapshots || (!old.meta.run_ids.is_empty() && old.meta.run_ids == new.meta.run_ids);
        let (sites, sites_within_error) = site_changes(&pairs, [old, new], same_run);
        // A finding is neither gone nor new if one side did not look for its kind.
        let mut sought = Vec::from(Finding::KINDS);
        sought.retain(|kind| {
            metrics::find(kind).is_ok_and(|kind| (kind.read)(old).and((kind.read)(new)).is_ok())
        });
        // Nor if it is found by a size that means something else there.
        let are_sizes_alike = old.meta.has_real_sizes() == new.meta.has_real_sizes();
        sought.retain(|kind| are_sizes_alike || kind.ends_with("-copy"));
        findings.retain(|change| sought.contains(&change.kind));
        let mut comparison = Self {
            changed: false,
            rows,
            of_snapshots,
            same_run,
            notes: notes(old, new)
                .into_iter()
                .chain(
                    files.guess.map(|(old, new)| format!("{new} is taken to be {old}, renamed.")),
                )
                .collect(),
            findings,
            sites,
            sites_within_error,
            totals: metric_changes(&[Group::Totals, Group::Memory], old, new),
            encodings: metric_changes(&[Group::Encodings], old, new),
            concat_kinds: metric_changes(&[Group::ConcatKinds], old, new),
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

fn notes(old: &Profile, new: &Profile) -> Vec<String> {
    let switch = |on: bool| if on { "on" } else { "off" }.to_owned();
    type Aspect<'a> = (&'a str, &'a dyn Fn(&Profile) -> String);
    let aspects: [Aspect<'_>; 10] = [
        ("The engines differ", &|p| p.meta.engine.clone()),
        ("The engine's options differ", &|p| {
            Some(p.meta.engine_options.clone())
                .filter(|set| !set.is_empty())
                .unwrap_or("none".into())
        }),
        ("Sizes differ in kind, so memory is not compared", &|p| {
            if p.meta.has_real_sizes() { "real sizes" } else { "characters only" }.into()
        }),
        ("The profilers differ", &|p| p.meta.profiler.clone()),
        ("The number of runs differs", &|p| Cell::Count(p.meta.runs).to_string()),
        ("The setting --sample-bytes differs", &|p| p.meta.sample_bytes.to_string()),
        ("The setting --live differs", &|p| {
            switch(p.live.as_ref().is_some_and(|live| !live.estimated))
        }),
        ("The setting --sampled differs", &|p| switch(p.meta.sampled)),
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

fn metric_changes(groups: &[Group], old: &Profile, new: &Profile) -> Vec<Named> {
    let mut changes: Vec<Named> = (METRICS
        .iter()
        .filter(|metric| groups.contains(&metric.group) && metric.is_comparable([old, new])))
    .filter_map(|metric| {
        let change = Change { old: (metric.read)(old).ok()?, new: (metric.read)(new).ok()? };
        let error = metric.error(old, change.old).hypot(metric.error(new, change.new));
        (change.size() as f64 > STANDARD_ERRORS * error)
            .then_some(Named { name: metric.name, change })
    })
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
        .filter(|(_, change)| {
            // One sample more or less is no change, even in a row that has had no other.
            let error = |profile: &Profile| profile.count_error(change.old.max(change.new), 0);
            change.size() as f64 > STANDARD_ERRORS * error(old).hypot(error(new))
        })
        .map(|(length, strings)| LengthChange { length, strings })
        .collect();
    changes.sort_by_key(|change| Reverse(change.strings.size()));
    changes
}

fn site_changes(
    pairs: &[matching::Pair<'_>],
    profiles: [&Profile; 2],
    same_run: bool,
) -> (Vec<SiteChange>, usize) {
    // A line that got no sample has no variance to show for it, but could have made about one
    // sampling gap's worth per sample that it missed.
    let sampled = profiles.iter().filter(|profile| profile.sites.is_sampled());
    let gap = sampled.map(|profile| profile.meta.gap()).max().unwrap_or(0) as f64;
    let is_real = |change: Change, variance: f64, unit: f64| {
        let size = change.size() as f64;
        size > STANDARD_ERRORS * variance.max(size * unit).sqrt()
    };
    // For a figure whose variance is not kept: at most that of its samples.
    let is_surely_real = |change: Change, unit: f64| {
        is_real(change, (change.old as f64 + change.new as f64) * unit, unit)
    };
    let compares = |name| {
        metrics::find(name).is_ok_and(|metric| {
            metric.is_comparable(profiles) && profiles.iter().all(|p| (metric.read)(p).is_ok())
        })
    };
    let (compares_held, compares_paths) = (compares("end_bytes"), compares("rope_nodes"));

    let (mut changes, mut within_error) = (Vec::new(), 0);
    for &pair in pairs {
        let of = |figure: &dyn Fn(&SiteTotals) -> u64| {
            let [old, new] = pair.map(|line| line.map_or(0, figure));
            Change { old, new }
        };
        let [old, new]: [Weight; 2] =
            pair.map(|line| line.map(|line| line.own).unwrap_or_default());
        let (bytes, strings) = (of(&|line| line.own.bytes), of(&|line| line.own.strings));
        let converted_bytes = of(&|line| line.own.converted_bytes);
        let held_bytes = compares_held.then(|| of(&|line| line.own.end_bytes));
        let paths = [
            of(&|line| line.made_by(Cause::Concat).strings),
            of(&|line| line.own.appends),
            of(&|line| line.own.rope_nodes),
        ];
        let per_event = gap / STRING_COST as f64;
        let concats = (compares_paths && paths.iter().any(|&path| is_surely_real(path, per_event)))
            .then_some(paths);

        let mean_bytes =
            (old.bytes as f64 + new.bytes as f64) / (old.strings as f64 + new.strings as f64);
        // The strings that differ may be far shorter than the line's others.
        let mean_bytes = mean_bytes.min(bytes.size() as f64 / strings.size().max(1) as f64);
        let real = is_real(bytes, old.bytes_variance as f64 + new.bytes_variance as f64, gap)
            || is_real(strings, old.strings_variance as f64 + new.strings_variance as f64, gap / (mean_bytes + STRING_COST as f64))
            || (compares_paths && is_surely_real(converted_bytes, gap))
            // A sample of short strings stands for more memory than characters.
            || held_bytes.is_some_and(|held| is_surely_real(held, 3.0 * gap))
            || concats.is_some();
        let lines = || pair.into_iter().flatten();
        if let Some((latest, largest)) =
            lines().next_back().zip(lines().max_by_key(|line| line.own.bytes)).filter(|_| real)
        {
            let made_by =
                largest.makers.first().map(|(maker, _)| maker.to_string()).unwrap_or_default();
            let (site, old_line) = (latest.site.clone(), pair[0].map(|line| line.site.line));
            changes.push(SiteChange {
                site,
                old_line,
                made_by,
                bytes,
                strings,
                converted_bytes,
                held_bytes,
                concats,
            });
        }
        within_error += usize::from(!real && bytes.size().max(strings.size()) > 0);
    }
    changes.sort_by_key(|change| {
        let held = change.held_bytes.unwrap_or_default();
        let grown = if same_run { i128::from(held.new) - i128::from(held.old) } else { 0 };
        Reverse((
            grown,
            change.bytes.size().max(change.converted_bytes.size()).max(held.size()),
            change.strings.size(),
        ))
    });
    (changes, within_error)
}

fn finding_changes(Matched { present, gone }: Matched) -> Vec<FindingChange> {
    let change = |status, finding: &Finding, old, new| FindingChange {
        id: finding.id.clone(),
        status,
        kind: finding.kind(),
        site: finding.site.clone(),
        bytes: Change { old, new },
    };
    let mut changes = Vec::from_iter(gone.iter().map(|old| change("gone", old, old.bytes, 0)));
    for (new, before) in &present {
        match *before {
            None => changes.push(change("new", new, 0, new.bytes)),
            Some(Before { bytes, has_grown })
                if has_grown || findings::exceeds(bytes, new.bytes) =>
            {
                changes.push(change("changed", new, bytes, new.bytes))
            }
            Some(_) => {}
        }
    }
    changes.sort_by_key(|change| Reverse(change.bytes.size()));
    changes
}
