//! Dumps the profile when a signal is about to end the process, and then lets it.
//!
//! A handler may not lock or allocate, so it wakes a thread that makes the dump, and holds the
//! script still meanwhile.

use libc::{SIG_DFL, SIG_IGN, c_int, sighandler_t};
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock};
use std::thread::{self, JoinHandle, Thread};
use std::time::Duration;

const SIGNALS: [(c_int, &str); 4] = [
    (libc::SIGINT, "SIGINT"),
    (libc::SIGTERM, "SIGTERM"),
    (libc::SIGHUP, "SIGHUP"),
    (libc::SIGPIPE, "SIGPIPE"),
];

/// If the dump is not done by then, the script was stopped while it held a lock that the dump
/// needs, and must go on for a moment.
const HOLD: Duration = Duration::from_millis(1000);

/// The process dies by then whatever the dump waits for, such as a full pipe. It saves first.
const DEADLINE: Duration = Duration::from_millis(1500);

unsafe extern "C" {
    safe static strprof_qjs_ignored_sigpipe: c_int;
}

static RECEIVED: AtomicI32 = AtomicI32::new(0);
/// The thread that dumps, and the process that has it. A forked child does not.
static DUMPER: OnceLock<(Thread, u32)> = OnceLock::new();
static JOINABLE: Mutex<Option<JoinHandle<()>>> = Mutex::new(None);

/// In `RECEIVED`: the process is exiting, and no signal came.
const EXITING: i32 = -1;

pub fn dump_before_dying() {
    set_action(libc::SIGPIPE, if strprof_qjs_ignored_sigpipe != 0 { SIG_IGN } else { SIG_DFL });
    if !strprof::internal::is_enabled() {
        return;
    }
    let spawned =
        strprof::internal::without_signals(|| thread::Builder::new().spawn(dump_when_signalled));
    let Ok(dumper) = spawned else { return };
    DUMPER.get_or_init(|| (dumper.thread().clone(), std::process::id()));
    _ = JOINABLE.lock().map(|mut joinable| *joinable = Some(dumper));
    // SAFETY: the handler is a plain function.
    unsafe { libc::atexit(join_dumper) };
    for (signal, _) in SIGNALS {
        // A signal that the parent has us ignore, as `nohup` does, stays ignored.
        if strprof_qjs_signal(signal, SIG_DFL) == SIG_IGN {
            set_action(signal, SIG_IGN);
        }
    }
}

fn set_action(signal: c_int, action: sighandler_t) -> sighandler_t {
    // SAFETY: each caller passes `SIG_DFL`, `SIG_IGN` or a function that is safe in a handler.
    unsafe { libc::signal(signal, action) }
}

/// The shell's C code calls this in place of `signal`, so a script that restores the default action
/// gets the dump back too.
#[unsafe(no_mangle)]
extern "C" fn strprof_qjs_signal(signal: c_int, action: sighandler_t) -> sighandler_t {
    let dumps = action == SIG_DFL
        && DUMPER.get().is_some()
        && SIGNALS.iter().any(|&(ours, _)| ours == signal);
    set_action(
        signal,
        if dumps { on_signal as extern "C" fn(c_int) as sighandler_t } else { action },
    )
}

extern "C" fn on_signal(signal: c_int) {
    match DUMPER.get() {
        Some((dumper, process))
            if *process == std::process::id() && RECEIVED.load(SeqCst) != EXITING =>
        {
            // `timeout` sends its signal twice, so a repeat must not cut the dump short.
            _ = RECEIVED.compare_exchange(0, signal, SeqCst, SeqCst);
            dumper.unpark();
            thread::sleep(HOLD);
        }
        _ => die_of(signal),
    }
}

fn dump_when_signalled() {
    loop {
        let received = RECEIVED.load(SeqCst);
        if let Some(&(signal, name)) = SIGNALS.iter().find(|&&(signal, _)| signal == received) {
            _ = thread::Builder::new().spawn(move || {
                thread::sleep(DEADLINE);
                die_of(signal);
            });
            strprof::finish(name);
            return die_of(signal);
        }
        if received == EXITING {
            return;
        }
        thread::park();
    }
}

/// If a signal has come, the dumper ends the process and this never returns. So a script that ends
/// during the dump does not turn the signal into a clean exit.
extern "C" fn join_dumper() {
    let is_ours = DUMPER.get().is_some_and(|dumper| dumper.1 == std::process::id());
    let Some(dumper) =
        JOINABLE.lock().ok().filter(|_| is_ours).and_then(|mut joinable| joinable.take())
    else {
        return;
    };
    if RECEIVED.load(SeqCst) == 0 {
        strprof::finish("");
    }
    _ = RECEIVED.compare_exchange(0, EXITING, SeqCst, SeqCst);
    dumper.thread().unpark();
    _ = dumper.join();
}

fn die_of(signal: c_int) {
    set_action(signal, SIG_DFL);
    // SAFETY: the set is initialised before it is read, and the calls are safe in a handler.
    unsafe {
        let mut only: libc::sigset_t = std::mem::zeroed();
        libc::sigemptyset(&mut only);
        libc::sigaddset(&mut only, signal);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &only, std::ptr::null_mut());
        libc::raise(signal);
        // The first process of a container is immune to signals that it has no handler for.
        libc::_exit(128 + signal);
    }
}
