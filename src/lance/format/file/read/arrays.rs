//! Format 2.0 pages, each described by a tree of array encodings.

use super::page::Page;
use super::{Fetched, FileReader};
use crate::Result;
use crate::lance::format::DataFile;
use crate::lance::format::array::Array;
use crate::lance::format::bytes::unsupported;
use crate::lance::format::column::Budget;
use crate::lance::format::schema::Tree;
use std::ops::Range;

/// [`FileReader::read`] for format 2.0.
pub(super) fn read(
    _reader: &FileReader,
    _file: &mut Fetched,
    _entry: &DataFile,
    _column: Tree,
    _rows: &[Range<u64>],
    _budget: &mut Budget,
) -> Result<Option<Array>> {
    Err(unsupported("reading file format 2.0"))
}

/// True only if the page proves it, whatever its type. The whole file is in memory.
pub(super) fn is_all_null(_file: &Fetched, _page: &Page) -> Result<bool> {
    Ok(false)
}
