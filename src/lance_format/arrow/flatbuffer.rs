//! FlatBuffers tables, by field slot.

use crate::Result;
use crate::lance_format::bytes::{Cursor, corrupt, slice};

#[derive(Clone, Copy, Default)]
pub struct Table<'a> {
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
    pub fn root(buffer: &'a [u8]) -> Result<Self> {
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

    pub fn has(self, slot: u64) -> bool {
        self.field(slot).is_some()
    }

    pub fn uint_or(self, slot: u64, width: u64, default: u64) -> Result<u64> {
        self.field(slot).map_or(Ok(default), |position| Cursor::at(self.buffer, position)?.uint(width))
    }

    pub fn uint(self, slot: u64, width: u64) -> Result<u64> {
        self.uint_or(slot, width, 0)
    }

    /// Empty when absent.
    pub fn table(self, slot: u64) -> Result<Self> {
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
    pub fn vector(self, slot: u64, item_size: u64) -> Result<&'a [u8]> {
        Ok(self.items(slot, item_size)?.1)
    }

    pub fn text(self, slot: u64) -> Result<&'a str> {
        str::from_utf8(self.vector(slot, 1)?).map_err(|_| corrupt("a name is not UTF-8"))
    }

    pub fn tables(self, slot: u64) -> Result<Vec<Self>> {
        let (start, pointers) = self.items(slot, 4)?;
        let mut tables = Vec::new();
        for index in 0..pointers.len() as u64 / 4 {
            tables.push(Self::behind(self.buffer, start + index * 4)?);
        }
        Ok(tables)
    }
}
