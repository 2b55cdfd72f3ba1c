//! A column's values as bytes, between decoding and encoding.

use super::bytes::pack_bits;
use crate::{Result, error};
use std::ops::Range;

/// A run of nulls that would take this much gets a page of its own in a file, which holds no bytes for them.
pub(crate) const NULL_PAGE_BYTES: usize = 16 << 10;

/// Rows back to back. A null of a fixed-width type still takes its width, but for a vector that is yet to be written.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Column {
    pub bytes: Vec<u8>,
    /// Where each row ends in `bytes`.
    pub ends: Vec<u32>,
    pub nulls: Vec<bool>,
}

impl Column {
    /// Makes a row of the bytes added since the last one.
    #[inline(always)]
    pub(crate) fn end_row(&mut self, null: bool) {
        self.ends.push(self.bytes.len() as u32);
        self.nulls.push(null);
    }

    /// Makes rows, none of them null, of the last bytes. Each is `stride` long.
    pub(crate) fn end_rows(&mut self, count: usize, stride: usize) {
        let start = self.ends.last().map_or(0, |&end| end as usize);
        self.ends.extend((1..=count).map(|row| (start + row * stride) as u32));
        self.nulls.resize(self.ends.len(), false);
    }

    /// Adds rows that are not null, for the caller to give them their ends.
    pub(crate) fn grow(&mut self, rows: usize) -> (&mut [u32], &mut [bool]) {
        let first = self.ends.len();
        // Optimised for size, `resize` stores one value at a time.
        self.ends.append(&mut vec![0; rows]);
        self.nulls.append(&mut vec![false; rows]);
        (&mut self.ends[first..], &mut self.nulls[first..])
    }

    /// Appends one value, or a null, `rows` times.
    pub(crate) fn repeat(&mut self, value: Option<&[u8]>, rows: usize) {
        let bytes = value.unwrap_or_default();
        let start = self.bytes.len();
        let size = bytes.len() * rows;
        self.bytes.extend_from_slice(&bytes[..bytes.len().min(size)]);
        while self.bytes.len() < start + size {
            let filled = self.bytes.len() - start;
            self.bytes.extend_from_within(start..start + filled.min(size - filled));
        }
        let ((ends, nulls), mut end) = (self.grow(rows), start);
        nulls.fill(value.is_none());
        for slot in ends {
            end += bytes.len();
            *slot = end as u32;
        }
    }

    pub(crate) fn view(&self) -> View<'_> {
        View { bytes: &self.bytes, ends: &self.ends, nulls: &self.nulls }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub bytes: &'a [u8],
    pub ends: &'a [u32],
    pub nulls: &'a [bool],
}

impl<'a> View<'a> {
    pub(crate) fn rows(&self) -> usize {
        self.nulls.len()
    }

    /// Where `row` starts. One past the last row gives the end.
    #[inline(always)]
    pub(crate) fn start(&self, row: usize) -> usize {
        self.ends.get(row.wrapping_sub(1)).map_or(0, |&end| end as usize)
    }

    #[inline(always)]
    pub(crate) fn value(&self, row: usize) -> &'a [u8] {
        &self.bytes[self.start(row)..self.ends[row] as usize]
    }

    /// Adds rows that are each `stride` long to `out`, with zeros for the nulls that have no bytes.
    pub(crate) fn pad_into(&self, out: &mut Vec<u8>, rows: Range<usize>, stride: usize) {
        let bytes = &self.bytes[self.start(rows.start)..self.start(rows.end)];
        if bytes.len() == rows.len() * stride {
            return out.extend_from_slice(bytes);
        }
        let zeros = vec![0; stride];
        rows.for_each(|row| out.extend_from_slice(if self.nulls[row] { &zeros } else { self.value(row) }));
    }

    pub(crate) fn has_nulls(&self) -> bool {
        self.nulls.contains(&true)
    }

    /// Arrow's validity bitmap.
    pub(crate) fn validity(&self) -> Vec<u8> {
        pack_bits(&mut self.nulls.iter().map(|null| !null))
    }
}

/// What a column spends on each row beside its bytes.
pub(crate) const ROW_OVERHEAD: u64 = 5;

/// The memory that decoding may still claim. A few stored bytes can describe gigabytes.
#[derive(Clone)]
pub(crate) struct Budget {
    left: u64,
    mebibytes: u64,
}

impl Budget {
    pub(crate) fn new(mebibytes: u64) -> Self {
        Self { left: mebibytes << 20, mebibytes }
    }

    pub(crate) fn spent(&self) -> u64 {
        (self.mebibytes << 20) - self.left
    }

    /// Claims `count` times `size` bytes, and returns that product.
    #[inline(always)]
    pub(crate) fn spend(&mut self, count: u64, size: u64) -> Result<usize> {
        let bytes = count.saturating_mul(size);
        self.left = self.left.checked_sub(bytes).ok_or_else(|| self.exceeded())?;
        Ok(bytes as usize)
    }

    #[cold]
    fn exceeded(&self) -> crate::Error {
        error!(
            Unsupported,
            "the data takes more than {} MiB once decoded, which is lakepath's limit", self.mebibytes
        )
    }
}
