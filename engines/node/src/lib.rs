//! The addon that `strprof record` loads into Node.js. It says what V8 did, and the library draws the
//! conclusions. `addon` starts a `session` in each isolate, and only `v8` knows V8's internals.

#[cfg(supported)]
mod addon;
#[cfg(supported)]
mod clock;
#[cfg(supported)]
mod peaks;
#[cfg(supported)]
mod places;
#[cfg(supported)]
mod restart;
#[cfg(supported)]
mod scripts;
#[cfg(supported)]
mod session;
#[cfg(supported)]
mod snapshot;
#[cfg(supported)]
mod strings;
#[cfg(supported)]
mod v8;
#[cfg(supported)]
mod watcher;

use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

/// The script for `node --require`. It loads `strprof.node` from its own folder.
pub const PRELOAD: &str = include_str!("preload.cjs");
/// The variable that names the folder in which processes leave their profiles. Scripts that a loader
/// has rewritten are left there too, each under its fingerprint.
pub const FOLDER_VARIABLE: &str = "STRPROF_RECORD_FOLDER";
/// The one that names the folder to which the names of files are made relative.
pub const ROOT_VARIABLE: &str = "STRPROF_RECORD_ROOT";
/// The one that holds what has been put at the start of `NODE_OPTIONS`.
pub const OPTION_VARIABLE: &str = "STRPROF_RECORD_OPTION";
/// What follows the name of a script that is not what its file holds.
pub const TRANSFORMED: &str = " (transformed)";

/// The line of JSON that comes before a heap snapshot.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Preamble {
    /// The id of the process.
    pub process: u32,
    /// The id of the thread.
    pub thread: u32,
    /// Whether the thread's script has ended. If another comes from it after all, it had not.
    pub is_last: bool,
    /// The sampled strings that are alive, by their ids in the snapshot, and the lines that made them.
    pub made_at: Vec<(u32, strprof::profile::Site)>,
}

/// The socket in that folder to which heap snapshots are sent, if the command wants them.
const SOCKET: &str = "snapshots";

/// Gives `then` a path of the socket that is short enough for one, however long the folder's is.
pub fn with_socket<T>(folder: &Path, then: impl FnOnce(PathBuf) -> io::Result<T>) -> io::Result<T> {
    let folder = std::fs::File::open(folder)?;
    then(format!("/proc/self/fd/{}/{SOCKET}", folder.as_raw_fd()).into())
}
