//! A seccomp filter may kill the process for a system call that its author did not foresee.

use std::sync::OnceLock;

fn has_filter() -> bool {
    #[cfg(target_os = "linux")]
    // SAFETY: the call only reads a flag.
    return unsafe { libc::prctl(libc::PR_GET_SECCOMP) > 0 };
    #[cfg(not(target_os = "linux"))]
    false
}

/// Whether there was a filter when this was first called, which is when the library is loaded.
pub fn was_inherited() -> bool {
    static WAS_INHERITED: OnceLock<bool> = OnceLock::new();
    *WAS_INHERITED.get_or_init(has_filter)
}

/// Whether the process would survive the system calls of `unusual`, which must be the same function
/// each time and safe after `fork`.
///
/// A filter that the host gave itself is taken to forbid them. One that it inherited is mostly a
/// container's, which allows them, so a child process tries them out.
pub fn allows(unusual: fn()) -> bool {
    static SURVIVED: OnceLock<bool> = OnceLock::new();
    if was_inherited() { *SURVIVED.get_or_init(|| child_survives(unusual)) } else { !has_filter() }
}

#[cfg(target_os = "linux")]
fn child_survives(unusual: fn()) -> bool {
    let mut status = -1;
    // SAFETY: the child has its own copy of memory, and only makes system calls. Without flags it runs
    // no fork handler and sends no signal, so the host does not learn of it.
    super::without_signals(|| unsafe {
        match libc::syscall(libc::SYS_clone, 0, 0, 0, 0, 0) {
            0 => {
                libc::prctl(libc::PR_SET_DUMPABLE, 0);
                unusual();
                libc::_exit(0)
            }
            child => {
                child > 0 && libc::waitpid(child as libc::pid_t, &mut status, libc::__WCLONE) > 0
            }
        }
    }) && status == 0
}

#[cfg(not(target_os = "linux"))]
fn child_survives(_unusual: fn()) -> bool {
    true
}
