//! The `qjs` program, as a function.

#[cfg(unix)]
mod signals;

use std::ffi::{CString, OsString, c_char, c_int};

unsafe extern "C" {
    fn strprof_qjs_main(argc: c_int, argv: *mut *mut c_char) -> c_int;
}

/// Runs `qjs` with these arguments, the first being the program's name, and exits as it does.
/// A signal that would end the process first gets the profile dumped.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ! {
    #[cfg(unix)]
    signals::dump_before_dying();
    // They are never freed: workers read them for as long as the process lives.
    let to_c = |argument: OsString| {
        CString::new(argument.into_encoded_bytes()).unwrap_or_default().into_raw()
    };
    let argv = Vec::leak(arguments.into_iter().map(to_c).chain([std::ptr::null_mut()]).collect());
    // SAFETY: `argv` is as C's `main` takes it: writable strings, and a null after the last.
    strprof_qjs_exit(unsafe { strprof_qjs_main(argv.len() as c_int - 1, argv.as_mut_ptr()) })
}

/// The shell's C code calls this in place of `exit`. Any status but 0 means that the script failed.
#[unsafe(no_mangle)]
extern "C" fn strprof_qjs_exit(status: c_int) -> ! {
    if status != 0 {
        strprof::finish("an uncaught error");
    }
    strprof_qjs_exit_as_asked(status)
}

/// For `std.exit`, which ends a whole run whatever its status.
#[unsafe(no_mangle)]
extern "C" fn strprof_qjs_exit_as_asked(status: c_int) -> ! {
    // SAFETY: `qjs` does the same, from any thread. Rust's `exit` would hang a second caller.
    unsafe { libc::exit(status) }
}
