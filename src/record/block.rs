//! One event that takes or changes a block, as the slow path sees it.

use crate::profile::{Cause, Holding};
use crate::scan::Chars;
use crate::{Block, Origin};

/// A new string, rope node or conversion, or a string that was appended to.
pub struct Made<'a> {
    pub chars: Option<Chars<'a>>,
    pub length: u64,
    /// The bytes of its characters.
    pub bytes: u64,
    pub holding: Holding,
    pub cause: Cause,
    pub origin: Origin,
    pub block: Block,
}

impl Made<'_> {
    /// One that owns no new characters.
    pub fn bare(cause: Cause, holding: Holding, length: usize, block: Block) -> Self {
        let (length, origin) = (length as u64, Origin::default());
        Self { chars: None, length, bytes: 0, holding, cause, origin, block }
    }

    /// Its real size if the engine gave that, and otherwise that of its characters.
    pub fn size(&self) -> u64 {
        self.bytes.max(self.block.size as u64)
    }
}
