//! A bound filter, and its answer for a batch of rows, one column at a time.

use super::keys::{Key, Keys};
use super::like::Pattern;
use crate::lance::format::array::Array;
use crate::lance::format::column::View;
use std::cmp::Ordering;

/// SQL's three truths, in the order that makes AND the least of its operands and OR the greatest.
pub(super) type Truth = u8;
pub(super) const FALSE: Truth = 0;
pub(super) const NULL: Truth = 1;
pub(super) const TRUE: Truth = 2;

#[inline(always)]
pub(super) fn truth(holds: bool) -> Truth {
    Truth::from(holds) * TRUE
}

/// A column's name, and those of the fields below it.
pub(super) type Path = Vec<String>;

pub(super) enum Condition {
    Constant(Truth),
    Not(Box<Self>),
    Chain {
        is_or: bool,
        operands: Vec<Self>,
    },
    Is(Box<Self>, Truth),
    IsNull(Path),
    /// Both ends are included.
    Between(Path, i64, i64),
    Compare(Path, Ordering, Vec<u8>),
    CompareColumns(Path, Ordering, Path),
    In(Set),
    Like(Path, Pattern),
    ArrayHas(Path, Key),
}

/// The values of an `IN`, or the one of an `=`.
pub(super) struct Set {
    pub path: Path,
    /// Sorted.
    pub keys: Vec<Key>,
    pub has_null: bool,
    /// Whether LanceDB's planner holds it as a list.
    pub is_list: bool,
}

pub(super) fn not(condition: Condition) -> Condition {
    match condition {
        Condition::Not(inner) => *inner,
        Condition::Constant(constant) => Condition::Constant(TRUE - constant),
        _ => Condition::Not(Box::new(condition)),
    }
}

impl Condition {
    /// A truth for each of `count` rows. `None` if they lack a column, or have another type in it.
    pub(super) fn evaluate(&self, rows: &Array, count: usize) -> Option<Vec<Truth>> {
        let column = |path: &Path| {
            path.iter().try_fold(rows, |parent, name| parent.child(name)).filter(|array| array.len() == count)
        };
        Some(match self {
            &Self::Constant(constant) => vec![constant; count],
            Self::Not(inner) => changed(inner.evaluate(rows, count)?, |found| TRUE - found),
            Self::Is(inner, wanted) => changed(inner.evaluate(rows, count)?, |found| truth(found == *wanted)),
            Self::Chain { is_or, operands } => chain(*is_or, operands, rows, count)?,
            Self::IsNull(path) => column(path)?.values.nulls.iter().map(|&null| truth(null)).collect(),
            &Self::Between(ref path, low, high) => between(column(path)?, low, high)?,
            Self::Compare(path, order, bytes) => {
                let array = column(path)?;
                let Keys::Bytes(values) = keys(array)? else { return None };
                each_value(values.view(), |value| compare(value, bytes) == *order)
            }
            Self::CompareColumns(left, order, right) => {
                compare_columns(column(left)?, *order, column(right)?)?
            }
            Self::In(Set { path, keys, has_null, .. }) => {
                let truths = among(column(path)?, keys)?;
                if *has_null { changed(truths, |found| found.max(NULL)) } else { truths }
            }
            Self::Like(path, pattern) => each_value(column(path)?.view(), |text| pattern.matches(text)),
            Self::ArrayHas(path, key) => array_has(column(path)?, key)?,
        })
    }
}

fn keys(array: &Array) -> Option<Keys<'_>> {
    let data_type = array.kind.scalar()?;
    let width = data_type.shape().stride();
    let is_whole = width == 0 || array.values.bytes.len() == width * array.len();
    is_whole.then(|| Keys::of(&array.values, data_type))
}

fn changed(mut truths: Vec<Truth>, change: impl Fn(Truth) -> Truth) -> Vec<Truth> {
    for found in &mut truths {
        *found = change(*found);
    }
    truths
}

pub(super) fn chain(is_or: bool, operands: &[Condition], rows: &Array, count: usize) -> Option<Vec<Truth>> {
    let mut truths = vec![truth(!is_or); count];
    for operand in operands {
        if truths.iter().all(|&found| found == truth(is_or)) {
            break;
        }
        let others = operand.evaluate(rows, count)?;
        for (found, &other) in truths.iter_mut().zip(&others) {
            *found = if is_or { other.max(*found) } else { other.min(*found) };
        }
    }
    Some(truths)
}

fn each_number(numbers: &[i64], nulls: &[bool], holds: impl Fn(i64) -> bool) -> Vec<Truth> {
    let mut truths = vec![FALSE; nulls.len()];
    for ((found, &number), &null) in truths.iter_mut().zip(numbers).zip(nulls) {
        *found = if null { NULL } else { truth(holds(number)) };
    }
    truths
}

fn each_value(values: View, holds: impl Fn(&[u8]) -> bool) -> Vec<Truth> {
    let mut truths = vec![NULL; values.rows()];
    let mut start = 0;
    for ((found, &end), &null) in truths.iter_mut().zip(values.ends).zip(values.nulls) {
        if !null {
            *found = truth(holds(&values.bytes[start..end as usize]));
        }
        start = end as usize;
    }
    truths
}

/// Most values differ early, sooner than a call of `memcmp` pays off.
#[inline(always)]
fn compare(left: &[u8], right: &[u8]) -> Ordering {
    for (left, right) in left.iter().zip(right) {
        if left != right {
            return left.cmp(right);
        }
    }
    left.len().cmp(&right.len())
}

fn between(array: &Array, low: i64, high: i64) -> Option<Vec<Truth>> {
    let Keys::Numbers(numbers) = keys(array)? else { return None };
    Some(each_number(&numbers, &array.values.nulls, |number| (low <= number) & (number <= high)))
}

fn among(array: &Array, sorted: &[Key]) -> Option<Vec<Truth>> {
    if let &[Key::Number(only)] = sorted {
        return between(array, only, only);
    }
    Some(match (keys(array)?, sorted) {
        (Keys::Numbers(numbers), _) => {
            let wanted: Vec<_> = sorted.iter().filter_map(Key::number).collect();
            each_number(&numbers, &array.values.nulls, |number| wanted.binary_search(&number).is_ok())
        }
        (Keys::Bytes(values), [Key::Bytes(only)]) => {
            each_value(values.view(), |value| value.len() == only.len() && compare(value, only).is_eq())
        }
        (Keys::Bytes(values), _) => {
            let wanted: Vec<_> = sorted.iter().filter_map(Key::bytes).collect();
            each_value(values.view(), |value| wanted.binary_search_by(|key| compare(key, value)).is_ok())
        }
    })
}

fn compare_columns(left: &Array, order: Ordering, right: &Array) -> Option<Vec<Truth>> {
    let both = (keys(left)?, keys(right)?);
    let mut truths = vec![NULL; left.len()];
    for (row, found) in truths.iter_mut().enumerate() {
        if !left.values.nulls[row] && !right.values.nulls[row] {
            *found = truth(match &both {
                (Keys::Numbers(left), Keys::Numbers(right)) => left[row].cmp(&right[row]) == order,
                (Keys::Bytes(left), Keys::Bytes(right)) => {
                    compare(left.view().value(row), right.view().value(row)) == order
                }
                _ => return None,
            });
        }
    }
    Some(truths)
}

/// A null item is no match, and does not make the answer null.
fn array_has(lists: &Array, key: &Key) -> Option<Vec<Truth>> {
    let items = among(lists.children.first()?, std::slice::from_ref(key))?;
    Some(each_value(View { bytes: &items, ..lists.view() }, |items| items.contains(&TRUE)))
}
