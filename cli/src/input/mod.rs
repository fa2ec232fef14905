//! Reading profiles and heap snapshots from files, folders and standard input.

mod runs;
mod snapshot;

pub use runs::merge;

use crate::output::{self, Output};
use anyhow::{Context, Result, bail, ensure};
use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use strprof::profile::{MAX_FILE_BYTES, Profile};
use walkdir::WalkDir;

/// One profile, or a heap snapshot as one. `-` is standard input.
pub fn load(path: &Path, show_contents: bool) -> Result<Profile> {
    let name = || {
        if path == Path::new("-") { "standard input".into() } else { path.display().to_string() }
    };
    let load = || {
        let (mut source, size) = open(path)?;
        let mut start = Vec::new();
        source.by_ref().take(256).read_to_end(&mut start)?;
        let source = start.chain(source);
        match snapshot::is_start_of_one(&start, path) {
            true => snapshot::read(source, size, show_contents),
            false => parse(&read_all(source, size, MAX_FILE_BYTES)?),
        }
    };
    load().with_context(name)
}

/// The same, if it is of a run that reached its end and succeeded.
pub fn load_successful(path: &Path, show_contents: bool) -> Result<Profile> {
    let (profile, name) = (load(path, show_contents)?, path.display());
    let failure = &profile.meta.failure;
    let by = &profile.meta.interrupted_by;
    let cause = if by.is_empty() { String::new() } else { format!(" by {by}") };
    ensure!(
        !profile.meta.is_cut_short(),
        "{name}: the run was cut short{cause}, so its figures prove nothing"
    );
    ensure!(failure.is_empty(), "{name}: the run failed ({failure}), so its figures prove nothing");
    Ok(profile)
}

/// With its size, or 0 if that is not known.
fn open(path: &Path) -> Result<(Box<dyn Read>, u64)> {
    if path == Path::new("-") {
        return Ok((Box::new(std::io::stdin()), 0));
    }
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    Ok((Box::new(file), size))
}

fn read_all(source: impl Read, size: u64, limit: u64) -> Result<Vec<u8>> {
    let too_large = || format!("larger than the limit of {} MiB", limit >> 20);
    ensure!(size <= limit, too_large());
    let mut bytes = Vec::with_capacity(size as usize + 1);
    source.take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= limit, too_large());
    Ok(bytes)
}

pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let (source, size) = open(path)?;
    read_all(source, size, limit)
}

/// A profile, and never a snapshot.
fn read(path: &Path) -> Result<Profile> {
    parse(&read_bytes(path, MAX_FILE_BYTES)?)
}

fn parse(bytes: &[u8]) -> Result<Profile> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    let profile = Profile::from_json(&text)?;
    ensure!(
        !is_malformed,
        "it is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8"
    );
    Ok(profile)
}

/// The files, and the `.json` files below the folders, each once.
///
/// The output may be among them only if it `is_earlier_result` of the same command. If it was not
/// named itself, it is then left out.
pub fn expand(
    paths: &[PathBuf],
    output: &Output,
    is_earlier_result: impl Fn(Result<Profile>) -> bool,
) -> Result<Vec<PathBuf>> {
    let (mut files, mut seen) = (Vec::new(), HashSet::new());
    for path in paths {
        let found = if path.is_dir() { json_files(path)? } else { vec![path.clone()] };
        for file in found {
            let is_output = output.file().is_some_and(|output| output::is_same(output, &file));
            if is_output && (file == Path::new("-") || !is_earlier_result(read(&file))) {
                output.spare(std::slice::from_ref(&file))?;
            }
            if !(is_output && path.is_dir())
                && seen.insert(file.canonicalize().unwrap_or(file.clone()))
            {
                files.push(file);
            }
        }
    }
    ensure!(
        !files.is_empty(),
        "{}: the folder holds no profile but the output",
        paths[0].display()
    );
    Ok(files)
}

fn json_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        // macOS leaves a `._` file beside each file that it copies to another file system.
        let is_shadow = entry.file_name().as_encoded_bytes().starts_with(b"._");
        let is_json = entry.path().extension().is_some_and(|end| end.eq_ignore_ascii_case("json"));
        if is_json && !is_shadow && !entry.file_type().is_dir() {
            files.push(entry.into_path());
        }
    }
    if files.is_empty() {
        bail!("{}: the folder holds no .json file", folder.display());
    }
    Ok(files)
}

/// Refuses to let a run replace a file, unless only a run could have written it, damaged or not.
pub fn require_replaceable(path: &Path) -> Result<()> {
    const START: &[u8] = br#"{"format":"strprof""#;
    let mut start = Vec::new();
    let mut is_profile = || {
        let is_read = File::open(path)
            .and_then(|file| file.take(START.len() as u64).read_to_end(&mut start))
            .is_ok();
        (is_read && START.starts_with(&start)) || read(path).is_ok()
    };
    ensure!(
        !path.is_file() || is_profile(),
        "the output {} is no profile, and would be overwritten",
        path.display()
    );
    Ok(())
}
