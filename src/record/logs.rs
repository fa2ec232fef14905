//! The logs of one recording. Each thread that records has one, and leaves it to a later thread
//! when it ends, so threads that come and go add counts and no memory.

use super::thread_log::ThreadLog;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, OnceLock};
use thread_local::ThreadLocal;

/// A thread's slot can be handed on while the thread is still running its destructors, and
/// recording in them. A slot thus holds a chain of logs.
struct Link {
    log: Arc<ThreadLog>,
    next: OnceLock<Box<Link>>,
}

impl Link {
    fn chain(&self) -> impl Iterator<Item = &Arc<ThreadLog>> {
        std::iter::successors(Some(self), |link| link.next.get().map(|next| &**next))
            .map(|link| &link.log)
    }
}

pub struct Logs {
    slots: ThreadLocal<Link>,
    /// No thread ever records in this one.
    unused: ThreadLog,
}

impl Logs {
    pub fn new(unused: ThreadLog) -> Self {
        Self { slots: ThreadLocal::new(), unused }
    }

    /// It takes no lock, so a fork handler may call it.
    pub fn all(&self) -> impl Iterator<Item = &Arc<ThreadLog>> {
        self.slots.iter().flat_map(Link::chain)
    }

    /// The calling thread's, if it has one.
    pub fn own(&self) -> Option<&Arc<ThreadLog>> {
        let in_own_slot = self.slots.get().into_iter().flat_map(Link::chain);
        in_own_slot.chain(self.all()).find(|log| log.owner.is_caller())
    }

    /// The first log that `claim` succeeds on, which may be a `new` one.
    pub fn find(
        &self,
        is_forked: bool,
        claim: impl Fn(&ThreadLog) -> bool,
        new: impl Fn() -> ThreadLog,
    ) -> &Arc<ThreadLog> {
        let new_link = || Link { log: Arc::new(new()), next: OnceLock::new() };
        // Finding a slot takes a lock that a fork may have left held, and panics late in a thread's
        // destructors. Any other slot's chain serves as well.
        let first = self.slots.iter().next();
        let own_slot = || crate::fault::contain(|| self.slots.get_or(new_link));
        let slot = first.filter(|_| is_forked).or_else(own_slot).or(first);
        let mut link = slot.unwrap_or_else(|| self.slots.get_or(new_link));
        while !claim(&link.log) {
            link = link.next.get_or_init(|| Box::new(new_link()));
        }
        &link.log
    }
}

/// The log that a profiler last recorded in. Nearly always, that is the right one for the next event.
pub struct LastLog {
    logs: Arc<Logs>,
    last: AtomicPtr<ThreadLog>,
}

impl LastLog {
    pub fn new(logs: Arc<Logs>) -> Self {
        Self { last: std::ptr::from_ref(&logs.unused).cast_mut().into(), logs }
    }

    #[allow(unsafe_code)]
    #[inline(always)]
    pub fn get(&self) -> &ThreadLog {
        // SAFETY: it points into `logs`, which never moves or drops a log while it lives.
        unsafe { &*self.last.load(Ordering::Acquire) }
    }

    /// Changes to the log that `choose` picks. With none, the next event takes the slow path.
    pub fn choose(
        &self,
        choose: impl for<'a> FnOnce(&'a Logs) -> Option<&'a Arc<ThreadLog>>,
    ) -> Option<&Arc<ThreadLog>> {
        let chosen = choose(&self.logs);
        let log = chosen.map_or(&self.logs.unused, |log| log);
        self.last.store(std::ptr::from_ref(log).cast_mut(), Ordering::Release);
        chosen
    }
}
