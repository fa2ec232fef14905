//! Strings of up to 32 units. Real lengths are unpredictable, so a mispredicted branch costs more
//! than the loads do: there are only three tiers, and none has a loop.

use super::{Need, SHORT};
use fearless_simd::{Level, dispatch, prelude::*, u16x8};

/// Four runs of `N` units that together cover a slice of `N` to `4 * N` units.
#[inline(always)]
fn cover<T: Copy, const N: usize>(units: &[T]) -> Option<[[T; N]; 4]> {
    let last = units.len().checked_sub(N)?;
    let second = last.min(N);
    let run = |start: usize| units.get(start..)?.first_chunk().copied();
    Some([run(0)?, run(second)?, run(last - second)?, run(last)?])
}

/// The need of one-byte characters, unless they hold a NUL or are not short.
#[inline(always)]
pub fn narrow(bytes: &[u8]) -> Option<Need> {
    const ONES: u64 = u64::MAX / 0xff;
    const HIGH: u64 = ONES << 7;
    let probe = |words: &[u64]| {
        let bits = words.iter().fold(0, |bits, word| bits | word);
        let nuls = words.iter().fold(0, |nuls, word| nuls | (word.wrapping_sub(ONES) & !word));
        (nuls & HIGH == 0).then_some(if bits & HIGH == 0 { Need::Ascii } else { Need::Latin1 })
    };
    match bytes.len() {
        1 => single(bytes[0].into()),
        2..8 => probe(&[bytemuck::cast(cover::<_, 2>(bytes)?)]),
        8..=SHORT => probe(&cover::<_, 8>(bytes)?.map(u64::from_ne_bytes)),
        _ => None,
    }
}

/// The need of two-byte characters, unless they hold a NUL or are not short.
#[inline(always)]
pub fn wide(units: &[u16]) -> Option<Need> {
    match units.len() {
        1 => single(units[0]),
        2..8 => {
            let runs = [bytemuck::cast(cover::<_, 2>(units)?)];
            dispatch!(Level::baseline(), simd => probe_wide(simd, runs))
        }
        8..=SHORT => {
            let runs = cover::<_, 8>(units)?;
            dispatch!(Level::baseline(), simd => probe_wide(simd, runs))
        }
        _ => None,
    }
}

#[inline(always)]
fn single(unit: u16) -> Option<Need> {
    (unit != 0).then(|| Need::of_bits(unit))
}

#[inline(always)]
fn probe_wide<S: Simd, const N: usize>(simd: S, runs: [[u16; 8]; N]) -> Option<Need> {
    let mut bits = u16x8::splat(simd, 0);
    let mut nuls = bits.simd_ne(0);
    for run in runs {
        let run = u16x8::load_array(simd, run);
        bits |= run;
        nuls |= run.simd_eq(0);
    }
    let [low, high]: [u64; 2] = bytemuck::cast(bits.to_array());
    let fits = |limit: u64| (low | high) & !(limit * (u64::MAX / 0xffff)) == 0;
    let need =
        [Need::Utf16, Need::Latin1, Need::Ascii][usize::from(fits(0xff)) + usize::from(fits(0x7f))];
    nuls.all_false().then_some(need)
}
