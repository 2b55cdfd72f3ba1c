//! Gathering rows for one data file after another, so that memory holds only a file's worth.

use super::builder::Fault;
use super::input::Unread;
use super::{Batch, FILE_BYTES, as_input_error};
use crate::Result;
use crate::lance::format::{FileFormat, Schema};

pub(crate) struct Filler {
    batch: Batch,
    left_out: Vec<String>,
    format: FileFormat,
    /// What the batch has taken of the inputs' budgets.
    used: u64,
}

impl Filler {
    pub(crate) fn new(table: &Schema, format: FileFormat) -> Result<Self> {
        let (batch, left_out) = Batch::empty_for_table(table, format)?;
        Ok(Self { batch, left_out, format, used: 0 })
    }

    /// Reads until the file is full. True if rows are left for the next.
    pub(crate) fn read(&mut self, unread: &mut Unread) -> Result<bool> {
        let before = unread.budget.spent();
        let room = FILE_BYTES.saturating_sub(self.used);
        let read = unread.read(&mut self.batch.rows, &self.left_out, room);
        self.used += unread.budget.spent() - before;
        read.map_err(|mut fault| {
            if let Fault::Refused { position, .. } = &mut *fault {
                *position += self.batch.rows_before;
            }
            as_input_error(fault.into())
        })
    }

    /// Whether other rows must go to the next file. Two sets of values that each fit a dictionary may not together.
    pub(crate) fn is_closed(&self) -> bool {
        let has_dictionary =
            self.batch.schema.fields.iter().any(|field| field.logical_type.starts_with("dict:"));
        self.used >= FILE_BYTES || has_dictionary
    }

    /// Adds rows that were decoded for the same table.
    pub(crate) fn append(&mut self, other: &Batch) {
        self.batch.rows.append(&other.rows, 0..other.rows.len());
        self.used += other.rows.size() as u64;
    }

    /// The file's rows, if its format can hold them.
    pub(crate) fn rows(&self) -> Result<&Batch> {
        self.batch.check_format(self.format).map(|()| &self.batch)
    }

    pub(crate) fn start_next_file(&mut self) {
        self.batch.rows_before += self.batch.rows.len();
        self.batch.rows.clear();
        self.used = 0;
    }
}
