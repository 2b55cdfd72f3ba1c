//! Arrow batches: IPC, or the buffers of an apache-arrow table as `pkg/lance/rows-arrow.ts` frames them.

mod copy;
mod schema;
mod source;

use super::builder::{Builder, Pushed};
use super::infer::{SINGLE, is_vector_name, vector_type};
use crate::lance::format::array::Array;
use crate::lance::format::arrow::ipc::{Ipc, IpcBatch};
use crate::lance::format::bytes::{Cursor, corrupt};
use crate::lance::format::column::{Budget, ROW_OVERHEAD};
use crate::lance::format::schema::NO_PARENT;
use crate::lance::format::{DataType, Schema};
use crate::{Result, error};
use schema::{ArrowField, Layout};
use source::{Dictionaries, Source, SourceReader};
use std::rc::Rc;

/// Then the schema as JSON, after a 32-bit length, and the batches. Another table may follow.
pub(super) const TABLE_MAGIC: &[u8] = b"\0cols";

/// One or more parts with the same columns.
pub(super) struct ArrowRows<'a> {
    parts: Vec<Part<'a>>,
    /// For unpacking compressed buffers.
    budget: Budget,
}

/// A stream, a file or a table. Each numbers its dictionaries in its own way.
struct Part<'a> {
    schema: ArrowField,
    batches: Vec<IpcBatch<'a>>,
    is_closed: bool,
}

/// How far the rows have been copied.
#[derive(Default)]
pub(super) struct Position {
    batch: usize,
    row: u64,
}

impl<'a> Part<'a> {
    fn take(rest: &mut Cursor<'a>, budget: &mut Budget) -> Result<Self> {
        let Some(table) = rest.0.strip_prefix(TABLE_MAGIC) else {
            let Ipc { schema, batches, is_closed } = Ipc::take(rest)?;
            return Ok(Self { schema: ArrowField::of_schema(schema, budget)?, batches, is_closed });
        };
        rest.0 = table;
        let schema =
            serde_json::from_slice(rest.sized(4)?).map_err(|_| corrupt("its schema is not Arrow's"))?;
        let mut batches = Vec::new();
        while !rest.0.is_empty() && !rest.0.starts_with(TABLE_MAGIC) {
            batches.push(IpcBatch::unframed(rest)?);
        }
        Ok(Self { schema, batches, is_closed: true })
    }
}

fn with_dictionary(field: &ArrowField, id: u64) -> Option<&ArrowField> {
    let own = field.dictionary.as_ref().filter(|dictionary| dictionary.id == id).map(|_| field);
    own.or_else(|| field.children.iter().find_map(|child| with_dictionary(child, id)))
}

impl<'a> ArrowRows<'a> {
    pub(super) fn recognises(bytes: &[u8]) -> bool {
        Ipc::recognises(bytes) || bytes.starts_with(TABLE_MAGIC)
    }

    /// Streams and files may follow one another, as `cat` leaves them.
    pub(super) fn parse(bytes: &'a [u8], budget: Budget) -> Result<Self> {
        const SCHEMA_MEBIBYTES: u64 = 64;
        let mut schemas = Budget::new(SCHEMA_MEBIBYTES);
        let mut rest = Cursor(bytes);
        let mut parts: Vec<Part> = Vec::new();
        while !rest.0.is_empty() {
            let part = Part::take(&mut rest, &mut schemas)?;
            if parts.first().is_some_and(|first| !first.schema.is_like(&part.schema)) {
                return Err(error!(
                    Schema,
                    "Arrow stream or file {} of the input has other columns than the first; add each by itself",
                    parts.len() + 1
                ));
            }
            parts.push(part);
        }
        Ok(Self { parts, budget })
    }

    fn schema(&self) -> &ArrowField {
        &self.parts[0].schema
    }

    pub(super) fn is_closed(&self) -> bool {
        self.parts.iter().all(|part| part.is_closed)
    }

    pub(super) fn has_columns(&self) -> bool {
        !self.schema().children.is_empty()
    }

    /// Shows each batch after the first `skipped` to `visit`, until that returns false.
    fn each_batch(&self, mut skipped: usize, visit: &mut dyn FnMut(&Source) -> Result<bool>) -> Result<()> {
        let mut budget = self.budget.clone();
        for Part { schema, batches, .. } in &self.parts {
            let mut dictionaries = Dictionaries::new();
            for batch in batches {
                let mut reader = SourceReader {
                    buffers: batch.buffers.clone(),
                    dictionaries: &dictionaries,
                    budget: &mut budget,
                };
                let Some((id, is_delta)) = batch.dictionary else {
                    if skipped > 0 {
                        skipped -= 1;
                        continue;
                    }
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

    /// Copies rows until the budget has spent `enough`. True if some are left.
    pub(super) fn copy_to(
        &self,
        rows: &mut Array,
        builder: &mut Builder,
        at: &mut Position,
        enough: u64,
    ) -> Pushed<bool> {
        const ROWS_AT_ONCE: u64 = 256;
        let mut outcome = Ok(false);
        self.each_batch(at.batch, &mut |batch| {
            // A few bytes can claim billions of rows.
            builder.budget.clone().spend(batch.length - at.row, rows.children.len() as u64 * ROW_OVERHEAD)?;
            // To go on later in a compressed batch would be to unpack it again.
            let step = if enough == u64::MAX || batch.was_compressed() { u64::MAX } else { ROWS_AT_ONCE };
            while at.row < batch.length && matches!(outcome, Ok(false)) {
                if builder.budget.spent() >= enough {
                    outcome = Ok(true);
                    break;
                }
                let end = batch.length.min(at.row.saturating_add(step));
                outcome = builder.copy(rows, batch, at.row..end).map(|()| false);
                at.row = end;
            }
            let goes_on = matches!(outcome, Ok(false));
            if goes_on {
                *at = Position { batch: at.batch + 1, row: 0 };
            }
            Ok(goes_on)
        })?;
        outcome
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
            self.each_batch(0, &mut |batch| {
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
