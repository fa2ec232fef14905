//! Reading profiles from files, folders and standard input.

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressIterator};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use strprof::profile::{MAX_FILE_BYTES, Merger, Profile};
use walkdir::WalkDir;

/// One profile. `-` is standard input.
pub fn load(path: &Path) -> Result<Profile> {
    let name = || {
        if path == Path::new("-") { "standard input".into() } else { path.display().to_string() }
    };
    read(path).with_context(name)
}

fn read(path: &Path) -> Result<Profile> {
    let too_large = || format!("larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
    let mut bytes = Vec::new();
    let source: Box<dyn Read> = if path == Path::new("-") {
        Box::new(std::io::stdin())
    } else {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        ensure!(size <= MAX_FILE_BYTES, too_large());
        bytes.reserve(size as usize + 1);
        Box::new(file)
    };
    source.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, too_large());
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    let profile = Profile::from_json(&text)?;
    ensure!(
        !is_malformed,
        "it is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8"
    );
    Ok(profile)
}

/// The files, and the `.json` files below the folders. `output` is left out of a folder, or a
/// second merge into it would count the first.
pub fn expand(paths: &[PathBuf], output: Option<&Path>) -> Result<Vec<PathBuf>> {
    let output = output.and_then(|output| output.canonicalize().ok());
    let is_output = |path: &Path| {
        output.as_ref().is_some_and(|output| {
            output.file_name() == path.file_name()
                && path.canonicalize().is_ok_and(|path| path == *output)
        })
    };
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let before = files.len();
        for entry in WalkDir::new(path).sort_by_file_name() {
            let entry = entry?;
            // macOS leaves a `._` file beside each file that it copies to another file system.
            let is_shadow = entry.file_name().as_encoded_bytes().starts_with(b"._");
            let is_json = entry
                .path()
                .extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
            if is_json && !is_shadow && !entry.file_type().is_dir() && !is_output(entry.path()) {
                files.push(entry.into_path());
            }
        }
        if files.len() == before {
            bail!("{}: the folder holds no .json file", path.display());
        }
    }
    Ok(files)
}

/// The sum of the files, with progress shown on a terminal.
pub fn merge(files: &[PathBuf]) -> Result<Profile> {
    std::thread::scope(|scope| {
        // The next file is read while the last is added.
        let (sender, profiles) = std::sync::mpsc::sync_channel(1);
        scope.spawn(move || files.iter().try_for_each(|file| sender.send(load(file)).ok()));
        let progress = ProgressBar::new(files.len() as u64).with_finish(ProgressFinish::AndClear);
        let mut merger = Merger::default();
        for profile in profiles.into_iter().progress_with(progress) {
            merger.add(profile?);
        }
        Ok(merger.finish())
    })
}
