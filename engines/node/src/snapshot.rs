//! Sends a heap snapshot to the command, which has the analysis.

use crate::v8::{Handle, Isolate};
use crate::{FOLDER_VARIABLE, Preamble, SOCKET, with_socket};
use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use strprof::profile::Site;

/// The command's folder, if it wants snapshots.
pub fn destination() -> Option<PathBuf> {
    std::env::var_os(FOLDER_VARIABLE)
        .map(PathBuf::from)
        .filter(|folder| folder.join(SOCKET).exists())
}

/// `samples` is called once the snapshot has been taken, with a way to get an object's id in it.
pub fn send(
    isolate: Isolate,
    folder: &std::path::Path,
    is_last: bool,
    samples: impl FnOnce(&dyn Fn(&Handle) -> u32) -> Vec<(u32, Site)>,
) -> io::Result<()> {
    let snapshot = isolate.take_snapshot().ok_or(io::ErrorKind::Other)?;
    let made_at = samples(&|handle| snapshot.id_of(handle));
    let (process, thread) = (std::process::id(), crate::watcher::thread_id());
    let mut line = serde_json::to_vec(&Preamble { process, thread, is_last, made_at })?;
    line.push(b'\n');
    let mut stream = with_socket(folder, UnixStream::connect)?;
    stream.write_all(&line)?;
    snapshot.write(&mut stream);
    Ok(())
}
