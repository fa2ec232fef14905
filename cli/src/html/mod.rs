//! The report as one HTML file that needs no network. Every figure is worked out here; the page's
//! script only draws, filters and sorts.

mod charts;

use crate::output::Inert;
use anyhow::{Context, Result};
use askama::Template;
use strprof::Profile;
use strprof::report::{self, Cell, Explanation, Rows, Table};

/// Enough to sort and scroll through, and still quick to open.
const ROWS: usize = 200;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    headline: String,
    warnings: Vec<String>,
    findings: Vec<Explanation>,
    totals: Table,
    tables: Vec<Table>,
    advice: Vec<Table>,
    charts: String,
    plotly: &'a str,
}

pub fn page(profile: &Profile, advice: Vec<Table>, all: bool) -> Result<String> {
    // The second script is a typesetter for formulas, which would read function names as TeX.
    let scripts = plotly::Plot::offline_js_sources();
    let plotly =
        scripts.split_inclusive("</script>").next().context("the chart library has no script")?;
    let mut tables = report::tables(profile, if all { Rows::All } else { Rows::AtMost(ROWS) });
    let mut charts = Inert(Vec::new());
    serde_json::to_writer(&mut charts, &charts::Charts::new(profile))?;
    let page = Page {
        headline: report::headline(profile),
        warnings: report::warnings(profile),
        findings: profile.findings().iter().map(|finding| finding.explain(profile)).collect(),
        totals: tables.remove(0),
        tables,
        advice,
        charts: String::from_utf8(charts.0)?,
        plotly,
    };
    Ok(page.render()?)
}

/// For the template.
fn bar(cell: &Cell) -> Option<f64> {
    if let Cell::Bar(fraction) = cell { Some(*fraction) } else { None }
}
