//! Reading a column in formats 2.1 and 2.2, which store only the fields without children. The levels of each tell
//! the lists and structs above it.

use super::layouts::Located;
use super::levels::MISNESTED;
use super::page::split;
use super::values::Values;
use super::{Fetched, FileReader, NO_COLUMN};
use crate::Result;
use crate::lance::format::DataFile;
use crate::lance::format::array::{Array, Kind};
use crate::lance::format::bytes::{corrupt, ensure, unsupported};
use crate::lance::format::column::{Budget, Column, ROW_OVERHEAD};
use crate::lance::format::data_type::Shape;
use crate::lance::format::schema::Tree;
use std::ops::Range;

/// A field that has values in the file.
struct Leaf {
    column: u64,
    shape: Shape,
    /// Which child leads to it from each field above it, outermost first.
    way: Vec<usize>,
    /// Whether each of those fields is a list.
    path: Vec<bool>,
}

/// The leaves below a field, with their ways from it. A field that was added later is in another file, or none.
fn leaves(entry: &DataFile, tree: Tree, array: &Array) -> Result<Vec<Leaf>> {
    let own = entry.column_of(tree.field.id);
    if array.children.is_empty() {
        let shape = array.kind.shape().unwrap_or(Shape::Scalar { width: array.stride });
        let leaf = |column| Leaf { column, shape, way: Vec::new(), path: Vec::new() };
        return Ok(own.filter(|_| array.kind != Kind::Struct).map(leaf).into_iter().collect());
    }
    let mut found = Vec::new();
    for (position, (tree, child)) in tree.children().zip(&array.children).enumerate() {
        for mut leaf in leaves(entry, tree, child)? {
            leaf.way.insert(0, position);
            leaf.path.insert(0, array.kind.has_items());
            found.push(leaf);
        }
    }
    if found.is_empty() && own.is_some() && !array.holds_struct_without_fields() {
        return Err(unsupported("packed structs"));
    }
    Ok(found)
}

pub(super) fn read(
    reader: &FileReader,
    file: &mut Fetched,
    entry: &DataFile,
    column: Tree,
    rows: &[Range<u64>],
    budget: &mut Budget,
) -> Result<Option<Array>> {
    let mut array = Array::column(column)?;
    let leaves = leaves(entry, column, &array)?;
    let count =
        rows.iter().fold(0_u64, |count, range| count.saturating_add(range.end.saturating_sub(range.start)));
    budget.clone().spend(count, ROW_OVERHEAD)?;
    let mut located = Vec::new();
    let mut is_fetched = true;
    for leaf in &leaves {
        let mut pages = Vec::new();
        for wanted in split(reader.pages(leaf.column)?, rows)? {
            let page = Located::new(file, wanted, &leaf.path, leaf.shape, budget)?;
            is_fetched &= page.is_some();
            pages.extend(page);
        }
        located.push(pages);
    }
    if !is_fetched {
        return Ok(None);
    }
    for (leaf, pages) in leaves.iter().zip(located) {
        let mut values = Values::new(leaf.shape);
        let mut outer = vec![Column::default(); leaf.way.len()];
        let mut rows_left = count;
        for page in pages {
            page.decode(file, &mut values, &mut outer, &mut rows_left, budget)?;
        }
        place(&mut array, &leaf.way, outer, values.column)?;
        reader.forget_tables(leaf.column, rows)?;
    }
    if leaves.is_empty() {
        // A struct without fields has a column, which says nothing. Lance reads it as never null.
        let is_stored =
            column.descendants.iter().chain([column.field]).any(|field| entry.column_of(field.id).is_some());
        ensure(is_stored && array.kind == Kind::Struct, NO_COLUMN)?;
        array.values.grow(budget.spend(count, ROW_OVERHEAD)? / ROW_OVERHEAD as usize);
    }
    ensure(array.len() as u64 == count, MISNESTED)?;
    complete(&mut array, budget)?;
    Ok(Some(array))
}

/// Puts a leaf's values in the tree. The first leaf below a field gives it its own, and the others must agree.
fn place(mut array: &mut Array, way: &[usize], outer: Vec<Column>, values: Column) -> Result<()> {
    for (&child, column) in way.iter().zip(outer) {
        if array.len() == 0 {
            array.values = column;
        } else if array.values.ends != column.ends {
            return Err(corrupt("the fields of a struct differ in their lists"));
        }
        array = &mut array.children[child];
    }
    array.values = values;
    Ok(())
}

/// Fills the fields that the file does not hold with nulls, and checks that the others have the right length.
fn complete(array: &mut Array, budget: &mut Budget) -> Result<()> {
    let count = if array.kind.has_items() { array.view().start(array.len()) } else { array.len() };
    for child in &mut array.children {
        if child.len() == 0 {
            budget.spend(count as u64, child.stride as u64 + ROW_OVERHEAD)?;
            child.values.bytes = vec![0; count * child.stride];
            child.values.end_rows(count, child.stride);
            match child.holds_struct_without_fields() && !array.kind.has_items() {
                true => child.values.nulls.copy_from_slice(&array.values.nulls),
                false => child.values.nulls.fill(true),
            }
        }
        ensure(child.len() == count, MISNESTED)?;
        complete(child, budget)?;
    }
    Ok(())
}
