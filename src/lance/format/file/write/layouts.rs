//! Format 2.1 and 2.2 pages: mini-blocks for narrow values, full-zip for wide ones.

use super::levels::{LevelPair, Levels, Part};
use super::{FileWriter, runs};
use crate::lance::format::bytes::{pack_bits, pad, put};
use crate::lance::format::column::View;
use crate::lance::format::data_type::Shape;
use crate::lance::format::dictionary::{Nulls, number};
use crate::lance::format::proto::codec::{FIXED_SIZE_LIST, FLAT, VARIABLE, fixed_size_list, flat, variable};
use crate::lance::format::proto::layout::*;
use crate::lance::format::protobuf::{Builder, message};
use crate::lance::format::{DataType, FileFormat};
use std::ops::Range;

/// Lance's own boundary between the two layouts.
const NARROW: usize = 256;
/// With these, a chunk's values, offsets and levels stay well inside format 2.1's 32 KiB.
const CHUNK_ROWS: usize = 1024;
const CHUNK_BYTES: usize = 8192;
/// The null and empty lists that a chunk has room for beside its values.
const CHUNK_GAPS: usize = 2048;

fn flat(bits: usize) -> Builder {
    message().child(FLAT, message().int(flat::BITS, bits as u64))
}

fn value_encoding(shape: Shape) -> Builder {
    match shape {
        Shape::Bit => flat(1),
        Shape::Scalar { width } => flat(width * 8),
        Shape::Variable { offset_width } => {
            message().child(VARIABLE, message().child(variable::OFFSETS, flat(offset_width * 8)))
        }
        Shape::Vector { width, dimension } => {
            let list = message()
                .int(fixed_size_list::DIMENSION, dimension as u64)
                .child(fixed_size_list::VALUES, flat(width * 8));
            message().child(FIXED_SIZE_LIST, list)
        }
    }
}

pub(super) fn pages(file: &mut FileWriter, shape: Shape, values: View, levels: &Levels) {
    let is_narrow = shape.stride() < NARROW && (0..values.rows()).all(|row| values.value(row).len() < NARROW);
    let parts = match levels.lists {
        0 => (runs::pages(values.nulls, shape.stride()).into_iter())
            .map(|(rows, is_null)| Part {
                entries: &levels.entries[rows.clone()],
                values: if is_null { 0..0 } else { rows.clone() },
                rows,
            })
            .collect(),
        _ => levels.parts(if is_narrow { CHUNK_GAPS / 2 } else { usize::MAX }),
    };
    for part in parts {
        let (case, layout) = match part.entries.len() - part.values.len() {
            _ if part.values.is_empty() => (CONSTANT, only_gaps(file, levels, part.entries)),
            ..=CHUNK_GAPS if is_narrow => (MINI_BLOCK, mini_block(file, shape, values, levels, &part, None)),
            _ => (FULL_ZIP, full_zip(file, shape, values, levels, &part)),
        };
        file.end_page(message().child(case, layout), part.rows);
    }
}

/// Lance reads a dictionary column only from mini-blocks, which have room for only so many gaps.
pub(super) fn fits_mini_blocks(levels: &Levels) -> bool {
    let fits = |part: &Part| part.values.is_empty() || part.entries.len() - part.values.len() <= CHUNK_GAPS;
    levels.parts(CHUNK_GAPS / 2).iter().all(fits)
}

pub(super) fn dictionary_pages(
    file: &mut FileWriter,
    key: &DataType,
    shape: Shape,
    values: View,
    levels: &Levels,
) {
    for part in levels.parts(CHUNK_GAPS / 2) {
        if part.values.is_empty() {
            let layout = only_gaps(file, levels, part.entries);
            file.end_page(message().child(CONSTANT, layout), part.rows);
            continue;
        }
        let mut numbered = number(values, part.values.clone(), key, Nulls::InKeys);
        if numbered.values.nulls.is_empty() {
            // Lance checks the keys of nulls too.
            numbered.values.repeat(Some(&vec![0; shape.stride()]), 1);
        }
        let dictionary = dictionary_buffer(shape, numbered.values.view());
        let part = Part { values: 0..part.values.len(), ..part };
        let keys = Shape::Scalar { width: numbered.key_width };
        let layout = mini_block(file, keys, numbered.keys.view(), levels, &part, Some(&dictionary))
            .child(mini_block::DICTIONARY, value_encoding(shape))
            .int(mini_block::DICTIONARY_SIZE, numbered.values.nulls.len() as u64);
        file.end_page(message().child(MINI_BLOCK, layout), part.rows);
    }
}

/// Values of varying size follow the width of their offsets, the position of their bytes, and the offsets.
fn dictionary_buffer(shape: Shape, values: View) -> Vec<u8> {
    let Shape::Variable { offset_width } = shape else {
        return chunk_values(shape, values, 0..values.rows());
    };
    let mut out = Vec::new();
    put(&mut out, offset_width * 8, offset_width);
    put(&mut out, (values.rows() + 3) * offset_width, offset_width);
    (0..values.rows() + 1).for_each(|row| put(&mut out, values.start(row), offset_width));
    out.extend_from_slice(values.bytes);
    out
}

/// The page of a struct without fields, which Lance stores like a column of nulls.
pub(super) fn no_values() -> Builder {
    message().child(CONSTANT, message().ints(constant::LAYERS, &[NULLABLE_ITEM]))
}

/// The page of a field whose type is null. Only the lists and structs around it need levels.
pub(super) fn nulls(file: &mut FileWriter, levels: &Levels) {
    let rows = 0..file.rows;
    let layout = only_gaps(file, levels, &levels.entries);
    file.end_page(message().child(CONSTANT, layout), rows);
}

fn only_gaps(file: &mut FileWriter, levels: &Levels, entries: &[LevelPair]) -> Builder {
    if levels.layers == [NULLABLE_ITEM] {
        return message().ints(constant::LAYERS, &levels.layers);
    }
    let repeated = if levels.lists > 0 { entries } else { &[] };
    file.buffer(&mut |out| repeated.iter().for_each(|entry| put(out, entry.repetition.into(), 2)));
    file.buffer(&mut |out| entries.iter().for_each(|entry| put(out, entry.definition.into(), 2)));
    message().ints(constant::LAYERS, &levels.layers)
}

/// The rows of the chunk that starts at `first`: a power of two, unless they are the last.
fn chunk_rows(values: View, stride: usize, first: usize, last_end: usize) -> Range<usize> {
    let mut count = CHUNK_ROWS;
    loop {
        let end = last_end.min(first + count);
        if (values.start(end) - values.start(first)).max((end - first) * stride) <= CHUNK_BYTES {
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
        Shape::Scalar { .. } | Shape::Vector { .. } => {
            let mut out = Vec::new();
            values.pad_into(&mut out, rows, shape.stride());
            out
        }
        Shape::Variable { offset_width } => {
            let mut out = Vec::new();
            let offsets_size = (rows.len() + 1) * offset_width;
            for row in rows.start..rows.end + 1 {
                put(&mut out, offsets_size + values.start(row) - start, offset_width);
            }
            out.extend_from_slice(bytes);
            pad(&mut out, offset_width);
            out
        }
    }
}

fn mini_block(
    file: &mut FileWriter,
    shape: Shape,
    values: View,
    levels: &Levels,
    part: &Part,
    dictionary: Option<&[u8]>,
) -> Builder {
    let large_chunks = file.format == FileFormat::V2_2;
    let word = if large_chunks { 4 } else { 2 };
    type Level = fn(&LevelPair) -> u8;
    let kinds: [(bool, Level); 2] =
        [(levels.lists > 0, |entry| entry.repetition), (levels.max_definition > 0, |entry| entry.definition)];
    let stored = || kinds.iter().filter(|(is_stored, _)| *is_stored).map(|(_, level)| level);
    let mut words = Vec::new();
    let mut chunks = Vec::new();
    let mut row_index = Vec::new();
    let mut first = part.values.start;
    let mut rest = part.entries;
    while first < part.values.end {
        let rows = chunk_rows(values, shape.stride(), first, part.values.end);
        let start = chunks.len();
        let is_last = rows.end == part.values.end;
        let entries;
        (entries, rest) =
            rest.split_at(if is_last { rest.len() } else { levels.entries_of(rest, rows.len()) });
        let encoded = chunk_values(shape, values, rows.clone());
        put(&mut chunks, if levels.max_definition > 0 { entries.len() } else { 0 }, 2);
        stored().for_each(|_| put(&mut chunks, entries.len() * 2, 2));
        put(&mut chunks, encoded.len(), word);
        for level in stored() {
            pad(&mut chunks, 8);
            entries.iter().for_each(|entry| put(&mut chunks, level(entry).into(), 2));
        }
        pad(&mut chunks, 8);
        chunks.extend_from_slice(&encoded);
        pad(&mut chunks, 8);
        let log_rows = if is_last { 0 } else { rows.len().ilog2() as usize };
        put(&mut words, ((chunks.len() - start) / 8 - 1) << 4 | log_rows, word);
        if levels.lists > 0 {
            levels.ending_rows(entries, rest).into_iter().for_each(|count| put(&mut row_index, count, 8));
        }
        first = rows.end;
    }
    file.copy_buffer(&words);
    file.copy_buffer(&chunks);
    if let Some(dictionary) = dictionary {
        file.copy_buffer(dictionary);
    }
    let mut layout = if levels.max_definition > 0 {
        message().child(mini_block::DEFINITIONS, flat(16))
    } else {
        message()
    };
    if levels.lists > 0 {
        file.copy_buffer(&row_index);
        layout = layout.child(mini_block::REPETITIONS, flat(16)).int(mini_block::ROW_INDEX_DEPTH, 1);
    }
    layout
        .child(mini_block::VALUES, value_encoding(shape))
        .int(mini_block::BUFFER_COUNT, 1)
        .int(mini_block::VALUE_COUNT, part.values.len() as u64)
        .int(mini_block::HAS_LARGE_CHUNKS, large_chunks.into())
        .ints(mini_block::LAYERS, &levels.layers)
}

fn full_zip(file: &mut FileWriter, shape: Shape, values: View, levels: &Levels, part: &Part) -> Builder {
    /// Rows of differing size are found through a second buffer, of their positions.
    const POSITION_WIDTH: usize = 4;
    let (shape, length_width) = match shape {
        Shape::Variable { offset_width } => (shape, Some(offset_width)),
        Shape::Bit => (Shape::Scalar { width: 1 }, None),
        _ => (shape, None),
    };
    let [repetition_bits, definition_bits] =
        [levels.lists, levels.max_definition].map(|most| u8::BITS - most.leading_zeros());
    let word = (repetition_bits + definition_bits).div_ceil(8) as usize;
    let mut positions = Vec::new();
    file.buffer(&mut |out| {
        let start = out.len();
        let mut next = part.values.start;
        for &LevelPair { repetition, definition } in part.entries {
            if repetition == levels.lists {
                put(&mut positions, out.len() - start, POSITION_WIDTH);
            }
            put(out, usize::from(repetition) << definition_bits | usize::from(definition), word);
            if definition <= levels.max_visible {
                if let (Some(width), 0) = (length_width, definition) {
                    put(out, values.value(next).len(), width);
                }
                match length_width {
                    Some(_) => out.extend_from_slice(values.value(next)),
                    None => values.pad_into(out, next..next + 1, shape.stride()),
                }
                next += 1;
            }
        }
        put(&mut positions, out.len() - start, POSITION_WIDTH);
    });
    if length_width.is_some() || levels.lists > 0 {
        file.copy_buffer(&positions);
    }
    let layout = match length_width {
        Some(width) => message().int(full_zip::LENGTH_BITS, width as u64 * 8),
        None => message().int(full_zip::VALUE_BITS, shape.stride() as u64 * 8),
    };
    layout
        .int(full_zip::REPETITION_BITS, repetition_bits.into())
        .int(full_zip::DEFINITION_BITS, definition_bits.into())
        .int(full_zip::LEVEL_COUNT, part.entries.len() as u64)
        .int(full_zip::VALUE_COUNT, part.values.len() as u64)
        .child(full_zip::VALUES, value_encoding(shape))
        .ints(full_zip::LAYERS, &levels.layers)
}
