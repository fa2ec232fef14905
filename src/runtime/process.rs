//! The events of a process's life: start, a thread's end, fork and exit.

use super::output::Output;
use super::session::{self, Session};
use super::writer::{Writer, warn};
use super::{Handle, SettingError, Settings, helper, threads};
use crate::fault::{self, guard};
use crate::record::{Hooks, MIN_ROOM};
use crate::{Profile, StringProfiler, os};
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, MutexGuard, Once};

const HOOKS: Hooks = Hooks { thread_began, claimed, set_alarm: helper::set_alarm };

type ForkLocks = (MutexGuard<'static, Option<Session>>, Option<crate::record::ForkLocks<'static>>);

/// Whether `start` has been called, and whether with a name.
static IS_STARTED: AtomicBool = AtomicBool::new(false);
static IS_NAMED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static HELD_FOR_FORK: Cell<ManuallyDrop<Option<ForkLocks>>> =
        const { Cell::new(ManuallyDrop::new(None)) };
}

fn install_hooks() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        os::install(os::Hooks {
            at_exit: |status| _ = guard(|| at_exit(status)),
            at_thread_exit: || _ = guard(at_thread_exit),
            before_fork: || _ = guard(before_fork),
            after_fork: |in_child| _ = guard(|| after_fork(in_child)),
        });
    });
}

fn with_session<T>(work: impl FnOnce(&mut Session) -> T) -> T {
    install_hooks();
    work(session::lock().get_or_insert_with(|| {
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
    let new = Session::new(settings);
    let pattern = new.settings.output.as_ref().filter(|_| new.settings.enabled);
    let path = pattern.map(|pattern| {
        let mut output = Output::new(pattern, &new.base, false);
        let probed = os::with_private_descriptors(|| output.probe());
        let path = output.path();
        let refusal = |error| SettingError(format!("cannot write {}: {error}", path.display()));
        probed.map_err(refusal).map(|()| path.clone())
    });
    let (path, mut current) = (path.transpose()?, session::lock());
    require_not_started()?;
    *current = Some(new);
    Ok(path)
}

#[cfg(feature = "capi")]
pub(crate) fn change_settings(
    change: impl FnOnce(&mut Settings) -> Result<(), SettingError>,
) -> Result<(), SettingError> {
    with_session(|session| require_not_started().and_then(|()| change(&mut session.settings)))
}

fn require_not_started() -> Result<(), SettingError> {
    let refusal = |_| SettingError("the settings cannot change once profiling has started".into());
    threads::recording().map(refusal).map_or(Ok(()), Err)
}

/// Attaches the calling thread to the process-wide profile, which is dumped at exit. Each thread
/// that runs scripts calls it; a second call on one thread returns the same handle. The first call
/// in the process that gives a name names the engine.
pub fn start(engine: &str) -> Handle {
    let is_known = if engine.is_empty() { &IS_STARTED } else { &IS_NAMED }.load(Relaxed);
    let own = threads::own().filter(|_| is_known);
    let started =
        own.or_else(|| guard(|| start_process(engine).map(|()| with_session(own_profiler)))?);
    if let Some(profiler) = started {
        profiler.begin();
    }
    Handle(started)
}

/// `None` if profiling is off, or there is no memory for it.
fn start_process(engine: &str) -> Option<()> {
    (!threads::is_switched_off() && fault::has_room(MIN_ROOM)).then_some(())?;
    with_session(|session| {
        if !session.settings.enabled {
            threads::switch_off();
            return None;
        }
        if session.engine.is_empty() {
            session.engine = engine.into();
            IS_NAMED.store(!engine.is_empty(), Relaxed);
        }
        IS_STARTED.store(true, Relaxed);
        threads::begin_recording(&session.settings.options, HOOKS);
        Some(())
    })?;
    thread_began();
    Some(())
}

pub(crate) fn open_runtime(engine: &str) -> Option<StringProfiler> {
    (IS_CHOSEN.get() || !HAS_CHOSEN.load(Relaxed)).then_some(())?;
    guard(|| start_process(engine))??;
    let profiler = StringProfiler::for_any_thread(threads::recording()?.clone());
    profiler.begin();
    Some(profiler)
}

/// Whether [`choose_runtimes`] has been called, and what with on this thread.
static HAS_CHOSEN: AtomicBool = AtomicBool::new(false);
thread_local!(static IS_CHOSEN: Cell<bool> = const { Cell::new(false) });

/// For a host that wants only some of its runtimes profiled. From the first call on, a runtime is
/// profiled only if the thread that opens it has last called this with `true`.
pub fn choose_runtimes(is_chosen: bool) {
    HAS_CHOSEN.store(true, Relaxed);
    IS_CHOSEN.set(is_chosen);
}

fn own_profiler(session: &mut Session) -> &'static StringProfiler {
    let recording = threads::begin_recording(&session.settings.options, HOOKS);
    let mut spares = std::iter::from_fn(|| session.spare_profilers.pop());
    let profiler = threads::own()
        .or_else(|| spares.find(|spare| spare.claim_quietly()))
        .unwrap_or_else(|| {
            let new = StringProfiler::without_owner(recording.clone()).leak();
            new.claim_quietly();
            new
        });
    threads::set_own(Some(profiler));
    profiler
}

/// Sees to it that there is a file, that it is kept up to date, and that we hear of the thread's end.
fn thread_began() {
    os::call_at_thread_exit();
    if IS_STARTED.load(Relaxed) {
        let writer = with_session(|Session { writer, settings, base, forked, .. }| {
            writer
                .get_or_insert_with(|| {
                    Arc::new(Writer::new(settings, base, *forked, session::snapshot))
                })
                .clone()
        });
        writer.begin();
        if writer.takes_checkpoints {
            with_session(helper::start);
        }
    }
}

/// A thread that has no profiler of its own makes a claimed one that.
fn claimed(profiler: &'static StringProfiler) {
    threads::set_own(threads::own().or(Some(profiler)));
}

fn at_thread_exit() {
    let own = threads::own();
    if let Some(profiler) = own {
        profiler.close();
        profiler.release();
    }
    threads::set_own(None);
    let Some(recording) = threads::recording() else { return };
    recording.leave();
    with_session(|session| {
        if session.spare_profilers.try_reserve(1).is_ok() {
            session.spare_profilers.extend(own);
        }
        if !recording.has_threads() {
            helper::wake(session);
        }
    });
}

fn before_fork() {
    let locks = (session::lock(), threads::recording().map(|recording| recording.lock_for_fork()));
    HELD_FOR_FORK.set(ManuallyDrop::new(Some(locks)));
}

fn after_fork(in_child: bool) {
    let held = ManuallyDrop::into_inner(HELD_FOR_FORK.take()).map(|(session, _)| session);
    if let Some(session) = held.filter(|_| in_child).as_deref_mut().and_then(Option::as_mut) {
        session.become_child();
    }
}

fn at_exit(status: i32) {
    if status != 0 {
        super::writer::with_room(|| fail(&format!("exit status {status}")));
    }
    finish("");
}

/// Whether [`start`] records anything: false under `STRPROF=off`.
pub fn is_enabled() -> bool {
    with_session(|session| session.settings.enabled)
}

/// The process-wide profile so far.
pub fn snapshot() -> Profile {
    if let Some(recording) = threads::recording() {
        recording.survey_own_runtimes();
    }
    session::snapshot()
}

/// Saves the process-wide profile and prints its report now. Recording goes on, and the dump at
/// exit still comes.
pub fn dump() {
    guard(|| session::try_with(|session| session.writer.clone())?.map(|writer| writer.dump(None)));
}

/// Says that the run is no success, though it goes on, so that `strprof check` passes no budget on
/// it. The first `reason` is kept. An exit status other than 0 says the same by itself, with glibc.
pub fn fail(reason: &str) {
    let note = |session: &mut Session| {
        if session.failure.is_empty() && session.failure.try_reserve(reason.len()).is_ok() {
            session.failure += reason;
        }
    };
    guard(|| session::try_with(note));
}

/// Makes the last dump now, in place of the one at exit. It is for a host that is about to end in a
/// way that skips exit handlers. `interrupted_by` names what cut the run short, or is empty.
///
/// It locks and allocates, so call it from a thread that a signal handler wakes, not from the handler.
pub fn finish(interrupted_by: &str) {
    guard(|| {
        let (writer, helper) = session::try_with(|session| {
            session.is_finished = true;
            helper::wake(session);
            (session.writer.clone(), session.helper.take())
        })?;
        // Leak checkers count a thread that is still asleep at exit against the host.
        helper.map(std::thread::JoinHandle::join);
        writer.map(|writer| writer.dump(Some(interrupted_by)))
    });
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
    let stretch = with_session(own_profiler).stretch();
    work();
    let mut profile = stretch.profile();
    profile.meta.engine = with_session(|session| session.engine.clone());
    profile
}
