//! Long strings, in one pass that counts as it goes.

use super::{Need, Scan, utf8_units};
use bytemuck::Pod;
use fearless_simd::{Level, dispatch, prelude::*, u8x16};

/// The bytes of the widest vector, and so the shortest string that is scanned here.
pub const MIN_BYTES: usize = 64;

/// Vectors per step of the main loop.
const UNROLL: usize = 4;
/// Vectors per block of [`skip_positive`].
const SKIPPED_VECTORS: usize = 8;

#[inline(always)]
pub fn latin1(level: Level, bytes: &[u8]) -> Scan {
    #[inline(always)]
    fn at<S: Simd>(simd: S, bytes: &[u8]) -> Scan {
        if bytes.len() < 2 * SKIPPED_VECTORS * S::u8s::LEN {
            return fixed_width::<S, S::u8s>(simd, bytes);
        }
        let after_ascii = skip_positive::<S, S::i8s>(simd, bytes);
        let rest = skip_positive::<S, S::u8s>(simd, after_ascii);
        let scan = fixed_width::<S, S::u8s>(simd, rest);
        // What stopped the first and not the second is past ASCII.
        let need = if rest.len() < after_ascii.len() { Need::Latin1 } else { scan.need };
        Scan { length: bytes.len(), need, ..scan }
    }
    dispatch!(level, simd => at(simd, bytes))
}

#[inline(always)]
pub fn utf16(level: Level, units: &[u16]) -> Scan {
    #[inline(always)]
    fn at<S: Simd>(simd: S, units: &[u16]) -> Scan {
        fixed_width::<S, S::u16s>(simd, units)
    }
    dispatch!(level, simd => at(simd, units))
}

/// A character past 0xffff counts as `ASTRAL` units.
#[inline(always)]
pub fn utf8<const ASTRAL: u8>(level: Level, bytes: &[u8]) -> Scan {
    #[inline(always)]
    fn at<S: Simd, const ASTRAL: u8>(simd: S, bytes: &[u8]) -> Scan {
        let (max, [nuls, surplus]) =
            pass::<S, S::u8s, Utf8<ASTRAL>, 2>(simd, skip_positive::<S, S::i8s>(simd, bytes));
        Scan::of_utf8(bytes.len().wrapping_sub(surplus), max.reduce_max(), nuls)
    }
    dispatch!(level, simd => at::<_, ASTRAL>(simd, bytes))
}

/// Skips blocks in which every byte is above 0. With signed lanes that is ASCII without a NUL, and with
/// unsigned ones anything without a NUL. It takes one operation a vector, where counting takes four.
/// At least [`MIN_BYTES`] are left.
#[inline(always)]
fn skip_positive<S: Simd, V: SimdInt<S, Element: Pod + Default>>(simd: S, bytes: &[u8]) -> &[u8] {
    let (units, zero) =
        (bytemuck::cast_slice::<u8, V::Element>(bytes), V::splat(simd, Default::default()));
    let load = |units: &[V::Element], index: usize| {
        V::from_slice(simd, &units[index * V::LEN..][..V::LEN])
    };
    if bytes.len() < 2 * SKIPPED_VECTORS * V::LEN || load(units, 0).simd_le(zero).any_true() {
        return bytes;
    }
    let mut skipped = bytes.as_ptr().addr().wrapping_neg() % V::LEN;
    for block in units[skipped..bytes.len() - MIN_BYTES].chunks_exact(SKIPPED_VECTORS * V::LEN) {
        let mut least = load(block, 0);
        for index in 1..SKIPPED_VECTORS {
            least = least.min(load(block, index));
        }
        if least.simd_le(zero).any_true() {
            break;
        }
        skipped += block.len();
    }
    &bytes[skipped..]
}

#[inline(always)]
fn fixed_width<S: Simd, V: SimdInt<S, Element: Unit>>(simd: S, units: &[V::Element]) -> Scan {
    let (bits, [nuls]) = pass::<S, V, FixedWidth, 1>(simd, units);
    let exceeds =
        |limit: u8| (bits & !splat::<S, V>(simd, limit)).simd_ne(splat::<S, V>(simd, 0)).any_true();
    Scan { length: units.len(), need: Need::exceeding(exceeds(0x7f), exceeds(0xff)), nuls }
}

/// What a pass works out: a bound on the units, and `N` counts of them.
trait Encoding<S: Simd, V, const N: usize> {
    /// How far below 0 a lane may count. It may count up to 255 less this.
    const BIAS: u8;

    fn bound(a: V, b: V) -> V;
    /// Adds each vector to its own lanes, so that no addition waits for another. `bound` is theirs.
    fn count<const VECTORS: usize>(simd: S, vectors: [V; VECTORS], bound: V, lanes: &mut [[V; N]]);
}

struct FixedWidth;

impl<S: Simd, V: SimdInt<S, Element: Unit>, const N: usize> Encoding<S, V, N> for FixedWidth {
    const BIAS: u8 = 0;

    #[inline(always)]
    fn bound(a: V, b: V) -> V {
        a | b
    }

    #[inline(always)]
    fn count<const VECTORS: usize>(simd: S, vectors: [V; VECTORS], _: V, lanes: &mut [[V; N]]) {
        for (vector, lanes) in vectors.into_iter().zip(lanes) {
            lanes[0] += splat::<S, V>(simd, 1).saturating_sub(vector);
        }
    }
}

/// Counts NULs, and how many more bytes there are than units.
struct Utf8<const ASTRAL: u8>;

impl<S: Simd, const ASTRAL: u8> Encoding<S, S::u8s, 2> for Utf8<ASTRAL> {
    const BIAS: u8 = 128;

    #[inline(always)]
    fn bound(a: S::u8s, b: S::u8s) -> S::u8s {
        a.max(b)
    }

    #[inline(always)]
    fn count<const VECTORS: usize>(
        simd: S,
        vectors: [S::u8s; VECTORS],
        max: S::u8s,
        lanes: &mut [[S::u8s; 2]],
    ) {
        FixedWidth::count(simd, vectors, max, lanes);
        // Text tends to stay in one script, so this is well predicted.
        if max.simd_ge(0x80).any_true() {
            let surpluses =
                std::array::from_fn(|high| 1u8.wrapping_sub(utf8_units((high as u8) << 4, ASTRAL)));
            let surpluses = S::u8s::block_splat(u8x16::load_array(simd, surpluses));
            for (vector, [_, surplus]) in vectors.into_iter().zip(lanes) {
                *surplus += surpluses.swizzle_dyn_within_blocks(vector >> 4);
            }
        }
    }
}

#[inline(always)]
fn pass<S: Simd, V: SimdInt<S, Element: Unit>, E: Encoding<S, V, N>, const N: usize>(
    simd: S,
    units: &[V::Element],
) -> (V, [usize; N]) {
    let load = |units: &[V::Element], start: usize| V::from_slice(simd, &units[start..][..V::LEN]);
    let first_lanes = |count: usize| load(V::Element::LANE_MASKS, MIN_BYTES - count);
    let zero: V = splat(simd, 0);
    let mut lanes = [[zero; N]; UNROLL];

    // Loads that straddle cache lines run at half speed, so the body is aligned. The two ends are
    // loaded apart, and the lanes that the body covers too are masked out of their counts.
    let head = units.as_ptr().addr().wrapping_neg() / size_of::<V::Element>() % V::LEN;
    let tail = (units.len() - head) % V::LEN;
    let (first, last) = (load(units, 0), load(units, units.len() - V::LEN));
    let mut bound = E::bound(first, last);
    E::count(simd, [first, last], bound, &mut lanes);
    for (lanes, mask) in lanes.iter_mut().zip([first_lanes(head), !first_lanes(V::LEN - tail)]) {
        for lanes in lanes {
            *lanes &= mask;
        }
    }

    // Two bounds, because one would be the longest chain of dependent operations in a step.
    let (mut sums, mut other_bound) = ([0; N], zero);
    let mut body = &units[head..units.len() - tail];
    // A lane counts at most one per vector, the two ends included.
    let steps_per_sum = (usize::from(u8::MAX - E::BIAS) - 2) / UNROLL;
    loop {
        let block;
        (block, body) = body.split_at(body.len().min(steps_per_sum * UNROLL * V::LEN));
        let mut steps = block.chunks_exact(UNROLL * V::LEN);
        for units in &mut steps {
            let [a, b, c, d] = [
                load(units, 0),
                load(units, V::LEN),
                load(units, 2 * V::LEN),
                load(units, 3 * V::LEN),
            ];
            let halves = [E::bound(a, b), E::bound(c, d)];
            (bound, other_bound) = (E::bound(bound, halves[0]), E::bound(other_bound, halves[1]));
            E::count(simd, [a, b, c, d], E::bound(halves[0], halves[1]), &mut lanes);
        }
        for units in steps.remainder().chunks_exact(V::LEN).take(UNROLL - 1) {
            bound = E::bound(bound, load(units, 0));
            E::count(simd, [load(units, 0)], bound, &mut lanes);
        }
        let [a, b, c, d] = std::mem::replace(&mut lanes, [[zero; N]; UNROLL]);
        for count in 0..N {
            let lanes = a[count] + b[count] + c[count] + d[count];
            sums[count] = sum(simd, lanes, E::BIAS).wrapping_add(sums[count]);
        }
        if body.is_empty() {
            return (E::bound(bound, other_bound), sums);
        }
    }
}

trait Unit: Copy + From<u8> + 'static {
    /// [`MIN_BYTES`] units of all ones, then as many zeros.
    const LANE_MASKS: &[Self];
}

macro_rules! unit {
    ($type:ty) => {
        impl Unit for $type {
            const LANE_MASKS: &[Self] = [[Self::MAX; MIN_BYTES], [0; MIN_BYTES]].as_flattened();
        }
    };
}

unit!(u8);
unit!(u16);

#[inline(always)]
fn splat<S: Simd, V: SimdInt<S, Element: Unit>>(simd: S, value: u8) -> V {
    V::splat(simd, value.into())
}

/// For lanes that each hold from 0 to 255 once `bias` is added. A negative sum wraps.
#[inline(always)]
fn sum<S: Simd, V: SimdInt<S, Element: Unit>>(simd: S, lanes: V, bias: u8) -> usize {
    let zero: V = splat(simd, 0);
    if lanes.simd_eq(zero).all_true() {
        return 0;
    }
    let lanes = lanes + splat::<S, V>(simd, bias);
    let pairs: S::u16s = Bytes::from_bytes(S::u8s::from_slice(simd, lanes.to_bytes().as_slice()));
    usize::from(((pairs & 0xff) + (pairs >> 8)).reduce_sum())
        .wrapping_sub(usize::from(bias) * V::LEN)
}
