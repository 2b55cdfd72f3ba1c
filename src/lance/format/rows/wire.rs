//! Rows as `pkg/lance/rows.ts` encodes them, since JSON has no bigint, date, bytes or NaN.
//!
//! After the magic come a JSON schema, empty for plain rows, and then tagged entries. Text and bytes
//! follow a 32-bit length. A value's tag is followed by its column's number, counted over the `NAME`s.

use super::{Cell, Sink};
use crate::Result;
use crate::lance::format::bytes::{Cursor, corrupt, truncated};
use crate::lance::format::{DataType, Schema, TimeUnit};

pub const MAGIC: &[u8] = b"\0rows";

const END_ROW: u64 = 0;
const NAME: u64 = 1;
const NULL: u64 = 2;
const BOOL: u64 = 3;
const NUMBER: u64 = 4;
const INT: u64 = 5;
const UINT: u64 = 6;
const TEXT: u64 = 7;
const BYTES: u64 = 8;
/// A time unit's number, then a count of that unit.
const INSTANT: u64 = 9;
const DOUBLES: u64 = 10;
const SINGLES: u64 = 11;
const OTHER: u64 = 12;
/// The name of a getter or an inherited value of the row.
const HIDDEN: u64 = 13;

pub struct Rows<'a> {
    pub schema: Option<Schema>,
    entries: Cursor<'a>,
}

fn text<'a>(cursor: &mut Cursor<'a>) -> Result<&'a str> {
    str::from_utf8(cursor.sized(4)?).map_err(|_| corrupt("text is not UTF-8"))
}

fn cell<'a>(tag: u64, cursor: &mut Cursor<'a>) -> Result<Cell<'a>> {
    Ok(match tag {
        NULL => Cell::Null,
        BOOL => Cell::Bool(cursor.uint(1)? != 0),
        NUMBER => Cell::Float(f64::from_bits(cursor.uint(8)?)),
        INT => Cell::Int((cursor.uint(8)? as i64).into()),
        UINT => Cell::Int(cursor.uint(8)?.into()),
        TEXT => Cell::Text(text(cursor)?),
        BYTES => Cell::Bytes(cursor.sized(4)?),
        INSTANT => {
            let unit = TimeUnit::ALL.get(cursor.uint(1)? as usize).ok_or_else(truncated)?;
            Cell::Instant(i128::from(cursor.uint(8)? as i64) * unit.nanoseconds())
        }
        DOUBLES => Cell::Numbers(None, cursor.sized(4)?),
        SINGLES => Cell::Numbers(Some(&DataType::Float { width: 4 }), cursor.sized(4)?),
        OTHER => Cell::Other(text(cursor)?),
        _ => return Err(corrupt("a value has an unknown tag")),
    })
}

impl<'a> Rows<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut entries = Cursor(bytes);
        let schema = match entries.sized(4)? {
            [] => None,
            json => Some(Schema::from_json(json)?),
        };
        Ok(Self { schema, entries })
    }

    pub fn scan(&self, sink: &mut dyn Sink) -> Result<()> {
        let (mut cursor, mut names, mut in_row) = (self.entries, Vec::new(), false);
        while in_row || !cursor.0.is_empty() {
            let tag = cursor.uint(1)?;
            in_row = tag != END_ROW;
            match tag {
                END_ROW => sink.end_rows(1)?,
                NAME => names.push(text(&mut cursor)?),
                HIDDEN => sink.hidden(text(&mut cursor)?)?,
                _ => {
                    let name = names.get(cursor.uint(4)? as usize).ok_or_else(truncated)?;
                    sink.cell(name, cell(tag, &mut cursor)?)?;
                }
            }
        }
        Ok(())
    }
}
