//! QuickJS-ng with strprof's hooks in.
//!
//! A program that uses `rquickjs` 0.15 and calls [`start`] gets this engine in place of the plain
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

/// Starts profiling, and checks that the engine which was linked has the hooks.
///
/// The handle is the calling thread's, for `mark`, `pause` and `resume`.
pub fn start() -> Result<strprof::Handle, PlainEngine> {
    // Which engine the linker picks rests on link order, so it is tried out.
    // SAFETY: the runtime is used for nothing, and freed once.
    check(|| unsafe {
        let runtime = rquickjs_sys::JS_NewRuntime();
        if !runtime.is_null() {
            rquickjs_sys::JS_FreeRuntime(runtime);
        }
    })
}

/// A hooked engine starts the profiler itself, unless the settings switch it off.
fn check(make_runtime: impl FnOnce()) -> Result<strprof::Handle, PlainEngine> {
    let recorded = strprof::measure(make_runtime).totals.strings > 0;
    if recorded || !strprof::is_enabled() {
        Ok(strprof::start("quickjs-ng"))
    } else {
        Err(PlainEngine)
    }
}

/// The program was linked with an engine that has no hooks.
pub struct PlainEngine;

impl fmt::Display for PlainEngine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            "strprof: the plain QuickJS was linked, so nothing can be profiled. Make \
             strprof-quickjs a dependency of the crate that is linked last (the binary or the \
             cdylib), use rquickjs 0.15, and link no other copy of QuickJS",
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
    fn an_engine_that_records_nothing_is_refused() {
        assert!(super::check(|| {}).unwrap_err().to_string().contains("plain QuickJS"));
    }
}
