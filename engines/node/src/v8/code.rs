//! From a place in code of any tier to the functions and the places in their scripts that it stands for.

use super::object::Object;
use super::{Isolate, RawFrame, api};
use std::ffi::CStr;

const INSTRUCTION_START: usize = 40;
/// In V8 11, a function that is being debugged has its script behind one more object.
const DEBUGGED_SCRIPT: usize = 24;

/// What all closures of one function share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function(Object);

/// A function, and the offset in its script that is being run, if V8 has kept that.
pub type Position = (Function, Option<usize>);

pub enum Code {
    Builtin(&'static str),
    Baseline(Object),
    Optimised(Object),
    RegExp,
    /// It is not V8's, or is WebAssembly.
    Other,
}

impl Function {
    fn new(shared: Object) -> Option<Self> {
        shared.if_of(api().shared_type).map(Self)
    }

    /// A frame that a signal has found may hold anything, so no pointer is followed unchecked.
    pub fn of(frame: &RawFrame) -> Option<Self> {
        let shared = frame.function.checked_field(api().function_shared)?;
        shared.checked_field(0)?.checked_field(api().instance_type & !7)?;
        Self::new(shared)
    }

    /// As it is written in the source. A name that was computed is not kept here.
    pub fn name(self) -> String {
        let mut name = std::ptr::null_mut();
        // SAFETY: the module's contract. The result is a C string from `new[]`, and is ours.
        unsafe {
            (api().function_name)(&mut name, &self.0);
            let owned = CStr::from_ptr(name).to_string_lossy().into_owned();
            (api().delete_array)(name);
            owned
        }
    }

    /// Its offset in its script.
    pub fn start(self) -> Option<usize> {
        // SAFETY: the module's contract.
        unsafe { (api().function_start)(&self.0) }.try_into().ok()
    }

    /// The lasting number, the name and the source of its script. A builtin has none.
    pub fn script(self) -> Option<(usize, Object, Object)> {
        let api = api();
        let holder = self.0.field(api.shared_script);
        let is_debugged =
            api.version.major == 11 && holder.is_pointer() && holder.field(8) == self.0;
        let script = if is_debugged { holder.field(DEBUGGED_SCRIPT) } else { holder };
        let script = script.if_of(api.script_type)?;
        let id = script.field(api.script_line_ends + 8).integer();
        Some((id, script.field(api.script_name), script.field(api.script_source)))
    }
}

impl Code {
    /// `pc` is being run or will be returned to, and [is in code](super::Walker::is_code).
    pub fn at(isolate: Isolate, pc: usize) -> Self {
        let api = api();
        // SAFETY: the module's contract. Builtins' names are lasting C strings.
        let code = unsafe {
            if let builtin @ 0.. = (api.find_builtin)(isolate.address, pc) {
                let name = CStr::from_ptr((api.builtin_name)(builtin));
                return Self::Builtin(name.to_str().unwrap_or_default());
            }
            (api.find_code)(isolate.heap, pc)
        };
        match kind_of(code) {
            kind if kind == api.baseline_kind => Self::Baseline(code),
            kind if kind > api.baseline_kind => Self::Optimised(code),
            _ => Self::RegExp,
        }
    }

    /// Whether a signal here finds no chain of frames that can be trusted.
    pub fn is_between_frames(&self) -> bool {
        let starts = [
            "JSEntry",
            "JSConstructEntry",
            "JSRunMicrotasksEntry",
            "Deoptimization",
            "Wasm",
            "JSToWasm",
            "ContinueTo",
            "RestartFrame",
        ];
        matches!(self, Self::Builtin(name) if starts.iter().any(|start| name.starts_with(start)))
    }

    /// Whether a function's frame that returns here is the interpreter's.
    pub fn is_interpreter(&self) -> bool {
        matches!(self, Self::Builtin(name) if name.starts_with("InterpreterEntryTrampoline") || name.ends_with("Handler"))
    }

    /// Innermost first; there are several where functions were inlined. It is `None` if the frame
    /// is not this code's, or not yet.
    pub fn positions(&self, frame: &RawFrame) -> Option<Vec<Position>> {
        let api = api();
        // A return address is after its call.
        let offset = |code: Object| {
            frame.pc.checked_sub(
                code.read::<usize>(INSTRUCTION_START) + usize::from(!frame.is_interrupted),
            )
        };
        let [data, table, _] = api.version.code;
        match *self {
            Self::Optimised(code) => {
                let (table, offset) = (code.field(table), offset(code)?);
                let is_maglev = kind_of(code) == api.baseline_kind + 1;
                let offset =
                    if is_maglev { in_main_path(code, table, offset) } else { Some(offset) };
                inlined(code.field(data), offset.and_then(|offset| look_up(table, offset)))
            }
            Self::Baseline(code) => {
                let bytecode = code.field(data).if_of(api.bytecode_type)?;
                (frame.bytecode == bytecode).then_some(())?;
                let at = bytecode_at(bytecode, code.field(table).bytes(), offset(code)?);
                Some(vec![(Function::of(frame)?, at.and_then(|at| in_bytecode(bytecode, at)))])
            }
            _ => None,
        }
    }
}

fn kind_of(code: Object) -> usize {
    code.read::<u32>(api().version.code[2]) as usize & 15
}

/// Maglev puts the slow paths of its operations last, and gives them no positions. A flatten is one,
/// and so is an allocation that is sampled. Each ends by jumping back to its operation, or to another slow path.
fn in_main_path(code: Object, table: Object, mut offset: usize) -> Option<usize> {
    const MAX_JUMPS: usize = 4;
    let last = entries(table).last()?.0.try_into().ok()?;
    let length = code.read::<u32>(api().version.code[2] + 4) as usize;
    // SAFETY: the module's contract; the code has as many bytes of instructions there.
    let bytes = unsafe { std::slice::from_raw_parts(code.read(INSTRUCTION_START), length) };
    for _ in 0..MAX_JUMPS {
        if offset <= last {
            return Some(offset);
        }
        // What is left of a slow path only restores registers, so no other byte looks like such a jump.
        offset = (offset + 1..length).find_map(|at| jump_back(bytes, at))?.checked_sub(1)?;
    }
    None
}

/// Where it leads, if x86 code has a jump to an earlier place `at` this one.
fn jump_back(bytes: &[u8], at: usize) -> Option<usize> {
    let (length, distance) = match bytes[at..] {
        [0xeb, a, ..] => (2, i32::from(a as i8)),
        [0xe9, a, b, c, d, ..] => (5, i32::from_le_bytes([a, b, c, d])),
        _ => return None,
    };
    (at + length).checked_add_signed(distance as isize).filter(|&target| target < at)
}

impl RawFrame {
    /// For one of the interpreter's: the offset in its bytecode, which tells its places apart.
    pub fn bytecode_offset(&self) -> usize {
        self.offset.integer()
    }

    /// For one of the interpreter's that is complete.
    pub fn interpreted_position(&self) -> Option<usize> {
        let at = (self.bytecode_offset() + 1).checked_sub(api().bytecode_data)?;
        in_bytecode(self.bytecode.if_of(api().bytecode_type)?, at)
    }
}

/// Numbers of seven bits a byte, the lowest first.
fn numbers(mut bytes: &[u8]) -> impl Iterator<Item = u64> {
    std::iter::from_fn(move || {
        let number = bytes.split_off(..=bytes.iter().position(|&byte| byte < 0x80)?)?;
        Some(number.iter().rev().fold(0, |high, byte| high << 7 | u64::from(byte & 0x7f)))
    })
}

/// An offset in a script, and the number of the inlined call that it is in.
#[derive(Clone, Copy)]
struct Packed(u64);

impl Packed {
    fn offset(self) -> Option<usize> {
        (self.0 & 1 == 0).then(|| (self.0 as usize >> 1 & 0x3fff_ffff).checked_sub(1))?
    }

    fn inlining(self) -> Option<usize> {
        (self.0 as usize >> 31 & 0xffff).checked_sub(1)
    }
}

/// The offsets in a table of positions, each with its position. The table has pairs of changes.
fn entries(table: Object) -> impl Iterator<Item = (i64, Packed)> {
    let mut numbers = numbers(table.if_of(api().position_table_type).map_or(&[], Object::bytes));
    // Optimised code and bytecode both count from before their first byte, for a function's entry.
    let (mut at, mut position) = (-1i64, 0u64);
    std::iter::from_fn(move || {
        let (step, change) = numbers.next().zip(numbers.next())?;
        at += (step >> api().version.flag_bits) as i64;
        position = position.wrapping_add(change >> 1 ^ (change & 1).wrapping_neg());
        Some((at, Packed(position)))
    })
}

/// The position of the last entry that is not after `offset`.
fn look_up(table: Object, offset: usize) -> Option<Packed> {
    Some(entries(table).take_while(|entry| entry.0 <= offset as i64).last()?.1)
}

fn in_bytecode(bytecode: Object, offset: usize) -> Option<usize> {
    look_up(bytecode.field(api().version.bytecode_positions), offset)?.offset()
}

/// Baseline code has the length of its prologue, and then that of each bytecode's instructions.
fn bytecode_at(bytecode: Object, lengths: &[u8], offset: usize) -> Option<usize> {
    let (sizes, bytes) = (api().bytecode_sizes, bytecode.bytes_from(api().bytecode_data));
    let (mut lengths, mut at) = (numbers(lengths), 0);
    let mut left = (offset as u64).checked_sub(lengths.next()?)?;
    for length in lengths {
        let Some(rest) = left.checked_sub(length) else { return Some(at) };
        // The first four bytecodes only widen the operands of the next, to two bytes or to four.
        let (prefix, scale) = match *bytes.get(at)? {
            prefix @ 0..4 => (1, 1 + usize::from(prefix % 2)),
            _ => (0, 0),
        };
        let size = sizes.get(scale * sizes.len() / 3 + usize::from(*bytes.get(at + prefix)?))?;
        (at, left) = (at + prefix + usize::from(*size), rest);
    }
    None
}

/// Optimised code's `data` has the function and the calling position of each inlined call.
fn inlined(data: Object, mut position: Option<Packed>) -> Option<Vec<Position>> {
    let api = api();
    let outer = data.element(api.deopt_shared).filter(|outer| outer.is_pointer())?;
    let outer = Function::new(outer).or_else(|| Function::new(outer.field(8)))?;
    let mut positions = Vec::new();
    while let Some((inner, call)) = position.and_then(|at| Some((at, at.inlining()?))) {
        let call = data.element(api.deopt_inlinings)?.bytes().get(16 * call..)?;
        let function = match i32::from_ne_bytes(*call.get(8..)?.first_chunk()?).try_into() {
            Ok(literal) => Function::new(data.element(api.deopt_literals)?.element(literal)?)?,
            Err(_) => outer,
        };
        positions.push((function, inner.offset()));
        position = Some(Packed(u64::from_ne_bytes(*call.first_chunk()?)));
    }
    positions.push((outer, position.and_then(Packed::offset)));
    Some(positions)
}
