//! The distance between a query's vector and a stored one, as LanceDB defines `_distance`.

use super::query::DistanceType;
use half::f16;
use lanes::Lanes;

/// Four floats side by side.
#[cfg(target_arch = "wasm32")]
mod lanes {
    use std::arch::wasm32::*;

    pub(super) type Lanes = v128;
    pub(super) const ZERO: Lanes = f32x4(0.0, 0.0, 0.0, 0.0);

    #[inline(always)]
    #[expect(unsafe_code, reason = "no safe function loads a vector in one instruction")]
    pub(super) fn load(bytes: &[u8; 16]) -> Lanes {
        // SAFETY: the reference covers the 16 bytes that are read, and `v128_load` needs no alignment.
        unsafe { v128_load(bytes.as_ptr().cast()) }
    }

    /// A half's bits, moved to a float's places, are that float divided by 2^112, unless they are infinity or NaN.
    #[inline(always)]
    pub(super) fn load_halves(bytes: &[u8; 8]) -> Lanes {
        let halves = u32x4_extend_low_u16x8(u64x2_splat(u64::from_le_bytes(*bytes)));
        let magnitude = v128_and(halves, u32x4_splat(0x7fff));
        let sign = u32x4_shl(v128_xor(halves, magnitude), 16);
        let finite = f32x4_mul(u32x4_shl(magnitude, 13), f32x4_splat(f32::from_bits((127 + 112) << 23)));
        let exponent = v128_and(i32x4_gt(magnitude, i32x4_splat(0x7bff)), f32x4_splat(f32::INFINITY));
        v128_or(v128_or(finite, exponent), sign)
    }

    #[inline(always)]
    pub(super) fn subtract(a: Lanes, b: Lanes) -> Lanes {
        f32x4_sub(a, b)
    }

    #[inline(always)]
    pub(super) fn add_product(sum: Lanes, a: Lanes, b: Lanes) -> Lanes {
        f32x4_add(sum, f32x4_mul(a, b))
    }

    #[inline(always)]
    pub(super) fn total([a, b, c, d]: [Lanes; 4]) -> f32 {
        let sum = f32x4_add(f32x4_add(a, b), f32x4_add(c, d));
        (f32x4_extract_lane::<0>(sum) + f32x4_extract_lane::<1>(sum))
            + (f32x4_extract_lane::<2>(sum) + f32x4_extract_lane::<3>(sum))
    }
}

/// The same for the tests, which run natively.
#[cfg(not(target_arch = "wasm32"))]
mod lanes {
    use std::array::from_fn;

    pub(super) type Lanes = [f32; 4];
    pub(super) const ZERO: Lanes = [0.0; 4];

    pub(super) fn load(bytes: &[u8; 16]) -> Lanes {
        from_fn(|lane| f32::from_le_bytes(bytes.as_chunks().0[lane]))
    }

    pub(super) fn load_halves(bytes: &[u8; 8]) -> Lanes {
        from_fn(|lane| half::f16::from_le_bytes(bytes.as_chunks().0[lane]).to_f32())
    }

    pub(super) fn subtract(a: Lanes, b: Lanes) -> Lanes {
        from_fn(|lane| a[lane] - b[lane])
    }

    pub(super) fn add_product(sum: Lanes, a: Lanes, b: Lanes) -> Lanes {
        from_fn(|lane| sum[lane] + a[lane] * b[lane])
    }

    pub(super) fn total(sums: [Lanes; 4]) -> f32 {
        sums.as_flattened().iter().sum()
    }
}

/// How many values one step takes: four sums of four lanes, so that no addition waits for the one before it.
const STEP: usize = 16;

/// The squares of the differences for l2, and otherwise the products; and for cosine the stored values' squares.
struct Sums {
    main: [Lanes; 4],
    squares: [Lanes; 4],
}

impl Sums {
    #[inline(always)]
    fn add(&mut self, kind: DistanceType, slot: usize, query: &[u8; 16], stored: Lanes) {
        let query = lanes::load(query);
        if matches!(kind, DistanceType::L2) {
            let difference = lanes::subtract(query, stored);
            self.main[slot] = lanes::add_product(self.main[slot], difference, difference);
        } else {
            self.main[slot] = lanes::add_product(self.main[slot], query, stored);
        }
        if matches!(kind, DistanceType::Cosine) {
            self.squares[slot] = lanes::add_product(self.squares[slot], stored, stored);
        }
    }

    /// Written out, since a build for size unrolls no loop.
    #[inline(always)]
    fn step<const BYTES: usize>(
        &mut self,
        kind: DistanceType,
        query: &[[u8; 16]; 4],
        stored: &[[u8; BYTES]; 4],
        load: impl Fn(&[u8; BYTES]) -> Lanes,
    ) {
        self.add(kind, 0, &query[0], load(&stored[0]));
        self.add(kind, 1, &query[1], load(&stored[1]));
        self.add(kind, 2, &query[2], load(&stored[2]));
        self.add(kind, 3, &query[3], load(&stored[3]));
    }
}

/// `BYTES` is what four stored values take. It is inlined so that each `kind` has a loop of its own.
#[inline(always)]
fn sum<const BYTES: usize>(
    kind: DistanceType,
    query: &[[[u8; 16]; 4]],
    stored: &[u8],
    load: impl Fn(&[u8; BYTES]) -> Lanes + Copy,
) -> (f32, f32) {
    let mut sums = Sums { main: [lanes::ZERO; 4], squares: [lanes::ZERO; 4] };
    let steps = stored.as_chunks::<BYTES>().0.as_chunks::<4>().0;
    let steps = &steps[..steps.len().min(query.len())];
    let mut at = 0;
    while at < steps.len() {
        sums.step(kind, &query[at], &steps[at], load);
        at += 1;
    }
    if let Some(last) = query.get(at) {
        let rest = &stored[at * 4 * BYTES..];
        let mut padded = [[0; BYTES]; 4];
        padded.as_flattened_mut()[..rest.len()].copy_from_slice(rest);
        sums.step(kind, last, &padded, load);
    }
    (lanes::total(sums.main), lanes::total(sums.squares))
}

/// A query's vector, ready to be compared with those of one column.
pub(super) struct Target {
    kind: DistanceType,
    /// The bytes of a stored value.
    width: usize,
    /// Its floats, with zeros up to a whole step.
    bytes: Vec<u8>,
    length: f64,
}

impl Target {
    pub(super) fn new(vector: &[f32], kind: DistanceType, width: usize) -> Self {
        let mut bytes = Vec::new();
        let mut squares = 0.0;
        for &value in vector {
            // Lance gives the query the column's type first.
            let value = if width == size_of::<f16>() { f16::from_f32(value).to_f32() } else { value };
            bytes.extend_from_slice(&value.to_le_bytes());
            squares += f64::from(value) * f64::from(value);
        }
        bytes.resize(vector.len().next_multiple_of(STEP) * size_of::<f32>(), 0);
        Self { kind, width, bytes, length: squares.sqrt() }
    }

    /// `stored` has as many values as the query's vector. NaN if there is no distance, as for cosine and zeros.
    pub(super) fn distance(&self, stored: &[u8]) -> f32 {
        use DistanceType::{Cosine, Dot, L2};
        let query = self.bytes.as_chunks().0.as_chunks().0;
        let (main, squares) = match (self.width, self.kind) {
            (2, L2) => sum(L2, query, stored, lanes::load_halves),
            // Beside the work of widening halves, squares that dot does not need cost little.
            (2, _) => sum(Cosine, query, stored, lanes::load_halves),
            (4, L2) => sum(L2, query, stored, lanes::load),
            (4, Cosine) => sum(Cosine, query, stored, lanes::load),
            (4, Dot) => sum(Dot, query, stored, lanes::load),
            _ => return self.distance_of_doubles(stored),
        };
        self.finish(main.into(), squares.into())
    }

    fn distance_of_doubles(&self, stored: &[u8]) -> f32 {
        let mut main = 0.0;
        let mut squares = 0.0;
        for (query, stored) in self.bytes.as_chunks().0.iter().zip(stored.as_chunks().0) {
            let query = f64::from(f32::from_le_bytes(*query));
            let stored = f64::from_le_bytes(*stored);
            main += if self.kind == DistanceType::L2 {
                (query - stored) * (query - stored)
            } else {
                query * stored
            };
            squares += stored * stored;
        }
        self.finish(main, squares)
    }

    fn finish(&self, main: f64, squares: f64) -> f32 {
        match self.kind {
            DistanceType::L2 => main as f32,
            DistanceType::Cosine => 1.0 - (main / self.length / squares.sqrt()) as f32,
            DistanceType::Dot => 1.0 - main as f32,
        }
    }
}
