//! Arrow batches: IPC, or the buffers of an apache-arrow table as `pkg/lance/rows-arrow.ts` frames them.

mod copy;
mod schema;
mod source;

use super::batch_budget;
use super::builder::Builder;
use super::infer::{SINGLE, is_vector_name, vector_type};
use crate::lance::format::array::Array;
use crate::lance::format::arrow::ipc::{Ipc, IpcBatch};
use crate::lance::format::bytes::{Cursor, corrupt};
use crate::lance::format::column::Budget;
use crate::lance::format::schema::NO_PARENT;
use crate::lance::format::{DataType, Schema};
use crate::{Result, error};
use schema::{ArrowField, Layout};
use source::{Dictionaries, Source, SourceReader};
use std::rc::Rc;

/// Then the schema as JSON, after a 32-bit length, and the batches.
const TABLE_MAGIC: &[u8] = b"\0cols";

/// One or more parts with the same columns.
pub(super) struct ArrowRows<'a>(Vec<Part<'a>>);

/// A stream, a file or a table. Each numbers its dictionaries in its own way.
struct Part<'a> {
    schema: ArrowField,
    batches: Vec<IpcBatch<'a>>,
    is_closed: bool,
}

fn with_dictionary(field: &ArrowField, id: u64) -> Option<&ArrowField> {
    let own = field.dictionary.as_ref().filter(|dictionary| dictionary.id == id).map(|_| field);
    own.or_else(|| field.children.iter().find_map(|child| with_dictionary(child, id)))
}

impl<'a> ArrowRows<'a> {
    pub(super) fn recognises(bytes: &[u8]) -> bool {
        Ipc::recognises(bytes) || bytes.starts_with(TABLE_MAGIC)
    }

    pub(super) fn parse(bytes: &'a [u8]) -> Result<Self> {
        let Some(mut rest) = bytes.strip_prefix(TABLE_MAGIC).map(Cursor) else {
            return Self::of_ipc(Cursor(bytes));
        };
        let schema =
            serde_json::from_slice(rest.sized(4)?).map_err(|_| corrupt("its schema is not Arrow's"))?;
        let batches = std::iter::from_fn(|| (!rest.0.is_empty()).then(|| IpcBatch::unframed(&mut rest)));
        Ok(Self(vec![Part { schema, batches: batches.collect::<Result<_>>()?, is_closed: true }]))
    }

    /// Streams and files may follow one another, as `cat` leaves them.
    fn of_ipc(mut rest: Cursor<'a>) -> Result<Self> {
        const SCHEMA_MEBIBYTES: u64 = 64;
        let mut budget = Budget::new(SCHEMA_MEBIBYTES);
        let mut parts: Vec<Part> = Vec::new();
        while !rest.0.is_empty() {
            let Ipc { schema, batches, is_closed } = Ipc::take(&mut rest)?;
            let schema = ArrowField::of_schema(schema, &mut budget)?;
            if parts.first().is_some_and(|first| !first.schema.is_like(&schema)) {
                return Err(error!(
                    Schema,
                    "Arrow stream or file {} of the input has other columns than the first; add each by itself",
                    parts.len() + 1
                ));
            }
            parts.push(Part { schema, batches, is_closed });
        }
        Ok(Self(parts))
    }

    fn schema(&self) -> &ArrowField {
        &self.0[0].schema
    }

    pub(super) fn is_closed(&self) -> bool {
        self.0.iter().all(|part| part.is_closed)
    }

    pub(super) fn has_columns(&self) -> bool {
        !self.schema().children.is_empty()
    }

    /// Shows each batch to `visit`, until that returns false.
    fn each_batch(&self, visit: &mut dyn FnMut(&Source) -> Result<bool>) -> Result<()> {
        let mut budget = batch_budget();
        for Part { schema, batches, .. } in &self.0 {
            let mut dictionaries = Dictionaries::new();
            for batch in batches {
                let mut reader = SourceReader {
                    buffers: batch.buffers.clone(),
                    dictionaries: &dictionaries,
                    budget: &mut budget,
                };
                let Some((id, is_delta)) = batch.dictionary else {
                    if visit(&reader.rows(schema, batch.rows)?)? { continue } else { return Ok(()) }
                };
                let Some(field) = with_dictionary(schema, id) else { continue };
                let values = reader.array(field, field.layout(&field.name)?, &field.name)?;
                let parts = Rc::make_mut(dictionaries.entry(id).or_default());
                parts.truncate(if is_delta { usize::MAX } else { 0 });
                parts.push(Rc::new(values));
            }
        }
        Ok(())
    }

    pub(super) fn copy_to(&self, rows: &mut Array, builder: &mut Builder) -> Result<()> {
        self.each_batch(&mut |batch| Ok(builder.copy(rows, batch, 0..batch.length).map(|()| true)?))
    }

    pub(super) fn declared(&self) -> Result<Schema> {
        self.schema_with(&[], true)
    }

    /// The declared schema, in which a column of number lists that is named like a vector is one. Dictionaries
    /// become plain, since apache-arrow makes one of every string column unasked.
    pub(super) fn inferred(&self) -> Result<Schema> {
        let is_open = |column: &ArrowField| {
            is_vector_name(&column.name)
                && matches!(column.layout(""), Ok(Layout::Lists { .. }))
                && matches!(
                    column.children[0].scalar_type(),
                    Some(DataType::Int { .. } | DataType::Float { .. })
                )
        };
        let columns = &self.schema().children;
        let mut open: Vec<_> = (0..columns.len()).filter(|&index| is_open(&columns[index])).collect();
        let mut vectors = vec![None; columns.len()];
        let mut rows = 0;
        if !open.is_empty() {
            self.each_batch(&mut |batch| {
                for index in std::mem::take(&mut open) {
                    let column = &batch.children[index];
                    match (0..batch.length).find(|&row| column.is_valid(row) != Ok(false)) {
                        Some(row) => {
                            let items = column.span(row..row + 1)?;
                            let length = usize::try_from(items.end - items.start).unwrap_or(0);
                            let row = (row as usize).saturating_add(rows);
                            vectors[index] = Some(vector_type(&SINGLE, length, &column.field.name, row)?);
                        }
                        None => open.push(index),
                    }
                }
                rows = rows.saturating_add(batch.length as usize);
                Ok(!open.is_empty())
            })?;
        }
        self.schema_with(&vectors, false)
    }

    /// `types` replaces those of some columns.
    fn schema_with(&self, types: &[Option<String>], keeps_dictionaries: bool) -> Result<Schema> {
        let mut schema = Schema { fields: Vec::new(), metadata: self.schema().metadata.clone() };
        for (index, column) in self.schema().children.iter().enumerate() {
            match types.get(index).and_then(Option::as_ref) {
                Some(logical_type) => schema.push(NO_PARENT, column.to_field(logical_type)).map(drop)?,
                None => column.add_to(&mut schema, NO_PARENT, &column.name, keeps_dictionaries)?,
            }
        }
        Ok(schema.with_lance_rules())
    }
}
