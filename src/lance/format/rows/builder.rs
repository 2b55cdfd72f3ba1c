//! Which values fit which column, and the bytes they become.

use super::cell::{Cell, DOUBLE};
use super::{refusal, unwritable};
use crate::base::time::Written;
use crate::lance::format::column::{Budget, Column, ROW_OVERHEAD, View};
use crate::lance::format::schema_json::type_name;
use crate::lance::format::{DataType, Field, FileFormat, Schema, TimeUnit};
use crate::{Result, error};
use half::f16;

/// Names under which Lance returns columns of its own.
const RESERVED: [&str; 5] =
    ["_rowid", "_rowaddr", "_rowoffset", "_row_last_updated_at_version", "_row_created_at_version"];
/// Above this a double may already be a rounded integer.
const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

/// Why a value does not fit.
enum Misfit {
    Kind,
    Value(&'static str),
    Length(usize),
    NotANumber,
}

const OUT_OF_RANGE: Misfit = Misfit::Value("the value is out of range for");

type Fit<T = ()> = std::result::Result<T, Misfit>;

pub struct ColumnBuilder {
    pub data_type: DataType,
    name: String,
    nullable: bool,
    values: Column,
}

/// The name of a type that metadata lays over a plain one, and that Lance stores in its own way.
fn special_type(field: &Field) -> Option<&'static str> {
    field.metadata.iter().find_map(|(key, value)| match (key.as_str(), &value[..]) {
        ("lance-encoding:blob", _) | ("ARROW:extension:name", b"lance.blob.v2") => Some("blob"),
        ("ARROW:extension:name", b"arrow.json" | b"lance.json") => Some("json"),
        _ => None,
    })
}

pub fn writable_type(field: &Field) -> Result<DataType> {
    let special = special_type(field);
    let data_type = DataType::parse(&field.logical_type).filter(|_| special.is_none());
    data_type.ok_or_else(|| unwritable(&field.name, special.unwrap_or(&field.logical_type)))
}

/// Refuses the columns that lakepath can neither write nor leave out of a fragment, since LanceDB's
/// compaction would then fail, or turn their nulls into values.
pub fn check_may_leave_out(table: &Schema, format: FileFormat) -> Result<()> {
    let mut column = None;
    for field in &table.fields {
        column = if field.is_column() { Some(field) } else { column };
        let owner = column.unwrap_or(field);
        if field.logical_type.starts_with("dict:")
            || special_type(field) == Some("blob")
            || owner.logical_type == "struct" && (format == FileFormat::V2_0 || !field.nullable)
        {
            writable_type(owner)?;
        }
    }
    Ok(())
}

impl ColumnBuilder {
    pub fn new(field: &Field) -> Result<Self> {
        let name = field.name.clone();
        let data_type = writable_type(field)?;
        if name.is_empty() || name.contains(['.', '`', '\0']) || RESERVED.contains(&name.as_str()) {
            return Err(error!(
                Schema,
                "column \"{name}\": LanceDB cannot read a column whose name is empty, has a dot, a backtick or a NUL, or is one of its own, such as _rowid"
            ));
        }
        Ok(Self { data_type, name, nullable: field.nullable, values: Column::default() })
    }

    pub fn values(&self) -> View<'_> {
        self.values.view()
    }

    /// A row of a scalar column, if there is one.
    pub fn cell(&self, row: usize) -> Option<Cell<'_>> {
        let null = *self.values.nulls.get(row)?;
        Some(if null { Cell::Null } else { Cell::stored(&self.data_type, self.values().value(row)) })
    }

    pub fn push(&mut self, cell: Cell, budget: &mut Budget) -> Result<()> {
        let stride = self.data_type.shape().stride();
        let length = match cell {
            Cell::Text(text) => text.len(),
            Cell::Bytes(bytes) => bytes.len(),
            _ => 0,
        };
        budget.spend(1, stride.max(length) as u64 + ROW_OVERHEAD)?;
        let (out, null) = (&mut self.values.bytes, matches!(cell, Cell::Null));
        if null && self.nullable {
            out.resize(out.len() + stride, 0);
        } else if let Err(misfit) = encode(&self.data_type, cell, out) {
            return Err(refusal(&self.name, self.values.nulls.len(), &self.explain(misfit, cell)));
        }
        self.values.end_row(null);
        Ok(())
    }

    fn explain(&self, misfit: Misfit, cell: Cell) -> String {
        let expected = type_name(&self.data_type);
        match (misfit, cell) {
            (_, Cell::Null) => "the value is null or missing, but the column is not nullable".to_owned(),
            (Misfit::Kind, _) => format!("expected {expected}, found {}", cell.description()),
            (Misfit::Value(problem), _) => format!("{problem} {expected}"),
            (Misfit::NotANumber, _) => "the vector holds NaN, which LanceDB refuses".to_owned(),
            (Misfit::Length(length), _) => format!("expected {expected}, found a vector of length {length}"),
        }
    }
}

fn encode(data_type: &DataType, cell: Cell, out: &mut Vec<u8>) -> Fit {
    match (data_type, cell) {
        (DataType::Bool, Cell::Bool(value)) => out.push(value.into()),
        (DataType::Text { .. } | DataType::Binary { .. }, Cell::Text(text)) => {
            out.extend_from_slice(text.as_bytes())
        }
        (DataType::Binary { .. }, Cell::Bytes(bytes)) => out.extend_from_slice(bytes),
        (&DataType::Int { width, signed }, _) => integer(whole(cell)?, width, signed, out)?,
        (&DataType::Float { width }, Cell::Float(value)) => float(value, width, out)?,
        (&DataType::Float { width }, Cell::Int(value)) => {
            let start = out.len();
            float(value as f64, width, out)?;
            if !matches!(Cell::stored(data_type, &out[start..]), Cell::Float(stored) if stored as i128 == value)
            {
                return Err(Misfit::Value("the integer would lose digits as"));
            }
        }
        (&DataType::Vector { width, dimension }, Cell::Numbers(item, bytes)) => {
            let start = out.len();
            vector(item.unwrap_or(DOUBLE), bytes, width, dimension, out)?;
            if has_nan(&out[start..], width) {
                return Err(Misfit::NotANumber);
            }
        }
        _ => integer(ticks(data_type, cell)?, data_type.shape().stride(), true, out)?,
    }
    Ok(())
}

fn whole(cell: Cell) -> Fit<i128> {
    match cell {
        Cell::Int(value) => Ok(value),
        Cell::Float(value) if value != value.trunc() => Err(Misfit::Value("only a whole number fits")),
        Cell::Float(value) if value.abs() <= MAX_SAFE_INTEGER => Ok((value as i64).into()),
        Cell::Float(_) => {
            Err(Misfit::Value("a float beyond 2^53 is not exact; give an integer or a bigint for"))
        }
        _ => Err(Misfit::Kind),
    }
}

fn integer(value: i128, width: usize, signed: bool, out: &mut Vec<u8>) -> Fit {
    let beyond = value >> (8 * width - usize::from(signed));
    if beyond != 0 && !(signed && beyond == -1) {
        return Err(OUT_OF_RANGE);
    }
    out.extend_from_slice(&value.to_le_bytes()[..width]);
    Ok(())
}

/// Rounds to the column's precision, but never from a finite value to infinity.
fn float(value: f64, width: usize, out: &mut Vec<u8>) -> Fit {
    let (bits, infinite) = match width {
        2 => (f16::from_f64(value).to_bits().into(), f16::from_f64(value).is_infinite()),
        4 => ((value as f32).to_bits().into(), (value as f32).is_infinite()),
        _ => (value.to_bits(), false),
    };
    out.extend_from_slice(&u64::to_le_bytes(bits)[..width]);
    if infinite && value.is_finite() { Err(OUT_OF_RANGE) } else { Ok(()) }
}

fn vector(item: &DataType, bytes: &[u8], width: usize, dimension: usize, out: &mut Vec<u8>) -> Fit {
    let item_width = item.shape().stride();
    if bytes.len() != dimension * item_width {
        return Err(Misfit::Length(bytes.len() / item_width));
    }
    if *item == (DataType::Float { width }) {
        out.extend_from_slice(bytes);
        return Ok(());
    }
    bytes.chunks_exact(item_width).try_for_each(|number| match Cell::stored(item, number) {
        Cell::Float(value) => float(value, width, out),
        Cell::Int(value) => float(value as f64, width, out),
        _ => Err(Misfit::Kind),
    })
}

fn has_nan(floats: &[u8], width: usize) -> bool {
    match width {
        2 => floats.as_chunks().0.iter().any(|&bits| f16::from_le_bytes(bits).is_nan()),
        4 => floats.as_chunks().0.iter().any(|&bits| f32::from_le_bytes(bits).is_nan()),
        _ => floats.as_chunks().0.iter().any(|&bits| f64::from_le_bytes(bits).is_nan()),
    }
}

/// A date or timestamp in the column's own unit.
fn ticks(data_type: &DataType, cell: Cell) -> Fit<i128> {
    let tick = data_type.tick().ok_or(Misfit::Kind)?;
    let nanoseconds = match cell {
        Cell::Instant(nanoseconds) => nanoseconds,
        Cell::Text(text) => Written::iso(text.as_bytes())
            .map(Written::nanoseconds)
            .ok_or(Misfit::Value("only an ISO 8601 date or time can be read as"))?,
        Cell::Int(ticks) => return Ok(ticks),
        // JavaScript counts time in milliseconds, and Arrow in the column's unit. Here they agree.
        Cell::Float(_) if tick == TimeUnit::Millisecond.nanoseconds() => return whole(cell),
        Cell::Float(_) => {
            return Err(Misfit::Value(
                "a float has no clear unit; give a date, ISO 8601 text or an integer for",
            ));
        }
        _ => return Err(Misfit::Kind),
    };
    if nanoseconds % tick == 0 {
        Ok(nanoseconds / tick)
    } else {
        Err(Misfit::Value("the time is more precise than"))
    }
}
