//! LZ4 and ZSTD. Every stream here declares its plain length, which is checked before allocating.

use super::bytes::{Cursor, corrupt, ensure};
use super::column::Budget;
use crate::{Error, Result};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

/// One input byte adds at most 255 to a match's length.
const LZ4_MAX_RATIO: u64 = 255;
const LZ4_FRAME_MAGIC: u64 = 0x184d_2204;

fn damaged() -> Error {
    corrupt("compressed data does not match its stated length")
}

fn lz4_output(input: &[u8], length: u64, budget: &mut Budget) -> Result<Vec<u8>> {
    if length / LZ4_MAX_RATIO > input.len() as u64 {
        return Err(damaged());
    }
    Ok(vec![0; budget.spend(length, 1)?])
}

/// Decodes a block into `output` at `filled`. Matches may reach back into what is already there.
fn lz4_block_into(block: &[u8], output: &mut [u8], filled: usize) -> Result<usize> {
    let (earlier, rest) = output.split_at_mut(filled);
    lz4_flex::block::decompress_into_with_dict(block, rest, earlier).map_err(|_| damaged())
}

pub fn lz4_block(input: &[u8], length: u64, budget: &mut Budget) -> Result<Vec<u8>> {
    let mut output = lz4_output(input, length, budget)?;
    if lz4_block_into(input, &mut output, 0)? == output.len() { Ok(output) } else { Err(damaged()) }
}

pub fn lz4_frame(input: &[u8], length: u64, budget: &mut Budget) -> Result<Vec<u8>> {
    const STORED: u64 = 1 << 31;
    let mut output = lz4_output(input, length, budget)?;
    let mut cursor = Cursor(input);
    ensure(cursor.uint(4)? == LZ4_FRAME_MAGIC, "LZ4 data has no frame header")?;
    let flags = cursor.uint(2)?;
    let optional = |flag: u64, size: u64| if flags & flag == 0 { 0 } else { size };
    // The content size, the dictionary id and the header's checksum.
    cursor.take(optional(0x08, 8) + optional(0x01, 4) + 1)?;
    let mut filled = 0;
    while let size @ 1.. = cursor.uint(4)? {
        let block = cursor.take(size & !STORED)?;
        filled += if size & STORED == 0 {
            lz4_block_into(block, &mut output, filled)?
        } else {
            output[filled..].get_mut(..block.len()).ok_or_else(damaged)?.copy_from_slice(block);
            block.len()
        };
        cursor.take(optional(0x10, 4))?;
    }
    if filled == output.len() { Ok(output) } else { Err(damaged()) }
}

/// The output grows with what the frame really holds, so a lying length allocates nothing.
pub fn zstd(mut input: &[u8], length: u64, budget: &mut Budget) -> Result<Vec<u8>> {
    let length = budget.spend(length, 1)?;
    let mut decoder = FrameDecoder::new();
    decoder.init(&mut input).map_err(|_| damaged())?;
    let strategy = BlockDecodingStrategy::UptoBytes(length + 1);
    let finished = decoder.decode_blocks(&mut input, strategy).map_err(|_| damaged())?;
    decoder.collect().filter(|output| finished && output.len() == length).ok_or_else(damaged)
}
