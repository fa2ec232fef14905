//! Runs a command so that each Node.js under it loads the addon.

mod child;
mod snapshots;

pub use child::{end_as, ending, run};
pub use snapshots::Snapshots;

use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Built by `build.rs`, and empty where Node is not supported.
const ADDON: &[u8] = include_bytes!(env!("STRPROF_ADDON_FILE"));

/// Puts the addon where it lasts, and returns the script that loads it. A process may outlive the
/// command, and its own children would fail if that script were gone. Failing that it is put in `spare`.
fn install(spare: &Path) -> Result<PathBuf> {
    let files = [("strprof.node", ADDON), ("preload.cjs", strprof_node::PRELOAD.as_bytes())];
    let name = files.map(|(_, bytes)| strprof::profile::fingerprint(bytes)).concat();
    let put = |folder: &Path| -> std::io::Result<PathBuf> {
        // Reports of test coverage leave out what is in a folder of this name.
        let folder = folder.join("node_modules");
        std::fs::create_dir_all(&folder)?;
        for (name, bytes) in files.into_iter().filter(|file| !folder.join(file.0).exists()) {
            strprof::internal::write_atomically(&folder.join(name), |out| out.write_all(bytes))?;
        }
        Ok(folder.join(files[1].0))
    };
    let cache = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
    let cache = cache.or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let lasting = cache.and_then(|cache| put(&cache.join("strprof").join(name)).ok());
    lasting.map_or_else(|| put(spare), Ok).context("cannot write the addon")
}

/// The variables that make Node load the addon, and leave its profiles in `folder`.
pub fn environment(folder: &Path) -> Result<[(&'static str, OsString); 5]> {
    ensure!(!ADDON.is_empty(), "`record` works only on x86-64 Linux with glibc");
    let preload = install(folder)?;
    let preload = preload.to_str().context("the addon's folder has no name in UTF-8")?;
    let quoted = preload.replace('\\', r"\\").replace('"', r#"\""#);
    let ours = OsString::from(format!("--require \"{quoted}\" "));
    let mut options = ours.clone();
    options.extend(std::env::var_os("NODE_OPTIONS"));
    Ok([
        ("NODE_OPTIONS", options),
        (strprof_node::OPTION_VARIABLE, ours),
        ("STRPROF_OUTPUT", folder.join("%p.json").into()),
        (strprof_node::FOLDER_VARIABLE, folder.into()),
        (strprof_node::ROOT_VARIABLE, std::env::current_dir()?.into()),
    ])
}
