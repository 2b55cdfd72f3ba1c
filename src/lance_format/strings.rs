//! A column of nullable strings in one buffer.

use super::bytes::{corrupt, ensure};
use super::column::Column;
use crate::Result;
use std::ops::Range;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Strings {
    text: String,
    /// Where each row ends in `text`. A null is empty.
    ends: Vec<u32>,
    nulls: Vec<bool>,
}

impl Strings {
    pub(super) fn from_column(column: Column) -> Result<Self> {
        let text = String::from_utf8(column.bytes).map_err(|_| corrupt("a string is not UTF-8"))?;
        for &end in &column.ends {
            ensure(text.is_char_boundary(end as usize), "a string is not UTF-8")?;
        }
        Ok(Self { text, ends: column.ends, nulls: column.nulls })
    }

    pub(super) fn view(&self) -> super::column::View<'_> {
        super::column::View { bytes: self.text.as_bytes(), ends: &self.ends, nulls: &self.nulls }
    }

    /// Every row's text, back to back.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    #[inline(always)]
    fn start(&self, row: usize) -> usize {
        self.ends.get(row.wrapping_sub(1)).map_or(0, |&end| end as usize)
    }

    /// `None` for a null, and past the end.
    #[inline(always)]
    pub fn get(&self, row: usize) -> Option<&str> {
        if *self.nulls.get(row)? {
            return None;
        }
        self.text.get(self.start(row)..*self.ends.get(row)? as usize)
    }

    pub fn iter(&self) -> impl Iterator<Item = Option<&str>> {
        (0..self.len()).map(|row| self.get(row))
    }

    pub fn push(&mut self, value: Option<&str>) {
        self.text.push_str(value.unwrap_or_default());
        self.ends.push(self.text.len() as u32);
        self.nulls.push(value.is_none());
    }

    /// Appends those of `rows` that `other` has, copying their text in one piece.
    pub fn extend_from(&mut self, other: &Self, rows: Range<usize>) {
        let rows = rows.start..rows.end.min(other.len());
        if rows.is_empty() {
            return;
        }
        let start = other.start(rows.start);
        let shift = (self.text.len() as u32).wrapping_sub(start as u32);
        self.text.push_str(&other.text[start..other.start(rows.end)]);
        self.ends.extend(other.ends[rows.clone()].iter().map(|end| end.wrapping_add(shift)));
        self.nulls.extend_from_slice(&other.nulls[rows]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_ranges_with_nulls_and_empty_strings() {
        let mut source = Strings::default();
        [Some("a"), None, Some(""), Some("日本")].into_iter().for_each(|value| source.push(value));
        let mut copy = Strings::default();
        copy.extend_from(&source, 1..9);
        copy.extend_from(&source, 0..1);
        assert_eq!(copy.iter().collect::<Vec<_>>(), [None, Some(""), Some("日本"), Some("a")]);
    }
}
