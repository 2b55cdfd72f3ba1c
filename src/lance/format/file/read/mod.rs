//! Reading rows from a data file.
//!
//! Nothing here waits. A call that lacks bytes notes their ranges in [`Fetched`] and gives `None`; the caller
//! fetches them and calls again.

mod arrays;
mod codec;
mod constant;
mod estimate;
mod fetched;
mod full_zip;
mod layouts;
mod leaves;
mod levels;
mod mini_block;
mod packed;
mod page;
mod tables;
mod values;

pub(crate) use fetched::Fetched;

use super::{FileFormat, MAGIC};
use crate::lance::format::DataFile;
use crate::lance::format::array::Array;
use crate::lance::format::bytes::{Cursor, corrupt, ensure, slice, truncated};
use crate::lance::format::column::Budget;
use crate::lance::format::schema::Tree;
use crate::{Error, Result, error};
use page::{MISCOUNTED, Page};
use std::ops::Range;

const FOOTER: u64 = 40;
/// The end of a file that is asked for first. It nearly always holds all of the columns' metadata.
const TAIL: u64 = 64 << 10;
/// In MiB.
const METADATA_LIMIT: u64 = 64;
const KEPT_PER_COLUMN: usize = 2 << 20;
const NO_COLUMN: &str = "it lacks a column that the manifest names";

pub(crate) struct FileReader {
    format: FileFormat,
    columns: Vec<Vec<Page>>,
}

#[cold]
fn unknown(kind: &str, case: u64) -> Error {
    error!(
        Unsupported,
        "it uses {kind} {case}, which lakepath cannot read; a newer Lance may have written it"
    )
}

impl FileReader {
    pub(crate) fn open(file: &Fetched) -> Result<Option<Self>> {
        let tail_size = file.size().min(TAIL);
        let Some(tail) = file.get(file.size() - tail_size, tail_size)? else { return Ok(None) };
        let footer = tail.last_chunk::<{ FOOTER as usize }>().filter(|footer| footer.ends_with(MAGIC));
        let footer = footer.ok_or_else(|| corrupt("it does not end like a Lance data file"))?;
        let number = |position, width| Cursor::at(footer, position)?.uint(width);
        let format = match (number(32, 2)?, number(34, 2)?) {
            (0, 3) | (2, 0) => FileFormat::V2_0,
            (2, 1) => FileFormat::V2_1,
            (2, 2) => FileFormat::V2_2,
            (major, minor) => {
                return Err(error!(
                    Unsupported,
                    "lakepath reads Lance file formats 2.0, 2.1 and 2.2, not {major}.{minor}"
                ));
            }
        };
        let start = number(0, 8)?;
        let size = file.size().checked_sub(start).ok_or_else(truncated)?;
        if size > METADATA_LIMIT << 20 {
            return Err(error!(Unsupported, "its metadata is over the limit of {METADATA_LIMIT} MiB"));
        }
        let Some(metadata) = file.get(start, size)? else { return Ok(None) };
        let at = |position: u64, length| slice(metadata, position.wrapping_sub(start), length);
        // A position and a size for each column's metadata.
        let mut table = Cursor(at(number(8, 8)?, number(28, 4)? * 16)?);
        let mut columns = Vec::new();
        let mut total = 0;
        while !table.0.is_empty() {
            let column = at(table.uint(8)?, table.uint(8)?)?;
            total += column.len();
            ensure(total <= metadata.len(), "its columns share their metadata")?;
            columns.push(Page::list(column, file.size())?);
        }
        Ok(Some(Self { format, columns }))
    }

    /// About the memory that it holds. It grows as pages are read.
    pub(crate) fn bytes(&self) -> usize {
        self.columns.iter().flatten().map(Page::bytes).sum::<usize>() + size_of_val(&self.columns[..])
    }

    /// The pages of one of the file's columns, as [`DataFile::column_of`] numbers them.
    fn pages(&self, column: u64) -> Result<&[Page]> {
        let found = usize::try_from(column).ok().and_then(|column| self.columns.get(column));
        Ok(found.ok_or_else(|| corrupt(NO_COLUMN))?)
    }

    /// Reads `rows`, which are sorted and disjoint. `column` may be a struct with only some of its children.
    pub(in crate::lance::format) fn read(
        &self,
        file: &mut Fetched,
        entry: &DataFile,
        column: Tree,
        rows: &[Range<u64>],
        budget: &mut Budget,
    ) -> Result<Option<Array>> {
        match self.format {
            FileFormat::V2_0 => arrays::read(self, file, entry, column, rows, budget),
            _ => leaves::read(self, file, entry, column, rows, budget),
        }
    }

    /// About how many bytes a row of the column takes once decoded.
    pub(in crate::lance::format) fn row_bytes(&self, entry: &DataFile, column: Tree) -> u64 {
        estimate::row_bytes(self, entry, column)
    }

    /// Refuses a column that does not have exactly so many rows.
    pub(crate) fn check_rows(&self, column: u64, rows: u64) -> Result<()> {
        ensure(self.pages(column)?.last().map_or(0, |page| page.first_row + page.rows) == rows, MISCOUNTED)
    }

    /// True only if the column's pages prove it, whatever its type. The whole file must be in memory.
    pub(crate) fn is_all_null(&self, file: &Fetched, column: u64) -> Result<bool> {
        for page in self.pages(column)? {
            let all_null = match self.format {
                FileFormat::V2_0 => arrays::is_all_null(file, page)?,
                _ => layouts::is_all_null(page)?,
            };
            if !all_null {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Keeps a scan of a large file from holding on to every page's tables. The last of `rows` keeps its own.
    fn forget_tables(&self, column: u64, rows: &[Range<u64>]) -> Result<()> {
        let pages = self.pages(column)?;
        if pages.iter().map(Page::bytes).sum::<usize>() > KEPT_PER_COLUMN {
            let last = rows.last().map_or(0, |range| range.end);
            for page in
                pages.iter().filter(|page| last <= page.first_row || last > page.first_row + page.rows)
            {
                page.tables.take();
            }
        }
        Ok(())
    }
}
