//! Which single values fit which type, and the bytes they become.

use super::cell::Cell;
use super::decimal;
use crate::base::time::Written;
use crate::lance::format::{DataType, TimeUnit};
use half::f16;

/// Above this a double may already be a rounded integer.
pub(super) const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

/// Why a value does not fit.
pub(super) enum Misfit {
    Kind,
    /// The words before the type's name.
    Value(&'static str),
    /// A float type would round a whole number.
    LostDigits,
    /// A bare number is a likely time only in another unit than the column's.
    OtherUnit,
}

const OUT_OF_RANGE: Misfit = Misfit::Value("the value is out of range for");

type Fit<T = ()> = Result<T, Misfit>;

pub(super) fn encode(data_type: &DataType, cell: Cell, out: &mut Vec<u8>) -> Fit {
    match (data_type, cell) {
        (DataType::Bool, Cell::Bool(value)) => out.push(value.into()),
        (DataType::Text { .. } | DataType::Binary { .. }, Cell::Text(text)) => {
            out.extend_from_slice(text.as_bytes())
        }
        (DataType::Binary { .. }, Cell::Bytes(bytes)) => out.extend_from_slice(bytes),
        (&DataType::FixedBinary { width }, Cell::Bytes(bytes)) if bytes.len() == width => {
            out.extend_from_slice(bytes)
        }
        (DataType::FixedBinary { .. }, Cell::Bytes(_)) => {
            return Err(Misfit::Value("the value has another length than"));
        }
        (DataType::FixedBinary { .. }, Cell::Text(text)) => {
            encode(data_type, Cell::Bytes(text.as_bytes()), out)?
        }
        (&DataType::Decimal { width, precision, scale }, _) => {
            let start = out.len();
            out.resize(start + width, 0);
            decimal::from_text(&digits(cell)?, precision, scale, &mut out[start..]).map_err(Misfit::Value)?
        }
        (&DataType::Time { unit }, _) => {
            integer(time_of_day(unit, cell)?, data_type.shape().stride(), true, out)?
        }
        (DataType::Duration { unit }, Cell::Duration(span)) => {
            integer(steps(span, unit.nanoseconds())?, 8, true, out)?
        }
        (DataType::Duration { .. }, _) => integer(whole(cell)?, 8, true, out)?,
        (&DataType::Int { width, signed }, _) => integer(whole(cell)?, width, signed, out)?,
        (&DataType::Float { width }, Cell::Float(value)) => float(value, width, out)?,
        (&DataType::Float { width }, Cell::Int(value)) => {
            if push_float(value as f64, width, out)? as i128 != value {
                return Err(Misfit::LostDigits);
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

/// A float has the fewest digits that tell it from its neighbours, as JavaScript prints it.
fn digits(cell: Cell) -> Fit<String> {
    Ok(match cell {
        Cell::Text(text) | Cell::Digits(text) => text.to_owned(),
        Cell::Decimal(stored, scale) => decimal::to_text(stored, scale),
        Cell::Float(value) if value != value.trunc() => serde_json::Value::from(value).to_string(),
        _ => decimal::to_text(&whole(cell)?.to_le_bytes(), 0),
    })
}

fn integer(value: i128, width: usize, signed: bool, out: &mut Vec<u8>) -> Fit {
    let beyond = value >> (8 * width - usize::from(signed));
    if beyond != 0 && !(signed && beyond == -1) {
        return Err(OUT_OF_RANGE);
    }
    out.extend_from_slice(&value.to_le_bytes()[..width]);
    Ok(())
}

/// Rounds to the column's precision, but never from a finite value to infinity. Gives what was stored.
fn push_float(value: f64, width: usize, out: &mut Vec<u8>) -> Fit<f64> {
    let (bits, stored) = match width {
        2 => (f16::from_f64(value).to_bits().into(), f16::from_f64(value).to_f64()),
        4 => ((value as f32).to_bits().into(), (value as f32).into()),
        _ => (value.to_bits(), value),
    };
    out.extend_from_slice(&u64::to_le_bytes(bits)[..width]);
    if stored.is_infinite() && value.is_finite() { Err(OUT_OF_RANGE) } else { Ok(stored) }
}

/// JavaScript has no other way to write an integer, so a whole float is not rounded either.
fn float(value: f64, width: usize, out: &mut Vec<u8>) -> Fit {
    let stored = push_float(value, width, out)?;
    let is_integer = value == value.trunc() && value.abs() <= MAX_SAFE_INTEGER;
    if is_integer && stored != value { Err(Misfit::LostDigits) } else { Ok(()) }
}

/// The position of the first NaN among packed values.
pub(super) fn first_nan(item: &DataType, values: &[u8]) -> Option<usize> {
    /// Folding needs no branch for each value, and four at a time share the loop's own.
    fn find<const N: usize>(values: &[u8], is_nan: impl Fn([u8; N]) -> bool) -> Option<usize> {
        let values = values.as_chunks().0;
        let (fours, rest) = values.as_chunks();
        let found = fours
            .iter()
            .fold(false, |found, &[a, b, c, d]| found | is_nan(a) | is_nan(b) | is_nan(c) | is_nan(d));
        (found || !rest.is_empty()).then(|| values.iter().position(|&bits| is_nan(bits)))?
    }
    match item {
        DataType::Float { width: 2 } => find(values, |bits| f16::from_le_bytes(bits).is_nan()),
        DataType::Float { width: 4 } => find(values, |bits| f32::from_le_bytes(bits).is_nan()),
        DataType::Float { .. } => find(values, |bits| f64::from_le_bytes(bits).is_nan()),
        _ => None,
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
        Cell::Int(_) | Cell::Float(_) => return bare_ticks(whole(cell)?, tick),
        _ => return Err(Misfit::Kind),
    };
    steps(nanoseconds, tick)
}

fn time_of_day(unit: TimeUnit, cell: Cell) -> Fit<i128> {
    let nanoseconds = match cell {
        Cell::Time(nanoseconds) => nanoseconds,
        Cell::Text(text) => Written::iso(["1970-01-01T", text].concat().as_bytes())
            .filter(|_| text.bytes().all(|mark| mark.is_ascii_digit() || b":.,".contains(&mark)))
            .map(Written::nanoseconds)
            .ok_or(Misfit::Value("only a time such as 14:30:00, without a zone, can be read as"))?,
        _ => whole(cell)?.saturating_mul(unit.nanoseconds()),
    };
    let day = 0..86_400 * TimeUnit::Second.nanoseconds();
    if day.contains(&nanoseconds) { steps(nanoseconds, unit.nanoseconds()) } else { Err(OUT_OF_RANGE) }
}

fn steps(nanoseconds: i128, tick: i128) -> Fit<i128> {
    if nanoseconds % tick == 0 {
        Ok(nanoseconds / tick)
    } else {
        Err(Misfit::Value("the time is more precise than"))
    }
}

/// A number counts in the column's unit. One that was counted in another is off by a factor of 1,000 or more,
/// which puts it next to the start of 1970 or past the year 9999.
fn bare_ticks(count: i128, tick: i128) -> Fit<i128> {
    const YEAR: u128 = 366 * 86_400;
    const UNTIL_YEAR_10000: u128 = 253_402_300_800;
    let seconds = (count.saturating_mul(tick) / TimeUnit::Second.nanoseconds()).unsigned_abs();
    // A smaller count is within a year of the start of 1970 in every unit.
    let is_too_early = seconds < YEAR && count.unsigned_abs() >= YEAR;
    if is_too_early || seconds >= UNTIL_YEAR_10000 { Err(Misfit::OtherUnit) } else { Ok(count) }
}
