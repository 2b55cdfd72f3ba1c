//! Constant pages: one value or none, and the levels that say where it stands.

use super::Fetched;
use super::codec::{Codec, MISTYPED};
use super::levels::{Layers, Levels, MISNESTED};
use super::page::{Buffer, Page};
use super::tables::Tables;
use super::values::Decoder;
use crate::Result;
use crate::lance::format::bytes::{Cursor, corrupt, ensure, slice};
use crate::lance::format::column::Budget;
use crate::lance::format::data_type::Shape;
use crate::lance::format::proto::layout::constant::*;
use crate::lance::format::protobuf::Message;
use std::ops::Range;

/// The page has a buffer for its value, unless that is short or null, then two for its levels, if any.
pub(super) fn value_buffer(page: &Page) -> Option<Buffer> {
    page.buffers.first().copied().filter(|_| page.buffers.len() % 2 == 1)
}

/// A value in a buffer is an Arrow array of one: the number of its buffers, their sizes, and the buffers.
fn stored_value(stored: &[u8], shape: Shape) -> Result<&[u8]> {
    let mut array = Cursor(stored);
    match (array.uint(4)?, shape) {
        (2, Shape::Variable { .. }) => {
            let offsets_size = array.uint(4)?;
            let bytes_size = array.uint(4)?;
            ensure(matches!(offsets_size, 8 | 16), MISTYPED)?;
            let start = array.uint(offsets_size / 2)?;
            let end = array.uint(offsets_size / 2)?;
            slice(array.take(bytes_size)?, start, end.wrapping_sub(start))
        }
        (1, Shape::Bit | Shape::Scalar { .. }) => array.sized(4),
        _ => Err(corrupt(MISTYPED)),
    }
}

/// The codec of one kind of levels, and their number.
fn level_codec(layout: Message, encoding: u64, count: u64, stored: &[u8]) -> Result<(Codec, u64)> {
    match layout.has(encoding) {
        true => Ok((Codec::of_integers(layout.message(encoding)?)?, layout.int(count))),
        false => Ok((Codec::plain_levels(), stored.len() as u64 / 2)),
    }
}

/// Reads the value, and the levels of the whole page: nothing says where in them a row starts.
pub(super) fn tables(
    file: &Fetched,
    page: &Page,
    layout: Message,
    layers: &Layers,
    shape: Shape,
    budget: &mut Budget,
) -> Result<Option<Tables>> {
    let value = value_buffer(page);
    let [repetitions, definitions] = match page.buffers[usize::from(value.is_some())..] {
        [] => Default::default(),
        [repetitions, definitions] => [repetitions, definitions],
        _ => return Err(corrupt("a constant page has too many buffers")),
    };
    budget.clone().spend(page.stored_size(), 1)?;
    let (Some(stored), Some(repetitions), Some(definitions)) =
        (value.unwrap_or_default().get(file)?, repetitions.get(file)?, definitions.get(file)?)
    else {
        return Ok(None);
    };
    let mut constant = match value {
        Some(_) => Some(stored_value(stored, shape)?.to_vec()),
        None => layout.has(INLINE_VALUE).then(|| layout.bytes(INLINE_VALUE).to_vec()),
    };
    if let (Shape::Bit, Some([bits])) = (shape, constant.as_deref_mut()) {
        *bits &= 1;
    }
    let (repetition_codec, repetition_count) =
        level_codec(layout, REPETITIONS, REPETITION_COUNT, repetitions)?;
    let (definition_codec, definition_count) =
        level_codec(layout, DEFINITIONS, DEFINITION_COUNT, definitions)?;
    let count = repetition_count.max(definition_count);
    let repetitions = (!repetitions.is_empty()).then_some((&repetition_codec, repetitions));
    let definitions = (!definitions.is_empty()).then_some((&definition_codec, definitions));
    let levels = Levels::decode(repetitions, definitions, count, layers, budget)?;
    Ok(Some(Tables { constant, levels, ..Tables::default() }))
}

pub(super) fn decode(
    Decoder { values, levels, budget }: &mut Decoder,
    page: &Page,
    layers: &Layers,
    tables: &Tables,
    rows: &[Range<u64>],
) -> Result<()> {
    let picked = tables.levels.pick(layers, 0..page.rows, rows, levels, budget)?;
    ensure(picked.end_row == page.rows, MISNESTED)?;
    let count = picked.values.iter().map(Range::len).sum();
    let Some(constant) = &tables.constant else {
        if levels.definitions.is_empty() {
            levels.definitions = vec![1; budget.spend(count as u64, 1)?];
        }
        return values.holes(count, budget);
    };
    let stride = values.shape.stride();
    ensure(stride == 0 && !page.buffers.is_empty() || constant.len() == stride, MISTYPED)?;
    if stride > 0 || levels.definitions.is_empty() {
        return values.repeat(constant, count, budget);
    }
    for run in levels.definitions.chunk_by(|one, next| one == next).filter(|run| run[0] <= layers.has_value) {
        values.repeat(if run[0] == 0 { constant } else { &[] }, run.len(), budget)?;
    }
    Ok(())
}
