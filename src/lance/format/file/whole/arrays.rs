//! Format 2.0 pages, each described by a tree of array encodings.

use super::{NULL, Page, buffer, gather, unknown};
use crate::Result;
use crate::lance::format::bytes::{ensure, slice, unsupported};
use crate::lance::format::column::{Budget, Column, ROW_OVERHEAD};
use crate::lance::format::proto::array::*;
use crate::lance::format::protobuf::Message;

/// The case of an encoding, looking through a wrapper that says there are no nulls.
fn unwrapped(encoding: Message) -> Result<(u64, Message)> {
    match encoding.case()? {
        (NULLABLE, nullable) if nullable.has(nullable::NO_NULLS) => {
            nullable.message(nullable::NO_NULLS)?.message(no_nulls::VALUES)?.case()
        }
        other => Ok(other),
    }
}

/// The bytes of a flat array whose values are `width` bytes wide.
fn flat<'a>(page: &Page<'a>, encoding: Message, width: u64) -> Result<&'a [u8]> {
    let (case, flat) = unwrapped(encoding)?;
    if case != FLAT {
        return Err(unknown("array encoding", case));
    }
    let location = flat.message(flat::BUFFER)?;
    if flat.int(flat::BITS) != width * 8
        || location.int(buffer::PLACE) != 0
        || !matches!(flat.message(flat::COMPRESSION)?.text(compression::SCHEME)?, "" | "none")
    {
        return Err(unsupported("compressed, shared or narrowed buffers in file format 2.0"));
    }
    buffer(&page.buffers, location.int(buffer::INDEX))
}

fn offsets<'a>(page: &Page<'a>, encoding: Message, rows: u64) -> Result<&'a [[u8; 8]]> {
    Ok(slice(flat(page, encoding, 8)?, 0, rows.saturating_mul(8))?.as_chunks().0)
}

fn binary(page: &Page, binary: Message, rows: u64, out: &mut Column, budget: &mut Budget) -> Result<()> {
    let bytes = flat(page, binary.message(binary::BYTES)?, 1)?;
    let null_adjustment = binary.int(binary::NULL_ADJUSTMENT);
    let base = out.bytes.len() as u32;
    let mut previous = 0;
    let offsets = offsets(page, binary.message(binary::OFFSETS)?, rows)?;
    let (ends, nulls) = out.grow(offsets.len());
    for row in 0..offsets.len() {
        let offset = u64::from_le_bytes(offsets[row]);
        nulls[row] = offset >= null_adjustment;
        let end = if nulls[row] { offset - null_adjustment } else { offset };
        ensure(previous <= end, "string offsets run backwards")?;
        (ends[row], previous) = (base.wrapping_add(end as u32), end);
    }
    let bytes = slice(bytes, 0, previous)?;
    budget.spend(previous, 1)?;
    out.bytes.extend_from_slice(bytes);
    Ok(())
}

fn dictionary(page: &Page, dictionary: Message, out: &mut Column, budget: &mut Budget) -> Result<()> {
    let mut items = Column::default();
    budget.spend(dictionary.int(dictionary::ITEM_COUNT), ROW_OVERHEAD)?;
    match unwrapped(dictionary.message(dictionary::ITEMS)?)? {
        (BINARY, encoding) => {
            binary(page, encoding, dictionary.int(dictionary::ITEM_COUNT), &mut items, budget)?
        }
        (case, _) => return Err(unknown("array encoding", case)),
    }
    let stored = slice(flat(page, dictionary.message(dictionary::INDICES)?, 1)?, 0, page.rows as u64)?;
    let indices: Vec<u32> =
        stored.iter().map(|&index| u32::from(index).checked_sub(1).unwrap_or(NULL)).collect();
    gather(&items, &indices, out, budget)
}

pub(super) fn strings(page: &Page, out: &mut Column, budget: &mut Budget) -> Result<()> {
    match unwrapped(page.encoding)? {
        (BINARY, encoding) => binary(page, encoding, page.rows as u64, out, budget),
        (DICTIONARY, encoding) => dictionary(page, encoding, out, budget),
        (NULLABLE, nullable) if nullable.has(nullable::ALL_NULLS) => {
            out.repeat(None, page.rows);
            Ok(())
        }
        (case, _) => Err(unknown("array encoding", case)),
    }
}

pub(super) fn is_all_null(page: &Page) -> Result<bool> {
    let all_from = |encoding: Message, null_adjustment: u64| {
        let offsets = offsets(page, encoding, page.rows as u64)?;
        Ok(offsets.iter().all(|&offset| u64::from_le_bytes(offset) >= null_adjustment))
    };
    match unwrapped(page.encoding)? {
        (NULLABLE, nullable) => Ok(nullable.has(nullable::ALL_NULLS)),
        (LIST, list) => all_from(list.message(list::OFFSETS)?, list.int(list::NULL_ADJUSTMENT)),
        (BINARY, binary) => all_from(binary.message(binary::OFFSETS)?, binary.int(binary::NULL_ADJUSTMENT)),
        (DICTIONARY, dictionary) => Ok(flat(page, dictionary.message(dictionary::INDICES)?, 1)
            .is_ok_and(|indices| indices.iter().all(|&index| index == 0))),
        _ => Ok(false),
    }
}
