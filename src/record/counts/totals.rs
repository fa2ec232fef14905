//! A thread's running totals, which it reads and writes without a lock. `tests/loom` compiles this file
//! too, as part of another crate.

use super::counter::{Counter, fence};
use crate::profile::{Interning, Ropes, STRING_COST, Totals};
use std::sync::atomic::Ordering;

/// A count of events and their bytes.
#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub count: u64,
    pub bytes: u64,
}

impl Amount {
    pub fn since(self, earlier: Self) -> Self {
        Self {
            count: self.count.saturating_sub(earlier.count),
            bytes: self.bytes.saturating_sub(earlier.bytes),
        }
    }
}

/// The totals of each kind of event that is sampled.
#[derive(Clone, Copy)]
pub struct Amounts {
    pub strings: Amount,
    pub rope_nodes: u64,
    pub appends: u64,
    pub conversions: Amount,
}

/// It advances by each sampled kind of event's bytes and [`STRING_COST`]. It is kept as what is left
/// until the slow path is due, so that one subtraction both advances and tests it.
#[derive(Default)]
pub struct Clock {
    left: Counter,
    due: Counter,
}

impl Clock {
    /// What is left after an event that wrote as many `bytes`, as many `times`. Below 0, it is due.
    #[inline(always)]
    pub fn left_after(&self, bytes: u64, times: u64) -> i64 {
        self.left
            .get()
            .wrapping_sub(bytes.wrapping_mul(times))
            .wrapping_sub(STRING_COST.wrapping_mul(times)) as i64
    }

    #[inline(always)]
    pub fn set_left(&self, left: i64) {
        self.left.set(left as u64);
    }

    pub fn is_due(&self) -> bool {
        (self.left.get() as i64) < 0
    }

    pub fn now(&self) -> u64 {
        self.due.get().wrapping_sub(self.left.get())
    }

    pub fn set(&self, now: u64, due: u64) {
        self.left.set(due.wrapping_sub(now));
        self.due.set(due);
    }
}

/// Declares the counters, and that all of them start again in a forked child.
macro_rules! counters {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        #[derive(Default)]
        #[repr(C)]
        pub struct Counts {
            pub clock: Clock,
            $($(#[$doc])* pub $name: Counter,)*
        }

        impl Counts {
            pub fn all(&self) -> impl Iterator<Item = &Counter> {
                [$(&self.$name),*].into_iter()
            }
        }
    };
}

// The fast path's come first, and share a cache line.
counters! {
    strings,
    allocated_bytes,
    empty_requests,
    single_char_requests,
    nul_strings,
    nul_chars,
    appends,
    conversions,
    converted_bytes,
    rope_nodes,
    node_bytes,
    rope_units,
    leaf_copies,
    leaf_units,
    lookups,
    lookup_hits,
    hashed_bytes,
    /// Frees, marks and samples of time. They change a profile and no other counter.
    other_changes,
}

impl Counts {
    /// For the owner only: another thread could read the counters at different moments.
    pub fn amounts(&self) -> Amounts {
        let [strings, nodes, appends, conversions] =
            [&self.strings, &self.rope_nodes, &self.appends, &self.conversions].map(Counter::get);
        let converted = self.converted_bytes.get();
        let not_strings = (strings + nodes + appends + conversions) * STRING_COST + converted;
        let bytes = self.clock.now().saturating_sub(not_strings);
        Amounts {
            strings: Amount { count: strings, bytes },
            rope_nodes: nodes,
            appends,
            conversions: Amount { count: conversions, bytes: converted },
        }
    }

    /// After the string itself is counted. [`totals`](Self::totals) reads in the opposite order, so
    /// it never sees more such strings than NULs or than strings.
    #[inline(always)]
    pub fn count_nuls(&self, nuls: usize, times: u64) {
        self.nul_chars.add_times(nuls, times);
        fence(Ordering::Release);
        self.nul_strings.add_quickly(times);
    }

    /// Those that the histograms do not give. Read them first.
    pub fn totals(&self) -> Totals {
        let nul_strings = self.nul_strings.get();
        fence(Ordering::Acquire);
        crate::row!(Totals {
            nul_strings,
            nul_chars: self.nul_chars.get(),
            empty_requests: self.empty_requests.get(),
            single_char_requests: self.single_char_requests.get(),
            allocated_bytes: self.allocated_bytes.get(),
            rope_nodes: self.rope_nodes.get(),
            conversions: self.conversions.get(),
            converted_bytes: self.converted_bytes.get(),
            ..Totals::default()
        })
    }

    pub fn ropes(&self) -> Ropes {
        crate::row!(Ropes {
            units: self.rope_units.get(),
            node_bytes: self.node_bytes.get(),
            leaf_copies: self.leaf_copies.get(),
            leaf_units: self.leaf_units.get(),
            ..Ropes::default()
        })
    }

    pub fn interning(&self) -> Interning {
        let (hits, hashed_bytes) = (self.lookup_hits.get(), self.hashed_bytes.get());
        crate::row!(Interning {
            lookups: self.lookups.get(),
            hits,
            hashed_bytes,
            ..Interning::default()
        })
    }
}
