//! Protocol Buffers by field number.
//!
//! Generated message types drop the fields they do not declare. A table's next version must keep
//! what a newer Lance put in the last one, so messages are read in place and copied field by field.

use super::bytes::{Cursor, corrupt};
use super::proto::map_entry;
use crate::Result;
use crate::base::io::Properties;

const MAX_ENTRIES: usize = 2_000_000;

/// An encoded message whose top level is well formed.
#[derive(Clone, Copy, Default)]
pub(super) struct Message<'a>(&'a [u8]);

struct WireField<'a> {
    number: u64,
    value: Value<'a>,
    encoded: &'a [u8],
}

enum Value<'a> {
    Int(u64),
    Bytes(&'a [u8]),
}

/// An entry of two bytes can take a hundred once decoded, so a small file could fill the memory.
pub(super) fn check_count(entries: usize) -> Result<()> {
    if entries > MAX_ENTRIES {
        return Err(crate::error!(
            Unsupported,
            "its metadata is over the limit of 2 million entries of one kind"
        ));
    }
    Ok(())
}

fn read_varint(cursor: &mut Cursor) -> Result<u64> {
    let mut value = 0;
    for (index, &byte) in cursor.0.iter().take(10).enumerate() {
        value |= u64::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            cursor.0 = &cursor.0[index + 1..];
            return Ok(value);
        }
    }
    Err(corrupt("a number in its metadata has no end"))
}

fn read_field<'a>(cursor: &mut Cursor<'a>) -> Result<WireField<'a>> {
    let start = cursor.0;
    let tag = read_varint(cursor)?;
    let value = match tag & 7 {
        0 => Value::Int(read_varint(cursor)?),
        1 => Value::Int(cursor.uint(8)?),
        2 => Value::Bytes(read_varint(cursor).and_then(|length| cursor.take(length))?),
        5 => Value::Int(cursor.uint(4)?),
        _ => return Err(corrupt("its metadata is not a protobuf message")),
    };
    Ok(WireField { number: tag >> 3, value, encoded: &start[..start.len() - cursor.0.len()] })
}

struct WireFields<'a>(Cursor<'a>);

impl<'a> Iterator for WireFields<'a> {
    type Item = WireField<'a>;

    fn next(&mut self) -> Option<WireField<'a>> {
        if self.0.0.is_empty() { None } else { read_field(&mut self.0).ok() }
    }
}

impl<'a> Message<'a> {
    pub(super) fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut cursor = Cursor(bytes);
        while !cursor.0.is_empty() {
            read_field(&mut cursor)?;
        }
        Ok(Self(bytes))
    }

    /// Parts the entries of one repeated field from the other fields, which are then quick to look up.
    pub(super) fn split(bytes: &'a [u8], number: u64) -> Result<(Vec<&'a [u8]>, Builder)> {
        let mut cursor = Cursor(bytes);
        let mut entries = Vec::new();
        let mut others = Vec::new();
        while !cursor.0.is_empty() {
            let field = read_field(&mut cursor)?;
            match field.value {
                Value::Bytes(entry) if field.number == number => entries.push(entry),
                _ => others.extend_from_slice(field.encoded),
            }
            check_count(entries.len())?;
        }
        Ok((entries, Builder(others)))
    }

    pub(super) fn encoded(self) -> &'a [u8] {
        self.0
    }

    fn fields(self) -> WireFields<'a> {
        WireFields(Cursor(self.0))
    }

    fn last(self, number: u64) -> Option<Value<'a>> {
        self.fields().filter(|field| field.number == number).last().map(|field| field.value)
    }

    pub(super) fn has(self, number: u64) -> bool {
        self.last(number).is_some()
    }

    pub(super) fn optional_int(self, number: u64) -> Option<u64> {
        match self.last(number)? {
            Value::Int(value) => Some(value),
            Value::Bytes(_) => None,
        }
    }

    pub(super) fn int(self, number: u64) -> u64 {
        self.optional_int(number).unwrap_or(0)
    }

    pub(super) fn bytes(self, number: u64) -> &'a [u8] {
        match self.last(number) {
            Some(Value::Bytes(bytes)) => bytes,
            _ => &[],
        }
    }

    pub(super) fn text(self, number: u64) -> Result<&'a str> {
        str::from_utf8(self.bytes(number)).map_err(|_| corrupt("text in its metadata is not UTF-8"))
    }

    /// Empty when absent.
    pub(super) fn message(self, number: u64) -> Result<Self> {
        Self::parse(self.bytes(number))
    }

    pub(super) fn messages(self, number: u64) -> Result<Vec<Self>> {
        let mut messages = Vec::new();
        for field in self.fields() {
            if let (true, Value::Bytes(bytes)) = (field.number == number, field.value) {
                messages.push(Self::parse(bytes)?);
                check_count(messages.len())?;
            }
        }
        Ok(messages)
    }

    /// A repeated integer, packed or not.
    pub(super) fn ints(self, number: u64) -> Result<Vec<u64>> {
        let mut values = Vec::new();
        for field in self.fields().filter(|field| field.number == number) {
            match field.value {
                Value::Int(value) => values.push(value),
                Value::Bytes(packed) => {
                    let mut cursor = Cursor(packed);
                    while !cursor.0.is_empty() {
                        values.push(read_varint(&mut cursor)?);
                    }
                }
            }
        }
        Ok(values)
    }

    pub(super) fn properties(self, number: u64) -> Result<Properties> {
        let mut properties = Properties::new();
        for pair in self.messages(number)? {
            properties.insert(pair.text(map_entry::KEY)?.to_owned(), pair.text(map_entry::VALUE)?.to_owned());
        }
        Ok(properties)
    }

    /// The number and content of the set case, for a message that is one `oneof` of messages.
    pub(super) fn case(self) -> Result<(u64, Self)> {
        match self.fields().last() {
            Some(WireField { number, value: Value::Bytes(bytes), .. }) => Ok((number, Self::parse(bytes)?)),
            _ => Err(corrupt("a page does not name its encoding")),
        }
    }

    /// A copy that lacks the given fields.
    pub(super) fn without(self, numbers: &[u64]) -> Builder {
        let mut kept = Vec::new();
        for field in self.fields().filter(|field| !numbers.contains(&field.number)) {
            kept.extend_from_slice(field.encoded);
        }
        Builder(kept)
    }
}

/// A message being written.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Builder(pub Vec<u8>);

pub(super) fn message() -> Builder {
    Builder::default()
}

impl Builder {
    fn varint(mut self, mut value: u64) -> Self {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
        self
    }

    pub(super) fn optional_int(self, number: u64, value: Option<u64>) -> Self {
        match value {
            Some(value) => self.varint(number << 3).varint(value),
            None => self,
        }
    }

    pub(super) fn int(self, number: u64, value: u64) -> Self {
        self.optional_int(number, (value != 0).then_some(value))
    }

    pub(super) fn ints(self, number: u64, values: &[u64]) -> Self {
        self.child(number, values.iter().fold(message(), |packed, &value| packed.varint(value)))
    }

    pub(super) fn bytes(self, number: u64, bytes: &[u8]) -> Self {
        let mut builder = self.varint(number << 3 | 2).varint(bytes.len() as u64);
        builder.0.extend_from_slice(bytes);
        builder
    }

    pub(super) fn text(self, number: u64, text: &str) -> Self {
        self.bytes(number, text.as_bytes())
    }

    pub(super) fn child(self, number: u64, child: Self) -> Self {
        self.bytes(number, &child.0)
    }

    /// One entry of a map field.
    pub(super) fn pair(self, number: u64, key: &str, value: &[u8]) -> Self {
        self.child(number, message().text(map_entry::KEY, key).bytes(map_entry::VALUE, value))
    }

    pub(super) fn properties(self, number: u64, properties: &Properties) -> Self {
        properties.iter().fold(self, |builder, (key, value)| builder.pair(number, key, value.as_bytes()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn encodes_the_documented_wire_form() {
        assert_eq!(message().int(1, 150).text(2, "hi").0, [0x08, 0x96, 0x01, 0x12, 2, b'h', b'i']);
    }

    #[test]
    fn reads_repeated_integers_packed_or_not() {
        let encoded = message().int(4, 7).ints(4, &[0, u64::MAX]);
        assert_eq!(Message::parse(&encoded.0).unwrap().ints(4).unwrap(), [7, 0, u64::MAX]);
    }

    #[test]
    fn copies_fields_it_knows_nothing_about() {
        let encoded = message().int(1, 5).text(900, "new");
        assert_eq!(Message::parse(&encoded.0).unwrap().without(&[1]), message().text(900, "new"));
    }
}
