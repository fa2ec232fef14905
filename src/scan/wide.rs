//! What only a sample is asked, and only one that needs UTF-16. These are plain loops, which the
//! compiler does with the vectors of `level`.

use super::Chars;
use fearless_simd::{Level, dispatch};

/// The units between two looks at whether the answer is known.
const CHUNK: usize = 1024;

impl Chars<'_> {
    /// Whether it has a character past 0xffff, or half of one.
    #[inline(never)]
    pub fn has_astral(self, level: Level) -> bool {
        dispatch!(level, _ => match self {
            Self::Latin1(_) => false,
            Self::Utf16(units) => has_surrogate(units),
            Self::Utf8(bytes) | Self::CodePoints(bytes) => has_astral_bytes(bytes),
        })
    }

    /// For UTF-16: how many of its units need two bytes, unless those are more than `most`.
    #[inline(never)]
    pub fn wide_units(self, level: Level, most: u64) -> Option<u64> {
        let Self::Utf16(units) = self else { return None };
        dispatch!(level, _ => count_wide(units, most))
    }
}

#[inline(always)]
fn has_surrogate(units: &[u16]) -> bool {
    for chunk in units.chunks(CHUNK) {
        if chunk.iter().fold(u16::MAX, |least, &unit| least.min(unit ^ 0xd800)) < 0x800 {
            return true;
        }
    }
    false
}

#[inline(always)]
fn has_astral_bytes(bytes: &[u8]) -> bool {
    // CESU-8 writes each half of a surrogate pair by itself.
    let is_half = |at: usize| bytes.get(at + 1) >= Some(&0xa0);
    match bytes.iter().fold(0, |highest, &byte| byte.max(highest)) {
        ..0xed => false,
        0xf0.. => true,
        _ => memchr::memchr_iter(0xed, bytes).any(is_half),
    }
}

#[inline(always)]
fn count_wide(units: &[u16], most: u64) -> Option<u64> {
    let mut wide = 0;
    for chunk in units.chunks(CHUNK) {
        wide += u64::from(chunk.iter().map(|&unit| u16::from(unit > 0xff)).sum::<u16>());
        if wide > most {
            return None;
        }
    }
    Some(wide)
}
