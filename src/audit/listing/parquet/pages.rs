//! Reads one column of a file page by page, and says which bytes it needs next.

use super::Read;
use super::codec::{NONE, unpack};
use super::field::{Cell, Field};
use super::footer::Chunk;
use super::integers::Runs;
use super::thrift::Struct;
use super::values::{self, Dictionary, Values};
use crate::audit::listing::MAX_LINE_BYTES;
use std::ops::Range;

/// How much of a column is fetched at a time. No page's header is longer.
const PART_BYTES: usize = 4 << 20;
const MAX_PAGE_BYTES: u64 = 1 << 30;
const MAX_PAGE_VALUES: u64 = 1 << 24;
const DAMAGED: &str = "a page's header is damaged";

/// Of `PageHeader`.
const SIZE: usize = 2;
const PACKED_SIZE: usize = 3;
const CRC: usize = 4;
const DATA: usize = 5;
const DICTIONARY: usize = 7;
const DATA_V2: usize = 8;
/// Of `DataPageHeader` and `DictionaryPageHeader`.
const COUNT: usize = 1;
const ENCODING: usize = 2;
const LEVEL_ENCODING: usize = 3;
/// Of `DataPageHeaderV2`.
const V2_ENCODING: usize = 4;
const DEFINITION_BYTES: usize = 5;
const REPETITION_BYTES: usize = 6;
const IS_PACKED: usize = 7;

pub(super) struct Pages {
    /// The later ones, the last first.
    chunks: Vec<Chunk>,
    /// Its place and its rows are those not yet fetched, and not yet in a page.
    chunk: Chunk,
    /// Fetched, and used up to `used`.
    packed: Vec<u8>,
    used: usize,
    /// The bytes that must come before the next page can be read.
    pub wanted: Option<Range<u64>>,
    pub page: Page,
}

/// The page in hand.
pub(super) struct Page {
    field: Field,
    bytes: Vec<u8>,
    dictionary: Dictionary,
    /// For a column that may be null: 1 for each row that has a value.
    levels: Option<Runs>,
    values: Values,
    last_value: Vec<u8>,
    pub rows_left: u32,
}

impl Pages {
    pub(super) fn new(field: Field, chunks: Vec<Chunk>) -> Self {
        let page = Page {
            field,
            bytes: Vec::new(),
            dictionary: Dictionary::default(),
            levels: None,
            values: Values::Plain { at: 0 },
            last_value: Vec::new(),
            rows_left: 0,
        };
        Self { chunks, chunk: Chunk::default(), packed: Vec::new(), used: 0, wanted: None, page }
    }

    /// Takes the bytes that were wanted.
    pub(super) fn feed(&mut self, part: &[u8]) {
        self.packed.extend_from_slice(part);
        self.wanted = None;
    }

    /// Leaves rows in the page, unless bytes are wanted or the column is at its end.
    pub(super) fn turn(&mut self) -> Read<()> {
        while self.page.rows_left == 0 && self.wanted.is_none() {
            if self.chunk.rows == 0 {
                let Some(chunk) = self.chunks.pop() else { break };
                self.chunk = chunk;
                self.used = self.packed.len();
                self.page.dictionary = Dictionary::default();
            }
            let rest = &self.packed[self.used..];
            let mut start = 0;
            let Some(header) = Struct::read(rest, &mut start) else {
                if rest.len() >= PART_BYTES {
                    return Err(DAMAGED);
                }
                return self.ask_for(0);
            };
            let end = start + size_in(&header, PACKED_SIZE)?;
            let Some(packed) = rest.get(start..end) else { return self.ask_for(end) };
            self.page.read(&header, packed, self.chunk.codec)?;
            self.used += end;
            let rows = self.chunk.rows.checked_sub(self.page.rows_left.into());
            self.chunk.rows = rows.ok_or("a row group has more rows than it says")?;
        }
        Ok(())
    }

    /// Asks for the next part, towards a page that takes `length` bytes.
    fn ask_for(&mut self, length: usize) -> Read<()> {
        let Range { start, end } = self.chunk.place;
        self.packed.drain(..std::mem::take(&mut self.used));
        if start == end || (length - length.min(self.packed.len())) as u64 > end - start {
            return Err("a page is damaged, or a row group has fewer rows than it says");
        }
        let part = (end - start).min(PART_BYTES as u64);
        let capacity = length.max(self.packed.len()) + part as usize;
        reserve(&mut self.packed, capacity)?;
        self.chunk.place.start += part;
        self.wanted = Some(start..self.chunk.place.start);
        Ok(())
    }
}

impl Page {
    fn read(&mut self, header: &Struct, packed: &[u8], codec: u64) -> Read<()> {
        if header.checksum(CRC).is_some_and(|stated| stated != crc_of(packed)) {
            return Err("a page does not match its checksum");
        }
        let size = size_in(header, SIZE)?;
        if let Some(dictionary) = header.child(DICTIONARY) {
            if !matches!(dictionary.number(ENCODING), Some(values::PLAIN | values::PLAIN_DICTIONARY)) {
                return Err(DAMAGED);
            }
            unpack(codec, packed, emptied(&mut self.dictionary.page, size)?, size)?;
            return self.dictionary.index(&self.field, count_in(&dictionary)?).ok_or(values::DAMAGED);
        }
        let page = emptied(&mut self.bytes, size)?;
        let mut levels = 0..0;
        let (data, encoding) = if let Some(data) = header.child(DATA) {
            unpack(codec, packed, page, size)?;
            if self.field.is_optional {
                data.number(LEVEL_ENCODING).filter(|&encoding| encoding == values::RLE).ok_or(DAMAGED)?;
                let length = values::length_at(page, &mut levels.start).filter(|&length| length < size);
                levels.end = levels.start + length.ok_or(values::DAMAGED)?;
            }
            (data, ENCODING)
        } else {
            let data = header.child(DATA_V2).ok_or(DAMAGED)?;
            levels.start = size_in(&data, REPETITION_BYTES)?;
            levels.end = levels.start + size_in(&data, DEFINITION_BYTES)?;
            let (unpacked, packed) = packed.split_at_checked(levels.end).ok_or(DAMAGED)?;
            page.extend_from_slice(unpacked);
            unpack(if data.number(IS_PACKED) == Some(0) { NONE } else { codec }, packed, page, size)?;
            (data, V2_ENCODING)
        };
        self.rows_left = count_in(&data)?;
        self.levels = Runs::new(levels.start, levels.end, 1).filter(|_| self.field.is_optional);
        let encoding = data.number(encoding).ok_or(DAMAGED)?;
        self.values = Values::new(encoding, &self.field, page, levels.end, self.rows_left)?;
        Ok(())
    }

    /// The next row's cell, if the page has rows left. A null is a blank.
    #[inline(always)]
    pub(super) fn next(&mut self) -> Read<Cell<'_>> {
        self.rows_left -= 1;
        if let Some(levels) = &mut self.levels
            && levels.next(&self.bytes).ok_or(values::DAMAGED)? == 0
        {
            return Ok(Cell::Text(b""));
        }
        match self.values.next(&self.field, &self.bytes, &self.dictionary, &mut self.last_value) {
            Some(value) if value.len() <= MAX_LINE_BYTES => Ok(self.field.cell(value)),
            Some(_) => Err("a value is over the limit of 1 MiB"),
            None => Err(values::DAMAGED),
        }
    }
}

fn size_in(header: &Struct, id: usize) -> Read<usize> {
    match header.number(id).ok_or(DAMAGED)? {
        size @ ..=MAX_PAGE_BYTES => Ok(size as usize),
        _ => Err("a page is over the limit of 1 GiB"),
    }
}

fn count_in(header: &Struct) -> Read<u32> {
    match header.number(COUNT).ok_or(DAMAGED)? {
        count @ ..=MAX_PAGE_VALUES => Ok(count as u32),
        _ => Err("a page is over the limit of 16 million values"),
    }
}

fn crc_of(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
}

/// Some writers make pages of 100 MB, so the buffer is used again, and is freed before a larger one is made.
fn emptied(buffer: &mut Vec<u8>, size: usize) -> Read<&mut Vec<u8>> {
    buffer.clear();
    if size > buffer.capacity() {
        *buffer = Vec::new();
        reserve(buffer, size + size / 8)?;
    }
    Ok(buffer)
}

fn reserve(buffer: &mut Vec<u8>, capacity: usize) -> Read<()> {
    buffer.try_reserve_exact(capacity - buffer.len()).map_err(|_| "its pages do not fit in memory")
}
