//! `strprof diff`

use crate::diff::Comparison;
use crate::input;
use crate::output::Output;
use anyhow::Result;
use std::path::PathBuf;
use strprof::report::Rows;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  strprof diff before.json after.json")]
pub struct Diff {
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Show every row
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    output: Output,
    /// The profile before the change
    old: PathBuf,
    /// The profile after it
    new: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Diff {
    pub fn run(self) -> Result<()> {
        let inputs = [self.old, self.new];
        self.output.spare(&inputs)?;
        let comparison = Comparison::new(&input::load(&inputs[0])?, &input::load(&inputs[1])?);
        match self.format {
            Format::Text => {
                self.output.text(&comparison.text(if self.all { Rows::All } else { Rows::Top }))
            }
            Format::Json => self.output.json(&comparison),
        }
    }
}
