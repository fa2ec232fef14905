//! `strprof record`

use crate::output::Output;
use crate::sources::Sources;
use crate::{input, node};
use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};
use strprof::report::{self, Rows};
use strprof::{Options, Profile};

const EXAMPLES: &str = "\
Examples:
  strprof record -- node app.js
  strprof record -o tests.json -- npm test

Each Node.js process and worker under the command is profiled, and so is any engine that links strprof.
It exits as the command does, or with 2 if nothing was profiled.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, args_override_self = true)]
pub struct Record {
    /// The profile file; %p is the process id, and `none` writes no file
    #[arg(short, long, value_name = "FILE", default_value = "strprof.%p.json")]
    output: String,
    /// Print no report
    #[arg(short, long, conflicts_with = "all")]
    quiet: bool,
    /// Print every row
    #[arg(long)]
    all: bool,
    /// The mean bytes of allocations between samples
    #[arg(long, value_name = "N", default_value_t = Options::SAMPLED_BYTES)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=1 << 30))]
    sample_bytes: u64,
    /// Do not sample CPU time
    #[arg(long)]
    no_time: bool,
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

impl Record {
    pub fn run(self) -> Result<ExitCode> {
        let path = self.path()?;
        let folder = tempfile::Builder::new().prefix("strprof-").tempdir();
        let folder = folder.context("cannot make a temporary folder")?;
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).envs(node::environment(folder.path())?).envs([
            ("STRPROF", "on"),
            ("STRPROF_REPORT", "off"),
            ("STRPROF_SAMPLED", "on"),
            ("STRPROF_SAMPLE_BYTES", &self.sample_bytes.to_string()),
            ("STRPROF_TIME", if self.no_time { "off" } else { "on" }),
        ]);
        let status = node::run(&mut command)
            .with_context(|| format!("cannot run {}", self.command[0].display()))?;

        let sources = Sources::recorded(folder.path().into());
        let profile = sources.locate(gather(folder.path(), status)?);
        let rows = if self.all { Rows::All } else { Rows::Top };
        let saved =
            path.as_ref().map(|to| Output::to(to.clone()).write(|out| profile.write_json(out)));
        if !self.quiet {
            let mut text = sources.report(&profile, rows, true);
            let path = path.filter(|_| matches!(saved, Some(Ok(()))));
            text.extend(path.map(|path| report::saved_to(&path, &profile)));
            _ = std::io::stderr().write_all(text.as_bytes());
        }
        saved.transpose()?;
        drop(folder);
        Ok(node::end_as(status))
    }

    /// It is refused now if it could not be written, and not after a long run.
    fn path(&self) -> Result<Option<PathBuf>> {
        if self.output == "none" {
            return Ok(None);
        }
        ensure!(self.output != "-", "standard output is the command's; give a file for --output");
        let path = PathBuf::from(self.output.replace("%p", &std::process::id().to_string()));
        let name = path.display();
        ensure!(!path.is_dir(), "the output {name} is a folder");
        ensure!(
            !path.is_file() || input::is_profile(&path),
            "the output {name} is no profile, and would be overwritten"
        );
        if !path.exists() {
            let folder = path.parent().filter(|folder| *folder != Path::new(""));
            tempfile::tempfile_in(folder.unwrap_or(".".as_ref()))
                .with_context(|| format!("cannot write {name}"))?;
        }
        Ok(Some(path))
    }
}

/// The processes' profiles as one, which has ended as the command did. A child's status is its
/// parent's business.
fn gather(folder: &Path, status: ExitStatus) -> Result<Profile> {
    let files = std::fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let files = files.filter(|file| file.extension().is_some_and(|end| end == "json"));
    let mut profiles = files.map(|file| input::load(&file)).collect::<Result<Vec<_>>>()?;
    ensure!(!profiles.is_empty(), "nothing was profiled: the command ran no Node.js that can be");
    let mut profile =
        if profiles.len() == 1 { profiles.remove(0) } else { Profile::merge(profiles) };
    (profile.meta.interrupted_by, profile.meta.failure) = node::ending(status);
    Ok(profile)
}
