//! What an engine holds to reach its profiler.

use super::{process, threads};
use crate::StringProfiler;

/// A thread's share of the process-wide profile, from [`start`](crate::start). It may be passed to
/// any thread, but records only on its owner.
#[derive(Clone, Copy, Debug)]
pub struct Handle(pub(crate) Option<&'static StringProfiler>);

/// One runtime's share of the process-wide profile. It records on whichever thread runs it, and
/// keeps its callbacks, findings, live bytes and duplicates when it moves. Drop it after the
/// runtime's last free.
///
/// ```no_run
/// use strprof::{Runtime, Text};
///
/// let runtime = Runtime::open("my-engine 1.2");
/// std::thread::spawn(move || strprof::record_string!(runtime, Text::Utf8("anywhere")));
/// ```
#[derive(Debug)]
pub struct Runtime(Option<StringProfiler>);

macro_rules! forward {
    ($($(#[$doc:meta])* $name:ident($($arg:ident: $type:ty),*);)*) => {
        /// Whether every block is followed. If not, a host may skip `record_rope` and `record_lookup`.
        #[inline(always)]
        pub fn tracks_lifetimes(&self) -> bool {
            self.0.as_ref().is_some_and(|profiler| profiler.tracks_lifetimes())
        }

        $(
            $(#[$doc])*
            #[inline(always)]
            pub fn $name(&self, $($arg: $type),*) {
                if let Some(profiler) = &self.0 {
                    profiler.$name($($arg),*);
                }
            }
        )*
    };
}

impl Handle {
    /// The calling thread's handle. If it never called `start`, calls through the handle are
    /// counted as from the wrong thread.
    #[inline(always)]
    pub fn current() -> Self {
        Self(threads::current())
    }

    /// The profiler, unless profiling is switched off.
    pub fn profiler(self) -> Option<&'static StringProfiler> {
        self.0
    }

    /// Gives up the profiler, so that the thread to which the engine moves can
    /// [`claim`](Self::claim) it. Returns false if the calling thread is not the owner.
    pub fn release(self) -> bool {
        self.0.is_none_or(StringProfiler::release)
    }

    /// Makes the calling thread the owner. Returns false if there is one already.
    pub fn claim(self) -> bool {
        self.0.is_none_or(|profiler| profiler.is_lasting() && profiler.claim())
    }

    for_each_event!(forward);
}

impl Runtime {
    /// Calls [`start`](crate::start), and adds a runtime to the profile.
    pub fn open(engine: &str) -> Self {
        Self(process::open_runtime(engine))
    }

    for_each_event!(forward);
}
