//! Where a column's pages lie, and which of them hold the rows that are asked for.

use super::Fetched;
use super::tables::Tables;
use crate::Result;
use crate::lance::format::bytes::{corrupt, truncated};
use crate::lance::format::proto::{any, column, direct_encoding, encoding, page};
use crate::lance::format::protobuf::Message;
use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

pub(super) const MISCOUNTED: &str = "its row count differs from the manifest's";

/// A stretch of the file.
#[derive(Clone, Copy, Default)]
pub(super) struct Buffer {
    pub start: u64,
    pub size: u64,
}

impl Buffer {
    /// `size` bytes from `offset` on, which must lie inside it.
    pub(super) fn part(self, offset: u64, size: u64) -> Result<Self> {
        match offset.checked_add(size).is_some_and(|end| end <= self.size) {
            true => Ok(Self { start: self.start + offset, size }),
            false => Err(truncated()),
        }
    }

    /// `None`, and noted as wanted, if it is not in memory.
    pub(super) fn get(self, file: &Fetched) -> Result<Option<&[u8]>> {
        file.get(self.start, self.size)
    }

    /// For bytes that were already found to be in memory.
    pub(super) fn fetched(self, file: &Fetched) -> Result<&[u8]> {
        self.get(file)?.ok_or_else(|| corrupt("two of its pages share their bytes"))
    }
}

pub(super) struct Page {
    /// How many rows the column's earlier pages hold.
    pub first_row: u64,
    /// Never zero.
    pub rows: u64,
    /// Each lies inside the file.
    pub buffers: Vec<Buffer>,
    encoding: Vec<u8>,
    /// Once read, from format 2.1.
    pub tables: RefCell<Option<Rc<Tables>>>,
}

impl Page {
    /// The pages that a column's metadata lists.
    pub(super) fn list(metadata: &[u8], file_size: u64) -> Result<Vec<Self>> {
        let file = Buffer { start: 0, size: file_size };
        let mut pages = Vec::new();
        let mut first_row = 0_u64;
        for page in Message::parse(metadata)?.messages(column::PAGES)? {
            let mut buffers = Vec::new();
            for (start, size) in
                page.ints(page::BUFFER_POSITIONS)?.into_iter().zip(page.ints(page::BUFFER_SIZES)?)
            {
                buffers.push(file.part(start, size)?);
            }
            let direct = page.message(page::ENCODING)?.message(encoding::DIRECT)?;
            let encoding = direct.message(direct_encoding::CONTENT)?.bytes(any::VALUE).to_vec();
            let rows = page.int(page::ROWS);
            if rows > 0 {
                pages.push(Self { first_row, rows, buffers, encoding, tables: RefCell::default() });
            }
            first_row = first_row.checked_add(rows).ok_or_else(|| corrupt(MISCOUNTED))?;
        }
        Ok(pages)
    }

    /// An `ArrayEncoding` in format 2.0, a `PageLayout` after it.
    pub(super) fn encoding(&self) -> Result<Message<'_>> {
        Message::parse(&self.encoding)
    }

    pub(super) fn buffer(&self, index: u64) -> Result<Buffer> {
        let found = usize::try_from(index).ok().and_then(|index| self.buffers.get(index));
        found.copied().ok_or_else(|| corrupt("a page lacks a buffer that its encoding needs"))
    }

    pub(super) fn stored_size(&self) -> u64 {
        self.buffers.iter().fold(0, |size, buffer| size.saturating_add(buffer.size))
    }

    /// About the memory that it holds.
    pub(super) fn bytes(&self) -> usize {
        let tables = self.tables.borrow().as_ref().map_or(0, |tables| tables.bytes());
        size_of::<Self>() + tables + self.encoding.len() + size_of_val(&self.buffers[..])
    }
}

/// A page, and the rows that are wanted of it, counted from its own first.
pub(super) struct PageRows<'a> {
    pub page: &'a Page,
    /// Sorted, disjoint, and none of them empty.
    pub rows: Vec<Range<u64>>,
}

/// Deals sorted, disjoint ranges of a column's rows out to its pages. Pages that hold none are left out.
pub(super) fn split<'a>(pages: &'a [Page], rows: &[Range<u64>]) -> Result<Vec<PageRows<'a>>> {
    let mut parts: Vec<PageRows> = Vec::new();
    let mut previous_end = 0;
    for range in rows {
        let mut start = range.start;
        while start < range.end {
            if start < previous_end {
                return Err(crate::error!(Internal, "rows were asked for out of order"));
            }
            let position = pages.partition_point(|page| page.first_row + page.rows <= start);
            let page = pages.get(position).ok_or_else(|| corrupt(MISCOUNTED))?;
            previous_end = range.end.min(page.first_row + page.rows);
            let inside = start - page.first_row..previous_end - page.first_row;
            match parts.last_mut() {
                Some(part) if part.page.first_row == page.first_row => part.rows.push(inside),
                _ => parts.push(PageRows { page, rows: vec![inside] }),
            }
            start = previous_end;
        }
    }
    Ok(parts)
}
