//! Numbering a column's distinct values, as Arrow and Lance store a dictionary column.

use super::DataType;
use super::array::{Array, Kind};
use super::bytes::put;
use super::column::{Column, View};
use std::collections::BTreeMap;
use std::ops::Range;

pub(super) struct Numbered {
    /// In the order in which they first occur.
    pub values: Column,
    /// For each row, the position of its value.
    pub keys: Column,
    /// That of the key's type, unless the values are too many for it.
    pub key_width: usize,
    pub fits: bool,
}

/// Where a null is recorded.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nulls {
    InKeys,
    /// As in format 2.0, where it takes up a number.
    InValues,
}

/// How many values a key of this type can number.
fn capacity(key: &DataType) -> u64 {
    let is_signed = matches!(key, DataType::Int { signed: true, .. });
    1 << (8 * key.shape().stride().min(4) - usize::from(is_signed))
}

pub(super) fn number(column: View, rows: Range<usize>, key: &DataType, nulls: Nulls) -> Numbered {
    let mut known = BTreeMap::new();
    let mut values = Column::default();
    let mut positions = Vec::new();
    for row in rows {
        let is_null = column.nulls[row];
        if is_null && nulls == Nulls::InKeys {
            positions.push(None);
            continue;
        }
        let next = known.len();
        positions.push(Some(*known.entry((!is_null).then(|| column.value(row))).or_insert(next)));
        if known.len() > next {
            values.bytes.extend_from_slice(column.value(row));
            values.end_row(is_null);
        }
    }
    let fits = known.len() as u64 <= capacity(key);
    let key_width = if fits { key.shape().stride() } else { size_of::<u32>() };
    let mut keys = Column::default();
    for position in positions {
        put(&mut keys.bytes, position.unwrap_or(0), key_width);
        keys.end_row(position.is_none());
    }
    Numbered { values, keys, key_width, fits }
}

/// A dictionary, here or below, that has more distinct values than its keys can number, and how many those can.
pub(super) fn overflowing(array: &Array, nulls: Nulls) -> Option<(&Array, u64)> {
    match &array.kind {
        Kind::Dictionary { key, .. } if array.len() as u64 > capacity(key) => {
            (!number(array.view(), 0..array.len(), key, nulls).fits).then(|| (array, capacity(key)))
        }
        _ => array.children.iter().find_map(|child| overflowing(child, nulls)),
    }
}
