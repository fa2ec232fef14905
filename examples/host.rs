//! A toy Rust engine with the profiler in. It builds with the feature on or off.
//!
//!     cargo run -p strprof --example host --features profile-strings

use std::cell::Cell;
use strprof::{ConcatKind, Frame, Handle, Text};

thread_local! {
    /// The line of the script that is running.
    static LINE: Cell<u32> = const { Cell::new(0) };
}

/// This engine has no ropes: it copies both sides.
fn concat(profiler: Handle, left: &[u16], right: &[u16]) -> Vec<u16> {
    let result = [left, right].concat();
    strprof::record_concat!(profiler, left.len(), right.len(), ConcatKind::Buffer);
    strprof::record_string!(profiler, Text::Utf16(&result));
    result
}

fn literal(text: &str) -> Vec<u16> {
    let units: Vec<u16> = text.encode_utf16().collect();
    // No handle at hand here, which costs one thread-local look-up.
    strprof::record_string!(Text::Utf16(&units));
    units
}

fn main() {
    let profiler = strprof::start("toy-rust 1.0");
    strprof::set_stack_source!(profiler, |stack| {
        stack.push(Frame { function: "main", file: "demo.js", line: LINE.get(), function_line: 1 });
    });

    strprof::mark!(profiler, "render");
    let mut page = Vec::new();
    for row in 0..2000 {
        LINE.set(2);
        let item = literal(&format!("<li>café {row}</li>"));
        LINE.set(3);
        page = concat(profiler, &page, &item);
    }
    println!("{}", page.len());
}
