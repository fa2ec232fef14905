//! The figures and geometry of the charts, which the template draws.

use std::collections::BTreeSet;
use strprof::profile::{ConcatRow, LengthRow, Mark, Profile, Span};
use strprof::report::Cell::{self, Bytes, Count, Lengths, Micros};
use strprof::report::escape;

pub const ENCODINGS: [&str; 4] = ["ascii", "latin1", "utf16", "unscanned"];
pub const KINDS: [&str; 5] = ["all", "compound", "tree", "buffer", "unknown"];

pub struct LengthBar {
    pub range: Cell,
    /// For each of [`ENCODINGS`], as percentages of the longest bar.
    pub widths: [f64; 4],
    pub detail: String,
    pub count: Cell,
    pub running_share: Cell,
}

/// One bar for each power of two up to the longest string, the empty ones too.
pub fn lengths(profile: &Profile) -> Vec<LengthBar> {
    let rows = profile.length_distribution();
    let Some(last) = rows.last().map(|row| row.length[1]) else { return Vec::new() };
    let most = rows.iter().map(LengthRow::strings).max().unwrap_or(1).max(1);
    let next = |&[_, top]: &Span| (top < last).then(|| [top + 1, top.saturating_mul(2)]);
    let mut so_far = 0u64;
    let bar = |span: Span| {
        let row = rows.iter().find(|row| row.length == span).cloned().unwrap_or_default();
        let counts = [row.ascii, row.latin1, row.utf16, row.unscanned];
        so_far = so_far.saturating_add(row.strings());
        LengthBar {
            range: Lengths(span),
            widths: counts.map(|count| 100.0 * count as f64 / most as f64),
            detail: named(&ENCODINGS, &counts),
            count: Count(row.strings()),
            running_share: Cell::share(so_far, profile.totals.strings),
        }
    };
    std::iter::successors(Some([0, 1]), next).map(bar).collect()
}

fn named(names: &[&str], counts: &[u64]) -> String {
    let present = names.iter().zip(counts).filter(|(_, count)| **count > 0);
    Vec::from_iter(present.map(|(name, &count)| format!("{} {name}", Count(count)))).join(", ")
}

pub struct HeatMap {
    pub lefts: Vec<String>,
    pub rights: Vec<String>,
    pub cells: Vec<HeatCell>,
    pub most: Cell,
}

pub struct HeatCell {
    pub x: usize,
    pub y: usize,
    /// For each of [`KINDS`], from 0 to 100. Counts span many orders, so it follows their logarithm.
    pub heats: [Option<u32>; 5],
    pub detail: String,
}

impl HeatMap {
    pub fn new(profile: &Profile) -> Option<Self> {
        let most = profile.concats.iter().map(ConcatRow::count).max()?.max(2);
        let axis = |side: fn(&ConcatRow) -> Span| {
            Vec::from_iter(BTreeSet::from_iter(profile.concats.iter().map(side)))
        };
        let (lefts, rights) = (axis(|row| row.left), axis(|row| row.right));
        let cell = |row: &ConcatRow| {
            let counts = [row.count(), row.compound, row.tree, row.buffer, row.unknown];
            HeatCell {
                x: lefts.partition_point(|&left| left < row.left),
                y: rights.len() - 1 - rights.partition_point(|&right| right < row.right),
                heats: counts.map(|count| {
                    (count > 0).then(|| (100.0 * (count as f64).log(most as f64)) as u32)
                }),
                detail: format!(
                    "{} + {}: {}",
                    Lengths(row.left),
                    Lengths(row.right),
                    named(&KINDS[1..], &counts[1..])
                ),
            }
        };
        // A label for each would not fit.
        let labels = |spans: &[Span]| {
            let is_labelled = |index: usize| index.is_multiple_of(spans.len().div_ceil(14));
            let label = |(span, index): (&Span, _)| {
                if is_labelled(index) { Count(span[1]).to_string() } else { String::new() }
            };
            Vec::from_iter(spans.iter().zip(0..).map(label))
        };
        let cells = profile.concats.iter().map(cell).collect();
        Some(Self { lefts: labels(&lefts), rights: labels(&rights), cells, most: Count(most) })
    }
}

pub struct Timeline {
    pub tracks: Vec<Track>,
    pub phases: Vec<Band>,
    /// The start, the quarters and the end.
    pub axis: [Cell; 5],
}

pub struct Track {
    pub title: String,
    /// Each interval's height as a percentage, and its description.
    pub bars: Vec<(f64, String)>,
}

/// A phase, from and to percentages of the timeline. Neighbours that are too narrow to see share one.
pub struct Band {
    pub start: f64,
    pub end: f64,
    name: String,
    count: u64,
}

impl Band {
    pub fn label(&self) -> String {
        if self.count == 1 {
            escape(&self.name)
        } else {
            format!("{} short phases", Count(self.count))
        }
    }
}

const NARROWEST_BAND: f64 = 0.5;

impl Timeline {
    pub fn new(profile: &Profile) -> Option<Self> {
        let timeline = profile
            .timeline
            .as_ref()
            .filter(|timeline| profile.totals.strings > 0 && !timeline.points.is_empty())?;
        let (points, interval) = (&timeline.points, timeline.interval_us);
        let track = |name: String, cell: fn(u64) -> Cell, values: Vec<u64>| {
            let most = values.iter().copied().max().unwrap_or(0);
            let bar = |(&value, index): (&u64, u64)| {
                let start = index.saturating_mul(interval);
                let overlap = |mark: &&Mark| {
                    let end = mark
                        .at_us
                        .saturating_add(mark.duration_us)
                        .min(start.saturating_add(interval));
                    end.saturating_sub(mark.at_us.max(start))
                };
                let phase = timeline
                    .marks
                    .iter()
                    .max_by_key(overlap)
                    .filter(|mark| overlap(mark) > interval / 2);
                let phase =
                    phase.map(|mark| format!(", in {}", escape(&mark.name))).unwrap_or_default();
                let detail = format!("{} at {}{phase}", cell(value), Micros(start));
                (100.0 * value as f64 / most.max(1) as f64, detail)
            };
            Track {
                title: format!("{name}, at most {}", cell(most)),
                bars: values.iter().zip(0..).map(bar).collect(),
            }
        };
        let mut tracks = vec![
            track(
                format!("Bytes per {}", Micros(interval)),
                Bytes,
                points.iter().map(|point| point.bytes).collect(),
            ),
            track(
                format!("Strings per {}", Micros(interval)),
                Count,
                points.iter().map(|point| point.strings).collect(),
            ),
        ];
        if profile.live.is_some() {
            tracks.push(track(
                "Live bytes".into(),
                Bytes,
                points.iter().map(|point| point.live_bytes).collect(),
            ));
        }
        let (whole, mut phases) =
            (interval.saturating_mul(points.len() as u64), Vec::<Band>::new());
        for mark in &timeline.marks {
            let times = [mark.at_us, mark.at_us.saturating_add(mark.duration_us)];
            let [start, end] = times.map(|at| (100.0 * at as f64 / whole.max(1) as f64).min(100.0));
            let is_short =
                |band: &&mut Band| band.count > 1 || band.end - band.start < NARROWEST_BAND;
            let joins = |band: &&mut Band| {
                end - start < NARROWEST_BAND && (start - band.end).abs() < NARROWEST_BAND
            };
            match phases.last_mut().filter(is_short).filter(joins) {
                Some(last) => (last.end, last.count) = (end.max(last.end), last.count + 1),
                None => phases.push(Band { start, end, name: mark.name.clone(), count: 1 }),
            }
        }
        Some(Self {
            tracks,
            phases,
            axis: [0, 1, 2, 3, 4].map(|quarter| Micros(whole / 4 * quarter)),
        })
    }
}
