//! Descriptors belong to the host. It may close any at any time, and get that number for a file of
//! its own.

use super::{has_room, identity, sandbox, without_signals, without_write_signals};
use std::cell::Cell;
use std::fs::File;
use std::io::{IsTerminal, Write};
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::sync::OnceLock;
use std::time::SystemTime;

thread_local!(static IS_PRIVATE: Cell<bool> = const { Cell::new(false) });

/// What it takes to start a thread.
const THREAD_BYTES: usize = 4 << 20;

/// Runs `work` where no other thread can close or take the descriptors that it opens: on a thread
/// with a table of its own, unless the caller is alone in the process.
pub fn with_private_descriptors<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let (mut work, mut result) = (Some(work), None);
    if !IS_PRIVATE.get()
        && has_company()
        && sandbox::allows(unshare_descriptors)
        && has_room(THREAD_BYTES)
    {
        std::thread::scope(|scope| {
            let apart = || {
                unshare_descriptors();
                IS_PRIVATE.set(true);
                result = work.take().map(|work| work());
            };
            let spawned =
                without_signals(|| std::thread::Builder::new().spawn_scoped(scope, apart));
            if let Ok(Err(panic)) = spawned.map(|thread| thread.join()) {
                std::panic::resume_unwind(panic);
            }
        });
    }
    result.or_else(|| work.map(|work| work())).expect("the work ran in one place or the other")
}

/// Once the main thread has ended, the last one to end calls `exit`. A thread that we then started
/// would be the last in its turn, and would call it again.
pub(super) fn note_exit() {
    let main_has_ended = || std::fs::metadata("/proc/self/cwd").is_err();
    IS_PRIVATE.set(cfg!(target_os = "linux") && super::unnoticed(main_has_ended));
}

/// A process's folder of threads has a link for each, and two more.
fn has_company() -> bool {
    use std::os::unix::fs::MetadataExt;
    cfg!(target_os = "linux")
        && std::fs::metadata("/proc/self/task").map_or(true, |threads| threads.nlink() != 3)
}

/// Keeps copies of the standard streams only. The second call is for kernels before 5.9.
fn unshare_descriptors() {
    #[cfg(target_os = "linux")]
    // SAFETY: only the calling thread's table changes, and this thread owns nothing in it.
    unsafe {
        if libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_UNSHARE) != 0 {
            libc::unshare(libc::CLONE_FILES);
        }
    }
}

/// `io::stderr` has a lock, which another thread may hold at exit or at a fork.
fn descriptor_2() -> ManuallyDrop<File> {
    // SAFETY: it is never closed. If it is not open, each call on it fails.
    ManuallyDrop::new(unsafe { File::from_raw_fd(libc::STDERR_FILENO) })
}

/// With the time of its birth, because a deleted file's number is given out again.
type Stream = Option<((u64, u64), Option<SystemTime>)>;

fn present_stream() -> Stream {
    // SAFETY: the call only reads a flag.
    let flags = unsafe { libc::fcntl(libc::STDERR_FILENO, libc::F_GETFD) };
    // What is closed on `exec` was not inherited.
    let file = descriptor_2().metadata().ok().filter(|_| flags & libc::FD_CLOEXEC == 0)?;
    Some((identity(&file), file.created().ok()))
}

fn first_stream() -> Stream {
    static FIRST: OnceLock<Stream> = OnceLock::new();
    *FIRST.get_or_init(present_stream)
}

/// By the time of `start`, the host may have opened a file in the place of a closed stream.
#[used]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
static AT_LOAD: extern "C" fn() = {
    extern "C" fn note_stream() {
        super::unnoticed(|| (first_stream(), sandbox::was_inherited()));
    }
    note_stream
};

/// Writes to descriptor 2 only while it is the stream that the process was given, or a terminal.
pub fn write_stderr(text: &[&str]) {
    // A static library's constructor is linked only if something refers to it.
    std::hint::black_box(&AT_LOAD);
    with_private_descriptors(|| {
        let mut stream = descriptor_2();
        if first_stream().is_some_and(|first| present_stream() == Some(first))
            || stream.is_terminal()
        {
            _ = without_write_signals(|| {
                text.iter().try_for_each(|part| stream.write_all(part.as_bytes()))
            });
        }
    });
}
