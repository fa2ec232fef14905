//! The names, the lines and the fingerprints of scripts.

use crate::v8::{Function, Object};
use crate::{FOLDER_VARIABLE, ROOT_VARIABLE, TRANSFORMED};
use hashbrown::HashMap;
use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use strprof::{Columns, StringProfiler};

/// A program that keeps compiling code would otherwise fill memory.
const MAX_SCRIPTS: usize = 1 << 14;

/// The one builtin that makes long strings and, in optimised code, has no frame. Only the source tells
/// its results from flattens.
pub const FRAMELESS: &str = "toUpperCase";

pub struct Script {
    pub file: String,
    /// Whether it is a user's, and the variables of its top level have yet to be found.
    pub wants_variables: Cell<bool>,
    /// In UTF-16 code units.
    line_starts: Vec<u32>,
    frameless_ends: Vec<u32>,
}

impl Script {
    pub fn calls_frameless_at(&self, offset: usize) -> bool {
        self.frameless_ends.binary_search(&((offset + FRAMELESS.len()) as u32)).is_ok()
    }

    /// Both from 1, or 0 if there is no offset.
    pub fn line_and_column(&self, offset: Option<usize>) -> (u32, u32) {
        let find = |offset: u32| {
            let line = self.line_starts.partition_point(|&start| start <= offset);
            Some((line as u32, offset - self.line_starts.get(line.checked_sub(1)?)? + 1))
        };
        offset.and_then(|offset| find(offset as u32)).unwrap_or_default()
    }
}

/// Where each `word` in the text ends, in UTF-16 code units.
fn ends_of<'a>(word: &'a str, text: &'a str) -> impl Iterator<Item = u32> + 'a {
    let (mut start, mut units) = (0, 0);
    memchr::memmem::find_iter(text.as_bytes(), word).map(move |at| {
        let part = &text[std::mem::replace(&mut start, at + word.len())..start];
        units += if part.is_ascii() { part.len() } else { part.encode_utf16().count() } as u32;
        units
    })
}

fn line_starts(text: &str) -> Vec<u32> {
    [0].into_iter().chain(ends_of("\n", text)).collect()
}

pub struct Scripts {
    /// It is told of each script that is read.
    pub profiler: Option<&'static StringProfiler>,
    root: PathBuf,
    folder: PathBuf,
    known: HashMap<usize, Rc<Script>>,
}

impl Scripts {
    pub fn new() -> Self {
        let [root, folder] = [ROOT_VARIABLE, FOLDER_VARIABLE]
            .map(|variable| std::env::var_os(variable).unwrap_or_default().into());
        Self { profiler: None, root, folder, known: HashMap::new() }
    }

    /// `None` for a builtin.
    pub fn of(&mut self, function: Function) -> Option<Rc<Script>> {
        let (id, name, source) = function.script()?;
        if !self.known.contains_key(&id) {
            if self.known.len() >= MAX_SCRIPTS {
                self.known.clear();
            }
            self.known.insert(id, Rc::new(self.read(name, source)));
        }
        self.known.get(&id).cloned()
    }

    fn read(&self, name: Object, source: Object) -> Script {
        let name = name.to_text().filter(|name| !name.is_empty()).unwrap_or("<eval>".into());
        let source = source.to_text();
        let line_starts = source.as_deref().map(line_starts).unwrap_or_default();
        let frameless_ends = source.iter().flat_map(|text| ends_of(FRAMELESS, text)).collect();
        let path = match name.strip_prefix("file://").and_then(|url| url.split(['?', '#']).next()) {
            Some(path) => percent_encoding::percent_decode_str(path).decode_utf8_lossy(),
            None => name.as_str().into(),
        };
        let path = Path::new(&*path);
        let mut file = path.strip_prefix(&self.root).unwrap_or(path).display().to_string();
        let saved = (path.is_absolute() && path.is_file()).then(|| std::fs::read(path).ok());
        if let Some(((source, saved), profiler)) = source.zip(saved.flatten()).zip(self.profiler) {
            let text = if has_same_places(&source, &line_starts, &saved) {
                &saved
            } else {
                // The command follows the source map that a loader has put in it.
                file += TRANSFORMED;
                let name = strprof::profile::fingerprint(source.as_bytes());
                _ = std::fs::write(self.folder.join(name), &source);
                source.as_bytes()
            };
            profiler.record_script(&file, text, Columns::Utf16);
        }
        Script {
            wants_variables: Cell::new(!file.starts_with("node:")),
            file,
            line_starts,
            frameless_ends,
        }
    }
}

/// Node drops a byte order mark, and blanks TypeScript's types out and adds a comment at the end.
fn has_same_places(source: &str, starts: &[u32], saved: &[u8]) -> bool {
    let is_alike = || {
        let saved = String::from_utf8_lossy(saved);
        let saved = if source.starts_with('\u{feff}') {
            &saved
        } else {
            saved.trim_start_matches('\u{feff}')
        };
        let saved_starts = line_starts(saved);
        starts.starts_with(&saved_starts)
            && (saved_starts.len() > 1 || source.lines().next().map(str::len) == Some(saved.len()))
    };
    source.as_bytes() == saved || is_alike()
}
