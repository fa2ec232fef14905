//! The `qjs` program, as a function.

#[cfg(unix)]
mod signals;

use std::ffi::{CString, OsString, c_char, c_int};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

unsafe extern "C" {
    fn strprof_qjs_main(argc: c_int, argv: *mut *mut c_char) -> c_int;
    safe static strprof_qjs_thresholds: [AtomicI32; 3];
}

/// Put into the program's path, which still leads to the same file. A script that runs
/// `os.exePath()` expects `qjs`, and this tells that process to be one.
const AS_QJS: &str = "/././";

static HAS_STARTED: Mutex<bool> = Mutex::new(false);
static HAS_MARKS: AtomicBool = AtomicBool::new(false);

/// A length at which the engine changes its ways.
#[derive(Clone, Copy)]
pub enum Threshold {
    /// A longer left operand makes a rope.
    RopeLeft,
    /// So does a longer right one.
    RopeRight,
    /// A substring of more bytes is a slice.
    Slice,
}

impl Threshold {
    /// The values with which the engine works. It would append in place to a very short slice.
    pub fn range(self) -> std::ops::RangeInclusive<i32> {
        (if matches!(self, Self::Slice) { 16 } else { 0 })..=1 << 29
    }

    /// Changes it, to the nearest value within its [`range`](Self::range). It does nothing once
    /// [`run`] has been called, because the engine reads it without a lock.
    pub fn set(self, value: i32) {
        let value = value.clamp(*self.range().start(), *self.range().end());
        let has_started = HAS_STARTED.lock();
        if has_started.as_deref().is_ok_and(|has_started| *has_started) {
            return;
        }
        strprof_qjs_thresholds[self as usize].store(value, Relaxed);
    }
}

/// Gives scripts User Timing, in which a mark starts a phase. Call it before [`run`].
pub fn add_marks() {
    HAS_MARKS.store(true, Relaxed);
}

/// Whether a script has started this process as its `qjs`.
pub fn is_started_as_qjs() -> bool {
    std::env::args_os().next().is_some_and(|program| {
        Path::new(&program).is_absolute() && program.to_string_lossy().contains(AS_QJS)
    })
}

/// Runs `qjs` with these arguments, and exits as it does. A signal that would end the process first
/// gets the profile dumped.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ! {
    _ = HAS_STARTED.lock().map(|mut has_started| *has_started = true);
    #[cfg(unix)]
    signals::dump_before_dying();
    // They are never freed: workers read them for as long as the process lives.
    let arguments = arguments.into_iter().map(|argument| to_c(argument).into_raw());
    let argv = [strprof_qjs_path().cast_mut()].into_iter().chain(arguments);
    let argv = Vec::leak(argv.chain([std::ptr::null_mut()]).collect());
    // SAFETY: `argv` is as C's `main` takes it: strings, writable after the first, and then a null.
    strprof_qjs_exit(unsafe { strprof_qjs_main(argv.len() as c_int - 1, argv.as_mut_ptr()) })
}

fn to_c(text: OsString) -> CString {
    CString::new(text.into_encoded_bytes()).unwrap_or_default()
}

#[unsafe(no_mangle)]
extern "C" fn strprof_qjs_path() -> *const c_char {
    static PATH: OnceLock<CString> = OnceLock::new();
    let path = PATH.get_or_init(|| {
        let program = std::env::current_exe().unwrap_or_else(|_| "strprof".into());
        let folder = program.parent().unwrap_or(&program).as_os_str();
        to_c(
            [folder, AS_QJS.as_ref(), program.file_name().unwrap_or_default()]
                .join("".as_ref() as &std::ffi::OsStr),
        )
    });
    path.as_ptr()
}

/// Null without [`add_marks`].
#[unsafe(no_mangle)]
extern "C" fn strprof_qjs_marks_source(bytes: &mut usize) -> *const u8 {
    const SOURCE: &str = concat!(include_str!("shell/marks.js"), "\0");
    *bytes = SOURCE.len() - 1;
    if HAS_MARKS.load(Relaxed) { SOURCE.as_ptr() } else { std::ptr::null() }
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
    if status != 0 {
        strprof::fail(&format!("exit status {status}"));
    }
    // SAFETY: `qjs` does the same, from any thread. Rust's `exit` would hang a second caller.
    unsafe { libc::exit(status) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_threshold_never_leaves_its_range() {
        super::Threshold::Slice.set(-1);
        assert_eq!(super::strprof_qjs_thresholds[2].load(super::Relaxed), 16);
    }
}
