//! `strprof record`

use crate::input;
use crate::node::{self, Snapshots};
use crate::output::Output;
use crate::sources::Sources;
use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use strprof::report::{self, Rows};
use strprof::{Options, Profile, ReportMode, Settings};

const EXAMPLES: &str = "\
Examples:
  strprof record -- node app.js
  strprof record --live -- node server.js
  strprof record -o tests.json -- npm test

Each Node.js process and worker under the command is profiled, and so is any engine that links strprof.
It exits as the command does, or with 2 if nothing was profiled.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, args_override_self = true)]
pub struct Record {
    /// The profile file; %p is the process id, and `none` writes no file [default: strprof.%p.json]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print no report
    #[arg(short, long, conflicts_with = "all")]
    quiet: bool,
    /// Print every row
    #[arg(long)]
    all: bool,
    /// The mean bytes of allocations between samples [default: 131072]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    sample_bytes: Option<String>,
    /// Do not sample CPU time
    #[arg(long)]
    no_time: bool,
    /// Tell what holds the strings, and which only slices keep alive. It pauses the program for a heap snapshot at the end, and whenever its strings have grown by half
    #[arg(long)]
    live: bool,
    /// The same, and find equal strings that are alive at once
    #[arg(long)]
    duplicates: bool,
    /// The same, and show the most duplicated values, and keys that may be users' data
    #[arg(long)]
    show_contents: bool,
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

impl Record {
    pub fn run(self) -> Result<ExitCode> {
        let Settings { output, report: report_mode, options, .. } = self.settings()?;
        let path = output.map(|pattern| writable(&pattern)).transpose()?;
        let folder = tempfile::Builder::new().prefix("strprof-").tempdir();
        let folder = folder.context("cannot make a temporary folder")?;
        let mut command = Command::new(&self.command[0]);
        command
            .args(&self.command[1..])
            .envs(node::environment(folder.path())?)
            .envs(variables(&options));
        let snapshots = Snapshots::listen(folder.path(), &options)?;
        let status = node::run(&mut command).with_context(|| {
            let program = Path::new(&self.command[0]);
            let hint = if program.is_file() { " (for a script, put `node` before it)" } else { "" };
            format!("cannot run {}{hint}", program.display())
        })?;

        // It has ended as the command did. A child's status is its parent's business.
        let mut profile = gather(folder.path(), snapshots)?;
        (profile.meta.interrupted_by, profile.meta.failure) = node::ending(status);
        let sources = Sources::recorded(folder.path().into());
        let profile = sources.locate(profile);
        let saved =
            path.as_ref().map(|to| Output::to(to.clone()).write(|out| profile.write_json(out)));
        if report_mode != ReportMode::Off {
            let rows = if report_mode == ReportMode::All { Rows::All } else { Rows::Top };
            let mut text = sources.report(&profile, rows, true);
            let path = path.filter(|_| matches!(saved, Some(Ok(()))));
            text.extend(path.map(|path| report::saved_to(&path, &profile)));
            _ = std::io::stderr().write_all(text.as_bytes());
        }
        saved.transpose()?;
        drop(folder);
        Ok(node::end_as(status))
    }

    fn settings(&self) -> Result<Settings> {
        let flags = [
            (true, "STRPROF_SAMPLED", "on"),
            (self.quiet, "STRPROF_REPORT", "off"),
            (self.all, "STRPROF_REPORT", "all"),
            (self.no_time, "STRPROF_TIME", "off"),
            (self.live, "STRPROF_LIVE", "on"),
            (self.duplicates, "STRPROF_DUPLICATES", "on"),
            (self.show_contents, "STRPROF_SHOW_CONTENTS", "on"),
        ];
        super::settings(&flags, self.output.as_deref(), self.sample_bytes.as_deref())
    }
}

/// What gives the command's processes the same options.
fn variables(options: &Options) -> impl Iterator<Item = (&'static str, String)> {
    let switches = [
        ("STRPROF", true),
        ("STRPROF_REPORT", false),
        ("STRPROF_SAMPLED", true),
        ("STRPROF_TIME", options.time),
        ("STRPROF_LIVE", options.live),
        ("STRPROF_DUPLICATES", options.duplicates),
        ("STRPROF_SHOW_CONTENTS", options.show_contents),
    ];
    let switches = switches.map(|(name, is_on)| (name, is_on.to_string()));
    switches.into_iter().chain([("STRPROF_SAMPLE_BYTES", options.sample_bytes.to_string())])
}

/// The output is refused now if it could not be written, and not after a long run.
fn writable(pattern: &Path) -> Result<PathBuf> {
    let path = strprof::internal::with_pid(pattern, &std::process::id().to_string());
    ensure!(!path.is_dir(), "the output {} is a folder", path.display());
    input::require_replaceable(&path)?;
    if !path.exists() {
        let folder = path.parent().filter(|folder| *folder != Path::new(""));
        tempfile::tempfile_in(folder.unwrap_or(".".as_ref()))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(path)
}

/// The profiles that the processes have left, as one. One that cannot be read costs only itself.
fn gather(folder: &Path, snapshots: Snapshots) -> Result<Profile> {
    let mut heaps = snapshots.finish();
    let files = std::fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let mut profiles = Vec::new();
    for file in files.filter(|file| file.extension().is_some_and(|end| end == "json")) {
        let process = file.file_prefix().and_then(|stem| stem.to_str()?.parse().ok());
        match input::load(&file, false) {
            Ok(profile) => profiles.push(heaps.add_to(profile, process)),
            Err(error) => crate::complain(&error.context("a process is left out")),
        }
    }
    ensure!(!profiles.is_empty(), "nothing was profiled: the command ran no Node.js that can be");
    Ok(if profiles.len() == 1 { profiles.remove(0) } else { Profile::merge(profiles) })
}
