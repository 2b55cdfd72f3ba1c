//! The codecs of Avro blocks.

use super::corrupt;
use crate::{Result, error};
use flate2::{Decompress, FlushDecompress, Status};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

const MAX_BLOCK_BYTES: usize = 64 << 20;

pub(super) enum Codec {
    Null,
    Deflate(Box<Decompress>),
    Snappy,
    Zstandard(Box<FrameDecoder>),
}

impl Codec {
    pub(super) fn named(name: &[u8]) -> Result<Self> {
        Ok(match name {
            b"null" => Self::Null,
            b"deflate" => Self::Deflate(Box::new(Decompress::new(false))),
            b"snappy" => Self::Snappy,
            b"zstandard" => Self::Zstandard(Box::new(FrameDecoder::new())),
            _ => {
                let name = String::from_utf8_lossy(&name[..name.len().min(32)]);
                return Err(error!(
                    Unsupported,
                    "its codec, {name}, is not null, deflate, snappy or zstandard"
                ));
            }
        })
    }

    /// `buffer` is kept from block to block, since pyiceberg makes one of each entry.
    pub(super) fn unpack<'a>(&mut self, mut block: &'a [u8], buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        let plain = match self {
            Self::Null => Some(block),
            Self::Deflate(state) => inflate(state, block, buffer),
            Self::Snappy => unsnap(block, buffer),
            Self::Zstandard(decoder) => {
                let strategy = BlockDecodingStrategy::UptoBytes(MAX_BLOCK_BYTES);
                let is_whole = decoder.reset(&mut block).is_ok()
                    && matches!(decoder.decode_blocks(&mut block, strategy), Ok(true));
                *buffer = decoder.collect().unwrap_or_default();
                is_whole.then_some(&buffer[..])
            }
        };
        plain.ok_or_else(|| corrupt("a block is damaged, or unpacks to more than 64 MiB"))
    }
}

/// Ignores what follows the stream, where pyiceberg leaves three bytes.
fn inflate<'a>(state: &mut Decompress, block: &[u8], buffer: &'a mut Vec<u8>) -> Option<&'a [u8]> {
    state.reset(false);
    loop {
        let (read, written) = (state.total_in() as usize, state.total_out() as usize);
        if written == buffer.len() {
            let larger = (written.max(1 << 12) * 2).min(MAX_BLOCK_BYTES);
            buffer.resize(Some(larger).filter(|&size| size > written)?, 0);
        }
        let status = state.decompress(&block[read..], &mut buffer[written..], FlushDecompress::None).ok()?;
        let written = state.total_out() as usize;
        if status == Status::StreamEnd {
            return Some(&buffer[..written]);
        }
        if written < buffer.len() {
            return None;
        }
    }
}

fn unsnap<'a>(block: &[u8], buffer: &'a mut Vec<u8>) -> Option<&'a [u8]> {
    let (packed, sum) = block.split_last_chunk::<4>()?;
    buffer.resize(snap::raw::decompress_len(packed).ok().filter(|&size| size <= MAX_BLOCK_BYTES)?, 0);
    snap::raw::Decoder::new().decompress(packed, buffer).ok()?;
    let mut crc = flate2::Crc::new();
    crc.update(buffer);
    (crc.sum() == u32::from_be_bytes(*sum)).then_some(&buffer[..])
}
