//! Writing files whole, and the profile file of this process.

use crate::{Profile, os};
use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

/// Writes a file so that a reader sees all of it or none, and a failure leaves the old one intact.
/// A symbolic link is followed. A device or a pipe, which cannot be replaced, is written directly.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    if !is_replaceable(path) {
        return write_buffered(&File::options().append(true).open(path)?, write);
    }
    let path = follow_links(path);
    fs::rename(&Draft::new(&path, write)?.path, path)
}

fn write_buffered(
    file: &File,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, file);
    write(&mut out).and_then(|()| out.flush())
}

/// A file beside the one that it is to replace. It is removed unless it has been renamed.
struct Draft {
    path: PathBuf,
    file: File,
}

impl Draft {
    fn new(of: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<Self> {
        let path = temporary_for(of);
        let draft = Self { file: File::create_new(&path)?, path };
        if let Ok(old) = fs::metadata(of) {
            // A file system that has no permissions is no reason to lose the profile.
            _ = draft.file.set_permissions(old.permissions());
        }
        write_buffered(&draft.file, write).map(|()| draft)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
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

fn unnoticed_by_host<T: Send>(write: impl FnOnce() -> T + Send) -> T {
    os::with_private_descriptors(|| os::without_write_signals(write))
}

impl Profile {
    /// Writes the profile file. A reader sees all of it or none, and a failure leaves the old one.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let path = path.as_ref();
        unnoticed_by_host(|| write_atomically(path, |out| self.write_json(out)))
    }
}

/// A file that no other live process writes. Each version of it is locked before it gets its name,
/// and stays so until the next has. That leaves nothing behind, whatever kills the process.
pub struct Output {
    /// Absolute, so that it stays put when the host changes directory.
    wanted: PathBuf,
    /// How many names have been found taken.
    attempt: u32,
    held: Option<(os::Hold, (u64, u64))>,
}

impl Output {
    /// A relative `pattern` is taken from `base`. `shared` says that a parent process has it too.
    pub fn new(pattern: &Path, base: &Path, shared: bool) -> Self {
        let wanted = base.join(with_pid(pattern, &std::process::id().to_string()));
        let attempt = (shared && wanted == base.join(pattern) && is_replaceable(&wanted)).into();
        Self { wanted, attempt, held: None }
    }

    /// Whether it can be written more than once.
    pub fn is_replaceable(&self) -> bool {
        is_replaceable(&self.wanted)
    }

    pub fn path(&self) -> PathBuf {
        let mut name = OsString::from(self.wanted.file_stem().unwrap_or_default());
        name.push(match (std::process::id(), self.attempt) {
            (_, 0) => return self.wanted.clone(),
            (pid, 1) => format!(".{pid}"),
            (pid, attempt) => format!(".{pid}-{attempt}"),
        });
        if let Some(extension) = self.wanted.extension() {
            name.extend([".".as_ref(), extension]);
        }
        self.wanted.with_file_name(name)
    }

    /// Moves on to a name that no other process holds, and locks the file that has it, if any.
    fn claim(&mut self) -> Option<File> {
        loop {
            let path = self.path();
            let file = File::open(&path).ok()?;
            let identity = file.metadata().ok().map(|file| os::identity(&file));
            // Its holder may have replaced it just now.
            let is_current =
                || fs::metadata(&path).ok().map(|file| os::identity(&file)) == identity;
            if self.held.as_ref().map(|held| held.1) == identity
                || (!matches!(file.try_lock(), Err(TryLockError::WouldBlock)) && is_current())
            {
                return Some(file);
            }
            self.attempt += 1;
        }
    }

    /// Returns the file's size.
    pub fn save(&mut self, profile: &Profile) -> io::Result<u64> {
        if !self.is_replaceable() {
            return profile.save(&self.wanted).map(|()| 0);
        }
        unnoticed_by_host(|| {
            loop {
                let (old, path) = (self.claim(), follow_links(&self.path()));
                let is_new = old.is_none() && !path.exists();
                let draft = Draft::new(&path, |out| profile.write_json(out))?;
                let written = draft.file.metadata()?;
                let hold = draft.file.try_lock().ok().and_then(|()| os::Hold::new(&draft.file));
                // Unlike renaming, linking fails if another process has been quicker.
                match is_new.then(|| fs::hard_link(&draft.path, &path)) {
                    Some(Ok(())) => {}
                    Some(Err(error))
                        if error.kind() == ErrorKind::AlreadyExists && path.exists() =>
                    {
                        continue;
                    }
                    _ => fs::rename(&draft.path, &path)?,
                }
                self.held = hold.map(|hold| (hold, os::identity(&written)));
                return Ok(written.len());
            }
        })
    }

    /// Finds out which name is free and whether it can be written, without touching the file.
    pub fn probe(&mut self) -> io::Result<()> {
        if self.wanted.is_dir() || self.wanted.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return Err(ErrorKind::IsADirectory.into());
        }
        if !self.is_replaceable() {
            return Ok(());
        }
        self.claim();
        match File::options().append(true).open(self.path()) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            _ => Draft::new(&follow_links(&self.path()), |_| Ok(())).map(drop),
        }
    }
}

/// `pattern` with `pid` in place of `%p`.
pub fn with_pid(pattern: &Path, pid: &str) -> PathBuf {
    let mut bytes = Vec::new();
    for &byte in pattern.as_os_str().as_encoded_bytes() {
        match bytes.pop_if(|last| (*last, byte) == (b'%', b'p')) {
            Some(_) => bytes.extend_from_slice(pid.as_bytes()),
            None => bytes.push(byte),
        }
    }
    os::path_from_bytes(&bytes)
}
