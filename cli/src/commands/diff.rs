//! `strprof diff`

use crate::diff::Comparison;
use crate::document::{Document, Format};
use crate::input;
use crate::output::Output;
use crate::sources::SourceOptions;
use anyhow::Result;
use std::path::PathBuf;
use strprof::report::Rows;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  strprof diff before.json after.json")]
pub struct Diff {
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Show every row
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    output: Output,
    /// The profile or .heapsnapshot before the change
    old: PathBuf,
    /// The profile after it
    new: PathBuf,
    #[command(flatten)]
    sources: SourceOptions,
}

impl Diff {
    pub fn run(self) -> Result<()> {
        let inputs = [self.old, self.new];
        let sources = self.sources.open(&inputs, &self.output)?;
        let load = |path| sources.admit(input::load(path, sources.show_contents)?);
        let (old, new) = (load(&inputs[0])?, load(&inputs[1])?);
        sources.warn();
        Comparison::new(old, new, if self.all { Rows::All } else { Rows::Top })
            .write(self.format, &self.output)
    }
}
