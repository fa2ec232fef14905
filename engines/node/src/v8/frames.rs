//! Walks V8's chain of frames. It reads only the stack and the isolate, and neither allocates nor locks,
//! so a signal handler may use it.

use super::object::Object;
use super::{Isolate, api};
use std::ops::Range;

/// Offsets from a frame's pointer, in words.
const CALLER: isize = 0;
const RETURN_ADDRESS: isize = 1;
const BUILTIN_FUNCTION: isize = 3;
const CONTEXT_OR_TYPE: isize = -1;
const FUNCTION: isize = -2;
const BYTECODE: isize = -4;
const BYTECODE_OFFSET: isize = -5;
/// In a frame by which a builtin has called C++. The address to return to is just below it.
const EXIT_SP: isize = -2;
/// In the frame by which C++ has called a script: the one by which the script before it called C++.
const EARLIER_EXIT: isize = -8;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    /// That of a function of a script's, or of a builtin that is called like one. That of a regular
    /// expression looks the same, and only its code tells it apart.
    Function,
    /// That of a builtin in C++.
    Builtin,
    /// That of one of Node's own functions in C++.
    Native,
    #[default]
    Other,
}

#[derive(Clone, Copy, Default)]
pub struct RawFrame {
    pub kind: Kind,
    /// A signal came at `pc`, so the frame may be half built, or that of the code's caller.
    pub is_interrupted: bool,
    /// The signal came in its code, or in C that this had called directly, without a frame for the call.
    pub is_running: bool,
    /// Where its code goes on, or 0.
    pub pc: usize,
    pub function: Object,
    /// These mean something only if the code is not optimised.
    pub bytecode: Object,
    pub(super) offset: Object,
}

impl RawFrame {
    /// For a function of a script's: the variables of its module's top level that functions use.
    pub fn module_variables(&self) -> Option<Object> {
        let api = api();
        let is_context = |it: &Object| {
            it.kind().is_some_and(|kind| {
                (api.first_context_type..=api.last_context_type).contains(&kind)
            })
        };
        let outer = |context: &Object| context.element(api.context_outer).filter(is_context);
        let own = Some(self.function.field(api.function_context)).filter(is_context);
        // The very last is the global one.
        let outermost =
            std::iter::successors(own, outer).filter(|it| outer(it).is_some()).last()?;
        let scope = outermost.element(api.context_scope)?;
        // SAFETY: the module's contract; that element of a context describes its scope.
        unsafe { (api.scope_has_start)(&scope) && (api.scope_start)(&scope) == 0 }
            .then_some(outermost)
    }
}

/// Where a signal found the thread.
pub struct Registers {
    pub pc: usize,
    pub sp: usize,
    pub fp: usize,
}

#[derive(Clone)]
pub struct Walker {
    isolate: usize,
    /// Where the isolate keeps the frame by which the script last called C++.
    last_exit: usize,
    stack_end: usize,
    code: [Range<usize>; 2],
}

fn word(address: usize, words: isize) -> usize {
    // SAFETY: each caller gives a place in the isolate, or in the used part of the stack.
    unsafe { (address as *const usize).offset(words).read_volatile() }
}

fn stack_pointer() -> usize {
    let here = 0u8;
    (&raw const here).addr()
}

fn stack_end() -> Option<usize> {
    let (mut start, mut size) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are filled before they are read, and then destroyed.
    unsafe {
        let mut attributes = std::mem::zeroed();
        (libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) == 0).then_some(())?;
        libc::pthread_attr_getstack(&attributes, &mut start, &mut size);
        libc::pthread_attr_destroy(&mut attributes);
    }
    Some(start.addr() + size)
}

impl Walker {
    /// For the calling thread, on which a script has just called the addon.
    pub fn new(isolate: Isolate) -> Result<Self, String> {
        let code = [api().code_range, api().builtin_range].map(|get| {
            let (mut start, mut size) = (0, 0);
            // SAFETY: the module's contract.
            unsafe { get(isolate.address, &mut start, &mut size) };
            start..start + size
        });
        let stack_end = stack_end().ok_or("its stack was not found")?;
        let mut walker = Self { isolate: isolate.address.addr(), last_exit: 0, stack_end, code };
        // Of the isolate's pointers into the stack, only that one is to a frame which returns to V8's code.
        let is_exit = |fp: usize| {
            walker.is_frame(fp, stack_pointer()) && walker.is_code(word(fp, RETURN_ADDRESS))
        };
        let found = (walker.isolate..).step_by(8).take(256).find(|&at| is_exit(word(at, 0)));
        walker.last_exit = found.ok_or("its frames were not found")?;
        Ok(walker)
    }

    /// Whether it is in a builtin or a script's compiled code. WebAssembly is elsewhere.
    pub fn is_code(&self, pc: usize) -> bool {
        self.code.iter().any(|range| range.contains(&pc))
    }

    fn is_frame(&self, fp: usize, lowest: usize) -> bool {
        fp.is_multiple_of(8) && (lowest..self.stack_end - 64).contains(&fp)
    }

    /// From within a call that the script has made to C++, innermost first.
    pub fn here(&self) -> impl Iterator<Item = RawFrame> {
        self.from(Registers { pc: 0, sp: stack_pointer(), fp: word(self.last_exit, 0) }, false)
    }

    /// The same from a signal handler. There are none where no frame can be trusted.
    pub fn interrupted(&self, at: Registers) -> impl Iterator<Item = RawFrame> {
        let [c_caller, c_return] = api().version.c_caller.map(|at| word(self.isolate + at, 0));
        let exit = word(self.last_exit, 0);
        let is_in_code = self.is_code(at.pc);
        let (pc, fp) = match () {
            _ if is_in_code => (at.pc, at.fp),
            _ if c_caller != 0 => (c_return, c_caller),
            // The deoptimiser puts the frame there that it is rewriting, which has a context.
            _ if self.is_frame(exit, at.sp + 8) && word(exit, CONTEXT_OR_TYPE) & 1 == 0 => {
                (0, exit)
            }
            _ => (0, 0),
        };
        self.from(Registers { pc, sp: at.sp, fp }, is_in_code)
    }

    fn from(&self, at: Registers, mut is_interrupted: bool) -> impl Iterator<Item = RawFrame> {
        let (api, Registers { mut pc, sp, mut fp }, mut lowest) = (api(), at, 0);
        let mut is_running = pc != 0;
        std::iter::from_fn(move || {
            self.is_frame(fp, sp.max(lowest)).then_some(())?;
            let slot = |words: isize| {
                let is_written = fp.wrapping_add_signed(8 * words) >= sp;
                Object(if is_written { word(fp, words) } else { 0 })
            };
            let mark = slot(CONTEXT_OR_TYPE);
            let (kind, function) = match mark.0 >> 1 {
                _ if mark.is_pointer() => (Kind::Function, slot(FUNCTION)),
                kind if kind == api.builtin_exit_frame => (Kind::Builtin, slot(BUILTIN_FUNCTION)),
                kind if pc == 0 && kind != api.exit_frame => (Kind::Native, Object(0)),
                _ => (Kind::Other, Object(0)),
            };
            if pc == 0 && kind == Kind::Other && self.is_frame(slot(EXIT_SP).0, sp + 8) {
                pc = Some(word(slot(EXIT_SP).0, -1)).filter(|pc| self.is_code(*pc)).unwrap_or(0);
            }
            let (bytecode, offset) = (slot(BYTECODE), slot(BYTECODE_OFFSET));
            let frame =
                RawFrame { kind, is_interrupted, is_running, pc, function, bytecode, offset };
            let is_entry = [api.entry_frame, api.construct_entry_frame]
                .map(|kind| kind << 1)
                .contains(&mark.0);
            (lowest, is_interrupted, is_running) = (fp + 16, false, false);
            (pc, fp) = match is_entry {
                true => (0, slot(EARLIER_EXIT).0),
                false => (slot(RETURN_ADDRESS).0, slot(CALLER).0),
            };
            Some(frame)
        })
    }
}
