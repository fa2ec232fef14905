//! One file per command.

mod check;
mod diff;
mod export;
mod growth;
mod instrument;
mod merge;
mod record;
mod report;
mod run;

pub use run::run_unprofiled;

use crate::output::Output;
use anyhow::Result;
use clap::CommandFactory;
use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a command, and report the strings that each Node.js under it makes
    Record(record::Record),
    /// Run a script on QuickJS-ng and report the strings that it makes
    Run(run::Run),
    /// Print the report of saved profiles
    Report(report::Report),
    /// Convert a profile for pprof, flame graphs, Perfetto or a spreadsheet
    Export(export::Export),
    /// Add up many profiles into one
    Merge(merge::Merge),
    /// Show what changed between two profiles
    Diff(diff::Diff),
    /// Find the lines that grow faster than the input, from profiles at several sizes
    Growth(growth::Growth),
    /// Hold a profile to budgets, and exit with 1 if one is broken
    Check(check::Check),
    /// Put the hooks into the source of QuickJS, Duktape or Boa
    Instrument(instrument::Instrument),
    /// Print the completions for a shell
    #[command(
        after_help = "Example:\n  strprof completions bash > ~/.local/share/bash-completion/completions/strprof"
    )]
    Completions { shell: clap_complete::Shell },
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Check(check) => return check.run(),
            Self::Record(record) => return record.run(),
            Self::Growth(growth) => return growth.run(),
            Self::Run(run) => run.run(),
            Self::Report(report) => report.run(),
            Self::Export(export) => export.run(),
            Self::Merge(merge) => merge.run(),
            Self::Diff(diff) => diff.run(),
            Self::Instrument(instrument) => instrument.run(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut crate::Cli::command(), "strprof", &mut script);
                Output::default().bytes(script)
            }
        }
        .map(|()| ExitCode::SUCCESS)
    }
}
