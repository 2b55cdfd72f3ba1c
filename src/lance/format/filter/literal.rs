//! A value in a filter, whether it was written there or passed as a parameter.

use crate::base::time::Written;
use crate::lance::format::TimeUnit;
use std::fmt::Write;

/// The only cast that makes a moment with a zone in LanceDB's SQL, where `timestamp '…Z'` loses its zone.
pub(super) fn instant_type(unit: TimeUnit) -> String {
    let name = ["Second", "Millisecond", "Microsecond", "Nanosecond"][unit as usize];
    format!("Timestamp({name}, Some(\"UTC\"))")
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Literal {
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    Text(String),
    Bytes(Vec<u8>),
    Decimal {
        steps: i128,
        scale: u32,
    },
    /// Nanoseconds since 1970.
    Date(i128),
    Timestamp {
        nanoseconds: i128,
        unit: TimeUnit,
    },
    /// A count of units since 1970 in UTC.
    Instant(i64, TimeUnit),
}

impl Literal {
    /// As in LanceDB, digits that no 64-bit integer holds make a float.
    pub(super) fn number(digits: &str) -> Option<Self> {
        let whole = digits.parse::<u64>().map(|whole| Self::Int(whole.into()));
        whole.ok().or_else(|| digits.parse().ok().map(Self::Float))
    }

    pub(super) fn negated(&self) -> Option<Self> {
        match *self {
            Self::Int(whole) if (0..=i64::MAX.into()).contains(&whole) => Some(Self::Int(-whole)),
            Self::Int(whole) => Some(Self::Float(-(whole as f64))),
            Self::Float(float) => Some(Self::Float(-float)),
            _ => None,
        }
    }

    pub(super) fn hexadecimal(digits: &str) -> Option<Self> {
        let (pairs, []) = digits.as_bytes().as_chunks() else { return None };
        let digit = |digit: u8| char::from(digit).to_digit(16);
        let mut bytes = Vec::new();
        for &[high, low] in pairs {
            bytes.push((digit(high)? << 4 | digit(low)?) as u8);
        }
        Some(Self::Bytes(bytes))
    }

    pub(super) fn date(text: &str) -> Option<Self> {
        Written::iso(text.as_bytes()).filter(|date| !date.has_time).map(|date| Self::Date(date.nanoseconds()))
    }

    /// `None` also for digits that the unit would drop.
    pub(super) fn timestamp(text: &str, unit: TimeUnit) -> Option<Self> {
        let is_plain = match text.as_bytes().get(10..)? {
            [] => true,
            [_, b'0'..=b'2', _, b':', b'0'..=b'5', _, b':', b'0'..=b'5', b'0'..=b'9', rest @ ..] => {
                rest.iter().all(|byte| b"0123456789.+-:Z".contains(byte))
            }
            _ => false,
        };
        let nanoseconds = Written::iso(text.as_bytes()).filter(|_| is_plain)?.nanoseconds();
        (nanoseconds % unit.nanoseconds() == 0).then_some(Self::Timestamp { nanoseconds, unit })
    }

    /// `None` also for digits that the type would drop.
    pub(super) fn decimal(text: &str, precision: u32, scale: u32) -> Option<Self> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let digits: i128 = [whole, fraction].concat().parse().ok()?;
        let steps = rescale(digits, fraction.len() as i32, scale as i32)?;
        let is_plain = fraction.bytes().all(|byte| byte.is_ascii_digit());
        (is_plain && scale <= precision && has_digits(steps, precision))
            .then_some(Self::Decimal { steps, scale })
    }

    /// How messages name its kind.
    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::Null => "NULL",
            Self::Bool(_) => "a boolean",
            Self::Int(_) => "an integer",
            Self::Float(_) => "a float",
            Self::Text(_) => "a string",
            Self::Bytes(_) => "bytes",
            Self::Decimal { .. } => "a decimal",
            Self::Date(_) => "a date",
            Self::Timestamp { .. } | Self::Instant(..) => "a timestamp",
        }
    }

    /// Writes a value that a parameter can have, as SQL.
    pub(super) fn write(&self, sql: &mut String) -> std::fmt::Result {
        match self {
            Self::Null => sql.write_str("NULL"),
            Self::Bool(value) => write!(sql, "{value}"),
            Self::Int(whole) => write!(sql, "{whole}"),
            Self::Float(float) => write!(sql, "{}", serde_json::Value::from(*float)),
            Self::Text(text) => write!(sql, "'{}'", text.replace('\'', "''")),
            Self::Bytes(bytes) => {
                sql.push_str("X'");
                bytes.iter().try_for_each(|byte| write!(sql, "{byte:02x}"))?;
                sql.write_str("'")
            }
            Self::Instant(count, unit) => write!(sql, "arrow_cast({count}, '{}')", instant_type(*unit)),
            Self::Decimal { .. } | Self::Date(_) | Self::Timestamp { .. } => Err(std::fmt::Error),
        }
    }
}

/// The same decimal with another number of digits after its point, if that loses none.
pub(super) fn rescale(steps: i128, from: i32, to: i32) -> Option<i128> {
    let factor = 10_i128.checked_pow(from.abs_diff(to))?;
    if to >= from { steps.checked_mul(factor) } else { (steps % factor == 0).then(|| steps / factor) }
}

/// Whether it has at most that many.
pub(super) fn has_digits(steps: i128, count: u32) -> bool {
    10_u128.checked_pow(count).is_none_or(|limit| steps.unsigned_abs() < limit)
}
