//! The values of JSON columns: from JSON text, or from the objects and lists of a row.

use super::cell::{Cell, DOUBLE, Key, Values};
use super::json;
use super::scalar::MAX_SAFE_INTEGER;
use crate::lance::format::column::Budget;
use crate::lance::format::jsonb::{self, MAX_NESTING, MAX_SIZE, Part};
use crate::{Error, Result, error};

/// Only the problem: the caller knows the column and the row.
fn problem(text: &str) -> Error {
    error!(Schema, "{text}")
}

fn cannot_hold(what: &str) -> Error {
    error!(Schema, "JSON cannot hold {what}")
}

/// What a part takes in memory until its container is put together.
const PART_OVERHEAD: u64 = size_of::<Part>() as u64;

pub(super) struct Encoder {
    budget: Budget,
    depth: usize,
}

impl Encoder {
    pub(super) fn new(budget: &Budget) -> Self {
        Self { budget: budget.clone(), depth: 0 }
    }

    /// The document of a value that has no parts to follow. As in LanceDB, a string is JSON text.
    pub(super) fn document(&mut self, cell: Cell) -> Result<Vec<u8>> {
        match cell {
            Cell::Text(text) => self.parse(text).map(Part::into_document),
            Cell::Bytes(stored) if jsonb::to_text(stored).is_ok() => Ok(stored.to_vec()),
            _ => self.simple(cell).map(Part::into_document),
        }
    }

    fn parse(&mut self, text: &str) -> Result<Part> {
        let mut parser = json::RowParser::new(text);
        let part = self.next(&mut parser).and_then(|part| parser.finish().map(|()| part));
        part.map_err(|error| match error.code() {
            crate::Code::InvalidInput => {
                error!(Schema, "a string in a JSON column must be JSON text; at its {}", error.message())
            }
            _ => error,
        })
    }

    fn next(&mut self, values: &mut dyn Values) -> Result<Part> {
        let part = match values.exact_value()? {
            Cell::List => self.array(values),
            Cell::Object | Cell::Map => self.object(values),
            cell => self.simple(cell),
        }?;
        self.budget.spend(1, PART_OVERHEAD).map(|_| part)
    }

    fn enter(&mut self) -> Result<()> {
        self.depth += 1;
        match self.depth > MAX_NESTING {
            true => Err(error!(
                Schema,
                "the JSON is nested more than {MAX_NESTING} deep, which is lakepath's limit"
            )),
            false => Ok(()),
        }
    }

    fn leave(&mut self, container: Part) -> Result<Part> {
        self.depth -= 1;
        sized(container)
    }

    /// The array whose items come next.
    pub(super) fn array(&mut self, values: &mut dyn Values) -> Result<Part> {
        self.enter()?;
        let mut items = Vec::new();
        while values.has_item()? {
            items.push(self.next(values)?);
        }
        self.leave(Part::array(&items))
    }

    /// The object whose entries come next.
    pub(super) fn object(&mut self, values: &mut dyn Values) -> Result<Part> {
        self.enter()?;
        let mut keys = Vec::new();
        let mut parts = Vec::new();
        while let Some(key) = values.key()? {
            keys.push(match key {
                Key::Shown(name) => Part::string(name),
                Key::Hidden(_) => return Err(cannot_hold("a getter or an inherited value")),
                Key::Value => return Err(cannot_hold("a key that is not a string")),
            });
            parts.push(self.next(values)?);
        }
        self.leave(Part::object(keys, parts).ok_or_else(|| problem("a JSON object has one key twice"))?)
    }

    fn simple(&mut self, cell: Cell) -> Result<Part> {
        let too_long = || {
            problem("an integer of more than 64 bits would lose digits in a JSON column; give it as a string")
        };
        match cell {
            Cell::Null => Ok(Part::NULL),
            Cell::Bool(value) => Ok(Part::bool(value)),
            Cell::Text(text) => sized(Part::string(text)),
            Cell::Int(value) => Part::integer(value).ok_or_else(too_long),
            Cell::Digits(text) if !text.contains(['.', 'e', 'E']) => {
                text.parse().ok().and_then(Part::integer).ok_or_else(too_long)
            }
            Cell::Digits(text) => Ok(Part::float(text.parse().unwrap_or_default())),
            Cell::Float(value) if !value.is_finite() => Err(cannot_hold("NaN or infinity")),
            // JavaScript has no other way to write an integer.
            Cell::Float(value) if value == value.trunc() && value.abs() <= MAX_SAFE_INTEGER => {
                self.simple(Cell::Int((value as i64).into()))
            }
            Cell::Float(value) => Ok(Part::float(value)),
            Cell::Numbers(item, bytes) => {
                let item = item.unwrap_or(DOUBLE);
                let mut items = Vec::new();
                for number in bytes.chunks_exact(item.shape().stride()) {
                    self.budget.spend(1, PART_OVERHEAD)?;
                    items.push(self.simple(Cell::stored(item, number))?);
                }
                sized(Part::array(&items))
            }
            Cell::List | Cell::Object => Err(problem("Arrow data must hold JSON as text")),
            _ => Err(cannot_hold(cell.description())),
        }
    }
}

fn sized(part: Part) -> Result<Part> {
    if part.bytes.len() > MAX_SIZE { Err(cannot_hold("a value of more than 256 MiB")) } else { Ok(part) }
}
