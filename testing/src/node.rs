//! The versions of Node.js that `.ci/install` puts under `target/tools`.

use crate::repository;
use std::path::PathBuf;

/// Those that `strprof record` supports.
pub const VERSIONS: [u32; 4] = [20, 22, 24, 26];

/// The one that the benchmarks use, and the tests that need only one.
pub const LATEST: u32 = VERSIONS[VERSIONS.len() - 1];

/// The program of one major version.
pub fn program(version: u32) -> PathBuf {
    let path = repository(&format!("target/tools/node-{version}/bin/node"));
    assert!(path.exists(), "{} is missing; .ci/install installs it", path.display());
    path
}
