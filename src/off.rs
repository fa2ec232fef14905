//! What is left without `profile-strings`: enough to type-check a host, and no code.

use crate::Frame;
use std::marker::PhantomData;

/// Does nothing: the `profile-strings` feature is off.
#[inline(always)]
pub fn start(_engine: &str) -> Handle {
    Handle(())
}

/// Stands in for a thread's profiler. Zero-sized.
#[derive(Clone, Copy, Debug)]
pub struct Handle(());

macro_rules! ignore {
    ($($(#[$doc:meta])* $name:ident($($arg:ident: $type:ty),*);)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(&self, $(_: $type),*) {}
    )*};
}

impl Handle {
    /// The calling thread's handle.
    #[inline(always)]
    pub fn current() -> Self {
        Self(())
    }

    /// Always false: nothing is tracked.
    #[inline(always)]
    pub fn tracks_lifetimes(self) -> bool {
        false
    }

    /// Does nothing, successfully.
    #[inline(always)]
    pub fn release(self) -> bool {
        true
    }

    /// Does nothing, successfully.
    #[inline(always)]
    pub fn claim(self) -> bool {
        true
    }

    for_each_event!(ignore);
}

/// Does nothing.
#[inline(always)]
pub fn fail(_reason: &str) {}

/// Does nothing.
#[inline(always)]
pub fn choose_runtimes(_is_chosen: bool) {}

/// Stands in for a runtime's profiler. Zero-sized.
#[derive(Debug)]
pub struct Runtime(());

impl Runtime {
    /// Does nothing.
    #[inline(always)]
    pub fn open(_engine: &str) -> Self {
        Self(())
    }

    /// Always false: nothing is tracked.
    #[inline(always)]
    pub fn tracks_lifetimes(&self) -> bool {
        false
    }

    for_each_event!(ignore);
}

/// Stands in for the stack that a stack source fills. None is ever made.
#[derive(Debug)]
pub struct Stack<'a>(PhantomData<&'a ()>);

impl Stack<'_> {
    /// Does nothing.
    #[inline(always)]
    pub fn push(&mut self, _frame: Frame<'_>) {}

    /// Does nothing.
    #[inline(always)]
    pub fn push_at(&mut self, _frame: Frame<'_>, _column: u32, _function_column: u32) {}

    /// Does nothing.
    #[inline(always)]
    pub fn push_cached(&mut self, _key: (usize, u32), _describe: impl FnOnce(&mut Self)) {}

    /// Always true.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        true
    }
}
