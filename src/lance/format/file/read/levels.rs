//! Repetition and definition levels, and the lists and nulls that they stand for.
//!
//! They count from the inside: repetition 0 continues the innermost list, and definition 0 is a value that is
//! there. A null or empty list has levels, but no value.

use super::codec::{Codec, Form};
use super::unknown;
use crate::Result;
use crate::lance::format::bytes::{corrupt, ensure};
use crate::lance::format::column::{Budget, Column, ROW_OVERHEAD};
use crate::lance::format::proto::layout::layer::*;
use std::ops::Range;

pub(super) const MISNESTED: &str = "a page's levels do not fit its column";

/// What the levels say about one field on the way from a column down to its values.
struct Layer {
    is_list: bool,
    /// How many lists lie inside it.
    lists_inside: u8,
    /// Up to this definition it is neither null nor empty.
    filled: u8,
    /// The definition of an empty list, or zero.
    empty: u8,
    /// Above this definition, a list around it has no item.
    present: u8,
}

/// A page's layers, innermost first.
pub(super) struct Layers {
    layers: Vec<Layer>,
    /// The repetition that starts a row.
    pub lists: u8,
    /// Above this definition there is no value.
    pub has_value: u8,
    pub highest: u8,
}

impl Layers {
    /// `path` says of each field above the values, outermost first, whether it is a list.
    pub(super) fn new(kinds: &[u64], path: &[bool]) -> Result<Self> {
        ensure(kinds.len() == path.len() + 1, MISNESTED)?;
        let mut layers: Vec<Layer> = Vec::new();
        let mut lists = 0;
        let mut highest = 0;
        for (&kind, &is_list) in kinds.iter().zip([false].iter().chain(path.iter().rev())) {
            let (fits, may_be_null, may_be_empty) = match kind {
                VALID_ITEM => (!is_list, false, false),
                NULLABLE_ITEM => (!is_list, true, false),
                VALID_LIST => (is_list, false, false),
                NULLABLE_LIST => (is_list, true, false),
                EMPTY_LIST => (is_list, false, true),
                NULL_AND_EMPTY_LIST => (is_list, true, true),
                _ => return Err(unknown("kind of nesting", kind)),
            };
            ensure(fits, MISNESTED)?;
            let filled = highest;
            highest += u8::from(may_be_null) + u8::from(may_be_empty);
            if is_list {
                layers.iter_mut().for_each(|inner| inner.present = inner.present.min(filled));
            }
            let empty = if may_be_empty { highest } else { 0 };
            layers.push(Layer { is_list, lists_inside: lists, filled, empty, present: u8::MAX });
            lists += u8::from(is_list);
        }
        Ok(Self { has_value: layers[0].present, layers, lists, highest })
    }

    /// Adds the lists and structs of `rows` rows to `outer`, the fields above the values, outermost first.
    /// Gives which values are null, or nothing if there are no levels.
    pub(super) fn unravel(
        &self,
        levels: &Levels,
        rows: usize,
        outer: &mut [Column],
        budget: &mut Budget,
    ) -> Result<Vec<bool>> {
        if levels.definitions.is_empty() {
            budget.spend(rows as u64, outer.len() as u64 * ROW_OVERHEAD)?;
            outer.iter_mut().for_each(|column| _ = column.grow(rows));
            return Ok(Vec::new());
        }
        ensure(levels.definitions.iter().all(|&level| level <= self.highest), MISNESTED)?;
        for (layer, column) in self.layers[1..].iter().rev().zip(outer) {
            let count =
                if layer.is_list { layer.lists(levels, column)? } else { layer.structs(levels, column) };
            budget.spend(count as u64, ROW_OVERHEAD)?;
        }
        Ok(self.layers[0].nulls(levels))
    }
}

impl Layer {
    /// For a layer that is no list.
    fn nulls(&self, Levels { repetitions, definitions }: &Levels) -> Vec<bool> {
        let mut nulls = vec![false; definitions.len()];
        let mut count = 0;
        for (entry, &definition) in definitions.iter().enumerate() {
            nulls[count] = definition > self.filled;
            let starts = self.lists_inside == 0 || repetitions[entry] >= self.lists_inside;
            count += usize::from(starts && definition <= self.present);
        }
        nulls.truncate(count);
        nulls
    }

    fn structs(&self, levels: &Levels, out: &mut Column) -> usize {
        let nulls = self.nulls(levels);
        out.grow(nulls.len()).1.copy_from_slice(&nulls);
        nulls.len()
    }

    fn lists(&self, levels: &Levels, out: &mut Column) -> Result<usize> {
        let first = out.ends.len();
        let mut items = out.ends.last().copied().unwrap_or(0);
        let mut is_open = false;
        for (&repetition, &definition) in levels.repetitions.iter().zip(&levels.definitions) {
            if repetition > self.lists_inside {
                is_open = definition <= self.filled;
                if definition <= self.present {
                    out.ends.push(items);
                    out.nulls.push(!is_open && definition != self.empty);
                }
            } else if !is_open || definition > self.filled {
                return Err(corrupt(MISNESTED));
            }
            if let (true, Some(end)) = (is_open && repetition >= self.lists_inside, out.ends.last_mut()) {
                items += 1;
                *end = items;
            }
        }
        Ok(out.ends.len() - first)
    }
}

/// One entry for each value, and one for each list that has none.
#[derive(Default)]
pub(super) struct Levels {
    /// Empty if there are no lists.
    pub repetitions: Vec<u8>,
    /// Empty if there are neither lists nor nulls.
    pub definitions: Vec<u8>,
}

/// A page's or a chunk's levels of one kind, as they are stored.
pub(super) type Stored<'a> = Option<(&'a Codec, &'a [u8])>;

/// How many levels there are, if their runs tell.
pub(super) fn run_total(stored: Stored) -> Result<Option<u64>> {
    let Some((codec, bytes)) = stored.filter(|(codec, _)| codec.form == Form::Runs) else { return Ok(None) };
    Ok(Some(codec.split(bytes)?[1].iter().map(|&length| u64::from(length)).sum()))
}

fn decode(stored: Stored, count: u64, budget: &mut Budget) -> Result<Vec<u8>> {
    let Some((codec, bytes)) = stored else { return Ok(Vec::new()) };
    ensure(codec.width == 2, MISNESTED)?;
    let decoded = codec.chunk(codec.split(bytes)?, count, &mut budget.clone())?;
    let mut levels = vec![0; budget.spend(count, 1)?];
    for (level, &[low, high]) in levels.iter_mut().zip(decoded.bytes.as_chunks().0) {
        *level = if high == 0 { low } else { u8::MAX };
    }
    Ok(levels)
}

/// What [`Levels::pick`] found.
pub(super) struct Picked {
    /// The values of the wanted rows.
    pub values: Vec<Range<usize>>,
    /// How many values there are, wanted or not.
    pub value_count: u64,
    /// The row after the last one that has an entry.
    pub end_row: u64,
}

impl Levels {
    pub(super) fn decode(
        repetitions: Stored,
        definitions: Stored,
        count: u64,
        layers: &Layers,
        budget: &mut Budget,
    ) -> Result<Self> {
        ensure(repetitions.is_some() == (layers.lists > 0), MISNESTED)?;
        let repetitions = decode(repetitions, count, budget)?;
        let mut definitions = decode(definitions, count, budget)?;
        if definitions.is_empty() {
            definitions = vec![0; budget.spend(repetitions.len() as u64, 1)?];
        }
        Ok(Self { repetitions, definitions })
    }

    pub(super) fn bytes(&self) -> usize {
        self.repetitions.len() + self.definitions.len()
    }

    /// Copies the entries of the `wanted` rows to `out`. `rows` are those that start here, after what is left of
    /// the one before.
    pub(super) fn pick(
        &self,
        layers: &Layers,
        rows: Range<u64>,
        wanted: &[Range<u64>],
        out: &mut Self,
        budget: &mut Budget,
    ) -> Result<Picked> {
        let before = out.bytes();
        let picked = match layers.lists {
            0 => self.pick_values(rows, wanted, out)?,
            _ => self.pick_lists(layers, rows.start, wanted, out)?,
        };
        budget.spend((out.bytes() - before) as u64, 1)?;
        Ok(picked)
    }

    fn pick_values(&self, rows: Range<u64>, wanted: &[Range<u64>], out: &mut Self) -> Result<Picked> {
        let value_count = rows.end - rows.start;
        ensure(value_count <= u32::MAX.into(), MISNESTED)?;
        ensure(self.definitions.is_empty() || self.definitions.len() as u64 == value_count, MISNESTED)?;
        let mut values = Vec::new();
        let first = wanted.partition_point(|range| range.end <= rows.start);
        for range in wanted[first..].iter().take_while(|range| range.start < rows.end) {
            let start = range.start.saturating_sub(rows.start);
            let end = range.end.min(rows.end) - rows.start;
            let picked = start as usize..end as usize;
            out.definitions.extend_from_slice(self.definitions.get(picked.clone()).unwrap_or_default());
            values.push(picked);
        }
        Ok(Picked { values, value_count, end_row: rows.end })
    }

    fn pick_lists(
        &self,
        layers: &Layers,
        first: u64,
        wanted: &[Range<u64>],
        out: &mut Self,
    ) -> Result<Picked> {
        let mut wanted = &wanted[wanted.partition_point(|range| range.end < first)..];
        let mut values: Vec<Range<usize>> = Vec::new();
        let mut next_row = first;
        let mut value = 0;
        let mut start = 0;
        while start < self.repetitions.len() {
            ensure(self.repetitions[start] <= layers.lists, MISNESTED)?;
            next_row += u64::from(self.repetitions[start] == layers.lists);
            let row = next_row.checked_sub(1).ok_or_else(|| corrupt(MISNESTED))?;
            let first_value = value;
            let mut end = start;
            while end == start || self.repetitions.get(end).is_some_and(|&level| level < layers.lists) {
                value += usize::from(self.definitions[end] <= layers.has_value);
                end += 1;
            }
            while wanted.first().is_some_and(|range| range.end <= row) {
                wanted = &wanted[1..];
            }
            if wanted.first().is_some_and(|range| range.start <= row) {
                out.repetitions.extend_from_slice(&self.repetitions[start..end]);
                out.definitions.extend_from_slice(&self.definitions[start..end]);
                match values.last_mut() {
                    Some(last) if last.end == first_value => last.end = value,
                    _ if first_value < value => values.push(first_value..value),
                    _ => {}
                }
            }
            start = end;
        }
        Ok(Picked { values, value_count: value as u64, end_row: next_row })
    }
}
