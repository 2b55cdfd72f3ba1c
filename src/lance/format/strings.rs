//! A column of nullable strings in one buffer.

use super::bytes::{corrupt, ensure};
use super::column::{Budget, Column, ROW_OVERHEAD, View};
use super::fsst::{LONGEST_SYMBOL, Symbols};
use crate::Result;
use std::cell::OnceCell;
use std::ops::Range;

/// FSST columns of up to this many MiB may wait to be expanded. They are charged as if every
/// symbol were of the longest kind, which a larger column could not afford.
const DEFERRED_LIMIT: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Strings {
    /// Unset while the rows are only in `coded`.
    plain: OnceCell<Plain>,
    coded: Option<Box<Coded>>,
    nulls: Vec<bool>,
}

#[derive(Clone, Debug, Default)]
struct Plain {
    text: String,
    /// Where each row ends in `text`.
    ends: Vec<u32>,
}

/// Rows still in FSST codes. Expanding is most of the cost of opening a large catalog, and a
/// process that opens one to look up a table needs a single location.
#[derive(Clone, Debug)]
struct Coded {
    codes: Column,
    symbols: Box<Symbols>,
    first_asked: OnceCell<(usize, Plain)>,
}

impl Plain {
    fn new(bytes: Vec<u8>, ends: Vec<u32>) -> Result<Self> {
        let text = String::from_utf8(bytes).map_err(|_| corrupt("a string is not UTF-8"))?;
        let is_whole = text.is_ascii() || ends.iter().all(|&end| text.is_char_boundary(end as usize));
        ensure(is_whole, "a string is not UTF-8")?;
        Ok(Self { text, ends })
    }

    #[inline(always)]
    fn start(&self, row: usize) -> usize {
        self.ends.get(row.wrapping_sub(1)).map_or(0, |&end| end as usize)
    }
}

impl Coded {
    /// The whole column always expands, as [`Symbols::give_ascii`] has shown.
    fn expand(&self, mut codes: Column) -> Plain {
        let mut budget = Budget::new((DEFERRED_LIMIT * LONGEST_SYMBOL) as u64);
        let expanded = self.symbols.expand(&mut codes, 0, &mut budget);
        expanded.and_then(|()| Plain::new(codes.bytes, codes.ends)).unwrap_or_default()
    }

    /// A row on its own, if no other has been asked for.
    fn only(&self, row: usize) -> Option<&str> {
        let (asked, plain) = self.first_asked.get_or_init(|| {
            let mut one = Column::default();
            one.repeat(Some(self.codes.view().value(row)), 1);
            (row, self.expand(one))
        });
        (*asked == row && !plain.ends.is_empty()).then_some(&plain.text)
    }
}

impl PartialEq for Strings {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Strings {
    pub(super) fn from_column(column: Column) -> Result<Self> {
        Ok(Self { plain: Plain::new(column.bytes, column.ends)?.into(), coded: None, nulls: column.nulls })
    }

    /// Leaves the codes as they are if expanding them later cannot fail.
    pub(super) fn from_codes(mut codes: Column, symbols: Box<Symbols>, budget: &mut Budget) -> Result<Self> {
        if codes.bytes.len() > DEFERRED_LIMIT << 20 || !symbols.give_ascii(&codes.bytes) {
            symbols.expand(&mut codes, 0, budget)?;
            return Self::from_column(codes);
        }
        budget.spend(codes.bytes.len() as u64, LONGEST_SYMBOL as u64)?;
        let nulls = std::mem::take(&mut codes.nulls);
        let coded = Coded { codes, symbols, first_asked: OnceCell::new() };
        Ok(Self { plain: OnceCell::new(), coded: Some(Box::new(coded)), nulls })
    }

    #[inline(never)]
    fn plain(&self) -> &Plain {
        let expand = |coded: &Coded| coded.expand(coded.codes.clone());
        self.plain.get_or_init(|| self.coded.as_deref().map(expand).unwrap_or_default())
    }

    fn change(&mut self, change: impl FnOnce(&mut Plain)) {
        self.plain();
        self.coded = None;
        if let Some(plain) = self.plain.get_mut() {
            change(plain);
        }
    }

    pub(super) fn view(&self) -> View<'_> {
        View { bytes: self.text().as_bytes(), ends: &self.plain().ends, nulls: &self.nulls }
    }

    /// Every row's text, back to back.
    pub fn text(&self) -> &str {
        &self.plain().text
    }

    /// Roughly the memory it holds now. Unlike [`Self::text`], this expands nothing.
    pub fn memory(&self) -> usize {
        let codes = self.coded.as_ref().map_or(0, |coded| coded.codes.bytes.len());
        codes + self.plain.get().map_or(0, |plain| plain.text.len()) + self.len() * ROW_OVERHEAD as usize
    }

    pub fn len(&self) -> usize {
        self.nulls.len()
    }

    pub fn is_empty(&self) -> bool {
        self.nulls.is_empty()
    }

    /// `None` for a null, and past the end.
    pub fn get(&self, row: usize) -> Option<&str> {
        if *self.nulls.get(row)? {
            return None;
        }
        let plain = match self.plain.get() {
            Some(plain) => plain,
            None => match self.coded.as_ref()?.only(row) {
                None => self.plain(),
                only => return only,
            },
        };
        plain.text.get(plain.start(row)..*plain.ends.get(row)? as usize)
    }

    /// The rows' codes, unless they have been expanded.
    fn only_coded(&self) -> Option<&Coded> {
        self.coded.as_deref().filter(|_| self.plain.get().is_none())
    }

    /// Whether any row holds `byte`.
    pub fn holds(&self, byte: u8) -> bool {
        self.only_coded().is_none_or(|coded| coded.symbols.may_give(&coded.codes.bytes, byte))
            && memchr::memchr(byte, self.text().as_bytes()).is_some()
    }

    /// The first row that equals `value`.
    pub fn position(&self, value: &str) -> Option<usize> {
        if let Some(coded) = self.only_coded() {
            return coded.symbols.position(coded.codes.view(), &self.nulls, value.as_bytes());
        }
        let Plain { text, ends } = self.plain();
        let (text, value, mut start) = (text.as_bytes(), value.as_bytes(), 0);
        for (row, &end) in ends.iter().enumerate() {
            let end = end as usize;
            // Paths tend to share their start, so the last byte rules most of them out.
            let likely =
                end - start == value.len() && (value.is_empty() || text[end - 1] == value[value.len() - 1]);
            if likely && !self.nulls[row] && text[start..end] == *value {
                return Some(row);
            }
            start = end;
        }
        None
    }

    pub fn iter(&self) -> impl Iterator<Item = Option<&str>> {
        (0..self.len()).map(|row| self.get(row))
    }

    pub fn push(&mut self, value: Option<&str>) {
        self.change(|plain| {
            plain.text.push_str(value.unwrap_or_default());
            plain.ends.push(plain.text.len() as u32);
        });
        self.nulls.push(value.is_none());
    }

    /// Appends those of `rows` that `other` has, copying their text in one piece.
    pub fn extend_from(&mut self, other: &Self, rows: Range<usize>) {
        let rows = rows.start..rows.end.min(other.len());
        if rows.is_empty() {
            return;
        }
        let source = other.plain();
        self.change(|plain| {
            let start = source.start(rows.start);
            let shift = (plain.text.len() as u32).wrapping_sub(start as u32);
            plain.text.push_str(&source.text[start..source.start(rows.end)]);
            plain.ends.extend(source.ends[rows.clone()].iter().map(|end| end.wrapping_add(shift)));
        });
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
        assert_eq!(["", "a", "本"].map(|value| copy.position(value)), [Some(1), Some(3), None]);
    }
}
