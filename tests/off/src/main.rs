//! Prints how many macro arguments were evaluated, and the size of a handle.

use std::cell::Cell;
use strprof::{ConcatKind, Frame, Text};

const fn size_of_portable<T: Copy + Send + Sync + 'static>() -> usize {
    size_of::<T>()
}

/// A constant, because a call would leave a symbol with the handle's name in it.
const HANDLE_BYTES: usize = size_of_portable::<strprof::Handle>();

fn main() {
    let evaluated = Cell::new(0);
    let one = || {
        evaluated.set(evaluated.get() + 1);
        1
    };
    let handle = strprof::start("host");
    strprof::record_string!(handle, Text::Unscanned(one()));
    strprof::record_string!(Text::Unscanned(one()));
    strprof::record_concat!([handle; 2][one()], one(), one(), ConcatKind::Tree);
    strprof::record_empty_request!();
    strprof::record_single_char_request!(handle);
    strprof::record_freed!(one());
    strprof::mark!(&one().to_string());
    strprof::set_stack_source!(|stack| stack.push(Frame::default()));
    println!("{} {HANDLE_BYTES}", evaluated.get());
}
