//! The binary form in which Lance stores a JSON document.
//!
//! A container is a header with its kind and count, an entry with the kind and size of each part, and the parts.
//! An object has all its keys, sorted, before its values. Everything is big-endian.

use super::bytes::{Cursor, corrupt, ensure, unsupported};
use crate::Result;
use serde_json::Value;

/// It keeps the walk of a document off the end of the stack.
pub(super) const MAX_NESTING: usize = 256;
/// What an entry has room for.
pub(super) const MAX_SIZE: usize = (1 << 28) - 1;

/// The top four bits of a header.
mod container {
    pub(super) const SCALAR: u32 = 2;
    pub(super) const OBJECT: u32 = 4;
    pub(super) const ARRAY: u32 = 8;
}

/// The top four bits of an entry.
mod entry {
    pub(super) const NULL: u32 = 0;
    pub(super) const STRING: u32 = 1;
    pub(super) const NUMBER: u32 = 2;
    pub(super) const FALSE: u32 = 3;
    pub(super) const TRUE: u32 = 4;
    pub(super) const CONTAINER: u32 = 5;
}

/// The first byte of a number.
mod number {
    pub(super) const ZERO: u8 = 0;
    pub(super) const NAN: u8 = 0x10;
    pub(super) const INFINITY: u8 = 0x20;
    pub(super) const NEGATIVE_INFINITY: u8 = 0x30;
    pub(super) const SIGNED: u8 = 0x40;
    pub(super) const UNSIGNED: u8 = 0x50;
    pub(super) const FLOAT: u8 = 0x60;
    pub(super) const DECIMAL: u8 = 0x70;
}

/// An encoded value, at any depth of a document.
pub(super) struct Part {
    kind: u32,
    pub bytes: Vec<u8>,
}

impl Part {
    pub(super) const NULL: Self = Self { kind: entry::NULL, bytes: Vec::new() };

    pub(super) fn bool(value: bool) -> Self {
        Self { kind: if value { entry::TRUE } else { entry::FALSE }, bytes: Vec::new() }
    }

    pub(super) fn string(text: &str) -> Self {
        Self { kind: entry::STRING, bytes: text.into() }
    }

    /// In the fewest bytes, as Lance has it. `None` beyond 64 bits.
    pub(super) fn integer(value: i128) -> Option<Self> {
        let (form, magnitude) = match value {
            0 => return Some(Self::number(number::ZERO, &[])),
            1.. => (number::UNSIGNED, value),
            _ => (number::SIGNED, !value << 1),
        };
        let width = [1, 2, 4, 8].into_iter().find(|width| magnitude >> (8 * width) == 0)?;
        Some(Self::number(form, &value.to_be_bytes()[16 - width..]))
    }

    pub(super) fn float(value: f64) -> Self {
        Self::number(number::FLOAT, &value.to_be_bytes())
    }

    fn number(form: u8, bytes: &[u8]) -> Self {
        Self { kind: entry::NUMBER, bytes: [&[form], bytes].concat() }
    }

    pub(super) fn array(items: &[Self]) -> Self {
        Self::container(container::ARRAY, items.len(), items)
    }

    /// `None` if a key comes twice.
    pub(super) fn object(mut keys: Vec<Self>, mut values: Vec<Self>) -> Option<Self> {
        use crate::base::order::{rearrange, sorted};
        let order = sorted(keys.len(), &|one, other| keys[one].bytes.cmp(&keys[other].bytes));
        rearrange(&mut keys, &order);
        rearrange(&mut values, &order);
        let is_distinct = keys.windows(2).all(|pair| pair[0].bytes != pair[1].bytes);
        keys.append(&mut values);
        is_distinct.then(|| Self::container(container::OBJECT, order.len(), &keys))
    }

    fn container(kind: u32, count: usize, parts: &[Self]) -> Self {
        let word = |kind: u32, number: usize| (kind << 28 | number as u32).to_be_bytes();
        let mut bytes = word(kind, count).to_vec();
        parts.iter().for_each(|part| bytes.extend_from_slice(&word(part.kind, part.bytes.len())));
        parts.iter().for_each(|part| bytes.extend_from_slice(&part.bytes));
        Self { kind: entry::CONTAINER, bytes }
    }

    pub(super) fn into_document(self) -> Vec<u8> {
        match self.kind {
            entry::CONTAINER => self.bytes,
            _ => Self::container(container::SCALAR, 0, &[self]).bytes,
        }
    }
}

/// The text that LanceDB gives for a stored document.
pub(crate) fn to_text(stored: &[u8]) -> Result<String> {
    let mut text = String::new();
    write_container(stored, 0, &mut text).map(|()| text)
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// A header or an entry: its kind, and its count or size.
fn word(cursor: &mut Cursor) -> Result<(u32, u64)> {
    let word = big_endian(cursor.take(4)?);
    Ok(((word >> 28) as u32, word & MAX_SIZE as u64))
}

/// A run of entries, and the bytes from their first part on.
#[derive(Clone, Copy)]
struct Parts<'a> {
    entries: Cursor<'a>,
    bytes: Cursor<'a>,
}

impl<'a> Parts<'a> {
    fn next(&mut self) -> Result<(u32, &'a [u8])> {
        let (kind, size) = word(&mut self.entries)?;
        Ok((kind, self.bytes.take(size)?))
    }
}

fn write_container(stored: &[u8], depth: usize, out: &mut String) -> Result<()> {
    if depth > MAX_NESTING {
        return Err(unsupported(&format!("JSON that is nested more than {MAX_NESTING} deep")));
    }
    let mut bytes = Cursor(stored);
    let (kind, count) = word(&mut bytes)?;
    let (open, close, key_count, count) = match kind {
        container::SCALAR => ("", "", 0, 1),
        container::ARRAY => ("[", "]", 0, count),
        container::OBJECT => ("{", "}", count, count),
        _ => return Err(corrupt("a JSON value is not in Lance's binary form")),
    };
    let entries = Cursor(bytes.take((key_count + count) * 4)?);
    let mut keys = Parts { entries, bytes };
    let mut values = keys;
    for _ in 0..key_count {
        ensure(values.next()?.0 == entry::STRING, "a JSON key is not a string")?;
    }
    out.push_str(open);
    for index in 0..count {
        if index > 0 {
            out.push(',');
        }
        if key_count > 0 {
            write_part(keys.next()?, depth, out)?;
            out.push(':');
        }
        write_part(values.next()?, depth, out)?;
    }
    out.push_str(close);
    Ok(())
}

fn write_part((kind, bytes): (u32, &[u8]), depth: usize, out: &mut String) -> Result<()> {
    let value = match kind {
        entry::CONTAINER => return write_container(bytes, depth + 1, out),
        entry::NULL => Value::Null,
        entry::FALSE | entry::TRUE => Value::Bool(kind == entry::TRUE),
        entry::STRING => str::from_utf8(bytes).map_err(|_| corrupt("a JSON string is not UTF-8"))?.into(),
        entry::NUMBER => read_number(bytes)?,
        _ => return Err(unsupported("dates, times and bytes inside a JSON value")),
    };
    out.push_str(&value.to_string());
    Ok(())
}

fn read_number(bytes: &[u8]) -> Result<Value> {
    Ok(match (bytes.first().copied(), bytes.get(1..).unwrap_or_default()) {
        (Some(number::ZERO), _) => 0.into(),
        (Some(number::NAN | number::INFINITY | number::NEGATIVE_INFINITY), _) => Value::Null,
        (Some(number::UNSIGNED), digits) if digits.len() <= 8 => big_endian(digits).into(),
        (Some(number::SIGNED), digits @ [_, ..]) if digits.len() <= 8 => {
            let unused = 64 - 8 * digits.len();
            ((big_endian(digits) << unused) as i64 >> unused).into()
        }
        (Some(number::FLOAT), bits) if bits.len() == 8 => f64::from_bits(big_endian(bits)).into(),
        (Some(number::DECIMAL), _) => return Err(unsupported("decimals inside a JSON value")),
        _ => return Err(corrupt("a JSON number has an unknown form")),
    })
}
