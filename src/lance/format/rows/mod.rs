//! From rows as users hold them to typed columns.
//!
//! Every input format hands its values to a [`Sink`] as [`Cell`]s: once to infer a schema if there
//! is none, and once to fill the columns. So each rule about values exists once, whatever the format.

mod arrow;
mod builder;
mod cell;
mod infer;
mod json;
mod wire;

pub(super) use builder::ColumnBuilder;
use builder::{check_may_leave_out, writable_type};
pub(super) use cell::Cell;

use super::arrow::{Ipc, write_stream};
use super::column::{Budget, ROW_OVERHEAD};
use super::data_type::MAX_DIMENSION;
use super::file::FileWriter;
use super::schema::{MAX_COLUMNS, too_many_columns};
use super::{Field, FileFormat, NewFragment, Schema};
use crate::base::diagnostic::Diagnostic;
use crate::base::input::Source;
use crate::{Code, Error, Result, error};
use arrow::ArrowRows;
use uuid::Uuid;

/// Declared types that only the values can turn into a writable one.
pub(super) const LIST_TYPE: &str = "list";
pub(super) const NULL_TYPE: &str = "null";

/// The input, its columns and their file must fit WebAssembly's 4 GiB together.
const MAX_INPUT: usize = 1 << 30;

pub(super) fn batch_budget() -> Budget {
    Budget::new(512)
}

pub(super) fn unwritable(column: &str, type_name: &str) -> Error {
    error!(
        Schema,
        "column \"{column}\" has type {type_name}; lakepath writes booleans, integers, floats, strings, binary, \
         dates, timestamps and fixed-size vectors of up to {MAX_DIMENSION} floats"
    )
}

/// Whether every fragment that lakepath writes must hold the column. Lance reads an absent one as null.
pub(super) fn is_required(column: &Field) -> bool {
    !column.nullable || writable_type(column).is_ok()
}

/// `row` counts from zero, and is shown counting from one.
fn refusal(column: &str, row: usize, problem: &str) -> Error {
    error!(Schema, "column \"{column}\", row {}: {problem}", row + 1)
}

/// Receives values row by row, or column by column within a run of rows.
pub(super) trait Sink {
    /// Refuses at once a run of rows that could never fit.
    fn expect_rows(&mut self, count: u64) -> Result<()> {
        batch_budget().spend(count, ROW_OVERHEAD).map(drop)
    }

    fn cell(&mut self, column: &str, cell: Cell) -> Result<()>;

    /// The row has a value under this name that it does not show.
    fn hidden(&mut self, _column: &str) -> Result<()> {
        Ok(())
    }

    /// Ends a run of rows. Columns that got no values in it are null there.
    fn end_rows(&mut self, count: usize) -> Result<()>;
}

/// The position of a column, looking first where the last one was found.
fn find_column(fields: &[Field], last: &mut usize, name: &str) -> Option<usize> {
    *last = (*last..fields.len()).chain(0..*last).find(|&index| fields[index].name == name)?;
    Some(*last)
}

/// The note on rows that are text in an encoding that has to be guessed.
pub fn guessed_encoding(bytes: &[u8]) -> Result<Option<Diagnostic>> {
    if Ipc::recognises(bytes) || bytes.starts_with(b"PAR1") {
        return Ok(None);
    }
    Ok(Source::new(bytes.to_vec())?.guessed_encoding())
}

enum Input<'a> {
    Arrow(ArrowRows<'a>),
    Wire(wire::Rows<'a>),
    Json(json::Rows<'a>),
}

impl<'a> Input<'a> {
    fn sniff(bytes: &'a [u8]) -> Result<Self> {
        if bytes.len() > MAX_INPUT {
            Err(error!(InvalidInput, "the rows are larger than the limit of 1 GiB; add them in parts"))
        } else if Ipc::recognises(bytes) {
            ArrowRows::parse(bytes).map(Self::Arrow)
        } else if let Some(rest) = bytes.strip_prefix(wire::MAGIC) {
            wire::Rows::parse(rest).map(Self::Wire)
        } else {
            json::Rows::new(bytes).map(Self::Json)
        }
    }

    fn declared(&self) -> Option<&Schema> {
        match self {
            Self::Arrow(rows) => Some(&rows.schema),
            Self::Wire(rows) => rows.schema.as_ref(),
            Self::Json(_) => None,
        }
    }

    fn scan(&self, sink: &mut dyn Sink) -> Result<()> {
        match self {
            Self::Arrow(rows) => rows.scan(sink),
            Self::Wire(rows) => rows.scan(sink),
            Self::Json(rows) => rows.scan(sink),
        }
    }
}

/// The shared decoders blame storage, but these bytes came from the caller.
fn as_input_error(error: Error) -> Error {
    match error.code() {
        Code::Corrupt | Code::Unsupported => {
            error!(InvalidInput, "cannot read the input: {}", error.message())
        }
        _ => error,
    }
}

impl Schema {
    /// Reads a writable schema from Arrow IPC bytes, or from JSON.
    pub fn decode(input: &[u8]) -> Result<Self> {
        let schema = match Ipc::recognises(input) {
            true => ArrowRows::parse(input).map_err(as_input_error)?.schema,
            false => Self::from_json(input)?,
        };
        Ok(Batch::empty(&schema)?.schema)
    }
}

/// Rows that fit a schema which lakepath can write.
///
/// ```
/// use lakepath::lance::format::Batch;
///
/// let batch = Batch::decode(br#"{"id": 1, "vector": [0.5, 2]}"#, None)?;
/// let types: Vec<&str> = batch.schema().columns().map(|field| field.logical_type.as_str()).collect();
/// assert_eq!(types, ["int64", "fixed_size_list:float:2"]);
/// # Ok::<(), lakepath::Error>(())
/// ```
pub struct Batch {
    schema: Schema,
    columns: Vec<ColumnBuilder>,
    /// The table's columns that lakepath cannot write, and in which the rows may only be null.
    left_out: Schema,
    rows: usize,
    last_column: usize,
    budget: Budget,
}

impl Batch {
    /// No rows. Refuses a schema that lakepath cannot write.
    pub fn empty(schema: &Schema) -> Result<Self> {
        if schema.fields.len() > MAX_COLUMNS {
            return Err(too_many_columns());
        }
        let mut columns = Vec::new();
        for (position, field) in schema.fields.iter().enumerate() {
            if schema.fields[..position].iter().any(|earlier| earlier.name == field.name) {
                return Err(error!(Schema, "there are two columns named \"{}\"", field.name));
            }
            columns.push(ColumnBuilder::new(field)?);
        }
        if columns.is_empty() {
            return Err(error!(
                Schema,
                "a table needs at least one column; give rows with values, or a schema"
            ));
        }
        Ok(Self {
            schema: schema.clone(),
            columns,
            left_out: Schema::default(),
            rows: 0,
            last_column: 0,
            budget: batch_budget(),
        })
    }

    /// Reads JSON Lines, a JSON array, an Arrow IPC stream or file, or the package's encoded rows.
    /// The rows must fit `schema`; without one, they give their own.
    pub fn decode(input: &[u8], schema: Option<&Schema>) -> Result<Self> {
        let decode = || {
            let input = Input::sniff(input)?;
            let mut batch = match schema {
                Some(schema) => Self::empty(schema)?,
                None => Self::empty(&infer::schema(&input)?)?,
            };
            input.scan(&mut batch)?;
            Ok(batch)
        };
        decode().map_err(as_input_error)
    }

    /// Reads rows for a table that exists. Its nullable columns of types that lakepath cannot write are
    /// left out of the batch, as long as the rows have no value for them.
    pub fn decode_for_table(input: &[u8], table: &Schema, format: FileFormat) -> Result<Self> {
        check_may_leave_out(table, format)?;
        let stored = table.select(&is_required);
        // A fragment needs a column, so without any the whole schema is refused.
        let mut batch = Self::empty(if stored.fields.is_empty() { table } else { &stored })?;
        batch.left_out = table.select(&|column| !is_required(column));
        Input::sniff(input).and_then(|input| input.scan(&mut batch)).map_err(as_input_error)?;
        Ok(batch)
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    pub fn rows(&self) -> u64 {
        self.rows as u64
    }

    /// A data file with every row, unless there are none.
    pub fn to_data_file(&self, format: FileFormat, name: Uuid) -> Option<(NewFragment, Vec<u8>)> {
        if self.rows == 0 {
            return None;
        }
        let size = self.columns.iter().map(|column| column.values().bytes.len() + self.rows * 8).sum();
        let mut file = FileWriter::new(format, self.rows, size);
        for column in &self.columns {
            file.column(column.data_type.shape(), column.values());
        }
        Some(file.finish(&self.schema, name))
    }

    pub fn to_ipc_stream(&self) -> Vec<u8> {
        let columns: Vec<_> =
            self.columns.iter().map(|column| (&column.data_type, column.values())).collect();
        write_stream(&self.schema, self.rows, &columns)
    }
}

impl Sink for Batch {
    fn expect_rows(&mut self, count: u64) -> Result<()> {
        let row_size =
            self.columns.iter().map(|column| column.data_type.shape().stride() as u64 + ROW_OVERHEAD);
        self.budget.clone().spend(count, row_size.sum()).map(drop)
    }

    fn cell(&mut self, column: &str, cell: Cell) -> Result<()> {
        if let Some(index) = find_column(&self.schema.fields, &mut self.last_column, column) {
            return self.columns[index].push(cell, &mut self.budget);
        }
        match (self.left_out.columns().find(|field| field.name == column), cell) {
            (Some(_), Cell::Null) => Ok(()),
            (Some(_), _) => Err(refusal(
                column,
                self.rows,
                "lakepath cannot write this column's type; leave it out, or add these rows with LanceDB",
            )),
            (None, _) => Err(refusal(column, self.rows, "the table has no such column")),
        }
    }

    fn hidden(&mut self, column: &str) -> Result<()> {
        match self.schema.columns().chain(self.left_out.columns()).any(|field| field.name == column) {
            true => Err(refusal(
                column,
                self.rows,
                "the value is a getter or inherited; make the row a plain object",
            )),
            false => Ok(()),
        }
    }

    fn end_rows(&mut self, count: usize) -> Result<()> {
        let first = self.rows;
        self.rows += count;
        for (column, field) in self.columns.iter_mut().zip(&self.schema.fields) {
            if column.values().rows() > self.rows {
                return Err(refusal(&field.name, first, "the row has this column twice"));
            }
            while column.values().rows() < self.rows {
                column.push(Cell::Null, &mut self.budget)?;
            }
        }
        Ok(())
    }
}
