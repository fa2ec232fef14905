//! What an engine holds to reach its thread's profiler.

use super::threads;
use crate::StringProfiler;

/// A thread's share of the process-wide profile, from [`start`](crate::start). It may be passed to
/// any thread, but records only on its owner.
#[derive(Clone, Copy, Debug)]
pub struct Handle(pub(crate) Option<&'static StringProfiler>);

macro_rules! forward {
    ($($(#[$doc:meta])* $name:ident($($arg:ident: $type:ty),*);)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(self, $($arg: $type),*) {
            if let Some(profiler) = self.0 {
                profiler.$name($($arg),*);
            }
        }
    )*};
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

    /// Whether the settings ask for `record_made`, `record_freed` and their like.
    #[inline(always)]
    pub fn tracks_lifetimes(self) -> bool {
        self.0.is_some_and(StringProfiler::tracks_lifetimes)
    }

    /// Gives up the profiler, so that the thread to which the engine moves can
    /// [`claim`](Self::claim) it. Returns false if the calling thread is not the owner.
    pub fn release(self) -> bool {
        self.0.is_none_or(threads::release)
    }

    /// Makes the calling thread the owner. Returns false if there is one already.
    pub fn claim(self) -> bool {
        self.0.is_none_or(super::process::claim)
    }

    for_each_event!(forward);
}
