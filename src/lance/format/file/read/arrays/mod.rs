//! Format 2.0, in which every field has a column, and every page a tree of array encodings.
//!
//! A list's column holds its offsets, and a struct's holds nothing: this format has no null structs.

mod buffers;
mod encoding;
mod values;

use super::page::{Page, PageRows, split};
use super::{Fetched, FileReader};
use crate::Result;
use crate::lance::format::DataFile;
use crate::lance::format::array::{Array, Kind};
use crate::lance::format::bytes::{corrupt, ensure};
use crate::lance::format::column::{Budget, ROW_OVERHEAD};
use crate::lance::format::data_type::Shape;
use crate::lance::format::schema::Tree;
use buffers::{Offsets, count};
use encoding::Values;
pub(super) use encoding::is_all_null;
use std::ops::Range;

/// [`FileReader::read`] for format 2.0.
pub(super) fn read(
    reader: &FileReader,
    file: &mut Fetched,
    entry: &DataFile,
    column: Tree,
    rows: &[Range<u64>],
    budget: &mut Budget,
) -> Result<Option<Array>> {
    let mut array = Array::column(column)?;
    let mut fields = Fields { reader, file, entry };
    // The copy of the budget refuses what is too large before it is fetched.
    if !fields.ask(column, &array, rows, &mut budget.clone())? {
        return Ok(None);
    }
    fields.decode(column, &mut array, rows, budget)?;
    Ok(Some(array))
}

struct Fields<'a> {
    reader: &'a FileReader,
    file: &'a mut Fetched,
    entry: &'a DataFile,
}

/// Where a field's values are.
enum Stored<'a> {
    /// The file has no values for the field, so they are null.
    Nowhere,
    InChildren,
    Lists(Vec<ListRows>),
    Values(Shape, Vec<PageRows<'a>>),
}

/// The wanted rows of one page of lists.
struct ListRows {
    offsets: Offsets,
    rows: Vec<Range<u64>>,
}

impl<'a> Fields<'a> {
    fn locate(&self, tree: Tree, kind: &Kind, rows: &[Range<u64>]) -> Result<Stored<'a>> {
        let pages = match (kind, self.entry.column_of(tree.field.id)) {
            (Kind::Struct, _) => return Ok(Stored::InChildren),
            (Kind::Null, _) | (_, None) => return Ok(Stored::Nowhere),
            (_, Some(column)) => self.reader.pages(column)?,
        };
        let parts = split(pages, rows)?;
        Ok(match kind.shape() {
            Some(shape) => Stored::Values(shape, parts),
            None => Stored::Lists(list_rows(pages, parts)?),
        })
    }

    /// Whether all that the rows need is in memory. What is not gets noted, as far as it is known.
    fn ask(&self, tree: Tree, array: &Array, rows: &[Range<u64>], budget: &mut Budget) -> Result<bool> {
        budget.spend(count(rows), array.stride as u64 + ROW_OVERHEAD)?;
        let mut has_all = true;
        let mut items = Vec::new();
        let child_rows = match self.locate(tree, &array.kind, rows)? {
            Stored::Nowhere => return Ok(true),
            Stored::InChildren => rows,
            Stored::Lists(parts) => {
                for part in parts {
                    has_all &= part.offsets.ask(self.file, &part.rows, &mut items)?;
                }
                &items
            }
            Stored::Values(shape, parts) => {
                for part in parts {
                    has_all &=
                        Values::of(part.page, shape, &array.kind)?.ask(self.file, &part.rows, budget)?;
                }
                rows
            }
        };
        for (tree, child) in tree.children().zip(&array.children) {
            has_all &= self.ask(tree, child, child_rows, budget)?;
        }
        Ok(has_all)
    }

    fn decode(
        &mut self,
        tree: Tree,
        out: &mut Array,
        rows: &[Range<u64>],
        budget: &mut Budget,
    ) -> Result<()> {
        budget.spend(count(rows), out.stride as u64 + ROW_OVERHEAD)?;
        let mut items = Vec::new();
        let child_rows = match self.locate(tree, &out.kind, rows)? {
            Stored::Nowhere => {
                out.append_nulls(count(rows) as usize);
                return Ok(());
            }
            Stored::InChildren => {
                out.values.grow(count(rows) as usize);
                rows
            }
            Stored::Lists(parts) => {
                for part in parts {
                    part.offsets.decode(self.file, &part.rows, &mut out.values, &mut items)?;
                }
                &items
            }
            Stored::Values(shape, parts) => {
                for part in parts {
                    let values = Values::of(part.page, shape, &out.kind)?;
                    values.decode(self.file, &part.rows, &mut out.values, budget)?;
                }
                rows
            }
        };
        for (tree, child) in tree.children().zip(&mut out.children) {
            self.decode(tree, child, child_rows, budget)?;
        }
        Ok(())
    }
}

/// Each page counts its items from zero, and their column counts them through all pages.
fn list_rows(pages: &[Page], parts: Vec<PageRows>) -> Result<Vec<ListRows>> {
    let mut lists = Vec::new();
    let mut parts = parts.into_iter().peekable();
    let mut first_item = 0_u64;
    for page in pages {
        let (offsets, item_count) = encoding::list(page)?;
        ensure(offsets.null_adjustment > item_count, "a page of lists has more items than it can number")?;
        if let Some(part) = parts.next_if(|part| part.page.first_row == page.first_row) {
            let offsets = Offsets { base: first_item, limit: item_count, ..offsets };
            lists.push(ListRows { offsets, rows: part.rows });
        }
        first_item =
            first_item.checked_add(item_count).ok_or_else(|| corrupt("lists have too many items"))?;
    }
    Ok(lists)
}
