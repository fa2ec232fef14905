//! The addon's one thread. It has isolates pass their samples on, and saves the profile when a signal
//! is about to end the process, as test runners end their workers, and as Node aborts when it is out of memory.

use crate::v8::Isolate;
use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, Once, OnceLock, PoisonError};
use std::thread::Thread;
use std::time::{Duration, Instant};

const PERIOD: Duration = Duration::from_millis(100);
const ENDINGS: [(c_int, &str); 5] = [
    (libc::SIGINT, "SIGINT"),
    (libc::SIGTERM, "SIGTERM"),
    (libc::SIGHUP, "SIGHUP"),
    // By this nodemon restarts a program.
    (libc::SIGUSR2, "SIGUSR2"),
    (libc::SIGABRT, "SIGABRT"),
];
/// How long an isolate has to answer a signal. It may be waiting in a system call.
const PATIENCE: Duration = Duration::from_millis(200);
/// How long a thread that aborts waits for the profile. It may hold a lock that saving needs.
const ABORT_PATIENCE: Duration = Duration::from_secs(2);

type Watched = (Isolate, Arc<AtomicBool>, extern "C" fn(*mut c_void));

static WATCHED: Mutex<Vec<Watched>> = Mutex::new(Vec::new());
static THREAD: OnceLock<Thread> = OnceLock::new();
static EARLIER: OnceLock<[libc::sigaction; ENDINGS.len()]> = OnceLock::new();
static SIGNAL: AtomicI32 = AtomicI32::new(0);
/// Whether the profile is up to date, so that a signal need not wait.
static IS_SAVED: AtomicBool = AtomicBool::new(false);
/// The isolates that are making their last collection.
static ENDING: AtomicUsize = AtomicUsize::new(0);

fn watched() -> MutexGuard<'static, Vec<Watched>> {
    WATCHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// While it lasts, its isolate is interrupted soon after the flag has been raised.
pub struct Watch(pub Arc<AtomicBool>);

impl Watch {
    pub fn new(isolate: Isolate, callback: extern "C" fn(*mut c_void)) -> Self {
        static STARTED: Once = Once::new();
        STARTED.call_once(|| {
            let builder = std::thread::Builder::new().name("strprof-node".into());
            if let Ok(thread) = strprof::internal::without_signals(|| builder.spawn(run)) {
                THREAD.get_or_init(|| thread.thread().clone());
            }
        });
        catch_endings();
        let flag = Arc::<AtomicBool>::default();
        watched().push((isolate, flag.clone(), callback));
        Self(flag)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        watched().retain(|watched| !Arc::ptr_eq(&watched.1, &self.0));
    }
}

pub fn set_saved(is_saved: bool) {
    IS_SAVED.store(is_saved, SeqCst);
}

/// If a signal is ending the process, this calls `end` and lets the script run no further.
pub fn stop_if_ending(end: impl FnOnce()) {
    if SIGNAL.load(SeqCst) != 0 {
        ENDING.fetch_add(1, SeqCst);
        end();
        ENDING.fetch_sub(1, SeqCst);
        loop {
            std::thread::park();
        }
    }
}

fn run() {
    let ending = loop {
        std::thread::park_timeout(PERIOD);
        let ending = ENDINGS.iter().position(|ending| ending.0 == SIGNAL.load(SeqCst));
        for (isolate, has_news, callback) in watched().iter() {
            if has_news.swap(false, Relaxed) || ending.is_some() {
                isolate.interrupt(*callback);
            }
        }
        if let Some(ending) = ending {
            break ending;
        }
    };
    wait_while(PATIENCE, || !watched().is_empty());
    wait_while(Duration::MAX, || ENDING.load(SeqCst) > 0);
    let (signal, name) = ENDINGS[ending];
    strprof::finish(name);
    set_saved(true);
    // The thread that has aborted goes on with that itself, so that a core file shows its stack.
    if signal != libc::SIGABRT {
        give_back(signal);
        // SAFETY: it takes only numbers.
        unsafe { libc::kill(libc::getpid(), signal) };
    }
}

/// A signal handler may call it.
fn wait_while(longest: Duration, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while holds() && start.elapsed() < longest {
        std::thread::sleep(Duration::from_millis(1));
    }
}

pub fn thread_id() -> u32 {
    // SAFETY: it takes nothing. An old glibc has no function for it.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}

fn handler_of(signal: c_int) -> libc::sigaction {
    // SAFETY: it only fills the plain struct.
    unsafe {
        let mut action = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action
    }
}

/// Puts back the handler that the signal had at first.
fn give_back(signal: c_int) {
    let mut earlier = ENDINGS.iter().zip(EARLIER.get().into_iter().flatten());
    if let Some((_, action)) = earlier.find(|(ending, _)| ending.0 == signal) {
        // SAFETY: the struct is one that `sigaction` has filled.
        unsafe { libc::sigaction(signal, action, std::ptr::null_mut()) };
    }
}

/// Takes each signal that would end the process. A script's handler replaces ours, and leaves none when it
/// is removed, so this is done again and again. Scripts set handlers only on the main thread, and so do we.
pub fn catch_endings() {
    if thread_id() != std::process::id() || THREAD.get().is_none() {
        return;
    }
    // SAFETY: the struct is plain, and all zeroes are the default action.
    let default: libc::sigaction = unsafe { std::mem::zeroed() };
    // Node's own handlers are for one use, and end the process. Any other is that of a script that ran before ours.
    let if_of_node = |action: libc::sigaction| {
        if action.sa_flags & libc::SA_RESETHAND != 0 { action } else { default }
    };
    let earlier = EARLIER.get_or_init(|| ENDINGS.map(|(signal, _)| if_of_node(handler_of(signal))));
    for (&(signal, _), earlier) in ENDINGS.iter().zip(earlier) {
        if ![libc::SIG_DFL, earlier.sa_sigaction].contains(&handler_of(signal).sa_sigaction) {
            continue;
        }
        let (sa_sigaction, sa_flags) = (on_ending as *const () as usize, libc::SA_RESTART);
        let action = libc::sigaction { sa_sigaction, sa_flags, ..default };
        // SAFETY: the handler takes a signal's number.
        unsafe { libc::sigaction(signal, &action, std::ptr::null_mut()) };
    }
}

/// It stays in place, as a signal to a whole group comes again from the processes that pass it on.
extern "C" fn on_ending(signal: c_int) {
    if !IS_SAVED.load(SeqCst) {
        SIGNAL.store(signal, SeqCst);
        if let Some(thread) = THREAD.get() {
            thread.unpark();
        }
        if signal != libc::SIGABRT {
            return;
        }
        wait_while(ABORT_PATIENCE, || !IS_SAVED.load(SeqCst));
    }
    give_back(signal);
    // SAFETY: it takes only a number. The signal comes when this handler returns.
    unsafe { libc::raise(signal) };
}
