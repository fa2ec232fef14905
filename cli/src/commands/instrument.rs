//! `strprof instrument`

use crate::output::Output;
use anyhow::{Context, Result, bail};
use std::io::Write;
use std::path::{Path, PathBuf};
use strprof::report::escape;
use strprof_instrument::boa::Library;
use strprof_instrument::{Edit, boa, quickjs};

const EXAMPLES: &str = "\
Examples:
  strprof instrument quickjs ~/src/quickjs
  strprof instrument boa --diff ~/src/boa > strprof.patch";

const BUILD_QUICKJS: &str = "
Build the same source files as before, and add to the compiler's command line
  -DSTRPROF_ENABLED $(pkg-config --cflags strprof)
and to the linker's
  $(pkg-config --libs strprof)
For example, in the checkout:
  cc -O2 -D_GNU_SOURCE -DNDEBUG -DSTRPROF_ENABLED $(pkg-config --cflags strprof) -I. -o qjs \\
    qjs.c quickjs.c quickjs-libc.c libregexp.c libunicode.c dtoa.c gen/repl.c gen/standalone.c \\
    $(pkg-config --libs strprof) -lm -lpthread -ldl
To install the header and the library, run `cargo cinstall --release --prefix PREFIX` in strprof's
source. Without -DSTRPROF_ENABLED the engine is the same as before.
";

const BUILD_BOA: &str = "
Build with the feature on, for example in a checkout:
  cargo build --release -p boa_cli --features boa_engine/profile-strings
Each Context then starts the profiler. Without the feature the engine is the same as before.
";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Instrument {
    engine: Engine,
    /// The engine's source
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Print the patch, and change nothing
    #[arg(long)]
    diff: bool,
    /// For Boa, the strprof crate to depend on [default: the one that this command was built from]
    #[arg(long, value_name = "DIR")]
    library: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Engine {
    /// QuickJS-ng 0.18
    Quickjs,
    /// Boa 0.22
    Boa,
}

impl Instrument {
    pub fn run(self) -> Result<()> {
        let (edits, how_to_build) = match self.engine {
            Engine::Quickjs => (quickjs::instrument(&self.folder), BUILD_QUICKJS),
            Engine::Boa => (boa::instrument(&self.folder, &self.library()?), BUILD_BOA),
        };
        let mut edits = match edits {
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
            return Output::default()
                .bytes(edits.iter().map(|edit| patch(edit, &self.folder)).collect::<String>());
        }

        let mut summary =
            if edits.is_empty() { "Already instrumented.\n".into() } else { String::new() };
        for (done, edit) in edits.iter().enumerate() {
            if let Err(error) = Output::to(edit.path.clone()).bytes(&edit.after) {
                edits[..done]
                    .iter()
                    .try_for_each(|edit| Output::to(edit.path.clone()).bytes(&edit.before))?;
                return Err(error.context("nothing was changed"));
            }
            summary += &format!("Instrumented {}\n", escape(&edit.path.to_string_lossy()));
        }
        Output::default().bytes(summary + how_to_build)
    }

    fn library(&self) -> Result<Library> {
        Ok(match &self.library {
            Some(path) => {
                Library::Path(path.canonicalize().with_context(|| path.display().to_string())?)
            }
            None => Path::new(env!("STRPROF_LIBRARY"))
                .canonicalize()
                .map_or(Library::Registry, Library::Path),
        })
    }
}

/// For `git apply` or `patch -p1` in the folder.
fn patch(edit: &Edit, folder: &Path) -> String {
    let name = edit.path.strip_prefix(folder).unwrap_or(&edit.path).display();
    let diff = similar::TextDiff::from_lines(&edit.before, &edit.after);
    diff.unified_diff().header(&format!("a/{name}"), &format!("b/{name}")).to_string()
}
