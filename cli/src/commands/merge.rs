//! `strprof merge`

use crate::input;
use crate::output::Output;
use anyhow::{Result, ensure};
use std::path::PathBuf;
use strprof::profile::MAX_FILE_BYTES;

const EXAMPLES: &str = "\
Example:
  mkdir profiles
  STRPROF_OUTPUT=$PWD/profiles/%p.json STRPROF_REPORT=off make test
  strprof merge -o suite.json profiles/

Counts are added, each peak is the highest of any run, and timelines are dropped.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Merge {
    /// The merged profile; - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Profile files, or folders to search for .json files
    #[arg(required = true, value_name = "PROFILE")]
    profiles: Vec<PathBuf>,
}

impl Merge {
    pub fn run(self) -> Result<()> {
        let output = Output::to(self.output);
        let mut json = Vec::new();
        input::merge(&input::expand(&self.profiles, output.file())?)?.write_json(&mut json)?;
        ensure!(
            json.len() as u64 <= MAX_FILE_BYTES,
            "the merged profile would pass the limit of {} MiB that can be read",
            MAX_FILE_BYTES >> 20
        );
        output.bytes(json)
    }
}
