//! The byte searches that run for every object. The module is compiled for size, under which the
//! library's own cost a call or more per use, and `==` on slices goes byte by byte.

/// The first position of `needle`.
#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
#[inline(always)]
pub fn find(needle: u8, text: &[u8]) -> Option<usize> {
    use core::arch::wasm32::{u8x16_bitmask, u8x16_eq, u8x16_splat, u64x2};
    let mut rest = text;
    while let Some((block, after)) = rest.split_first_chunk() {
        let block = u128::from_le_bytes(*block);
        let matches = u8x16_bitmask(u8x16_eq(u64x2(block as u64, (block >> 64) as u64), u8x16_splat(needle)));
        if matches != 0 {
            return Some(text.len() - rest.len() + matches.trailing_zeros() as usize);
        }
        rest = after;
    }
    while let [byte, after @ ..] = rest {
        if *byte == needle {
            return Some(text.len() - rest.len());
        }
        rest = after;
    }
    None
}

#[cfg(not(all(target_arch = "wasm32", target_feature = "simd128")))]
pub use memchr::memchr as find;

#[inline(always)]
pub fn same(left: &[u8], right: &[u8]) -> bool {
    left.len() == right.len() && starts_with(left, right)
}

#[inline(always)]
pub fn starts_with(mut text: &[u8], mut prefix: &[u8]) -> bool {
    while let ([a, b, c, d, e, f, g, h, text_rest @ ..], [i, j, k, l, m, n, o, p, prefix_rest @ ..]) =
        (text, prefix)
    {
        if u64::from_le_bytes([*a, *b, *c, *d, *e, *f, *g, *h])
            != u64::from_le_bytes([*i, *j, *k, *l, *m, *n, *o, *p])
        {
            return false;
        }
        (text, prefix) = (text_rest, prefix_rest);
    }
    while let ([a, text_rest @ ..], [b, prefix_rest @ ..]) = (text, prefix) {
        if *a != *b {
            return false;
        }
        (text, prefix) = (text_rest, prefix_rest);
    }
    prefix.is_empty()
}
