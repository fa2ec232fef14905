//! Reading profiles from files, folders and standard input.

mod runs;

pub use runs::merge;

use crate::output::{self, Output};
use anyhow::{Context, Result, bail, ensure};
use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use strprof::profile::{MAX_FILE_BYTES, Profile};
use walkdir::WalkDir;

/// One profile. `-` is standard input.
pub fn load(path: &Path) -> Result<Profile> {
    let name = || {
        if path == Path::new("-") { "standard input".into() } else { path.display().to_string() }
    };
    read(path).with_context(name)
}

/// The same, if it is of a run that reached its end and succeeded.
pub fn load_successful(path: &Path) -> Result<Profile> {
    let (profile, name) = (load(path)?, path.display());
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

pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let too_large = || format!("larger than the limit of {} MiB", limit >> 20);
    let mut bytes = Vec::new();
    let source: Box<dyn Read> = if path == Path::new("-") {
        Box::new(std::io::stdin())
    } else {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        ensure!(size <= limit, too_large());
        bytes.reserve(size as usize + 1);
        Box::new(file)
    };
    source.take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= limit, too_large());
    Ok(bytes)
}

fn read(path: &Path) -> Result<Profile> {
    let bytes = read_bytes(path, MAX_FILE_BYTES)?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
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

/// Whether a file is one that only `strprof run` could have written, damaged or not.
pub fn is_profile(path: &Path) -> bool {
    const START: &[u8] = br#"{"format":"strprof""#;
    let mut start = Vec::new();
    let is_read = File::open(path)
        .and_then(|file| file.take(START.len() as u64).read_to_end(&mut start))
        .is_ok();
    (is_read && START.starts_with(&start)) || read(path).is_ok()
}
