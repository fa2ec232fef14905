//! The calls that an engine makes. Each takes an optional [`Handle`](crate::Handle) first.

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

/// The list of events, from which the macros and both kinds of handle are generated.
macro_rules! for_each_event {
    ($apply:ident) => {
        $apply! {
            /// Records a new string.
            record_string(text: $crate::Text<'_>);
            /// Records a concatenation, just before the string that it makes, if any.
            record_concat(left: usize, right: usize, kind: $crate::ConcatKind);
            /// Records a request for the empty string.
            record_empty_request();
            /// Records a request for a one-character string.
            record_single_char_request();
            /// Records that a rope was flattened, just before the string that this makes.
            record_flatten(length: usize, depth: usize);
            /// Records that a slice of a longer string was taken.
            record_slice(length: usize, parent_length: usize);
            /// Records that a substring was copied and not sliced.
            record_substring(length: usize, parent_length: usize);
            /// Says that the next string is a rope's leaf, made by a concatenation.
            record_rope_leaf();
            /// Says that `units` of the next string come from the earlier string at `source`.
            record_copy(source: *const u8, units: usize);
            /// Gives the string just recorded an id, by which it is later grown or freed.
            record_made(id: usize);
            /// Records the new length and size of a string that was appended to in place.
            record_grown(id: usize, length: usize, bytes: usize);
            /// Gives the slice just recorded an id, and names the string that it keeps alive.
            record_sliced(id: usize, parent: usize);
            /// Records that a string was freed.
            record_freed(id: usize);
            /// Records that the script is over and the engine is about to be torn down.
            record_script_end();
            /// Ends this thread's current phase and starts one of this name.
            mark(name: &str);
            /// Gives the profiler a way to read the script's stack.
            set_stack_source(source: impl FnMut(&mut $crate::Stack<'_>) + Send + 'static);
            /// Says that the keys given to `Stack::push_cached` may now mean other frames.
            forget_frames();
            /// Gives the profiler a way to count the references to a live string.
            set_reference_counter(counter: impl FnMut(usize) -> usize + Send + 'static);
            /// States the length from which the engine's concatenations make ropes.
            set_rope_threshold(length: usize);
            /// Stops recording, until `resume`.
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
