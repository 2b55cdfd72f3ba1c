//! Format 2.1 and 2.2 pages: mini-blocks for narrow values, full-zip for wide ones.

use super::FileWriter;
use crate::lance::format::FileFormat;
use crate::lance::format::bytes::{pack_bits, pad, put};
use crate::lance::format::column::View;
use crate::lance::format::data_type::Shape;
use crate::lance::format::file::codec::{FIXED_SIZE_LIST, FLAT, VARIABLE};
use crate::lance::format::file::layout::*;
use crate::lance::format::protobuf::{Builder, message};
use std::ops::Range;

/// Lance's own boundary between the two layouts.
const NARROW: usize = 256;
/// With these, a chunk's values, offsets and levels stay well inside format 2.1's 32 KiB.
const CHUNK_ROWS: usize = 1024;
const CHUNK_BYTES: usize = 8192;

fn flat(bits: usize) -> Builder {
    message().child(FLAT, message().int(1, bits as u64))
}

fn value_encoding(shape: Shape) -> Builder {
    match shape {
        Shape::Bit => flat(1),
        Shape::Scalar { width } => flat(width * 8),
        Shape::Variable { offset_width } => {
            message().child(VARIABLE, message().child(1, flat(offset_width * 8)))
        }
        Shape::Vector { width, dimension } => {
            message().child(FIXED_SIZE_LIST, message().int(1, dimension as u64).child(2, flat(width * 8)))
        }
    }
}

pub fn page(file: &mut FileWriter, shape: Shape, values: View) -> Builder {
    let nullable = values.has_nulls();
    let layers = [if nullable { NULLABLE_ITEM } else { VALID_ITEM }];
    if (0..values.rows()).all(|row| values.value(row).len() < NARROW) {
        message().child(MINI_BLOCK, mini_block(file, shape, values, nullable).ints(6, &layers))
    } else {
        message().child(FULL_ZIP, full_zip(file, shape, values, nullable).ints(8, &layers))
    }
}

/// The rows of the chunk that starts at `first`: a power of two, unless they are the last.
fn chunk_rows(values: View, first: usize) -> Range<usize> {
    let mut count = CHUNK_ROWS;
    loop {
        let end = values.rows().min(first + count);
        if values.start(end) - values.start(first) <= CHUNK_BYTES {
            return first..end;
        }
        count /= 2;
    }
}

fn chunk_values(shape: Shape, values: View, rows: Range<usize>) -> Vec<u8> {
    let start = values.start(rows.start);
    let bytes = &values.bytes[start..values.start(rows.end)];
    match shape {
        Shape::Bit => pack_bits(&mut bytes.iter().map(|&byte| byte != 0)),
        Shape::Scalar { .. } | Shape::Vector { .. } => bytes.to_vec(),
        Shape::Variable { offset_width } => {
            let (mut out, offsets_size) = (Vec::new(), (rows.len() + 1) * offset_width);
            for row in rows.start..rows.end + 1 {
                put(&mut out, offsets_size + values.start(row) - start, offset_width);
            }
            out.extend_from_slice(bytes);
            pad(&mut out, offset_width);
            out
        }
    }
}

fn mini_block(file: &mut FileWriter, shape: Shape, values: View, nullable: bool) -> Builder {
    let large_chunks = file.format == FileFormat::V2_2;
    let word = if large_chunks { 4 } else { 2 };
    let (mut words, mut chunks, mut first) = (Vec::new(), Vec::new(), 0);
    while first < values.rows() {
        let (rows, start) = (chunk_rows(values, first), chunks.len());
        let encoded = chunk_values(shape, values, rows.clone());
        let levels = if nullable { &values.nulls[rows.clone()] } else { &[] };
        put(&mut chunks, levels.len(), 2);
        if nullable {
            put(&mut chunks, levels.len() * 2, 2);
        }
        put(&mut chunks, encoded.len(), word);
        pad(&mut chunks, 8);
        levels.iter().for_each(|&null| put(&mut chunks, null.into(), 2));
        pad(&mut chunks, 8);
        chunks.extend_from_slice(&encoded);
        pad(&mut chunks, 8);
        let log_rows = if rows.end == values.rows() { 0 } else { rows.len().ilog2() as usize };
        put(&mut words, ((chunks.len() - start) / 8 - 1) << 4 | log_rows, word);
        first = rows.end;
    }
    file.copy_buffer(&words);
    file.copy_buffer(&chunks);
    let layout = if nullable { message().child(2, flat(16)) } else { message() };
    layout.child(3, value_encoding(shape)).int(7, 1).int(9, values.rows() as u64).int(10, large_chunks.into())
}

fn full_zip(file: &mut FileWriter, shape: Shape, values: View, nullable: bool) -> Builder {
    /// Variable-width rows are found through a second buffer, of their positions.
    const POSITION_WIDTH: usize = 4;
    let length_width = match shape {
        Shape::Variable { offset_width } => Some(offset_width),
        _ => None,
    };
    let mut positions = vec![0; POSITION_WIDTH];
    file.buffer(&mut |out| {
        let start = out.len();
        for (row, &null) in values.nulls.iter().enumerate() {
            if nullable {
                out.push(null.into());
            }
            if let (Some(width), false) = (length_width, null) {
                put(out, values.value(row).len(), width);
            }
            out.extend_from_slice(values.value(row));
            put(&mut positions, out.len() - start, POSITION_WIDTH);
        }
    });
    let layout = match length_width {
        Some(width) => {
            file.copy_buffer(&positions);
            message().int(4, width as u64 * 8)
        }
        None => message().int(3, shape.stride() as u64 * 8),
    };
    let rows = values.rows() as u64;
    layout.int(2, nullable.into()).int(5, rows).int(6, rows).child(7, value_encoding(shape))
}
