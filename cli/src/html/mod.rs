//! The report as one HTML file that needs no network. All but the flame graph is there without a
//! script, which adds that, and filters and sorts the tables.

mod charts;
mod code;
mod stacks;
mod tables;

use crate::output::Inert;
use crate::sources::Sources;
use anyhow::Result;
use askama::Template;
use code::Excerpt;
use strprof::Profile;
use strprof::report::{self, Explanation, Rows, Table};
use tables::Sheet;

#[derive(Template)]
#[template(path = "report.html")]
struct Page {
    script: Option<String>,
    headline: String,
    warnings: Vec<String>,
    findings: Vec<Explained>,
    totals: Sheet,
    metrics: Vec<&'static str>,
    stacks: String,
    excerpts: Vec<Excerpt>,
    lengths: Vec<charts::LengthBar>,
    concats: Option<charts::HeatMap>,
    timeline: Option<charts::Timeline>,
    tables: Vec<Sheet>,
    advice: Vec<Sheet>,
}

struct Explained {
    words: Explanation,
    /// What its link selects in the stacks, and the metrics to try for that.
    place: String,
    metrics: &'static str,
    excerpt: Option<Excerpt>,
}

/// The outermost file, other than Node's own, of the stack that made the most.
fn main_script(Profile { sites, .. }: &Profile) -> Option<String> {
    let outermost = |stack| {
        let files = sites.path(stack).map(|frame| &sites.frames[frame].file);
        files.filter(|file| !file.is_empty() && !file.starts_with("node:")).last()
    };
    let files = sites
        .samples
        .iter()
        .filter_map(|sample| Some((sample.weight.bytes, outermost(sample.stack)?)));
    files.max().map(|(_, file)| file.clone())
}

/// With `all`, every row is in the markup too, for readers without scripts.
pub fn page(
    profile: &Profile,
    advice: Vec<Table>,
    all: bool,
    sources: &Sources,
    shows_code: bool,
) -> Result<String> {
    let sheets = |tables: Vec<Table>| -> Result<Vec<Sheet>> {
        tables.into_iter().map(|table| Sheet::new(table, all)).collect()
    };
    let mut tables = sheets(report::tables(profile, Rows::All))?;
    let code = shows_code.then(|| code::Code::new(profile, sources));
    let findings = profile.findings().into_iter().map(|finding| {
        let excerpt = code.as_ref().map(|code| code.around(&finding.site));
        let metrics = match finding.kind() {
            "quadratic-copy" | "repeated-copy" => "bytes",
            "growing-memory" => "held at the end,held at the peak",
            _ => "held at the peak,held,strings",
        };
        let excerpt = excerpt.filter(|excerpt| !excerpt.lines.is_empty());
        Explained {
            words: finding.explain(profile),
            place: finding.site.to_string(),
            metrics,
            excerpt,
        }
    });
    let (findings, stacks) = (findings.collect(), stacks::Stacks::new(profile));
    let page = Page {
        script: main_script(profile),
        headline: report::headline(profile),
        findings,
        excerpts: code.as_ref().map_or(Vec::new(), code::Code::costliest),
        warnings: [report::warnings(profile), sources.notes()].concat(),
        totals: tables.remove(0),
        metrics: stacks.metrics.iter().map(|metric| metric.name).collect(),
        stacks: json(&stacks)?,
        lengths: charts::lengths(profile),
        concats: charts::HeatMap::new(profile),
        timeline: charts::Timeline::new(profile),
        tables,
        advice: sheets(advice)?,
    };
    Ok(page.render()?)
}

/// JSON that may stand in a `script` element.
fn json(value: &impl serde::Serialize) -> Result<String> {
    let mut out = Inert(Vec::new());
    serde_json::to_writer(&mut out, value)?;
    Ok(String::from_utf8(out.0)?)
}
