//! The one [`Session`], and the events of a process's life that drive it.

use super::session::{Session, Stage, warn};
use super::{Handle, SettingError, Settings, os, threads};
use crate::record::patiently;
use crate::{Profile, StringProfiler};
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::{Mutex, MutexGuard, Once, PoisonError, TryLockError};
use std::time::{Duration, Instant};

/// Leaves time to write the file within the two seconds that it may be behind.
const CHECKPOINT_PERIOD: Duration = Duration::from_millis(1500);

/// How long the checkpoint thread waits for another thread to attach after the last has ended.
const LINGER: Duration = Duration::from_millis(50);

/// Every snapshot of an attached profiler is taken under this lock, and a fork waits for it. So a
/// child never inherits a lock that it needs.
static SESSION: Mutex<Option<Session>> = Mutex::new(None);

thread_local! {
    static HAS_STARTED: Cell<bool> = const { Cell::new(false) };
    static HELD_FOR_FORK: Cell<ManuallyDrop<Option<MutexGuard<'static, Option<Session>>>>> =
        const { Cell::new(ManuallyDrop::new(None)) };
}

/// A panic under the lock leaves figures that are still worth having.
fn lock_session() -> MutexGuard<'static, Option<Session>> {
    SESSION.lock().unwrap_or_else(PoisonError::into_inner)
}

fn install_hooks() {
    static HOOKS: Once = Once::new();
    HOOKS.call_once(|| {
        threads::nobody();
        os::install(super::Hooks {
            at_exit: || finish(""),
            before_fork,
            after_fork,
            at_thread_exit,
        });
    });
}

fn with_session<T>(work: impl FnOnce(&mut Session) -> T) -> T {
    install_hooks();
    work(lock_session().get_or_insert_with(|| {
        let (settings, errors) = Settings::from_env();
        errors.iter().for_each(|error| warn(&format!("{error}; using the default")));
        Session::new(settings)
    }))
}

/// Sets up the process-wide profile in code, in place of the environment. Call it before [`start`].
/// It returns the file that will be written, and refuses one that cannot be.
///
/// ```no_run
/// let (mut settings, _bad_variables) = strprof::Settings::from_env();
/// settings.options.live = true;
/// strprof::configure(settings)?;
/// # Ok::<(), strprof::SettingError>(())
/// ```
pub fn configure(settings: Settings) -> Result<Option<std::path::PathBuf>, SettingError> {
    install_hooks();
    let mut current = lock_session();
    require_not_started()?;
    // An earlier call's claim on the file must not stand in the way of this one's.
    current.iter_mut().for_each(|session| session.output = None);
    let mut session = Session::new(settings);
    if session.settings.enabled {
        session.claim_output();
    }
    if let Some(output) = &session.output
        && let Err(error) = output.probe()
    {
        return Err(SettingError(format!("cannot write {}: {error}", output.path.display())));
    }
    Ok(current.insert(session).output.as_ref().map(|output| output.path.clone()))
}

#[cfg(feature = "capi")]
pub(crate) fn change_settings(
    change: impl FnOnce(&mut Settings) -> Result<(), SettingError>,
) -> Result<(), SettingError> {
    with_session(|session| require_not_started().and_then(|()| change(&mut session.settings)))
}

fn require_not_started() -> Result<(), SettingError> {
    match threads::profilers().next() {
        Some(_) => {
            Err(SettingError("the settings cannot change once profiling has started".into()))
        }
        None => Ok(()),
    }
}

/// Attaches the calling thread to the process-wide profile, which is dumped at exit. Each thread
/// that runs scripts calls it; a second call on one thread returns the same handle. The first call
/// in the process names the engine.
pub fn start(engine: &str) -> Handle {
    if HAS_STARTED.get()
        && let Some(profiler) = threads::attached().filter(|profiler| !profiler.is_suspended())
    {
        return Handle(Some(profiler));
    }
    os::preserving_errno(|| {
        with_session(|session| {
            if !session.settings.enabled {
                threads::switch_off();
                return Handle(None);
            }
            if session.engine.is_empty() {
                session.engine = engine.into();
            }
            let profiler = attach(session);
            count_thread(session);
            begin(session);
            Handle(Some(profiler))
        })
    })
}

fn attach(session: &Session) -> &'static StringProfiler {
    let new = || StringProfiler::unowned(session.settings.options.clone(), session.epoch, wake);
    let profiler = threads::attached().unwrap_or_else(|| threads::attach(session.forked, new));
    if profiler.is_suspended() {
        profiler.restart(session.epoch);
    }
    os::call_at_thread_exit();
    profiler
}

fn count_thread(session: &mut Session) {
    session.attached += usize::from(!HAS_STARTED.replace(true));
}

/// Sees to it that there is a file and that it is kept up to date.
fn begin(session: &mut Session) {
    if session.stage == Stage::Idle {
        session.stage = Stage::Recording;
        session.claim_output();
        if session.forked {
            threads::nobody().restart(session.epoch);
        } else if session.wants_checkpoints() {
            // A child gets no file yet: it may be about to `exec`.
            session.checkpoint();
        }
    }
    if session.wants_checkpoints() && session.checkpoint_thread.is_none() {
        let spawned = os::spawn_without_signals("strprof", keep_checkpoints);
        session.checkpoint_thread =
            spawned.inspect_err(|error| warn(&format!("no checkpoints: {error}"))).ok();
    }
}

/// A forked child has recorded its first event.
fn wake(profiler: &StringProfiler) {
    os::preserving_errno(|| {
        with_session(|session| {
            profiler.restart(session.epoch);
            if HAS_STARTED.get() {
                begin(session);
            }
        });
    });
}

pub(super) fn claim(profiler: &'static StringProfiler) -> bool {
    let claimed = threads::claim(profiler);
    if claimed {
        os::call_at_thread_exit();
        with_session(|session| {
            count_thread(session);
            begin(session);
        });
    }
    claimed
}

/// Ends when no attached thread is left, so that it never keeps a host alive.
fn keep_checkpoints() {
    let mut due = Instant::now() + CHECKPOINT_PERIOD;
    loop {
        let is_deserted =
            with_session(|session| session.attached == 0 && session.wants_checkpoints());
        if is_deserted {
            std::thread::sleep(LINGER);
        } else {
            std::thread::park_timeout(due.saturating_duration_since(Instant::now()));
        }
        let goes_on = with_session(|session| {
            session.end();
            let is_last = is_deserted && session.attached == 0;
            if session.wants_checkpoints() && (is_last || Instant::now() >= due) {
                due = Instant::now() + CHECKPOINT_PERIOD;
                session.checkpoint();
            }
            if is_last || !session.wants_checkpoints() {
                session.checkpoint_thread = None;
            }
            session.checkpoint_thread.is_some()
        });
        if !goes_on {
            return;
        }
    }
}

fn at_thread_exit() {
    threads::detach();
    if HAS_STARTED.take() {
        with_session(|session| {
            session.attached -= 1;
            if session.attached == 0 {
                session
                    .checkpoint_thread
                    .iter()
                    .for_each(|checkpoints| checkpoints.thread().unpark());
            }
        });
    }
}

fn before_fork() {
    HELD_FOR_FORK.set(ManuallyDrop::new(Some(lock_session())));
}

fn after_fork(in_child: bool) {
    let mut held = ManuallyDrop::into_inner(HELD_FOR_FORK.take());
    if in_child && let Some(session) = held.as_deref_mut().and_then(Option::as_mut) {
        session.become_child();
        session.attached = HAS_STARTED.get().into();
    }
}

/// Whether [`start`] records anything: false under `STRPROF=off`.
pub fn is_enabled() -> bool {
    with_session(|session| session.settings.enabled)
}

/// The process-wide profile so far.
pub fn snapshot() -> Profile {
    with_session(|session| session.snapshot())
}

/// Saves the process-wide profile and prints its report now. Recording goes on, and the dump at
/// exit still comes.
pub fn dump() {
    with_session(|session| {
        if session.stage == Stage::Recording {
            session.dump("");
        }
    });
}

/// Makes the last dump now, in place of the one at exit. It is for a host that is about to end in a
/// way that skips exit handlers. `interrupted_by` names what cut the run short, or is empty.
///
/// It locks and allocates, so call it from a thread that a signal handler wakes, not from the handler.
pub fn finish(interrupted_by: &str) {
    let try_lock = || match SESSION.try_lock() {
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        result => result.ok(),
    };
    let checkpoints = patiently(try_lock).and_then(|mut session| {
        let session = session.as_mut()?;
        match session.stage {
            Stage::Idle => session.stage = Stage::Finished,
            Stage::Recording => session.stage = Stage::Ending(interrupted_by.into()),
            Stage::Ending(_) | Stage::Finished => {}
        }
        // The allocator keeps what a checkpoint has freed for the thread that made it, so a dump
        // from this one would need as much again. But only an owner can survey its live strings.
        let leaves_it_to_checkpoints = session.checkpoint_thread.is_some()
            && session.epoch.elapsed() > CHECKPOINT_PERIOD
            && !session.settings.options.live;
        if !leaves_it_to_checkpoints {
            session.end();
        }
        session.checkpoint_thread.take()
    });
    // Leak checkers count a thread that is still asleep at exit against the host.
    if let Some(checkpoints) = checkpoints {
        checkpoints.thread().unpark();
        _ = checkpoints.join();
        // Some systems end the other threads before they run exit handlers.
        patiently(try_lock).iter_mut().flat_map(|session| &mut **session).for_each(Session::end);
    }
}

/// Runs `work` and returns the profile of the strings that it made on this thread. Tests that run
/// in parallel do not disturb each other. Unless `start` is called too, nothing is printed or saved.
///
/// ```
/// use strprof::Text;
///
/// let profile = strprof::measure(|| strprof::record_string!(Text::Utf8("hello")));
/// assert_eq!(profile.totals.bytes, 5);
/// assert_eq!(profile.findings(), []);
/// ```
pub fn measure(work: impl FnOnce()) -> Profile {
    let stretch = with_session(|session| attach(session)).stretch();
    work();
    let mut profile = stretch.profile();
    profile.meta.engine = with_session(|session| session.engine.clone());
    profile
}
