//! What a host can test by itself, so that most events cost it no call.

use crate::profile::STRING_COST;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicPtr, AtomicU8};

/// One runtime's. C has the same fields: see `strprof_gate`.
#[derive(Default)]
#[repr(C)]
pub struct Gate {
    /// What is left until the next event is chosen. It stays below 0 if every event is.
    pub left: AtomicI64,
    /// For a host in C: the [`Filter`].
    pub followed: AtomicPtr<AtomicU8>,
    /// Raised by another thread, to ask for a sample of time.
    pub time_is_due: AtomicBool,
}

impl Gate {
    /// Counts down by an event of this length, unless that chooses it. A host that has counted down
    /// itself calls only when it is below 0, so no event is counted twice.
    #[inline(always)]
    pub fn skips(&self, length: usize) -> bool {
        let left = self.left.load(Relaxed).wrapping_sub_unsigned(length as u64 + STRING_COST);
        if left >= 0 {
            self.left.store(left, Relaxed);
        }
        left >= 0
    }
}

/// A gate of the library's own, or one in the host's memory, which the host reaches more quickly.
pub struct GateRef {
    own: Arc<Gate>,
    current: AtomicPtr<Gate>,
}

impl Default for GateRef {
    fn default() -> Self {
        let own = Arc::new(Gate { left: (-1).into(), ..Gate::default() });
        Self { current: Arc::as_ptr(&own).cast_mut().into(), own }
    }
}

impl GateRef {
    #[allow(unsafe_code)]
    #[inline(always)]
    pub fn get(&self) -> &Gate {
        // SAFETY: it points to `own`, which is never replaced, or to a gate that lives for ever as far
        // as Rust knows. The C call that lends one states how long it really must.
        unsafe { &*self.current.load(Acquire) }
    }

    /// Goes on in the host's gate, or else in the library's own.
    pub fn move_to(&self, lent: Option<&'static Gate>) {
        let (old, new) = (self.get(), lent.unwrap_or(&self.own));
        new.left.store(old.left.load(Relaxed), Relaxed);
        new.time_is_due.store(old.time_is_due.load(Relaxed), Relaxed);
        self.current.store(std::ptr::from_ref(new).cast_mut(), Release);
    }
}

/// Blocks that are less than 16 MiB apart have different bytes.
pub const FILTER_BYTES: usize = 1 << 20;

/// Tells by one byte that a block is not followed, so that its free need not be reported. Ids share
/// bytes, so each byte counts its blocks. One that has reached its highest value keeps it.
pub struct Filter(Box<[AtomicU8; FILTER_BYTES]>);

impl Filter {
    pub fn new(follows_all: bool) -> Self {
        let filter = Self(bytemuck::zeroed_box());
        filter.0.iter().filter(|_| follows_all).for_each(|byte| byte.store(u8::MAX, Relaxed));
        filter
    }

    /// `strprof_is_followed` in C does the same.
    #[inline(always)]
    fn byte(&self, id: usize) -> &AtomicU8 {
        &self.0[(id >> 4) % FILTER_BYTES]
    }

    #[inline(always)]
    pub fn may_hold(&self, id: usize) -> bool {
        self.byte(id).load(Relaxed) != 0
    }

    /// Counts a block in, or with -1 out.
    #[inline(always)]
    pub fn change(&self, id: usize, by: i8) {
        _ = self.byte(id).try_update(Relaxed, Relaxed, |count| {
            (count < u8::MAX).then(|| count.saturating_add_signed(by))
        });
    }

    #[cfg(feature = "capi")]
    pub fn as_ptr(&self) -> *mut AtomicU8 {
        self.0.as_ptr().cast_mut()
    }
}
