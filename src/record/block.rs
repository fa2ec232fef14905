//! One event that takes or changes a block, as the slow path sees it.

use crate::event::kinds::*;
use crate::profile::{Cause, Holding, Width};
use crate::scan::{Chars, Need};
use crate::{Block, Origin};
use fearless_simd::Level;

/// A new string, rope node or conversion, or a string that was appended to.
#[derive(Clone, Copy)]
pub struct Made<'a> {
    pub chars: Option<Chars<'a>>,
    pub length: u64,
    /// The bytes of its characters.
    pub bytes: u64,
    pub holding: Holding,
    pub need: Need,
    pub cause: Cause,
    pub origin: &'a Origin,
    pub block: Block,
}

impl<'a> Made<'a> {
    /// One that owns no new characters.
    #[inline(always)]
    pub fn bare(cause: Cause, holding: Holding, length: usize, block: Block) -> Self {
        let (length, origin) = (length as u64, &Origin::NONE);
        Self { chars: None, length, bytes: 0, holding, need: Need::Ascii, cause, origin, block }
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

    /// Its widest character.
    #[inline]
    pub fn width(&self, level: Level) -> Width {
        match self.need {
            Need::Ascii => Width::Ascii,
            Need::Latin1 => Width::Latin1,
            Need::Utf16 if self.chars.is_some_and(|chars| chars.has_astral(level)) => Width::Astral,
            Need::Utf16 => Width::Bmp,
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
