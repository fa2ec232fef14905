//! The list of findings that people have accepted. Each line has an id, a path and a size, and then
//! any comment.

use crate::diff::findings::{are_close, exceeds};
use anyhow::{Context, Result, bail};
use bytesize::ByteSize;
use std::path::Path;
use strprof::Profile;
use strprof::profile::{Finding, Site};
use strprof::report::Cell;
use strprof::row;

const MAX_BYTES: u64 = 1 << 20;

pub struct Entry {
    pub id: String,
    pub kind: &'static str,
    path: String,
    pub bytes: u64,
    pub line: usize,
}

/// The line that accepts a finding.
pub fn line_for(finding: &Finding) -> String {
    let size = Cell::Bytes(finding.bytes).to_string().replace(' ', "");
    format!("{} {} {size}", finding.id, path_of(&finding.site))
}

fn path_of(site: &Site) -> &str {
    if site.is_script() { &site.file } else { &site.function }
}

/// The `findings` only serve to say how a faulty line should read.
pub fn load(path: &Path, findings: &[Finding]) -> Result<Vec<Entry>> {
    let read = || {
        let bytes = crate::input::read_bytes(path, MAX_BYTES)?;
        // Only comments can be in another encoding.
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let lines = text.lines().flat_map(|line| line.split('\r')).map(str::trim).zip(1..);
        lines
            .filter(|(text, _)| !text.is_empty() && !text.starts_with('#'))
            .map(|(text, line)| entry(text, line, findings).with_context(|| format!("line {line}")))
            .collect::<Result<_>>()
    };
    read().with_context(|| path.display().to_string())
}

fn entry(text: &str, line: usize, findings: &[Finding]) -> Result<Entry> {
    let words = Vec::from_iter(text.split_whitespace());
    let id = words[0].to_ascii_lowercase();
    let has_hash = |kind: &&str| {
        let hash = id.strip_prefix(kind).and_then(|rest| rest.strip_prefix('-')?.get(..8));
        hash.is_some_and(|hash| hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    let Some(kind) = Finding::KINDS.into_iter().find(has_hash) else {
        bail!(
            "{id:?} is no id of a finding, such as quadratic-copy-0123abcd; a comment starts with #"
        );
    };
    // A path may have spaces in it, so it ends where a size begins. That may have one before its unit.
    let size_at = |at: usize| {
        let sizes =
            [1, 2].into_iter().filter_map(|count| Some(words.get(at..at + count)?.concat()));
        sizes
            .filter(|size| size.ends_with(['B', 'b']))
            .find_map(|size| size.parse::<ByteSize>().ok())
    };
    let Some((at, size)) = (2..words.len()).find_map(|at| Some((at, size_at(at)?))) else {
        let found = findings.iter().find(|finding| finding.id == id);
        let example = found.map_or_else(|| format!("{id} src/app.js 32MB"), line_for);
        bail!("the id needs a path and a size after it, as in: {example}");
    };
    Ok(Entry { id, kind, path: words[1..at].join(" "), bytes: size.as_u64(), line })
}

/// The parts of a path, with the last one as a rebuild leaves it.
fn parts(path: &str) -> Vec<String> {
    let parts = path.split(['/', '\\']).filter(|part| !["", "."].contains(part));
    let mut parts =
        Vec::from_iter(parts.map(|part| Vec::from_iter(part.split_whitespace()).join(" ")));
    if let Some(name) = parts.last_mut() {
        *name = row!(Site { file: name.clone(), ..Site::default() }).lasting_file();
    }
    parts
}

impl Entry {
    /// A checkout may be run from anywhere, so the entry may name only the end of a script's path,
    /// unless that is the whole path of another.
    fn names(&self, site: &Site, profile: &Profile) -> bool {
        let (own, path) = (parts(&self.path), parts(path_of(site)));
        own == path
            || (path.ends_with(&own)
                && profile.scripts.iter().all(|script| parts(&script.file) != own))
    }

    pub fn covers(&self, finding: &Finding) -> bool {
        !exceeds(finding.bytes, self.bytes)
    }
}

/// For each of a profile's findings, the entry that is about it, whatever its size is now. No entry
/// serves two.
pub fn assign<'a>(
    entries: &'a [Entry],
    findings: &[Finding],
    profile: &Profile,
) -> Vec<Option<&'a Entry>> {
    let has_id = |entry: &Entry, finding: &Finding| entry.id.starts_with(finding.id_stem());
    let has_size = |entry: &Entry, finding: &Finding| are_close(entry.bytes, finding.bytes);
    let (mut assigned, mut unused) = (vec![None; findings.len()], Vec::from_iter(entries));
    // A function that is renamed gets another id, and keeps its size.
    for [needs_id, needs_size] in [[true, true], [false, true], [true, false]] {
        for (finding, own) in findings.iter().zip(&mut assigned).filter(|(_, own)| own.is_none()) {
            let fits = |entry: &&Entry| {
                entry.kind == finding.kind()
                    && (!needs_id || has_id(entry, finding))
                    && (!needs_size || has_size(entry, finding))
                    && entry.names(&finding.site, profile)
            };
            *own = unused.iter().position(fits).map(|at| unused.remove(at));
        }
    }
    assigned
}
