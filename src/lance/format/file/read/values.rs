//! Collecting the decoded values of a field without children, in formats 2.1 and 2.2.

use super::codec::{Codec, Decoded, Form};
use super::levels::Levels;
use crate::Result;
use crate::lance::format::bytes::{Cursor, corrupt, ensure, slice, truncated, uint, unsupported};
use crate::lance::format::column::{Budget, Column, ROW_OVERHEAD};
use crate::lance::format::data_type::Shape;
use crate::lance::format::protobuf::Message;
use std::ops::Range;

/// A dictionary's values of up to this size are copied with one fixed-size move.
const SHORT: usize = 16;

pub(super) struct Values {
    pub shape: Shape,
    /// Until [`Self::set_nulls`], a null marks a value that the page does not hold, so its levels must say null.
    pub column: Column,
    /// Whether there is such a null.
    has_holes: bool,
}

/// Where a layout puts what it decodes.
pub(super) struct Decoder<'a> {
    pub values: &'a mut Values,
    /// Those of the rows wanted from one page.
    pub levels: Levels,
    pub budget: &'a mut Budget,
}

/// Whether all of these bits are set.
pub(super) fn all_set(bits: &[u8], range: Range<usize>) -> Result<bool> {
    let bits = slice(bits, 0, range.end.div_ceil(8) as u64)?;
    let is_full = bits[range.start / 8..].iter().all(|&byte| byte == u8::MAX);
    Ok(is_full || range.into_iter().all(|bit| bits[bit / 8] >> (bit % 8) & 1 == 1))
}

/// Little-endian integers of `width` bytes. One that is too large stays too large.
fn widened(bytes: &[u8], width: usize) -> Vec<u32> {
    let mut out = vec![0; bytes.len() / width];
    let slots = out.iter_mut();
    match width {
        4 => slots.zip(bytes.as_chunks().0).for_each(|(slot, &bytes)| *slot = u32::from_le_bytes(bytes)),
        _ => slots.zip(bytes.chunks_exact(width)).for_each(|(slot, bytes)| {
            *slot = uint(bytes).min(u32::MAX.into()) as u32;
        }),
    }
    out
}

impl Values {
    pub(super) fn new(shape: Shape) -> Self {
        Self { shape, column: Column::default(), has_holes: false }
    }

    pub(super) fn len(&self) -> usize {
        self.column.nulls.len()
    }

    /// Makes room for `count` more values, if the budget has it. Each is paid for when it is added.
    pub(super) fn reserve(&mut self, count: u64, budget: &Budget) -> Result<()> {
        budget.clone().spend(count, self.shape.stride() as u64 + ROW_OVERHEAD)?;
        self.column.ends.reserve(count as usize);
        self.column.nulls.reserve(count as usize);
        self.column.bytes.reserve(count as usize * self.shape.stride());
        Ok(())
    }

    /// Adds values of a fixed width.
    pub(super) fn extend(&mut self, bytes: &[u8], budget: &mut Budget) -> Result<()> {
        budget.spend(bytes.len() as u64, 1)?;
        self.column.bytes.extend_from_slice(bytes);
        self.end_fixed(bytes.len(), budget)
    }

    /// Takes a whole buffer of values of a fixed width as its first.
    pub(super) fn adopt(&mut self, bytes: Vec<u8>, budget: &mut Budget) -> Result<()> {
        budget.spend(bytes.len() as u64, 1)?;
        self.column.bytes = bytes;
        self.end_fixed(self.column.bytes.len(), budget)
    }

    /// Makes values of the last `size` bytes.
    fn end_fixed(&mut self, size: usize, budget: &mut Budget) -> Result<()> {
        let stride = self.shape.stride();
        budget.spend((size / stride) as u64, ROW_OVERHEAD)?;
        let mut end = self.column.bytes.len() - size;
        for slot in self.column.grow(size / stride).0 {
            end += stride;
            *slot = end as u32;
        }
        Ok(())
    }

    pub(super) fn push(&mut self, value: &[u8], budget: &mut Budget) -> Result<()> {
        budget.spend(value.len() as u64 + ROW_OVERHEAD, 1)?;
        self.column.bytes.extend_from_slice(value);
        self.column.end_row(false);
        Ok(())
    }

    pub(super) fn repeat(&mut self, value: &[u8], count: usize, budget: &mut Budget) -> Result<()> {
        budget.spend(count as u64, value.len() as u64 + ROW_OVERHEAD)?;
        self.column.repeat(Some(value), count);
        Ok(())
    }

    /// Adds the places of values that the page does not hold.
    pub(super) fn holes(&mut self, count: usize, budget: &mut Budget) -> Result<()> {
        let first = self.len();
        self.repeat(&vec![0; self.shape.stride()], count, budget)?;
        self.column.nulls[first..].fill(true);
        self.has_holes |= count > 0;
        Ok(())
    }

    /// Adds some of a chunk's values.
    pub(super) fn append(
        &mut self,
        codec: &Codec,
        chunk: &Decoded,
        picked: Range<usize>,
        budget: &mut Budget,
    ) -> Result<()> {
        if codec.form == Form::Variable {
            return self.strings(&chunk.bytes, codec.width, &chunk.bytes, picked, budget);
        }
        let first = self.len();
        self.extend(&chunk.bytes[picked.start * codec.width..picked.end * codec.width], budget)?;
        if let (Some(validity), Form::Vectors { dimension, .. }) = (chunk.validity, codec.form) {
            for (null, vector) in self.column.nulls[first..].iter_mut().zip(picked) {
                *null = !all_set(validity, vector * dimension..(vector + 1) * dimension)?;
                self.has_holes |= *null;
            }
        }
        Ok(())
    }

    /// Adds values of varying size. Their offsets are `width` bytes wide, and count from the start of `bytes`.
    fn strings(
        &mut self,
        offsets: &[u8],
        width: usize,
        bytes: &[u8],
        picked: Range<usize>,
        budget: &mut Budget,
    ) -> Result<()> {
        let count = picked.len() as u64;
        let mut offsets = Cursor::at(offsets, picked.start as u64 * width as u64)?;
        let start = offsets.uint(width as u64)?;
        let mut ends = widened(offsets.take(count * width as u64)?, width);
        let bytes = Cursor::at(bytes, start)?.0;
        let shift = (self.column.bytes.len() as u32).wrapping_sub(start as u32);
        let mut previous = start as u32;
        for end in &mut ends {
            ensure(previous <= *end, "string offsets run backwards")?;
            previous = *end;
            *end = previous.wrapping_add(shift);
        }
        let bytes = slice(bytes, 0, u64::from(previous) - start)?;
        budget.spend(bytes.len() as u64 + count * ROW_OVERHEAD, 1)?;
        self.column.bytes.extend_from_slice(bytes);
        self.column.nulls.append(&mut vec![false; ends.len()]);
        self.column.ends.append(&mut ends);
        Ok(())
    }

    /// Adds the values that `indices`, each `width` bytes wide, pick from a dictionary.
    pub(super) fn gather(
        &mut self,
        dictionary: &Dictionary,
        indices: &[u8],
        width: usize,
        budget: &mut Budget,
    ) -> Result<()> {
        let mut indices = widened(indices, width);
        let absent = dictionary.spans.len() - 1;
        let mut size = 0;
        let mut is_whole = true;
        for index in &mut indices {
            *index = (*index).min(absent as u32);
            is_whole &= *index != absent as u32;
            size += u64::from(dictionary.spans[*index as usize].size);
        }
        budget.spend(indices.len() as u64, ROW_OVERHEAD)?;
        let mut bytes = vec![0; budget.spend(size, 1)? + SHORT];
        let base = self.column.bytes.len();
        let (ends, nulls) = self.column.grow(indices.len());
        let mut written = 0;
        for (end, &index) in ends.iter_mut().zip(&indices) {
            let Span { start, size } = dictionary.spans[index as usize];
            let size = size as usize;
            let (from, to) = (&dictionary.bytes[start as usize..], &mut bytes[written..]);
            match (from.first_chunk::<SHORT>(), to.first_chunk_mut()) {
                // The next value overwrites what reaches past this one's end.
                (Some(from), Some(to)) if size <= SHORT => *to = *from,
                _ => to[..size].copy_from_slice(&from[..size]),
            }
            written += size;
            *end = (base + written) as u32;
        }
        if !is_whole {
            nulls.iter_mut().zip(indices).for_each(|(null, index)| *null = index == absent as u32);
            self.has_holes = true;
        }
        self.column.bytes.extend_from_slice(&bytes[..written]);
        Ok(())
    }

    /// Says which of the values from `first` on are null; none, if `nulls` is empty. Writers leave anything in
    /// the place of a null, so it is emptied.
    pub(super) fn set_nulls(&mut self, first: usize, nulls: &[bool]) -> Result<()> {
        let Column { bytes, ends, nulls: holes } = &mut self.column;
        let is_missing = |(value, &hole): (usize, &bool)| hole && nulls.get(value) != Some(&true);
        if std::mem::take(&mut self.has_holes) && holes[first..].iter().enumerate().any(is_missing) {
            return Err(match self.shape {
                Shape::Vector { .. } => unsupported("vectors that hold a null among their numbers"),
                _ => corrupt("a value is not null, and is missing from its page or its dictionary"),
            });
        }
        if nulls.is_empty() {
            return Ok(());
        }
        ensure(nulls.len() == holes.len() - first, "a page has more or fewer values than its levels say")?;
        holes[first..].copy_from_slice(nulls);
        let is_fixed = self.shape.stride() > 0;
        let mut start = ends.get(first.wrapping_sub(1)).map_or(0, |&end| end as usize);
        let mut dropped = 0;
        for (end, &null) in ends[first..].iter_mut().zip(nulls) {
            let value = start..*end as usize;
            start = value.end;
            match null {
                true if is_fixed => bytes[value].fill(0),
                true => dropped += value.len(),
                false if dropped > 0 => bytes.copy_within(value.clone(), value.start - dropped),
                false => {}
            }
            *end -= dropped as u32;
        }
        bytes.truncate(start - dropped);
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Span {
    start: u32,
    size: u32,
}

/// The distinct values of a mini-block page.
pub(super) struct Dictionary {
    /// With [`SHORT`] more at the end.
    bytes: Vec<u8>,
    /// The last stands for an index that is out of range, as that of a null may be.
    spans: Vec<Span>,
}

impl Dictionary {
    pub(super) fn decode(
        encoding: Message,
        stored: &[u8],
        count: u64,
        shape: Shape,
        budget: &mut Budget,
    ) -> Result<Self> {
        let codec = Codec::of_values(encoding, shape)?;
        let block = codec.chunk(codec.split(stored)?, count, &mut budget.clone())?;
        let all = 0..usize::try_from(count).map_err(|_| truncated())?;
        let mut values = Values::new(shape);
        if codec.form == Form::Variable {
            // The offsets' width in bits and where the bytes start, both as wide as an offset, come first.
            let mut header = Cursor(&block.bytes);
            ensure(header.uint(codec.width as u64)? == codec.width as u64 * 8, "a dictionary has no header")?;
            let bytes = Cursor::at(&block.bytes, header.uint(codec.width as u64)?)?;
            values.strings(header.0, codec.width, bytes.0, all, budget)?;
        } else {
            values.append(&codec, &block, all, budget)?;
        }
        values.set_nulls(0, &[])?;
        if let Some(symbols) = &codec.symbols {
            symbols.expand(&mut values.column, 0, budget)?;
        }
        values.holes(1, budget)?;
        let Column { mut bytes, ends, .. } = values.column;
        let mut start = 0;
        let span = |end| Span { size: end - start, start: std::mem::replace(&mut start, end) };
        let spans = ends.into_iter().map(span).collect();
        bytes.extend_from_slice(&[0; SHORT]);
        Ok(Self { bytes, spans })
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes.len() + size_of_val(&self.spans[..])
    }
}
