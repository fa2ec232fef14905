//! Strings of any length, in one pass that counts as it goes.

use super::{Need, Scan};
use fearless_simd::{Level, dispatch, prelude::*, u8x16, u16x8};

/// Vectors per step of the main loop.
const UNROLL: usize = 4;

/// Steps before a lane, which counts up to one per vector and the two ends, could pass 255.
const STEPS_PER_SUM: usize = 63;

/// From this many bytes on, wide vectors repay the call that selects them.
const WIDE_FROM: usize = 128;

#[inline(always)]
pub fn latin1(level: Level, bytes: &[u8]) -> Scan {
    if bytes.len() < WIDE_FROM {
        dispatch!(Level::baseline(), simd => fixed_width::<_, u8x16<_>>(simd, bytes))
    } else {
        dispatch!(level, simd => widest_latin1(simd, bytes))
    }
}

#[inline(always)]
pub fn utf16(level: Level, units: &[u16]) -> Scan {
    if size_of_val(units) < WIDE_FROM {
        dispatch!(Level::baseline(), simd => fixed_width::<_, u16x8<_>>(simd, units))
    } else {
        dispatch!(level, simd => widest_utf16(simd, units))
    }
}

#[inline(always)]
pub fn utf8(level: Level, bytes: &[u8]) -> Scan {
    if bytes.len() < WIDE_FROM {
        dispatch!(Level::baseline(), simd => variable_width::<_, u8x16<_>>(simd, bytes))
    } else {
        dispatch!(level, simd => widest_utf8(simd, bytes))
    }
}

#[inline(always)]
fn widest_latin1<S: Simd>(simd: S, bytes: &[u8]) -> Scan {
    fixed_width::<S, S::u8s>(simd, bytes)
}

#[inline(always)]
fn widest_utf16<S: Simd>(simd: S, units: &[u16]) -> Scan {
    fixed_width::<S, S::u16s>(simd, units)
}

#[inline(always)]
fn widest_utf8<S: Simd>(simd: S, bytes: &[u8]) -> Scan {
    variable_width::<S, S::u8s>(simd, bytes)
}

#[inline(always)]
fn fixed_width<S: Simd, V: SimdInt<S, Element: Unit>>(simd: S, units: &[V::Element]) -> Scan {
    let mut pass = FixedWidth { bits: splat(simd, 0), lanes: splat(simd, 0), nonzero: 0 };
    feed::<S, V>(simd, units, &mut pass);
    Scan {
        length: units.len(),
        need: Need::of_bits(pass.bits.reduce_max().into()),
        nuls: units.len() - pass.nonzero,
    }
}

/// For any bytes: a byte that is no continuation is one unit, and one from 0xF0 up is two.
#[inline(always)]
fn variable_width<S: Simd, V: SimdInt<S, Element = u8>>(simd: S, bytes: &[u8]) -> Scan {
    let zero = splat(simd, 0);
    let mut pass = VariableWidth { max: zero, lanes: [zero; 3], sums: [0; 3] };
    feed::<S, V>(simd, bytes, &mut pass);
    let [nonzero, continuations, pairs] = pass.sums;
    let need = match pass.max.reduce_max() {
        0..0x80 => Need::Ascii,
        0x80..0xc4 => Need::Latin1,
        _ => Need::Utf16,
    };
    Scan { length: bytes.len() - continuations + pairs, need, nuls: bytes.len() - nonzero }
}

/// A computation over a string's vectors, on which lanes of zero have no effect.
trait Pass<S, V> {
    fn step<const N: usize>(&mut self, simd: S, vectors: [V; N]);
    /// Moves the per-lane counts to wide sums.
    fn sum(&mut self, simd: S);
}

struct FixedWidth<V> {
    bits: V,
    lanes: V,
    nonzero: usize,
}

impl<S: Simd, V: SimdInt<S, Element: Unit>> Pass<S, V> for FixedWidth<V> {
    #[inline(always)]
    fn step<const N: usize>(&mut self, simd: S, vectors: [V; N]) {
        let (mut bits, mut count): (V, V) = (splat(simd, 0), splat(simd, 0));
        for vector in vectors {
            bits |= vector;
            count += vector.min(splat::<S, V>(simd, 1));
        }
        self.bits |= bits;
        self.lanes += count;
    }

    #[inline(always)]
    fn sum(&mut self, simd: S) {
        self.nonzero += drain(simd, &mut self.lanes);
    }
}

struct VariableWidth<V> {
    max: V,
    /// Non-zero bytes, continuation bytes, and first bytes of surrogate pairs.
    lanes: [V; 3],
    sums: [usize; 3],
}

impl<S: Simd, V: SimdInt<S, Element = u8>> Pass<S, V> for VariableWidth<V> {
    #[inline(always)]
    fn step<const N: usize>(&mut self, simd: S, vectors: [V; N]) {
        let (zero, one): (V, V) = (splat(simd, 0), splat(simd, 1));
        let (mut max, mut counts) = (zero, [zero; 3]);
        for vector in vectors {
            max = max.max(vector);
            counts[0] += vector.min(one);
            let continues = vector.cast_signed().simd_lt(splat::<S, V>(simd, 0xc0).cast_signed());
            counts[1] += continues.select(one, zero);
        }
        // Characters beyond U+FFFF are rare enough to be worth a branch.
        if max.simd_ge(0xf0).any_true() {
            for vector in vectors {
                counts[2] += vector.saturating_sub(0xef).min(one);
            }
            self.lanes[2] += counts[2];
        }
        self.max = self.max.max(max);
        self.lanes[0] += counts[0];
        self.lanes[1] += counts[1];
    }

    #[inline(always)]
    fn sum(&mut self, simd: S) {
        for (sum, lanes) in self.sums.iter_mut().zip(&mut self.lanes) {
            *sum += drain(simd, lanes);
        }
    }
}

/// Gives `pass` every unit exactly once, padded with zeros to whole vectors.
#[inline(always)]
fn feed<S: Simd, V: SimdInt<S, Element: Unit>>(
    simd: S,
    units: &[V::Element],
    pass: &mut impl Pass<S, V>,
) {
    let load = |units: &[V::Element], index: usize| {
        V::from_slice(simd, &units[index * V::LEN..][..V::LEN])
    };
    if units.len() < V::LEN {
        let mut padded: V = splat(simd, 0);
        padded.as_mut_slice()[..units.len()].copy_from_slice(units);
        pass.step(simd, [padded]);
        return pass.sum(simd);
    }

    // Loads that straddle cache lines run at half speed, so the body is aligned and the two ends
    // are loaded apart, with the lanes that the body covers masked out.
    let head = units.as_ptr().addr().wrapping_neg() / size_of::<V::Element>() % V::LEN;
    let tail = (units.len() - head) % V::LEN;
    let (zero, lane): (V, V) = (splat(simd, 0), V::from_fn(simd, |lane| (lane as u8).into()));
    let first = lane.simd_lt(splat::<S, V>(simd, head as u8)).select(load(units, 0), zero);
    let last = load(&units[units.len() - V::LEN..], 0);
    let last = lane.simd_lt(splat::<S, V>(simd, (V::LEN - tail) as u8)).select(zero, last);
    pass.step(simd, [first, last]);

    let mut body = &units[head..units.len() - tail];
    loop {
        let (block, rest) = body.split_at(body.len().min(STEPS_PER_SUM * UNROLL * V::LEN));
        let mut steps = block.chunks_exact(UNROLL * V::LEN);
        for step in &mut steps {
            pass.step(simd, [load(step, 0), load(step, 1), load(step, 2), load(step, 3)]);
        }
        for vector in steps.remainder().chunks_exact(V::LEN) {
            pass.step(simd, [load(vector, 0)]);
        }
        pass.sum(simd);
        if rest.is_empty() {
            return;
        }
        body = rest;
    }
}

trait Unit: Copy + From<u8> + Into<u16> {}
impl Unit for u8 {}
impl Unit for u16 {}

#[inline(always)]
fn splat<S: Simd, V: SimdInt<S, Element: Unit>>(simd: S, value: u8) -> V {
    V::splat(simd, value.into())
}

/// Sums and clears lanes that each hold at most 255.
#[inline(always)]
fn drain<S: Simd, V: SimdInt<S, Element: Unit>>(simd: S, lanes: &mut V) -> usize {
    let bytes = std::mem::replace(lanes, splat(simd, 0)).to_bytes();
    bytes.as_slice().iter().map(|&count| u32::from(count)).sum::<u32>() as usize
}
