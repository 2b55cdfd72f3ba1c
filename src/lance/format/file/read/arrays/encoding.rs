//! What a format 2.0 page says about its buffers.

use super::buffers::{Flat, Offsets, held};
use crate::Result;
use crate::lance::format::array::Kind;
use crate::lance::format::bytes::{ensure, unsupported};
use crate::lance::format::data_type::Shape;
use crate::lance::format::file::read::page::{Buffer, Page};
use crate::lance::format::file::read::{Fetched, unknown};
use crate::lance::format::proto::array::*;
use crate::lance::format::protobuf::Message;

const MISTYPED: &str = "a page's values are not of their column's type";

/// A page of a field without children.
pub(super) enum Values<'a> {
    Nulls { stride: usize },
    Fixed(Fixed),
    Variable(Variable<'a>),
    Dictionary(Box<Dictionary<'a>>),
}

pub(super) struct Fixed {
    /// A vector counts as one value.
    pub values: Flat,
    pub stride: usize,
    pub validity: Option<Flat>,
    /// A bit for each number of each vector.
    pub item_validity: Option<Flat>,
    pub dimension: u64,
}

pub(super) struct Variable<'a> {
    pub offsets: Offsets,
    pub bytes: Buffer,
    /// It covers all of the page's bytes as one.
    pub compression: Option<Compression>,
    /// Set when the bytes are FSST codes.
    pub symbols: Option<&'a [u8]>,
}

#[derive(Clone, Copy)]
pub(super) enum Compression {
    Lz4,
    Zstd,
}

pub(super) struct Dictionary<'a> {
    pub indices: Flat,
    /// 1 where Lance chose a dictionary for plain strings, and 0 then stands for null.
    pub first_index: u64,
    pub items: Values<'a>,
    pub item_count: u64,
    pub stride: usize,
}

/// An encoding, after the wrapper that tells its nulls.
struct Unwrapped<'a> {
    /// `None` if every value is null.
    case: Option<u64>,
    content: Message<'a>,
    validity: Option<Flat>,
}

fn unwrap<'a>(page: &Page, encoding: Message<'a>) -> Result<Unwrapped<'a>> {
    let mut validity = None;
    let inner = match encoding.case()? {
        (NULLABLE, nullable) => match nullable.case()? {
            (nullable::NO_NULLS, wrapper) => wrapper.message(no_nulls::VALUES)?,
            (nullable::SOME_NULLS, wrapper) => {
                let (case, bits) = wrapper.message(some_nulls::VALIDITY)?.case()?;
                validity = Some(flat(page, case, bits, 1)?);
                wrapper.message(some_nulls::VALUES)?
            }
            (nullable::ALL_NULLS, content) => return Ok(Unwrapped { case: None, content, validity }),
            (case, _) => return Err(unknown("encoding of nulls", case)),
        },
        _ => encoding,
    };
    let (case, content) = inner.case()?;
    Ok(Unwrapped { case: Some(case), content, validity })
}

/// The case and content of an encoding that cannot hold nulls.
fn without_nulls<'a>(page: &Page, encoding: Message<'a>) -> Result<(u64, Message<'a>)> {
    match unwrap(page, encoding)? {
        Unwrapped { case: Some(case), content, validity: None } => Ok((case, content)),
        _ => Err(unsupported("null offsets or indices in file format 2.0")),
    }
}

fn compressible(page: &Page, case: u64, flat: Message, bits: u64) -> Result<(Flat, Option<Compression>)> {
    if case != FLAT {
        return Err(unknown("array encoding", case));
    }
    ensure(flat.int(flat::BITS) == bits, MISTYPED)?;
    let location = flat.message(flat::BUFFER)?;
    if location.int(buffer::PLACE) != 0 {
        return Err(unsupported("buffers that pages share in file format 2.0"));
    }
    let compression = match flat.message(flat::COMPRESSION)?.text(compression::SCHEME)? {
        "" | "none" => None,
        "lz4" => Some(Compression::Lz4),
        "zstd" => Some(Compression::Zstd),
        _ => return Err(unsupported("compression other than LZ4, ZSTD and FSST")),
    };
    Ok((Flat { buffer: page.buffer(location.int(buffer::INDEX))?, bits }, compression))
}

fn flat(page: &Page, case: u64, flat: Message, bits: u64) -> Result<Flat> {
    match compressible(page, case, flat, bits)? {
        (flat, None) => Ok(flat),
        _ => Err(unsupported("compressed numbers in file format 2.0")),
    }
}

fn offsets(page: &Page, encoding: Message, null_adjustment: u64) -> Result<Offsets> {
    let (case, content) = without_nulls(page, encoding)?;
    let limit = null_adjustment.saturating_sub(1);
    Ok(Offsets { ends: flat(page, case, content, 64)?, null_adjustment, limit, base: 0 })
}

/// The offsets of a page of lists, and the number of its items.
pub(super) fn list(page: &Page) -> Result<(Offsets, u64)> {
    let (case, list) = without_nulls(page, page.encoding()?)?;
    if case != LIST {
        return Err(unknown("array encoding", case));
    }
    let offsets = offsets(page, list.message(list::OFFSETS)?, list.int(list::NULL_ADJUSTMENT))?;
    Ok((offsets, list.int(list::ITEM_COUNT)))
}

fn variable<'a>(page: &Page, encoding: Message<'a>) -> Result<Variable<'a>> {
    let (mut case, mut binary) = without_nulls(page, encoding)?;
    let mut symbols = None;
    if case == FSST {
        symbols = Some(binary.bytes(fsst::SYMBOLS));
        (case, binary) = binary.message(fsst::VALUES)?.case()?;
    }
    if case != BINARY {
        return Err(unknown("array encoding", case));
    }
    let offsets = offsets(page, binary.message(binary::OFFSETS)?, binary.int(binary::NULL_ADJUSTMENT))?;
    let (case, bytes) = without_nulls(page, binary.message(binary::BYTES)?)?;
    let (bytes, compression) = compressible(page, case, bytes, 8)?;
    Ok(Variable { offsets, bytes: bytes.buffer, compression, symbols })
}

impl<'a> Values<'a> {
    pub(super) fn of(page: &'a Page, shape: Shape, kind: &Kind) -> Result<Self> {
        let (DICTIONARY, dictionary) = page.encoding()?.case()? else {
            return Self::plain(page, page.encoding()?, shape);
        };
        let (key_width, first_index) = match kind {
            Kind::Dictionary { key, .. } => (key.shape().stride() as u64, 0),
            _ => (1, 1),
        };
        let (case, indices) = without_nulls(page, dictionary.message(dictionary::INDICES)?)?;
        Ok(Self::Dictionary(Box::new(Dictionary {
            indices: flat(page, case, indices, key_width * 8)?,
            first_index,
            items: Self::plain(page, dictionary.message(dictionary::ITEMS)?, shape)?,
            item_count: dictionary.int(dictionary::ITEM_COUNT),
            stride: shape.stride(),
        })))
    }

    fn plain(page: &Page, encoding: Message<'a>, shape: Shape) -> Result<Self> {
        let stride = shape.stride();
        let Unwrapped { case: Some(case), content, validity } = unwrap(page, encoding)? else {
            return Ok(Self::Nulls { stride });
        };
        let fixed = |values| Fixed { values, stride, validity, item_validity: None, dimension: 1 };
        Ok(match shape {
            Shape::Variable { .. } => Self::Variable(variable(page, encoding)?),
            Shape::Bit => Self::Fixed(fixed(flat(page, case, content, 1)?)),
            Shape::Scalar { width } => Self::Fixed(fixed(flat(page, case, content, width as u64 * 8)?)),
            Shape::Vector { width, dimension } => {
                let dimension = dimension as u64;
                ensure(
                    case == FIXED_SIZE_LIST && content.int(fixed_size_list::DIMENSION) == dimension,
                    MISTYPED,
                )?;
                let items = unwrap(page, content.message(fixed_size_list::ITEMS)?)?;
                let case = items.case.ok_or_else(null_in_vector)?;
                let numbers = flat(page, case, items.content, width as u64 * 8)?;
                let vectors = Flat { bits: numbers.bits * dimension, ..numbers };
                Self::Fixed(Fixed { item_validity: items.validity, dimension, ..fixed(vectors) })
            }
        })
    }
}

pub(super) fn null_in_vector() -> crate::Error {
    unsupported("a vector that has a null among its numbers")
}

/// True only if the page proves it, whatever its type. The whole file is in memory.
pub(in crate::lance::format::file::read) fn is_all_null(file: &Fetched, page: &Page) -> Result<bool> {
    let encoding = unwrap(page, page.encoding()?)?;
    let offsets = match encoding.case {
        None => return Ok(true),
        Some(LIST) => list(page)?.0,
        Some(BINARY) => variable(page, page.encoding()?)?.offsets,
        Some(DICTIONARY) => return is_null_dictionary(file, page, encoding.content),
        _ => return Ok(false),
    };
    are_all_null(file, offsets, page.rows)
}

fn are_all_null(file: &Fetched, offsets: Offsets, rows: u64) -> Result<bool> {
    let stored = held(file, offsets.ends.part(&(0..rows))?)?.as_chunks().0;
    Ok(stored.iter().all(|&end| u64::from_le_bytes(end) >= offsets.null_adjustment))
}

/// What an index means depends on the column's type, but none can pick a value if all items are null.
fn is_null_dictionary(file: &Fetched, page: &Page, dictionary: Message) -> Result<bool> {
    match variable(page, dictionary.message(dictionary::ITEMS)?) {
        Ok(items) => are_all_null(file, items.offsets, dictionary.int(dictionary::ITEM_COUNT)),
        Err(_) => Ok(false),
    }
}
