//! The addon's one thread. It has isolates pass their samples on, and saves the profile when a signal
//! is about to end the process, as test runners end their workers.

use crate::v8::Isolate;
use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, Once, OnceLock, PoisonError};
use std::thread::Thread;
use std::time::{Duration, Instant};

const PERIOD: Duration = Duration::from_millis(100);
const ENDINGS: [(c_int, &str); 3] =
    [(libc::SIGINT, "SIGINT"), (libc::SIGTERM, "SIGTERM"), (libc::SIGHUP, "SIGHUP")];
/// How long an isolate has to answer a signal. It may be waiting in a system call.
const PATIENCE: Duration = Duration::from_millis(200);

type Watched = (Isolate, Arc<AtomicBool>, extern "C" fn(*mut c_void));

static WATCHED: Mutex<Vec<Watched>> = Mutex::new(Vec::new());
static THREAD: OnceLock<Thread> = OnceLock::new();
static EARLIER: OnceLock<[libc::sigaction; ENDINGS.len()]> = OnceLock::new();
static SIGNAL: AtomicI32 = AtomicI32::new(0);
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
                catch_endings();
            }
        });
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
    let start = Instant::now();
    while ENDING.load(SeqCst) > 0 || (!watched().is_empty() && start.elapsed() < PATIENCE) {
        std::thread::sleep(Duration::from_millis(1));
    }
    let (signal, name) = ENDINGS[ending];
    strprof::finish(name);
    let earlier = EARLIER.get().map_or(std::ptr::null(), |all| &raw const all[ending]);
    // SAFETY: it puts back the handler that was there, and sends that the signal.
    unsafe {
        libc::sigaction(signal, earlier, std::ptr::null_mut());
        libc::kill(libc::getpid(), signal);
    }
}

/// At this point Node has only its own handlers, which end the process. A script's replaces ours.
fn catch_endings() {
    // SAFETY: the structs are plain, and the handler takes a signal's number.
    unsafe {
        let earlier = EARLIER.get_or_init(|| {
            ENDINGS.map(|(signal, _)| {
                let mut earlier = std::mem::zeroed();
                libc::sigaction(signal, std::ptr::null(), &mut earlier);
                earlier
            })
        });
        for ((signal, _), earlier) in ENDINGS.iter().zip(earlier) {
            // Node's own is for one use. Any other is that of a script that ran before ours.
            if earlier.sa_sigaction == libc::SIG_DFL || earlier.sa_flags & libc::SA_RESETHAND != 0 {
                let mut action: libc::sigaction = std::mem::zeroed();
                action.sa_sigaction = on_ending as *const () as usize;
                action.sa_flags = libc::SA_RESTART;
                libc::sigaction(*signal, &action, std::ptr::null_mut());
            }
        }
    }
}

/// It stays in place, as a signal to a whole group comes again from the processes that pass it on.
extern "C" fn on_ending(signal: c_int) {
    SIGNAL.store(signal, SeqCst);
    if let Some(thread) = THREAD.get() {
        thread.unpark();
    }
}
