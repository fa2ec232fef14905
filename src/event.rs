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
