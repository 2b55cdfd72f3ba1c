//! Decodes a page's values one at a time, so that they take no room besides the page.

use super::Read;
use super::field::{Field, Type};
use super::integers::{Bits, Deltas, Runs};
use super::thrift::take;

pub(super) const DAMAGED: &str = "a page's values are damaged";

pub(super) const PLAIN: u64 = 0;
pub(super) const PLAIN_DICTIONARY: u64 = 2;
pub(super) const RLE: u64 = 3;
const DELTA_BINARY_PACKED: u64 = 5;
const DELTA_LENGTH_BYTE_ARRAY: u64 = 6;
const DELTA_BYTE_ARRAY: u64 = 7;
const RLE_DICTIONARY: u64 = 8;
const BYTE_STREAM_SPLIT: u64 = 9;

#[derive(Default)]
pub(super) struct Dictionary {
    pub page: Vec<u8>,
    starts: Vec<usize>,
}

impl Dictionary {
    /// Finds the values in a new `page`.
    pub(super) fn index(&mut self, field: &Field, count: u32) -> Option<()> {
        self.starts.clear();
        let mut at = 0;
        for _ in 0..count {
            self.starts.push(at);
            plain(field, &self.page, &mut at)?;
        }
        Some(())
    }
}

/// How a page is encoded, and how far it has been read.
pub(super) enum Values {
    Plain {
        at: usize,
    },
    PackedFlags(Bits),
    FlagRuns(Runs),
    Indices(Runs),
    Integers(Deltas),
    /// With `shared`, each text starts with that many bytes of the one before it.
    Texts {
        shared: Option<Deltas>,
        lengths: Deltas,
        at: usize,
    },
    /// All first bytes, then all second ones, and so on.
    Split {
        at: usize,
        count: usize,
        left: usize,
    },
}

impl Values {
    /// For at most `count` values, from `at` to the page's end.
    pub(super) fn new(encoding: u64, field: &Field, page: &[u8], at: usize, count: u32) -> Read<Self> {
        let values = match (encoding, field.stored) {
            // Every row is null.
            _ if at == page.len() => Some(Self::Plain { at }),
            (PLAIN, Type::Boolean) => Some(Self::PackedFlags(Bits::new(at, 1))),
            (PLAIN, _) => Some(Self::Plain { at }),
            (RLE, Type::Boolean) => Runs::new(at + 4, page.len(), 1).map(Self::FlagRuns),
            (PLAIN_DICTIONARY | RLE_DICTIONARY, _) => {
                page.get(at).and_then(|&width| Runs::new(at + 1, page.len(), width)).map(Self::Indices)
            }
            (DELTA_BINARY_PACKED, Type::Int32 | Type::Int64) => {
                Deltas::new(page, at, count).map(Self::Integers)
            }
            (DELTA_LENGTH_BYTE_ARRAY, Type::Bytes) => Self::texts(None, page, at, count),
            (DELTA_BYTE_ARRAY, Type::Bytes | Type::FixedBytes(_)) => {
                Deltas::new(page, at, count).and_then(|shared| {
                    let end = shared.end(page)?;
                    Self::texts(Some(shared), page, end, count)
                })
            }
            (BYTE_STREAM_SPLIT, _) => {
                let count = field.width().and_then(|width| page.get(at..)?.len().checked_div(width));
                count.map(|count| Self::Split { at, count, left: count })
            }
            _ => return Err("a page has an encoding that is not known"),
        };
        values.ok_or(DAMAGED)
    }

    fn texts(shared: Option<Deltas>, page: &[u8], at: usize, count: u32) -> Option<Self> {
        let lengths = Deltas::new(page, at, count)?;
        Some(Self::Texts { shared, at: lengths.end(page)?, lengths })
    }

    /// The next value as `PLAIN` has it. One that lies nowhere in that form is put together in `last`.
    #[inline(always)]
    pub(super) fn next<'a>(
        &mut self,
        field: &Field,
        page: &'a [u8],
        dictionary: &'a Dictionary,
        last: &'a mut Vec<u8>,
    ) -> Option<&'a [u8]> {
        let flag = |bit: u64| if bit == 0 { &[0][..] } else { &[1] };
        match self {
            Self::Plain { at } => return plain(field, page, at),
            Self::PackedFlags(bits) => return bits.next(page).map(flag),
            Self::FlagRuns(runs) => return runs.next(page).map(flag),
            Self::Indices(runs) => {
                let mut at = *dictionary.starts.get(runs.next(page)? as usize)?;
                return plain(field, &dictionary.page, &mut at);
            }
            Self::Integers(deltas) => {
                last.clear();
                last.extend_from_slice(&deltas.next(page)?.to_le_bytes());
            }
            Self::Texts { shared, lengths, at } => {
                let kept = if let Some(shared) = shared { shared.next(page)? as u32 as usize } else { 0 };
                last.truncate(last.get(..kept)?.len());
                last.extend_from_slice(take(page, at, lengths.next(page)? as u32 as usize)?);
            }
            Self::Split { at, count, left } => {
                *left = left.checked_sub(1)?;
                last.clear();
                for stream in 0..field.width()? {
                    last.push(*page.get(*at + stream * *count)?);
                }
                *at += 1;
            }
        }
        Some(last)
    }
}

#[inline(always)]
fn plain<'a>(field: &Field, page: &'a [u8], at: &mut usize) -> Option<&'a [u8]> {
    let length = match field.width() {
        Some(width) => width,
        None => length_at(page, at)?,
    };
    take(page, at, length)
}

#[inline(always)]
pub(super) fn length_at(page: &[u8], at: &mut usize) -> Option<usize> {
    Some(u32::from_le_bytes(*take(page, at, 4)?.first_chunk()?) as usize)
}
