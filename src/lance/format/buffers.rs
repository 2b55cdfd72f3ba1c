//! Rows as `pkg/lance/columns.ts` reads them: the columns' bytes, and a tree that says where each is.

use super::array::{Array, Kind};
use super::{DataType, jsonb};
use crate::Result;
use serde::Serialize;

/// Places are counted in bytes from the start of the whole.
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct ColumnBuffers {
    name: String,
    /// Lance's name for a scalar type, or `vector`, `list`, `map`, `struct` or `null`.
    r#type: String,
    length: usize,
    /// A byte for each value, if any is null.
    nulls: Option<usize>,
    /// Where each value ends among the bytes or the child's values, in 32 bits. Only where sizes vary.
    ends: usize,
    start: usize,
    size: usize,
    /// A vector's one child is its numbers.
    children: Vec<ColumnBuffers>,
}

/// Typed arrays need their items aligned.
fn place(out: &mut Vec<u8>) -> usize {
    out.resize(out.len().next_multiple_of(8), 0);
    out.len()
}

impl ColumnBuffers {
    /// Adds the bytes to `out`.
    pub(crate) fn of(rows: &Array, out: &mut Vec<u8>) -> Result<Self> {
        out.reserve(rows.size());
        Self::write(rows, out)
    }

    fn write(array: &Array, out: &mut Vec<u8>) -> Result<Self> {
        let values = array.view();
        let mut column = Self { name: array.name.clone(), length: array.len(), ..Self::default() };
        if values.has_nulls() {
            column.nulls = Some(out.len());
            out.extend(values.nulls.iter().map(|&null| u8::from(null)));
        }
        column.start = place(out);
        let mut text_ends = Vec::new();
        let ends = if array.kind.scalar() == Some(&DataType::Json) {
            for row in 0..array.len() {
                if !values.nulls[row] {
                    out.extend_from_slice(jsonb::to_text(values.value(row))?.as_bytes());
                }
                text_ends.push((out.len() - column.start) as u32);
            }
            &text_ends
        } else {
            out.extend_from_slice(values.bytes);
            values.ends
        };
        column.size = out.len() - column.start;
        if array.stride == 0 && array.kind != Kind::Struct {
            column.ends = place(out);
            ends.iter().for_each(|end| out.extend_from_slice(&end.to_le_bytes()));
        }
        column.r#type = match &array.kind {
            Kind::Scalar(value) | Kind::Dictionary { value, .. } => value.logical_type(),
            Kind::Vector { item, dimension } => {
                let (length, start, size) = (array.len() * dimension, column.start, column.size);
                column.children.push(Self {
                    r#type: item.logical_type(),
                    length,
                    start,
                    size,
                    ..Self::default()
                });
                "vector".into()
            }
            Kind::List { .. } => "list".into(),
            Kind::Map => "map".into(),
            Kind::Struct => "struct".into(),
            Kind::Null => "null".into(),
        };
        for child in &array.children {
            column.children.push(Self::write(child, out)?);
        }
        Ok(column)
    }
}
