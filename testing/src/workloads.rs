//! Real npm libraries at work: the scripts in `benches/workloads`.

use crate::Run;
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
    /// How many times its usual work it does, if not that.
    scale: Option<f64>,
}

/// Installs the libraries with `npm` if need be.
pub fn all() -> Vec<Workload> {
    let folder = with_npm_packages("benches/workloads");
    let expected: serde_json::Map<_, _> =
        serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    expected
        .into_iter()
        .map(|(name, expected)| Workload { name, expected, folder: folder.clone(), scale: None })
        .collect()
}

impl Workload {
    /// `program`, its options, and the script, in the script's folder.
    pub fn command(&self, program: impl AsRef<Path>, options: &[&str]) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.folder).args(options).arg(format!("{}.js", self.name));
        command.args(self.scale.map(|scale| scale.to_string()));
        command
    }

    /// The same with as much work as takes `program` about that long. Its checksum is then not known.
    pub fn lasting(mut self, seconds: f64, program: impl AsRef<Path>, options: &[&str]) -> Self {
        self.expected["stdout"] = "checksum".into();
        // Starting takes its own time, a JIT gets faster, and steps differ, so one guess is too little.
        let (mut scale, mut best) = (1.0, (f64::MAX, 1.0));
        for _ in 0..5 {
            self.scale = Some(scale);
            let start = std::time::Instant::now();
            self.command(&program, options).succeeds();
            let factor = seconds / start.elapsed().as_secs_f64();
            let error = factor.max(factor.recip());
            best = if error < best.0 { (error, scale) } else { best };
            if error < 1.4 {
                break;
            }
            scale *= factor;
        }
        self.scale = Some(best.1);
        self
    }

    /// What it must print.
    pub fn stdout(&self) -> &str {
        self.expected["stdout"].as_str().unwrap()
    }
}
