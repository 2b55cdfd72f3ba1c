//! Numbering a column's distinct values, as Arrow and Lance store a dictionary column.

use super::DataType;
use super::array::{Array, Kind};
use super::bytes::put;
use super::column::{Column, View};
use std::collections::BTreeMap;

pub(super) struct Numbered {
    /// In the order in which they first occur. None is null.
    pub values: Column,
    /// For each row, the position of its value.
    pub keys: Column,
}

/// How many values a key of this type can number.
pub(super) fn capacity(key: &DataType) -> u64 {
    let is_signed = matches!(key, DataType::Int { signed: true, .. });
    1 << (8 * key.shape().stride().min(4) - usize::from(is_signed))
}

/// `None` if there are more distinct values than `key` can number.
pub(super) fn number(column: View, key: &DataType) -> Option<Numbered> {
    let width = key.shape().stride();
    let mut positions = BTreeMap::new();
    let mut values = Column::default();
    let mut keys = Column::default();
    for (row, &is_null) in column.nulls.iter().enumerate() {
        let next = positions.len();
        let position = if is_null { 0 } else { *positions.entry(column.value(row)).or_insert(next) };
        if positions.len() > next {
            values.bytes.extend_from_slice(column.value(row));
            values.end_row(false);
        }
        put(&mut keys.bytes, position, width);
        keys.end_row(is_null);
    }
    (positions.len() as u64 <= capacity(key)).then_some(Numbered { values, keys })
}

/// A dictionary, here or below, that has more distinct values than its keys can number.
pub(super) fn overflowing(array: &Array) -> Option<&Array> {
    match &array.kind {
        Kind::Dictionary { key, .. } if array.len() as u64 > capacity(key) => {
            number(array.view(), key).is_none().then_some(array)
        }
        _ => array.children.iter().find_map(overflowing),
    }
}
