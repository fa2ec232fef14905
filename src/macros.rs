//! The calls that an engine makes. Each takes an optional [`Handle`](crate::Handle) or
//! [`Runtime`](crate::Runtime) first.

/// Defines one public macro per event. `$d` is a literal `$`, which a macro cannot otherwise emit.
macro_rules! event_macros {
    (($d:tt) $($(#[$doc:meta])* $name:ident($($arg:ident),*);)*) => {$(
        $(#[$doc])*
        ///
        /// A handle may come first; without one, the thread's profiler is looked up. Without
        /// `profile-strings` the arguments are type-checked and never evaluated.
        #[macro_export]
        macro_rules! $name {
            ($($d $arg:expr),* $d(,)?) => {
                if $crate::ENABLED { $crate::Handle::current().$name($($d $arg),*) }
            };
            ($d handle:expr $(, $d $arg:expr)* $d(,)?) => {
                if $crate::ENABLED { $d handle.$name($($d $arg),*) }
            };
        }
    )*};
}

/// The list of events, from which the macros and the handles are generated.
macro_rules! for_each_event {
    ($apply:ident) => {
        $apply! {
            /// Records a new string.
            record_string(text: $crate::Text<'_>);
            /// Records a new string with its origin and its block, in place of `record_string` and
            /// of the `record_concat` before it.
            record_new(text: $crate::Text<'_>, origin: $crate::Origin, block: $crate::Block);
            /// Records a concatenation. One of the kind `Buffer` is the cause of the next string.
            record_concat(left: usize, right: usize, kind: $crate::ConcatKind);
            /// Records a request for the empty string.
            record_empty_request();
            /// Records a request for a one-character string.
            record_single_char_request();
            /// Records a concatenation that appended in place. The characters then take `bytes`.
            record_append(left: usize, right: usize, bytes: usize, block: $crate::Block);
            /// Records a new node of a rope.
            record_node(block: $crate::Block);
            /// Records that a concatenation of these ids gave the rope whose top node is `id`.
            record_rope(id: usize, operands: [usize; 2]);
            /// Records the depths of the operands of a concatenation that makes a rope. A flat string's is 0.
            record_rope_depths(left: usize, right: usize);
            /// Records a look-up in the table of interned strings.
            record_lookup(hashed_bytes: usize, found: bool);
            /// Records that a block is being freed.
            record_freed(id: usize);
            /// Records that a collector has moved a block whose id is its address.
            record_moved(from: usize, to: usize);
            /// Records that a collection of the whole heap has ended, after its frees and moves.
            record_collected();
            /// Records a hash of a script's text, so that a report can show its code.
            record_script(file: &str, text: &[u8], columns: $crate::Columns);
            /// Takes a sample of CPU time, if one is due.
            poll_time();
            /// The same just after a long concatenation or flatten, whose time the sample then is.
            poll_copy();
            /// Goes just before an operator that may make a string, to give it its own time.
            begin_operator();
            /// Goes just after it, and takes a sample of CPU time if one fell due in it.
            end_operator();
            /// Records that the script is over and the engine is about to be torn down.
            record_script_end();
            /// Ends this thread's current phase and starts one of this name.
            mark(name: &str);
            /// Gives the profiler a way to read the script's stack.
            set_stack_source(source: impl FnMut(&mut $crate::Stack<'_>) + Send + 'static);
            /// Names a cause of the engine's own, from 1 to 15, for `Origin::named`. The name for 0 is that of
            /// any other string of one unit.
            name_cause(number: u8, name: &str);
            /// Puts a frame of the host's outside this thread's stacks, until `pop_frame`. One without a file
            /// is a label.
            push_frame(frame: $crate::Frame<'_>);
            /// Takes the last of those away.
            pop_frame();
            /// Says that the keys given to `Stack::push_cached` may now mean other frames.
            forget_frames();
            /// Gives the profiler a way to count the references to a live string.
            set_reference_counter(counter: impl FnMut(usize) -> usize + Send + 'static);
            /// Gives the profiler a way to read the size of the engine's whole heap.
            set_heap_meter(meter: impl FnMut() -> usize + Send + 'static);
            /// States the bytes of a string's header, and the allocator's alignment.
            set_layout(header: usize, align: usize);
            /// States the bytes that follow the characters of a string of one byte a unit.
            set_terminator(bytes: usize);
            /// States the length from which the engine's concatenations make ropes.
            set_rope_threshold(length: usize);
            /// Stops recording on this thread, until `resume`.
            pause();
            /// Starts recording again after `pause`.
            resume();
        }
    };
}

macro_rules! define_macros {
    ($($(#[$doc:meta])* $name:ident($($arg:ident: $type:ty),*);)*) => {
        event_macros! { ($) $($(#[$doc])* $name($($arg),*);)* }
    };
}

for_each_event!(define_macros);
