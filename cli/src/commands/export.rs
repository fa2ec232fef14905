//! `strprof export`

use super::report::LayoutOptions;
use crate::export::{self, Metric};
use crate::input;
use crate::output::Output;
use crate::sources::SourceOptions;
use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use std::path::PathBuf;
use strprof::report::{self, Rows};

const EXAMPLES: &str = "\
Examples:
  strprof export --format pprof -o strings.pb.gz app.json && go tool pprof -top strings.pb.gz
  strprof export --format folded app.json | flamegraph.pl > strings.svg
  strprof export --format trace -o trace.json app.json
  strprof export --format csv --table lines app.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Export {
    #[arg(long, value_enum)]
    format: Format,
    /// What folded stacks count, and what pprof shows first: bytes, strings, time, conversions, converted-bytes, rope-nodes, peak-bytes, end-bytes, peak-chars or peak-widened
    #[arg(long, default_value = "bytes", value_parser = export::metric)]
    metric: &'static Metric,
    /// The table to write as CSV
    #[arg(long, default_value = "lengths", value_parser = tables())]
    table: String,
    #[command(flatten)]
    output: Output,
    /// The profile file or .heapsnapshot; - is standard input
    profile: PathBuf,
    #[command(flatten)]
    layout: LayoutOptions,
    #[command(flatten)]
    sources: SourceOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Strings, bytes, time and held memory by stack
    Pprof,
    /// One line per stack, for flame graphs
    Folded,
    /// Marks, phases and counters, as Trace Event JSON for Perfetto
    Trace,
    /// One table, for spreadsheets
    Csv,
}

fn tables() -> PossibleValuesParser {
    PossibleValuesParser::new(report::TABLE_IDS.into_iter().chain(report::ADVICE_IDS))
}

impl Export {
    pub fn run(self) -> Result<()> {
        let sources = self.sources.open(std::slice::from_ref(&self.profile), &self.output)?;
        let profile = sources.admit(input::load(&self.profile, sources.show_contents)?)?;
        let Metric { name, needs: (is_there, needs), .. } = self.metric;
        ensure!(
            is_there(&profile),
            "{}: it has no {name}, which needs {needs}",
            self.profile.display()
        );
        sources.warn();
        match self.format {
            Format::Pprof => {
                ensure!(!self.output.is_terminal(), "pprof is binary; name a file with -o");
                self.output.write(|out| export::pprof::write(&profile, self.metric, out))
            }
            Format::Folded => {
                self.output.write(|out| export::folded::write(&profile, self.metric, out))
            }
            Format::Trace => {
                let missing = || {
                    format!(
                        "{}: it has no timeline; only the profile of one process has one",
                        self.profile.display()
                    )
                };
                self.output.json(&export::trace::events(
                    &profile,
                    profile.timeline.as_ref().with_context(missing)?,
                ))
            }
            Format::Csv => {
                let table = report::table(&profile, &self.table, Rows::All).or_else(|| {
                    self.layout.advice(&profile).into_iter().find(|table| table.id == self.table)
                });
                self.output.bytes(export::csv::text(&table.context("there is no such table")?)?)
            }
        }
    }
}
