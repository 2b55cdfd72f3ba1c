//! Values of every type as integers or bytes that are in the same order, so that two kinds of loop compare all.

use super::literal::{Literal, has_digits, rescale};
use crate::lance::format::DataType;
use crate::lance::format::column::Column;
use half::f16;
use std::borrow::Cow;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    Number(i64),
    Bytes(Vec<u8>),
}

impl Key {
    pub(super) fn number(&self) -> Option<i64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    pub(super) fn bytes(&self) -> Option<&[u8]> {
        if let Self::Bytes(bytes) = self { Some(bytes) } else { None }
    }
}

/// A whole column's keys.
pub(super) enum Keys<'a> {
    Numbers(Vec<i64>),
    Bytes(Cow<'a, Column>),
}

/// The key of the float -0.0, just below that of 0.0.
pub(super) const NEGATIVE_ZERO: i64 = -1;

/// IEEE's total order, which LanceDB uses: NaN equals itself and lies beyond infinity.
#[inline(always)]
fn float_key(float: f64) -> i64 {
    let bits = float.to_bits() as i64;
    bits ^ ((bits >> 63) & i64::MAX)
}

/// Turns a little-endian signed integer into bytes that sort as it does.
fn make_sortable(integer: &mut [u8]) {
    integer.reverse();
    integer[0] ^= 0x80;
}

impl<'a> Keys<'a> {
    pub(super) fn of(values: &'a Column, data_type: &DataType) -> Self {
        fn each<const N: usize>(values: &Column, key: impl Fn([u8; N]) -> i64) -> Vec<i64> {
            let values = values.bytes.as_chunks().0;
            let mut keys = vec![0; values.len()];
            for (slot, &value) in keys.iter_mut().zip(values) {
                *slot = key(value);
            }
            keys
        }
        use DataType::*;
        Self::Numbers(match (data_type, data_type.shape().stride()) {
            (Text { .. } | Binary { .. } | FixedBinary { .. }, _) => {
                return Self::Bytes(Cow::Borrowed(values));
            }
            (Decimal { .. }, width) => {
                let mut sortable = values.clone();
                sortable.bytes.chunks_exact_mut(width).for_each(make_sortable);
                return Self::Bytes(Cow::Owned(sortable));
            }
            (Float { .. }, 2) => each(values, |bytes| float_key(f16::from_le_bytes(bytes).to_f64())),
            (Float { .. }, 4) => each(values, |bytes| float_key(f32::from_le_bytes(bytes).into())),
            (Float { .. }, _) => each(values, |bytes| float_key(f64::from_le_bytes(bytes))),
            (Int { signed: false, .. }, 1) => each(values, |[byte]| byte.into()),
            (Int { signed: false, .. }, 2) => each(values, |bytes| u16::from_le_bytes(bytes).into()),
            (Int { signed: false, .. }, 4) => each(values, |bytes| u32::from_le_bytes(bytes).into()),
            (Int { signed: false, .. }, _) => each(values, |bytes| i64::from_le_bytes(bytes) ^ i64::MIN),
            (_, 1) => each(values, |bytes| i8::from_le_bytes(bytes).into()),
            (_, 2) => each(values, |bytes| i16::from_le_bytes(bytes).into()),
            (_, 4) => each(values, |bytes| i32::from_le_bytes(bytes).into()),
            _ => each(values, i64::from_le_bytes),
        })
    }
}

/// Whether the keys of two types mean the same.
pub(super) fn are_comparable(left: &DataType, right: &DataType) -> bool {
    use DataType::*;
    const UINT64: DataType = Int { width: 8, signed: false };
    match (left, right) {
        (Int { .. }, Int { .. }) => (*left == UINT64) == (*right == UINT64),
        (Float { .. }, Float { .. }) | (Text { .. }, Text { .. }) | (Binary { .. }, Binary { .. }) => true,
        _ => left == right,
    }
}

/// How the values of one test are brought to their column's type.
pub(super) struct Conversion<'a> {
    pub data_type: &'a DataType,
    /// Whether a number is rounded to the width of a float column.
    pub rounds: bool,
    /// The coarsest unit among the values, in nanoseconds. LanceDB cuts them all to it.
    pub coarsest: i128,
}

/// Why a value cannot be compared with a column.
pub(super) enum Misfit {
    Kind,
    Range,
    Precision,
    Zone,
}

impl Conversion<'_> {
    pub(super) fn key(&self, value: &Literal) -> Result<Key, Misfit> {
        use DataType::*;
        let number = |key: Option<i64>| key.map(Key::Number).ok_or(Misfit::Range);
        match (self.data_type, value) {
            (Bool, &Literal::Bool(value)) => Ok(Key::Number(value.into())),
            (&Int { width, signed }, &Literal::Int(whole)) => number(integer_key(whole, width, signed)),
            (Float { width: 4 }, &Literal::Int(whole)) if self.rounds => {
                number(self.float((whole as f32).into()))
            }
            (Float { .. }, &Literal::Int(whole)) => number(self.float(whole as f64)),
            (Float { .. }, &Literal::Float(float)) => number(self.float(float)),
            (Text { .. }, Literal::Text(text)) => Ok(Key::Bytes(text.as_bytes().to_vec())),
            (FixedBinary { width }, Literal::Bytes(bytes)) if bytes.len() != *width => Err(Misfit::Range),
            (Binary { .. } | FixedBinary { .. }, Literal::Bytes(bytes)) => Ok(Key::Bytes(bytes.clone())),
            (_, &Literal::Int(whole)) if i64::try_from(whole).is_ok() => self.decimal(whole, 0),
            (_, &Literal::Decimal { steps, scale }) => self.decimal(steps, scale),
            (_, &Literal::Date(nanoseconds) | &Literal::Timestamp { nanoseconds, .. }) => {
                self.time(nanoseconds, value)
            }
            (_, &Literal::Instant(count, unit)) => self.time(i128::from(count) * unit.nanoseconds(), value),
            _ => Err(Misfit::Kind),
        }
    }

    /// Both zeros give the key of 0.0.
    fn float(&self, float: f64) -> Option<i64> {
        let rounded = match self.data_type {
            DataType::Float { width: 2 } if self.rounds => nearest_half(float)?,
            DataType::Float { width: 4 } if self.rounds => (float as f32).into(),
            _ => float,
        };
        Some(float_key(if rounded == 0.0 { 0.0 } else { rounded }))
    }

    fn decimal(&self, steps: i128, from_scale: u32) -> Result<Key, Misfit> {
        let &DataType::Decimal { width, precision, scale } = self.data_type else { return Err(Misfit::Kind) };
        let is_finer = from_scale as i32 > scale.into();
        let lost = if is_finer { Misfit::Precision } else { Misfit::Range };
        let steps = rescale(steps, from_scale as i32, scale.into()).ok_or(lost)?;
        if !has_digits(steps, precision.into()) {
            return Err(Misfit::Range);
        }
        let mut bytes = steps.to_le_bytes().to_vec();
        bytes.resize(width, if steps < 0 { 0xff } else { 0 });
        make_sortable(&mut bytes);
        Ok(Key::Bytes(bytes))
    }

    fn time(&self, nanoseconds: i128, value: &Literal) -> Result<Key, Misfit> {
        let (is_date, zone) = match self.data_type {
            DataType::Date32 | DataType::Date64 => (true, None),
            DataType::Timestamp { zone, .. } => (false, zone.as_deref()),
            _ => return Err(Misfit::Kind),
        };
        // LanceDB reads a literal as the time on that zone's clocks, even if it ends in Z.
        let is_utc = matches!(zone, None | Some("UTC" | "Etc/UTC" | "+00:00"));
        if !is_utc && !matches!(value, Literal::Instant(..)) {
            return Err(Misfit::Zone);
        }
        // It compares a date with a timestamp in nanoseconds.
        if is_date != matches!(value, Literal::Date(_)) && i64::try_from(nanoseconds).is_err() {
            return Err(Misfit::Range);
        }
        let tick = self.data_type.tick().ok_or(Misfit::Kind)?;
        // It would cut a date's own milliseconds off.
        if is_date && self.coarsest > tick {
            return Err(Misfit::Kind);
        }
        if nanoseconds % tick.max(self.coarsest) != 0 {
            return Err(Misfit::Precision);
        }
        (nanoseconds / tick).try_into().map(Key::Number).map_err(|_| Misfit::Range)
    }
}

fn integer_key(whole: i128, width: usize, signed: bool) -> Option<i64> {
    let beyond = whole >> (8 * width - usize::from(signed));
    let shift = if width == 8 && !signed { i64::MIN } else { 0 };
    (beyond == 0 || signed && beyond == -1).then_some(whole as i64 ^ shift)
}

/// Rounds once, which `half` does not. `None` where the number would become infinite or zero.
fn nearest_half(float: f64) -> Option<f64> {
    const EXPONENT: u64 = 0x7ff << 52;
    let power_of_two = f64::from_bits(float.to_bits() & EXPONENT).max(f16::MIN_POSITIVE.to_f64());
    let step = power_of_two * f16::EPSILON.to_f64();
    let nearest = (float / step).round_ties_even() * step;
    (nearest.abs() <= f16::MAX.to_f64() && (nearest == 0.0) == (float == 0.0)).then_some(nearest)
}
