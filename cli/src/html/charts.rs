//! The figures and labels of the page's charts, as `report.js` takes them.

use serde::Serialize;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use strprof::profile::{ConcatRow, LengthRow, Mark, Profile, Site, Span};
use strprof::report::Cell::{self, Bytes, Count, Lengths};
use strprof::report::escape;

/// Stacks with a smaller share are drawn as part of their caller. They would be under a pixel wide.
const SMALLEST_FRAME: u64 = 2000;

/// A chart that has nothing to show is null.
#[derive(Serialize)]
pub struct Charts {
    lengths: Value,
    concats: Value,
    flame: Option<Flame>,
    timeline: Value,
}

impl Charts {
    pub fn new(profile: &Profile) -> Self {
        Self {
            lengths: lengths(profile),
            concats: concats(profile),
            flame: flame(profile),
            timeline: timeline(profile),
        }
    }
}

#[derive(Serialize)]
struct Flame {
    frames: Vec<FlameFrame>,
    estimated: bool,
}

#[derive(Serialize)]
struct FlameFrame {
    id: String,
    parent: String,
    /// What a search matches.
    name: String,
    label: String,
    bytes: u64,
    hover: String,
}

/// Plotly reads a few HTML tags in its labels.
fn label(text: &str) -> String {
    escape(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn ranges(spans: impl IntoIterator<Item = Span>) -> Vec<String> {
    spans.into_iter().map(|span| Lengths(span).to_string()).collect()
}

fn lengths(profile: &Profile) -> Value {
    let rows = profile.length_distribution();
    let series = |name: &str, count: fn(&LengthRow<Span>) -> u64| {
        let counts = Vec::from_iter(rows.iter().map(count));
        json!({"name": name, "counts": counts})
    };
    let series = [
        series("ascii", |r| r.ascii),
        series("latin1", |r| r.latin1),
        series("utf16", |r| r.utf16),
        series("unscanned", |r| r.unscanned),
    ];
    if rows.is_empty() {
        Value::Null
    } else {
        json!({"ranges": ranges(rows.iter().map(|row| row.length)), "series": series})
    }
}

fn concats(profile: &Profile) -> Value {
    let axis = |side: fn(&ConcatRow) -> Span| {
        Vec::from_iter(profile.concats.iter().map(side).collect::<BTreeSet<_>>())
    };
    let (lefts, rights) = (axis(|row| row.left), axis(|row| row.right));
    let grid = |count: fn(&ConcatRow) -> u64| {
        let mut counts = vec![vec![None; lefts.len()]; rights.len()];
        for row in profile.concats.iter().filter(|row| count(row) > 0) {
            counts[rights.partition_point(|&right| right < row.right)]
                [lefts.partition_point(|&left| left < row.left)] = Some(count(row));
        }
        // Counts span many orders of magnitude, so the colours follow their logarithm.
        let logs: Vec<Vec<_>> = counts
            .iter()
            .map(|row| row.iter().map(|count| count.map(|count| (count as f64).log10())).collect())
            .collect();
        json!({"counts": counts, "logs": logs})
    };
    let decades =
        0..=profile.concats.iter().map(ConcatRow::count).max().unwrap_or(1).max(10).ilog10();
    let kinds = json!({
        "all": grid(ConcatRow::count),
        "compound": grid(|row| row.compound),
        "tree": grid(|row| row.tree),
        "buffer": grid(|row| row.buffer),
        "unknown": grid(|row| row.unknown),
    });
    let ticks = Vec::from_iter(decades.map(|decade| Count(10u64.pow(decade)).to_string()));
    if lefts.is_empty() {
        Value::Null
    } else {
        json!({"kinds": kinds, "ticks": ticks, "lefts": ranges(lefts), "rights": ranges(rights)})
    }
}

fn flame(profile: &Profile) -> Option<Flame> {
    let (sites, total) = (&profile.sites, profile.totals.bytes);
    let hover = |bytes, strings| {
        format!(
            "{}, {} of all; {} strings",
            Bytes(bytes),
            Cell::share(bytes, total),
            Count(strings)
        )
    };
    let root = FlameFrame {
        id: "all".into(),
        parent: String::new(),
        name: "all".into(),
        label: "all".into(),
        bytes: total,
        hover: hover(total, profile.totals.strings),
    };
    let mut frames = vec![root];
    for (id, (node, weight)) in sites.stacks.iter().zip(sites.subtree_weights()).enumerate() {
        if weight.bytes <= total / SMALLEST_FRAME {
            continue;
        }
        let site = &sites.frames[node.1 as usize];
        // A label that does not fit its frame is hidden, so it has no folders.
        let file = site.file.rsplit(['/', '\\']).next().unwrap_or_default().into();
        let name = site.to_string();
        frames.push(FlameFrame {
            id: id.to_string(),
            parent: node.0.map_or("all".into(), |caller| caller.to_string()),
            label: label(&Site { file, ..site.clone() }.to_string()),
            bytes: weight.bytes,
            hover: format!("{}<br>{}", label(&name), hover(weight.bytes, weight.strings)),
            name,
        });
    }
    (frames.len() > 1).then(|| Flame { frames, estimated: sites.is_sampled() })
}

fn timeline(profile: &Profile) -> Value {
    let Some(timeline) = profile.timeline.as_ref().filter(|_| profile.totals.strings > 0) else {
        return Value::Null;
    };
    let milliseconds = |micros: u64| micros as f64 / 1000.0;
    let mark = |mark: &Mark| json!({"label": label(&mark.name), "time": milliseconds(mark.at_us)});
    let points = || timeline.points.iter();
    json!({
        "interval": Cell::Micros(timeline.interval_us).to_string(),
        "times": Vec::from_iter((0..points().len()).map(|index| index as f64 * milliseconds(timeline.interval_us))),
        "bytes": Vec::from_iter(points().map(|point| point.bytes)),
        "strings": Vec::from_iter(points().map(|point| point.strings)),
        "live": profile.live.as_ref().map(|_| Vec::from_iter(points().map(|point| point.live_bytes))),
        "marks": Vec::from_iter(timeline.marks.iter().map(mark)),
    })
}
