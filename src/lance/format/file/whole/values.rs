//! String values in formats 2.1 and 2.2: offsets and bytes, perhaps under FSST, LZ4 or ZSTD.

use super::unknown;
use crate::Result;
use crate::lance::format::bytes::{Cursor, ensure, slice, unsupported};
use crate::lance::format::column::{Budget, Column, ROW_OVERHEAD};
use crate::lance::format::compression::{lz4_block, zstd};
use crate::lance::format::fsst::Symbols;
use crate::lance::format::proto::codec::*;
use crate::lance::format::protobuf::Message;
use std::borrow::Cow;

/// The general-purpose compression around an encoding.
#[derive(Clone, Copy)]
pub(super) enum Wrapper {
    None,
    Lz4,
    Zstd,
}

impl Wrapper {
    /// The wrapper, then the case and content of the encoding inside it.
    pub(super) fn peel(encoding: Message) -> Result<(Self, u64, Message)> {
        let (case, content) = encoding.case()?;
        if case != GENERAL {
            return Ok((Self::None, case, content));
        }
        let wrapper = match content.message(general::COMPRESSION)?.int(compression::SCHEME) {
            scheme::LZ4 => Self::Lz4,
            scheme::ZSTD => Self::Zstd,
            scheme => return Err(unknown("compression scheme", scheme)),
        };
        let (case, content) = content.message(general::VALUES)?.case()?;
        Ok((wrapper, case, content))
    }

    pub(super) fn open<'a>(self, bytes: &'a [u8], budget: &mut Budget) -> Result<Cow<'a, [u8]>> {
        let mut cursor = Cursor(bytes);
        match self {
            Self::None => Ok(Cow::Borrowed(bytes)),
            Self::Lz4 => {
                cursor.uint(4).and_then(|length| lz4_block(cursor.0, length, budget)).map(Cow::Owned)
            }
            Self::Zstd => cursor.uint(8).and_then(|length| zstd(cursor.0, length, budget)).map(Cow::Owned),
        }
    }
}

/// The width in bytes of a flat array's integers.
pub(super) fn flat_width(encoding: Message) -> Result<u64> {
    match encoding.case()? {
        (FLAT, flat) if !flat.has(flat::COMPRESSION) => width(flat.int(flat::BITS)),
        (case, _) => Err(unknown("nested value encoding", case)),
    }
}

pub(super) fn width(bits: u64) -> Result<u64> {
    ensure(matches!(bits, 8 | 16 | 32 | 64), "integers have an impossible width")?;
    Ok(bits / 8)
}

/// How one page's strings are encoded.
pub(super) struct Strings {
    wrapper: Wrapper,
    /// Set when the bytes are FSST codes, which the caller expands.
    pub symbols: Option<Box<Symbols>>,
}

impl Strings {
    pub(super) fn new(encoding: Message) -> Result<Self> {
        let (wrapper, mut case, mut content) = Wrapper::peel(encoding)?;
        let mut symbols = None;
        if case == FSST {
            symbols = Symbols::parse(content.bytes(fsst::SYMBOLS))?;
            (case, content) = content.message(fsst::VALUES)?.case()?;
        }
        if case != VARIABLE {
            return Err(unknown("value encoding", case));
        }
        if content.has(variable::COMPRESSION) {
            return Err(unsupported("strings whose bytes are compressed apart from their offsets"));
        }
        if flat_width(content.message(variable::OFFSETS)?)? != 4 {
            return Err(unsupported("string offsets that are not 32 bits wide"));
        }
        Ok(Self { wrapper, symbols })
    }

    /// Appends the bytes of one full-zip value.
    pub(super) fn value(&self, stored: &[u8], out: &mut Vec<u8>, budget: &mut Budget) -> Result<()> {
        let stored = self.wrapper.open(stored, budget)?;
        // Decompression has already paid for the bytes it made.
        if let Cow::Borrowed(plain) = stored {
            budget.spend(plain.len() as u64, 1)?;
        }
        out.extend_from_slice(&stored);
        Ok(())
    }

    /// Appends the rows of a mini-block chunk, whose offsets count from the chunk's start.
    pub(super) fn chunk(
        &self,
        stored: &[u8],
        rows: usize,
        out: &mut Column,
        budget: &mut Budget,
    ) -> Result<()> {
        let stored = self.wrapper.open(stored, budget)?;
        self.rows(&stored, &stored, rows, out, budget)
    }

    fn rows(
        &self,
        offsets: &[u8],
        bytes: &[u8],
        rows: usize,
        out: &mut Column,
        budget: &mut Budget,
    ) -> Result<()> {
        let mut offsets = Cursor(offsets);
        let start = offsets.uint(4)?;
        let base = out.bytes.len() as u32;
        let mut previous = start;
        let offsets = offsets.take(rows as u64 * 4)?.as_chunks().0;
        let (ends, _) = out.grow(rows);
        for row in 0..rows {
            let end = u32::from_le_bytes(offsets[row]).into();
            ensure(previous <= end, "string offsets run backwards")?;
            (ends[row], previous) = (base.wrapping_add((end - start) as u32), end);
        }
        let bytes = slice(bytes, start, previous - start)?;
        budget.spend(bytes.len() as u64, 1)?;
        out.bytes.extend_from_slice(bytes);
        Ok(())
    }
}

/// A mini-block page's dictionary: the offsets' width, where the bytes start, offsets, bytes.
pub(super) fn dictionary(
    encoding: Message,
    stored: &[u8],
    items: u64,
    budget: &mut Budget,
) -> Result<Column> {
    let strings = Strings::new(encoding)?;
    let block = strings.wrapper.open(stored, budget)?;
    let mut header = Cursor(&block);
    ensure(header.uint(4)? == 32, "a dictionary has no header")?;
    let bytes = Cursor::at(&block, header.uint(4)?)?;
    budget.spend(items, ROW_OVERHEAD)?;
    let mut dictionary = Column::default();
    strings.rows(header.0, bytes.0, items as usize, &mut dictionary, budget)?;
    if let Some(symbols) = strings.symbols {
        symbols.expand(&mut dictionary, 0, budget)?;
    }
    Ok(dictionary)
}
