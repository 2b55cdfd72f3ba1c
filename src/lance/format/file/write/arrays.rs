//! Format 2.0 pages.

use super::FileWriter;
use crate::lance::format::DataType;
use crate::lance::format::bytes::pack_bits;
use crate::lance::format::column::{Column, View};
use crate::lance::format::data_type::Shape;
use crate::lance::format::dictionary::{Nulls, number};
use crate::lance::format::proto::array::*;
use crate::lance::format::protobuf::{Builder, message};
use std::ops::Range;

fn flat(bits: usize, buffer: u64) -> Builder {
    let buffer = message().int(buffer::INDEX, buffer);
    message().child(FLAT, message().int(flat::BITS, bits as u64).child(flat::BUFFER, buffer))
}

fn nullable(case: u64, content: Builder) -> Builder {
    message().child(NULLABLE, message().child(case, content))
}

fn no_nulls(values: Builder) -> Builder {
    nullable(nullable::NO_NULLS, message().child(no_nulls::VALUES, values))
}

/// Makes room for one 64-bit offset a row.
fn offset_slots(out: &mut Vec<u8>, rows: usize) -> &mut [[u8; 8]] {
    let start = out.len();
    // Optimised for size, `resize` stores one byte at a time.
    out.append(&mut vec![0; rows * 8]);
    out[start..].as_chunks_mut().0
}

/// Each row's end. A null's is pushed past any real one, by the amount that is returned too.
fn end_offsets(file: &mut FileWriter, values: View) -> (Builder, u64) {
    let null_adjustment = values.start(values.rows()) as u64 + 1;
    let offsets = file.buffer(&mut |out| {
        for (row, slot) in offset_slots(out, values.rows()).iter_mut().enumerate() {
            *slot = (u64::from(values.ends[row]) + if values.nulls[row] { null_adjustment } else { 0 })
                .to_le_bytes();
        }
    });
    (no_nulls(flat(64, offsets)), null_adjustment)
}

fn binary(file: &mut FileWriter, values: View) -> Builder {
    let (offsets, null_adjustment) = end_offsets(file, values);
    let bytes = flat(8, file.copy_buffer(values.bytes));
    let binary = message()
        .child(binary::OFFSETS, offsets)
        .child(binary::BYTES, bytes)
        .int(binary::NULL_ADJUSTMENT, null_adjustment);
    message().child(BINARY, binary)
}

pub(super) fn lists(file: &mut FileWriter, values: View) -> Builder {
    let (offsets, null_adjustment) = end_offsets(file, values);
    let list = message()
        .child(list::OFFSETS, offsets)
        .int(list::NULL_ADJUSTMENT, null_adjustment)
        .int(list::ITEM_COUNT, null_adjustment - 1);
    message().child(LIST, list)
}

pub(super) fn structs() -> Builder {
    message().child(STRUCT, message())
}

pub(super) fn nulls() -> Builder {
    nullable(nullable::ALL_NULLS, message())
}

/// For a few bytes, a loop in place is several times faster than a call to `memcmp`.
#[inline(always)]
fn same(one: &[u8], other: &[u8]) -> bool {
    one.len() == other.len() && (0..one.len()).all(|index| one[index] == other[index])
}

/// The distinct values of a column that has few, and each row's number among them, from 1. Null is 0.
fn few_values(values: View) -> Option<(Column, Vec<u8>)> {
    const FEW: usize = 16;
    let mut items = Column::default();
    let mut indices = vec![0; values.rows()];
    let mut last = &[][..];
    let mut last_index = 0;
    for (row, slot) in indices.iter_mut().enumerate() {
        if values.nulls[row] {
            continue;
        }
        let value = values.value(row);
        if last_index == 0 || !same(value, last) {
            let known = items.view();
            let index = (0..known.rows()).find(|&item| known.value(item) == value).unwrap_or(known.rows());
            if index == FEW {
                return None;
            } else if index == known.rows() {
                items.repeat(Some(value), 1);
            }
            (last, last_index) = (value, index as u8 + 1);
        }
        *slot = last_index;
    }
    // Lance gives a column of nulls one null item.
    items.repeat(None, usize::from(last_index == 0));
    Some((items, indices))
}

/// Strings as a dictionary where Lance would choose one too: a byte a row instead of eight or more.
pub(super) fn compact_strings(file: &mut FileWriter, values: View) -> Builder {
    const ENOUGH_ROWS: usize = 100;
    let Some((items, indices)) = few_values(values).filter(|_| values.rows() >= ENOUGH_ROWS) else {
        return binary(file, values);
    };
    let indices = no_nulls(flat(8, file.copy_buffer(&indices)));
    let dictionary =
        message().child(dictionary::INDICES, indices).child(dictionary::ITEMS, binary(file, items.view()));
    message().child(DICTIONARY, dictionary.int(dictionary::ITEM_COUNT, items.nulls.len() as u64))
}

pub(super) fn dictionary_page(file: &mut FileWriter, key: &DataType, shape: Shape, values: View) -> Builder {
    let numbered = number(values, 0..values.rows(), key, Nulls::InValues);
    let indices = page(file, Shape::Scalar { width: numbered.key_width }, numbered.keys.view());
    let dictionary = message()
        .child(dictionary::INDICES, indices)
        .child(dictionary::ITEMS, page(file, shape, numbered.values.view()))
        .int(dictionary::ITEM_COUNT, numbered.values.nulls.len() as u64);
    message().child(DICTIONARY, dictionary)
}

pub(super) fn page(file: &mut FileWriter, shape: Shape, values: View) -> Builder {
    match shape {
        Shape::Variable { .. } => binary(file, values),
        _ => fixed(file, shape, values, 0..values.rows()),
    }
}

/// Some rows of a type whose values all have one width.
pub(super) fn fixed(file: &mut FileWriter, shape: Shape, values: View, rows: Range<usize>) -> Builder {
    let nulls = &values.nulls[rows.clone()];
    let validity =
        nulls.contains(&true).then(|| flat(1, file.copy_buffer(&View { nulls, ..values }.validity())));
    let buffer = file.buffer(&mut |out| match shape {
        Shape::Bit => out.extend(pack_bits(&mut values.bytes[rows.clone()].iter().map(|&byte| byte != 0))),
        _ => values.pad_into(out, rows.clone(), shape.stride()),
    });
    let encoding = match shape {
        Shape::Bit => flat(1, buffer),
        Shape::Vector { width, dimension } => {
            let list = message()
                .int(fixed_size_list::DIMENSION, dimension as u64)
                .child(fixed_size_list::ITEMS, no_nulls(flat(width * 8, buffer)));
            message().child(FIXED_SIZE_LIST, list)
        }
        _ => flat(shape.stride() * 8, buffer),
    };
    match validity {
        Some(validity) => nullable(
            nullable::SOME_NULLS,
            message().child(some_nulls::VALIDITY, validity).child(some_nulls::VALUES, encoding),
        ),
        None => no_nulls(encoding),
    }
}

/// With no items the null adjustment is 1, and so is every offset.
pub(super) fn null_lists(file: &mut FileWriter) -> Builder {
    let rows = file.rows;
    let offsets = file.buffer(&mut |out| offset_slots(out, rows).fill(1u64.to_le_bytes()));
    message().child(
        LIST,
        message().child(list::OFFSETS, no_nulls(flat(64, offsets))).int(list::NULL_ADJUSTMENT, 1),
    )
}
