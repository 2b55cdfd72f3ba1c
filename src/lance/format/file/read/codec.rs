//! How formats 2.1 and 2.2 compress a run of values: a chunk, a dictionary, or a page's levels.

use super::{packed, unknown};
use crate::Result;
use crate::lance::format::bytes::{Cursor, corrupt, ensure, slice, unsupported};
use crate::lance::format::column::Budget;
use crate::lance::format::compression::{lz4_block, zstd};
use crate::lance::format::data_type::Shape;
use crate::lance::format::fsst::Symbols;
use crate::lance::format::proto::codec::*;
use crate::lance::format::protobuf::Message;
use std::borrow::Cow;

pub(super) const MISTYPED: &str = "a page's values are not of their column's type";

/// The general-purpose compression around an encoding.
#[derive(Clone, Copy)]
enum Wrapper {
    None,
    Lz4,
    Zstd,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Flat,
    /// One bit a value, which becomes a byte.
    Bits,
    /// With `bits` if that is the same for every group.
    Packed {
        bits: Option<u64>,
    },
    Runs,
    Streams,
    /// With `has_validity`, a bit for each item comes first. Without `has_items`, they are all null.
    Vectors {
        dimension: usize,
        has_validity: bool,
        has_items: bool,
    },
    /// Offsets, then the bytes that they point at.
    Variable,
}

pub(super) struct Codec {
    wrapper: Wrapper,
    pub form: Form,
    /// The bytes of a decoded value or, if their number varies, of an offset.
    pub width: usize,
    /// Set when the bytes are FSST codes, which the caller expands.
    pub symbols: Option<Box<Symbols>>,
}

/// Values of one width back to back, or offsets and the bytes that they point at.
pub(super) struct Decoded<'a> {
    pub bytes: Cow<'a, [u8]>,
    /// For vectors that say which of their items are there.
    pub validity: Option<&'a [u8]>,
}

fn flat_bits(encoding: Message) -> Result<u64> {
    match encoding.case()? {
        (FLAT, flat) if !flat.has(flat::COMPRESSION) => Ok(flat.int(flat::BITS)),
        (case, _) => Err(unknown("nested value encoding", case)),
    }
}

fn integer_width(bits: u64) -> Result<usize> {
    ensure(matches!(bits, 8 | 16 | 32 | 64), "integers have an impossible width")?;
    Ok(bits as usize / 8)
}

fn whole_bytes(bits: u64) -> Result<usize> {
    ensure(bits.is_multiple_of(8) && (1..1 << 31).contains(&bits), MISTYPED)?;
    Ok(bits as usize / 8)
}

fn vectors(list: Message, shape: Shape) -> Result<(Form, usize)> {
    let Shape::Vector { width, dimension } = shape else { return Err(corrupt(MISTYPED)) };
    let items = list.message(fixed_size_list::VALUES)?;
    let has_items = !items.has(CONSTANT);
    ensure(list.int(fixed_size_list::DIMENSION) == dimension as u64, MISTYPED)?;
    ensure(!has_items || flat_bits(items)? == width as u64 * 8, MISTYPED)?;
    let has_validity = list.int(fixed_size_list::HAS_VALIDITY) != 0;
    Ok((Form::Vectors { dimension, has_validity, has_items }, shape.stride()))
}

/// `shape` is needed for vectors only.
fn form(case: u64, content: Message, shape: Shape) -> Result<(Form, usize)> {
    let nested_width = |number| integer_width(flat_bits(content.message(number)?)?);
    Ok(match case {
        FLAT | VARIABLE | INLINE_BITPACKING if content.has(flat::COMPRESSION) => {
            return Err(unsupported("values whose buffers are compressed one by one"));
        }
        FLAT if content.int(flat::BITS) == 1 => (Form::Bits, 1),
        FLAT => (Form::Flat, whole_bytes(content.int(flat::BITS))?),
        VARIABLE => (Form::Variable, nested_width(variable::OFFSETS)?),
        INLINE_BITPACKING => {
            (Form::Packed { bits: None }, integer_width(content.int(inline::UNPACKED_BITS))?)
        }
        OUT_OF_LINE_BITPACKING => {
            let bits = Some(flat_bits(content.message(out_of_line::VALUES)?)?);
            (Form::Packed { bits }, integer_width(content.int(out_of_line::UNPACKED_BITS))?)
        }
        RLE if nested_width(rle::RUN_LENGTHS)? != 1 => {
            return Err(unsupported("run lengths of several bytes"));
        }
        RLE => (Form::Runs, nested_width(rle::VALUES)?),
        BYTE_STREAM_SPLIT => (Form::Streams, nested_width(byte_stream_split::VALUES)?),
        FIXED_SIZE_LIST => vectors(content, shape)?,
        PACKED_STRUCT | VARIABLE_PACKED_STRUCT => return Err(unsupported("packed structs")),
        _ => return Err(unknown("value encoding", case)),
    })
}

impl Codec {
    /// For values that must have this shape.
    pub(super) fn of_values(encoding: Message, shape: Shape) -> Result<Self> {
        let codec = Self::parse(encoding, shape)?;
        let fits = match shape {
            Shape::Variable { .. } => codec.form == Form::Variable && codec.width >= 4,
            _ => codec.form != Form::Variable && codec.width == shape.stride(),
        };
        ensure(fits && (codec.form != Form::Bits || shape == Shape::Bit), MISTYPED)?;
        Ok(codec)
    }

    /// For levels and dictionary indices.
    pub(super) fn of_integers(encoding: Message) -> Result<Self> {
        let codec = Self::parse(encoding, Shape::Bit)?;
        ensure(codec.form != Form::Variable && matches!(codec.width, 1 | 2 | 4 | 8), MISTYPED)?;
        Ok(codec)
    }

    /// Levels that are stored as they are.
    pub(super) fn plain_levels() -> Self {
        Self { wrapper: Wrapper::None, form: Form::Flat, width: 2, symbols: None }
    }

    fn parse(encoding: Message, shape: Shape) -> Result<Self> {
        let (mut case, mut content) = encoding.case()?;
        let mut wrapper = Wrapper::None;
        let mut symbols = None;
        if case == GENERAL {
            wrapper = match content.message(general::COMPRESSION)?.int(compression::SCHEME) {
                scheme::LZ4 => Wrapper::Lz4,
                scheme::ZSTD => Wrapper::Zstd,
                scheme => return Err(unknown("compression scheme", scheme)),
            };
            (case, content) = content.message(general::VALUES)?.case()?;
        }
        if case == FSST {
            symbols = Symbols::parse(content.bytes(fsst::SYMBOLS))?;
            (case, content) = content.message(fsst::VALUES)?.case()?;
            ensure(case == VARIABLE, MISTYPED)?;
        }
        let (form, width) = form(case, content, shape)?;
        Ok(Self { wrapper, form, width, symbols })
    }

    pub(super) fn is_wrapped(&self) -> bool {
        !matches!(self.wrapper, Wrapper::None)
    }

    /// Undoes the general-purpose compression.
    pub(super) fn unwrap<'a>(&self, stored: &'a [u8], budget: &mut Budget) -> Result<Cow<'a, [u8]>> {
        let mut rest = Cursor(stored);
        match self.wrapper {
            Wrapper::None => Ok(Cow::Borrowed(stored)),
            Wrapper::Lz4 => rest.uint(4).and_then(|length| lz4_block(rest.0, length, budget)).map(Cow::Owned),
            Wrapper::Zstd => rest.uint(8).and_then(|length| zstd(rest.0, length, budget)).map(Cow::Owned),
        }
    }

    /// `count` values from the buffers of a chunk. Only runs, and vectors with a validity, have a second.
    pub(super) fn chunk<'a>(
        &self,
        [first, second]: [&'a [u8]; 2],
        count: u64,
        budget: &mut Budget,
    ) -> Result<Decoded<'a>> {
        let width = self.width;
        let first = self.unwrap(first, budget)?;
        let (bytes, validity) = match (self.form, first) {
            (Form::Vectors { has_items: false, .. }, _) => return Err(corrupt(MISTYPED)),
            (Form::Vectors { has_validity: true, .. }, Cow::Owned(_)) => {
                return Err(unsupported("compressed vectors that hold nulls"));
            }
            (Form::Vectors { has_validity: true, .. }, Cow::Borrowed(bits)) => (second.into(), Some(bits)),
            (Form::Flat | Form::Vectors { .. } | Form::Variable, bytes) => (bytes, None),
            (form, stored) => {
                budget.spend(count, width as u64)?;
                let count = count as usize;
                let plain = match form {
                    Form::Packed { bits } => packed::groups(&stored, width, bits, count)?,
                    Form::Runs => packed::runs(&stored, second, width, count)?,
                    Form::Streams => packed::streams(&stored, width, count)?,
                    _ => flags(&stored, count)?,
                };
                (plain.into(), None)
            }
        };
        slice(&bytes, 0, count.saturating_mul(width as u64))?;
        Ok(Decoded { bytes, validity })
    }

    /// The buffers of values that are stored in one: run lengths follow the run values.
    pub(super) fn split<'a>(&self, stored: &'a [u8]) -> Result<[&'a [u8]; 2]> {
        let mut rest = Cursor(stored);
        let first = if self.form == Form::Runs { rest.sized(8)? } else { stored };
        Ok([first, rest.0])
    }
}

fn flags(stored: &[u8], count: usize) -> Result<Vec<u8>> {
    let stored = slice(stored, 0, count.div_ceil(8) as u64)?;
    let mut out = vec![0; stored.len() * 8];
    for (slot, &byte) in out.as_chunks_mut::<8>().0.iter_mut().zip(stored) {
        // Each byte of the word keeps one bit, which the addition carries to its top.
        let spread = (u64::from(byte) * 0x0101_0101_0101_0101) & 0x8040_2010_0804_0201;
        *slot = ((spread + 0x7f7f_7f7f_7f7f_7f7f) >> 7 & 0x0101_0101_0101_0101).to_le_bytes();
    }
    Ok(out)
}
