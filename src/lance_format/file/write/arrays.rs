//! Format 2.0 pages.

use super::FileWriter;
use crate::lance_format::bytes::pack_bits;
use crate::lance_format::column::View;
use crate::lance_format::data_type::Shape;
use crate::lance_format::file::array::*;
use crate::lance_format::protobuf::{Builder, message};

fn flat(bits: usize, buffer: u64) -> Builder {
    message().child(FLAT, message().int(1, bits as u64).child(2, message().int(1, buffer)))
}

fn nullable(case: u64, content: Builder) -> Builder {
    message().child(NULLABLE, message().child(case, content))
}

fn no_nulls(values: Builder) -> Builder {
    nullable(NO_NULLS, message().child(1, values))
}

/// Makes room for one 64-bit offset a row.
fn offset_slots(out: &mut Vec<u8>, rows: usize) -> &mut [[u8; 8]] {
    let start = out.len();
    out.resize(start + rows * 8, 0);
    out[start..].as_chunks_mut().0
}

/// End offsets, then the bytes. A null's offset is pushed past any real one.
fn binary(file: &mut FileWriter, values: View) -> Builder {
    let null_adjustment = values.bytes.len() as u64 + 1;
    let offsets = file.buffer(&mut |out| {
        for ((slot, &end), &null) in
            offset_slots(out, values.rows()).iter_mut().zip(values.ends).zip(values.nulls)
        {
            *slot = (u64::from(end) + if null { null_adjustment } else { 0 }).to_le_bytes();
        }
    });
    let bytes = file.copy_buffer(values.bytes);
    let binary =
        message().child(1, no_nulls(flat(64, offsets))).child(2, flat(8, bytes)).int(3, null_adjustment);
    message().child(BINARY, binary)
}

pub fn page(file: &mut FileWriter, shape: Shape, values: View) -> Builder {
    let has_validity = values.has_nulls() && !matches!(shape, Shape::Variable { .. });
    let validity = has_validity.then(|| flat(1, file.copy_buffer(&values.validity())));
    let encoding = match shape {
        Shape::Variable { .. } => return binary(file, values),
        Shape::Bit => flat(1, file.copy_buffer(&pack_bits(&mut values.bytes.iter().map(|&byte| byte != 0)))),
        Shape::Scalar { width } => flat(width * 8, file.copy_buffer(values.bytes)),
        Shape::Vector { width, dimension } => {
            let items = no_nulls(flat(width * 8, file.copy_buffer(values.bytes)));
            message().child(FIXED_SIZE_LIST, message().int(1, dimension as u64).child(2, items))
        }
    };
    match validity {
        Some(validity) => nullable(SOME_NULLS, message().child(1, validity).child(2, encoding)),
        None => no_nulls(encoding),
    }
}

/// With no items the null adjustment is 1, and so is every offset.
pub fn null_lists(file: &mut FileWriter) -> Builder {
    let rows = file.rows;
    let offsets = file.buffer(&mut |out| offset_slots(out, rows).fill(1u64.to_le_bytes()));
    message().child(LIST, message().child(1, no_nulls(flat(64, offsets))).int(2, 1))
}
