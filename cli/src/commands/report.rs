//! `strprof report`

use crate::output::Output;
use crate::{html, input};
use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};
use std::path::PathBuf;
use strprof::profile::{Finding, Profile, SiteTotals};
use strprof::report::{self, Explanation, Layout, Rows, Table};

const EXAMPLES: &str = "\
Examples:
  strprof report strprof.1234.json
  strprof report --advice --header 24 --align 16 strprof.1234.json
  strprof report --format html -o report.html profiles/";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Report {
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Show every row
    #[arg(long)]
    all: bool,
    /// Show what other string layouts would have saved. JSON and HTML always include it
    #[arg(long)]
    advice: bool,
    #[command(flatten)]
    output: Output,
    /// Profile files or folders of them, which are merged; - is standard input
    #[arg(required = true, value_name = "PROFILE")]
    profiles: Vec<PathBuf>,
    #[command(flatten)]
    layout: LayoutOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Html,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Layout advice")]
pub struct LayoutOptions {
    /// The bytes of each string besides its characters
    #[arg(long, value_name = "BYTES", default_value_t = Layout::default().header)]
    header: u64,
    /// The multiple to which the allocator rounds sizes up
    #[arg(long, value_name = "BYTES", default_value_t = Layout::default().align)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    align: u64,
    /// The inline capacities to try
    #[arg(long, value_name = "BYTES", value_delimiter = ',', default_values_t = Layout::default().inline)]
    inline: Vec<u64>,
}

impl LayoutOptions {
    pub fn advice(self, profile: &Profile) -> Vec<Table> {
        let mut layout = Layout::default();
        (layout.header, layout.align, layout.inline) = (self.header, self.align, self.inline);
        report::advice(profile, &layout)
    }
}

impl Report {
    pub fn run(self) -> Result<()> {
        self.output.spare(&self.profiles)?;
        let profile = match &input::expand(&self.profiles, self.output.file())?[..] {
            [only] => input::load(only)?,
            files => input::merge(files)?,
        };
        let advice = || self.layout.advice(&profile);
        match self.format {
            Format::Text if self.advice => self.output.text(
                &advice()
                    .iter()
                    .fold(report::heading(&profile), |text, table| format!("{text}\n{table}")),
            ),
            Format::Text => self
                .output
                .text(&report::text(&profile, if self.all { Rows::All } else { Rows::Top })),
            Format::Json => self.output.json(&Json::new(&profile, &advice())),
            Format::Html => self.output.bytes(html::page(&profile, advice(), self.all)?),
        }
    }
}

/// The profile, and what the report works out from it.
#[derive(Serialize)]
struct Json<'a> {
    findings: Vec<JsonFinding>,
    #[serde(flatten)]
    profile: &'a Profile,
    lines: Vec<SiteTotals>,
    functions: Vec<SiteTotals>,
    advice: Vec<Value>,
}

#[derive(Serialize)]
struct JsonFinding {
    #[serde(flatten)]
    finding: Finding,
    #[serde(flatten)]
    explanation: Explanation,
}

impl<'a> Json<'a> {
    fn new(profile: &'a Profile, advice: &[Table]) -> Self {
        let table = |table: &Table| {
            let value = |cell: &report::Cell| {
                cell.number()
                    .and_then(|number| number.parse().ok())
                    .unwrap_or_else(|| Value::from(cell.to_string()))
            };
            let rows: Vec<Vec<Value>> =
                table.rows.iter().map(|row| row.iter().map(value).collect()).collect();
            json!({"id": table.id, "title": table.title, "columns": table.columns, "rows": rows, "notes": table.notes})
        };
        Self {
            findings: profile
                .findings()
                .into_iter()
                .map(|finding| JsonFinding { explanation: finding.explain(), finding })
                .collect(),
            profile,
            lines: profile.sites.lines(),
            functions: profile.sites.functions(),
            advice: advice.iter().map(table).collect(),
        }
    }
}
