//! One thread's V8: its allocations, its collections and its end.

use super::object::Object;
use super::symbols::{Callback, Pointer, api};
use std::ffi::c_int;

/// The heap is a part of the isolate, and starts within this many bytes.
const ISOLATE_BYTES: usize = 1 << 16;
/// Kinds of collection: the three that free and move objects, and the one of the whole heap.
const ANY_COLLECTION: c_int = 7;
const FULL_COLLECTION: c_int = 4;

/// What V8 tells of. None of these may panic, or allocate on V8's heap.
pub trait Events {
    /// An object of this size is about to be written. Until then it is of no type.
    fn allocating(object: Object, size: usize, is_young: bool);
    /// After how many more bytes to tell of an allocation again.
    fn next_gap(is_young: bool) -> usize;
    fn before_collection();
    /// An object that was given to [`Isolate::follow`] has died. Its handle must be dropped now.
    fn died(id: usize);
    fn after_collection(is_full: bool);
}

#[derive(Clone, Copy)]
pub struct Isolate {
    pub(super) address: Pointer,
    pub(super) heap: Pointer,
    environment: Pointer,
}

// SAFETY: only `interrupt` is called on other threads, and Node allows that.
unsafe impl Send for Isolate {}

/// A reference that follows its object when that moves.
pub struct Handle(pub(super) *mut Object);

impl Handle {
    pub fn get(&self) -> Object {
        // SAFETY: V8 keeps the word until the handle is disposed of.
        unsafe { *self.0 }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: it is disposed of once, and before its isolate.
        unsafe { (api().dispose)(self.0) }
    }
}

/// `v8::internal::AllocationObserver`, as the C++ ABI lays it out.
#[repr(C)]
struct Observer {
    methods: &'static Methods,
    step: isize,
    is_young: bool,
}

#[repr(C)]
struct Methods {
    destructors: [usize; 2],
    step: extern "C" fn(&Observer, c_int, usize, usize),
    next_step_size: extern "C" fn(&Observer) -> usize,
}

/// V8 tells of events until this is dropped.
pub struct Observers {
    isolate: Isolate,
    /// That of all other spaces, and that of new and small objects.
    pair: Box<[Observer; 2]>,
    callbacks: [super::symbols::GcCallback; 2],
}

impl Observers {
    fn pointers(&self) -> [Pointer; 2] {
        self.pair.each_ref().map(|observer| std::ptr::from_ref(observer).cast_mut().cast())
    }
}

impl Drop for Observers {
    fn drop(&mut self) {
        let (api, [old, young]) = (api(), self.pointers());
        // SAFETY: these are what `observe` added, and the isolate is still alive.
        unsafe {
            (api.remove_observers)(self.isolate.heap, old, young);
            (api.remove_prologue)(self.isolate.address, self.callbacks[0]);
            (api.remove_epilogue)(self.isolate.address, self.callbacks[1]);
        }
    }
}

/// Another field may point to a block just past the isolate, and that to the isolate, as happens in workers.
/// But only the heap lists several spaces that each point back to it.
fn is_heap(at: usize, isolate: usize) -> bool {
    const MIN_SPACES: usize = 3;
    let words = |start: usize, count: usize| {
        (0..count).map_while(move |index| Some(Object(start | 1).checked_field(8 * index)?.0))
    };
    let is_space = |&space: &usize| words(space, 4).any(|word| word == at);
    (isolate + 1..isolate + ISOLATE_BYTES).contains(&at)
        && at.is_multiple_of(8)
        && words(at, 32).any(|word| word == isolate)
        && words(at, 128).filter(is_space).nth(MIN_SPACES - 1).is_some()
}

impl Isolate {
    /// That of the script which is calling the addon.
    pub fn current() -> Result<Self, String> {
        let api = api();
        // SAFETY: a script is running. The heap profiler's first field is its map of objects, which
        // is read only up to its pointer to the heap.
        unsafe {
            let address = (api.current_isolate)();
            let environment = (api.environment)((api.current_context)(address));
            let map = *(api.heap_profiler)(address).add(1);
            let heap = (0..32).map(|index| *map.add(index)).find(|&at| is_heap(at, address.addr()));
            let heap = heap.ok_or("its heap was not found")? as Pointer;
            Ok(Self { address, heap, environment })
        }
    }

    /// Makes V8 keep the source positions of what it compiles from now on.
    pub fn keep_positions(self) {
        static FLAGS: std::sync::Once = std::sync::Once::new();
        // Folding hides all of a group of allocations but the first. A loop that Maglev has peeled
        // gets the position of its head throughout.
        let flags = match api().version.has_maglev_positions() {
            true => c"--no-turbo-allocation-folding --maglev-allocation-folding=0 --no-maglev-loop-peeling",
            false => c"--no-turbo-allocation-folding --no-maglev",
        };
        // SAFETY: Node leaves flags open to change, and these are read only when compiling.
        unsafe {
            FLAGS.call_once(|| (api().set_flags)(flags.as_ptr()));
            (api().keep_positions)(self.address);
        }
    }

    pub fn observe<E: Events>(self) -> Observers {
        extern "C" fn step<E: Events>(observer: &Observer, _: c_int, address: usize, size: usize) {
            E::allocating(Object(address + 1), size, observer.is_young);
        }
        extern "C" fn next_step_size<E: Events>(observer: &Observer) -> usize {
            E::next_gap(observer.is_young)
        }
        extern "C" fn prologue<E: Events>(_: Pointer, _: c_int, _: c_int) {
            E::before_collection();
        }
        extern "C" fn epilogue<E: Events>(_: Pointer, kind: c_int, _: c_int) {
            E::after_collection(kind == FULL_COLLECTION);
        }
        let methods = &const {
            Methods { destructors: [0; 2], step: step::<E>, next_step_size: next_step_size::<E> }
        };
        let pair = Box::new([false, true].map(|is_young| Observer { methods, step: 8, is_young }));
        let observers =
            Observers { isolate: self, pair, callbacks: [prologue::<E>, epilogue::<E>] };
        let (api, [old, young]) = (api(), observers.pointers());
        // SAFETY: the observers stay where they are until they are removed. V8 never destroys them.
        unsafe {
            (api.add_prologue)(self.address, observers.callbacks[0], ANY_COLLECTION);
            (api.add_epilogue)(self.address, observers.callbacks[1], ANY_COLLECTION);
            (api.add_observers)(self.heap, old, young);
        }
        observers
    }

    /// Keeps an object alive.
    pub fn hold(self, object: Object) -> Handle {
        let argument =
            if api().version.major == 11 { (&raw const object).addr() } else { object.0 };
        // SAFETY: V8's own sampling profiler does this with an object that is being allocated.
        Handle(unsafe { (api().globalize)(self.address, argument) })
    }

    /// Does not keep it alive. `E` is told of its death by this `id`.
    pub fn follow<E: Events>(self, object: Object, id: usize) -> Handle {
        extern "C" fn died<E: Events>([_isolate, id]: &[usize; 2]) {
            E::died(*id);
        }
        let handle = self.hold(object);
        // SAFETY: the handle is new.
        unsafe { (api().make_weak)(handle.0, id, died::<E>, 0) };
        handle
    }

    pub fn heap_bytes(self) -> usize {
        // SAFETY: the module's contract.
        unsafe { (api().heap_size)(self.heap) }
    }

    /// Collects the whole heap now, and leaves no garbage.
    pub fn collect(self) {
        // SAFETY: the module's contract.
        unsafe { (api().collect)(self.heap, 0, 0, 0) }
    }

    /// Has `callback` run on the isolate's thread when that ends, by `process.exit` too.
    pub fn at_exit(self, callback: Callback) {
        // SAFETY: the module's contract.
        unsafe { (api().at_exit)(self.environment, callback, std::ptr::null_mut()) }
    }

    /// Has `callback` run on the isolate's thread soon, whether that is busy or idle. Any thread may
    /// call it until the isolate's end.
    pub fn interrupt(self, callback: Callback) {
        // SAFETY: the caller knows that the isolate has not ended.
        unsafe { (api().interrupt)(self.environment, callback, std::ptr::null_mut()) }
    }
}
