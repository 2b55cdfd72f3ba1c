//! Repetition and definition levels, which tell the lists and nulls around a field's values.
//!
//! Unlike Parquet's, they count from the inside: repetition 0 continues the innermost list, and definition 0 is a
//! value that is there.

use crate::lance::format::array::{Array, Kind};
use crate::lance::format::proto::layout::{NULL_AND_EMPTY_LIST, NULLABLE_ITEM, VALID_ITEM};
use std::ops::Range;

#[derive(Clone, Copy)]
pub(super) struct LevelPair {
    /// How many lists start here.
    pub repetition: u8,
    pub definition: u8,
}

#[derive(Default)]
pub(super) struct Levels {
    /// One for each value, and one for each list that has none.
    pub entries: Vec<LevelPair>,
    /// What each level may hold, innermost first.
    pub layers: Vec<u64>,
    pub lists: u8,
    pub max_definition: u8,
    /// An entry with a higher definition stands for no value.
    pub max_visible: u8,
}

/// The rows of one page.
pub(super) struct Part<'a> {
    pub rows: Range<usize>,
    pub entries: &'a [LevelPair],
    pub values: Range<usize>,
}

/// An array on the way down to a field.
struct Level<'a> {
    array: &'a Array,
    /// The definition of its nulls. That of an empty list is the next.
    null: u8,
    lists_below: u8,
}

impl Levels {
    /// `path` leads from a column down to a field without children.
    pub(super) fn of(path: &[&Array]) -> Self {
        let mut levels = Self::default();
        let mut way = Vec::new();
        for &array in path.iter().rev() {
            way.insert(0, Level { array, null: levels.max_definition + 1, lists_below: levels.lists });
            let (layer, definitions) = match array.kind {
                // Lance miscounts the structs around a list that is declared to be neither null nor empty.
                Kind::List { .. } | Kind::Map => (NULL_AND_EMPTY_LIST, 2),
                _ if array.nullable && array.view().has_nulls() => (NULLABLE_ITEM, 1),
                _ => (VALID_ITEM, 0),
            };
            levels.layers.push(layer);
            levels.max_definition += definitions;
            levels.lists += u8::from(layer == NULL_AND_EMPTY_LIST);
            levels.max_visible += if levels.lists == 0 { definitions } else { 0 };
        }
        for row in 0..path.first().map_or(0, |column| column.len()) {
            levels.add(&way, row, levels.lists);
        }
        levels
    }

    /// Whole rows, with a new part after each `most_gaps` entries that stand for no value. A run of
    /// nothing else stays in one.
    pub(super) fn parts(&self, most_gaps: usize) -> Vec<Part<'_>> {
        let mut parts = Vec::new();
        let mut start = 0;
        let mut rows = 0..0;
        let mut values = 0..0;
        for (index, entry) in self.entries.iter().enumerate() {
            let is_value = entry.definition <= self.max_visible;
            let is_full = index - start - values.len() >= most_gaps && (is_value || !values.is_empty());
            if entry.repetition == self.lists && is_full {
                let next = (index, rows.end..rows.end, values.end..values.end);
                parts.push(Part { rows, entries: &self.entries[start..index], values });
                (start, rows, values) = next;
            }
            rows.end += usize::from(entry.repetition == self.lists);
            values.end += usize::from(is_value);
        }
        parts.push(Part { rows, entries: &self.entries[start..], values });
        parts
    }

    /// How many of `entries` it takes to hold so many values.
    pub(super) fn entries_of(&self, entries: &[LevelPair], values: usize) -> usize {
        let mut ends = (1..).zip(entries).filter(|(_, entry)| entry.definition <= self.max_visible);
        ends.nth(values - 1).map_or(entries.len(), |(end, _)| end)
    }

    /// The rows that end in a chunk, and the entries of one that goes on in `rest`.
    pub(super) fn ending_rows(&self, chunk: &[LevelPair], rest: &[LevelPair]) -> [usize; 2] {
        let starts_row = |entry: &LevelPair| entry.repetition == self.lists;
        let ended = chunk.iter().skip(1).filter(|entry| starts_row(entry)).count();
        match rest.first().is_none_or(starts_row) {
            true => [ended + 1, 0],
            false => [ended, chunk.len() - chunk.iter().rposition(starts_row).unwrap_or(0)],
        }
    }

    fn add(&mut self, way: &[Level], position: usize, repetition: u8) {
        let Some((&Level { array, null, lists_below }, below)) = way.split_first() else {
            return self.entries.push(LevelPair { repetition, definition: 0 });
        };
        if array.values.nulls[position] {
            return self.entries.push(LevelPair { repetition, definition: null });
        }
        if !array.kind.has_items() {
            return self.add(below, position, repetition);
        }
        let start = array.view().start(position);
        let end = array.view().start(position + 1);
        if start == end {
            self.entries.push(LevelPair { repetition, definition: null + 1 });
        }
        for item in start..end {
            self.add(below, item, if item == start { repetition } else { lists_below });
        }
    }
}
