//! Unpacks a page.

use super::Read;
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
use std::io::Read as _;

pub(super) const NONE: u64 = 0;
const SNAPPY: u64 = 1;
const GZIP: u64 = 2;
const ZSTD: u64 = 6;
const LZ4_RAW: u64 = 7;

/// Neither Snappy nor LZ4 packs tighter, so a damaged size is seen before its memory is filled.
const MAX_BLOCK_RATIO: usize = 255;

/// Appends `packed` to `page`, which must then have `size` bytes.
pub(super) fn unpack(codec: u64, packed: &[u8], page: &mut Vec<u8>, size: usize) -> Read<()> {
    let start = page.len();
    let is_sound = match codec {
        _ if codec == NONE || packed.is_empty() => {
            page.extend_from_slice(packed);
            true
        }
        SNAPPY | LZ4_RAW if size < start || (size - start) / MAX_BLOCK_RATIO > packed.len() => false,
        SNAPPY | LZ4_RAW => {
            // `resize` writes byte by byte when compiled for size.
            while page.len() < size {
                page.extend_from_slice(&[0; 1024][..(size - page.len()).min(1024)]);
            }
            let written = match codec {
                SNAPPY => snap::raw::Decoder::new().decompress(packed, &mut page[start..]).ok(),
                _ => lz4_flex::block::decompress_into(packed, &mut page[start..]).ok(),
            };
            written == Some(size - start)
        }
        GZIP => flate2::bufread::MultiGzDecoder::new(packed).take(size as u64 + 1).read_to_end(page).is_ok(),
        ZSTD => unzstd(packed, page, size).is_some(),
        _ => return Err("its compression is not Snappy, gzip, Zstandard or LZ4_RAW"),
    };
    if is_sound && page.len() == size { Ok(()) } else { Err("a page cannot be unpacked") }
}

/// In steps, so that the decoder does not hold a second copy of the page.
fn unzstd(mut packed: &[u8], page: &mut Vec<u8>, size: usize) -> Option<()> {
    let mut decoder = FrameDecoder::new();
    while !packed.is_empty() {
        decoder.reset(&mut packed).ok()?;
        let mut is_finished = false;
        while !is_finished {
            is_finished =
                decoder.decode_blocks(&mut packed, BlockDecodingStrategy::UptoBytes(1 << 20)).ok()?;
            let part = decoder.collect().unwrap_or_default();
            if page.len() + part.len() > size {
                return None;
            }
            page.extend_from_slice(&part);
        }
    }
    Some(())
}
