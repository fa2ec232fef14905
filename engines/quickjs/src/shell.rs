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
    let status = unsafe { strprof_qjs_main(argv.len() as c_int - 1, argv.as_mut_ptr()) };
    // `std.exit` does not return here, so this status is the shell's own.
    if status != 0 {
        strprof_qjs_failed();
    }
    std::process::exit(status)
}

/// The script is ending before its time.
#[unsafe(no_mangle)]
extern "C" fn strprof_qjs_failed() {
    strprof::finish("an uncaught error");
}
