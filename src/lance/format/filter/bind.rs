//! Gives a parsed filter its meaning for one schema, and refuses what would not mean the same to LanceDB.

use super::chains;
use super::condition::{Condition, NULL, Path, not, truth};
use super::fault::{Checked, Fault};
use super::keys::are_comparable;
use super::literal::Literal;
use super::names::resolve;
use super::operand::{Level, Operand};
use super::syntax::{Expression, Form, Test};
use crate::lance::format::array::Kind;
use crate::lance::format::{DataType, Schema};
use std::cmp::Ordering;

pub(super) struct Binder<'a> {
    pub schema: &'a Schema,
    /// For each of the schema's fields.
    pub is_named: Vec<bool>,
}

impl Binder<'_> {
    pub(super) fn condition(&mut self, expression: &Expression, level: Level) -> Checked<Condition> {
        match &expression.form {
            &Form::Value(Literal::Bool(value)) => Ok(Condition::Constant(truth(value))),
            Form::Value(value) => Err(Fault::invalid(
                expression.at,
                format!("expected a condition, but found {}", value.kind()),
            )),
            Form::Column(_) => {
                let column = self.column(expression, false)?;
                if column.kind != Kind::Scalar(DataType::Bool) {
                    return Err(column.invalid("so it is no condition by itself"));
                }
                Ok(Condition::Between(column.path, 1, 1))
            }
            Form::Not(inner) => Ok(not(self.condition(inner, Level::Inner)?)),
            Form::Chain { is_or, operands } => {
                let mut conditions = Vec::new();
                for operand in operands {
                    conditions.push(self.condition(operand, level)?);
                }
                Ok(chains::join(*is_or, conditions))
            }
            Form::Test { test, is_negated, operands } => {
                let condition = self.test(*test, &operands[0], &operands[1..], level)?;
                Ok(if *is_negated { not(condition) } else { condition })
            }
        }
    }

    fn test(
        &mut self,
        test: Test,
        tested: &Expression,
        others: &[Expression],
        level: Level,
    ) -> Checked<Condition> {
        match test {
            Test::Is(wanted) => self.is(tested, wanted),
            Test::Compare(order) => self.compare(tested, order, &others[0], level),
            Test::Between => {
                let column = self.column(tested, false)?;
                let mut ends = column.keys(others, level)?;
                Ok(column.between(ends[0].take(), ends[1].take()))
            }
            Test::In => {
                let column = self.column(tested, false)?;
                // LanceDB does not round the list of a struct's field.
                let level = if column.path.len() == 1 { level } else { Level::Inner };
                Ok(column.among(column.keys(others, level)?, true))
            }
            Test::Like => self.column(tested, false)?.like(&others[0]),
            Test::ArrayHas => self.array_has(tested, others),
        }
    }

    fn column(&mut self, expression: &Expression, is_exact: bool) -> Checked<Operand> {
        let at = expression.at;
        let Form::Column(names) = &expression.form else {
            return Err(Fault::unsupported(at, "lakepath needs a column here"));
        };
        let mut path = Path::new();
        let mut position = 0;
        for found in resolve(names, self.schema, is_exact, at)? {
            path.push(self.schema.fields[found].name.clone());
            position = found;
        }
        self.is_named[position] = true;
        self.column_at(position, path, at)
    }

    fn column_at(&self, position: usize, path: Path, at: usize) -> Checked<Operand> {
        let field = &self.schema.fields[position];
        let Some(kind) = Kind::parse(&field.logical_type) else {
            let cause = format!("lakepath cannot read \"{}\", of type {}", field.name, field.logical_type);
            return Err(Fault::unsupported(at, cause));
        };
        Ok(Operand { at, path, position, kind })
    }

    fn is(&mut self, tested: &Expression, wanted: Option<bool>) -> Checked<Condition> {
        Ok(match (&tested.form, wanted) {
            (Form::Column(_), None) => Condition::IsNull(self.column(tested, false)?.path),
            (Form::Value(value), None) => Condition::Constant(truth(*value == Literal::Null)),
            _ => Condition::Is(Box::new(self.condition(tested, Level::Inner)?), wanted.map_or(NULL, truth)),
        })
    }

    fn compare(
        &mut self,
        left: &Expression,
        order: Ordering,
        right: &Expression,
        level: Level,
    ) -> Checked<Condition> {
        match (&left.form, &right.form) {
            (Form::Value(one), Form::Value(other)) => compare_values(one, order, other, left.at),
            (Form::Value(_), _) => self.compare(right, order.reverse(), left, level),
            (_, Form::Column(_)) => {
                let left = self.column(left, false)?;
                let right = self
                    .column(right, false)
                    .map_err(|fault| fault.noting("a string takes single quotes"))?;
                if !are_comparable(left.data_type()?, right.data_type()?) {
                    let other = right.kind.name();
                    return Err(left
                        .unsupported(&format!("which lakepath does not compare with a column of {other}")));
                }
                Ok(Condition::CompareColumns(left.path, order, right.path))
            }
            _ => {
                let column = self.column(left, false)?;
                let key = column.keys(std::slice::from_ref(right), level)?.remove(0);
                Ok(column.compare(order, key))
            }
        }
    }

    fn array_has(&mut self, list: &Expression, value: &[Expression]) -> Checked<Condition> {
        // Inside a function, LanceDB knows a name only in its own case.
        let list = self.column(list, true)?;
        let other =
            || list.unsupported("but lakepath's array_has takes lists of strings, integers or booleans");
        if !matches!(list.kind, Kind::List { .. }) || list.position + 1 == self.schema.fields.len() {
            return Err(other());
        }
        let mut path = list.path.clone();
        path.last_mut().into_iter().for_each(|name| name.push_str("[]"));
        let item = self.column_at(list.position + 1, path, list.at)?;
        if !matches!(item.kind, Kind::Scalar(DataType::Text { .. } | DataType::Int { .. } | DataType::Bool)) {
            return Err(other());
        }
        if item.kind == Kind::Scalar(DataType::Int { width: 8, signed: false }) {
            return Err(item.unsupported("in which LanceDB's array_has finds no integer either"));
        }
        let key = item.keys(value, Level::Inner)?.remove(0);
        Ok(key.map_or(Condition::Constant(NULL), |key| Condition::ArrayHas(list.path, key)))
    }
}

/// For the `1 = 1` of programs that build filters.
fn compare_values(left: &Literal, order: Ordering, right: &Literal, at: usize) -> Checked<Condition> {
    let found = match (left, right) {
        (Literal::Null, _) | (_, Literal::Null) => return Ok(Condition::Constant(NULL)),
        (Literal::Bool(left), Literal::Bool(right)) => left.cmp(right),
        (Literal::Int(left), Literal::Int(right)) => left.cmp(right),
        (Literal::Text(left), Literal::Text(right)) => left.cmp(right),
        _ => {
            let cause =
                format!("lakepath does not compare {} with {}; name a column", left.kind(), right.kind());
            return Err(Fault::unsupported(at, cause));
        }
    };
    Ok(Condition::Constant(truth(found == order)))
}
