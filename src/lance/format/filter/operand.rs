//! The tests of one column against values.

use super::chains;
use super::condition::{Condition, NULL, Path, Set, not};
use super::fault::{Checked, Fault};
use super::keys::{Conversion, Key, Misfit, NEGATIVE_ZERO};
use super::like::{MAX_PATTERN_BYTES, Pattern};
use super::literal::Literal;
use super::syntax::{Expression, Form};
use crate::lance::format::array::Kind;
use crate::lance::format::{DataType, TimeUnit};
use std::cmp::Ordering;

/// A field that a filter names.
pub(super) struct Operand {
    pub at: usize,
    pub path: Path,
    /// Its place in the schema's fields.
    pub position: usize,
    pub kind: Kind,
}

/// LanceDB rounds a number to the width of a float column only outside NOT and IS. So for a 32-bit 0.1, both
/// `f = 0.1` and `NOT f = 0.1` hold.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Level {
    Top,
    Inner,
}

impl Operand {
    fn described(&self, rest: &str) -> String {
        format!("\"{}\" is {}, {rest}", self.path.join("."), self.kind.name())
    }

    pub(super) fn invalid(&self, rest: &str) -> Fault {
        Fault::invalid(self.at, self.described(rest))
    }

    pub(super) fn unsupported(&self, rest: &str) -> Fault {
        Fault::unsupported(self.at, self.described(rest))
    }

    /// Its type, if its values can be compared.
    pub(super) fn data_type(&self) -> Checked<&DataType> {
        use DataType::*;
        match &self.kind {
            Kind::Scalar(Json | Time { .. } | Duration { .. } | Vector { .. }) => None,
            Kind::Scalar(value) => Some(value),
            Kind::Dictionary { value: value @ (Text { .. } | Int { .. } | Binary { .. }), .. } => Some(value),
            _ => None,
        }
        .ok_or_else(|| self.unsupported("which lakepath does not compare; IS NULL works on it"))
    }

    fn is_float(&self) -> bool {
        matches!(self.kind, Kind::Scalar(DataType::Float { .. }))
    }

    /// The values of one test, in the column's type. `None` is NULL.
    pub(super) fn keys(&self, given: &[Expression], level: Level) -> Checked<Vec<Option<Key>>> {
        let mut conversion = Conversion { data_type: self.data_type()?, rounds: true, coarsest: 1 };
        for expression in given {
            let unit = match *value(expression)? {
                Literal::Timestamp { unit, .. } | Literal::Instant(_, unit) => unit,
                _ => TimeUnit::Nanosecond,
            };
            conversion.coarsest = conversion.coarsest.max(unit.nanoseconds());
            conversion.rounds &= level == Level::Top || !matches!(value(expression)?, Literal::Float(_));
        }
        let mut keys = Vec::new();
        for expression in given {
            keys.push(match value(expression)? {
                Literal::Null => None,
                value => {
                    Some(conversion.key(value).map_err(|misfit| self.refuse(misfit, value, expression.at))?)
                }
            });
        }
        Ok(keys)
    }

    fn refuse(&self, misfit: Misfit, value: &Literal, at: usize) -> Fault {
        let advice = match self.kind.scalar() {
            Some(DataType::Int { .. }) => "a whole number without quotes or a point, or pass a bigint".into(),
            Some(DataType::Float { .. }) => "a number without quotes".into(),
            Some(DataType::Bool) => "true or false".into(),
            Some(DataType::Text { .. }) => "a string in single quotes".into(),
            Some(DataType::Date32 | DataType::Date64) => "date '2026-01-31'".into(),
            Some(DataType::Timestamp { .. }) => "timestamp '2026-01-31 14:30:00', or pass a Date".into(),
            Some(DataType::Decimal { precision, scale, .. }) => format!("decimal({precision}, {scale}) '…'"),
            _ => "X'00ff', or pass bytes".into(),
        };
        let kind = value.kind();
        let (make, rest): (fn(usize, String) -> Fault, String) = match misfit {
            Misfit::Kind => (Fault::invalid, format!("but this is {kind}; write {advice}")),
            Misfit::Range => (Fault::invalid, "and this value is out of its range".into()),
            Misfit::Precision => {
                (Fault::invalid, "and this value is more precise than it, or than a value beside it".into())
            }
            Misfit::Zone => {
                (Fault::unsupported, "and lakepath knows no zone but UTC; pass a Date as a parameter".into())
            }
        };
        make(at, self.described(&rest))
    }

    /// The lowest key that equals this one. Against a value, -0.0 equals 0.0.
    fn lowest_equal(&self, number: i64) -> i64 {
        if self.is_float() && number == 0 { NEGATIVE_ZERO } else { number }
    }

    pub(super) fn compare(&self, order: Ordering, key: Option<Key>) -> Condition {
        let path = self.path.clone();
        match (order, key) {
            (_, None) => Condition::Constant(NULL),
            (Ordering::Equal, key) => self.among(vec![key], false),
            (_, Some(Key::Bytes(bytes))) => Condition::Compare(path, order, bytes),
            (Ordering::Less, Some(Key::Number(number))) => {
                not(Condition::Between(path, self.lowest_equal(number), i64::MAX))
            }
            (Ordering::Greater, Some(Key::Number(number))) => not(Condition::Between(path, i64::MIN, number)),
        }
    }

    pub(super) fn between(self, low: Option<Key>, high: Option<Key>) -> Condition {
        if let (Some(Key::Number(low)), Some(Key::Number(high))) = (&low, &high) {
            let low = self.lowest_equal(*low);
            return Condition::Between(self.path, low, *high);
        }
        not(chains::join(
            true,
            vec![self.compare(Ordering::Less, low), self.compare(Ordering::Greater, high)],
        ))
    }

    pub(super) fn among(&self, given: Vec<Option<Key>>, is_list: bool) -> Condition {
        let has_null = given.contains(&None);
        let mut keys: Vec<_> = given.into_iter().flatten().collect();
        let has_zero = self.is_float() && keys.contains(&Key::Number(0));
        if has_zero {
            keys.push(Key::Number(NEGATIVE_ZERO));
        }
        chains::sort(&mut keys);
        Condition::In(Set { path: self.path.clone(), keys, has_null, is_list: is_list || has_zero })
    }

    pub(super) fn like(self, pattern: &Expression) -> Checked<Condition> {
        if !matches!(self.kind.scalar(), Some(DataType::Text { .. })) {
            return Err(self.invalid("but LIKE takes a string"));
        }
        match value(pattern)? {
            Literal::Null => Ok(Condition::Constant(NULL)),
            Literal::Text(text) if text.len() <= MAX_PATTERN_BYTES => {
                Ok(Condition::Like(self.path, Pattern::new(text)))
            }
            _ => Err(Fault::invalid(
                pattern.at,
                format!("a pattern is a string of up to {MAX_PATTERN_BYTES} bytes"),
            )),
        }
    }
}

fn value(expression: &Expression) -> Checked<&Literal> {
    match &expression.form {
        Form::Value(value) => Ok(value),
        _ => Err(Fault::unsupported(
            expression.at,
            "lakepath needs a value here; a string takes single quotes",
        )),
    }
}
