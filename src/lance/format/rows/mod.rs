//! From rows as users hold them to typed columns.
//!
//! Objects and JSON are read as [`cell::Values`]: once to infer a schema if there is none, and once to fill the
//! columns. Arrow is copied column by column. Each rule about values exists once, in the [`Builder`].

mod arrow;
mod builder;
mod cell;
mod decimal;
mod document;
mod embeddings;
mod filler;
mod infer;
mod input;
mod json;
mod maps;
mod readable;
mod scalar;
mod splitter;
mod wire;

use super::array::{Array, Kind, special_type};
use super::arrow::{Ipc, write_stream};
use super::column::Budget;
use super::file::{FileWriter, check_storable};
use super::schema::{MAX_COLUMNS, Tree, too_many_columns};
use super::{FileFormat, NewFragment, Schema};
use crate::{Code, Error, Result, error};
use arrow::ArrowRows;
use std::borrow::Cow;
use uuid::Uuid;

pub(crate) use filler::Filler;
pub(crate) use infer::PartsSchema;
pub(crate) use input::{Input, check_input_size};
pub(crate) use splitter::Splitter;

/// What the rows of one input may take as columns, unless a server allows less.
pub(crate) const MAX_DECODED_MIB: u64 = 512;
/// About how much of a write's rows goes into one data file.
const FILE_BYTES: u64 = 8 << 20;

pub(super) fn batch_budget() -> Budget {
    Budget::new(MAX_DECODED_MIB)
}

/// Whether every fragment that lakepath writes must hold the column. Lance reads an absent one as null.
pub(super) fn is_required(column: Tree) -> bool {
    !column.field.nullable || Array::column(column).is_ok()
}

/// Whether LanceDB's compaction would fail without the column, or turn its nulls into values.
fn may_not_be_left_out(column: Tree, format: FileFormat) -> bool {
    [column.field].into_iter().chain(column.descendants).any(|field| {
        field.logical_type.starts_with("dict:")
            || special_type(field) == Some("blob")
            || column.field.logical_type == "struct" && (format == FileFormat::V2_0 || !field.nullable)
    })
}

/// `row` counts from zero, and is shown counting from one.
fn refusal(column: &str, row: usize, problem: &str) -> Error {
    error!(Schema, "column \"{column}\", row {}: {problem}", row + 1)
}

pub(crate) fn blank_overwrite() -> Error {
    error!(
        InvalidInput,
        "there are no rows, so this overwrite would empty the table; to do that, give Arrow data that has columns and no rows, or overwrite it with a schema alone"
    )
}

fn unclosed_overwrite() -> Error {
    error!(
        InvalidInput,
        "the Arrow stream has no end mark, so it may be cut short and overwrites nothing; close its writer first"
    )
}

/// The position of a field, looking first where the last one was found.
fn find_name<T>(fields: &[T], name_of: fn(&T) -> &str, last: &mut usize, name: &str) -> Option<usize> {
    *last = (*last..fields.len()).chain(0..*last).find(|&index| name_of(&fields[index]) == name)?;
    Some(*last)
}

/// Whether a file of rows or a schema that starts so is to be read as text.
pub(crate) fn is_text(head: &[u8]) -> bool {
    !Ipc::recognises(head) && !head.starts_with(b"PAR1")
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
        let schema = match ArrowRows::recognises(input) {
            true => ArrowRows::parse(input, batch_budget())
                .and_then(|rows| rows.declared())
                .map_err(as_input_error)?,
            false => Self::from_json(input)?,
        };
        Ok(Batch::empty(&schema)?.schema)
    }
}

/// Rows that fit a schema which lakepath can write.
///
/// ```
/// use lakepath::internals::format::Batch;
///
/// let batch = Batch::decode(br#"{"id": 1, "vector": [0.5, 2]}"#, None)?;
/// let types: Vec<&str> = batch.schema().columns().map(|field| field.logical_type.as_str()).collect();
/// assert_eq!(types, ["int64", "fixed_size_list:float:2"]);
/// # Ok::<(), lakepath::Error>(())
/// ```
pub struct Batch {
    schema: Schema,
    rows: Array,
    /// How many rows went to earlier files of the same write.
    rows_before: usize,
    is_from_text: bool,
    may_be_cut_short: bool,
}

impl Batch {
    /// No rows. Refuses a schema that lakepath cannot write.
    pub fn empty(schema: &Schema) -> Result<Self> {
        if schema.fields.len() > MAX_COLUMNS {
            return Err(too_many_columns());
        }
        let mut columns = schema.trees().map(Array::column).collect::<Result<Vec<_>>>()?;
        readable::check(schema)?;
        let embeddings = embeddings::columns(schema);
        for column in &mut columns {
            column.is_embedding = embeddings.contains(&column.name);
        }
        if columns.is_empty() {
            return Err(error!(
                Schema,
                "a table needs at least one column; give rows with values, or a schema"
            ));
        }
        Ok(Self::from_rows(schema.clone(), Array::rows(columns)?))
    }

    /// `rows` is a struct with a child for each of the schema's columns.
    pub(crate) fn from_rows(schema: Schema, rows: Array) -> Self {
        Self { schema, rows, rows_before: 0, is_from_text: false, may_be_cut_short: false }
    }

    /// The struct of its columns.
    pub(crate) fn columns(&self) -> &Array {
        &self.rows
    }

    /// The rows at these positions, in their order.
    pub(crate) fn take(&self, positions: &[u32]) -> Self {
        Self::from_rows(self.schema.clone(), self.rows.take(positions))
    }

    /// Reads JSON Lines, a JSON array, an Arrow IPC stream or file, or the package's encoded rows.
    /// The rows must fit `schema`; without one, they give their own.
    pub fn decode(input: &[u8], schema: Option<&Schema>) -> Result<Self> {
        Self::decode_within(input, schema, MAX_DECODED_MIB)
    }

    /// The same, for rows that may take so many mebibytes as columns.
    pub(crate) fn decode_within(input: &[u8], schema: Option<&Schema>, mebibytes: u64) -> Result<Self> {
        let decode = || {
            let input = Input::sniff(input, mebibytes)?;
            let mut batch = match schema {
                Some(schema) => Self::empty(schema)?,
                None => Self::empty(&input.schema()?)?,
            };
            input.unread(0).read(&mut batch.rows, &[], u64::MAX)?;
            batch.is_from_text = input.is_text();
            batch.may_be_cut_short = input.may_be_cut_short();
            Ok(batch)
        };
        decode().map_err(as_input_error)
    }

    /// Reads rows for a table that exists. Its nullable columns of types that lakepath cannot write are
    /// left out of the batch, as long as the rows have no value for them.
    pub(crate) fn decode_for_table(
        input: &[u8],
        table: &Schema,
        format: FileFormat,
        mebibytes: u64,
    ) -> Result<Self> {
        let (mut batch, left_out) = Self::empty_for_table(table, format)?;
        let read = Input::sniff(input, mebibytes)?.unread(0).read(&mut batch.rows, &left_out, u64::MAX);
        read.map_err(|fault| as_input_error(fault.into()))?;
        batch.check_format(format).map(|()| batch)
    }

    /// No rows, and the names of the columns that are left out. Refuses a table that no rows could be added to.
    pub(crate) fn empty_for_table(table: &Schema, format: FileFormat) -> Result<(Self, Vec<String>)> {
        let embeddings = embeddings::columns(table);
        let is_stored = |column: Tree| {
            is_required(column)
                || may_not_be_left_out(column, format)
                || embeddings.contains(&column.field.name)
        };
        let stored = table.select(&is_stored);
        // A fragment needs a column, so without any the whole schema is refused.
        let batch = Self::empty(if stored.fields.is_empty() { table } else { &stored })?;
        let left_out = table.trees().filter(|&column| !is_stored(column));
        Ok((batch, left_out.map(|column| column.field.name.clone()).collect()))
    }

    pub(crate) fn is_arrow_ipc(input: &[u8]) -> bool {
        Ipc::recognises(input)
    }

    /// The format that a new table should have instead of the default. In later formats, Lance 4 reads other
    /// columns' values for those that follow a struct without fields.
    pub(crate) fn safer_format(&self) -> Option<FileFormat> {
        self.rows.holds_struct_without_fields().then_some(FileFormat::V2_0)
    }

    /// Refuses rows that a file of this format cannot hold.
    pub fn check_format(&self, format: FileFormat) -> Result<()> {
        check_storable(&self.rows, format)?;
        if let Some((path, row)) = self.rows.first_null(Array::is_struct_without_fields) {
            let problem = "the value is null or missing, which Lance cannot store in a struct without fields; \
                give {} in every row, or declare the struct's fields in a schema";
            return Err(refusal(path, self.rows_before + row, problem));
        }
        let is_struct = |array: &Array| array.kind == Kind::Struct;
        match (format == FileFormat::V2_0).then(|| self.rows.first_null(is_struct)).flatten() {
            Some((path, row)) => Err(refusal(
                path,
                self.rows_before + row,
                "the struct is null or missing, which file format 2.0 cannot store; give an object of nulls, or use format 2.1 or later",
            )),
            None => Ok(()),
        }
    }

    /// Refuses to replace a table's rows with input that has neither rows nor columns, or no end, which is what a
    /// failed command or an empty query leaves.
    pub(crate) fn check_replacement(input: &[u8]) -> Result<()> {
        let input = Input::sniff(input, MAX_DECODED_MIB)?;
        match input.is_blank().map_err(as_input_error)? {
            true => Err(blank_overwrite()),
            false if input.may_be_cut_short() => Err(unclosed_overwrite()),
            false => Ok(()),
        }
    }

    /// The same for a table that is made anew. Its schema shows the intent, unless it came with empty text.
    pub(crate) fn check_overwrite(&self) -> Result<()> {
        if self.may_be_cut_short {
            return Err(unclosed_overwrite());
        }
        if self.is_from_text && self.rows() == 0 { Err(blank_overwrite()) } else { Ok(()) }
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    pub fn rows(&self) -> u64 {
        self.rows.len() as u64
    }

    /// A data file with every row, unless there are none. The rows must have passed [`Self::check_format`].
    pub fn to_data_file(&self, format: FileFormat, name: Uuid) -> Option<(NewFragment, Vec<u8>)> {
        if self.rows() == 0 {
            return None;
        }
        let mut file = FileWriter::new(format, self.rows.len(), self.rows.size());
        self.rows.children.iter().for_each(|column| file.column(column));
        Some(file.finish(&self.schema, name))
    }

    pub fn to_ipc_stream(&self) -> Result<Vec<u8>> {
        write_stream(&self.schema, &*self.padded()?)
    }

    /// The struct of its columns, as a file's reader gives it: each null has the width of a value.
    pub(crate) fn padded(&self) -> Result<Cow<'_, Array>> {
        let mut rows = Cow::Borrowed(&self.rows);
        if self.rows.first_null(Array::has_bare_nulls).is_some() {
            rows.to_mut().pad_nulls(&mut batch_budget()).map_err(as_input_error)?;
        }
        Ok(rows)
    }

    /// How many of the rows go into each data file.
    pub(crate) fn rows_per_file(&self) -> usize {
        let files = (self.rows.size() as u64 / FILE_BYTES).max(1);
        self.rows.len().div_ceil(files as usize)
    }
}
