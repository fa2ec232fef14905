//! The vocabulary that hosts speak. It exists with the profiler on or off.

/// A new string, as the engine stores it. The profiler works out what encoding it *needs*.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Text<'a> {
    /// One byte per code unit.
    Latin1(&'a [u8]),
    /// Two bytes per code unit. Lone surrogates are fine.
    Utf16(&'a [u16]),
    /// UTF-8. Its length is still counted in UTF-16 code units.
    Utf8(&'a str),
    /// A string of this length that owns no characters, such as a slice.
    Unscanned(usize),
}

/// How the engine carried out a concatenation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConcatKind {
    /// Not known, or nothing was made because an operand was empty.
    Unknown,
    /// Appended in place or to a builder.
    Compound,
    /// A rope node.
    Tree,
    /// Both sides were copied to a new flat string.
    Buffer,
}

/// One frame of a script's stack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Frame<'a> {
    /// The function's name. Empty for an anonymous function.
    pub function: &'a str,
    /// The script's file. Empty for a builtin.
    pub file: &'a str,
    /// The line being run, from 1.
    pub line: u32,
    /// The line on which the function starts. It tells functions of one name apart.
    pub function_line: u32,
}

/// What an engine counts when it gives a column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "profile-strings", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "profile-strings", serde(rename_all = "kebab-case"))]
pub enum Columns {
    /// UTF-16 code units, as source maps and editors do.
    #[default]
    Utf16,
    /// Bytes of UTF-8.
    Bytes,
    /// Code points.
    CodePoints,
}

/// The memory that a string, a slice, a rope node or a conversion took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Block {
    /// What it is later freed by, such as its address. No other live block has the same. 0 is none:
    /// with a size, it says that the block is not kept, as when its string was already interned.
    pub id: usize,
    /// Its bytes as the allocator counts them, or 0. Give it for every block or for none.
    pub size: usize,
}

/// The values of `Origin::kind`. Those up to `LEAF` need only be counted.
pub(crate) mod kinds {
    #[cfg(feature = "profile-strings")]
    pub const COPY: u32 = 0;
    pub const CONCAT: u32 = 1;
    pub const SUBSTRING: u32 = 2;
    pub const LEAF: u32 = 3;
    pub const FLATTEN: u32 = 4;
    pub const SLICE: u32 = 5;
    pub const CONVERSION: u32 = 6;
}

/// How a string came about. The default says nothing. Lengths are in UTF-16 code units.
///
/// ```
/// use strprof::{Block, Origin, Text};
///
/// let (left, right) = (&b"con"[..], &b"cat"[..]);
/// let result = [left, right].concat();
/// let origin = Origin::concat(left.len());
/// let block = Block { id: result.as_ptr().addr(), size: result.capacity() };
/// strprof::record_new!(Text::Latin1(&result), origin, block);
/// ```
// C has the same fields: see `strprof_origin`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Origin {
    pub(crate) kind: u32,
    pub(crate) lean: i32,
    pub(crate) length: usize,
    pub(crate) position: usize,
    pub(crate) parent: usize,
}

impl Origin {
    pub(crate) const NONE: Self = Self { kind: 0, lean: 0, length: 0, position: 0, parent: 0 };

    #[inline(always)]
    fn new(kind: u32, length: usize) -> Self {
        Self { kind, length, ..Self::NONE }
    }

    /// A concatenation copied its operands, of which the first has `left` units.
    #[inline(always)]
    pub fn concat(left: usize) -> Self {
        Self::new(kinds::CONCAT, left)
    }

    /// It was copied out of a longer string.
    #[inline(always)]
    pub fn substring(parent_length: usize) -> Self {
        Self::new(kinds::SUBSTRING, parent_length)
    }

    /// A concatenation that made a rope copied into this leaf of it.
    #[inline(always)]
    pub fn leaf() -> Self {
        Self::new(kinds::LEAF, 0)
    }

    /// The rope with the id `rope` was flattened. A side that is a string has a depth of 0.
    #[inline(always)]
    pub fn flatten(rope: usize, left_depth: usize, right_depth: usize) -> Self {
        let depth = left_depth.max(right_depth).saturating_add(1);
        let lean = right_depth.cmp(&left_depth) as i32;
        Self { lean, parent: rope, ..Self::new(kinds::FLATTEN, depth) }
    }

    /// A rope was flattened, of which no more is known. Its depth is given as 0.
    #[inline(always)]
    pub fn flatten_of_unknown_depth() -> Self {
        Self::new(kinds::FLATTEN, 0)
    }

    /// It holds a reference to the string with the id `parent`, and starts at `start` in it.
    #[inline(always)]
    pub fn slice(parent: usize, parent_length: usize, start: usize) -> Self {
        Self { parent, position: start, ..Self::new(kinds::SLICE, parent_length) }
    }

    /// It is no string of the script's, but a copy of one in another encoding.
    #[inline(always)]
    pub fn conversion() -> Self {
        Self::new(kinds::CONVERSION, 0)
    }

    /// It has a cause of the engine's own, whose `number` has been given to `name_cause`.
    #[inline(always)]
    pub fn named(number: u8) -> Self {
        Self { position: number.into(), ..Self::NONE }
    }

    /// Adds to a substring, or to the default, that it is a piece which was cut or parsed out of the
    /// string with the id `parent`. That finds a text that is taken apart again and again.
    #[inline(always)]
    pub fn piece_of(self, parent: usize, parent_length: usize) -> Self {
        Self { parent, length: parent_length, ..self }
    }
}
