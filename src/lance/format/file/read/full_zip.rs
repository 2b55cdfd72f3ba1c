//! Full-zip pages: wide values one after the other, each behind a word that holds its levels.

use super::Fetched;
use super::codec::{Codec, Form, MISTYPED};
use super::levels::{Layers, MISNESTED};
use super::page::{Buffer, PageRows};
use super::values::{Decoder, Values, all_set};
use crate::Result;
use crate::lance::format::bytes::{Cursor, ensure, uint};
use crate::lance::format::column::Budget;
use crate::lance::format::data_type::Shape;
use crate::lance::format::fsst::Symbols;
use crate::lance::format::proto::layout::full_zip::*;
use crate::lance::format::protobuf::Message;
use std::ops::Range;

const MISCOUNTED: &str = "a page's values do not add up to its rows";

/// The width of the word before each value.
fn level_width(layout: Message) -> Result<u64> {
    let bits = layout.int(REPETITION_BITS).saturating_add(layout.int(DEFINITION_BITS));
    ensure(bits <= 16, MISNESTED)?;
    Ok(bits.div_ceil(8))
}

/// Where each range of rows lies.
pub(super) fn places(
    file: &Fetched,
    PageRows { page, rows }: &PageRows,
    layout: Message,
) -> Result<Option<Vec<Buffer>>> {
    let stored = page.buffer(0)?;
    let mut places = Vec::new();
    if layout.int(REPETITION_BITS) == 0 && !layout.has(LENGTH_BITS) {
        let size = level_width(layout)? + layout.int(VALUE_BITS) / 8;
        ensure(page.rows.checked_mul(size) == Some(stored.size), MISCOUNTED)?;
        for range in rows {
            places.push(stored.part(range.start * size, (range.end - range.start) * size)?);
        }
        return Ok(Some(places));
    }
    // A second buffer has the position of each row, and of the end.
    let position = |row: u64| {
        if row == 0 || row == page.rows {
            return Ok(Some(if row == 0 { 0 } else { stored.size }));
        }
        let index = page.buffer(1)?;
        let width = index.size / page.rows.saturating_add(1);
        ensure(matches!(width, 1 | 2 | 4 | 8), MISCOUNTED)?;
        index.part(row * width, width)?.get(file).map(|bytes| bytes.map(uint))
    };
    for range in rows {
        if let (Some(start), Some(end)) = (position(range.start)?, position(range.end)?) {
            places.push(stored.part(start, end.wrapping_sub(start))?);
        }
    }
    Ok((places.len() == rows.len()).then_some(places))
}

/// How one page zips its levels and values together.
struct Zip {
    codec: Codec,
    level_width: u64,
    definition_bits: u64,
    /// The bytes that a value takes in the page or, if their number varies, that its length takes.
    width: u64,
}

impl Zip {
    fn new(layout: Message, layers: &Layers, shape: Shape) -> Result<Self> {
        let codec = Codec::of_values(layout.message(VALUES)?, shape)?;
        let width = match codec.form {
            Form::Vectors { dimension, has_validity, has_items } => {
                (usize::from(has_validity) * dimension.div_ceil(8) + usize::from(has_items) * codec.width)
                    as u64
            }
            Form::Variable => layout.int(LENGTH_BITS) / 8,
            _ => codec.width as u64,
        };
        let is_known = match codec.form {
            Form::Variable => matches!(width, 4 | 8),
            Form::Flat | Form::Vectors { .. } => {
                layout.int(VALUE_BITS) == width * 8 && !layout.has(LENGTH_BITS) && !codec.is_wrapped()
            }
            _ => false,
        };
        ensure(is_known, MISTYPED)?;
        ensure((layout.int(REPETITION_BITS) > 0) == (layers.lists > 0), MISNESTED)?;
        Ok(Self {
            codec,
            level_width: level_width(layout)?,
            definition_bits: layout.int(DEFINITION_BITS),
            width,
        })
    }

    /// Whether the page holds nothing but values as they lie in memory.
    fn is_plain(&self) -> bool {
        let is_flat = matches!(
            self.codec.form,
            Form::Flat | Form::Vectors { has_validity: false, has_items: true, .. }
        );
        is_flat && self.level_width == 0
    }

    /// Adds the rows that `stored` holds, which must be `count`.
    fn rows(&self, decoder: &mut Decoder, layers: &Layers, mut stored: Cursor, count: u64) -> Result<()> {
        let Decoder { values, levels, budget } = decoder;
        let mut started = 0;
        // A vector whose items are all null can take no bytes at all.
        while !stored.0.is_empty() || started < count {
            let word = stored.uint(self.level_width)?;
            let repetition = (word >> self.definition_bits).min(u8::MAX.into()) as u8;
            let definition = (word & ((1 << self.definition_bits) - 1)).min(u8::MAX.into()) as u8;
            started += u64::from(repetition == layers.lists);
            ensure(repetition <= layers.lists && (1..=count).contains(&started), MISCOUNTED)?;
            if self.level_width > 0 {
                budget.spend(2, 1)?;
                levels.definitions.push(definition);
                if layers.lists > 0 {
                    levels.repetitions.push(repetition);
                }
            }
            match self.codec.form {
                _ if definition > layers.has_value => {}
                Form::Variable if definition > 0 => values.push(&[], budget)?,
                Form::Variable => {
                    let value = self.codec.unwrap(stored.sized(self.width)?, &mut budget.clone())?;
                    values.push(&value, budget)?;
                }
                _ => self.push_fixed(stored.take(self.width)?, values, budget)?,
            }
        }
        Ok(())
    }

    fn push_fixed(&self, stored: &[u8], values: &mut Values, budget: &mut Budget) -> Result<()> {
        match self.codec.form {
            Form::Vectors { has_items: false, .. } => values.holes(1, budget),
            Form::Vectors { dimension, has_validity: true, .. } => {
                match stored.split_at(dimension.div_ceil(8)) {
                    (validity, items) if all_set(validity, 0..dimension)? => values.push(items, budget),
                    _ => values.holes(1, budget),
                }
            }
            _ => values.push(stored, budget),
        }
    }
}

/// Takes the fetched buffer as the values, if that is all it holds.
pub(super) fn adopt(
    decoder: &mut Decoder,
    file: &mut Fetched,
    layout: Message,
    layers: &Layers,
    place: Buffer,
) -> Result<bool> {
    let is_plain = Zip::new(layout, layers, decoder.values.shape)?.is_plain();
    let Some(bytes) = is_plain.then(|| file.remove(place.start, place.size)).flatten() else {
        return Ok(false);
    };
    decoder.values.adopt(bytes, decoder.budget).map(|()| true)
}

/// Adds the rows, a range from each place. If it returns symbols, their bytes are still FSST codes.
pub(super) fn decode(
    decoder: &mut Decoder,
    file: &Fetched,
    layout: Message,
    layers: &Layers,
    places: &[Buffer],
    rows: &[Range<u64>],
) -> Result<Option<Box<Symbols>>> {
    let zip = Zip::new(layout, layers, decoder.values.shape)?;
    for (place, range) in places.iter().zip(rows) {
        let stored = place.fetched(file)?;
        match zip.is_plain() {
            true => decoder.values.extend(stored, decoder.budget)?,
            false => zip.rows(decoder, layers, Cursor(stored), range.end - range.start)?,
        }
    }
    Ok(zip.codec.symbols)
}
