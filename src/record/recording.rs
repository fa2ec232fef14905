//! What the threads and runtimes of one profile share.

use super::Options;
use super::counts::counter::Counter;
use super::parts::Parts;
use super::runtime_log::RuntimeLog;
use super::stacks::tree::Tree;
use super::storage::arena::Table;
use super::storage::lock::{Guard, Lock, patiently};
use super::thread_log::ThreadLog;
use crate::fault;
use crate::profile::{Profile, Sample};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Instant, SystemTime};

/// The long strings that one runtime remembers, and so the accumulators that can take turns. Very
/// many runtimes share a larger number, down to a few each.
const REMEMBERED: std::ops::RangeInclusive<usize> = 8..=256;
const REMEMBERED_IN_ALL: usize = 16_384;

/// What the process-wide recording needs of the process.
pub struct Hooks {
    /// Gives the calling thread a current log.
    pub attach: fn(),
    /// A forked child's first event has come to a log that is its parent's.
    pub wake: fn(&ThreadLog),
    /// Has the runtime's alarm raised in a while.
    pub set_alarm: fn(Arc<RuntimeLog>),
}

/// The runtimes that are open, by their addresses, and the figures of those that were.
type Runtimes = (Table<usize, Arc<RuntimeLog>, { usize::MAX }>, Parts);

/// `None` if the lock could not be had.
type Held<'a, T> = Option<Guard<'a, T>>;

pub struct ForkLocks<'a> {
    _held: (Held<'a, ()>, Held<'a, Runtimes>, Held<'a, Tree>),
}

pub struct Recording {
    pub(super) options: Options,
    /// `None` for a private profiler.
    pub(super) hooks: Option<Hooks>,
    epoch: Instant,
    pub(super) began: SystemTime,
    pub(super) tree: Lock<Tree>,
    pub(super) has_stacks: AtomicBool,
    pub(super) has_panicked: AtomicBool,
    /// How many forks led to this process.
    pub(super) forks: Counter,
    /// A string's header, the allocator's alignment, and a string's terminator.
    pub(super) layout: [Counter; 3],
    /// Held while a log is read, so that a fork leaves none locked.
    pub(super) reading: Lock<()>,
    /// Kept only while lifetimes are tracked.
    pub(super) runtimes: Lock<Runtimes>,
    pub(super) open_runtimes: AtomicUsize,
    /// What all runtimes hold together, and the most that they have.
    pub(super) together_bytes: [AtomicU64; 2],
    frame_generations: AtomicU64,
}

impl Recording {
    pub(crate) fn new(options: Options, hooks: Option<Hooks>) -> Self {
        let (tree, has_stacks, forks, layout, reading, runtimes) = Default::default();
        let (has_panicked, open_runtimes, together_bytes, frame_generations) = Default::default();
        Self {
            options,
            hooks,
            epoch: Instant::now(),
            began: SystemTime::now(),
            tree,
            has_stacks,
            has_panicked,
            forks,
            layout,
            reading,
            runtimes,
            open_runtimes,
            together_bytes,
            frame_generations,
        }
    }

    pub(crate) fn now_us(&self) -> u64 {
        self.epoch.elapsed().as_micros() as u64
    }

    pub(super) fn remembered(&self) -> usize {
        let share = REMEMBERED_IN_ALL / self.open_runtimes.load(Relaxed).max(1);
        share.clamp(*REMEMBERED.start(), *REMEMBERED.end())
    }

    /// Never 0, and never the same twice: a thread caches the frames of many runtimes.
    pub(super) fn new_frame_generation(&self) -> u64 {
        self.frame_generations.fetch_add(1, Relaxed) + 1
    }

    /// A runtime that held `before` now holds `after`.
    #[cold]
    pub(super) fn publish(&self, before: u64, after: u64) {
        let [level, peak] = &self.together_bytes;
        let change = after.wrapping_sub(before);
        peak.fetch_max(level.fetch_add(change, Relaxed).wrapping_add(change), Relaxed);
    }

    pub(super) fn read_runtime(&self, runtime: &RuntimeLog) -> Option<(Profile, Vec<Sample>)> {
        let _reading = patiently(|| self.reading.try_lock());
        let followed = runtime.read(self.forks.get())?;
        let (live, tree) = (followed.live.get(), patiently(|| self.tree.try_lock())?);
        let sections = Profile {
            live: live.map(|live| live.figures(&tree)),
            ropes: live.map(|live| live.rope_fates()).unwrap_or_default(),
            duplicates: followed.duplicates.get().map(|duplicates| duplicates.figures(&tree)),
            ..Profile::default()
        };
        drop(tree);
        Some((sections, live.map(|live| live.samples()).unwrap_or_default()))
    }

    /// Keeps a runtime's figures, and forgets its strings and callbacks.
    pub(super) fn close(&self, runtime: &Arc<RuntimeLog>) {
        const MIN_ROOM: usize = 4 << 20;
        let key = Arc::as_ptr(runtime).addr();
        let is_followed = self.runtimes.lock().0.contains_key(&key) && fault::has_room(MIN_ROOM);
        let figures = is_followed.then(|| self.read_runtime(runtime)).flatten();
        let (open, closed) = &mut *self.runtimes.lock();
        open.remove(&key);
        if let Some((sections, samples)) = figures {
            closed.add(sections, samples);
        }
        self.publish(runtime.clear(self.forks.get()), 0);
    }

    /// Takes the locks that a child will need. Each is only ever held for a moment.
    pub(crate) fn lock_for_fork(&self) -> ForkLocks<'_> {
        let reading = patiently(|| self.reading.try_lock());
        let runtimes = patiently(|| self.runtimes.try_lock());
        ForkLocks { _held: (reading, runtimes, patiently(|| self.tree.try_lock())) }
    }

    /// Leaves all runtimes' figures to the parent. Another thread may have been changing one, so a
    /// runtime counts again only once it is used.
    pub(crate) fn become_child(&self) {
        self.forks.increment();
        self.together_bytes.iter().for_each(|bytes| bytes.store(0, Relaxed));
        if let Some(mut runtimes) = self.runtimes.try_lock() {
            std::mem::forget(std::mem::take(&mut *runtimes));
        }
    }
}
