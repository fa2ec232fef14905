//! What one string needs: its length, its narrowest encoding and its NULs.
//!
//! Nothing is read outside the string. Short strings are probed with a few overlapping loads;
//! long ones take one pass at the widest SIMD level that the processor has.

mod long;
mod short;
#[cfg(test)]
mod tests;
mod wide;

pub use short::Probe;

use crate::Text;
use fearless_simd::Level;

/// The most code units that [`Chars::probe_short`] handles.
pub const SHORT: usize = 32;

/// The same for [`Chars::probe`]. Beyond it, wide vectors repay the call that selects them.
pub const MEDIUM: usize = 4 * SHORT;

/// The narrowest encoding that holds a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Ascii,
    Latin1,
    Utf16,
}

impl Need {
    #[inline(always)]
    fn exceeding(ascii: bool, latin1: bool) -> Self {
        match u8::from(ascii) + u8::from(latin1) {
            0 => Self::Ascii,
            1 => Self::Latin1,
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

impl Scan {
    /// `max` is the highest byte.
    #[inline(always)]
    fn of_utf8(length: usize, max: u8, nuls: usize) -> Self {
        Self { length, need: Need::exceeding(max > 0x7f, max > 0xc3), nuls }
    }
}

/// The units that a byte of UTF-8 stands for: none if it continues a character, and `astral` if it
/// starts one past 0xffff. That gives any bytes a length. Only the high four bits matter.
#[inline(always)]
fn utf8_units(byte: u8, astral: u8) -> u8 {
    u8::from(byte & 0xc0 != 0x80) + u8::from(byte >= 0xf0) * (astral - 1)
}

/// A string's characters. Unlike [`Text`], its UTF-8 may be any bytes, as C callers pass them.
#[derive(Clone, Copy, Debug)]
pub enum Chars<'a> {
    Latin1(&'a [u8]),
    Utf16(&'a [u16]),
    Utf8(&'a [u8]),
    /// UTF-8 whose length is in code points.
    #[cfg_attr(not(feature = "capi"), allow(dead_code))]
    CodePoints(&'a [u8]),
}

/// A variant of [`Chars`] as a type. A function that is not inlined then gets its slice in
/// registers, where the enum would go through memory.
pub trait Width {
    type Unit;
    fn chars(units: &[Self::Unit]) -> Chars<'_>;
}

macro_rules! widths {
    ($($variant:ident($unit:ty)),*) => {$(
        pub struct $variant;

        impl Width for $variant {
            type Unit = $unit;

            #[inline(always)]
            fn chars(units: &[$unit]) -> Chars<'_> {
                Chars::$variant(units)
            }
        }
    )*};
}

widths!(Latin1(u8), Utf16(u16), Utf8(u8), CodePoints(u8));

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
            Self::Latin1(bytes) | Self::Utf8(bytes) | Self::CodePoints(bytes) => bytes,
            Self::Utf16(units) => bytemuck::cast_slice(units),
        }
    }

    #[inline(always)]
    pub fn is_utf8(self) -> bool {
        matches!(self, Self::Utf8(_) | Self::CodePoints(_))
    }

    /// The code units, if each is one byte or two.
    #[inline(always)]
    pub fn fixed_length(self) -> usize {
        self.bytes().len() >> u8::from(matches!(self, Self::Utf16(_)))
    }

    /// Probes the common string, of 1 to [`SHORT`] code units.
    #[inline(always)]
    pub fn probe_short(self) -> Option<Probe> {
        match self {
            Self::Latin1(bytes) | Self::Utf8(bytes) | Self::CodePoints(bytes) => {
                short::narrow(bytes)
            }
            Self::Utf16(units) => short::wide(units),
        }
    }

    /// Probes a string of 1 to [`MEDIUM`] code units.
    #[inline(always)]
    pub fn probe(self) -> Option<Probe> {
        match self {
            _ if self.fixed_length() <= SHORT => self.probe_short(),
            Self::Latin1(bytes) | Self::Utf8(bytes) | Self::CodePoints(bytes) => {
                short::medium_narrow(bytes)
            }
            Self::Utf16(units) => short::medium_wide(units),
        }
    }

    /// Whether `probe` leaves the length and the need open, as it does for multi-byte UTF-8.
    #[inline(always)]
    pub fn needs_decoding(self, probe: Probe) -> bool {
        self.is_utf8() && probe.need() != Need::Ascii
    }

    /// Scans any string.
    #[inline(always)]
    pub fn scan(self, level: Level) -> Scan {
        let length = self.fixed_length();
        let probe = match self {
            Self::Latin1(bytes) if length > MEDIUM => return long::latin1(level, bytes),
            Self::Utf16(units) if length > MEDIUM => return long::utf16(level, units),
            Self::Utf8(bytes) if length >= long::MIN_BYTES => {
                return long::utf8::<2>(level, bytes);
            }
            Self::CodePoints(bytes) if length >= long::MIN_BYTES => {
                return long::utf8::<1>(level, bytes);
            }
            _ => self.probe().unwrap_or_default(),
        };
        let nuls = if probe.has_nul() { self.count_nuls() } else { 0 };
        match self {
            Self::Utf8(bytes) | Self::CodePoints(bytes) if self.needs_decoding(probe) => {
                let astral = if matches!(self, Self::Utf8(_)) { 2 } else { 1 };
                let max = bytes.iter().fold(0, |max, &byte| byte.max(max));
                // There are fewer than 64 bytes, and a sum of one byte keeps the compiler's vectors narrow.
                let units: u8 = bytes.iter().map(|&byte| utf8_units(byte, astral)).sum();
                Scan::of_utf8(units.into(), max, nuls)
            }
            _ => Scan { length, need: probe.need(), nuls },
        }
    }

    /// For a string in which [`probe`](Self::probe) has found a NUL.
    #[inline(always)]
    pub fn count_nuls(self) -> usize {
        match self {
            Self::Latin1(bytes) | Self::Utf8(bytes) | Self::CodePoints(bytes) => count_nuls(bytes),
            Self::Utf16(units) => count_nuls(units),
        }
    }

    /// Up to `limit` characters from the start.
    pub fn preview(self, limit: usize) -> String {
        let text = match self {
            Self::Latin1(bytes) => bytes.iter().take(limit).map(|&b| char::from(b)).collect(),
            Self::Utf16(units) => String::from_utf16_lossy(&units[..units.len().min(2 * limit)]),
            Self::Utf8(bytes) | Self::CodePoints(bytes) => {
                String::from_utf8_lossy(&bytes[..bytes.len().min(4 * limit)]).into()
            }
        };
        text.chars().take(limit).collect()
    }
}

#[inline(always)]
fn count_nuls<T: Copy + Into<u16>>(units: &[T]) -> usize {
    let is_nul = |unit: T| unit.into() == 0;
    // A loop's set-up would cost the shortest strings more than their counting.
    match *units {
        [_] => 1,
        [a, b] => usize::from(is_nul(a)) + usize::from(is_nul(b)),
        // A count of one byte keeps the compiler's vectors narrow.
        _ => units.iter().fold(0u8, |count, &unit| count + u8::from(is_nul(unit))).into(),
    }
}
