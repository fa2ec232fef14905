//! Running real processes in folders of their own.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use strprof::Profile;
use wait_timeout::ChildExt;

/// Long enough for any build. It only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_mins(15);

/// What a process left.
#[derive(Debug)]
pub struct Outcome {
    /// How it ended.
    pub status: ExitStatus,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

/// Runs a command to its end.
pub trait Run {
    /// Whatever its status.
    fn outcome(&mut self) -> Outcome;
    /// It must succeed.
    fn succeeds(&mut self) -> Outcome;
    /// It must exit with 2 and one line on standard error, which is returned.
    fn refuses(&mut self) -> String;
}

impl Run for Command {
    fn outcome(&mut self) -> Outcome {
        let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().unwrap());
        self.stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
        let mut child = self.spawn().unwrap_or_else(|error| panic!("cannot run {self:?}: {error}"));
        let status = child
            .wait_timeout(PATIENCE)
            .unwrap()
            .unwrap_or_else(|| panic!("{self:?} hung: {:?}", child.kill()));
        let read = |mut file: File| {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
            String::from_utf8_lossy_owned(bytes)
        };
        Outcome { status, stdout: read(stdout), stderr: read(stderr) }
    }

    #[track_caller]
    fn succeeds(&mut self) -> Outcome {
        let outcome = self.outcome();
        assert!(
            outcome.status.success(),
            "{self:?}: {}\n{}{}",
            outcome.status,
            outcome.stdout,
            outcome.stderr
        );
        outcome
    }

    #[track_caller]
    fn refuses(&mut self) -> String {
        let Outcome { status, stdout, stderr } = self.outcome();
        assert_eq!(
            (status.code(), stdout.as_str(), stderr.lines().count()),
            (Some(2), "", 1),
            "{self:?}: {stderr}"
        );
        stderr
    }
}

/// An empty folder outside the repository, removed when it is dropped.
pub struct Folder(tempfile::TempDir);

impl Default for Folder {
    fn default() -> Self {
        Self(tempfile::tempdir().unwrap())
    }
}

impl std::ops::Deref for Folder {
    type Target = Path;

    fn deref(&self) -> &Path {
        self.0.path()
    }
}

impl Folder {
    /// Writes a file, and any folders above it.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.join(name);
        fs::create_dir_all(path.parent().unwrap())
            .and_then(|()| fs::write(&path, contents))
            .unwrap();
        path
    }

    /// Reads a file.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.join(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// A command that runs here, with none of the caller's profiler settings.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&**self).stdin(std::process::Stdio::null());
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("STRPROF"))
        {
            command.env_remove(name);
        }
        command
    }

    /// The `.json` files here, as profiles.
    pub fn profiles(&self) -> Vec<Profile> {
        crate::files(&**self, ".json").iter().map(crate::load).collect()
    }

    /// The one profile here.
    #[track_caller]
    pub fn profile(&self) -> Profile {
        let mut profiles = self.profiles();
        assert_eq!(profiles.len(), 1, "expected one profile");
        profiles.remove(0)
    }
}

/// Polls until something has happened.
#[track_caller]
pub fn wait_until(mut has_happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !has_happened() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A standard input that gives nothing and never ends. One of QuickJS's tests starts `cat` and kills it,
/// and fails if `cat` has come to the end of its input first.
pub fn endless_input() -> std::io::PipeReader {
    static PIPE: LazyLock<(std::io::PipeReader, std::io::PipeWriter)> =
        LazyLock::new(|| std::io::pipe().unwrap());
    PIPE.0.try_clone().unwrap()
}
