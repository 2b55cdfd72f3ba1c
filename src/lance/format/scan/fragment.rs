//! Columns of one fragment, put together from its data files.

use super::cache::{Key, RowCache};
use super::files::{DECODED_LIMIT, OpenFile, count};
use crate::Result;
use crate::base::io::{Io, Task, join_all};
use crate::lance::format::bytes::ensure;
use crate::lance::format::column::{Budget, ROW_OVERHEAD};
use crate::lance::format::data_type::Shape;
use crate::lance::format::{Array, Kind, Schema, Tree};
use roaring::RoaringBitmap;
use std::ops::Range;
use std::rc::Rc;

/// The most that a block takes once decoded, unless one row is larger.
pub(super) const BLOCK_BYTES: u64 = 4 << 20;
pub(super) const MAX_BLOCK_ROWS: u64 = 1 << 18;

/// A fragment with those of its data files open that hold certain columns.
pub(super) struct OpenFragment<'a> {
    /// Deleted rows included.
    pub rows: u64,
    pub deleted: Rc<RoaringBitmap>,
    pub files: Vec<OpenFile<'a>>,
    pub cache: &'a RowCache,
    /// Names all of its data files.
    pub key: Key,
}

/// What even a null takes in each of these columns, added up.
fn least_row_bytes(columns: &Schema) -> u64 {
    let stride = |name: &str| Kind::parse(name).and_then(|kind| kind.shape()).map_or(0, Shape::stride);
    columns.fields.iter().map(|field| stride(&field.logical_type) as u64 + ROW_OVERHEAD).sum()
}

/// A power of two, so that a fragment is always cut in the same places.
pub(super) fn block_rows(row_bytes: u64) -> u64 {
    1 << (BLOCK_BYTES / row_bytes).clamp(1, MAX_BLOCK_ROWS).ilog2()
}

impl OpenFragment<'_> {
    /// About what a row takes once decoded. Never zero.
    pub(super) fn row_bytes(&self, columns: &Schema) -> u64 {
        let stored = self.files.iter().map(|file| file.row_bytes(columns)).fold(0, u64::saturating_add);
        stored.clamp(1, u32::MAX.into()).max(least_row_bytes(columns))
    }

    /// Rows of `columns`, deleted or not. With `caches`, they are looked for in the cache, and kept there.
    pub(super) async fn read(
        &self,
        io: &Io,
        columns: &Schema,
        rows: &[Range<u64>],
        caches: bool,
    ) -> Result<Array> {
        let shared = self.read_columns(io, columns, rows, caches).await?;
        let mut batch = Array::rows(shared.into_iter().map(Rc::unwrap_or_clone).collect())?;
        batch.values.grow(count(rows) as usize);
        Ok(batch)
    }

    /// [`Self::read`] without a copy of what is cached.
    pub(super) fn read_columns<'a>(
        &'a self,
        io: &'a Io,
        columns: &'a Schema,
        rows: &'a [Range<u64>],
        caches: bool,
    ) -> Task<'a, Result<Vec<Rc<Array>>>> {
        Box::pin(async move {
            let mut found = Vec::new();
            let mut lacking = Schema::default();
            for column in columns.trees() {
                let cached = if caches { self.cached(column, rows) } else { None };
                if cached.is_none() {
                    lacking.fields.append(&mut alone(column).fields);
                }
                found.push(cached);
            }
            let mut parts = Vec::new();
            if !lacking.fields.is_empty() && !rows.is_empty() {
                // Refuses a type by its name before a decoder meets it, and nulls before they take room.
                lacking.no_rows()?;
                Budget::new(DECODED_LIMIT).spend(count(rows), least_row_bytes(&lacking))?;
                let reads = self.files.iter().map(|file| Box::pin(file.read(io, &lacking, rows)) as Task<_>);
                for arrays in join_all(reads.collect()).await {
                    parts.append(&mut arrays?);
                }
            }
            let complete = |(column, cached): (Tree, Option<_>)| {
                cached.map_or_else(|| self.complete(column, &mut parts, rows, caches), Ok)
            };
            columns.trees().zip(found).map(complete).collect()
        })
    }

    /// Makes a column of what the files held of it.
    fn complete(
        &self,
        column: Tree,
        parts: &mut Vec<Array>,
        rows: &[Range<u64>],
        caches: bool,
    ) -> Result<Rc<Array>> {
        let mut array = Array::column(column)?;
        let mut own = Vec::new();
        move_named(&array.name, parts, &mut own);
        ensure(
            array.nullable || rows.is_empty() || !own.is_empty(),
            "a required column is in none of its fragment's files",
        )?;
        fill(&mut array, own, count(rows) as usize)?;
        if !caches {
            return Ok(Rc::new(array));
        }
        shrink(&mut array);
        let array = Rc::new(array);
        self.cache.keep(self.key_of(column, rows), array.clone(), array.size());
        Ok(array)
    }

    fn key_of(&self, column: Tree, rows: &[Range<u64>]) -> Key {
        let mut key = self.key.clone().number(column.descendants.len() as u64);
        for field in [column.field].into_iter().chain(column.descendants) {
            key = key.number(field.id as u64).number(field.nullable.into());
            key = key.text(&field.name).text(&field.logical_type);
        }
        rows.iter().fold(key, |key, range| key.number(range.start).number(range.end))
    }

    /// These very rows if they were kept, or else a copy of them from the column's blocks.
    fn cached(&self, column: Tree, rows: &[Range<u64>]) -> Option<Rc<Array>> {
        if let Some(kept) = self.cache.get(&self.key_of(column, rows)) {
            return Some(kept);
        }
        let size = block_rows(self.row_bytes(&alone(column)));
        let mut copy = Array::column(column).ok()?;
        let mut last: Option<(u64, Rc<Array>)> = None;
        for range in rows {
            let mut row = range.start;
            while row < range.end {
                let first = row - row % size;
                let block = first..self.rows.min(first + size);
                let kept = match last {
                    Some((start, kept)) if start == first => kept,
                    _ => self.cache.get(&self.key_of(column, std::slice::from_ref(&block)))?,
                };
                let end = range.end.min(block.end);
                copy.append(&kept, (row - first) as usize..(end - first) as usize);
                last = Some((first, kept));
                row = end;
            }
        }
        Some(Rc::new(copy))
    }
}

fn alone(column: Tree) -> Schema {
    let fields = [column.field].into_iter().chain(column.descendants).cloned().collect();
    Schema { fields, metadata: Vec::new() }
}

fn move_named(name: &str, from: &mut Vec<Array>, to: &mut Vec<Array>) {
    while let Some(position) = from.iter().position(|part| part.name == name) {
        to.push(from.remove(position));
    }
}

fn shrink(array: &mut Array) {
    array.values.bytes.shrink_to_fit();
    array.children.iter_mut().for_each(shrink);
}

/// Gives an empty array `count` values. Each of `parts` has some of its fields; those that none has are null.
fn fill(array: &mut Array, mut parts: Vec<Array>, count: usize) -> Result<()> {
    let Some((first, others)) = parts.split_first_mut() else {
        array.append_nulls(count);
        return Ok(());
    };
    array.values = std::mem::take(&mut first.values);
    for other in others {
        let is_alike = array.kind == Kind::Struct || other.values.ends == array.values.ends;
        ensure(is_alike, "two files of a fragment disagree on the lengths of lists")?;
        for (null, other) in array.values.nulls.iter_mut().zip(&other.values.nulls) {
            *null &= other;
        }
    }
    let below = if array.kind == Kind::Struct { count } else { array.view().start(count) };
    for child in &mut array.children {
        let mut own = Vec::new();
        for part in &mut parts {
            move_named(&child.name, &mut part.children, &mut own);
        }
        fill(child, own, below)?;
    }
    Ok(())
}
