//! The `strprof` command.

mod accepted;
mod commands;
mod diff;
mod document;
mod export;
mod growth;
mod html;
mod input;
mod metrics;
mod node;
mod output;
mod sources;

use clap::Parser;
use std::io::Write;
use std::process::ExitCode;

/// Profiles the strings that a script makes: how many, how long, from which line, and what to change.
#[derive(Parser)]
#[command(name = "strprof", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

const EXAMPLES: &str = "\
Examples:
  strprof record -- node app.js
  strprof run -o before.json app.js
  strprof report --format html -o report.html before.json
  strprof diff before.json after.json

Exit status: 0 done, 1 over budget, 2 could not do it. `run` and `record` exit as the program does.";

fn main() -> ExitCode {
    if strprof_quickjs::shell::is_started_as_qjs() {
        commands::run_unprofiled();
    }
    Cli::parse().command.run().unwrap_or_else(|error| {
        complain(&error);
        ExitCode::from(2)
    })
}

fn complain(error: &anyhow::Error) {
    _ = writeln!(std::io::stderr(), "strprof: {}", strprof::report::escape(&format!("{error:#}")));
}
