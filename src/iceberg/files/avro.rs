//! Picks a few fields out of each row of an Avro file, and skips the rest by the file's own schema.

use super::codec::Codec;
use super::shape::{Shape, Wanted};
use super::{MAX_FILE_BYTES, corrupt, encrypted};
use crate::Result;

const MAX_UNPACKED_BYTES: usize = 4 * MAX_FILE_BYTES;
const SYNC_BYTES: usize = 16;
const KEPT_SHAPES: usize = 8;
const KEPT_SCHEMA_BYTES: usize = 64 << 10;

/// A field that is null, or that the file lacks, is `None` both ways.
#[derive(Clone, Copy, Default)]
pub(super) struct Cell<'a> {
    pub number: Option<i64>,
    pub bytes: Option<&'a [u8]>,
}

pub(super) type Row<'a> = [Cell<'a>; 7];

/// Reads one file after another. Most share a few schemas, each of which takes as long to compile as many rows to read.
#[derive(Default)]
pub struct AvroReader {
    /// The latest last, each with the id of the first field that it picks.
    shapes: Vec<(i64, Vec<u8>, Shape)>,
    buffer: Vec<u8>,
}

struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    #[inline(always)]
    fn number(&mut self) -> Option<i64> {
        let (mut bits, mut shift) = (0_u64, 0);
        loop {
            let &byte = self.0.split_off_first()?;
            bits |= u64::from(byte & 0x7f).checked_shl(shift)?;
            if byte < 0x80 {
                return Some((bits >> 1) as i64 ^ -((bits & 1) as i64));
            }
            shift += 7;
        }
    }

    #[inline(always)]
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        let (taken, rest) = self.0.split_at_checked(count)?;
        self.0 = rest;
        Some(taken)
    }

    #[inline(always)]
    fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.number()?.try_into().ok()?;
        self.take(length)
    }

    /// A number ends with its first byte below 0x80, so those bytes need only be counted.
    fn skip_numbers(&mut self, mut count: u64) -> Option<()> {
        let mut rest = self.0;
        while let Some((word, after)) = rest.split_first_chunk() {
            let ends = u64::from((!u64::from_le_bytes(*word) & 0x8080_8080_8080_8080).count_ones());
            if ends >= count {
                break;
            }
            count -= ends;
            rest = after;
        }
        while count > 0 {
            count -= u64::from(*rest.split_off_first()? < 0x80);
        }
        self.0 = rest;
        Some(())
    }

    /// Pairs of a column's id and its least or greatest value.
    fn skip_bounds(&mut self, count: i64) -> Option<()> {
        let mut rest = Input(self.0);
        for _ in 0..count {
            match *rest.0 {
                [..0x80, length @ ..0x80, ..] if length % 2 == 0 => rest.take(2 + usize::from(length / 2))?,
                _ => rest.number().and_then(|_| rest.bytes())?,
            };
        }
        self.0 = rest.0;
        Some(())
    }

    #[inline(always)]
    fn value(&mut self, shape: &Shape, row: &mut Row<'a>) -> Option<()> {
        match shape {
            Shape::Number(None) => drop(self.number()?),
            Shape::Bytes(None) => drop(self.bytes()?),
            _ => self.nested(shape, row)?,
        }
        Some(())
    }

    fn nested(&mut self, shape: &Shape, row: &mut Row<'a>) -> Option<()> {
        match shape {
            Shape::Number(Some(cell)) => row[*cell].number = Some(self.number()?),
            Shape::Bytes(Some(cell)) => row[*cell].bytes = Some(self.bytes()?),
            Shape::Fixed(size) => drop(self.take(*size)?),
            Shape::Record(fields) => {
                for field in fields.iter() {
                    self.value(field, row)?;
                }
            }
            Shape::Union(branches) => {
                let branch = branches.get(usize::try_from(self.number()?).ok()?)?;
                self.value(branch, row)?;
            }
            Shape::Blocks(item) => loop {
                match (self.number()?, &**item) {
                    (0, _) => break,
                    // A negative count is followed by the block's size.
                    (..0, _) => drop(self.bytes()?),
                    (_, Shape::Empty) => {}
                    // Column statistics, which are most of a manifest.
                    (count, Shape::Record(fields)) => match fields[..] {
                        [Shape::Number(None), Shape::Number(None)] => self.skip_numbers(count as u64 * 2)?,
                        [Shape::Number(None), Shape::Bytes(None)] => self.skip_bounds(count)?,
                        _ => (0..count).try_for_each(|_| self.nested(item, row))?,
                    },
                    (count, _) => (0..count).try_for_each(|_| self.value(item, row))?,
                }
            },
            Shape::Empty | Shape::Number(None) | Shape::Bytes(None) => {}
        }
        Some(())
    }

    /// The schema and the codec's name.
    fn header(&mut self) -> Option<(&'a [u8], &'a [u8])> {
        let (mut schema, mut codec) = (&b""[..], &b"null"[..]);
        loop {
            let count = self.number()?;
            match count {
                0 => return Some((schema, codec)),
                ..0 => drop(self.number()?),
                _ => {}
            }
            for _ in 0..count.unsigned_abs() {
                match (self.bytes()?, self.bytes()?) {
                    (b"avro.schema", value) => schema = value,
                    (b"avro.codec", value) => codec = value,
                    _ => {}
                }
            }
        }
    }
}

impl AvroReader {
    fn shape(&mut self, schema: &[u8], wanted: &'static [Wanted]) -> Result<Shape> {
        let picked = wanted[0].id;
        if let Some((.., shape)) = self.shapes.iter().rfind(|known| known.0 == picked && known.1 == schema) {
            return Ok(shape.clone());
        }
        let shape = Shape::of(schema, wanted)?;
        if self.shapes.len() == KEPT_SHAPES {
            self.shapes.remove(0);
        }
        if schema.len() <= KEPT_SCHEMA_BYTES {
            self.shapes.push((picked, schema.to_vec(), shape.clone()));
        }
        Ok(shape)
    }

    pub(super) fn read_rows(
        &mut self,
        file: &[u8],
        wanted: &'static [Wanted],
        take: &mut dyn FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        let cut_short = || corrupt("it is cut short");
        let mut input = Input(file);
        match input.take(4).ok_or_else(cut_short)? {
            b"Obj\x01" => {}
            b"AGS1" => return Err(encrypted()),
            _ => return Err(corrupt("it is not an Avro file")),
        }
        let ((schema, codec), sync) = input.header().zip(input.take(SYNC_BYTES)).ok_or_else(cut_short)?;
        let shape = self.shape(schema, wanted)?;
        let mut codec = Codec::named(codec)?;
        let mut unpacked = 0;
        while !input.0.is_empty() {
            let (Some(count), Some(block), Some(end)) =
                (input.number(), input.bytes(), input.take(SYNC_BYTES))
            else {
                return Err(cut_short());
            };
            let mut rows = Input(codec.unpack(block, &mut self.buffer)?);
            unpacked += rows.0.len();
            if unpacked > MAX_UNPACKED_BYTES {
                return Err(corrupt("it unpacks to more than 1 GiB"));
            }
            let damaged = || corrupt("a block does not fit the file's schema");
            for _ in 0..count {
                let mut row = Row::default();
                rows.value(&shape, &mut row).ok_or_else(damaged)?;
                take(&row)?;
            }
            if end != sync || !rows.0.is_empty() {
                return Err(damaged());
            }
        }
        Ok(())
    }
}
