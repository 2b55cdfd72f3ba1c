//! Objects as `pkg/lance/rows-wire.ts` encodes them, since JSON has no bigint, date, bytes or NaN.
//!
//! After the magic, each row is an object's entries. Text and bytes follow a 32-bit length. The magic may come
//! again between rows, and the names are then numbered anew.

use super::cell::{Cell, Key, Values};
use crate::Result;
use crate::lance::format::bytes::{Cursor, corrupt, truncated};
use crate::lance::format::{DataType, TimeUnit};

pub(super) const MAGIC: &[u8] = b"\0rows";

/// Ends an object or a list.
const END: u64 = 0;
/// A key that is new.
const NAME: u64 = 1;
/// A key by its number, counted over the `NAME`s.
const SAME_NAME: u64 = 2;
const HIDDEN: u64 = 3;
const NULL: u64 = 4;
const BOOL: u64 = 5;
const NUMBER: u64 = 6;
const INT: u64 = 7;
const UINT: u64 = 8;
const TEXT: u64 = 9;
const BYTES: u64 = 10;
const DATE: u64 = 11;
const DOUBLES: u64 = 12;
/// A position in `PACKED_TYPES`, then the bytes.
const PACKED: u64 = 13;
const LIST: u64 = 14;
const OBJECT: u64 = 15;
const OTHER: u64 = 16;
const MAP: u64 = 17;
/// A key that is a value.
const VALUE: u64 = 18;

static PACKED_TYPES: [DataType; 11] = [
    DataType::Float { width: 2 },
    DataType::Float { width: 4 },
    DataType::Float { width: 8 },
    DataType::Int { width: 1, signed: true },
    DataType::Int { width: 2, signed: true },
    DataType::Int { width: 4, signed: true },
    DataType::Int { width: 8, signed: true },
    DataType::Int { width: 1, signed: false },
    DataType::Int { width: 2, signed: false },
    DataType::Int { width: 4, signed: false },
    DataType::Int { width: 8, signed: false },
];

pub(super) struct Rows<'a> {
    cursor: Cursor<'a>,
    names: Vec<&'a str>,
}

impl<'a> Rows<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { cursor: Cursor(bytes), names: Vec::new() }
    }

    fn text(&mut self) -> Result<&'a str> {
        str::from_utf8(self.cursor.sized(4)?).map_err(|_| corrupt("text is not UTF-8"))
    }
}

impl Values for Rows<'_> {
    fn has_row(&mut self) -> Result<bool> {
        while let Some(rest) = self.cursor.0.strip_prefix(MAGIC) {
            self.cursor.0 = rest;
            self.names.clear();
        }
        Ok(!self.cursor.0.is_empty())
    }

    fn key(&mut self) -> Result<Option<Key<'_>>> {
        Ok(Some(match self.cursor.uint(1)? {
            END => return Ok(None),
            NAME => Key::Shown(self.text().inspect(|name| self.names.push(name))?),
            SAME_NAME => Key::Shown(self.names.get(self.cursor.uint(4)? as usize).ok_or_else(truncated)?),
            HIDDEN => Key::Hidden(self.text()?),
            VALUE => Key::Value,
            _ => return Err(corrupt("a key has an unknown tag")),
        }))
    }

    fn has_item(&mut self) -> Result<bool> {
        let rest = self.cursor.0.strip_prefix(&[END as u8]);
        Ok(rest.map(|rest| self.cursor.0 = rest).is_none())
    }

    fn value(&mut self) -> Result<Cell<'_>> {
        let cursor = &mut self.cursor;
        Ok(match cursor.uint(1)? {
            NULL => Cell::Null,
            BOOL => Cell::Bool(cursor.uint(1)? != 0),
            NUMBER => Cell::Float(f64::from_bits(cursor.uint(8)?)),
            INT => Cell::Int((cursor.uint(8)? as i64).into()),
            UINT => Cell::Int(cursor.uint(8)?.into()),
            TEXT => Cell::Text(self.text()?),
            BYTES => Cell::Bytes(cursor.sized(4)?),
            DATE => Cell::Instant(i128::from(cursor.uint(8)? as i64) * TimeUnit::Millisecond.nanoseconds()),
            DOUBLES => Cell::Numbers(None, cursor.sized(4)?),
            PACKED => {
                let item = PACKED_TYPES.get(cursor.uint(1)? as usize).ok_or_else(truncated)?;
                Cell::Numbers(Some(item), cursor.sized(4)?)
            }
            LIST => Cell::List,
            OBJECT => Cell::Object,
            MAP => Cell::Map,
            OTHER => Cell::Other(self.text()?),
            _ => return Err(corrupt("a value has an unknown tag")),
        })
    }
}
