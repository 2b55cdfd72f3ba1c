//! Thrift's compact protocol, in which Parquet writes its footer and its pages' headers.

use super::integers::{signed, unsigned};

const MAX_DEPTH: u8 = 16;
/// No field that is needed has a higher id.
const MAX_FIELD: usize = 11;

const TRUE: u8 = 1;
const FALSE: u8 = 2;
const BYTE: u8 = 3;
const I16: u8 = 4;
const I64: u8 = 6;
const DOUBLE: u8 = 7;
const BINARY: u8 = 8;
const LIST: u8 = 9;
const SET: u8 = 10;
const STRUCT: u8 = 12;

/// What is nested stays encoded until it is asked for.
#[derive(Clone, Copy, Default)]
enum Value<'a> {
    #[default]
    Absent,
    Number(i64),
    Binary(&'a [u8]),
    /// Its items, one after another.
    List(&'a [u8]),
    Struct(&'a [u8]),
}

/// A struct's fields, by id.
#[derive(Default)]
pub(super) struct Struct<'a>([Value<'a>; MAX_FIELD + 1]);

impl<'a> Struct<'a> {
    /// Reads the struct at `at`, and moves past it. `None` if it is damaged or does not end.
    pub(super) fn read(bytes: &'a [u8], at: &mut usize) -> Option<Self> {
        Self::nested(bytes, at, 0)
    }

    fn nested(bytes: &'a [u8], at: &mut usize, depth: u8) -> Option<Self> {
        let mut fields = Self::default();
        let mut id = 0_usize;
        loop {
            let (step, kind) = halves(bytes, at)?;
            if kind == 0 {
                return Some(fields);
            }
            id = if step == 0 { signed(bytes, at)?.try_into().ok()? } else { id.checked_add(step.into())? };
            let value = match kind {
                TRUE | FALSE => Value::Number((kind == TRUE).into()),
                _ => value(bytes, at, kind, depth)?,
            };
            if let Some(field) = fields.0.get_mut(id) {
                *field = value;
            }
        }
    }

    pub(super) fn checksum(&self, id: usize) -> Option<u32> {
        if let Value::Number(number) = self.0[id] { Some(number as u32) } else { None }
    }

    /// `None` if it is negative. A flag is 0 or 1.
    pub(super) fn number(&self, id: usize) -> Option<u64> {
        if let Value::Number(number) = self.0[id] { number.try_into().ok() } else { None }
    }

    pub(super) fn binary(&self, id: usize) -> Option<&'a [u8]> {
        if let Value::Binary(bytes) = self.0[id] { Some(bytes) } else { None }
    }

    pub(super) fn child(&self, id: usize) -> Option<Self> {
        if let Value::Struct(bytes) = self.0[id] { Self::read(bytes, &mut 0) } else { None }
    }

    /// The items of a list of structs.
    pub(super) fn children(&self, id: usize) -> impl Iterator<Item = Self> + use<'a> {
        let items = if let Value::List(items) = self.0[id] { items } else { &[] };
        let mut at = 0;
        std::iter::from_fn(move || Self::read(items, &mut at))
    }
}

fn halves(bytes: &[u8], at: &mut usize) -> Option<(u8, u8)> {
    take(bytes, at, 1).map(|byte| (byte[0] >> 4, byte[0] & 15))
}

#[inline(always)]
pub(super) fn take<'a>(bytes: &'a [u8], at: &mut usize, length: usize) -> Option<&'a [u8]> {
    let taken = bytes.get(*at..at.checked_add(length)?)?;
    *at += length;
    Some(taken)
}

fn value<'a>(bytes: &'a [u8], at: &mut usize, kind: u8, depth: u8) -> Option<Value<'a>> {
    match kind {
        _ if depth > MAX_DEPTH => None,
        TRUE | FALSE | BYTE => take(bytes, at, 1).map(|_| Value::Absent),
        DOUBLE => take(bytes, at, 8).map(|_| Value::Absent),
        I16..=I64 => signed(bytes, at).map(Value::Number),
        BINARY => {
            let length = unsigned(bytes, at)?.try_into().ok()?;
            take(bytes, at, length).map(Value::Binary)
        }
        LIST | SET => {
            let (short_count, kind) = halves(bytes, at)?;
            let count = if short_count == 15 { unsigned(bytes, at)? } else { short_count.into() };
            let start = *at;
            for _ in 0..count {
                value(bytes, at, kind, depth + 1)?;
            }
            Some(Value::List(&bytes[start..*at]))
        }
        STRUCT => {
            let start = *at;
            Struct::nested(bytes, at, depth + 1).map(|_| Value::Struct(&bytes[start..*at]))
        }
        _ => None,
    }
}
