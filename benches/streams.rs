//! Streams of events, captured from real scripts or made up, and the ways to replay them.

use crate::baseline::{self, Baseline};
use std::hint::black_box;
use strprof::{ConcatKind, StringProfiler, Text};
use strprof_testing::model::KINDS;
use strprof_testing::workloads::Workload;
use strprof_testing::{Folder, Run, quickjs};

/// A string's characters are the next so many of its stream's.
#[derive(Clone, Copy)]
pub enum Event {
    Latin1(u32),
    Utf16(u32),
    Unscanned(u32),
    Concat(u32, u32, ConcatKind),
    EmptyRequest,
    SingleCharRequest,
}

#[derive(Default)]
pub struct Stream {
    pub events: Vec<Event>,
    narrow: Vec<u8>,
    wide: Vec<u16>,
}

/// What a stream is replayed into.
pub trait Sink {
    fn string(&self, text: Text<'_>);
    fn concat(&self, left: usize, right: usize, kind: ConcatKind);
    fn empty_request(&self);
    fn single_char_request(&self);
}

impl Stream {
    /// Reads the format of `capture.c`.
    pub fn capture(workload: &Workload) -> Self {
        let folder = Folder::default();
        let settings = [("STRPROF_OUTPUT", "none"), ("STRPROF_REPORT", "off")];
        let outcome = workload
            .command(quickjs::capturing(), &["--std"])
            .envs(settings)
            .env("CAPTURE", folder.join("events"))
            .succeeds();
        assert_eq!(outcome.stdout, workload.stdout());
        let bytes = std::fs::read(folder.join("events")).unwrap();
        let (mut stream, mut rest) = (Self::default(), &bytes[..]);
        while let Some(header) = rest.split_off(..12) {
            let [operation, first, second] =
                [0, 1, 2].map(|word| u32::from_ne_bytes(header.as_chunks().0[word]));
            let mut chars = |width: usize| rest.split_off(..first as usize * width).unwrap();
            match operation {
                0 => stream.push_latin1(chars(1)),
                1 => stream.push_utf16(
                    chars(2).as_chunks().0.iter().map(|&unit| u16::from_ne_bytes(unit)),
                ),
                2 => stream.events.push(Event::Unscanned(first)),
                3 => stream.events.push(Event::EmptyRequest),
                4 => stream.events.push(Event::SingleCharRequest),
                kind => stream.events.push(Event::Concat(first, second, KINDS[kind as usize - 5])),
            }
        }
        stream
    }

    pub fn push_latin1(&mut self, bytes: &[u8]) {
        self.events.push(Event::Latin1(bytes.len() as u32));
        self.narrow.extend(bytes);
    }

    pub fn push_utf16(&mut self, units: impl ExactSizeIterator<Item = u16>) {
        self.events.push(Event::Utf16(units.len() as u32));
        self.wide.extend(units);
    }

    /// The same strings as an engine that has only UTF-16 would hold them.
    pub fn widened(&self) -> Self {
        let (mut widened, mut narrow, mut wide) =
            (Self::default(), self.narrow.iter(), self.wide.iter());
        for &event in &self.events {
            match event {
                Event::Latin1(length) => widened
                    .push_utf16(narrow.by_ref().take(length as usize).map(|&byte| u16::from(byte))),
                Event::Utf16(length) => {
                    widened.push_utf16(wide.by_ref().take(length as usize).copied())
                }
                other => widened.events.push(other),
            }
        }
        widened
    }

    #[inline(never)]
    pub fn replay(&self, sink: &impl Sink) {
        let (mut narrow, mut wide) = (&self.narrow[..], &self.wide[..]);
        for &event in &self.events {
            match event {
                Event::Latin1(length) => {
                    sink.string(Text::Latin1(narrow.split_off(..length as usize).unwrap()))
                }
                Event::Utf16(length) => {
                    sink.string(Text::Utf16(wide.split_off(..length as usize).unwrap()))
                }
                Event::Unscanned(length) => sink.string(Text::Unscanned(length as usize)),
                Event::Concat(left, right, kind) => {
                    sink.concat(left as usize, right as usize, kind)
                }
                Event::EmptyRequest => sink.empty_request(),
                Event::SingleCharRequest => sink.single_char_request(),
            }
        }
    }
}

/// C functions, behind pointers that the compiler cannot see through.
pub struct Abi<'a, T> {
    pub target: &'a T,
    pub latin1: unsafe extern "C" fn(&T, *const u8, usize),
    pub utf16: unsafe extern "C" fn(&T, *const u16, usize),
    pub utf8: unsafe extern "C" fn(&T, *const u8, usize),
    pub unscanned: unsafe extern "C" fn(&T, usize),
    pub concat: unsafe extern "C" fn(&T, usize, usize, u32),
    pub empty_request: unsafe extern "C" fn(&T),
    pub single_char_request: unsafe extern "C" fn(&T),
}

#[allow(improper_ctypes, reason = "the profiler is only pointed at")]
unsafe extern "C" {
    fn strprof_record_latin1(profiler: &StringProfiler, chars: *const u8, length: usize);
    fn strprof_record_utf16(profiler: &StringProfiler, chars: *const u16, length: usize);
    fn strprof_record_utf8(profiler: &StringProfiler, chars: *const u8, length: usize);
    fn strprof_record_unscanned(profiler: &StringProfiler, length: usize);
    fn strprof_record_concat(profiler: &StringProfiler, left: usize, right: usize, kind: u32);
    fn strprof_record_empty_request(profiler: &StringProfiler);
    fn strprof_record_single_char_request(profiler: &StringProfiler);
}

pub fn through_c(target: &StringProfiler) -> Abi<'_, StringProfiler> {
    black_box(Abi {
        target,
        latin1: strprof_record_latin1,
        utf16: strprof_record_utf16,
        utf8: strprof_record_utf8,
        unscanned: strprof_record_unscanned,
        concat: strprof_record_concat,
        empty_request: strprof_record_empty_request,
        single_char_request: strprof_record_single_char_request,
    })
}

pub fn into_baseline(target: &Baseline) -> Abi<'_, Baseline> {
    extern "C" fn narrow(_: &Baseline, _: *const u8, _: usize) {
        unreachable!("the baseline takes only UTF-16");
    }
    let (utf16, unscanned, concat) = (baseline::string, baseline::unscanned, baseline::concat);
    black_box(Abi {
        target,
        latin1: narrow,
        utf16,
        utf8: narrow,
        unscanned,
        concat,
        empty_request: baseline::empty_request,
        single_char_request: baseline::single_char_request,
    })
}

/// Calls that do nothing but read each string, with the widest vectors that the processor has.
pub fn only_reading() -> Abi<'static, ()> {
    use fearless_simd::{Level, dispatch, prelude::*};
    unsafe extern "C" fn read<T>(_: &(), chars: *const T, length: usize) {
        // SAFETY: `Sink::string` passes a slice's parts, and any bytes are valid as `u8`.
        let bytes =
            unsafe { std::slice::from_raw_parts(chars.cast::<u8>(), length * size_of::<T>()) };
        match bytes.len() {
            0 => {}
            1..4 => _ = black_box(bytes[0] | bytes[bytes.len() / 2] | bytes[bytes.len() - 1]),
            4..16 => {
                _ = black_box(
                    [
                        0,
                        bytes.len() / 8 * 4,
                        bytes.len() - 4 - bytes.len() / 8 * 4,
                        bytes.len() - 4,
                    ]
                    .map(|start| u32::from_ne_bytes(*bytes[start..].first_chunk().unwrap()))
                    .into_iter()
                    .fold(0, |bits, word| bits | word),
                )
            }
            16..160 => {
                _ = black_box(
                    bytes
                        .as_chunks()
                        .0
                        .iter()
                        .chain(bytes.last_chunk())
                        .fold(0, |bits, &run| bits | u128::from_ne_bytes(run)),
                )
            }
            _ => _ = black_box(dispatch!(Level::new(), simd => read_aligned(simd, bytes))),
        }
    }
    #[inline(always)]
    fn read_aligned<S: Simd>(simd: S, bytes: &[u8]) -> bool {
        let load =
            |bytes: &[u8], start: usize| S::u8s::from_slice(simd, &bytes[start..][..S::u8s::LEN]);
        let width = S::u8s::LEN;
        let mut bits = load(bytes, 0) | load(bytes, bytes.len() - width);
        let mut steps = bytes[bytes.as_ptr().align_offset(width)..].chunks_exact(4 * width);
        for step in &mut steps {
            bits |= (load(step, 0) | load(step, width))
                | (load(step, 2 * width) | load(step, 3 * width));
        }
        for rest in steps.remainder().chunks_exact(width) {
            bits |= load(rest, 0);
        }
        bits.simd_eq(0).any_true()
    }
    extern "C" fn unscanned(_: &(), _: usize) {}
    extern "C" fn concat(_: &(), _: usize, _: usize, _: u32) {}
    extern "C" fn request(_: &()) {}
    black_box(Abi {
        target: &(),
        latin1: read,
        utf16: read,
        utf8: read,
        unscanned,
        concat,
        empty_request: request,
        single_char_request: request,
    })
}

impl<T> Sink for Abi<'_, T> {
    #[inline(always)]
    fn string(&self, text: Text<'_>) {
        // SAFETY: each pointer comes with its slice's length.
        unsafe {
            match text {
                Text::Latin1(bytes) => (self.latin1)(self.target, bytes.as_ptr(), bytes.len()),
                Text::Utf16(units) => (self.utf16)(self.target, units.as_ptr(), units.len()),
                Text::Utf8(text) => (self.utf8)(self.target, text.as_ptr(), text.len()),
                Text::Unscanned(length) => (self.unscanned)(self.target, length),
            }
        }
    }

    #[inline(always)]
    fn concat(&self, left: usize, right: usize, kind: ConcatKind) {
        // SAFETY: it takes only numbers.
        unsafe { (self.concat)(self.target, left, right, kind as u32) }
    }

    #[inline(always)]
    fn empty_request(&self) {
        // SAFETY: it takes nothing.
        unsafe { (self.empty_request)(self.target) }
    }

    #[inline(always)]
    fn single_char_request(&self) {
        // SAFETY: it takes nothing.
        unsafe { (self.single_char_request)(self.target) }
    }
}

/// A sink that calls the macros, with the given first argument or none.
macro_rules! macro_sink {
    ($type:ty, $self:ident $(, $target:expr)?) => {
        impl Sink for $type {
            #[inline(always)]
            fn string(&$self, text: Text<'_>) {
                strprof::record_string!($($target,)? text);
            }

            #[inline(always)]
            fn concat(&$self, left: usize, right: usize, kind: ConcatKind) {
                strprof::record_concat!($($target,)? left, right, kind);
            }

            #[inline(always)]
            fn empty_request(&$self) {
                strprof::record_empty_request!($($target)?);
            }

            #[inline(always)]
            fn single_char_request(&$self) {
                strprof::record_single_char_request!($($target)?);
            }
        }
    };
}

pub struct NoHandle;

macro_sink!(StringProfiler, self, self);
macro_sink!(strprof::Handle, self, self);
macro_sink!(NoHandle, self);
