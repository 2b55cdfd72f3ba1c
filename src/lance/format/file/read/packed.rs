//! Integers of one to eight bytes, stored as bit-packed groups, runs or byte streams.
//!
//! Each function gives `count` plain little-endian values of `width` bytes. The caller has paid for them.

use crate::Result;
use crate::lance::format::bytes::{Cursor, ensure, slice, uint};

/// Values are bit-packed this many at a time.
const GROUP: usize = 1024;
/// A group is laid out in rows of this many 64-bit words, whatever the width of its values.
const ROW_WORDS: usize = 16;

/// Multiplying a value by this repeats it across 64 bits.
fn repeater(width: usize) -> u64 {
    u64::MAX / low_bits(width * 8)
}

fn low_bits(count: usize) -> u64 {
    u64::MAX.checked_shr(64 - count as u32).unwrap_or(0)
}

/// With `bits` every group has that bit width. Without, each starts with a value that gives its own.
pub(super) fn groups(stored: &[u8], width: usize, bits: Option<u64>, count: usize) -> Result<Vec<u8>> {
    let mut stored = Cursor(stored);
    let mut out = vec![0; count.next_multiple_of(GROUP) * width];
    for (index, group) in out.chunks_exact_mut(GROUP * width).enumerate() {
        let left = count - index * GROUP;
        let bits = match bits {
            // A short last group is stored unpacked when that is smaller. Only its size tells.
            Some(_) if left < GROUP && stored.0.len() == left * width => {
                group[..stored.0.len()].copy_from_slice(stored.0);
                break;
            }
            Some(bits) => bits,
            None => stored.uint(width as u64)?,
        };
        ensure(bits <= width as u64 * 8, "values are packed wider than their type")?;
        let packed = stored.take(bits * GROUP as u64 / 8)?;
        if bits > 0 {
            unpack(packed.as_chunks().0, width, bits as usize, group.as_chunks_mut().0);
        }
    }
    out.truncate(count * width);
    Ok(out)
}

/// FastLanes order: the values of a row lie side by side in lanes, and all take the same shift, so the lanes
/// of a 64-bit word are unpacked together.
fn unpack(packed: &[[u8; 8]], width: usize, bits: usize, out: &mut [[u8; 8]]) {
    const ROW_ORDER: [usize; 8] = [0, 4, 2, 6, 1, 5, 3, 7];
    let packed = packed.as_chunks::<ROW_WORDS>().0;
    let lane_bits = width * 8;
    let repeater = repeater(width);
    for row in 0..lane_bits {
        let shift = row * bits % lane_bits;
        let here = bits.min(lane_bits - shift);
        let low_mask = low_bits(here) * repeater;
        let high_mask = low_bits(bits - here) * repeater;
        let low = &packed[row * bits / lane_bits];
        let high = &packed[(row * bits + bits - 1) / lane_bits];
        let first = (ROW_ORDER[row / 8] * 16 + row % 8 * 128) * width / 8;
        let Some(slots) = out[first..].first_chunk_mut::<ROW_WORDS>() else { return };
        let mut word = 0;
        while word < ROW_WORDS {
            let carried = (u64::from_le_bytes(high[word]) & high_mask).wrapping_shl(here as u32);
            slots[word] = (u64::from_le_bytes(low[word]) >> shift & low_mask | carried).to_le_bytes();
            word += 1;
        }
    }
}

/// Each value stands as many times as its length says.
pub(super) fn runs(values: &[u8], lengths: &[u8], width: usize, count: usize) -> Result<Vec<u8>> {
    let size = count * width;
    let repeater = repeater(width);
    // Whole words are written. The next run overwrites what reaches past this one's end.
    let mut out = vec![0; size + 8];
    let mut start = 0;
    for (value, &length) in values.chunks_exact(width).zip(lengths) {
        let word = (uint(value) * repeater).to_le_bytes();
        let end = size.min(start + usize::from(length) * width);
        while let Some(slot) = out[start..].first_chunk_mut().filter(|_| start < end) {
            *slot = word;
            start += 8;
        }
        start = end;
    }
    ensure(start == size, "a chunk's runs are shorter than its values")?;
    out.truncate(size);
    Ok(out)
}

/// The first byte of every value, then the second of every value, and so on.
pub(super) fn streams(stored: &[u8], width: usize, count: usize) -> Result<Vec<u8>> {
    let stored = slice(stored, 0, (count * width) as u64)?;
    let mut out = vec![0; stored.len()];
    for byte in 0..width {
        for value in 0..count {
            out[value * width + byte] = stored[byte * count + value];
        }
    }
    Ok(out)
}
