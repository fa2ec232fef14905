//! Checkpoints and dumps: the snapshot, the file and the report.

use super::output::Output;
use super::settings::{ReportMode, Settings};
use super::threads;
use crate::report::{self, Rows};
use crate::{Profile, fault, os};
use std::cell::Cell;
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError, TryLockError};
use std::time::{Duration, Instant};

/// Leaves time to write the file within the two seconds that it may be behind.
pub const CHECKPOINT_PERIOD: Duration = Duration::from_millis(1500);
/// A file of up to this size is written at every period, and a larger one less often in proportion.
const ORDINARY_BYTES: u64 = 1_000_000;
/// If less than this part of a larger one has changed, it waits this many times as long.
const NEXT_TO_NOTHING: (u64, u32) = (1000, 8);

/// What a snapshot of full tables takes. As much is set aside, for a host that runs out.
const SNAPSHOT_BYTES: usize = 48 << 20;
/// What a snapshot of an ordinary profile takes.
const SMALL_SNAPSHOT_BYTES: usize = 8 << 20;
/// What the allocator needs besides to serve a new thread.
const THREAD_HEAP_BYTES: usize = 128 << 20;

static RESERVE: Mutex<Option<os::Reserve>> = Mutex::new(None);
static PRESENTER: OnceLock<Presenter> = OnceLock::new();

thread_local!(static IS_WRITING: Cell<bool> = const { Cell::new(false) });

/// What the `strprof` command adds to a dump.
pub struct Presenter {
    /// For `meta.engine_options`.
    pub engine_options: String,
    /// Returns the profile to save, and its report if one is asked for.
    pub present: fn(Profile, Option<Rows>) -> (Profile, Option<String>),
}

/// Call it before `start`.
pub fn set_presenter(presenter: Presenter) {
    _ = PRESENTER.set(presenter);
}

/// Runs `work`, which takes a snapshot, unless that would exhaust memory and so end the host.
pub fn with_room<T>(work: impl FnOnce() -> T) -> Option<T> {
    let is_short = !fault::has_room(SNAPSHOT_BYTES);
    let had_reserve = is_short && RESERVE.try_lock().is_ok_and(|mut kept| kept.take().is_some());
    let result = (!is_short || os::has_room(SMALL_SNAPSHOT_BYTES)).then(work);
    if had_reserve {
        set_reserve_aside();
    }
    result
}

fn set_reserve_aside() {
    if let Ok(mut reserve) = RESERVE.try_lock() {
        *reserve = reserve.take().or_else(|| os::Reserve::new(SNAPSHOT_BYTES));
    }
}

pub struct Writer {
    report: ReportMode,
    pub takes_checkpoints: bool,
    has_file: OnceLock<()>,
    state: Mutex<State>,
}

struct State {
    output: Option<Output>,
    take_snapshot: fn() -> Profile,
    written: Written,
    write_has_failed: bool,
    is_closed: bool,
}

/// The last checkpoint.
#[derive(Clone, Copy)]
struct Written {
    when: Instant,
    bytes: u64,
    /// What [`activity`] was just before it.
    activity: u64,
}

impl Writer {
    /// `base` and `forked` are as for [`Output::new`].
    pub fn new(
        settings: &Settings,
        base: &Path,
        forked: bool,
        take_snapshot: fn() -> Profile,
    ) -> Self {
        let Settings { output, report, checkpoint, .. } = settings;
        let output = output.as_ref().map(|pattern| Output::new(pattern, base, forked));
        let takes_checkpoints = *checkpoint && output.as_ref().is_some_and(Output::is_replaceable);
        let written = Written { when: Instant::now(), bytes: 0, activity: 0 };
        let state = Mutex::new(State {
            output,
            take_snapshot,
            written,
            write_has_failed: false,
            is_closed: false,
        });
        Self { report: *report, takes_checkpoints, has_file: OnceLock::new(), state }
    }

    /// Does nothing after the last dump, or in a signal handler that interrupted it.
    fn write<T>(&self, work: impl FnOnce(&mut State) -> T) -> Option<T> {
        (!IS_WRITING.replace(true)).then_some(())?;
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let result = (!state.is_closed).then(|| fault::contain(|| work(&mut state)));
        IS_WRITING.set(false);
        result?
    }

    /// Takes the file's name, and replaces what an earlier run left under it.
    pub fn begin(&self) {
        self.has_file.get_or_init(|| {
            self.write(|state| {
                if state.output.as_ref().is_some_and(Output::is_replaceable) {
                    with_room(|| state.checkpoint());
                }
            });
            set_reserve_aside();
        });
    }

    /// Saves the profile so far, if enough has changed. The reserve is left for the last dump.
    pub fn checkpoint(&self, is_last: bool) {
        // A dump is as good, and a signal handler that has interrupted one may be waiting for us.
        if matches!(self.state.try_lock(), Err(TryLockError::WouldBlock)) {
            return;
        }
        self.write(|state| {
            let (Written { when, bytes, activity: before }, now) = (state.written, activity());
            let mut wait = CHECKPOINT_PERIOD.mul_f64(bytes as f64 / ORDINARY_BYTES as f64);
            if now.abs_diff(before) < before / NEXT_TO_NOTHING.0 {
                wait *= NEXT_TO_NOTHING.1;
            }
            let is_due = is_last || bytes <= ORDINARY_BYTES || when.elapsed() >= wait;
            if now != before && is_due && fault::has_room(SNAPSHOT_BYTES) {
                apart(|| state.checkpoint());
            }
        });
    }

    /// Saves the profile and prints the report, as the settings say. It is the last dump if there
    /// is an `ending`: what cut the run short, or nothing.
    pub fn dump(&self, ending: Option<&str>) {
        let text = with_room(|| {
            if let Some(recording) = threads::recording() {
                recording.survey_own_runtimes();
            }
            self.write(|state| {
                state.is_closed = ending.is_some();
                apart(|| state.dump(ending.unwrap_or_default(), self.report))
            })
        });
        // Standard error may be a full pipe, which nothing else should wait for.
        if let Some(text) = text.flatten().flatten() {
            os::write_stderr(&[&text]);
        }
    }
}

/// On a new thread where there is room for one. The allocator then gives each snapshot the memory
/// that the last has freed, whichever thread asked for them.
fn apart<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    match os::has_room(SNAPSHOT_BYTES + THREAD_HEAP_BYTES) {
        true => os::with_private_descriptors(work),
        false => work(),
    }
}

/// A number that changes with the profile.
fn activity() -> u64 {
    threads::recording().map_or(0, |recording| recording.activity())
}

pub fn warn(message: &str) {
    os::write_stderr(&["strprof: ", &report::escape(message), "\n"]);
}

impl State {
    fn snapshot(&self) -> Profile {
        let mut profile = (self.take_snapshot)();
        if let Some(presenter) = PRESENTER.get() {
            profile.meta.engine_options.clone_from(&presenter.engine_options);
        }
        profile
    }

    fn checkpoint(&mut self) {
        let (activity, mut profile) = (activity(), self.snapshot());
        // An incomplete snapshot lacks a thread's detail, and would replace a better file.
        if std::mem::take(&mut profile.meta.complete)
            && let Some(bytes) = self.save(&profile)
        {
            self.written = Written { when: Instant::now(), bytes, activity };
        }
    }

    /// Returns the report.
    fn dump(&mut self, interrupted_by: &str, mode: ReportMode) -> Option<String> {
        let mut profile = self.snapshot();
        profile.meta.interrupted_by = interrupted_by.into();
        if profile.meta.failure == interrupted_by {
            profile.meta.failure.clear();
        }
        let rows = match mode {
            ReportMode::Off => None,
            ReportMode::Top => Some(Rows::Top),
            ReportMode::All => Some(Rows::All),
        };
        let (profile, text) = match PRESENTER.get() {
            Some(presenter) => (presenter.present)(profile, rows),
            None => (profile, None),
        };
        let is_saved = self.save(&profile).is_some();
        let mut text = text.or_else(|| Some(report::text(&profile, rows?)))?;
        if let Some(path) = self.output.as_ref().filter(|_| is_saved).map(Output::path) {
            let here = std::env::current_dir().unwrap_or_default();
            text += &report::saved_to(path.strip_prefix(here).unwrap_or(&path), &profile);
        }
        Some(text)
    }

    /// Returns the file's size. A failure is told once, however often it repeats.
    fn save(&mut self, profile: &Profile) -> Option<u64> {
        let output = self.output.as_mut()?;
        let saved = output.save(profile);
        if let Err(error) = &saved
            && !std::mem::replace(&mut self.write_has_failed, true)
        {
            warn(&format!("cannot write {}: {error}", output.path().display()));
        }
        saved.ok()
    }
}
