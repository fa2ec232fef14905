//! Gives strprof the script's stack. Strings are made where no `Context` is at hand, so the shadow
//! stack is mirrored in a thread-local.

use crate::vm::{SourcePath, source_info::SourceInfo};
use crate::{Context, JsString};
use boa_ast::{LinearPosition, Position, SourceText};
use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;
use std::mem::ManuallyDrop;
use std::path::Path;
use strprof::{Columns, Frame, Stack};

enum Function {
    Native(JsString),
    Bytecode(SourceInfo),
}

/// Each function, and the position at which its caller called it.
type Calls = Vec<(Function, u32)>;

/// Where each `+` and template ends in a function's bytecode, and its place in the source. Boa keeps
/// no position for them, and adding one to its own table would change its backtraces.
pub(crate) type Marks = Vec<(u32, Position)>;

thread_local! {
    /// The marks of the function that was compiled last, on the way to its source map.
    pub(crate) static MARKS: Cell<Marks> = const { Cell::new(Vec::new()) };
    /// It has no destructor, which each call would have to check for. `end` frees it.
    static CALLS: RefCell<ManuallyDrop<Calls>> = const { RefCell::new(ManuallyDrop::new(Vec::new())) };
    /// The last known position in the innermost function.
    static PC: Cell<u32> = const { Cell::new(0) };
    /// The box gives it a destructor, so that it is gone once the thread's collector is.
    static CONTEXTS: Box<Cell<usize>> = Box::default();
}

pub(crate) fn start() {
    _ = CONTEXTS.try_with(|count| count.set(count.get() + 1));
    let handle = strprof::start(concat!("boa ", env!("CARGO_PKG_VERSION")));
    handle.set_stack_source(read);
    boa_string::profile::describe_strings(handle);
}

/// Boa collects by the size of its objects, so garbage may hold any amount of strings. That is no
/// leak, and is collected before the end is noted: once, when no script is left that could notice.
pub(crate) fn end() {
    let is_last = CONTEXTS.try_with(|count| count.replace(count.get().saturating_sub(1)) == 1);
    let is_recording = strprof::Handle::current().profiler().is_some();
    if is_recording && is_last == Ok(true) && boa_gc::finalizer_safe() {
        boa_gc::force_collect();
    }
    strprof::record_script_end!();
    CALLS.with_borrow_mut(|calls| calls.shrink_to_fit());
}

pub(crate) fn parsed(path: Option<&Path>, source: &SourceText) {
    if let Some(path) = path {
        let text =
            String::from_utf16_lossy(source.get_code_points_from_pos(LinearPosition::new(0)));
        strprof::record_script!(&path.to_string_lossy(), text.as_bytes(), Columns::CodePoints);
    }
}

#[inline]
pub(crate) fn looped(context: &Context) {
    at(context);
    strprof::poll_time!();
}

#[inline]
fn at(context: &Context) {
    PC.set(context.vm.frame().pc);
}

/// One that may make a string. It ends when this is dropped.
pub(crate) struct Operator;

impl Operator {
    #[inline]
    pub(crate) fn at(context: &Context) -> Self {
        at(context);
        strprof::begin_operator!();
        Self
    }
}

impl Drop for Operator {
    #[inline]
    fn drop(&mut self) {
        strprof::end_operator!();
    }
}

#[inline]
pub(crate) fn enter_native(caller_pc: u32, name: &JsString) {
    enter(Function::Native(name.clone()), caller_pc);
}

#[inline]
pub(crate) fn enter_bytecode(caller_pc: u32, source: &SourceInfo) {
    enter(Function::Bytecode(source.clone()), caller_pc);
}

#[inline(always)]
fn enter(function: Function, caller_pc: u32) {
    PC.set(caller_pc);
    strprof::poll_time!();
    PC.set(0);
    CALLS.with_borrow_mut(|calls| calls.push((function, caller_pc)));
}

#[inline(always)]
pub(crate) fn leave() {
    strprof::poll_time!();
    if let Some((_, caller_pc)) = CALLS.with_borrow_mut(|calls| calls.pop()) {
        PC.set(caller_pc);
    }
}

fn read(stack: &mut Stack<'_>) {
    CALLS.with_borrow(|calls| {
        let mut pc = PC.get();
        for (function, caller_pc) in calls.iter().rev() {
            match function {
                _ if stack.is_full() => break,
                Function::Native(name) => {
                    // Its address is no key: nothing says when a name is freed.
                    let hash = rustc_hash::FxBuildHasher.hash_one(name);
                    stack.push_cached((hash as usize, u32::MAX), |stack| {
                        let function = &name.display_lossy().to_string();
                        stack.push(Frame { function, ..Frame::default() });
                    });
                }
                Function::Bytecode(source) => {
                    let key = (std::ptr::from_ref(source.map()).addr(), pc);
                    stack.push_cached(key, |stack| describe(stack, source, pc));
                }
            }
            pc = *caller_pc;
        }
    });
}

fn describe(stack: &mut Stack<'_>, source: &SourceInfo, pc: u32) {
    let map = source.map();
    let file = match map.path() {
        SourcePath::Path(path) => path.to_string_lossy(),
        SourcePath::Eval => "<eval>".into(),
        SourcePath::Json => "<json>".into(),
        SourcePath::None => "<input>".into(),
    };
    let positions = map.entries().iter().filter_map(|entry| entry.position());
    let start = positions.min().unwrap_or(Position::new(1, 1));
    // The program counter has already moved past the instruction.
    let mark = map.marks.binary_search_by_key(&pc, |mark| mark.0).map(|index| map.marks[index].1);
    let position = mark.ok().or_else(|| map.find(pc.checked_sub(1)?)).unwrap_or(start);
    let function = &source.function_name().display_lossy().to_string();
    let (line, function_line) = (position.line_number(), start.line_number());
    let frame = Frame { function, file: &file, line, function_line };
    stack.push_at(frame, position.column_number(), start.column_number());
}
