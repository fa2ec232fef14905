//! Reads a V8 heap snapshot as a [`Profile`] of the strings that are alive.
//!
//! `parse` reads the file's arrays, and `graph` checks them and gives them types. `reach` finds how each
//! node is first reached from a root, and `paths` names that. `tally` adds the strings up by path.

mod graph;
mod keys;
mod parse;
mod paths;
mod reach;
mod strings;
mod tally;

pub use parse::{Error, MAX_BYTES};

use std::collections::HashMap;
use strprof::profile::{Profile, Site};

/// How to read a snapshot.
#[derive(Default)]
pub struct Options {
    /// Whether the profile may have keys that could be data, and the starts of duplicated strings.
    pub show_contents: bool,
    /// The lines that made some of the objects, by their ids in the snapshot.
    pub made_at: HashMap<u32, Site>,
}

/// Reads a snapshot in UTF-8, in time and memory that are in proportion to its size.
pub fn read(input: impl std::io::Read, options: &Options) -> Result<Profile, Error> {
    let graph = graph::Graph::new(parse::arrays(input)?)?;
    let reach = reach::Reach::new(&graph);
    let paths = paths::Paths::new(&graph, &reach, options.show_contents);
    Ok(tally::profile(&graph, &reach, &paths, options))
}
