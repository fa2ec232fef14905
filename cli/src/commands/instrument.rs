//! `strprof instrument`

use crate::output::Output;
use anyhow::{Context, Result, bail};
use std::io::Write;
use std::path::{Path, PathBuf};
use strprof::report::escape;
use strprof_instrument::{DUKTAPE, Edit, Error, Plan, QUICKJS, boa};

const EXAMPLES: &str = "\
Examples:
  strprof instrument quickjs ~/src/quickjs
  strprof instrument quickjs --undo vendor/quickjs-amalgam.c
  strprof instrument boa --diff ~/src/boa > strprof.patch";

const BUILD_BOA: &str = "
Build with the feature on, for example in a checkout:
  cargo build --release -p boa_cli --features boa_engine/profile-strings
Each Context then starts the profiler. Without the feature the engine is the same as before.
";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Instrument {
    engine: Engine,
    /// The engine's source: a checkout, or an amalgam
    path: PathBuf,
    /// Take the hooks out again
    #[arg(long)]
    undo: bool,
    /// Print the patch, and change nothing
    #[arg(long)]
    diff: bool,
    /// For Boa, the strprof crate to depend on [default: the clone that this command was built in]
    #[arg(long, value_name = "DIR")]
    library: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Engine {
    /// QuickJS-ng 0.8 to 0.18, or Bellard's QuickJS
    Quickjs,
    /// Duktape 2.7
    Duktape,
    /// Boa 0.22
    Boa,
}

/// The edits, and what to say once they are made.
type Outcome = Result<(Vec<Edit>, String), Error>;

impl Instrument {
    fn plan(&self) -> Result<Outcome> {
        let engine = match self.engine {
            Engine::Quickjs => QUICKJS,
            Engine::Duktape => DUKTAPE,
            Engine::Boa if self.undo => {
                return Ok(boa::undo(&self.path).map(|edits| (edits, String::new())));
            }
            Engine::Boa => {
                return Ok(boa::instrument(&self.path, &self.library()?)
                    .map(|edits| (edits, BUILD_BOA.into())));
            }
        };
        if self.undo {
            return Ok(engine.undo(&self.path).map(|edits| (edits, String::new())));
        }
        Ok(engine.instrument(&self.path).map(|Plan { version, groups, edits, build_steps }| {
            let names = |is_hooked| {
                Vec::from_iter(
                    groups.iter().filter(|group| group.1 == is_hooked).map(|group| group.0),
                )
                .join(", ")
            };
            let mut found = escape(&format!("This is {version}. Hooked: {}.", names(true)));
            if !names(false).is_empty() {
                found += &format!(
                    "\nIt lacks a hook point for these, so its profiles go without: {}.",
                    names(false)
                );
            }
            (edits, format!("{found}\n{build_steps}"))
        }))
    }

    pub fn run(self) -> Result<()> {
        let edits = self.plan()?;
        let (mut edits, closing) = match edits {
            Ok(edits) => edits,
            Err(faults) => {
                faults.0.iter().for_each(|fault| {
                    _ = writeln!(std::io::stderr(), "strprof: {}", escape(fault))
                });
                bail!("nothing was changed");
            }
        };
        edits.retain(|edit| edit.before != edit.after);
        if self.diff {
            return Output::default().bytes(Vec::from_iter(
                edits.iter().flat_map(|edit| edit.encode(&patch(edit, &self.path))),
            ));
        }

        let (verb, nothing) = if self.undo {
            ("Restored", "There are no hooks to take out.\n")
        } else {
            ("Instrumented", "Already instrumented.\n")
        };
        let mut summary = if edits.is_empty() { nothing.into() } else { String::new() };
        for edit in edits.iter().filter(|edit| edit.may_lose_lines()) {
            let copy = |number| PathBuf::from(format!("{}.strprof-{number}", edit.path.display()));
            let copy = (1..).map(copy).find(|copy| !copy.exists()).unwrap_or_default();
            Output::to(copy.clone())
                .bytes(edit.encode(&edit.before))
                .context("nothing was changed")?;
            summary += &format!(
                "Kept a copy with the earlier release's hooks, in case you added to them: {}\n",
                escape(&copy.to_string_lossy())
            );
        }
        for (done, edit) in edits.iter().enumerate() {
            if let Err(error) = Output::to(edit.path.clone()).bytes(edit.encode(&edit.after)) {
                edits[..done].iter().try_for_each(|edit| {
                    Output::to(edit.path.clone()).bytes(edit.encode(&edit.before))
                })?;
                return Err(error.context("nothing was changed"));
            }
            summary += &format!("{verb} {}\n", escape(&edit.path.to_string_lossy()));
        }
        Output::default().bytes(summary + &closing)
    }

    /// Cargo resolves a dependency even when its feature is off, so the path must be one that lasts.
    fn library(&self) -> Result<PathBuf> {
        let cache = Path::new(env!("STRPROF_CARGO_HOME")).canonicalize();
        let lasts = |path: &PathBuf| {
            !path.join(".cargo-ok").exists()
                && !cache.as_ref().is_ok_and(|cache| path.starts_with(cache))
        };
        let path = match &self.library {
            Some(path) => {
                Some(path.canonicalize().with_context(|| format!("--library {}", path.display()))?)
            }
            None => Path::new(env!("STRPROF_LIBRARY")).canonicalize().ok(),
        };
        path.filter(lasts).context(
            "strprof's source is gone, or is in Cargo's cache, which Cargo clears; name a clone of it with --library DIR",
        )
    }
}

/// For `git apply` or `patch -p1` in the folder.
fn patch(edit: &Edit, path: &Path) -> String {
    let folder = path.parent().filter(|_| path.is_file()).unwrap_or(path);
    let name = edit.path.strip_prefix(folder).unwrap_or(&edit.path).display();
    // The default takes short cuts, which show lines as removed that are not.
    let diff = similar::TextDiff::configure()
        .algorithm(similar::Algorithm::RawMyers)
        .diff_lines(&edit.before, &edit.after);
    diff.unified_diff().header(&format!("a/{name}"), &format!("b/{name}")).to_string()
}
