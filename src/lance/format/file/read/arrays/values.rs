//! The rows of a format 2.0 page of values: first asked for, then decoded.

use super::buffers::{Flat, count, held};
use super::encoding::{Compression, Dictionary, Fixed, Values, Variable, null_in_vector};
use crate::Result;
use crate::lance::format::bytes::{Cursor, corrupt, slice, uint};
use crate::lance::format::column::{Budget, Column, ROW_OVERHEAD};
use crate::lance::format::compression::{lz4_block, zstd};
use crate::lance::format::file::read::Fetched;
use crate::lance::format::fsst::Symbols;
use std::ops::Range;
use std::slice::from_ref;

/// From this many equal values on, it is faster to add them at once.
const LONG_RUN: usize = 16;

impl Values<'_> {
    /// Whether all that the rows need is in memory. What is not gets noted, as far as it is known.
    pub(super) fn ask(&self, file: &Fetched, rows: &[Range<u64>], budget: &mut Budget) -> Result<bool> {
        match self {
            Self::Nulls { .. } => Ok(true),
            Self::Fixed(fixed) => fixed.ask(file, rows),
            Self::Variable(variable) => variable.ask(file, rows, budget),
            Self::Dictionary(dictionary) => {
                let all = dictionary.all_items(budget)?;
                Ok(dictionary.indices.ask(file, rows)?
                    & dictionary.items.ask(file, from_ref(&all), budget)?)
            }
        }
    }

    /// Appends the rows. The caller has paid for what they take whatever their values.
    pub(super) fn decode(
        &self,
        file: &mut Fetched,
        rows: &[Range<u64>],
        out: &mut Column,
        budget: &mut Budget,
    ) -> Result<()> {
        match self {
            &Self::Nulls { stride } => {
                let first = out.nulls.len();
                out.repeat(Some(&vec![0; stride]), count(rows) as usize);
                out.nulls[first..].fill(true);
                Ok(())
            }
            Self::Fixed(fixed) => fixed.decode(file, rows, out),
            Self::Variable(variable) => variable.decode(file, rows, out, budget),
            Self::Dictionary(dictionary) => dictionary.decode(file, rows, out, budget),
        }
    }
}

impl Fixed {
    fn items(&self, rows: &Range<u64>) -> Range<u64> {
        rows.start.saturating_mul(self.dimension)..rows.end.saturating_mul(self.dimension)
    }

    fn ask(&self, file: &Fetched, rows: &[Range<u64>]) -> Result<bool> {
        let mut has_all = self.values.ask(file, rows)?;
        if let Some(validity) = self.validity {
            has_all &= validity.ask(file, rows)?;
        }
        if let Some(validity) = self.item_validity {
            for range in rows {
                has_all &= validity.ask(file, from_ref(&self.items(range)))?;
            }
        }
        Ok(has_all)
    }

    fn decode(&self, file: &mut Fetched, rows: &[Range<u64>], out: &mut Column) -> Result<()> {
        let first = out.nulls.len();
        out.end_rows(count(rows) as usize, self.stride);
        if let Some(validity) = self.validity {
            let mut valid = Vec::new();
            validity.copy(file, rows, &mut valid)?;
            out.nulls[first..].iter_mut().zip(valid).for_each(|(null, valid)| *null = valid == 0);
        }
        if let Some(validity) = self.item_validity {
            self.check_items(file, validity, rows, &out.nulls[first..])?;
        }
        if let ([only], 0, 8..) = (rows, first, self.values.bits) {
            let part = self.values.part(only)?;
            if let Some(bytes) = file.remove(part.start, part.size) {
                out.bytes = bytes;
                return Ok(());
            }
        }
        out.bytes.reserve_exact(count(rows) as usize * self.stride);
        self.values.copy(file, rows, &mut out.bytes)
    }

    /// Only the numbers of a null vector may be null.
    fn check_items(&self, file: &Fetched, validity: Flat, rows: &[Range<u64>], nulls: &[bool]) -> Result<()> {
        let mut valid = Vec::new();
        for (row, &is_null) in rows.iter().cloned().flatten().zip(nulls) {
            valid.clear();
            validity.copy(file, from_ref(&self.items(&(row..row + 1))), &mut valid)?;
            if !is_null && valid.contains(&0) {
                return Err(null_in_vector());
            }
        }
        Ok(())
    }
}

impl Variable<'_> {
    fn plain(&self) -> Flat {
        Flat { buffer: self.bytes, bits: 8 }
    }

    fn ask(&self, file: &Fetched, rows: &[Range<u64>], budget: &mut Budget) -> Result<bool> {
        let mut spans = Vec::new();
        let has_offsets = self.offsets.ask(file, rows, &mut spans)?;
        let has_bytes = match self.compression {
            Some(_) => {
                budget.spend(self.bytes.size, 1)?;
                self.bytes.get(file)?.is_some()
            }
            None => {
                budget.spend(count(&spans), 1)?;
                self.plain().ask(file, &spans)?
            }
        };
        Ok(has_offsets && has_bytes)
    }

    fn decode(
        &self,
        file: &Fetched,
        rows: &[Range<u64>],
        out: &mut Column,
        budget: &mut Budget,
    ) -> Result<()> {
        let first = out.nulls.len();
        let mut spans = Vec::new();
        self.offsets.decode(file, rows, out, &mut spans)?;
        out.bytes.reserve(budget.spend(count(&spans), 1)?);
        match self.compression {
            Some(compression) if !spans.is_empty() => {
                let plain = self.decompress(compression, held(file, self.bytes)?, budget)?;
                for span in spans {
                    out.bytes.extend_from_slice(slice(&plain, span.start, span.end - span.start)?);
                }
            }
            _ => self.plain().copy(file, &spans, &mut out.bytes)?,
        }
        match self.symbols.map(Symbols::parse).transpose()?.flatten() {
            Some(symbols) => symbols.expand(out, first, budget),
            None => Ok(()),
        }
    }

    fn decompress(&self, compression: Compression, stored: &[u8], budget: &mut Budget) -> Result<Vec<u8>> {
        let length = self.offsets.limit;
        match compression {
            Compression::Lz4 => lz4_block(Cursor::at(stored, 4)?.0, length, budget),
            // Lance did not always put the length before the frame.
            Compression::Zstd => {
                zstd(stored.strip_prefix(&length.to_le_bytes()).unwrap_or(stored), length, budget)
            }
        }
    }
}

impl Dictionary<'_> {
    fn all_items(&self, budget: &mut Budget) -> Result<Range<u64>> {
        budget.spend(self.item_count, self.stride as u64 + ROW_OVERHEAD)?;
        Ok(0..self.item_count)
    }

    fn decode(
        &self,
        file: &mut Fetched,
        rows: &[Range<u64>],
        out: &mut Column,
        budget: &mut Budget,
    ) -> Result<()> {
        let mut items = Column::default();
        self.items.decode(file, from_ref(&self.all_items(budget)?), &mut items, budget)?;
        let items = items.view();
        let null = vec![0; self.stride];
        let width = self.indices.bits as usize / 8;
        for range in rows {
            let mut indices = held(file, self.indices.part(range)?)?.chunks_exact(width).map(uint).peekable();
            while let Some(index) = indices.next() {
                let mut run = 1;
                while indices.next_if_eq(&index).is_some() {
                    run += 1;
                }
                let value = match index.checked_sub(self.first_index) {
                    Some(item) if item >= self.item_count => {
                        return Err(corrupt("an index points past the end of its dictionary"));
                    }
                    Some(item) if !items.nulls[item as usize] => Some(items.value(item as usize)),
                    _ => None,
                };
                let bytes = value.unwrap_or(&null);
                budget.spend(run as u64, (bytes.len() - self.stride) as u64)?;
                if run >= LONG_RUN {
                    let first = out.nulls.len();
                    out.repeat(Some(bytes), run);
                    out.nulls[first..].fill(value.is_none());
                    continue;
                }
                for _ in 0..run {
                    out.bytes.extend_from_slice(bytes);
                    out.end_row(value.is_none());
                }
            }
        }
        Ok(())
    }
}
