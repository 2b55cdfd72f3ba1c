//! The byte searches that run for every step, object or row. In a module compiled for size, the
//! library's own cost a call or more per use, and `==` on slices goes byte by byte.

#[cfg(not(all(target_arch = "wasm32", target_feature = "simd128")))]
pub use portable::{find, same, unquoted_len};
#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
pub use vectors::{find, same, unquoted_len};

#[inline(always)]
pub fn starts_with(text: &[u8], prefix: &[u8]) -> bool {
    text.len() >= prefix.len() && same(&text[..prefix.len()], prefix)
}

#[cfg(not(all(target_arch = "wasm32", target_feature = "simd128")))]
mod portable {
    pub use memchr::memchr as find;

    pub fn same(left: &[u8], right: &[u8]) -> bool {
        left == right
    }

    pub fn unquoted_len(text: &[u8]) -> usize {
        text.iter().take_while(|&&byte| byte >= b' ' && byte != b'"' && byte != b'\\').count()
    }
}

/// Sixteen bytes at a time. What is left at the end is part of a last block that overlaps the one before.
#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
mod vectors {
    use core::arch::wasm32::{
        u8x16_bitmask, u8x16_eq, u8x16_lt, u8x16_splat, u64x2, v128, v128_any_true, v128_or, v128_xor,
    };

    /// Compiles to one load, and needs no `unsafe`.
    #[inline(always)]
    fn load(block: &[u8; 16]) -> v128 {
        let bits = u128::from_le_bytes(*block);
        u64x2(bits as u64, (bits >> 64) as u64)
    }

    #[inline(always)]
    pub fn find(needle: u8, text: &[u8]) -> Option<usize> {
        let (needles, mut rest) = (u8x16_splat(needle), text);
        while let Some((block, after)) = rest.split_first_chunk() {
            let found = u8x16_bitmask(u8x16_eq(load(block), needles));
            if found != 0 {
                return Some(text.len() - rest.len() + found.trailing_zeros() as usize);
            }
            rest = after;
        }
        let Some(block) = text.last_chunk() else { return text.iter().position(|&byte| byte == needle) };
        let found = u8x16_bitmask(u8x16_eq(load(block), needles));
        (found != 0).then_some(text.len() - block.len() + found.trailing_zeros() as usize)
    }

    /// How many bytes come before a double quote, a backslash or a control character, or before the
    /// last few bytes of the text.
    #[inline(always)]
    pub fn unquoted_len(text: &[u8]) -> usize {
        let mut rest = text;
        while let Some((block, after)) = rest.split_first_chunk() {
            let block = load(block);
            let marks = v128_or(u8x16_eq(block, u8x16_splat(b'"')), u8x16_eq(block, u8x16_splat(b'\\')));
            let found = u8x16_bitmask(v128_or(marks, u8x16_lt(block, u8x16_splat(b' '))));
            if found != 0 {
                return text.len() - rest.len() + found.trailing_zeros() as usize;
            }
            rest = after;
        }
        text.len() - rest.len()
    }

    #[inline(always)]
    pub fn same(mut left: &[u8], mut right: &[u8]) -> bool {
        if left.len() != right.len() {
            return false;
        }
        let (Some(left_end), Some(right_end)) = (left.last_chunk(), right.last_chunk()) else {
            return same_short(left, right);
        };
        let mut difference = v128_xor(load(left_end), load(right_end));
        while let (Some((a, left_rest)), Some((b, right_rest))) =
            (left.split_first_chunk(), right.split_first_chunk())
        {
            (difference, left, right) =
                (v128_or(difference, v128_xor(load(a), load(b))), left_rest, right_rest);
        }
        !v128_any_true(difference)
    }

    /// For equal lengths below sixteen: two words that may overlap.
    fn same_short(left: &[u8], right: &[u8]) -> bool {
        #[inline(always)]
        fn same_ends<const N: usize>(left: &[u8], right: &[u8]) -> bool {
            left.first_chunk::<N>() == right.first_chunk() && left.last_chunk::<N>() == right.last_chunk()
        }
        match left.len() {
            8.. => same_ends::<8>(left, right),
            4.. => same_ends::<4>(left, right),
            2.. => same_ends::<2>(left, right),
            _ => left.first() == right.first(),
        }
    }
}
