//! One isolate's recording, from its first sample to its end.

use crate::clock::{self, Clock};
use crate::peaks::Peaks;
use crate::places::{Places, Stack};
use crate::snapshot;
use crate::strings::{Sample, Sampler, only_flattens_natively};
use crate::v8::{Events, Handle, Isolate, Object, Observers, Shape, Walker};
use crate::watcher::{self, Watch, stop_if_ending};
use hashbrown::HashMap;
use std::cell::RefCell;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use strprof::profile::Site;
use strprof::{Options, StringProfiler};

/// For when V8 asks before the session is there.
const IDLE_GAP: usize = 1024;
/// The library tells ids apart most quickly if they are spaced like addresses.
const ID_STEP: usize = 16;

thread_local! {
    /// It is ended with its isolate. By the time that the thread ends, it could not be.
    static SESSION: RefCell<Option<ManuallyDrop<Session>>> = const { RefCell::new(None) };
}

struct Followed {
    handle: Handle,
    is_node: bool,
    /// The bytes that it stands for.
    bytes: u64,
    /// Kept only for heap snapshots.
    line: Option<Box<Site>>,
}

impl Followed {
    fn is_rope(&self) -> bool {
        matches!(self.handle.get().shape(), Some(Shape::Rope(..)))
    }
}

pub struct Session {
    isolate: Isolate,
    profiler: &'static StringProfiler,
    places: Places,
    /// For old or large objects, and for young ones.
    samplers: [Sampler; 2],
    /// Whether the last sample may be a rope's node, whose sides are lost once it is flattened.
    may_be_node: bool,
    unread: Vec<Sample>,
    followed: HashMap<usize, Followed>,
    /// The bytes that those stand for.
    level: u64,
    /// The variables of modules' top levels, which V8 lets go as soon as the program has ended.
    modules: HashMap<usize, Handle>,
    last_id: usize,
    peaks: Peaks,
    /// Where heap snapshots are sent, if they are wanted.
    snapshots: Option<PathBuf>,
    walker: Walker,
    clock: Option<Clock>,
    watch: Watch,
    observers: Option<Observers>,
}

/// Does nothing if there is no session, or if it is in use or has panicked.
fn with<T>(work: impl FnOnce(&mut Session) -> T) -> Option<T> {
    SESSION.with(|session| {
        let mut session = session.try_borrow_mut().ok()?;
        let session = session.as_deref_mut()?;
        session.set_in_addon(true);
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(session)));
        session.set_in_addon(false);
        result.ok()
    })
}

pub fn has_begun() -> bool {
    SESSION.with_borrow(Option::is_some)
}

impl Session {
    pub fn begin(
        isolate: Isolate,
        walker: Walker,
        places: Places,
        profiler: &'static StringProfiler,
        options: &Options,
    ) {
        profiler.set_layout(Object::LAYOUT.0, Object::LAYOUT.1);
        profiler.set_heap_meter(move || isolate.heap_bytes());
        profiler.record_collected();
        if options.time {
            // Node's own start-up is a part of the run that no cure saves.
            Stack::default().charge(|| profiler.record_time(clock::cpu_us(), false));
        }
        let watch = Watch::new(isolate, pass_on);
        let snapshots = snapshot::destination();
        if snapshots.is_some() {
            isolate.prepare_for_snapshots();
        }
        let session = Self {
            isolate,
            profiler,
            places,
            samplers: [false, true].map(|is_young| Sampler::new(options.sample_bytes, is_young)),
            may_be_node: false,
            unread: Vec::new(),
            followed: HashMap::new(),
            level: 0,
            modules: HashMap::new(),
            last_id: 0,
            peaks: Peaks::new(snapshots.is_some()),
            snapshots,
            clock: options.time.then(|| Clock::start(walker.clone(), watch.0.clone())).flatten(),
            walker,
            watch,
            observers: None,
        };
        SESSION.set(Some(ManuallyDrop::new(session)));
        let observers = isolate.observe::<Self>();
        with(|session| session.observers = Some(observers));
        isolate.at_exit(at_exit);
    }

    /// By now they have been written. Nothing may allocate on V8's heap meanwhile.
    fn read_samples(&mut self, from: usize) {
        self.profiler.record_gap(self.samplers[0].mean_gap().max(self.samplers[1].mean_gap()));
        for mut sample in self.unread.split_off(from) {
            let id = sample.id;
            let Some(followed) = self.followed.get_mut(&id) else {
                sample.record_draft(self.profiler);
                continue;
            };
            let object = followed.handle.get();
            if sample.may_be_unfinished(object) {
                self.unread.push(sample);
                continue;
            }
            followed.is_node = followed.is_rope();
            if !sample.record(object, self.profiler) {
                self.level -= followed.bytes;
                self.followed.remove(&id);
            }
        }
    }

    fn read_ticks(&mut self) {
        let Self { clock: Some(clock), places, profiler, .. } = self else { return };
        clock.take(|tick| {
            let stack = match tick.is_in_collection {
                true => places.named(Site::COLLECTOR),
                false => places.resolve(tick.stack.iter().copied()),
            };
            let is_copying =
                tick.is_in_memmove || (tick.is_native && only_flattens_natively(&stack));
            stack.charge(|| profiler.record_time(tick.microseconds, is_copying));
        });
    }

    fn set_collecting(&self, is_collecting: bool) {
        if let Some(clock) = &self.clock {
            clock.set_collecting(is_collecting);
        }
    }

    fn set_in_addon(&self, is_in_addon: bool) {
        if let Some(clock) = &self.clock {
            clock.set_in_addon(is_in_addon);
        }
    }

    /// Of a rope that has been flattened, the collector keeps only the text, and points us to that.
    fn drop_replaced_nodes(&mut self) {
        let replaced = self.followed.extract_if(|_, it| it.is_node && !it.is_rope());
        for (id, followed) in replaced {
            self.level -= followed.bytes;
            self.profiler.record_freed(id);
        }
    }
}

impl Events for Session {
    fn allocating(object: Object, size: usize, is_young: bool) {
        with(|session| {
            // A node is complete at once. A flat string may still be being filled.
            if std::mem::take(&mut session.may_be_node)
                && let Some(last) =
                    session.unread.last().and_then(|last| session.followed.get(&last.id))
                && last.is_rope()
            {
                session.read_samples(session.unread.len() - 1);
            }
            let Some(times) = session.samplers[usize::from(is_young)].weigh(size) else { return };
            let Self { isolate, modules, last_id, .. } = session;
            let mut follow = |object| {
                *last_id += ID_STEP;
                (*last_id, isolate.follow::<Self>(object, *last_id))
            };
            let stack = session.places.here(|variables| modules.extend([follow(variables)]));
            let ((id, handle), bytes) = (follow(object), size as u64 * times);
            let line = session.snapshots.as_ref().and_then(|_| stack.line()).map(Box::new);
            session.followed.insert(id, Followed { handle, is_node: false, bytes, line });
            session.level += bytes;
            if session.peaks.sampled(session.level) {
                session.isolate.interrupt(look_at_peak);
            }
            session.unread.push(Sample { id, size, times, stack, draft: None });
            session.may_be_node = is_young && size == Object::NODE_BYTES;
            session.watch.0.store(true, Relaxed);
        });
    }

    fn next_gap(is_young: bool) -> usize {
        let gap = |session: &mut Session| {
            session.samplers[usize::from(is_young)].next_gap(session.may_be_node && is_young)
        };
        with(gap).unwrap_or(IDLE_GAP)
    }

    fn before_collection() {
        with(|session| {
            session.set_collecting(true);
            session.read_ticks();
            session.read_samples(0);
        });
    }

    fn died(id: usize) {
        with(|session| match session.followed.remove(&id) {
            Some(followed) => {
                session.level -= followed.bytes;
                session.profiler.record_freed(id);
            }
            None => _ = session.modules.remove(&id),
        });
    }

    fn after_collection(is_full: bool) {
        with(|session| {
            if is_full {
                session.places.forget();
                session.drop_replaced_nodes();
                session.profiler.record_collected();
            }
            if session.peaks.collected(session.level, session.isolate.heap_bytes() as u64, is_full)
            {
                session.isolate.interrupt(look_at_peak);
            }
            session.set_collecting(false);
        });
    }
}

extern "C" fn pass_on(_: *mut c_void) {
    stop_if_ending(finish);
    watcher::catch_endings();
    with(|session| (session.read_ticks(), session.read_samples(0)));
}

/// Node calls this at `process.exit`. It does so too before `process.execve` in some versions, and when the script sends its own
/// process a signal that it does not handle, as `signal-exit` does after cleaning up. Those skip our dump at
/// exit, but may not end the process at all.
extern "C" fn at_exit(_: *mut c_void) {
    let may_go_on = |session: &mut Session| {
        let stack = session.places.here(|_| {});
        let caller = stack.places().find(|place| place.script.is_some());
        caller.is_some_and(|caller| ["kill", "execve"].contains(&&*caller.function))
    };
    if with(may_go_on) != Some(true) {
        return end(std::ptr::null_mut());
    }
    save();
    watcher::set_saved(true);
    with(|session| session.isolate.interrupt(carry_on));
}

/// Saves the profile as if the program had ended, and goes on recording.
pub fn save() {
    stop_if_ending(finish);
    paused(|isolate| {
        take_stock(isolate);
        strprof::dump();
    });
}

/// The process has gone on, and Node has forgotten [`at_exit`].
extern "C" fn carry_on(_: *mut c_void) {
    watcher::set_saved(false);
    with(|session| session.isolate.at_exit(at_exit));
}

pub extern "C" fn end(_: *mut c_void) {
    stop_if_ending(finish);
    finish();
}

/// Runs `work` with the clock stopped, so that it is not the program's time.
fn paused(work: impl FnOnce(Isolate)) {
    let stop = |session: &mut Session| {
        session.read_ticks();
        (session.isolate, session.clock.take().is_some())
    };
    let Some((isolate, had_clock)) = with(stop) else { return };
    work(isolate);
    with(|session| {
        session.clock = had_clock
            .then(|| Clock::start(session.walker.clone(), session.watch.0.clone()))
            .flatten();
    });
}

extern "C" fn look_at_peak(_: *mut c_void) {
    if with(|session| session.peaks.is_due()) == Some(true) {
        paused(|isolate| {
            isolate.collect();
            if with(|session| session.peaks.has_looked(session.level)) == Some(true) {
                send_snapshot(isolate, false);
            }
        });
    }
}

/// The session is not borrowed while V8 takes it, because it has to hear of the collections.
fn send_snapshot(isolate: Isolate, is_last: bool) {
    let Some(folder) = with(|session| session.snapshots.clone()).flatten() else { return };
    _ = snapshot::send(isolate, &folder, is_last, |id_of| {
        let sample = |followed: &Followed| Some((id_of(&followed.handle), *followed.line.clone()?));
        with(|session| session.followed.values().filter_map(sample).collect()).unwrap_or_default()
    });
}

/// What is held at the end is what survives one more collection.
fn take_stock(isolate: Isolate) {
    let hold = |session: &mut Session| {
        Vec::from_iter(session.modules.values().map(|it| isolate.hold(it.get())))
    };
    let _modules = with(hold);
    // Some strings need two readings, and the collection makes the second.
    with(|session| session.read_samples(0));
    isolate.collect();
    send_snapshot(isolate, true);
}

/// The program is over.
fn finish() {
    paused(|isolate| {
        take_stock(isolate);
        if let Some(session) = SESSION.take().map(ManuallyDrop::into_inner) {
            session.profiler.record_script_end();
        }
    });
}
