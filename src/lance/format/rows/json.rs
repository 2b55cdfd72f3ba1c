//! Rows as JSON Lines or a JSON array.
//!
//! Rows may be many, and are stored as they are read. So this reader builds no tree, keeps
//! every digit, and forgives nothing but the `NaN` and `Infinity` that Python writes.

use super::cell::{Cell, Key, Values};
use crate::base::input::Source;
use crate::base::text::as_plain;
use crate::{Error, Result, error};
use std::borrow::Cow;

pub(super) struct Rows<'a>(Cow<'a, str>);

impl<'a> Rows<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Result<Self> {
        if bytes.starts_with(b"PAR1") {
            return Err(error!(InvalidInput, "the rows are a Parquet file; give JSON Lines or Arrow IPC"));
        }
        Ok(Self(match as_plain(bytes) {
            Some(text) => text.into(),
            None => Source::new(bytes.to_vec())?.text().to_owned().into(),
        }))
    }

    /// `lines_before` are those of a stream's earlier parts.
    pub(super) fn values(&self, lines_before: usize) -> impl Values {
        let mut parser = RowParser { lines_before, ..RowParser::new(&self.0) };
        parser.is_array = parser.skip('[');
        parser
    }
}

pub(super) struct RowParser<'a> {
    text: &'a str,
    rest: &'a str,
    lines_before: usize,
    /// Whether the rows are the items of one array.
    is_array: bool,
    /// Whether a bracket has just opened, so that no comma is due.
    is_first: bool,
    /// The last string read.
    string: Cow<'a, str>,
}

impl Values for RowParser<'_> {
    fn has_row(&mut self) -> Result<bool> {
        if !(if self.is_array { self.continues(']')? } else { !self.at_end() }) {
            return if self.at_end() { Ok(false) } else { Err(self.expected("the end of the rows")) };
        }
        self.is_first = self.skip('{');
        self.is_first.then_some(true).ok_or_else(|| {
            self.expected("a row as a JSON object; rows are read from JSON Lines, a JSON array or Arrow IPC")
        })
    }

    fn key(&mut self) -> Result<Option<Key<'_>>> {
        if !self.continues('}')? {
            return Ok(None);
        }
        self.string = self.string()?;
        if self.skip(':') { Ok(Some(Key::Shown(&self.string))) } else { Err(self.expected("a colon")) }
    }

    fn has_item(&mut self) -> Result<bool> {
        self.continues(']')
    }

    fn value(&mut self) -> Result<Cell<'_>> {
        self.at_end();
        let opened = match self.rest.bytes().next() {
            Some(b'"') => {
                self.string = self.string()?;
                return Ok(Cell::Text(&self.string));
            }
            Some(b'[') => Cell::List,
            Some(b'{') => Cell::Object,
            _ => return self.word(),
        };
        (self.rest, self.is_first) = (&self.rest[1..], true);
        Ok(opened)
    }

    fn exact_value(&mut self) -> Result<Cell<'_>> {
        self.at_end();
        let start = self.rest;
        if !matches!(start.strip_prefix('-').unwrap_or(start).as_bytes(), [b'0'..=b'9', ..]) {
            return self.value();
        }
        self.word().map(|_| Cell::Digits(&start[..start.len() - self.rest.len()]))
    }
}

impl<'a> RowParser<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, rest: text, lines_before: 0, is_array: false, is_first: true, string: "".into() }
    }

    /// Refuses text after the value that was read.
    pub(super) fn finish(&mut self) -> Result<()> {
        if self.at_end() { Ok(()) } else { Err(self.expected("the end of the text")) }
    }

    fn expected(&self, what: &str) -> Error {
        let before = &self.text[..self.text.len() - self.rest.len()];
        let line = before.bytes().filter(|&byte| byte == b'\n').count() + self.lines_before + 1;
        let column = before.chars().rev().take_while(|&letter| letter != '\n').count() + 1;
        error!(InvalidInput, "line {line}, column {column}: expected {what}")
    }

    fn at_end(&mut self) -> bool {
        self.rest = self.rest.trim_ascii_start();
        self.rest.is_empty()
    }

    fn skip(&mut self, mark: char) -> bool {
        !self.at_end() && self.rest.strip_prefix(mark).inspect(|rest| self.rest = rest).is_some()
    }

    /// Whether another part follows, rather than `close`.
    fn continues(&mut self, close: char) -> Result<bool> {
        match (std::mem::take(&mut self.is_first), self.skip(close)) {
            (false, false) if !self.skip(',') => Err(self.expected(&format!("a comma or {close}"))),
            (_, closed) => Ok(!closed),
        }
    }

    fn string(&mut self) -> Result<Cow<'a, str>> {
        const EXPECTED: &str = "a JSON string";
        if self.at_end() || !self.rest.starts_with('"') {
            return Err(self.expected(EXPECTED));
        }
        let mut end = 1;
        let mut plain = true;
        loop {
            match self.rest.as_bytes().get(end) {
                Some(b'"') => break,
                Some(b'\\') => (end, plain) = (end + 2, false),
                Some(b' '..) => end += 1,
                _ => {
                    return Err(
                        self.expected("a string that ends on its line, with control characters escaped")
                    );
                }
            }
        }
        let (quoted, rest) = self.rest.split_at(end + 1);
        let text = match (!plain).then(|| serde_json::from_str(quoted)) {
            None => quoted[1..end].into(),
            Some(Ok(serde_json::Value::String(text))) => text.into(),
            Some(_) => return Err(self.expected("a string whose escapes are valid Unicode")),
        };
        self.rest = rest;
        Ok(text)
    }

    /// A number or a keyword.
    fn word(&mut self) -> Result<Cell<'static>> {
        let length = self
            .rest
            .bytes()
            .take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
            .count();
        let (word, rest) = self.rest.split_at(length);
        let digits = word.strip_prefix('-').unwrap_or(word).as_bytes();
        let cell = match (word, digits) {
            ("null", _) => Some(Cell::Null),
            ("true" | "false", _) => Some(Cell::Bool(word == "true")),
            (_, b"NaN" | b"Infinity") => word.parse().ok().map(Cell::Float),
            (_, [b'0', b'0'..=b'9', ..]) => None,
            (_, [_, ..]) if digits.iter().all(u8::is_ascii_digit) => {
                Some(word.parse().map_or(Cell::Other("an integer of more than 64 bits"), Cell::Int))
            }
            (_, [b'0'..=b'9', ..]) => {
                word.parse().ok().filter(|number: &f64| number.is_finite()).map(Cell::Float)
            }
            _ => None,
        };
        let cell = cell.ok_or_else(|| self.expected("a JSON value"))?;
        self.rest = rest;
        Ok(cell)
    }
}
