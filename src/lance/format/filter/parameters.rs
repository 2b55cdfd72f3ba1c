//! The values that a caller passes beside a filter.

use super::fault::{Checked, Fault, excerpt};
use super::literal::Literal;
use crate::lance::format::TimeUnit;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::Value;

/// Above this a double may already be a rounded integer.
const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

/// An array for `?` or `$1`, or an object for `$name`. A value is null, a boolean, a number, a string,
/// `{"bigint": "1"}`, `{"date": milliseconds}`, `{"bytes": base64}`, or a list of these for `IN`.
/// `{"nanoseconds": "1"}` is a finer date, and `{"float": "0.1"}` a number whose last bit is kept.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "FilterParameters"))]
pub(crate) struct Parameters(#[cfg_attr(test, ts(type = "unknown"))] pub Value);

/// Hands out parameters, and remembers which were asked for.
pub(super) struct Supply<'a> {
    given: &'a Value,
    /// The names of an object's values, which serde_json keeps sorted.
    names: Vec<&'a str>,
    values: Vec<&'a Value>,
    is_used: Vec<bool>,
    question_marks: usize,
    has_numbers: bool,
}

impl<'a> Supply<'a> {
    pub(super) fn new(Parameters(given): &'a Parameters) -> Self {
        let mut names = Vec::new();
        let mut values = Vec::new();
        for (name, value) in given.as_object().into_iter().flatten() {
            names.push(name.as_str());
            values.push(value);
        }
        values.extend(given.as_array().into_iter().flatten());
        let is_used = vec![false; values.len()];
        Self { given, names, values, is_used, question_marks: 0, has_numbers: false }
    }

    /// The value for `?`, `$1` or `$name`.
    pub(super) fn take(&mut self, placeholder: &str, at: usize) -> Checked<&'a Value> {
        let name = &placeholder[1..];
        let in_array = |number: usize| number.checked_sub(1).filter(|_| self.given.is_array());
        let (position, holder) = if placeholder == "?" {
            self.question_marks += 1;
            (in_array(self.question_marks), "an array")
        } else if let Ok(number) = name.parse() {
            self.has_numbers = true;
            (in_array(number), "an array")
        } else {
            (self.names.binary_search(&name).ok(), "an object")
        };
        if self.has_numbers && self.question_marks > 0 {
            return Err(Fault::invalid(at, "use either ? or $1, $2 and so on, not both"));
        }
        let Some(position) = position.filter(|&position| position < self.values.len()) else {
            let cause = format!("{} has no value; pass it in {holder} of parameters", excerpt(placeholder));
            return Err(Fault::invalid(at, cause));
        };
        self.is_used[position] = true;
        Ok(self.values[position])
    }

    /// A value that is left over means that a condition was forgotten.
    pub(super) fn check_all_used(&self, at: usize) -> Checked<()> {
        if !matches!(self.given, Value::Null | Value::Array(_) | Value::Object(_)) {
            return Err(Fault::invalid(at, "the parameters must be an array or an object"));
        }
        let Some(unused) = self.is_used.iter().position(|is_used| !is_used) else { return Ok(()) };
        let name = self.names.get(unused).map_or_else(|| (unused + 1).to_string(), |&name| name.into());
        Err(Fault::invalid(at, format!("it ends without using the parameter ${}", excerpt(&name))))
    }
}

pub(super) fn literal(value: &Value) -> Option<Literal> {
    match value {
        Value::Null => Some(Literal::Null),
        Value::Bool(value) => Some(Literal::Bool(*value)),
        Value::Number(number) => {
            let float = number.as_f64()?;
            Some(safe_integer(float).map_or(Literal::Float(float), |whole| Literal::Int(whole.into())))
        }
        Value::String(text) => Some(Literal::Text(text.clone())),
        Value::Object(object) if object.len() == 1 => {
            let (tag, value) = object.iter().next()?;
            match tag.as_str() {
                "bigint" => {
                    let whole = value.as_str()?.parse().ok()?;
                    (i128::from(i64::MIN)..=u64::MAX.into()).contains(&whole).then_some(Literal::Int(whole))
                }
                "date" => safe_integer(value.as_f64()?).map(|ms| Literal::Instant(ms, TimeUnit::Millisecond)),
                "nanoseconds" => {
                    let count: i128 = value.as_str()?.parse().ok()?;
                    let unit = if count % 1000 == 0 { TimeUnit::Microsecond } else { TimeUnit::Nanosecond };
                    Some(Literal::Instant((count / unit.nanoseconds()).try_into().ok()?, unit))
                }
                "float" => {
                    value.as_str()?.parse().ok().filter(|float: &f64| float.is_finite()).map(Literal::Float)
                }
                "bytes" => BASE64_STANDARD.decode(value.as_str()?).ok().map(Literal::Bytes),
                _ => None,
            }
        }
        _ => None,
    }
}

fn safe_integer(float: f64) -> Option<i64> {
    (float == float.trunc() && float.abs() <= MAX_SAFE_INTEGER).then_some(float as i64)
}
