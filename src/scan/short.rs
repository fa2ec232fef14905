//! Strings of up to a hundred units or so. A mispredicted branch costs more here than the loads do,
//! so there are few tiers, each of a few overlapping runs. NULs are only detected: they are very rare.

use super::{MEDIUM, Need, SHORT};
use fearless_simd::{Level, dispatch, prelude::*, u8x16, u16x8};

/// Runs at the SIMD level that needs no check. `dispatch!` alone would leave a call on x86-64.
macro_rules! at_baseline {
    ($simd:ident => $work:expr) => {
        match Level::baseline() {
            #[cfg(target_arch = "x86_64")]
            Level::Sse2($simd) => $work,
            level => dispatch!(level, $simd => $work),
        }
    };
}

/// Each field is 0 if no unit is of that kind. They stay as the tiers make them, because turning
/// them into flags would cost as much as finding them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Probe {
    above_ascii: u64,
    above_latin1: u64,
    nuls: u64,
}

impl Probe {
    /// ASCII without a NUL, as most strings are.
    #[inline(always)]
    pub fn is_plain(self) -> bool {
        self.above_ascii | self.nuls == 0
    }

    #[inline(always)]
    pub fn need(self) -> Need {
        Need::exceeding(self.above_ascii != 0, self.above_latin1 != 0)
    }

    #[inline(always)]
    pub fn has_nul(self) -> bool {
        self.nuls != 0
    }
}

/// Four runs of `N` units that together cover a slice of `N` to `4 * N` units.
#[inline(always)]
fn cover<T: Copy, const N: usize>(units: &[T]) -> Option<[[T; N]; 4]> {
    let half = units.len().min(2 * N);
    let (start, end) = (&units[..half], &units[units.len() - half..]);
    Some([*start.first_chunk()?, *start.last_chunk()?, *end.first_chunk()?, *units.last_chunk()?])
}

/// Two runs of `N` units that together cover a slice of `N` to `2 * N` units.
#[inline(always)]
fn ends<T: Copy, const N: usize>(units: &[T]) -> Option<[[T; N]; 2]> {
    Some([*units.first_chunk()?, *units.last_chunk()?])
}

/// Four units that are as plain as a slice of one to three.
#[inline(always)]
fn few<T: Copy + From<u8>>(units: &[T]) -> Option<[T; 4]> {
    let middle = *units.get(units.len() / 2)?;
    Some([b' '.into(), *units.first()?, *units.last()?, middle])
}

/// For 1 to [`SHORT`] one-byte characters.
#[inline(always)]
pub fn narrow(bytes: &[u8]) -> Option<Probe> {
    if bytes.len() < 4 {
        Some(narrow_vectors::<1>(bytemuck::cast([u32::from_ne_bytes(few(bytes)?); 4])))
    } else if bytes.len() < 8 {
        Some(narrow_vectors::<1>(bytemuck::cast([ends::<_, 4>(bytes)?; 2])))
    } else if bytes.len() <= 16 {
        Some(narrow_vectors::<1>(bytemuck::cast(ends::<_, 8>(bytes)?)))
    } else {
        Some(narrow_vectors(ends(bytes).filter(|_| bytes.len() <= SHORT)?))
    }
}

/// For 1 to [`SHORT`] two-byte characters.
#[inline(always)]
pub fn wide(units: &[u16]) -> Option<Probe> {
    if units.len() < 4 {
        Some(wide_vectors::<1>(bytemuck::cast([bytemuck::cast::<_, u64>(few(units)?); 2])))
    } else if units.len() <= 16 {
        Some(wide_vectors::<2>(bytemuck::cast(cover::<_, 4>(units)?)))
    } else {
        let runs = ends::<_, 16>(units).filter(|_| units.len() <= SHORT)?;
        Some(wide_vectors::<4>(bytemuck::cast(runs)))
    }
}

/// For [`SHORT`] to [`MEDIUM`] one-byte characters.
#[inline(always)]
pub fn medium_narrow(bytes: &[u8]) -> Option<Probe> {
    let runs = cover::<_, SHORT>(bytes).filter(|_| bytes.len() <= MEDIUM)?;
    Some(narrow_vectors::<8>(bytemuck::cast(runs)))
}

/// For [`SHORT`] to [`MEDIUM`] two-byte characters.
#[inline(always)]
pub fn medium_wide(units: &[u16]) -> Option<Probe> {
    let runs = cover::<_, SHORT>(units).filter(|_| units.len() <= MEDIUM)?;
    Some(wide_vectors::<16>(bytemuck::cast(runs)))
}

#[inline(always)]
fn narrow_vectors<const N: usize>(vectors: [[u8; 16]; N]) -> Probe {
    at_baseline!(simd => {
        let vectors = vectors.into_iter().map(|vector| u8x16::load_array(simd, vector));
        let none = (u8x16::splat(simd, 0), u8x16::splat(simd, u8::MAX));
        let (bits, least) = vectors.fold(none, |(bits, least), next| (bits | next, least.min(next)));
        Probe { above_ascii: top_bits(bits), above_latin1: 0, nuls: least.simd_eq(0).to_bitmask() }
    })
}

#[inline(always)]
fn wide_vectors<const N: usize>(vectors: [[u16; 8]; N]) -> Probe {
    at_baseline!(simd => {
        let vectors = vectors.into_iter().map(|vector| u16x8::load_array(simd, vector));
        let none = (u16x8::splat(simd, 0), u16x8::splat(simd, 0).simd_ne(0));
        let (bits, nuls) = vectors.fold(none, |(bits, nuls), next| (bits | next, nuls | next.simd_eq(0)));
        // This carries a high byte that is not 0 into its top bit, and leaves the low byte as it is.
        let above_ascii = top_bits(bits.saturating_add(0x7f00).bitcast());
        let high_bytes = if cfg!(target_endian = "little") { 0xaaaa } else { 0x5555 };
        Probe { above_ascii, above_latin1: above_ascii & high_bytes, nuls: nuls.any_true().into() }
    })
}

#[inline(always)]
fn top_bits<S: Simd>(bytes: u8x16<S>) -> u64 {
    bytes.cast_signed().simd_lt(0).to_bitmask()
}
