//! `strprof report`

use crate::output::Output;
use crate::sources::SourceOptions;
use crate::{html, input};
use anyhow::Result;
use serde::Serialize;
use serde_json::{Map, Value, json};
use std::path::PathBuf;
use strprof::profile::{Finding, LoadError, Profile, SiteTotals, Sites};
use strprof::report::{self, Explanation, Layout, Rows, Table};

const EXAMPLES: &str = "\
Examples:
  strprof report strprof.1234.json
  strprof report app.heapsnapshot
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
    /// Show no code. Source maps are still followed
    #[arg(long)]
    no_source: bool,
    #[command(flatten)]
    output: Output,
    /// Profile files or folders of them, which are merged, or a .heapsnapshot; - is standard input
    #[arg(required = true, value_name = "PROFILE")]
    profiles: Vec<PathBuf>,
    #[command(flatten)]
    layout: LayoutOptions,
    #[command(flatten)]
    sources: SourceOptions,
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
    /// The bytes of each string besides its characters [default: the engine's, or 0]
    #[arg(long, value_name = "BYTES")]
    header: Option<u64>,
    /// The multiple to which the allocator rounds sizes up [default: the engine's, or 1]
    #[arg(long, value_name = "BYTES", value_parser = clap::value_parser!(u64).range(1..))]
    align: Option<u64>,
    /// The inline capacities to try, with commas between [default: 7,15,23,31]
    #[arg(long, value_name = "BYTES,...", value_delimiter = ',')]
    inline: Vec<u64>,
    /// Your allocator's size classes, with commas between [default: powers of two up to 1024]
    #[arg(long, value_name = "BYTES,...", value_delimiter = ',')]
    size_classes: Vec<u64>,
}

impl LayoutOptions {
    pub fn advice(self, profile: &Profile) -> Vec<Table> {
        let mut layout = Layout::of(profile);
        layout.header = self.header.unwrap_or(layout.header);
        layout.align = self.align.unwrap_or(layout.align);
        layout.inline = if self.inline.is_empty() { layout.inline } else { self.inline };
        if !self.size_classes.is_empty() {
            layout.size_classes = self.size_classes;
        }
        report::advice(profile, &layout)
    }
}

impl Report {
    pub fn run(mut self) -> Result<()> {
        // `--inline 14 62`: what is a number and no file can only be another capacity.
        let capacity = |path: &PathBuf| {
            path.to_str()?.trim_end_matches(',').parse::<u64>().ok().filter(|_| !path.exists())
        };
        if !self.layout.inline.is_empty()
            && !self.profiles.iter().all(|path| capacity(path).is_some())
        {
            self.layout.inline.extend(self.profiles.iter().filter_map(capacity));
            self.profiles.retain(|path| capacity(path).is_none());
        }
        let is_report = |loaded: Result<Profile>| {
            loaded.is_err_and(|error| error.downcast_ref() == Some(&LoadError::Report))
        };
        let files = input::expand(&self.profiles, &self.output, is_report)?;
        let sources = self.sources.beside(&files, &self.output)?;
        let profile = input::merge(&files, &sources)?;
        let (advice, rows) =
            (|| self.layout.advice(&profile), if self.all { Rows::All } else { Rows::Top });
        match self.format {
            Format::Text if self.advice => {
                let tables = advice().into_iter().map(|table| format!("\n{table}"));
                self.output.text(&(report::heading(&profile) + &String::from_iter(tables)))
            }
            Format::Text => self.output.text(&sources.report(&profile, rows, !self.no_source)),
            Format::Json => {
                sources.warn();
                self.output.json(&Json::new(&advice(), profile))
            }
            Format::Html => self.output.bytes(html::page(
                &profile,
                advice(),
                self.all,
                &sources,
                !self.no_source,
            )?),
        }
    }
}

fn totals(profile: &Profile) -> Value {
    let mut totals = json!(profile.totals);
    if profile.meta.is_snapshot() {
        // It cannot give the others, and 0 would be a claim.
        let told =
            ["strings", "bytes", "max_length", "allocations", "allocated_bytes", "rope_nodes"];
        return told.into_iter().map(|figure| (figure, totals[figure].take())).collect();
    }
    for (name, weight) in profile.sites.causes() {
        totals["causes"][name] = json!({"strings": weight.strings, "bytes": weight.bytes});
    }
    totals
}

/// The profile, and what the report works out from it.
#[derive(Serialize)]
struct Json {
    findings: Vec<JsonFinding>,
    #[serde(flatten)]
    sections: Map<String, Value>,
    /// Apart from the other sections, since a `Value` of a large tree is slow to build.
    sites: Sites,
    lines: Vec<JsonLine>,
    functions: Vec<JsonLine>,
    advice: Vec<Value>,
}

/// Time is apart from the figures of strings, which are the same in each run.
#[derive(Serialize)]
struct JsonLine {
    #[serde(flatten)]
    figures: SiteTotals,
    time_share: Option<f64>,
    total_time_share: Option<f64>,
    time_samples: u64,
}

#[derive(Serialize)]
struct JsonFinding {
    #[serde(flatten)]
    finding: Finding,
    #[serde(flatten)]
    explanation: Explanation,
}

impl Json {
    fn new(advice: &[Table], mut profile: Profile) -> Self {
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
        let all = profile.sites.total();
        let line = |mut figures: SiteTotals| {
            let (own, total) = (figures.own, figures.total);
            (figures.own, figures.total) = (own.without_time(), total.without_time());
            figures.makers.iter_mut().for_each(|(_, weight)| *weight = weight.without_time());
            let (time_share, total_time_share) = (own.time_share(&all), total.time_share(&all));
            JsonLine { figures, time_share, total_time_share, time_samples: own.time_samples }
        };
        let explained =
            |finding: Finding| JsonFinding { explanation: finding.explain(&profile), finding };
        let findings = profile.findings().into_iter().map(explained).collect();
        let lines = profile.lines().into_iter().map(line).collect();
        let functions = profile.sites.functions().into_iter().map(line).collect();
        let (totals, sites) = (totals(&profile), std::mem::take(&mut profile.sites));
        let mut sections = json!(profile).as_object_mut().map(std::mem::take).unwrap_or_default();
        sections.insert("totals".into(), totals);
        sections.remove("sites");
        Self {
            findings,
            sections,
            sites,
            lines,
            functions,
            advice: advice.iter().map(table).collect(),
        }
    }
}
