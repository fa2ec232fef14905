//! What one string needs: its length, its narrowest encoding and its NULs.
//!
//! Nothing is read outside the string. Short strings are probed with a few overlapping loads;
//! long ones take one pass at the widest SIMD level that the processor has.

mod long;
mod short;
#[cfg(test)]
mod tests;

use crate::Text;
use fearless_simd::Level;

/// The most code units that [`Chars::scan_short`] handles.
pub const SHORT: usize = 32;

/// The narrowest encoding that holds a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Ascii,
    Latin1,
    Utf16,
}

impl Need {
    /// From all of a string's code units, ORed together.
    #[inline(always)]
    fn of_bits(bits: u16) -> Self {
        match bits {
            0..0x80 => Self::Ascii,
            0x80..0x100 => Self::Latin1,
            _ => Self::Utf16,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scan {
    /// In UTF-16 code units.
    pub length: usize,
    pub need: Need,
    pub nuls: usize,
}

/// A string's characters. Unlike [`Text`], its UTF-8 may be any bytes, as C callers pass them.
#[derive(Clone, Copy, Debug)]
pub enum Chars<'a> {
    Latin1(&'a [u8]),
    Utf16(&'a [u16]),
    Utf8(&'a [u8]),
}

impl<'a> Chars<'a> {
    /// The characters of `text`, or its length if it has none.
    #[inline(always)]
    pub fn of(text: Text<'a>) -> Result<Self, usize> {
        match text {
            Text::Latin1(bytes) => Ok(Self::Latin1(bytes)),
            Text::Utf16(units) => Ok(Self::Utf16(units)),
            Text::Utf8(text) => Ok(Self::Utf8(text.as_bytes())),
            Text::Unscanned(length) => Err(length),
        }
    }

    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        match self {
            Self::Latin1(bytes) | Self::Utf8(bytes) => bytes,
            Self::Utf16(units) => bytemuck::cast_slice(units),
        }
    }

    /// Scans the common string: 1 to [`SHORT`] units, no NUL, and no multi-byte UTF-8.
    #[inline(always)]
    pub fn scan_short(self) -> Option<Scan> {
        let (length, need) = match self {
            Self::Latin1(bytes) => (bytes.len(), short::narrow(bytes)?),
            Self::Utf16(units) => (units.len(), short::wide(units)?),
            Self::Utf8(bytes) => (bytes.len(), short::narrow(bytes).filter(|&n| n == Need::Ascii)?),
        };
        Some(Scan { length, need, nuls: 0 })
    }

    /// Scans any string.
    #[inline(always)]
    pub fn scan(self, level: Level) -> Scan {
        match self {
            Self::Latin1(bytes) => long::latin1(level, bytes),
            Self::Utf16(units) => long::utf16(level, units),
            Self::Utf8(bytes) => long::utf8(level, bytes),
        }
    }

    /// Up to `limit` characters from the start.
    pub fn preview(self, limit: usize) -> String {
        let text = match self {
            Self::Latin1(bytes) => bytes.iter().take(limit).map(|&b| char::from(b)).collect(),
            Self::Utf16(units) => String::from_utf16_lossy(&units[..units.len().min(2 * limit)]),
            Self::Utf8(bytes) => {
                String::from_utf8_lossy(&bytes[..bytes.len().min(4 * limit)]).into()
            }
        };
        text.chars().take(limit).collect()
    }
}
