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
use std::path::Path;
use std::process::ExitCode;
use strprof::Settings;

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

/// The settings of the environment, overridden by options. Each flag is whether it was given, and the
/// variable and the value that it stands for.
fn settings(
    flags: &[(bool, &str, &str)],
    output: Option<&Path>,
    sample_bytes: Option<&str>,
) -> Result<Settings> {
    let (mut settings, errors) = Settings::from_env();
    errors.into_iter().next().map_or(Ok(()), Err)?;
    for (_, variable, value) in flags.iter().filter(|flag| flag.0) {
        settings.set(variable, value)?;
    }
    let values = [
        ("--output", "STRPROF_OUTPUT", output.map(Path::as_os_str)),
        ("--sample-bytes", "STRPROF_SAMPLE_BYTES", sample_bytes.map(AsRef::as_ref)),
    ];
    for (option, variable, value) in values {
        let set = value.map_or(Ok(()), |value| settings.set(variable, value));
        set.map_err(|error| anyhow::Error::msg(error.to_string().replacen(variable, option, 1)))?;
    }
    Ok(settings)
}
