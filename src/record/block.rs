//! One event that takes or changes a block, as the slow path sees it.

use crate::event::kinds::*;
use crate::profile::{Cause, Holding, Width};
use crate::scan::Chars;
use crate::{Block, Origin};

/// A new string, rope node or conversion, or a string that was appended to.
#[derive(Clone, Copy)]
pub struct Made<'a> {
    pub chars: Option<Chars<'a>>,
    pub length: u64,
    /// The bytes of its characters.
    pub bytes: u64,
    pub holding: Holding,
    pub is_ascii: bool,
    pub cause: Cause,
    pub origin: &'a Origin,
    pub block: Block,
}

impl<'a> Made<'a> {
    /// One that owns no new characters.
    #[inline(always)]
    pub fn bare(cause: Cause, holding: Holding, length: usize, block: Block) -> Self {
        let (length, origin) = (length as u64, &Origin::NONE);
        Self { chars: None, length, bytes: 0, holding, is_ascii: true, cause, origin, block }
    }

    #[inline(always)]
    pub fn of(self, origin: Option<&'a Origin>) -> Self {
        Self { origin: origin.unwrap_or(self.origin), ..self }
    }

    /// The same with the cause that `origin` names.
    pub fn caused_by(self, origin: &'a Origin) -> Self {
        let cause = match origin.kind {
            CONCAT => Cause::Concat,
            FLATTEN => Cause::Flatten,
            SLICE => Cause::Slice,
            LEAF => Cause::Leaf,
            _ => self.cause,
        };
        Self { cause, origin, ..self }
    }

    /// Its widest character, and for UTF-16 how many of its units need two bytes.
    #[inline]
    pub fn width(&self) -> (Width, u64) {
        match self.chars.filter(|_| !self.is_ascii) {
            None => (Width::Ascii, 0),
            Some(chars) => widest(chars),
        }
    }

    /// The bytes that it counts for. Those of an append were counted when its operand was made.
    #[inline(always)]
    pub fn new_bytes(&self) -> u64 {
        if self.cause == Cause::Append { 0 } else { self.bytes }
    }

    /// Its real size if the engine gave that, and otherwise that of its characters.
    #[inline(always)]
    pub fn size(&self) -> u64 {
        self.bytes.max(self.block.size as u64)
    }
}

/// For characters that are not all ASCII.
#[cold]
fn widest(chars: Chars<'_>) -> (Width, u64) {
    let (is_wide, is_astral, wide_units) = match chars {
        Chars::Latin1(_) => (false, false, 0),
        Chars::Utf16(units) => {
            // In counts of 16 bits, the compiler does this with vectors.
            let count = |mask: u16, value: u16| -> u64 {
                let in_chunk = |chunk: &[u16]| {
                    chunk.iter().map(|&unit| u16::from(unit & mask == value)).sum::<u16>()
                };
                units.chunks(u16::MAX.into()).map(|chunk| u64::from(in_chunk(chunk))).sum()
            };
            let wide = units.len() as u64 - count(0xff00, 0);
            (wide > 0, count(0xf800, 0xd800) > 0, wide)
        }
        Chars::Utf8(bytes) | Chars::CodePoints(bytes) => {
            let highest = bytes.iter().fold(0, |highest, &byte| byte.max(highest));
            // CESU-8 writes each half of a surrogate pair by itself.
            let is_half = |at: usize| bytes.get(at + 1) >= Some(&0xa0);
            (highest >= 0xc4, highest >= 0xf0 || memchr::memchr_iter(0xed, bytes).any(is_half), 0)
        }
    };
    (Width::ALL[1 + usize::from(is_wide) + usize::from(is_astral)], wide_units)
}
