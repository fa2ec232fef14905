//! Puts strprof's hooks into an engine's source.
//!
//! Each engine has a table of [`Hook`]s. A hook is found by its function and by a few tokens within
//! it, so layout, comments, line ends and the order of functions do not matter. Hooks only add
//! text, which is marked, so instrumenting twice gives the same as once, and can be undone.

pub mod boa;
mod c_source;
mod duktape;
mod hook;
mod lexer;
mod marks;
mod quickjs;

pub use c_source::{Engine, Plan};
pub use duktape::DUKTAPE;
use hook::apply_groups;
pub use hook::{At, Group, Hook, Outcome, add, apply};
pub use quickjs::QUICKJS;

use std::path::{Path, PathBuf};
use std::{fmt, fs};

/// A change to one file, not yet written.
#[derive(Debug)]
pub struct Edit {
    /// The file.
    pub path: PathBuf,
    /// What it holds.
    pub before: String,
    /// What it is to hold.
    pub after: String,
    /// Whether the file is no UTF-8. Each of its bytes is then one character here.
    is_bytes: bool,
}

/// Everything that keeps a source tree from being instrumented, one fault to a line.
#[derive(Debug, PartialEq, Eq)]
pub struct Error(pub Vec<String>);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join("\n"))
    }
}

impl std::error::Error for Error {}

impl Edit {
    fn new(path: &Path, change: impl FnOnce(&str) -> Result<String, Error>) -> Result<Self, Error> {
        let in_file = |fault: String| format!("{}: {fault}", path.display());
        let bytes = fs::read(path).map_err(|error| Error(vec![in_file(error.to_string())]))?;
        let (before, is_bytes) = match String::from_utf8(bytes) {
            Ok(text) => (text, false),
            Err(error) => (error.as_bytes().iter().copied().map(char::from).collect(), true),
        };
        let after = change(&before)
            .map_err(|Error(faults)| Error(faults.into_iter().map(in_file).collect()))?;
        Ok(Self { path: path.to_owned(), before, after, is_bytes })
    }

    /// Text of this file as it is saved.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        if self.is_bytes { text.chars().map(|c| c as u8).collect() } else { text.into() }
    }

    /// Whether it takes out hooks that may have had lines added to them.
    pub fn may_lose_lines(&self) -> bool {
        marks::has_unchecked_hooks(&self.before)
    }
}

/// All the values, or all the faults.
fn gather<T>(results: impl IntoIterator<Item = Result<T, Error>>) -> Result<Vec<T>, Error> {
    let (mut values, mut faults) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(error) => faults.extend(error.0),
        }
    }
    if faults.is_empty() { Ok(values) } else { Err(Error(faults)) }
}
