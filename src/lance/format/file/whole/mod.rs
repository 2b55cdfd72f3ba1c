//! Reading string columns from a data file.

mod arrays;
mod integers;
mod layouts;
mod values;

use super::{FileFormat, MAGIC};
use crate::lance::format::Strings;
use crate::lance::format::bytes::{Cursor, corrupt, ensure, slice};
use crate::lance::format::column::{Budget, Column, ROW_OVERHEAD};
use crate::lance::format::proto::{any, column, direct_encoding, encoding, page};
use crate::lance::format::protobuf::Message;
use crate::{Error, Result, error};

pub(crate) struct WholeFile<'a> {
    file: &'a [u8],
    /// A position and a size for each column's metadata.
    column_table: &'a [u8],
    format: FileFormat,
}

struct Page<'a> {
    rows: usize,
    buffers: Vec<&'a [u8]>,
    /// An `ArrayEncoding` in format 2.0, a `PageLayout` after it.
    encoding: Message<'a>,
}

fn buffer<'a>(buffers: &[&'a [u8]], index: u64) -> Result<&'a [u8]> {
    let found = usize::try_from(index).ok().and_then(|index| buffers.get(index));
    found.copied().ok_or_else(|| corrupt("a page lacks a buffer that its encoding needs"))
}

#[cold]
fn unknown(kind: &str, case: u64) -> Error {
    error!(
        Unsupported,
        "it uses {kind} {case}, which lakepath cannot read; a newer Lance may have written it"
    )
}

impl<'a> WholeFile<'a> {
    pub(crate) fn open(file: &'a [u8]) -> Result<Self> {
        let footer = file.last_chunk::<40>().filter(|footer| footer.ends_with(MAGIC));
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
        Ok(Self { file, column_table: slice(file, number(8, 8)?, number(28, 4)? * 16)?, format })
    }

    /// The pages of a column, which must hold `rows` rows between them.
    fn pages(&self, column: u64, rows: usize) -> Result<Vec<Page<'a>>> {
        const MISCOUNTED: &str = "its row count differs from the manifest's";
        let mut entry = Cursor::at(self.column_table, column.saturating_mul(16))?;
        let metadata = Message::parse(slice(self.file, entry.uint(8)?, entry.uint(8)?)?)?;
        let mut pages = Vec::new();
        let mut rows_left = rows as u64;
        for page in metadata.messages(column::PAGES)? {
            rows_left = rows_left.checked_sub(page.int(page::ROWS)).ok_or_else(|| corrupt(MISCOUNTED))?;
            let mut buffers = Vec::new();
            for (position, size) in
                page.ints(page::BUFFER_POSITIONS)?.into_iter().zip(page.ints(page::BUFFER_SIZES)?)
            {
                buffers.push(slice(self.file, position, size)?);
            }
            let direct = page.message(page::ENCODING)?.message(encoding::DIRECT)?;
            let encoding = direct.message(direct_encoding::CONTENT)?.message(any::VALUE)?;
            if page.int(page::ROWS) > 0 {
                pages.push(Page { rows: page.int(page::ROWS) as usize, buffers, encoding });
            }
        }
        ensure(rows_left == 0, MISCOUNTED)?;
        Ok(pages)
    }

    pub(crate) fn strings(&self, column: u64, rows: usize, budget: &mut Budget) -> Result<Strings> {
        let pages = self.pages(column, rows)?;
        budget.spend(rows as u64, ROW_OVERHEAD)?;
        let mut out =
            Column { bytes: Vec::new(), ends: Vec::with_capacity(rows), nulls: Vec::with_capacity(rows) };
        for page in &pages {
            let first = out.ends.len();
            if self.format == FileFormat::V2_0 {
                arrays::strings(page, &mut out, budget)?;
            } else if let Some(symbols) = layouts::strings(page, &mut out, budget)? {
                symbols.expand(&mut out, first, budget)?;
            }
        }
        Strings::from_column(out)
    }

    /// True only if the column's pages prove it, whatever its type.
    pub(crate) fn is_all_null(&self, column: u64, rows: usize) -> Result<bool> {
        for page in &self.pages(column, rows)? {
            let all_null = match self.format {
                FileFormat::V2_0 => arrays::is_all_null(page)?,
                _ => layouts::is_all_null(page)?,
            };
            if !all_null {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// The index of a null row.
const NULL: u32 = u32::MAX;

/// Appends the values that `indices` pick from `dictionary`, a run of equal ones at a time.
fn gather(dictionary: &Column, indices: &[u32], out: &mut Column, budget: &mut Budget) -> Result<()> {
    let dictionary = dictionary.view();
    let mut runs = Vec::new();
    let mut start = 0;
    let mut size = 0;
    while let Some(&index) = indices.get(start) {
        let mut end = start + 1;
        while end < indices.len() && indices[end] == index {
            end += 1;
        }
        let value = match dictionary.nulls.get(index as usize) {
            Some(false) => Some(dictionary.value(index as usize)),
            None if index != NULL => return Err(corrupt("an index points past the end of its dictionary")),
            _ => None,
        };
        size += value.map_or(0, |value| value.len() as u64) * (end - start) as u64;
        runs.push((value, end - start));
        start = end;
    }
    out.bytes.reserve(budget.spend(size, 1)?);
    runs.into_iter().for_each(|(value, rows)| out.repeat(value, rows));
    Ok(())
}
