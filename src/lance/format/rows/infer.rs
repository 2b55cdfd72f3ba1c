//! Choosing column types from values, by LanceDB's rules.

use super::cell::{Cell, DOUBLE};
use super::{
    Input, LIST_TYPE, MAX_COLUMNS, NULL_TYPE, Sink, batch_budget, find_column, refusal, too_many_columns,
    unwritable,
};
use crate::lance::format::column::ROW_OVERHEAD;
use crate::lance::format::data_type::MAX_DIMENSION;
use crate::lance::format::{DataType, Field, Schema, TimeUnit};
use crate::{Result, error};

const INT64: DataType = DataType::Int { width: 8, signed: true };

fn is_vector_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.contains("vector") || name.contains("embedding")
}

/// The type that a value asks for. Null asks for none.
fn natural_type(column: &str, cell: Cell) -> std::result::Result<Option<DataType>, String> {
    Ok(Some(match cell {
        Cell::Null => return Ok(None),
        Cell::Bool(_) => DataType::Bool,
        Cell::Int(value) => DataType::Int { width: 8, signed: value <= i64::MAX.into() },
        Cell::Float(_) => DOUBLE.clone(),
        Cell::Text(_) => DataType::Text { large: false },
        Cell::Bytes(_) => DataType::Binary { large: false },
        Cell::Instant(_) => DataType::Timestamp { unit: TimeUnit::Millisecond, zone: None },
        Cell::Numbers(..) if !is_vector_name(column) => {
            return Err("a list of numbers becomes a vector only in a column whose name has \"vector\" or \
                        \"embedding\" in it; rename the column or give a schema"
                .to_owned());
        }
        Cell::Numbers(item, bytes) => match bytes.len() / item.unwrap_or(DOUBLE).shape().stride() {
            dimension @ 1..=MAX_DIMENSION => DataType::Vector { width: 4, dimension },
            _ => return Err(format!("a vector needs from 1 to {MAX_DIMENSION} numbers")),
        },
        Cell::Other(description) => return Err(format!("lakepath cannot write {description}")),
    }))
}

/// The first value decides a column's type, except that integers give way to wider numbers.
/// Values that do not fit the outcome are found when the columns are filled.
struct Inference {
    schema: Schema,
    types: Vec<Option<DataType>>,
    /// The values each column has had in the current run of rows.
    seen: Vec<usize>,
    rows: usize,
    last_column: usize,
}

impl Sink for Inference {
    fn cell(&mut self, column: &str, cell: Cell) -> Result<()> {
        let index = match find_column(&self.schema.fields, &mut self.last_column, column) {
            Some(index) => index,
            None if self.types.len() == MAX_COLUMNS => return Err(too_many_columns()),
            None => {
                self.schema.fields.push(Field::new(column, NULL_TYPE, true));
                self.types.push(None);
                self.seen.push(0);
                self.types.len() - 1
            }
        };
        let row = self.rows + self.seen[index];
        self.seen[index] += 1;
        let known = &mut self.types[index];
        let widens = matches!(
            (&known, cell),
            (Some(DataType::Int { .. }), Cell::Float(_)) | (Some(INT64), Cell::Int(_))
        );
        if is_open(&self.schema.fields[index]) && (known.is_none() || widens) {
            *known = natural_type(column, cell).map_err(|problem| refusal(column, row, &problem))?;
        }
        Ok(())
    }

    fn end_rows(&mut self, count: usize) -> Result<()> {
        self.rows = self.rows.saturating_add(count);
        self.seen.fill(0);
        // Sparse rows are small as input, but every column has a place for each.
        batch_budget().spend(self.rows as u64, self.seen.len() as u64 * ROW_OVERHEAD).map(drop)
    }
}

fn is_open(field: &Field) -> bool {
    matches!(field.logical_type.as_str(), NULL_TYPE | LIST_TYPE)
}

pub fn schema(input: &Input) -> Result<Schema> {
    let declared = input.declared().cloned().unwrap_or_default();
    let columns = declared.fields.len();
    if let Some(field) = declared.fields.iter().find(|field| is_open(field) && !is_vector_name(&field.name)) {
        return Err(unwritable(&field.name, &field.logical_type));
    }
    if columns > 0 && !declared.fields.iter().any(is_open) {
        return Ok(declared);
    }
    let mut inference = Inference {
        schema: declared,
        types: vec![None; columns],
        seen: vec![0; columns],
        rows: 0,
        last_column: 0,
    };
    input.scan(&mut inference)?;
    let mut schema = Schema { fields: Vec::new(), metadata: inference.schema.metadata };
    for (mut field, data_type) in inference.schema.fields.into_iter().zip(inference.types) {
        if is_open(&field) {
            let no_values = || {
                error!(
                    Schema,
                    "column \"{}\" is null in every row, so its type is unknown; give a schema", field.name
                )
            };
            let mut typed =
                Field::new(&field.name, &data_type.ok_or_else(no_values)?.logical_type(), field.nullable);
            typed.metadata = field.metadata;
            field = typed;
        }
        schema = schema.with(field);
    }
    Ok(schema)
}
