//! FlatBuffers tables, by field slot.

use crate::Result;
use crate::lance::format::bytes::{Cursor, corrupt, pad, put, slice};

#[derive(Clone, Copy, Default)]
pub(crate) struct Table<'a> {
    buffer: &'a [u8],
    position: u64,
    /// Where each field lies, as 16-bit distances from `position`. Zero is absent.
    slots: &'a [u8],
}

/// The position that the 32-bit forward offset at `position` points to.
fn follow(buffer: &[u8], position: u64) -> Result<u64> {
    Ok(position + Cursor::at(buffer, position)?.uint(4)?)
}

impl<'a> Table<'a> {
    pub(crate) fn root(buffer: &'a [u8]) -> Result<Self> {
        Self::behind(buffer, 0)
    }

    fn behind(buffer: &'a [u8], pointer: u64) -> Result<Self> {
        let position = follow(buffer, pointer)?;
        let distance = Cursor::at(buffer, position)?.uint(4)? as i32;
        let mut vtable = Cursor::at(buffer, position.wrapping_add_signed(-i64::from(distance)))?;
        let size = vtable.uint(4)? & 0xffff;
        Ok(Self { buffer, position, slots: vtable.take(size.saturating_sub(4))? })
    }

    fn field(self, slot: u64) -> Option<u64> {
        let distance = Cursor::at(self.slots, slot * 2).and_then(|mut entry| entry.uint(2)).ok()?;
        (distance != 0).then_some(self.position + distance)
    }

    pub(crate) fn has(self, slot: u64) -> bool {
        self.field(slot).is_some()
    }

    pub(crate) fn uint_or(self, slot: u64, width: u64, default: u64) -> Result<u64> {
        self.field(slot).map_or(Ok(default), |position| Cursor::at(self.buffer, position)?.uint(width))
    }

    pub(crate) fn uint(self, slot: u64, width: u64) -> Result<u64> {
        self.uint_or(slot, width, 0)
    }

    /// Empty when absent.
    pub(crate) fn table(self, slot: u64) -> Result<Self> {
        self.field(slot).map_or(Ok(Self::default()), |pointer| Self::behind(self.buffer, pointer))
    }

    /// Where a vector's items start, and their bytes.
    fn items(self, slot: u64, item_size: u64) -> Result<(u64, &'a [u8])> {
        let Some(pointer) = self.field(slot) else { return Ok((0, &[])) };
        let position = follow(self.buffer, pointer)?;
        let count = Cursor::at(self.buffer, position)?.uint(4)?;
        Ok((position + 4, slice(self.buffer, position + 4, count * item_size)?))
    }

    /// The bytes of a vector of scalars or structs.
    pub(crate) fn vector(self, slot: u64, item_size: u64) -> Result<&'a [u8]> {
        Ok(self.items(slot, item_size)?.1)
    }

    pub(crate) fn text(self, slot: u64) -> Result<&'a str> {
        str::from_utf8(self.vector(slot, 1)?).map_err(|_| corrupt("a name is not UTF-8"))
    }

    pub(crate) fn tables(self, slot: u64) -> Result<Vec<Self>> {
        let (start, pointers) = self.items(slot, 4)?;
        let mut tables = Vec::new();
        for index in 0..pointers.len() as u64 / 4 {
            tables.push(Self::behind(self.buffer, start + index * 4)?);
        }
        Ok(tables)
    }
}

/// A value to be written. A table lists its fields by slot.
pub(crate) enum Item {
    Absent,
    /// Written eight bytes wide, of which a reader takes as many as its type has.
    Scalar(u64),
    Text(Vec<u8>),
    /// A vector of structs of two 64-bit integers.
    Pairs(Vec<[u64; 2]>),
    /// The same with three.
    Triples(Vec<[u64; 3]>),
    Table(Vec<Item>),
    Tables(Vec<Item>),
}

impl Item {
    /// A buffer with this table at its root, a multiple of eight bytes long.
    pub(crate) fn encode(&self) -> Vec<u8> {
        let mut out = vec![0; 4];
        self.write(&mut out, 0);
        pad(&mut out, 8);
        out
    }

    /// Fills the slot at `slot` with a scalar, or with the offset to an item appended to `out`.
    fn write(&self, out: &mut Vec<u8>, slot: usize) {
        let link = |out: &mut Vec<u8>, head: usize| {
            // The content after the four-byte head is then aligned for any scalar.
            out.resize((out.len() + 4).next_multiple_of(8) - 4, 0);
            let offset = (out.len() - slot) as u32;
            out[slot..slot + 4].copy_from_slice(&offset.to_le_bytes());
            put(out, head, 4);
        };
        let write_structs = |out: &mut Vec<u8>, count: usize, numbers: &[u64]| {
            link(out, count);
            numbers.iter().for_each(|number| out.extend_from_slice(&number.to_le_bytes()));
        };
        let write_all = |out: &mut Vec<u8>, items: &[Item], slot_size: usize| {
            let first = out.len();
            out.resize(first + items.len() * slot_size, 0);
            items.iter().enumerate().for_each(|(index, item)| item.write(out, first + index * slot_size));
        };
        match self {
            Self::Absent => {}
            Self::Scalar(value) => out[slot..slot + 8].copy_from_slice(&value.to_le_bytes()),
            Self::Text(text) => {
                link(out, text.len());
                out.extend_from_slice(text);
                out.push(0);
            }
            Self::Pairs(pairs) => write_structs(out, pairs.len(), pairs.as_flattened()),
            Self::Triples(triples) => write_structs(out, triples.len(), triples.as_flattened()),
            Self::Tables(tables) => {
                link(out, tables.len());
                write_all(out, tables, 4);
            }
            Self::Table(fields) => {
                pad(out, 2);
                let vtable = out.len();
                put(out, 4 + fields.len() * 2, 2);
                put(out, 4 + fields.len() * 8, 2);
                for (index, field) in fields.iter().enumerate() {
                    put(out, if matches!(field, Self::Absent) { 0 } else { 4 + index * 8 }, 2);
                }
                let position = (out.len() + 4).next_multiple_of(8) - 4;
                link(out, position - vtable);
                write_all(out, fields, 8);
            }
        }
    }
}
