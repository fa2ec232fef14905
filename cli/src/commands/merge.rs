//! `strprof merge`

use crate::input;
use crate::output::Output;
use crate::sources::SourceOptions;
use anyhow::{Result, ensure};
use std::path::PathBuf;
use strprof::profile::{MAX_FILE_BYTES, Profile};

const EXAMPLES: &str = "\
Example:
  mkdir profiles
  STRPROF_OUTPUT=$PWD/profiles/%p.json STRPROF_REPORT=off make test
  strprof merge -o suite.json profiles/

Counts are added, each peak is the highest of any run, and timelines are dropped. A run that is in
several files counts once.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Merge {
    /// The merged profile; - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Profile files, or folders to search for .json files
    #[arg(required = true, value_name = "PROFILE")]
    profiles: Vec<PathBuf>,
    #[command(flatten)]
    sources: SourceOptions,
}

impl Merge {
    pub fn run(self) -> Result<()> {
        let output = Output::to(self.output);
        // Only what has an id for each of its runs can be told from the files that it was made of.
        let is_named = self
            .profiles
            .iter()
            .any(|path| output.file().is_some_and(|file| crate::output::is_same(file, path)));
        let is_merged = |Profile { timeline, meta, .. }| {
            timeline.is_none() && (!is_named || meta.run_ids.len() as u64 == meta.runs)
        };
        let files = input::expand(&self.profiles, &output, |loaded| loaded.is_ok_and(is_merged))?;
        let sources = self.sources.beside(&files, &output)?;
        let mut merged = input::merge(&files, &sources)?;
        merged.timeline = None;
        let Profile { meta, live, duplicates, .. } = &merged;
        ensure!(
            meta.has_real_sizes()
                || meta.sized_runs == 0
                || (live.is_none() && duplicates.is_none()),
            "some of these count only the characters of live strings, and others their real sizes; merge each kind by itself"
        );
        sources.warn();
        let mut json = Vec::new();
        merged.write_json(&mut json)?;
        ensure!(
            json.len() as u64 <= MAX_FILE_BYTES,
            "the merged profile would pass the limit of {} MiB that can be read",
            MAX_FILE_BYTES >> 20
        );
        output.bytes(json)
    }
}
