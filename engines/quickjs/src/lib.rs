//! QuickJS-ng with strprof's hooks in.
//!
//! A program that uses `rquickjs` 0.12 to 0.15 and calls [`start`] gets this engine in place of the plain
//! one. Every runtime is then profiled, on any thread, and the report is printed at exit.
//!
//! ```no_run
//! strprof_quickjs::start()?;
//! # Ok::<(), strprof_quickjs::PlainEngine>(())
//! ```

#[cfg(feature = "shell")]
pub mod shell;

pub use strprof;

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static HAS_ANSWERED: AtomicBool = AtomicBool::new(false);

/// Starts profiling, and checks that the engine which was linked has the hooks.
///
/// The handle is the calling thread's, for `mark`, `pause` and `resume`.
pub fn start() -> Result<strprof::Handle, PlainEngine> {
    // SAFETY: it only returns a constant.
    check(|| _ = unsafe { rquickjs_sys::JS_GetVersion() })
}

/// Only the engine with the hooks calls this, when it is asked for its version.
#[unsafe(no_mangle)]
extern "C" fn strprof_quickjs_answer() {
    HAS_ANSWERED.store(true, Relaxed);
}

fn check(ask_engine: impl FnOnce()) -> Result<strprof::Handle, PlainEngine> {
    ask_engine();
    // The first runtime gives the engine's name and version.
    HAS_ANSWERED.load(Relaxed).then(|| strprof::start("")).ok_or(PlainEngine)
}

/// The program was linked with an engine that has no hooks.
pub struct PlainEngine;

impl fmt::Display for PlainEngine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            "strprof: the plain QuickJS was linked, so nothing can be profiled. Make \
             strprof-quickjs a dependency of the crate that is linked last (the binary or the \
             cdylib), and link no other copy of QuickJS",
        )
    }
}

/// The message too, since `main` and `unwrap` show errors this way.
impl fmt::Debug for PlainEngine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for PlainEngine {}

#[cfg(test)]
mod tests {
    #[test]
    fn an_engine_that_does_not_answer_is_refused() {
        assert!(super::check(|| {}).unwrap_err().to_string().contains("plain QuickJS"));
    }
}
