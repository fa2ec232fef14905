//! The lines that grow faster than the input, from profiles of one script at several sizes.

mod fit;

use crate::diff::matching::Pairing;
use crate::document::{Document, Part};
use anyhow::{Result, bail, ensure};
use fit::{Fit, Point};
use serde::Serialize;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use strprof::profile::{Profile, STRING_COST, Site, SiteTotals, Weight};
use strprof::report::{Cell, Table, counted};

/// The least ratio of the largest size to the smallest.
const MIN_SPAN: f64 = 1.5;
/// How much an exact figure strays from a law, as digits and separators come and go.
const ROUGHNESS: f64 = 0.02;
/// How much the time of one and the same run varies.
const TIME_NOISE: f64 = 0.12;

/// One figure of a line.
struct Measure {
    name: &'static str,
    /// The value and its relative error, given the whole profile's weight.
    read: fn(&Weight, &Weight) -> (u64, f64),
    cell: fn(u64) -> Cell,
    /// Less at the largest size is too little to matter.
    least: f64,
    /// Numbers get longer and caches miss, so linear work comes out a little above 1.
    linear: f64,
    /// A rough price in nanoseconds, only to rank lines by.
    price: f64,
}

fn sampled(value: u64, variance: f64) -> (u64, f64) {
    (value, (variance.sqrt() / value as f64).hypot(ROUGHNESS))
}

const MEASURES: [Measure; 3] = [
    Measure {
        name: "bytes",
        read: |own, _| sampled(own.written(), own.bytes_variance as f64),
        cell: Cell::Bytes,
        least: 500_000.0,
        linear: 1.2,
        price: 0.1,
    },
    Measure {
        name: "strings",
        read: |own, _| sampled(own.strings, own.strings_variance as f64),
        cell: Cell::Count,
        least: 20_000.0,
        linear: 1.2,
        price: 30.0,
    },
    Measure {
        name: "time",
        read: |own, all| {
            // Gaps vary as much as their mean, which doubles the variance of counting samples.
            let others = own.time_share(all).map_or(f64::INFINITY, |share| 1.0 - share);
            (own.time_us, (2.0 * others / own.time_samples as f64).sqrt().hypot(TIME_NOISE))
        },
        cell: Cell::Micros,
        least: 20_000.0,
        linear: 1.3,
        price: 1000.0,
    },
];

#[derive(Serialize)]
pub struct Growth {
    pub passed: bool,
    max_exponent: Option<f64>,
    sizes: Vec<f64>,
    notes: Vec<String>,
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    #[serde(flatten)]
    site: Site,
    made_by: String,
    exponent: BTreeMap<&'static str, f64>,
    uncertainty: BTreeMap<&'static str, f64>,
    /// Time is in microseconds.
    at_ten_times: BTreeMap<&'static str, u64>,
    /// The measures that grow too fast.
    #[serde(skip)]
    fast: Vec<(&'static Measure, Fit)>,
}

/// A size, and the profile at that size.
pub type Run<'a> = (f64, &'a Path, Profile);

impl Growth {
    /// `runs` rise by size, and there are at least two.
    pub fn new(runs: &[Run<'_>], max_exponent: Option<f64>) -> Result<Self> {
        let ((smallest, ..), (size, path, largest)) = (&runs[0], &runs[runs.len() - 1]);
        ensure!(
            size / smallest >= MIN_SPAN,
            "the sizes {smallest} and {size} are too close to tell growth from noise; make the largest at least {MIN_SPAN} times the smallest"
        );
        let lines = largest.sites.lines();
        ensure!(
            !lines.is_empty(),
            "{}: it has no lines, which need an engine that gives script stacks",
            path.display()
        );
        let mut weights = Vec::new();
        for (other_size, other_path, other) in runs {
            let [own, last] = [other_path, path].map(|path| path.display());
            ensure!(
                other_size == size
                    || other.meta.run_ids.is_empty()
                    || other.meta.run_ids != largest.meta.run_ids,
                "{own} and {last} are the same run"
            );
            ensure!(
                other.meta.runs == largest.meta.runs,
                "{own} and {last} are sums of different numbers of runs"
            );
            let own_lines = other.sites.lines();
            let pairing = Pairing::new([other, largest], [&own_lines, &lines]);
            ensure!(pairing.is_one_script, "{own} and {last} are profiles of different scripts");
            let paired =
                pairing.pairs.iter().filter_map(|pair| Some((pair[1]?.site.clone(), pair[0]?.own)));
            weights.push((*other_size, other.sites.total(), paired.collect::<HashMap<_, _>>()));
        }

        for [first, next] in runs.array_windows().filter(|[first, next]| first.0 < next.0) {
            let [smaller, larger] = [first, next].map(|run| run.1.display());
            ensure!(
                !does_more(&first.2, &next.2),
                "{smaller} did more work than {larger}, whose input is said to be larger; are the sizes swapped?"
            );
        }

        let (mut fitted, mut unmatched) = (Vec::new(), Vec::new());
        for line in lines.iter().filter(|line| line.own != Weight::default()) {
            let fits = MEASURES.each_ref().map(|measure| {
                let point = |(size, all, own): &(f64, Weight, HashMap<Site, Weight>)| {
                    let (value, error) =
                        (measure.read)(&own.get(&line.site).copied().unwrap_or_default(), all);
                    Point { size: *size, value: value as f64, error }
                };
                Fit::of(&Vec::from_iter(weights.iter().map(point)))
            });
            unmatched.extend(
                (fits[0].is_none() && line.own.bytes > (largest.totals.bytes / 10).max(1 << 20))
                    .then(|| line.site.location()),
            );
            fitted.extend(
                Some(Line::new(line, fits, max_exponent)).filter(|line| !line.fast.is_empty()),
            );
        }
        fitted.sort_by(|a, b| b.cost().total_cmp(&a.cost()));
        let is_over = |line: &Line| {
            line.fast.iter().any(|(_, fit)| max_exponent.is_some_and(|max| fit.exceeds(max)))
        };
        let note = |line| {
            format!(
                "{line} makes much at the largest size, and too little at the others to tell how it grows."
            )
        };
        let passed = !fitted.iter().any(is_over);
        if let Some(line) = unmatched.first().filter(|_| passed && max_exponent.is_some()) {
            bail!("{} Profile it at another large size.", note(line));
        }
        Ok(Self {
            passed,
            max_exponent,
            sizes: runs.iter().map(|run| run.0).collect(),
            notes: unmatched.iter().map(note).collect(),
            lines: fitted,
        })
    }
}

/// Whether a run made clearly more than another, or took clearly longer for as much.
fn does_more(run: &Profile, other: &Profile) -> bool {
    let [made, other_made] = [run, other].map(|Profile { totals, .. }| {
        totals.bytes as f64
            + totals.converted_bytes as f64
            + totals.allocations as f64 * STRING_COST as f64
    });
    let [time, other_time] = [run, other].map(|profile| profile.sites.total().time_us as f64);
    let took_longer = other_time > 0.0 && time > 2.0 * other_time + 100_000.0;
    made > 1.1 * other_made || (took_longer && other_made < 1.1 * made)
}

impl Line {
    fn new(line: &SiteTotals, fits: [Option<Fit>; 3], max_exponent: Option<f64>) -> Self {
        let fits = || MEASURES.iter().zip(fits).filter_map(|(measure, fit)| Some((measure, fit?)));
        let rounded = |figure: fn(Fit) -> f64| {
            fits().map(|(of, fit)| (of.name, (figure(fit) * 100.0).round() / 100.0)).collect()
        };
        let is_fast = |(measure, fit): &(&Measure, Fit)| {
            fit.largest >= measure.least
                && fit.exceeds(max_exponent.map_or(measure.linear, |max| max.min(measure.linear)))
        };
        Self {
            site: line.site.clone(),
            made_by: line.makers.first().map(|(maker, _)| maker.to_string()).unwrap_or_default(),
            exponent: rounded(|fit| fit.exponent),
            uncertainty: rounded(|fit| fit.uncertainty),
            at_ten_times: fits().map(|(of, fit)| (of.name, fit.at_ten_times() as u64)).collect(),
            fast: fits().filter(is_fast).collect(),
        }
    }

    fn cost(&self) -> f64 {
        self.fast
            .iter()
            .map(|(measure, fit)| fit.at_ten_times() * measure.price)
            .fold(0.0, f64::max)
    }
}

impl Document for Growth {
    fn parts(&self) -> Vec<Part> {
        let columns = ["line", "in", "exponent", "at the largest", "at ten times that", "made by"];
        let mut table = Table::new("growth", "Lines that grow faster than the input", &columns);
        for line in &self.lines {
            for (row, (measure, fit)) in line.fast.iter().enumerate() {
                let once = |text: String| if row == 0 { Cell::Text(text) } else { Cell::Empty };
                let exponent = Cell::Text(format!("{:.2} ± {:.2}", fit.exponent, fit.uncertainty));
                let [now, then] =
                    [fit.largest, fit.at_ten_times()].map(|value| (measure.cell)(value as u64));
                table.push([
                    once(line.site.label()),
                    measure.name.into(),
                    exponent,
                    now,
                    then,
                    once(line.made_by.clone()),
                ]);
            }
        }
        let verdict = match (self.max_exponent, self.passed) {
            (Some(max), false) => format!("OVER: an exponent is above {max}."),
            _ if self.lines.is_empty() => "No line grows faster than the input.".into(),
            (Some(max), true) => format!("No exponent is above {max}."),
            (None, _) => format!(
                "Faster than the input: {}. 1 is linear, and 2 quadratic.",
                counted(self.lines.len() as u64, "line")
            ),
        };
        vec![
            Part::Table(table),
            Part::Sentences(self.notes.iter().cloned().chain([verdict]).collect()),
        ]
    }
}
