//! Structs of which a merge's source brings only some fields. As in LanceDB, updated rows keep the others.

use crate::Result;
use crate::lance::format::{Array, Batch, Kind, Schema, Source, Tree};

/// Whether it is a struct with a field, at any depth, that no row names. One that is null in every row is whole.
fn lacks_fields(given: &Array) -> bool {
    given.kind == Kind::Struct
        && given.values.nulls.contains(&false)
        && given.children.iter().any(|field| !field.is_given || lacks_fields(field))
}

/// Fills the fields that `new` lacks from `old`, which holds the earlier values of its first rows.
fn keep_fields(new: &mut Array, old: &Array) {
    for (field, old) in new.children.iter_mut().zip(&old.children) {
        if lacks_fields(field) {
            keep_fields(field, old);
        } else if !field.is_given {
            let mut filled = field.empty();
            for (row, &is_null) in new.values.nulls.iter().enumerate() {
                filled.append(if is_null || row >= old.len() { field } else { old }, row..row + 1);
            }
            *field = filled;
        }
    }
}

/// The source's columns that lack fields.
#[derive(Default)]
pub(super) struct PartialColumns(Vec<Array>);

impl PartialColumns {
    /// Makes them kept columns of the source, so that their old values are read.
    pub(super) fn take_from(source: &mut Source, table: &Schema) -> Self {
        if !source.batch.columns().children.iter().any(lacks_fields) {
            return Self::default();
        }
        let mut whole = source.batch.columns().clone();
        let partial = whole.children.extract_if(.., |column| lacks_fields(column)).collect();
        let is_whole = |tree: Tree| whole.child(&tree.field.name).is_some();
        source.kept_columns = table.select(&|tree| !is_whole(tree));
        source.batch = Batch::from_rows(source.batch.schema().select(&is_whole), whole);
        Self(partial)
    }

    /// Lays the source's rows at `positions` over the values that the first of them have `kept`.
    pub(super) fn lay_over(&self, kept: Option<Array>, positions: &[u32]) -> Result<Array> {
        let mut kept = kept.map_or_else(|| Array::rows(Vec::new()), Ok)?;
        for given in &self.0 {
            let mut new = given.take(positions);
            if let Some(at) = kept.children.iter().position(|old| old.name == given.name) {
                keep_fields(&mut new, &kept.children.swap_remove(at));
            }
            kept.children.push(new);
        }
        Ok(kept)
    }
}

/// Takes the fields that it lacks out of `given`, and adds the others to `schema`.
fn narrow(given: &mut Array, tree: Tree, schema: &mut Schema) {
    schema.fields.push(tree.field.clone());
    if !lacks_fields(given) {
        return schema.fields.extend_from_slice(tree.descendants);
    }
    for (mut field, tree) in std::mem::take(&mut given.children).into_iter().zip(tree.children()) {
        if field.is_given {
            narrow(&mut field, tree, schema);
            given.children.push(field);
        }
    }
}

/// The rows without the fields that none of them names, whose nulls would have a server clear them.
pub(super) fn as_given(batch: Batch) -> Batch {
    if !batch.columns().children.iter().any(lacks_fields) {
        return batch;
    }
    let mut rows = batch.columns().clone();
    let mut schema = batch.schema().select(&|_| false);
    for (column, tree) in rows.children.iter_mut().zip(batch.schema().trees()) {
        narrow(column, tree, &mut schema);
    }
    Batch::from_rows(schema, rows)
}
