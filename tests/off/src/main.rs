//! Prints how many macro arguments were evaluated, and the size of a handle.

use std::cell::Cell;
use strprof::{ConcatKind, Frame, Text};

fn is_portable<T: Copy + Send + Sync + 'static>(_: T) {}

fn main() {
    let evaluated = Cell::new(0);
    let one = || {
        evaluated.set(evaluated.get() + 1);
        1
    };
    let handle = strprof::start("host");
    is_portable(handle);
    strprof::record_string!(handle, Text::Unscanned(one()));
    strprof::record_string!(Text::Unscanned(one()));
    strprof::record_concat!([handle; 2][one()], one(), one(), ConcatKind::Tree);
    strprof::record_empty_request!();
    strprof::record_single_char_request!(handle);
    strprof::record_freed!(one());
    strprof::mark!(&one().to_string());
    strprof::set_stack_source!(|stack| stack.push(Frame::default()));
    println!("{} {}", evaluated.get(), size_of_val(&handle));
}
