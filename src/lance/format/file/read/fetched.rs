//! The parts of one file that are in memory, and those that a decoder has asked for.

use crate::Result;
use crate::base::order::sort_by;
use crate::lance::format::bytes::truncated;
use std::cell::RefCell;
use std::ops::Range;

/// Ranges this close are fetched as one, since a request costs more than the bytes between them.
const NEAR: u64 = 64 << 10;
/// A range this long is fetched alone, so that its buffer can become a column without a copy.
const LONG: u64 = 1 << 20;
/// Short ranges are joined up to this length.
const LONGEST_JOINED: u64 = 8 << 20;

struct Part {
    start: u64,
    bytes: Vec<u8>,
}

impl Part {
    fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }
}

pub(crate) struct Fetched {
    size: u64,
    /// In order. They may overlap, but none lies inside another.
    parts: Vec<Part>,
    wanted: RefCell<Vec<Range<u64>>>,
}

impl Fetched {
    pub(crate) fn new(file_size: u64) -> Self {
        Self { size: file_size, parts: Vec::new(), wanted: RefCell::default() }
    }

    pub(crate) fn whole(bytes: Vec<u8>) -> Self {
        let mut file = Self::new(bytes.len() as u64);
        file.insert(0, bytes);
        file
    }

    /// The size of the whole file.
    pub(crate) fn size(&self) -> u64 {
        self.size
    }

    pub(crate) fn insert(&mut self, start: u64, bytes: Vec<u8>) {
        let part = Part { start, bytes };
        if self.holder(start, part.end()).is_none() {
            let first = self.parts.partition_point(|other| other.start < start);
            while self.parts.get(first).is_some_and(|other| other.end() <= part.end()) {
                self.parts.remove(first);
            }
            self.parts.insert(first, part);
        }
    }

    /// The position of the part that holds all of `start..end`.
    fn holder(&self, start: u64, end: u64) -> Option<usize> {
        let last = self.parts.partition_point(|part| part.start <= start).checked_sub(1)?;
        (end <= self.parts[last].end()).then_some(last)
    }

    /// `None`, with the range noted as wanted, if the bytes are not in memory.
    pub(crate) fn get(&self, start: u64, length: u64) -> Result<Option<&[u8]>> {
        let end = start.checked_add(length).filter(|&end| end <= self.size).ok_or_else(truncated)?;
        if length == 0 {
            return Ok(Some(&[]));
        }
        let Some(position) = self.holder(start, end) else {
            self.wanted.borrow_mut().push(start..end);
            return Ok(None);
        };
        let part = &self.parts[position];
        Ok(Some(&part.bytes[(start - part.start) as usize..(end - part.start) as usize]))
    }

    /// Gives up a long part that is exactly these bytes. Call it only once nothing more is wanted.
    pub(super) fn remove(&mut self, start: u64, length: u64) -> Option<Vec<u8>> {
        let position = self.holder(start, start.checked_add(length)?)?;
        let is_exact = length >= LONG && self.parts[position].bytes.len() as u64 == length;
        is_exact.then(|| self.parts.remove(position).bytes)
    }

    /// What was asked for and is missing: sorted, with near ranges joined.
    pub(crate) fn take_wanted(&mut self) -> Vec<Range<u64>> {
        let mut wanted = self.wanted.take();
        sort_by(&mut wanted, |a, b| a.start.cmp(&b.start));
        let mut joined: Vec<Range<u64>> = Vec::new();
        let mut last_is_long = false;
        for range in wanted {
            let is_long = range.end - range.start >= LONG;
            let joins = |last: &Range<u64>| {
                let is_near = range.start <= last.end.saturating_add(NEAR) && !is_long && !last_is_long;
                range.start < last.end || is_near && range.end - last.start <= LONGEST_JOINED
            };
            match joined.last_mut() {
                Some(last) if joins(last) => last.end = last.end.max(range.end),
                _ => {
                    joined.push(range);
                    last_is_long = is_long;
                }
            }
        }
        joined
    }
}
