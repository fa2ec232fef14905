//! Gives strprof the script's stack. Strings are made where no `Context` is at hand, so the shadow
//! stack is mirrored in a thread-local.

use crate::vm::{SourcePath, source_info::SourceInfo};
use crate::{Context, JsString};
use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;
use std::mem::ManuallyDrop;
use strprof::{Frame, Stack};

enum Function {
    Native(JsString),
    Bytecode(SourceInfo),
}

/// Each function, and the position at which its caller called it.
type Calls = Vec<(Function, u32)>;

thread_local! {
    /// It has no destructor, which each call would have to check for. `end` frees it.
    static CALLS: RefCell<ManuallyDrop<Calls>> = const { RefCell::new(ManuallyDrop::new(Vec::new())) };
    /// The last known position in the innermost function.
    static PC: Cell<u32> = const { Cell::new(0) };
}

pub(crate) fn start() {
    let handle = strprof::start(concat!("boa ", env!("CARGO_PKG_VERSION")));
    handle.set_stack_source(read);
    boa_string::profile::count_references(handle);
}

pub(crate) fn end() {
    strprof::record_script_end!();
    CALLS.with_borrow_mut(|calls| calls.shrink_to_fit());
}

#[inline]
pub(crate) fn at(context: &Context) {
    PC.set(context.vm.frame().pc);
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
    PC.set(0);
    CALLS.with_borrow_mut(|calls| calls.push((function, caller_pc)));
}

#[inline(always)]
pub(crate) fn leave() {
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
                        let function = &name.to_std_string_lossy();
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
    let function_line = positions.map(|position| position.line_number()).min().unwrap_or(1);
    // The program counter has already moved past the instruction.
    let position = pc.checked_sub(1).and_then(|pc| map.find(pc));
    let line = position.map_or(function_line, |position| position.line_number());
    let function = source.function_name().to_std_string_lossy();
    stack.push(Frame { function: &function, file: &file, line, function_line });
}
