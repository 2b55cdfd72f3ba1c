//! A column's type, and what its values mean in a listing.

use super::thrift::Struct;
use crate::base::time::MS_PER_DAY;

const JULIAN_DAY_OF_1970: i64 = 2_440_588;

/// How a value is stored.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Type {
    Boolean,
    Int32,
    Int64,
    /// A time, as Spark and Hive write it.
    Int96,
    Float,
    Double,
    Bytes,
    FixedBytes(usize),
}

/// What a stored number stands for.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Itself,
    Unsigned,
    Date,
    /// This many make one.
    Decimal(i64),
    /// This many make a millisecond.
    Time(i64),
}

pub(super) enum Cell<'a> {
    Text(&'a [u8]),
    /// A time is in milliseconds since 1970.
    Number(i64),
}

/// Stands for a number with a fraction or out of range, and is neither a size nor a time.
const NOT_WHOLE: Cell = Cell::Text(b"?");

#[derive(Clone, Copy)]
pub(super) struct Field {
    pub stored: Type,
    pub is_optional: bool,
    /// A time that names no zone.
    pub is_local: bool,
    meaning: Meaning,
}

/// Of `SchemaElement`.
mod element {
    pub(super) const TYPE: usize = 1;
    pub(super) const TYPE_LENGTH: usize = 2;
    pub(super) const REPETITION: usize = 3;
    pub(super) const CONVERTED_TYPE: usize = 6;
    pub(super) const SCALE: usize = 7;
    pub(super) const LOGICAL_TYPE: usize = 10;
}

impl Field {
    /// `None` unless the schema's element has one value a row.
    pub(super) fn read(element: &Struct) -> Option<Self> {
        const REQUIRED: u64 = 0;
        const OPTIONAL: u64 = 1;
        const IS_UTC: usize = 1;
        let stored = match element.number(element::TYPE)? {
            0 => Type::Boolean,
            1 => Type::Int32,
            2 => Type::Int64,
            3 => Type::Int96,
            4 => Type::Float,
            5 => Type::Double,
            6 => Type::Bytes,
            7 => Type::FixedBytes(element.number(element::TYPE_LENGTH)?.try_into().ok()?),
            _ => return None,
        };
        let repetition = element.number(element::REPETITION).unwrap_or(REQUIRED);
        let is_local = timestamp_of(element).is_some_and(|time| time.number(IS_UTC) == Some(0));
        let meaning = meaning_of(element);
        (repetition <= OPTIONAL).then_some(Self {
            stored,
            is_optional: repetition == OPTIONAL,
            is_local,
            meaning,
        })
    }

    /// The bytes that each value takes, unless each has a length of its own. A flag is unpacked to one byte.
    #[inline(always)]
    pub(super) fn width(&self) -> Option<usize> {
        match self.stored {
            Type::Boolean => Some(1),
            Type::Int32 | Type::Float => Some(4),
            Type::Int64 | Type::Double => Some(8),
            Type::Int96 => Some(12),
            Type::FixedBytes(width) => Some(width),
            Type::Bytes => None,
        }
    }

    #[inline(always)]
    pub(super) fn cell<'a>(&self, value: &'a [u8]) -> Cell<'a> {
        match self.stored {
            Type::Boolean => Cell::Text(if matches!(value, [0]) { b"false" } else { b"true" }),
            Type::Bytes | Type::FixedBytes(_) if !matches!(self.meaning, Meaning::Decimal(_)) => {
                Cell::Text(value)
            }
            _ => self.number(value).map_or(NOT_WHOLE, Cell::Number),
        }
    }

    fn number(&self, value: &[u8]) -> Option<i64> {
        let whole = |number: f64| Some(number as i64).filter(|&whole| whole as f64 == number);
        let stored = match self.stored {
            Type::Int64 => i64::from_le_bytes(*value.first_chunk()?),
            Type::Int32 if self.meaning == Meaning::Unsigned => {
                u32::from_le_bytes(*value.first_chunk()?).into()
            }
            Type::Int32 => i32::from_le_bytes(*value.first_chunk()?).into(),
            Type::Int96 => {
                let days = i64::from(i32::from_le_bytes(*value.last_chunk()?)) - JULIAN_DAY_OF_1970;
                return Some(days * MS_PER_DAY + i64::from_le_bytes(*value.first_chunk()?) / 1_000_000);
            }
            Type::Float => whole(f32::from_le_bytes(*value.first_chunk()?).into())?,
            Type::Double => whole(f64::from_le_bytes(*value.first_chunk()?))?,
            _ => return self.long_decimal(value),
        };
        match self.meaning {
            Meaning::Itself | Meaning::Unsigned => Some(stored),
            // As in text, a bare date stands for its last moment.
            Meaning::Date => stored.checked_mul(MS_PER_DAY)?.checked_add(MS_PER_DAY - 1),
            Meaning::Decimal(unit) => (stored % unit == 0).then_some(stored / unit),
            Meaning::Time(per_ms) => Some(stored / per_ms),
        }
    }

    /// Its highest byte comes first.
    fn long_decimal(&self, value: &[u8]) -> Option<i64> {
        let (Meaning::Decimal(unit), [..0x80, ..], ..=16) = (self.meaning, value, value.len()) else {
            return None;
        };
        let stored = value.iter().fold(0, |high, &low| high << 8 | i128::from(low));
        (stored / i128::from(unit)).try_into().ok().filter(|_| stored % i128::from(unit) == 0)
    }
}

fn timestamp_of<'a>(element: &Struct<'a>) -> Option<Struct<'a>> {
    const LOGICAL_TIMESTAMP: usize = 8;
    element.child(element::LOGICAL_TYPE)?.child(LOGICAL_TIMESTAMP)
}

/// Writers give the old `ConvertedType` as well as the `LogicalType`, except for some times.
fn meaning_of(element: &Struct) -> Meaning {
    const DECIMAL: u64 = 5;
    const DATE: u64 = 6;
    const TIMESTAMP_MICROS: u64 = 10;
    const UINT_32: u64 = 13;
    const UNIT: usize = 2;
    const MICROS: usize = 2;
    const NANOS: usize = 3;
    let unit = || timestamp_of(element)?.child(UNIT);
    let has_unit = |id: usize| unit().is_some_and(|unit| unit.child(id).is_some());
    match element.number(element::CONVERTED_TYPE) {
        _ if has_unit(NANOS) => Meaning::Time(1_000_000),
        _ if has_unit(MICROS) => Meaning::Time(1000),
        Some(TIMESTAMP_MICROS) => Meaning::Time(1000),
        Some(DATE) => Meaning::Date,
        Some(UINT_32) => Meaning::Unsigned,
        Some(DECIMAL) => {
            Meaning::Decimal(10_i64.saturating_pow(element.number(element::SCALE).unwrap_or(0) as u32))
        }
        _ => Meaning::Itself,
    }
}
