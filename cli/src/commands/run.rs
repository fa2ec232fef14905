//! `strprof run`

use crate::sources::Sources;
use crate::{input, output};
use anyhow::Result;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::OnceLock;
use strprof::internal::{Presenter, set_presenter};
use strprof::report::{self, Rows};
use strprof::{Profile, Settings};
use strprof_quickjs::shell::{self, Threshold};

const EXAMPLES: &str = "\
Examples:
  strprof run app.js input.txt
  strprof run --live --duplicates -o app.json app.js
  strprof run -e 'console.log(\"ab\".repeat(9))'

Options go before the script: all that follows it is the script's.
Each profiling option overrides the environment variable shown with it.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, args_override_self = true)]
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
    /// Write the file only at the start and the end [STRPROF_CHECKPOINT=off]
    #[arg(long)]
    no_checkpoint: bool,
    /// Record only samples. It costs the least, and totals and histograms are then estimates [STRPROF_SAMPLED=on]
    #[arg(long, conflicts_with_all = ["live", "duplicates", "show_contents"])]
    sampled: bool,
    /// The mean bytes between samples; 0 makes every string one [STRPROF_SAMPLE_BYTES; default: 16384, or 131072 with --sampled]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    sample_bytes: Option<String>,
    /// Do not sample CPU time [STRPROF_TIME=off]
    #[arg(long)]
    no_time: bool,
    /// Follow every string until it is freed, so that live bytes are exact [STRPROF_LIVE=on]
    #[arg(long)]
    live: bool,
    /// Track the bytes that interning would save [STRPROF_DUPLICATES=on]
    #[arg(long)]
    duplicates: bool,
    /// Track duplicates, and put previews of the worst in the profile [STRPROF_SHOW_CONTENTS=on]
    #[arg(long)]
    show_contents: bool,
    /// Give scripts performance.mark and the rest of User Timing. A mark starts a phase
    #[arg(long)]
    marks: bool,
    /// Change a threshold of the engine: rope-left (8192), rope-right (512) or slice (1024)
    #[arg(long, value_name = "NAME=N", value_parser = engine_option)]
    engine_option: Vec<(&'static str, Threshold, i32)>,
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
    #[arg(short, long, overrides_with = "classic")]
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

fn engine_option(text: &str) -> Result<(&'static str, Threshold, i32), String> {
    let known = [
        ("rope-left", Threshold::RopeLeft),
        ("rope-right", Threshold::RopeRight),
        ("slice", Threshold::Slice),
    ];
    let (name, value) = text.split_once('=').unwrap_or((text, ""));
    let (name, threshold) = known
        .into_iter()
        .find(|known| known.0 == name)
        .ok_or("the options are rope-left, rope-right and slice")?;
    let range = threshold.range();
    let value = value.parse().ok().filter(|value| range.contains(value));
    let refusal =
        || format!("{name} must be a whole number from {} to {}", range.start(), range.end());
    Ok((name, threshold, value.ok_or_else(refusal)?))
}

/// For a script's own child, which expects `qjs` and nothing more.
pub fn run_unprofiled() -> ! {
    let mut settings = Settings::default();
    settings.enabled = false;
    _ = strprof::configure(settings);
    shell::run(std::env::args_os().skip(1))
}

/// The scripts' files, as they are named from the folder that the run began in.
fn sources() -> Sources {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    Sources::here(FOLDER.get_or_init(|| std::env::current_dir().unwrap_or_default()).clone())
}

const USE_RECORD: &str = "\
`run` is QuickJS, which has no `require`, npm packages or TypeScript. For a program of Node's, use
  strprof record -- node SCRIPT
";

/// Whether the script threw before its own lines had done anything worth a report.
fn has_failed_at_once(profile: &Profile) -> bool {
    let lines = profile.sites.lines().into_iter().filter(|line| line.site.is_script());
    let (bytes, time_us) =
        lines.fold((0, 0), |sum, line| (sum.0 + line.own.bytes, sum.1 + line.own.time_us));
    profile.meta.interrupted_by == "an uncaught error" && bytes < 1000 && time_us < 10_000
}

impl Run {
    pub fn run(self) -> Result<()> {
        let mut settings = self.settings()?;
        let script =
            self.script.first().filter(|&script| self.engine.eval.is_none() && script != "-");
        let scripts = Vec::from_iter(
            script.map(PathBuf::from).into_iter().chain(self.engine.include.clone()),
        );
        let replaces = settings.output.as_ref().filter(|path| path.is_file());
        if let Some(path) = replaces {
            let arguments = self.script.iter().map(PathBuf::from).chain(["-".into()]);
            output::spare(path, &Vec::from_iter(arguments.chain(scripts.clone())))?;
            // The script may read any file, but nobody keeps a profile for that.
            input::require_replaceable(path)?;
        }
        // The engine will say that a script is missing. An earlier profile must not pass for this run's.
        settings.enabled &=
            replaces.is_some() || scripts.iter().all(|script| script.exists() && !script.is_dir());

        let options = std::collections::BTreeMap::from_iter(self.engine_option.iter().map(
            |&(name, threshold, value)| {
                threshold.set(value);
                (name, format!("{name}={value}"))
            },
        ));
        if self.marks {
            shell::add_marks();
        }
        sources();
        set_presenter(Presenter {
            engine_options: Vec::from_iter(options.into_values()).join(" "),
            present: |profile, rows| {
                let sources = sources();
                let profile = sources.locate(profile);
                let report =
                    rows.map(|rows| match rows == Rows::Top && has_failed_at_once(&profile) {
                        true => report::heading(&profile) + USE_RECORD,
                        false => sources.report(&profile, rows, true),
                    });
                (profile, report)
            },
        });
        strprof::configure(settings)?;
        shell::run(self.engine.arguments().chain(self.script))
    }

    fn settings(&self) -> Result<Settings> {
        let flags = [
            (self.quiet, "STRPROF_REPORT", "off"),
            (self.all, "STRPROF_REPORT", "all"),
            (self.no_checkpoint, "STRPROF_CHECKPOINT", "off"),
            (self.sampled, "STRPROF_SAMPLED", "on"),
            (self.no_time, "STRPROF_TIME", "off"),
            (self.live, "STRPROF_LIVE", "on"),
            (self.duplicates, "STRPROF_DUPLICATES", "on"),
            (self.show_contents, "STRPROF_SHOW_CONTENTS", "on"),
        ];
        super::settings(&flags, self.output.as_deref(), self.sample_bytes.as_deref())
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
        (flags.into_iter().filter(|flag| flag.1).map(|flag| OsString::from(flag.0)))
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
