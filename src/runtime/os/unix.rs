//! All that is particular to Unix. `other.rs` has the same items for the rest.

use super::{Hooks, Taken};
use std::ffi::{OsStr, c_int, c_void};
use std::fs::File;
use std::io::{self, Write};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};
use std::ptr;
use std::sync::OnceLock;
use std::thread::JoinHandle;

static HOOKS: OnceLock<(Hooks, Option<libc::pthread_key_t>)> = OnceLock::new();

fn call(hook: fn(&Hooks)) {
    _ = catch_unwind(|| HOOKS.get().map(|(hooks, _)| preserving_errno(|| hook(hooks))));
}

extern "C" fn at_exit() {
    call(|hooks| (hooks.at_exit)());
}

extern "C" fn before_fork() {
    call(|hooks| (hooks.before_fork)());
}

extern "C" fn in_parent() {
    call(|hooks| (hooks.after_fork)(false));
}

extern "C" fn in_child() {
    call(|hooks| (hooks.after_fork)(true));
}

/// The host's own destructors may still record, so ours puts itself off to the last of the four
/// rounds that POSIX promises. Its value is the round's number.
extern "C" fn at_thread_exit(round: *mut c_void) {
    match round.addr() {
        round @ ..4 => set_thread_key(round + 1),
        _ => call(|hooks| (hooks.at_thread_exit)()),
    }
}

fn set_thread_key(round: usize) {
    if let Some(&(_, Some(key))) = HOOKS.get() {
        // SAFETY: the key was created and is never deleted. Its value is never dereferenced.
        unsafe { libc::pthread_setspecific(key, ptr::without_provenance(round)) };
    }
}

pub fn call_at_thread_exit() {
    set_thread_key(1);
}

pub(super) fn install(hooks: Hooks) {
    let mut key = 0;
    let mut library = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: the out-pointers are valid, and `library` is read only if `dladdr` filled it. The
    // handlers stay valid because the library that holds them is pinned against `dlclose`.
    unsafe {
        if libc::dladdr(at_exit as *const c_void, library.as_mut_ptr()) != 0 {
            let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
            if libc::dlopen(library.assume_init().dli_fname, flags).is_null() {
                // It is the main program. The error is not the host's to find.
                libc::dlerror();
            }
        }
        let has_key = libc::pthread_key_create(&mut key, Some(at_thread_exit)) == 0;
        _ = HOOKS.set((hooks, has_key.then_some(key)));
        libc::pthread_atfork(Some(before_fork), Some(in_parent), Some(in_child));
        libc::atexit(at_exit);
    }
}

pub fn preserving_errno<T>(work: impl FnOnce() -> T) -> T {
    let saved = errno::errno();
    let result = work();
    errno::set_errno(saved);
    result
}

/// The set of `signals`, or of all signals.
fn signal_set(signals: Option<&[c_int]>) -> libc::sigset_t {
    let mut set = MaybeUninit::uninit();
    // SAFETY: either first call initialises the set.
    unsafe {
        match signals {
            Some(_) => libc::sigemptyset(set.as_mut_ptr()),
            None => libc::sigfillset(set.as_mut_ptr()),
        };
        signals
            .into_iter()
            .flatten()
            .for_each(|&signal| _ = libc::sigaddset(set.as_mut_ptr(), signal));
        set.assume_init()
    }
}

fn with_blocked<T>(signals: Option<&[c_int]>, work: impl FnOnce() -> T) -> T {
    let mut before = signal_set(None);
    // SAFETY: both sets are initialised.
    unsafe { libc::pthread_sigmask(libc::SIG_BLOCK, &signal_set(signals), &mut before) };
    let result = work();
    // SAFETY: the set is initialised, and the old mask may be null.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut()) };
    result
}

fn is_pending(signal: c_int) -> bool {
    let mut pending = signal_set(None);
    // SAFETY: the set is initialised.
    unsafe { libc::sigpending(&mut pending) == 0 && libc::sigismember(&pending, signal) == 1 }
}

/// A write to a closed pipe or past the file size limit raises a signal that would kill the host.
/// Within `work` it only fails.
pub fn without_write_signals<T>(work: impl FnOnce() -> T) -> T {
    const SIGNALS: [c_int; 2] = [libc::SIGPIPE, libc::SIGXFSZ];
    with_blocked(Some(&SIGNALS), || {
        let was_pending = SIGNALS.map(is_pending);
        let result = work();
        for (signal, was_pending) in SIGNALS.into_iter().zip(was_pending) {
            if !was_pending && is_pending(signal) {
                // SAFETY: the set is initialised. The signal is pending, so this returns at once.
                unsafe { libc::sigwait(&signal_set(Some(&[signal])), &mut 0) };
            }
        }
        result
    })
}

/// The thread inherits a full signal mask, so it never receives a signal meant for the host.
pub fn spawn_without_signals(name: &str, work: fn()) -> io::Result<JoinHandle<()>> {
    let builder = std::thread::Builder::new().name(name.into());
    with_blocked(None, || builder.spawn(work))
}

/// `io::stderr` has a lock, which another thread may hold at exit or at a fork.
pub fn write_stderr(bytes: &[u8]) -> io::Result<()> {
    // SAFETY: the descriptor is only written to and never closed. If it is not open, writing fails.
    ManuallyDrop::new(unsafe { File::from_raw_fd(libc::STDERR_FILENO) }).write_all(bytes)
}

pub fn is_standard_stream(file: &File) -> bool {
    file.as_raw_fd() <= libc::STDERR_FILENO
}

pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// A process's hold on a file name, until it ends.
///
/// The file itself is replaced at each checkpoint, so the lock is on its folder, at an offset that
/// stands for the name. That leaves nothing behind, whatever kills the process.
pub struct Claim {
    folder: ManuallyDrop<File>,
    identity: (u64, u64),
}

impl Claim {
    /// `None` if the system or the file system has no such locks.
    pub(super) fn take(path: &Path) -> Result<Option<Self>, Taken> {
        let (Some(name), Some(claim)) = (path.file_name(), path.parent().and_then(Self::open))
        else {
            return Ok(None);
        };
        // A folder takes only shared locks, so two processes can arrive at once. Both step back,
        // each for a time of its own, and try again.
        for _ in 0..4 {
            match claim.lock_alone(name) {
                Ok(true) => return Ok(Some(claim)),
                Ok(false) => std::thread::sleep(std::time::Duration::from_micros(
                    u64::from(std::process::id()) * 53 % 400,
                )),
                Err(_) => return Ok(None),
            }
        }
        Err(Taken)
    }

    /// Keeps clear of the low descriptors, which a host may count on getting.
    fn open(folder: &Path) -> Option<Self> {
        let low = File::open(folder).ok()?;
        let identity = identity(&low)?;
        // SAFETY: `low` is open, and the new descriptor belongs to nothing else.
        let high = unsafe {
            let mut floors = [200, 3].into_iter();
            File::from_raw_fd(floors.find_map(|floor| {
                Some(libc::fcntl(low.as_raw_fd(), libc::F_DUPFD_CLOEXEC, floor))
                    .filter(|&fd| fd >= 0)
            })?)
        };
        Some(Self { folder: ManuallyDrop::new(high), identity })
    }

    #[cfg(target_os = "linux")]
    fn lock_alone(&self, name: &OsStr) -> io::Result<bool> {
        // FNV-1a: every version of the profiler must arrive at the same offset.
        let offset = name.as_bytes().iter().fold(0x811c_9dc5_u32, |hash, &byte| {
            (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
        });
        let request = |command, kind: c_int| {
            // SAFETY: `flock` is plain integers, and `fcntl` gets an open descriptor and a valid one.
            unsafe {
                let mut lock = libc::flock {
                    l_type: kind as _,
                    l_start: (offset >> 1) as _,
                    l_len: 1,
                    ..std::mem::zeroed()
                };
                if libc::fcntl(self.folder.as_raw_fd(), command, &mut lock) == 0 {
                    Ok(c_int::from(lock.l_type))
                } else {
                    Err(io::Error::last_os_error())
                }
            }
        };
        request(libc::F_OFD_SETLK, libc::F_RDLCK)?;
        let alone = request(libc::F_OFD_GETLK, libc::F_WRLCK)? == libc::F_UNLCK;
        if !alone {
            request(libc::F_OFD_SETLK, libc::F_UNLCK)?;
        }
        Ok(alone)
    }

    #[cfg(not(target_os = "linux"))]
    fn lock_alone(&self, _name: &OsStr) -> io::Result<bool> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

fn identity(file: &File) -> Option<(u64, u64)> {
    file.metadata().ok().map(|found| (found.dev(), found.ino()))
}

impl Drop for Claim {
    /// A host may have closed all descriptors, and be using this number for a file of its own.
    fn drop(&mut self) {
        if identity(&self.folder) == Some(self.identity) {
            // SAFETY: the field is not used again.
            unsafe { ManuallyDrop::drop(&mut self.folder) };
        }
    }
}
