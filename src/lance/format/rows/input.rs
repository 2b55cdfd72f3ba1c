//! Rows in any of the forms that callers give, and reading them a run at a time.

use super::arrow::{ArrowRows, Position};
use super::builder::{Builder, Pushed};
use super::cell::Values;
use super::{as_input_error, infer, json, wire};
use crate::lance::format::Schema;
use crate::lance::format::array::Array;
use crate::lance::format::column::Budget;
use crate::{Result, error};

/// The input, its columns and their file must fit WebAssembly's 4 GiB together.
const MAX_INPUT: usize = 1 << 30;

pub(crate) fn check_input_size(bytes: usize) -> Result<()> {
    match bytes > MAX_INPUT {
        true => Err(error!(InvalidInput, "the rows are larger than the limit of 1 GiB; add them in parts")),
        false => Ok(()),
    }
}

enum Form<'a> {
    Arrow(ArrowRows<'a>),
    Wire(&'a [u8]),
    Json(json::Rows<'a>),
}

pub(crate) struct Input<'a> {
    form: Form<'a>,
    /// How much the rows may take as columns.
    mebibytes: u64,
}

impl<'a> Input<'a> {
    pub(crate) fn sniff(bytes: &'a [u8], mebibytes: u64) -> Result<Self> {
        check_input_size(bytes.len())?;
        let form = if ArrowRows::recognises(bytes) {
            ArrowRows::parse(bytes, Budget::new(mebibytes)).map(Form::Arrow)
        } else if bytes.starts_with(wire::MAGIC) {
            Ok(Form::Wire(bytes))
        } else {
            json::Rows::new(bytes).map(Form::Json)
        };
        Ok(Self { form: form.map_err(as_input_error)?, mebibytes })
    }

    pub(super) fn schema(&self) -> Result<Schema> {
        match &self.form {
            Form::Arrow(rows) => rows.inferred(),
            Form::Wire(bytes) => infer::schema(&mut wire::Rows::new(bytes)),
            Form::Json(rows) => infer::schema(&mut rows.values(0)),
        }
    }

    pub(super) fn is_text(&self) -> bool {
        matches!(self.form, Form::Json(_))
    }

    pub(super) fn may_be_cut_short(&self) -> bool {
        matches!(&self.form, Form::Arrow(rows) if !rows.is_closed())
    }

    /// Whether it has neither rows nor columns.
    pub(crate) fn is_blank(&self) -> Result<bool> {
        Ok(!match &self.form {
            Form::Arrow(rows) => rows.has_columns(),
            Form::Wire(bytes) => wire::Rows::new(bytes).has_row()?,
            Form::Json(rows) => rows.values(0).has_row()?,
        })
    }

    /// `lines_before` are those of a stream's earlier parts.
    pub(crate) fn unread(&self, lines_before: usize) -> Unread<'_> {
        let rest = match &self.form {
            Form::Arrow(rows) => Rest::Arrow(rows, Position::default()),
            Form::Wire(bytes) => Rest::Values(Box::new(wire::Rows::new(bytes)), false),
            Form::Json(rows) => Rest::Values(Box::new(rows.values(lines_before)), false),
        };
        Unread { rest, budget: Budget::new(self.mebibytes) }
    }
}

enum Rest<'a> {
    Arrow(&'a ArrowRows<'a>, Position),
    /// With whether the next row has been started.
    Values(Box<dyn Values + 'a>, bool),
}

/// The rows of an input that are yet to be read.
pub(crate) struct Unread<'a> {
    rest: Rest<'a>,
    pub(super) budget: Budget,
}

impl Unread<'_> {
    /// Adds rows until they have taken about `room` bytes. True if some are left.
    pub(super) fn read(&mut self, rows: &mut Array, left_out: &[String], room: u64) -> Pushed<bool> {
        let enough = self.budget.spent().saturating_add(room);
        let mut builder = Builder { budget: &mut self.budget, left_out };
        match &mut self.rest {
            Rest::Arrow(arrow, position) => arrow.copy_to(rows, &mut builder, position, enough),
            Rest::Values(values, is_in_row) => {
                while std::mem::take(is_in_row) || values.has_row()? {
                    if builder.budget.spent() >= enough {
                        *is_in_row = true;
                        break;
                    }
                    builder.read_entries(rows, &mut **values)?;
                }
                Ok(*is_in_row)
            }
        }
    }
}
