//! The list of findings that people have accepted: an id at the start of each line, and then any
//! comment.

use anyhow::{Context, Result, ensure};
use std::path::Path;
use strprof::profile::Finding;

const MAX_BYTES: u64 = 1 << 20;

pub struct Entry {
    pub id: String,
    pub kind: &'static str,
    pub line: usize,
}

pub fn load(path: &Path) -> Result<Vec<Entry>> {
    let read = || {
        let bytes = crate::input::read_bytes(path, MAX_BYTES)?;
        // Only comments can be in another encoding.
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let lines = text.lines().flat_map(|line| line.split('\r')).zip(1..);
        let words = lines.filter_map(|(text, line)| {
            Some((text.split('#').next()?.split_whitespace().next()?, line))
        });
        words
            .map(|(id, line)| entry(id, line).with_context(|| format!("line {line}")))
            .collect::<Result<_>>()
    };
    read().with_context(|| path.display().to_string())
}

fn entry(id: &str, line: usize) -> Result<Entry> {
    let id = id.to_ascii_lowercase();
    let has_hash = |kind: &&str| {
        let hash = id.strip_prefix(kind).and_then(|rest| rest.strip_prefix('-')?.get(..8));
        hash.is_some_and(|hash| hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    let kind = Finding::KINDS.into_iter().find(has_hash);
    let is_whole = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    ensure!(
        kind.is_some() && is_whole,
        "{id:?} is no id of a finding, such as quadratic-copy-0123abcd; a comment starts with #"
    );
    Ok(Entry { kind: kind.unwrap_or_default(), id, line })
}
