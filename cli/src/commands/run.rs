//! `strprof run`

use crate::output;
use anyhow::{Result, ensure};
use std::ffi::OsString;
use std::path::PathBuf;
use strprof::Settings;

const EXAMPLES: &str = "\
Examples:
  strprof run app.js input.txt
  strprof run --live --duplicates -o app.json app.js
  strprof run -e 'console.log(\"ab\".repeat(9))'

Options go before the script: all that follows it is the script's.
Each profiling option overrides the environment variable shown with it.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    /// The profile file; %p is the process id, and `none` writes no file [STRPROF_OUTPUT; default: strprof.%p.json]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print no report [STRPROF_REPORT=off]
    #[arg(short, long, conflicts_with = "all")]
    quiet: bool,
    /// Print every row [STRPROF_REPORT=all]
    #[arg(long)]
    all: bool,
    /// Write the file only at the end [STRPROF_CHECKPOINT=off]
    #[arg(long)]
    no_checkpoint: bool,
    /// The mean bytes between stack samples; 0 attributes every string [STRPROF_SAMPLE_BYTES; default: 16384]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    sample_bytes: Option<String>,
    /// Track live bytes, and strings that only slices keep alive [STRPROF_LIVE=on]
    #[arg(long)]
    live: bool,
    /// Track the bytes that interning would save [STRPROF_DUPLICATES=on]
    #[arg(long)]
    duplicates: bool,
    /// Track duplicates, and put previews of the worst in the profile [STRPROF_SHOW_CONTENTS=on]
    #[arg(long)]
    show_contents: bool,
    /// The script, or - for standard input, and its arguments
    #[arg(value_name = "SCRIPT", trailing_var_arg = true)]
    #[arg(required_unless_present_any = ["eval", "interactive"], value_hint = clap::ValueHint::FilePath)]
    script: Vec<OsString>,
    #[command(flatten)]
    engine: EngineOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options of qjs")]
struct EngineOptions {
    /// Make `std`, `os` and `bjson` global
    #[arg(long)]
    std: bool,
    /// Load the script as a module
    #[arg(short, long, conflicts_with = "classic")]
    module: bool,
    /// Load it as a classic script
    #[arg(short = 'C', long = "script")]
    classic: bool,
    /// Run this code in place of a file
    #[arg(short, long, value_name = "CODE", allow_hyphen_values = true)]
    eval: Option<OsString>,
    /// Run this file first
    #[arg(short = 'I', long, value_name = "FILE")]
    include: Vec<PathBuf>,
    /// Go on to the interactive prompt
    #[arg(short, long)]
    interactive: bool,
    /// Limit the engine's memory, in KiB or with a suffix k, m or g
    #[arg(long, value_name = "N")]
    memory_limit: Option<OsString>,
    /// Limit its stack, likewise
    #[arg(long, value_name = "N")]
    stack_size: Option<OsString>,
}

impl Run {
    pub fn run(self) -> Result<()> {
        let mut settings = self.settings()?;
        let script = self
            .script
            .first()
            .filter(|&script| self.engine.eval.is_none() && script != "-")
            .map(PathBuf::from);
        let sources: Vec<PathBuf> =
            script.into_iter().chain(self.engine.include.iter().cloned()).collect();
        // The engine will say that the script is missing. An earlier profile is not replaced for that.
        settings.enabled &= sources.iter().all(|source| source.exists() && !source.is_dir());
        if let Some(pattern) = &settings.output {
            output::spare(pattern, &sources)?;
            // The script may import it.
            let is_source = pattern.extension().is_some_and(|extension| {
                ["js", "mjs", "cjs"].iter().any(|source| extension == *source)
            });
            ensure!(
                !(is_source && pattern.exists()),
                "the output {} is a script, and would be overwritten",
                pattern.display()
            );
        }
        strprof::configure(settings)?;
        strprof_quickjs::shell::run(self.engine.arguments().chain(self.script))
    }

    fn settings(&self) -> Result<Settings> {
        let flags = [
            (self.quiet, "STRPROF_REPORT", "off"),
            (self.all, "STRPROF_REPORT", "all"),
            (self.no_checkpoint, "STRPROF_CHECKPOINT", "off"),
            (self.live, "STRPROF_LIVE", "on"),
            (self.duplicates, "STRPROF_DUPLICATES", "on"),
            (self.show_contents, "STRPROF_SHOW_CONTENTS", "on"),
        ];
        let (mut settings, errors) = Settings::from_env();
        errors.into_iter().next().map_or(Ok(()), Err)?;
        for (_, variable, value) in flags.into_iter().filter(|flag| flag.0) {
            settings.set(variable, value)?;
        }
        let values = [
            ("--output", "STRPROF_OUTPUT", self.output.as_ref().map(|path| path.as_os_str())),
            (
                "--sample-bytes",
                "STRPROF_SAMPLE_BYTES",
                self.sample_bytes.as_ref().map(AsRef::as_ref),
            ),
        ];
        for (option, variable, value) in values {
            let set = value.map_or(Ok(()), |value| settings.set(variable, value));
            set.map_err(|error| {
                anyhow::Error::msg(error.to_string().replacen(variable, option, 1))
            })?;
        }
        Ok(settings)
    }
}

impl EngineOptions {
    /// The command line of `qjs`, up to the script.
    fn arguments(self) -> impl Iterator<Item = OsString> {
        let flags = [
            ("--std", self.std),
            ("--module", self.module),
            ("--script", self.classic),
            ("--interactive", self.interactive),
        ];
        let values = [
            ("--eval", self.eval),
            ("--memory-limit", self.memory_limit),
            ("--stack-size", self.stack_size),
        ];
        let includes =
            self.include.into_iter().map(|file| ("--include", Some(file.into_os_string())));
        (std::env::args_os().take(1))
            .chain(flags.into_iter().filter(|flag| flag.1).map(|flag| flag.0.into()))
            .chain(
                values
                    .into_iter()
                    .chain(includes)
                    .filter_map(|(option, value)| Some([option.into(), value?]))
                    .flatten(),
            )
            .chain(["--".into()])
    }
}
