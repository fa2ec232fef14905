//! Stands in for a command: its signals are passed on, and its end becomes ours.

use std::ffi::{c_int, c_void};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

const SIGNALS: [(c_int, &str); 9] = [
    (libc::SIGINT, "SIGINT"),
    (libc::SIGTERM, "SIGTERM"),
    (libc::SIGHUP, "SIGHUP"),
    (libc::SIGQUIT, "SIGQUIT"),
    (libc::SIGUSR1, "SIGUSR1"),
    (libc::SIGUSR2, "SIGUSR2"),
    // These are only named.
    (libc::SIGABRT, "SIGABRT"),
    (libc::SIGKILL, "SIGKILL"),
    (libc::SIGSEGV, "SIGSEGV"),
];
const PASSED_ON: usize = 6;

static CHILD: AtomicI32 = AtomicI32::new(0);

extern "C" fn pass_on(signal: c_int, info: &libc::siginfo_t, _: *mut c_void) {
    // One from the terminal has reached the whole group already.
    if let (..=0, child @ 1..) = (info.si_code, CHILD.load(SeqCst)) {
        // SAFETY: it takes only numbers.
        unsafe { libc::kill(child, signal) };
    }
}

/// Waits for the command, however a signal would have ended us meanwhile.
pub fn run(command: &mut Command) -> std::io::Result<ExitStatus> {
    let mut child = command.spawn()?;
    CHILD.store(child.id() as i32, SeqCst);
    for (signal, _) in &SIGNALS[..PASSED_ON] {
        // SAFETY: the struct is plain, and the handler has the type that `SA_SIGINFO` asks for.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = pass_on as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            libc::sigaction(*signal, &action, std::ptr::null_mut());
        }
    }
    follow_stops(child.id());
    child.wait().inspect(|_| CHILD.store(0, SeqCst))
}

/// Returns when the child has ended. A program that reads Ctrl-Z as a key, as `readline` does, stops only
/// itself. The shell gives its prompt back once we have stopped too.
fn follow_stops(child: u32) {
    let wait = |options| {
        // SAFETY: it only fills the plain struct, of which these fields are those for a child.
        unsafe {
            let mut info: libc::siginfo_t = std::mem::zeroed();
            libc::waitid(libc::P_PID, child, &mut info, options);
            (info.si_code == libc::CLD_STOPPED).then(|| info.si_status())
        }
    };
    while wait(libc::WEXITED | libc::WSTOPPED | libc::WNOWAIT).is_some() {
        // If the terminal stopped both of us, it is running again by now.
        if wait(libc::WSTOPPED | libc::WNOHANG) == Some(libc::SIGTSTP) {
            // SAFETY: these take only numbers.
            unsafe { (libc::raise(libc::SIGTSTP), libc::kill(child as i32, libc::SIGCONT)) };
        }
    }
}

/// The signal that cut it short, and otherwise why it failed. Either may be empty.
pub fn ending(status: ExitStatus) -> (String, String) {
    let name = |signal| match SIGNALS.iter().find(|known| known.0 == signal) {
        Some((_, name)) => name.to_string(),
        None => format!("signal {signal}"),
    };
    let failure = status.code().filter(|&code| code != 0).map(|code| format!("exit status {code}"));
    (status.signal().map(name).unwrap_or_default(), failure.unwrap_or_default())
}

/// Dies by the same signal, or else returns the same status.
pub fn end_as(status: ExitStatus) -> ExitCode {
    if let Some(signal) = status.signal() {
        // SAFETY: these take only numbers and a plain struct. A core of ours would replace the command's.
        unsafe {
            libc::setrlimit(libc::RLIMIT_CORE, &std::mem::zeroed());
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    ExitCode::from(status.code().unwrap_or(1) as u8)
}
