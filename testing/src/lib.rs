//! What the tests and benchmarks share. Every helper panics, with the cause, if it cannot do its job.

pub mod boa;
pub mod build;
pub mod model;
pub mod node;
mod process;
pub mod quickjs;
pub mod workloads;

pub use process::{Folder, Outcome, Run, endless_input, wait_until};

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use strprof::Profile;

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

/// The result of `work` for each item, with as many at a time as there are processors.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let (waiting, results) = (Mutex::new(items.iter().enumerate()), Mutex::new(BTreeMap::new()));
    let next = || waiting.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while let Some((index, item)) = next() {
                    let result = work(item);
                    results.lock().unwrap().insert(index, result);
                }
            });
        }
    });
    results.into_inner().unwrap().into_values().collect()
}

/// Reads a profile file.
pub fn load(path: impl AsRef<Path>) -> Profile {
    let path = path.as_ref();
    let text =
        fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    Profile::from_json(&text).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// The text of a profile's file.
pub fn to_json(profile: &Profile) -> String {
    let mut json = Vec::new();
    profile.write_json(&mut json).unwrap();
    String::from_utf8(json).unwrap()
}

/// Compares with a file in the repository, or rewrites it if `UPDATE_GOLDEN` is set.
pub fn assert_golden(path: &str, actual: &str) {
    if std::env::var_os("UPDATE_GOLDEN").is_some() {
        fs::write(repository(path), actual).unwrap();
    }
    let expected = fs::read_to_string(repository(path)).unwrap_or_default();
    assert!(expected == actual, "{path} is out of date; UPDATE_GOLDEN=1 rewrites it as:\n{actual}");
}

/// The files in a folder that end in `suffix`, sorted.
pub fn files(folder: impl AsRef<Path>, suffix: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        entries.filter(|path| path.to_string_lossy().ends_with(suffix)).collect();
    files.sort();
    files
}

/// Asserts that `actual` is within a fraction of `expected`.
#[track_caller]
pub fn assert_near(actual: u64, expected: u64, fraction: f64) {
    assert!(
        actual.abs_diff(expected) as f64 <= expected as f64 * fraction,
        "{actual} is not within {fraction} of {expected}"
    );
}
