//! Dictionary indices and null levels in formats 2.1 and 2.2: flat, run-length or bit-packed.

use super::values::{Wrapper, flat_width, width};
use super::{NULL, buffer, unknown};
use crate::Result;
use crate::lance::format::bytes::{Cursor, ensure, slice, uint};
use crate::lance::format::column::Budget;
use crate::lance::format::proto::codec::*;
use crate::lance::format::protobuf::Message;

/// Values are bit-packed this many at a time.
const GROUP: usize = 1024;

/// A value too large to be an index stays too large, and never turns into [`NULL`].
fn narrow(value: u64) -> u32 {
    value.min(u64::from(NULL - 1)) as u32
}

/// Exactly `count` integers from the value buffers of a chunk.
pub(super) fn integers(
    encoding: Message,
    buffers: &[&[u8]],
    count: usize,
    budget: &mut Budget,
) -> Result<Vec<u32>> {
    let (wrapper, case, content) = Wrapper::peel(encoding)?;
    let bytes = &*wrapper.open(buffer(buffers, 0)?, budget)?;
    let mut out = Vec::new();
    match case {
        FLAT => flat(bytes, width(content.int(flat::BITS))?, count, &mut out)?,
        RLE => runs(content, bytes, buffer(buffers, 1)?, count, &mut out)?,
        INLINE_BITPACKING => inline(bytes, width(content.int(inline::UNPACKED_BITS))?, count, &mut out)?,
        OUT_OF_LINE_BITPACKING => {
            out_of_line(
                bytes,
                width(content.int(out_of_line::UNPACKED_BITS))?,
                content.message(out_of_line::VALUES)?.message(FLAT)?.int(flat::BITS),
                count,
                &mut out,
            )?;
        }
        BYTE_STREAM_SPLIT => {
            streams(bytes, flat_width(content.message(byte_stream_split::VALUES)?)?, count, &mut out)?
        }
        _ => return Err(unknown("value encoding", case)),
    }
    out.truncate(count);
    Ok(out)
}

/// Exactly `count` levels from their one buffer, in which run lengths follow the run values.
pub(super) fn levels(encoding: Message, bytes: &[u8], count: usize, budget: &mut Budget) -> Result<Vec<u32>> {
    let mut rest = Cursor(bytes);
    let first = if encoding.has(RLE) { rest.sized(8)? } else { bytes };
    integers(encoding, &[first, rest.0], count, budget)
}

fn flat(bytes: &[u8], width: u64, count: usize, out: &mut Vec<u32>) -> Result<()> {
    let bytes = slice(bytes, 0, count as u64 * width)?;
    out.extend(bytes.chunks_exact(width as usize).map(|value| narrow(uint(value))));
    Ok(())
}

/// The first byte of every value, then the second of every value, and so on.
fn streams(bytes: &[u8], width: u64, count: usize, out: &mut Vec<u32>) -> Result<()> {
    let bytes = slice(bytes, 0, count as u64 * width)?;
    let value = |row: usize| {
        (0..width as usize).fold(0, |value, byte| value | u64::from(bytes[byte * count + row]) << (8 * byte))
    };
    out.extend((0..count).map(|row| narrow(value(row))));
    Ok(())
}

fn runs(encoding: Message, values: &[u8], lengths: &[u8], count: usize, out: &mut Vec<u32>) -> Result<()> {
    let value_width = flat_width(encoding.message(rle::VALUES)?)?;
    let length_width = flat_width(encoding.message(rle::RUN_LENGTHS)?)?;
    let mut values = Cursor(values);
    let mut lengths = Cursor(lengths);
    while out.len() < count {
        let length = lengths.uint(length_width)?.min((count - out.len()) as u64);
        out.resize(out.len() + length as usize, narrow(values.uint(value_width)?));
    }
    Ok(())
}

/// Each group starts with a word that gives its bit width.
fn inline(bytes: &[u8], width: u64, count: usize, out: &mut Vec<u32>) -> Result<()> {
    let mut cursor = Cursor(bytes);
    while out.len() < count {
        let bits = cursor.uint(width)?;
        unpack_group(&mut cursor, width, bits, out)?;
    }
    Ok(())
}

/// A short last group is stored unpacked when that is smaller. Only its size tells.
fn out_of_line(bytes: &[u8], width: u64, bits: u64, count: usize, out: &mut Vec<u32>) -> Result<()> {
    let mut cursor = Cursor(bytes);
    while out.len() < count {
        let left = count - out.len();
        if left < GROUP && cursor.0.len() as u64 == left as u64 * width {
            return flat(cursor.0, width, left, out);
        }
        unpack_group(&mut cursor, width, bits, out)?;
    }
    Ok(())
}

/// FastLanes order: words are dealt round the lanes, and each lane packs one value per row.
fn unpack_group(cursor: &mut Cursor, width: u64, bits: u64, out: &mut Vec<u32>) -> Result<()> {
    const ROW_ORDER: [usize; 8] = [0, 4, 2, 6, 1, 5, 3, 7];
    ensure(bits <= width * 8, "values are packed wider than their type")?;
    let packed = cursor.take(bits * GROUP as u64 / 8)?;
    let first = out.len();
    out.resize(first + GROUP, 0);
    if bits == 0 {
        return Ok(());
    }
    let words: Vec<u64> = packed.chunks_exact(width as usize).map(uint).collect();
    let word_bits = width as usize * 8;
    let bits = bits as usize;
    let lanes = GROUP / word_bits;
    let mask = u64::MAX >> (64 - bits);
    for row in 0..word_bits {
        let word = row * bits / word_bits * lanes;
        let shift = row * bits % word_bits;
        let start = first + ROW_ORDER[row / 8] * 16 + row % 8 * 128;
        for (lane, slot) in out[start..start + lanes].iter_mut().enumerate() {
            let mut value = words[word + lane] >> shift;
            if shift + bits > word_bits {
                value |= words[word + lanes + lane] << (word_bits - shift);
            }
            *slot = narrow(value & mask);
        }
    }
    Ok(())
}
