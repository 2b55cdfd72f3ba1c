//! Rows as JSON Lines or a JSON array.
//!
//! Rows are flat, may be many, and are stored as they are read. So this reader builds no tree, keeps
//! every digit, and forgives nothing but the `NaN` and `Infinity` that Python writes.

use super::{Cell, Sink};
use crate::base::input::Source;
use crate::{Error, Result, error};
use std::borrow::Cow;

pub struct Rows<'a>(Cow<'a, str>);

impl<'a> Rows<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        if bytes.starts_with(b"PAR1") {
            return Err(error!(InvalidInput, "the rows are a Parquet file; give JSON Lines or Arrow IPC"));
        }
        Ok(Self(match str::from_utf8(bytes) {
            // UTF-16 without a byte order mark is valid UTF-8 too, but has a zero at its start.
            Ok(text) if !bytes.iter().take(2).any(|&byte| byte == 0) => text.into(),
            _ => Source::new(bytes.to_vec())?.text().to_owned().into(),
        }))
    }

    pub fn scan(&self, sink: &mut dyn Sink) -> Result<()> {
        let text = self.0.trim_start_matches('\u{feff}');
        let mut reader = RowParser { text, rest: text, numbers: Vec::new() };
        if !reader.skip('[') {
            while !reader.at_end() {
                reader.row(sink)?;
            }
        } else if !reader.skip(']') {
            while reader.row(sink).and_then(|()| reader.continues(']'))? {}
        }
        if reader.at_end() { Ok(()) } else { Err(reader.expected("the end of the rows")) }
    }
}

struct RowParser<'a> {
    text: &'a str,
    rest: &'a str,
    /// The last array read, as packed doubles.
    numbers: Vec<u8>,
}

impl<'a> RowParser<'a> {
    fn expected(&self, what: &str) -> Error {
        let before = &self.text[..self.text.len() - self.rest.len()];
        let line = before.bytes().filter(|&byte| byte == b'\n').count() + 1;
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

    /// True after a comma, false after `close`.
    fn continues(&mut self, close: char) -> Result<bool> {
        match self.skip(',') {
            false if !self.skip(close) => Err(self.expected(&format!("a comma or {close}"))),
            comma => Ok(comma),
        }
    }

    fn row(&mut self, sink: &mut dyn Sink) -> Result<()> {
        if !self.skip('{') {
            return Err(self.expected(
                "a row as a JSON object; rows are read from JSON Lines, a JSON array or Arrow IPC",
            ));
        }
        let mut more = !self.skip('}');
        while more {
            let name = self.string()?;
            if !self.skip(':') {
                return Err(self.expected("a colon"));
            }
            self.value(&name, sink)?;
            more = self.continues('}')?;
        }
        sink.end_rows(1)
    }

    fn value(&mut self, column: &str, sink: &mut dyn Sink) -> Result<()> {
        if self.skip('[') {
            return self.array().and_then(|cell| sink.cell(column, cell));
        }
        match self.rest.bytes().next() {
            Some(b'"') => sink.cell(column, Cell::Text(&self.string()?)),
            Some(b'{') => self.skip_nested(0).and_then(|()| sink.cell(column, Cell::Other("an object"))),
            _ => sink.cell(column, self.word()?),
        }
    }

    fn array(&mut self) -> Result<Cell<'_>> {
        self.numbers.clear();
        let mut more = !self.skip(']');
        while more {
            self.at_end();
            let cell = if self.rest.starts_with(['"', '[', '{']) { Cell::Text("") } else { self.word()? };
            let number = match cell {
                Cell::Float(number) => number,
                Cell::Int(number) => number as f64,
                Cell::Null => return self.skip_nested(1).map(|()| Cell::Other("a list that holds a null")),
                _ => return self.skip_nested(1).map(|()| Cell::Other("a list of other things than numbers")),
            };
            self.numbers.extend_from_slice(&number.to_le_bytes());
            more = self.continues(']')?;
        }
        Ok(Cell::Numbers(None, &self.numbers))
    }

    /// Passes over a value that no column can take, from `depth` brackets inside it.
    fn skip_nested(&mut self, mut depth: usize) -> Result<()> {
        loop {
            let Some(mark) = self.rest.bytes().position(|byte| b"\"[]{}".contains(&byte)) else {
                return Err(self.expected("a value that ends"));
            };
            self.rest = &self.rest[mark..];
            if self.skip('[') || self.skip('{') {
                depth += 1;
            } else if self.skip(']') || self.skip('}') {
                depth -= 1;
            } else {
                self.string()?;
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }

    fn string(&mut self) -> Result<Cow<'a, str>> {
        const EXPECTED: &str = "a JSON string";
        if self.at_end() || !self.rest.starts_with('"') {
            return Err(self.expected(EXPECTED));
        }
        let (mut end, mut plain) = (1, true);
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
