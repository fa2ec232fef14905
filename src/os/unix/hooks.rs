//! Being told of exit, of a thread's end and of `fork`.

use crate::os::Hooks;
use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::OnceLock;

static HOOKS: OnceLock<(Hooks, Option<libc::pthread_key_t>)> = OnceLock::new();

fn call(hook: impl FnOnce(&Hooks)) {
    if let Some((hooks, _)) = HOOKS.get() {
        hook(hooks);
    }
}

extern "C" fn at_exit(status: c_int, _: *mut c_void) {
    super::descriptors::note_exit();
    call(|hooks| (hooks.at_exit)(status & 0xff));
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

#[cfg(all(target_os = "linux", target_env = "gnu"))]
unsafe extern "C" {
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), data: *mut c_void) -> c_int;
}

/// Only glibc tells a handler the status.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
unsafe fn on_exit(_: extern "C" fn(c_int, *mut c_void), _: *mut c_void) -> c_int {
    extern "C" fn without_status() {
        at_exit(0, ptr::null_mut());
    }
    // SAFETY: the caller keeps this library loaded.
    unsafe { libc::atexit(without_status) }
}

pub fn install(hooks: Hooks) {
    let mut key = 0;
    let mut library = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: the out-pointers are valid, and `library` is read only if `dladdr` filled it. The
    // handlers stay valid because the library that holds them is pinned against `dlclose`.
    unsafe {
        if libc::dladdr(at_exit as *const c_void, library.as_mut_ptr()) != 0 {
            let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
            // The main program is not found by name, and looking for it would open files.
            let name = library.assume_init().dli_fname;
            if !is_main_program(library.assume_init().dli_fbase)
                && libc::dlopen(name, flags).is_null()
            {
                // The error is not the host's to find.
                libc::dlerror();
            }
        }
        let has_key = libc::pthread_key_create(&mut key, Some(at_thread_exit)) == 0;
        _ = HOOKS.set((hooks, has_key.then_some(key)));
        libc::pthread_atfork(Some(before_fork), Some(in_parent), Some(in_child));
        on_exit(at_exit, ptr::null_mut());
    }
}

#[cfg(target_os = "linux")]
fn is_main_program(base: *mut c_void) -> bool {
    let mut program = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: the address is only looked up, and all zeroes are a valid `Dl_info`.
    unsafe {
        let headers = ptr::without_provenance(libc::getauxval(libc::AT_PHDR) as usize);
        libc::dladdr(headers, program.as_mut_ptr());
        program.assume_init().dli_fbase == base
    }
}

#[cfg(not(target_os = "linux"))]
fn is_main_program(_base: *mut c_void) -> bool {
    false
}
