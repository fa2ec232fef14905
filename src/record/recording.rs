//! What the threads and runtimes of one profile share.

use super::copying::Comparer;
use super::counts::counter::Counter;
use super::gate::Filter;
use super::logs::Logs;
use super::memory::together::Together;
use super::owner::Mode;
use super::parts::Parts;
use super::runtime_log::{RuntimeLog, Strings};
use super::stacks::tree::Tree;
use super::storage::arena::Table;
use super::storage::lock::{Guard, Lock, patiently};
use super::thread_log::ThreadLog;
use super::{Options, StringProfiler};
use crate::fault;
use crate::profile::{Discarded, Profile, Sample};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};

/// What giving a thread a log, or keeping a runtime's figures, may allocate.
pub(crate) const MIN_ROOM: usize = 4 << 20;

/// What the process-wide recording needs of the process.
pub struct Hooks {
    /// The calling thread has begun to record, or has begun again in a forked child.
    pub thread_began: fn(),
    /// It has claimed a profiler that [`start`](crate::start) gave to another.
    pub claimed: fn(&'static StringProfiler),
    /// Has the runtime's alarm raised in a while.
    pub set_alarm: fn(Arc<RuntimeLog>),
}

#[derive(Default)]
pub(super) struct Runtimes {
    /// By their addresses.
    pub open: Table<usize, Arc<RuntimeLog>, { usize::MAX }>,
    /// The figures of those that were.
    pub closed: Parts,
}

/// A kind of call from the wrong thread.
#[derive(Clone, Copy)]
pub enum Call {
    String,
    Concat,
    EmptyRequest,
    SingleCharRequest,
    Other,
}

/// `None` if the lock could not be had.
type Held<'a, T> = Option<Guard<'a, T>>;

pub struct ForkLocks<'a> {
    _held: (Held<'a, ()>, Held<'a, Runtimes>, Held<'a, Comparer>, Held<'a, Tree>),
}

pub struct Recording {
    pub(super) options: Options,
    pub(super) mode: Mode,
    /// `None` for a private profiler.
    pub(super) hooks: Option<Hooks>,
    pub(super) filter: Filter,
    pub(super) logs: Arc<Logs>,
    pub(super) began: SystemTime,
    first_epoch: Instant,
    pub(super) shared: Shared,
}

/// The parts of a [`Recording`] that start empty.
#[derive(Default)]
pub(super) struct Shared {
    /// When this process was forked from the one that began the recording, or 0.
    forked_us: Counter,
    /// No runtime is asked for a sample of time before this.
    pub next_tick_us: Counter,
    pub tree: Lock<Tree>,
    pub comparer: Lock<Comparer>,
    pub runtimes: Lock<Runtimes>,
    /// Held while a log is read, so that a fork leaves none locked.
    pub reading: Lock<()>,
    pub has_stacks: AtomicBool,
    pub has_panicked: AtomicBool,
    /// What the engine has stated of its strings' blocks.
    pub header_bytes: Counter,
    pub align_bytes: Counter,
    pub terminator_bytes: Counter,
    pub together: Together,
    pub used_sample_bytes: AtomicU64,
    /// By [`Call`].
    discarded: [AtomicU64; 5],
    generations: AtomicU64,
}

impl Recording {
    pub(crate) fn new(options: Options, hooks: Option<Hooks>) -> Self {
        let (mode, first_epoch) = (options.mode(), Instant::now());
        let logs = Arc::new(Logs::new(ThreadLog::new(0, first_epoch)));
        let (filter, began) = (Filter::new(mode == Mode::Following), SystemTime::now());
        Self { options, mode, hooks, filter, logs, began, first_epoch, shared: Shared::default() }
    }

    /// Time 0 of this process's profile.
    fn epoch(&self) -> Instant {
        self.first_epoch + Duration::from_micros(self.shared.forked_us.get())
    }

    pub(crate) fn now_us(&self) -> u64 {
        self.now_ns() / 1000
    }

    pub(super) fn now_ns(&self) -> u64 {
        self.epoch().elapsed().as_nanos() as u64
    }

    pub(crate) fn announce_tick(&self, at: Instant) {
        std::sync::atomic::fence(std::sync::atomic::Ordering::Release);
        self.shared.next_tick_us.set(at.duration_since(self.epoch()).as_micros() as u64);
    }

    /// Gives `generation` a number that nothing else has had, if it is 0.
    pub(super) fn number(&self, generation: &Counter) -> u64 {
        if generation.get() == 0 {
            generation.set(self.shared.generations.fetch_add(1, Relaxed) + 1);
        }
        generation.get()
    }

    /// The calling thread's log among `logs`, which are this recording's. It is given one if need be.
    pub(super) fn own_log<'a>(&self, logs: &'a Logs) -> Option<&'a Arc<ThreadLog>> {
        let own = logs.own();
        if own.is_some_and(|log| !log.is_inherited.load(Relaxed)) {
            return own;
        }
        let begin = || {
            let log = own.unwrap_or_else(|| {
                // A fork waits for this lock, so no child finds a log half made.
                let _runtimes = self.shared.runtimes.lock();
                let new = || ThreadLog::new(self.options.sample_bytes, self.epoch());
                logs.find(self.shared.forked_us.get() > 0, ThreadLog::claim, new)
            });
            log.begin(self.epoch(), self.now_us());
            log.grant_permit(self.mode);
            if let Some(hooks) = &self.hooks {
                (hooks.thread_began)();
            }
            log
        };
        fault::guard(|| fault::has_room(MIN_ROOM).then(begin))?
    }

    /// For a thread that ends.
    pub(crate) fn leave(&self) {
        if let Some(log) = self.logs.own() {
            log.leave();
        }
    }

    /// Frees the logs of threads that have ended without a word.
    pub(crate) fn reclaim_logs(&self) {
        self.logs.all().filter(|log| log.take_over()).for_each(|log| log.leave());
    }

    /// Whether any thread of this process has a log.
    pub(crate) fn has_threads(&self) -> bool {
        self.own_logs().any(|log| !log.owner.is_nobody())
    }

    /// Those with counts of this process.
    pub(super) fn own_logs(&self) -> impl Iterator<Item = &ThreadLog> {
        self.logs.all().map(|log| &**log).filter(|log| !log.is_inherited.load(Relaxed))
    }

    /// A number that changes with the profile.
    pub(crate) fn activity(&self) -> u64 {
        let discarded = self.shared.discarded.iter().map(|count| count.load(Relaxed));
        self.own_logs().map(ThreadLog::activity).chain(discarded).fold(0, u64::wrapping_add)
    }

    pub(super) fn discard(&self, call: Call) {
        self.shared.discarded[call as usize].fetch_add(1, Relaxed);
    }

    pub(crate) fn discarded(&self) -> Discarded {
        let [strings, concats, empty_requests, single_char_requests, other] =
            self.shared.discarded.each_ref().map(|count| count.load(Relaxed));
        Discarded { strings, concats, empty_requests, single_char_requests, other }
    }

    pub(super) fn open(&self) -> Arc<RuntimeLog> {
        let runtime = Arc::<RuntimeLog>::default();
        _ = self.shared.runtimes.lock().open.replace(Arc::as_ptr(&runtime).addr(), runtime.clone());
        runtime
    }

    pub(super) fn figures(&self, strings: &Strings) -> Option<(Profile, Vec<Sample>)> {
        let live = strings.live.get().filter(|live| live.is_known());
        let tree = patiently(|| self.shared.tree.try_lock())?;
        let sections = Profile {
            live: live.map(|live| live.figures(&tree)),
            ropes: live.map(|live| live.fates.counts()).unwrap_or_default(),
            duplicates: strings.duplicates.get().map(|duplicates| duplicates.figures(&tree)),
            ..Profile::default()
        };
        drop(tree);
        Some((sections, live.map(|live| live.samples()).unwrap_or_default()))
    }

    /// Keeps a runtime's figures, and forgets its strings and callbacks.
    pub(super) fn close(&self, runtime: &RuntimeLog) {
        let has_strings =
            |strings: &Strings| strings.live.get().is_some() || strings.duplicates.get().is_some();
        let figures =
            runtime.read().filter(|state| has_strings(&state.strings) && fault::has_room(MIN_ROOM));
        let figures = figures.and_then(|state| self.figures(&state.strings));
        let strings = runtime.clear();
        if let Some((sections, samples)) = figures {
            self.shared.runtimes.lock().closed.add(sections, samples);
        }
        if let Some(live) = strings.live.get() {
            live.ids().for_each(|id| self.filter.change(id, -1));
        }
        let peak = strings.peak();
        self.shared.together.close(strings.part, peak);
    }

    /// Takes the locks that a child will need. Each is only ever held for a moment.
    pub(crate) fn lock_for_fork(&self) -> ForkLocks<'_> {
        let Shared { reading, runtimes, comparer, tree, .. } = &self.shared;
        let (reading, runtimes) =
            (patiently(|| reading.try_lock()), patiently(|| runtimes.try_lock()));
        ForkLocks {
            _held: (
                reading,
                runtimes,
                patiently(|| comparer.try_lock()),
                patiently(|| tree.try_lock()),
            ),
        }
    }

    /// Leaves all figures so far to the parent. It neither allocates nor waits.
    pub(crate) fn become_child(&self) {
        let shared = &self.shared;
        shared.next_tick_us.set(0);
        shared.forked_us.set((self.first_epoch.elapsed().as_micros() as u64).max(1));
        for log in self.logs.all() {
            log.permit.revoke();
            log.is_inherited.store(true, Relaxed);
        }
        shared.together.clear();
        shared.discarded.iter().for_each(|count| count.store(0, Relaxed));
        if let Some(mut runtimes) = shared.runtimes.try_lock() {
            runtimes.open.values().for_each(|runtime| runtime.become_child());
            std::mem::forget(std::mem::take(&mut runtimes.closed));
        }
    }
}
