//! The values of rows, whatever their input format.

use crate::Result;
use crate::lance::format::DataType;
use crate::lance::format::bytes::uint;

#[derive(Clone, Copy)]
pub(super) enum Cell<'a> {
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    /// A number as JSON has it, from [`Values::exact_value`].
    Digits(&'a str),
    /// A decimal's bytes, and its scale.
    Decimal(&'a [u8], i8),
    Text(&'a str),
    Bytes(&'a [u8]),
    /// Nanoseconds since 1970.
    Instant(i128),
    /// Nanoseconds since midnight.
    Time(i128),
    /// In nanoseconds.
    Duration(i128),
    /// Packed numbers of the given type. Those of a plain array have none, and are packed as doubles.
    Numbers(Option<&'a DataType>, &'a [u8]),
    /// Its items follow.
    List,
    /// Its entries follow.
    Object,
    /// JavaScript's `Map`. Its entries follow.
    Map,
    /// Describes a value that fits no column.
    Other(&'a str),
}

pub(super) const DOUBLE: &DataType = &DataType::Float { width: 8 };

fn signed(bytes: &[u8]) -> i128 {
    let unused = 64 - 8 * bytes.len();
    ((uint(bytes) << unused) as i64 >> unused).into()
}

impl<'a> Cell<'a> {
    /// The value of a scalar type whose little-endian form is `bytes`.
    pub(super) fn stored(data_type: &DataType, bytes: &'a [u8]) -> Self {
        match data_type {
            DataType::Bool => Self::Bool(bytes != [0]),
            DataType::Int { signed: true, .. } => Self::Int(signed(bytes)),
            DataType::Int { .. } => Self::Int(uint(bytes).into()),
            DataType::Float { width: 2 } => Self::Float(half::f16::from_bits(uint(bytes) as u16).to_f64()),
            DataType::Float { width: 4 } => Self::Float(f32::from_bits(uint(bytes) as u32).into()),
            DataType::Float { .. } => Self::Float(f64::from_bits(uint(bytes))),
            DataType::Text { .. } => {
                str::from_utf8(bytes).map_or(Self::Other("text that is not UTF-8"), Self::Text)
            }
            DataType::Decimal { scale, .. } => Self::Decimal(bytes, *scale),
            DataType::Time { unit } => Self::Time(signed(bytes) * unit.nanoseconds()),
            DataType::Duration { unit } => Self::Duration(signed(bytes) * unit.nanoseconds()),
            _ => data_type.tick().map_or(Self::Bytes(bytes), |tick| Self::Instant(signed(bytes) * tick)),
        }
    }

    /// What kind of value it is. The value itself stays out of messages: it may be a secret.
    pub(super) fn description(self) -> &'a str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "a boolean",
            Self::Int(_) | Self::Float(_) | Self::Digits(_) => "a number",
            Self::Decimal(..) => "a decimal",
            Self::Time(_) => "a time of day",
            Self::Duration(_) => "a duration",
            Self::Map => "a Map",
            Self::Text(_) => "a string",
            Self::Bytes(_) => "binary data",
            Self::Instant(_) => "a date",
            Self::Numbers(..) => "a list of numbers",
            Self::List => "a list",
            Self::Object => "an object",
            Self::Other(description) => description,
        }
    }
}

pub(super) enum Key<'a> {
    /// Its value follows.
    Shown(&'a str),
    /// A getter or an inherited value, which the object has and does not show.
    Hidden(&'a str),
    /// A `Map`'s key that is no string. It follows, and then its value.
    Value,
}

/// Rows as a stream of values, read from the outside in.
pub(super) trait Values {
    /// Starts the next row, whose entries follow.
    fn has_row(&mut self) -> Result<bool>;
    /// `None` ends an object.
    fn key(&mut self) -> Result<Option<Key<'_>>>;
    /// False ends a list.
    fn has_item(&mut self) -> Result<bool>;
    fn value(&mut self) -> Result<Cell<'_>>;
    /// The same, but a number that is written out keeps its digits.
    fn exact_value(&mut self) -> Result<Cell<'_>> {
        self.value()
    }
}
