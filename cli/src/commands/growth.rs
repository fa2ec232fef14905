//! `strprof growth`

use crate::document::{Document, Format};
use crate::growth::Growth as Fitted;
use crate::input;
use crate::output::Output;
use crate::sources::SourceOptions;
use anyhow::Result;
use std::path::PathBuf;
use std::process::ExitCode;

const EXAMPLES: &str = "\
Example:
  strprof run -q -o small.json app.js small.txt
  strprof run -q -o large.json app.js large.txt
  strprof growth --max-exponent 1.5 100kB=small.json 400kB=large.json

An exponent of 1 is linear, and 2 is quadratic.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Growth {
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Exit with 1 if an exponent is above this by more than its uncertainty
    #[arg(long, value_name = "X", value_parser = exponent)]
    max_exponent: Option<f64>,
    #[command(flatten)]
    output: Output,
    /// Profiles of one script, each after the size of its input, in any unit
    #[arg(required = true, num_args = 2.., value_name = "SIZE=PROFILE", value_parser = sized)]
    profiles: Vec<(f64, PathBuf)>,
    #[command(flatten)]
    sources: SourceOptions,
}

fn positive(number: Option<f64>) -> Option<f64> {
    number.filter(|number| number.is_finite() && *number > 0.0)
}

fn exponent(text: &str) -> Result<f64, &'static str> {
    positive(text.parse().ok()).ok_or("expected a number above 0, such as 1.5")
}

fn sized(text: &str) -> Result<(f64, PathBuf), String> {
    let (size, path) = text.split_once('=').ok_or("expected a size, = and a profile")?;
    let number = size.parse().ok().or_else(|| Some(super::check::amount(size).ok()? as f64));
    let size =
        positive(number).ok_or_else(|| format!("{size:?} is not a size such as 1000 or 2MB"))?;
    Ok((size, path.into()))
}

impl Growth {
    pub fn run(mut self) -> Result<ExitCode> {
        self.profiles.sort_by(|a, b| a.0.total_cmp(&b.0));
        let paths = Vec::from_iter(self.profiles.iter().map(|(_, path)| path.clone()));
        let sources = self.sources.open(&paths, &self.output)?;
        let runs = self.profiles.iter().map(|(size, path)| {
            Ok((
                *size,
                path.as_path(),
                sources.admit(input::load_successful(path, sources.show_contents)?)?,
            ))
        });
        let growth = Fitted::new(&runs.collect::<Result<Vec<_>>>()?, self.max_exponent)?;
        sources.warn();
        growth.write(self.format, &self.output)?;
        Ok(ExitCode::from(u8::from(!growth.passed)))
    }
}
