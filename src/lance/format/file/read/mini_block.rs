//! Mini-block pages: narrow values in chunks of a few kilobytes, each compressed by itself.

use super::Fetched;
use super::codec::Codec;
use super::levels::{Layers, Levels, MISNESTED, run_total};
use super::page::{Buffer, Page, PageRows};
use super::tables::{Chunk, Tables};
use super::values::{Decoder, Dictionary};
use crate::Result;
use crate::lance::format::bytes::{Cursor, corrupt, ensure, slice};
use crate::lance::format::column::Budget;
use crate::lance::format::data_type::Shape;
use crate::lance::format::fsst::Symbols;
use crate::lance::format::proto::layout::mini_block::*;
use crate::lance::format::protobuf::Message;
use std::ops::Range;

const MISCOUNTED: &str = "a page's chunks do not add up to its rows";
/// Chunks that take no more than this together are fetched with their table, wanted or not.
const SMALL_PAGE: u64 = 64 << 10;

fn place(chunk: &Chunk) -> Buffer {
    Buffer { start: chunk.start, size: chunk.size }
}

/// The width of an entry in the table of chunks, and of a value buffer's size.
fn word(layout: Message) -> u64 {
    if layout.int(HAS_LARGE_CHUNKS) == 0 { 2 } else { 4 }
}

/// Reads where the chunks lie, and the dictionary.
pub(super) fn tables(
    file: &Fetched,
    PageRows { page, rows }: &PageRows,
    layout: Message,
    shape: Shape,
    budget: &mut Budget,
) -> Result<Option<Tables>> {
    let has_dictionary = layout.has(DICTIONARY);
    let optional = |is_there: bool, index| if is_there { page.buffer(index) } else { Ok(Buffer::default()) };
    let entries = page.buffer(0)?;
    let dictionary = optional(has_dictionary, 2)?;
    let row_index = optional(layout.has(REPETITIONS), 2 + u64::from(has_dictionary))?;
    budget.clone().spend(entries.size.saturating_add(dictionary.size).saturating_add(row_index.size), 1)?;
    let (Some(entries), Some(dictionary), Some(row_index)) =
        (entries.get(file)?, dictionary.get(file)?, row_index.get(file)?)
    else {
        let chunks = page.buffer(1)?;
        if chunks.size <= SMALL_PAGE || rows[0] == (0..page.rows) {
            chunks.get(file)?;
        }
        return Ok(None);
    };
    let mut tables =
        Tables { chunks: chunks(page, layout, entries, row_index, budget)?, ..Tables::default() };
    if has_dictionary {
        let encoding = layout.message(DICTIONARY)?;
        let count = layout.int(DICTIONARY_SIZE);
        tables.dictionary = Some(Dictionary::decode(encoding, dictionary, count, shape, budget)?);
    }
    Ok(Some(tables))
}

/// Each entry has a chunk's size and the logarithm of its number of values. With lists, the row index has for each
/// chunk the rows that end in it and, last, the entries of one that goes on.
fn chunks(
    page: &Page,
    layout: Message,
    entries: &[u8],
    row_index: &[u8],
    budget: &mut Budget,
) -> Result<Vec<Chunk>> {
    let word = word(layout);
    let has_lists = layout.has(REPETITIONS);
    let depth = layout.int(ROW_INDEX_DEPTH);
    ensure(!has_lists || (1..=u8::MAX.into()).contains(&depth), MISNESTED)?;
    budget.spend(entries.len() as u64 / word, size_of::<Chunk>() as u64)?;
    let stored = page.buffer(1)?;
    let mut entries = Cursor(entries);
    let mut row_index = Cursor(row_index);
    let mut chunks = Vec::new();
    let mut values_left = if has_lists { layout.int(VALUE_COUNT) } else { page.rows };
    let mut offset = 0;
    let mut row = 0;
    let mut continues = false;
    while !entries.0.is_empty() {
        let entry = entries.uint(word)?;
        let values = if entries.0.is_empty() { values_left } else { 1 << (entry & 15) };
        values_left = values_left.checked_sub(values).ok_or_else(|| corrupt(MISCOUNTED))?;
        let mut ended = values;
        let mut goes_on = false;
        if has_lists {
            ended = row_index.uint(8)?;
            row_index.take((depth - 1) * 8)?;
            goes_on = row_index.uint(8)? > 0;
        }
        ensure(ended.saturating_add(goes_on.into()) <= page.rows - row, MISCOUNTED)?;
        let Buffer { start, size } = stored.part(offset, ((entry >> 4) + 1) * 8)?;
        chunks.push(Chunk { start, size, values, rows: row..row + ended + u64::from(goes_on), continues });
        offset += size;
        row += ended;
        continues = goes_on;
    }
    ensure(row == page.rows, MISCOUNTED)?;
    Ok(chunks)
}

/// The chunks that hold any of the rows, in order.
fn holding<'a>(chunks: &'a [Chunk], rows: &[Range<u64>]) -> Vec<&'a Chunk> {
    let mut found = Vec::new();
    let mut rest = chunks;
    for range in rows {
        rest = &rest[rest.partition_point(|chunk| chunk.rows.end <= range.start)..];
        while let Some(chunk) = rest.first().filter(|chunk| chunk.rows.start < range.end) {
            found.push(chunk);
            rest = &rest[1..];
        }
    }
    found
}

/// Where the rows lie.
pub(super) fn places(tables: &Tables, rows: &[Range<u64>]) -> Vec<Buffer> {
    holding(&tables.chunks, rows).into_iter().map(place).collect()
}

/// A chunk's parts. Its header has their sizes, and each starts at a multiple of eight.
struct Parts<'a> {
    /// Modulo 65,536.
    level_count: u64,
    levels: [&'a [u8]; 2],
    values: [&'a [u8]; 2],
}

impl<'a> Parts<'a> {
    /// `widths` has the width of each part's size, or zero where there is no such part.
    fn split(chunk: &'a [u8], widths: [u64; 4]) -> Result<Self> {
        let mut header = Cursor(chunk);
        let level_count = header.uint(2)?;
        let mut position = 2 + widths.iter().sum::<u64>();
        let mut parts = [&chunk[..0]; 4];
        for (part, width) in parts.iter_mut().zip(widths).filter(|(_, width)| *width > 0) {
            let start = position.next_multiple_of(8);
            *part = slice(chunk, start, header.uint(width)?)?;
            position = start + part.len() as u64;
        }
        Ok(Self { level_count, levels: [parts[0], parts[1]], values: [parts[2], parts[3]] })
    }
}

/// Adds the rows. If it returns symbols, their bytes are still FSST codes.
pub(super) fn decode(
    decoder: &mut Decoder,
    file: &Fetched,
    layout: Message,
    layers: &Layers,
    tables: &Tables,
    rows: &[Range<u64>],
) -> Result<Option<Box<Symbols>>> {
    let Decoder { values, levels: picked_levels, budget } = decoder;
    let level_codec =
        |number| layout.has(number).then(|| Codec::of_integers(layout.message(number)?)).transpose();
    let repetition_codec = level_codec(REPETITIONS)?;
    let definition_codec = level_codec(DEFINITIONS)?;
    let codec = match tables.dictionary {
        Some(_) => Codec::of_integers(layout.message(VALUES)?)?,
        None => Codec::of_values(layout.message(VALUES)?, values.shape)?,
    };
    let buffers = layout.int(BUFFER_COUNT);
    ensure(buffers <= 2, "a chunk has more buffers than its encoding")?;
    let widths = [
        2 * u64::from(repetition_codec.is_some()),
        2 * u64::from(definition_codec.is_some()),
        word(layout) * u64::from(buffers > 0),
        word(layout) * u64::from(buffers > 1),
    ];
    for chunk in holding(&tables.chunks, rows) {
        // What is decoded of one chunk is freed before the next.
        let mut scratch = budget.clone();
        let parts = Parts::split(place(chunk).fetched(file)?, widths)?;
        let repetitions = repetition_codec.as_ref().map(|codec| (codec, parts.levels[0]));
        let definitions = definition_codec.as_ref().map(|codec| (codec, parts.levels[1]));
        let level_count = match layers.lists {
            0 => chunk.values,
            _ => run_total(repetitions)?.or(run_total(definitions)?).unwrap_or(parts.level_count),
        };
        let levels = Levels::decode(repetitions, definitions, level_count, layers, &mut scratch)?;
        let starting = chunk.rows.start + u64::from(chunk.continues)..chunk.rows.end;
        let picked = levels.pick(layers, starting, rows, picked_levels, budget)?;
        let continues = levels.repetitions.first().is_some_and(|&level| level < layers.lists);
        let is_as_listed = picked.value_count == chunk.values && picked.end_row == chunk.rows.end;
        ensure(is_as_listed && continues == chunk.continues, MISCOUNTED)?;
        if picked.values.is_empty() {
            continue;
        }
        let decoded = codec.chunk(parts.values, chunk.values, &mut scratch)?;
        for range in picked.values {
            match &tables.dictionary {
                Some(dictionary) => {
                    let indices = &decoded.bytes[range.start * codec.width..range.end * codec.width];
                    values.gather(dictionary, indices, codec.width, budget)?;
                }
                None => values.append(&codec, &decoded, range, budget)?,
            }
        }
    }
    Ok(codec.symbols)
}
