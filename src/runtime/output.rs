//! The profile file of this process.

use super::os;
use crate::Profile;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

/// Writes a file so that a reader sees all of it or none, and a failure leaves the old one intact.
/// A symbolic link is followed. A device or a pipe, which cannot be replaced, is written directly.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let write_to = |file: File| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        write(&mut out)?;
        out.flush()
    };
    if !is_replaceable(path) {
        return write_to(File::options().append(true).open(path)?);
    }
    let path = follow_links(path);
    let temporary = temporary_for(&path);
    let written = create(&temporary).and_then(|file| {
        if let Ok(old) = fs::metadata(&path) {
            // A file system that has no permissions is no reason to lose the profile.
            _ = file.set_permissions(old.permissions());
        }
        write_to(file)
    });
    written
        .and_then(|()| fs::rename(&temporary, &path))
        .inspect_err(|_| _ = fs::remove_file(&temporary))
}

/// `/dev/stdout` may lead to a regular file, but one that the host is writing to as well.
fn is_replaceable(path: &Path) -> bool {
    let is_stream = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|stream| path.starts_with(stream));
    !is_stream && fs::metadata(path).map_or(true, |found| found.is_file())
}

/// Unlike `canonicalize`, it follows a link to a file that does not exist yet.
fn follow_links(path: &Path) -> PathBuf {
    let target = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), target).take(40).last().unwrap_or_default()
}

/// The usual crates draw a random name through thread-local state, which is gone at exit.
fn temporary_for(path: &Path) -> PathBuf {
    static SERIAL: AtomicU64 = AtomicU64::new(0);
    let nanos = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().subsec_nanos();
    path.with_file_name(format!(
        ".strprof-{}-{}-{nanos}.tmp",
        std::process::id(),
        SERIAL.fetch_add(1, Ordering::Relaxed)
    ))
}

/// If the host has closed a standard stream, a new file takes its number, and whatever the host
/// prints would land in it. A duplicate never gets such a number.
fn create(path: &Path) -> io::Result<File> {
    let first = File::create_new(path)?;
    if !os::is_standard_stream(&first) {
        return Ok(first);
    }
    let mut file = first.try_clone()?;
    drop(first);
    file.set_len(0)?;
    io::Seek::rewind(&mut file)?;
    Ok(file)
}

impl Profile {
    /// Writes the profile file with [`write_atomically`].
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        os::without_write_signals(|| write_atomically(path.as_ref(), |out| self.write_json(out)))
    }
}

pub struct Output {
    /// Absolute, so that it stays put when the host changes directory.
    pub path: PathBuf,
    /// Whether it can be written more than once.
    pub takes_checkpoints: bool,
    _claim: Option<os::Claim>,
}

impl Output {
    /// Settles on a file that no other live process writes. A relative `pattern` is taken from
    /// `base`. `shared` says that a parent process has the same pattern.
    pub fn claim(pattern: &Path, base: &Path, shared: bool) -> Self {
        let pid = std::process::id().to_string();
        let wanted = base.join(with_pid(pattern, &pid));
        if !is_replaceable(&wanted) {
            return Self { path: wanted, takes_checkpoints: false, _claim: None };
        }
        let has_pid = wanted != base.join(pattern);
        let own_name = |attempt: u32| {
            let mut name = OsString::from(wanted.file_stem().unwrap_or_default());
            name.push(if attempt == 1 { format!(".{pid}") } else { format!(".{pid}-{attempt}") });
            wanted
                .extension()
                .into_iter()
                .for_each(|extension| name.extend([".".as_ref(), extension]));
            wanted.with_file_name(name)
        };
        let mut attempt = u32::from(shared && !has_pid);
        loop {
            let path = if attempt == 0 { wanted.clone() } else { own_name(attempt) };
            match os::Claim::take(&follow_links(&path)) {
                Err(super::Taken) if attempt < 100 => attempt += 1,
                claim => {
                    return Self { path, takes_checkpoints: true, _claim: claim.ok().flatten() };
                }
            }
        }
    }

    /// Finds out whether the file can be written, without touching it.
    pub fn probe(&self) -> io::Result<()> {
        let found = fs::metadata(&self.path);
        if found.as_ref().is_ok_and(fs::Metadata::is_dir)
            || self.path.as_os_str().as_encoded_bytes().ends_with(b"/")
        {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        match found {
            _ if !self.takes_checkpoints => return Ok(()),
            Ok(_) => _ = File::options().append(true).open(&self.path)?,
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            Err(_) => {}
        }
        let temporary = temporary_for(&follow_links(&self.path));
        File::create_new(&temporary).and_then(|_| fs::remove_file(&temporary))
    }
}

fn with_pid(pattern: &Path, pid: &str) -> PathBuf {
    let mut bytes = Vec::new();
    for &byte in pattern.as_os_str().as_encoded_bytes() {
        match bytes.pop_if(|last| (*last, byte) == (b'%', b'p')) {
            Some(_) => bytes.extend_from_slice(pid.as_bytes()),
            None => bytes.push(byte),
        }
    }
    os::path_from_bytes(&bytes)
}
