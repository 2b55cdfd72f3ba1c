//! The page layouts of formats 2.1 and 2.2: constant, mini-block and full-zip.

use super::integers::{integers, levels};
use super::values::{Strings, dictionary};
use super::{NULL, Page, buffer, gather, unknown};
use crate::Result;
use crate::lance::format::bytes::{Cursor, ensure, slice, uint, unsupported};
use crate::lance::format::column::{Budget, Column};
use crate::lance::format::fsst::Symbols;
use crate::lance::format::proto::layout::*;
use crate::lance::format::protobuf::Message;

/// What each level of nesting may hold. Every layout has the list, under its own number.
fn layers(case: u64, layout: Message) -> Result<Vec<u64>> {
    match case {
        MINI_BLOCK => layout.ints(mini_block::LAYERS),
        CONSTANT => layout.ints(constant::LAYERS),
        FULL_ZIP => layout.ints(full_zip::LAYERS),
        _ => Err(unknown("page layout", case)),
    }
}

/// A constant page has a buffer for its value, if any, then two for its levels, if any.
fn has_constant(page: &Page, layout: Message) -> bool {
    layout.has(constant::INLINE_VALUE) || page.buffers.len() % 2 == 1
}

pub(super) fn is_all_null(page: &Page) -> Result<bool> {
    let (case, layout) = page.encoding.case()?;
    let valueless = match case {
        CONSTANT => !has_constant(page, layout),
        MINI_BLOCK => layout.int(mini_block::VALUE_COUNT) == 0,
        _ => false,
    };
    // Other layers leave room for an empty list, or a list of nulls.
    Ok(valueless && matches!(layers(case, layout)?[..], [NULLABLE_ITEM] | [VALID_ITEM, NULLABLE_LIST]))
}

/// Appends the rows. If it returns symbols, their bytes are still FSST codes.
pub(super) fn strings(page: &Page, out: &mut Column, budget: &mut Budget) -> Result<Option<Box<Symbols>>> {
    let (case, layout) = page.encoding.case()?;
    ensure(matches!(layers(case, layout)?[..], [VALID_ITEM | NULLABLE_ITEM]), "a string column is nested")?;
    match case {
        CONSTANT => constant(page, layout, out, budget).map(|()| None),
        MINI_BLOCK => mini_block(page, layout, out, budget),
        _ => full_zip(page, layout, out, budget),
    }
}

fn constant(page: &Page, layout: Message, out: &mut Column, budget: &mut Budget) -> Result<()> {
    if !has_constant(page, layout) {
        out.repeat(None, page.rows);
        return Ok(());
    }
    if layout.has(constant::INLINE_VALUE) || layout.has(constant::DEFINITIONS) {
        return Err(unsupported("constant strings that are inline or have compressed levels"));
    }
    let mut scalar = Cursor(buffer(&page.buffers, 0)?);
    ensure(scalar.uint(4)? == 2, "a constant is not a string")?;
    let offsets_size = scalar.uint(4)?;
    let text_size = scalar.uint(4)?;
    let mut offsets = Cursor(scalar.take(offsets_size)?);
    let start = offsets.uint(4)?;
    let end = offsets.uint(4)?;
    let value = slice(scalar.take(text_size)?, start, end.wrapping_sub(start))?;
    let Some(levels) = page.buffers.get(2).filter(|levels| !levels.is_empty()) else {
        budget.spend(page.rows as u64, value.len() as u64)?;
        out.repeat(Some(value), page.rows);
        return Ok(());
    };
    let levels = slice(levels, 0, page.rows as u64 * 2)?.as_chunks().0;
    let indices: Vec<u32> = levels.iter().map(|&level| if level == [0, 0] { 0 } else { NULL }).collect();
    let mut only = Column { bytes: value.to_vec(), ..Column::default() };
    only.end_row(false);
    gather(&only, &indices, out, budget)
}

/// One chunk of a mini-block page.
struct Chunk<'a> {
    level_count: usize,
    levels: &'a [u8],
    buffers: Vec<&'a [u8]>,
}

impl<'a> Chunk<'a> {
    fn split(chunk: &'a [u8], has_levels: bool, buffer_count: u64, word: u64) -> Result<Self> {
        let mut header = Cursor(chunk);
        let level_count = header.uint(2)? as usize;
        let levels_size = if has_levels { header.uint(2)? } else { 0 };
        let sizes = header.take(buffer_count.saturating_mul(word))?;
        let mut position = (chunk.len() - header.0.len()) as u64;
        let mut part = |size: u64| {
            let start = position.next_multiple_of(8);
            position = start + size;
            slice(chunk, start, size)
        };
        let levels = part(levels_size)?;
        let mut buffers = Vec::new();
        for size in sizes.chunks_exact(word as usize) {
            buffers.push(part(uint(size))?);
        }
        Ok(Self { level_count, levels, buffers })
    }
}

fn mini_block(
    page: &Page,
    layout: Message,
    out: &mut Column,
    budget: &mut Budget,
) -> Result<Option<Box<Symbols>>> {
    const MISCOUNTED: &str = "a page's chunks do not add up to its rows";
    enum Values {
        Direct(Strings),
        Indices(Column),
    }
    let level_encoding = layout.message(mini_block::DEFINITIONS)?;
    let value_encoding = layout.message(mini_block::VALUES)?;
    let values = match layout.has(mini_block::DICTIONARY) {
        true => {
            let encoding = layout.message(mini_block::DICTIONARY)?;
            let items = layout.int(mini_block::DICTIONARY_SIZE);
            Values::Indices(dictionary(encoding, buffer(&page.buffers, 2)?, items, budget)?)
        }
        false => Values::Direct(Strings::new(value_encoding)?),
    };
    let has_levels = layout.has(mini_block::DEFINITIONS);
    let buffer_count = layout.int(mini_block::BUFFER_COUNT);
    let word = if layout.int(mini_block::HAS_LARGE_CHUNKS) == 0 { 2 } else { 4 };
    let mut words = Cursor(buffer(&page.buffers, 0)?);
    let mut chunks = Cursor(buffer(&page.buffers, 1)?);
    let mut rows_left = page.rows;
    while rows_left > 0 {
        let entry = words.uint(word)?;
        let rows = if words.0.is_empty() { rows_left } else { 1 << (entry & 15) };
        ensure(rows <= rows_left, MISCOUNTED)?;
        rows_left -= rows;
        let chunk = Chunk::split(chunks.take(((entry >> 4) + 1) * 8)?, has_levels, buffer_count, word)?;
        ensure(!has_levels || chunk.level_count == rows, MISCOUNTED)?;
        let levels =
            if has_levels { levels(level_encoding, chunk.levels, rows, budget)? } else { Vec::new() };
        match &values {
            Values::Direct(strings) => {
                let first = out.nulls.len();
                strings.chunk(buffer(&chunk.buffers, 0)?, rows, out, budget)?;
                out.nulls[first..].iter_mut().zip(levels).for_each(|(null, level)| *null = level != 0);
            }
            Values::Indices(dictionary) => {
                let mut indices = integers(value_encoding, &chunk.buffers, rows, budget)?;
                indices
                    .iter_mut()
                    .zip(levels)
                    .filter(|(_, level)| *level != 0)
                    .for_each(|(index, _)| *index = NULL);
                gather(dictionary, &indices, out, budget)?;
            }
        }
    }
    ensure(words.0.is_empty(), MISCOUNTED)?;
    Ok(match values {
        Values::Direct(strings) => strings.symbols,
        Values::Indices(_) => None,
    })
}

fn full_zip(
    page: &Page,
    layout: Message,
    out: &mut Column,
    budget: &mut Budget,
) -> Result<Option<Box<Symbols>>> {
    let level_bits = layout.int(full_zip::DEFINITION_BITS);
    let length_bits = layout.int(full_zip::LENGTH_BITS);
    ensure(
        layout.int(full_zip::REPETITION_BITS) == 0 && level_bits <= 8 && matches!(length_bits, 32 | 64),
        "a page does not hold strings",
    )?;
    let strings = Strings::new(layout.message(full_zip::VALUES)?)?;
    let mut rows = Cursor(buffer(&page.buffers, 0)?);
    for _ in 0..page.rows {
        let null = level_bits > 0 && rows.uint(1)? != 0;
        if !null {
            strings.value(rows.sized(length_bits / 8)?, &mut out.bytes, budget)?;
        }
        out.end_row(null);
    }
    Ok(strings.symbols)
}
