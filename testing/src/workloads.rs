//! Real npm libraries at work: the scripts in `benches/workloads`.

use crate::build::with_npm_packages;
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// One script, and what `expected.json` says of it.
pub struct Workload {
    /// Its name.
    pub name: String,
    /// Its output, and perhaps its counts.
    pub expected: Value,
    /// Where it and its libraries are.
    pub folder: PathBuf,
}

/// Installs the libraries with `npm` if need be.
pub fn all() -> Vec<Workload> {
    let folder = with_npm_packages("benches/workloads");
    let expected: serde_json::Map<_, _> =
        serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    expected
        .into_iter()
        .map(|(name, expected)| Workload { name, expected, folder: folder.clone() })
        .collect()
}

impl Workload {
    /// `program`, its options, and the script, in the script's folder.
    pub fn command(&self, program: impl AsRef<Path>, options: &[&str]) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.folder).args(options).arg(format!("{}.js", self.name));
        command
    }

    /// What it must print.
    pub fn stdout(&self) -> &str {
        self.expected["stdout"].as_str().unwrap()
    }
}
