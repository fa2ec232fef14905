//! What is known of this process's profile. Its lock is never held for long.

use super::settings::Settings;
use super::threads;
use super::writer::Writer;
use crate::record::{RuntimeLog, patiently};
use crate::{Profile, StringProfiler};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};
use std::thread::JoinHandle;

static SESSION: Mutex<Option<Session>> = Mutex::new(None);

pub struct Session {
    pub settings: Settings,
    /// The working directory at the first `start`.
    pub base: PathBuf,
    pub engine: String,
    /// Why the run is no success, if the host has said so.
    pub failure: String,
    /// Whether this process is a fork of the one that started profiling.
    pub forked: bool,
    /// `None` until `start`, and in a forked child until it records.
    pub writer: Option<Arc<Writer>>,
    pub is_finished: bool,
    /// Those of threads that have ended. A handle may outlive its thread, so none is ever freed.
    pub spare_profilers: Vec<&'static StringProfiler>,
    pub helper: Option<JoinHandle<()>>,
    /// The runtimes that wait to be asked for a sample of time.
    pub alarms: Vec<Arc<RuntimeLog>>,
    /// Whether the helper will look at them without being woken.
    pub is_ticking: bool,
}

impl Session {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            base: std::env::current_dir().unwrap_or_default(),
            engine: String::new(),
            failure: String::new(),
            forked: false,
            writer: None,
            is_finished: false,
            spare_profilers: Vec::new(),
            helper: None,
            alarms: Vec::new(),
            is_ticking: false,
        }
    }

    /// In a forked child, leaves the file and the counts to the parent.
    pub fn become_child(&mut self) {
        threads::become_child();
        // The thread and the hold on the file are the parent's, and must not even be let go here.
        std::mem::forget((self.helper.take(), self.writer.take()));
        self.alarms.drain(..).for_each(|runtime| runtime.raise_alarm(0, 0));
        self.failure.clear();
        (self.forked, self.is_finished, self.is_ticking) = (true, false, false);
    }
}

/// A panic under the lock leaves figures that are still worth having.
pub fn lock() -> MutexGuard<'static, Option<Session>> {
    SESSION.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For what a signal handler's `exit` can lead to.
pub fn try_with<T>(work: impl FnOnce(&mut Session) -> T) -> Option<T> {
    let try_lock = || match SESSION.try_lock() {
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        result => result.ok(),
    };
    patiently(try_lock)?.as_mut().map(work)
}

/// The process-wide profile so far.
pub fn snapshot() -> Profile {
    let mut profile = threads::snapshot();
    let about = |session: &mut Session| (session.engine.clone(), session.failure.clone());
    (profile.meta.engine, profile.meta.failure) = try_with(about).unwrap_or_default();
    profile
}
