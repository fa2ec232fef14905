//! Strings of a few dozen units. A mispredicted branch costs more here than the loads do, so there
//! are few tiers, each of overlapping loads. NULs are only detected: they are very rare.

use super::{Need, SHORT};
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Probe {
    pub need: Need,
    pub has_nul: bool,
}

impl Probe {
    pub(super) const EMPTY: Self = Self { need: Need::Ascii, has_nul: false };
}

/// Four runs of `N` units that together cover a slice of `N` to `4 * N` units.
#[inline(always)]
fn cover<T: Copy, const N: usize>(units: &[T]) -> Option<[[T; N]; 4]> {
    let half = units.len().min(2 * N);
    let (start, end) = (&units[..half], &units[units.len() - half..]);
    Some([*start.first_chunk()?, *start.last_chunk()?, *end.first_chunk()?, *end.last_chunk()?])
}

/// Runs of `N` units that together cover a slice of `N` or more.
#[inline(always)]
fn cover_any<T: Copy, const N: usize>(units: &[T]) -> impl Iterator<Item = [T; N]> {
    units.last_chunk().into_iter().chain(units.as_chunks().0).copied()
}

/// For 1 to [`SHORT`] one-byte characters.
#[inline(always)]
pub fn narrow(bytes: &[u8]) -> Option<Probe> {
    match bytes.len() {
        1 => Some(single(bytes[0].into())),
        2..8 => Some(narrow_word(bytemuck::cast(cover::<_, 2>(bytes)?))),
        8..=SHORT => {
            let runs: [[u8; 16]; 2] = bytemuck::cast(cover::<_, 8>(bytes)?);
            Some(at_baseline!(simd => narrow_runs(simd, runs)))
        }
        _ => None,
    }
}

/// For 1 to [`SHORT`] two-byte characters.
#[inline(always)]
pub fn wide(units: &[u16]) -> Option<Probe> {
    match units.len() {
        1 => Some(single(units[0])),
        2..8 => {
            let runs = [bytemuck::cast(cover::<_, 2>(units)?)];
            Some(at_baseline!(simd => wide_runs(simd, runs)))
        }
        8..=SHORT => {
            let runs = cover::<_, 8>(units)?;
            Some(at_baseline!(simd => wide_runs(simd, runs)))
        }
        _ => None,
    }
}

/// For more than [`SHORT`] one-byte characters.
#[inline(always)]
pub fn medium_narrow(bytes: &[u8]) -> Probe {
    at_baseline!(simd => narrow_runs(simd, cover_any(bytes)))
}

/// For more than [`SHORT`] two-byte characters.
#[inline(always)]
pub fn medium_wide(units: &[u16]) -> Probe {
    at_baseline!(simd => wide_runs(simd, cover_any(units)))
}

#[inline(always)]
fn single(unit: u16) -> Probe {
    Probe { need: Need::exceeding(unit > 0x7f, unit > 0xff), has_nul: unit == 0 }
}

#[inline(always)]
fn narrow_word(word: u64) -> Probe {
    const ONES: u64 = u64::MAX / 0xff;
    const HIGH: u64 = ONES << 7;
    Probe {
        need: Need::exceeding(word & HIGH != 0, false),
        has_nul: word.wrapping_sub(ONES) & !word & HIGH != 0,
    }
}

#[inline(always)]
fn narrow_runs<S: Simd>(simd: S, runs: impl IntoIterator<Item = [u8; 16]>) -> Probe {
    let zero = u8x16::splat(simd, 0);
    let (bits, nuls) = runs.into_iter().fold((zero, zero.simd_ne(0)), |(bits, nuls), run| {
        let run = u8x16::load_array(simd, run);
        (bits | run, nuls | run.simd_eq(0))
    });
    Probe {
        need: Need::exceeding(bits.cast_signed().simd_lt(0).any_true(), false),
        has_nul: nuls.any_true(),
    }
}

#[inline(always)]
fn wide_runs<S: Simd>(simd: S, runs: impl IntoIterator<Item = [u16; 8]>) -> Probe {
    let zero = u16x8::splat(simd, 0);
    let (bits, nuls) = runs.into_iter().fold((zero, zero.simd_ne(0)), |(bits, nuls), run| {
        let run = u16x8::load_array(simd, run);
        (bits | run, nuls | run.simd_eq(0))
    });
    let exceeds = |limit: u16| !(bits & !limit).simd_eq(0).all_true();
    Probe { need: Need::exceeding(exceeds(0x7f), exceeds(0xff)), has_nul: nuls.any_true() }
}
