//! The two kinds of buffer in format 2.0, flat values and end offsets, read by ranges of rows.

use crate::Result;
use crate::lance::format::bytes::{corrupt, ensure};
use crate::lance::format::column::Column;
use crate::lance::format::file::read::Fetched;
use crate::lance::format::file::read::page::Buffer;
use std::ops::Range;

const BACKWARDS: &str = "offsets run backwards, or past their values";

pub(super) fn count(rows: &[Range<u64>]) -> u64 {
    rows.iter().map(|range| range.end - range.start).sum()
}

/// Bytes that were asked for before. They are gone only if another column has taken them for its own.
pub(super) fn held(file: &Fetched, buffer: Buffer) -> Result<&[u8]> {
    buffer.get(file)?.ok_or_else(|| corrupt("two of its columns share their bytes"))
}

/// Values of one width, back to back.
#[derive(Clone, Copy)]
pub(super) struct Flat {
    pub buffer: Buffer,
    pub bits: u64,
}

impl Flat {
    /// The bytes that hold the rows.
    pub(super) fn part(self, rows: &Range<u64>) -> Result<Buffer> {
        let start = rows.start.saturating_mul(self.bits) / 8;
        self.buffer.part(start, rows.end.saturating_mul(self.bits).div_ceil(8) - start)
    }

    /// Whether the rows are in memory. Those that are not get noted.
    pub(super) fn ask(self, file: &Fetched, rows: &[Range<u64>]) -> Result<bool> {
        let mut has_all = true;
        for range in rows {
            has_all &= self.part(range)?.get(file)?.is_some();
        }
        Ok(has_all)
    }

    /// Appends the rows' bytes. A single bit takes a byte.
    pub(super) fn copy(self, file: &Fetched, rows: &[Range<u64>], out: &mut Vec<u8>) -> Result<()> {
        for range in rows {
            let bytes = held(file, self.part(range)?)?;
            if self.bits == 1 {
                let first = (range.start % 8) as usize;
                let bits = first..first + (range.end - range.start) as usize;
                out.extend(bits.map(|bit| bytes[bit / 8] >> (bit % 8) & 1));
            } else {
                out.extend_from_slice(bytes);
            }
        }
        Ok(())
    }
}

/// Where each string or list of a page ends, in 64 bits.
#[derive(Clone, Copy)]
pub(super) struct Offsets {
    pub ends: Flat,
    /// Added to the end of a null, which puts it past any other.
    pub null_adjustment: u64,
    /// The number of bytes or items that the page's offsets may point to.
    pub limit: u64,
    /// The position of the first of these.
    pub base: u64,
}

impl Offsets {
    #[inline(always)]
    fn end(&self, stored: [u8; 8]) -> u64 {
        let stored = u64::from_le_bytes(stored);
        stored.checked_sub(self.null_adjustment).unwrap_or(stored)
    }

    /// The rows' offsets, after that of the row before them if there is one.
    fn part(&self, rows: &Range<u64>) -> Result<Buffer> {
        self.ends.part(&(rows.start.saturating_sub(1)..rows.end))
    }

    /// Where the first of the rows starts, and the stored end of each.
    fn split<'a>(&self, stored: &'a [u8], rows: &Range<u64>) -> (u64, &'a [[u8; 8]]) {
        match stored.as_chunks().0 {
            [before, ends @ ..] if rows.start > 0 => (self.end(*before), ends),
            ends => (0, ends),
        }
    }

    /// Adds a stretch of the page's bytes or items to those that lie before it.
    fn push(&self, spans: &mut Vec<Range<u64>>, start: u64, end: u64) -> Result<()> {
        ensure(start <= end && end <= self.limit, BACKWARDS)?;
        let span = self.base + start..self.base + end;
        ensure(spans.last().is_none_or(|last| last.end <= span.start), BACKWARDS)?;
        if start < end {
            spans.push(span);
        }
        Ok(())
    }

    /// Whether the rows' offsets are in memory. Adds what those that are point to, to `spans`.
    pub(super) fn ask(
        &self,
        file: &Fetched,
        rows: &[Range<u64>],
        spans: &mut Vec<Range<u64>>,
    ) -> Result<bool> {
        let mut has_all = true;
        for range in rows {
            match self.part(range)?.get(file)?.map(|stored| self.split(stored, range)) {
                Some((start, [.., last])) => self.push(spans, start, self.end(*last))?,
                Some(_) => {}
                None => has_all = false,
            }
        }
        Ok(has_all)
    }

    /// Appends the rows' ends and nulls, and adds what they hold to `spans`. What a null spans is left out.
    pub(super) fn decode(
        &self,
        file: &Fetched,
        rows: &[Range<u64>],
        out: &mut Column,
        spans: &mut Vec<Range<u64>>,
    ) -> Result<()> {
        let mut total = out.ends.last().copied().unwrap_or(0);
        let (ends, nulls) = out.grow(count(rows) as usize);
        let mut row = 0;
        for range in rows {
            let (mut start, stored) = self.split(held(file, self.part(range)?)?, range);
            let mut previous = start;
            for &stored in stored {
                let end = self.end(stored);
                ensure(previous <= end, BACKWARDS)?;
                nulls[row] = u64::from_le_bytes(stored) >= self.null_adjustment;
                if !nulls[row] {
                    // The budget is far below 4 GiB, and refuses the spans of a total that wraps.
                    total = total.wrapping_add((end - previous) as u32);
                } else if previous < end {
                    self.push(spans, start, previous)?;
                    start = end;
                }
                ends[row] = total;
                previous = end;
                row += 1;
            }
            self.push(spans, start, previous)?;
        }
        Ok(())
    }
}
