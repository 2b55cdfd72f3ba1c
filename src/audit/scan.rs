//! Searches in a row or a key, 16 bytes at a time. They are too short to repay a call to `memchr`, so these are
//! inlined.

const BLOCK: usize = 16;

#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
mod block {
    use std::arch::wasm32::{u8x16_bitmask, u8x16_eq, u64x2, v128};

    /// Compiles to one load.
    #[inline(always)]
    fn load(block: &[u8; 16]) -> v128 {
        let whole = u128::from_le_bytes(*block);
        u64x2(whole as u64, (whole >> 64) as u64)
    }

    /// A bit for each place at which the blocks agree.
    #[inline(always)]
    pub(super) fn matches(one: &[u8; 16], other: &[u8; 16]) -> u16 {
        u8x16_bitmask(u8x16_eq(load(one), load(other)))
    }

    /// A bit for each place that holds `byte`.
    #[inline(always)]
    pub(super) fn places(block: &[u8; 16], byte: u8) -> u16 {
        u8x16_bitmask(u8x16_eq(load(block), std::arch::wasm32::u8x16_splat(byte)))
    }
}

#[cfg(not(all(target_arch = "wasm32", target_feature = "simd128")))]
mod block {
    pub(super) fn matches(one: &[u8; 16], other: &[u8; 16]) -> u16 {
        (0..16).fold(0, |bits, at| bits | u16::from(one[at] == other[at]) << at)
    }

    pub(super) fn places(block: &[u8; 16], byte: u8) -> u16 {
        matches(block, &[byte; 16])
    }
}

#[inline(always)]
fn block_at(text: &[u8], at: usize) -> Option<&[u8; BLOCK]> {
    if at <= text.len() { text[at..].first_chunk() } else { None }
}

/// The first place from `at` on that holds one of two bytes.
#[inline(always)]
pub(super) fn find_either(text: &[u8], mut at: usize, one: u8, other: u8) -> Option<usize> {
    while let Some(block) = block_at(text, at) {
        let found = block::places(block, one) | block::places(block, other);
        if found != 0 {
            return Some(at + found.trailing_zeros() as usize);
        }
        at += BLOCK;
    }
    memchr::memchr2(one, other, text.get(at..)?).map(|found| at + found)
}

#[inline(always)]
pub(super) fn starts_with(text: &[u8], start: &[u8]) -> bool {
    let Some(last) = start.len().checked_sub(BLOCK) else { return memchr::arch::all::is_prefix(text, start) };
    // From the end, where neighbouring folders differ.
    let mut at = last;
    while let (Some(one), Some(other)) = (block_at(text, at), block_at(start, at)) {
        if block::matches(one, other) != u16::MAX {
            break;
        }
        if at == 0 {
            return true;
        }
        at = at.saturating_sub(BLOCK);
    }
    false
}

/// Whether `text` holds `word`, which is not empty.
#[inline(always)]
pub(super) fn holds(text: &[u8], word: &[u8]) -> bool {
    let span = word.len() - 1;
    let is_in = |part: &[u8]| part.windows(word.len()).any(|window| window[0] == word[0] && window == word);
    let Some(last) = text.len().checked_sub(span + BLOCK) else { return is_in(text) };
    let mut at = 0;
    while let (Some(firsts), Some(lasts)) = (block_at(text, at), block_at(text, at + span)) {
        let likely = block::places(firsts, word[0]) & block::places(lasts, word[span]);
        if likely != 0 && is_in(&text[at..at + span + BLOCK]) {
            return true;
        }
        if at == last {
            break;
        }
        at = if at + BLOCK < last { at + BLOCK } else { last };
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_what_lies_at_any_place_of_any_length() {
        for (length, place) in (0..70).flat_map(|length| (0..=length).map(move |place| (length, place))) {
            let plain = vec![b'x'; length];
            let with = |part: &[u8]| [&plain[..place], part, &plain[place..]].concat();
            assert_eq!(find_either(&with(b"ab"), 0, b'b', b'a'), Some(place));
            assert_eq!(find_either(&with(b"ab"), place + 1, b'b', b'a'), Some(place + 1));
            assert_eq!(find_either(&with(b"ab"), place + 2, b'b', b'a'), None);
            assert!(holds(&with(b"_word"), b"_word") && !holds(&with(b"_ward"), b"_word"));
            assert!(starts_with(&with(b"a"), &plain[..place]));
            assert_eq!(starts_with(&with(b"a"), &plain), place == length);
            assert_eq!(starts_with(&plain[..place], &plain), place == length);
        }
    }
}
