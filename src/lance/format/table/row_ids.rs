//! What a table with stable row ids records of each row: its id, and the versions that created and last updated it.

use super::Fragment;
use crate::Result;
use crate::lance::format::bytes::{corrupt, ensure, uint};
use crate::lance::format::proto::{
    fragment, number_array, packed_numbers, range, row_ids, row_versions, segment, version_run,
};
use crate::lance::format::protobuf::{Builder, Message, message};
use std::ops::Range;

/// Fewer consecutive ids than this take less room among their neighbours than in a segment of their own.
const LONG_RUN: u64 = 64;

/// A number for each row, held as runs in which it grows by `step` from row to row.
#[derive(Clone, PartialEq)]
struct Sequence {
    step: u64,
    runs: Vec<Run>,
}

#[derive(Clone, PartialEq)]
struct Run {
    rows: Range<u64>,
    first: u64,
}

impl Sequence {
    fn new(step: u64) -> Self {
        Self { step, runs: Vec::new() }
    }

    fn len(&self) -> u64 {
        self.runs.last().map_or(0, |run| run.rows.end)
    }

    fn push(&mut self, first: u64, count: u64) {
        let start = self.len();
        let end = start.saturating_add(count);
        match self.runs.last_mut() {
            _ if count == 0 => {}
            Some(last) if last.first.checked_add((start - last.rows.start) * self.step) == Some(first) => {
                last.rows.end = end;
            }
            _ => self.runs.push(Run { rows: start..end, first }),
        }
    }

    fn extend(&mut self, from: &Self, rows: &Range<u64>) {
        let skipped = from.runs.partition_point(|run| run.rows.end <= rows.start);
        for run in from.runs[skipped..].iter().take_while(|run| run.rows.start < rows.end) {
            let start = run.rows.start.max(rows.start);
            let first = run.first.wrapping_add((start - run.rows.start) * self.step);
            self.push(first, run.rows.end.min(rows.end) - start);
        }
    }

    fn push_segment(&mut self, segment: Message) -> Result<()> {
        let (case, content) = segment.case()?;
        if matches!(case, segment::SORTED_ARRAY | segment::ARRAY) {
            unpack(content)?.into_iter().for_each(|id| self.push(id, 1));
            return Ok(());
        }
        let mut start = content.int(range::START);
        let end = content.int(range::END);
        ensure(start <= end, "a range of row ids ends before it starts")?;
        match case {
            segment::RANGE => self.push(start, end - start),
            segment::RANGE_WITH_HOLES => {
                for hole in unpack(content.message(range::HOLES)?)? {
                    ensure((start..end).contains(&hole), "a range of row ids has a hole outside it")?;
                    self.push(start, hole - start);
                    start = hole + 1;
                }
                self.push(start, end - start);
            }
            segment::RANGE_WITH_BITMAP => {
                let bits = content.bytes(range::BITMAP);
                ensure(
                    bits.len() as u64 == (end - start).div_ceil(8),
                    "a bitmap of row ids has the wrong size",
                )?;
                for offset in 0..end - start {
                    self.push(start + offset, u64::from(bits[offset as usize / 8] >> (offset % 8) & 1));
                }
            }
            _ => return Err(corrupt("its row ids are in an unknown form")),
        }
        Ok(())
    }

    /// Lance takes rows without a recorded version for those of version 1.
    fn of_versions(encoded: Message, rows: u64) -> Result<Self> {
        let mut versions = Self::new(0);
        for run in encoded.messages(row_versions::RUNS)? {
            let mut span = Self::new(1);
            span.push_segment(run.message(version_run::ROWS)?)?;
            versions.push(run.int(version_run::VERSION), span.len());
        }
        versions.push(1, rows.saturating_sub(versions.len()));
        Ok(versions)
    }

    fn encode_versions(&self) -> Builder {
        self.runs.iter().fold(message(), |all, Run { rows, first }| {
            let span = message().child(segment::RANGE, bounds(rows.start, rows.end));
            all.child(
                row_versions::RUNS,
                message().child(version_run::ROWS, span).int(version_run::VERSION, *first),
            )
        })
    }

    fn encode_ids(&self) -> Builder {
        let is_short = |run: &Run| run.rows.end - run.rows.start < LONG_RUN;
        let ids_of = |run: &Run| run.first..run.first.saturating_add(run.rows.end - run.rows.start);
        let mut encoded = message();
        for runs in self.runs.chunk_by(|left, right| is_short(left) && is_short(right)) {
            let segment = match runs {
                [run] => message().child(segment::RANGE, bounds(run.first, ids_of(run).end)),
                _ => scattered(&runs.iter().flat_map(ids_of).collect::<Vec<_>>()),
            };
            encoded = encoded.child(row_ids::SEGMENTS, segment);
        }
        encoded
    }
}

fn bounds(start: u64, end: u64) -> Builder {
    message().int(range::START, start).int(range::END, end)
}

fn unpack(array: Message) -> Result<Vec<u64>> {
    let (case, packed) = array.case()?;
    let width = match case {
        number_array::U16 => 2,
        number_array::U32 => 4,
        number_array::U64 => 8,
        _ => return Err(corrupt("its row ids are in an unknown form")),
    };
    let base = packed.int(packed_numbers::BASE);
    let offsets = packed.bytes(packed_numbers::OFFSETS).chunks_exact(width);
    Ok(offsets.map(|offset| base.wrapping_add(uint(offset))).collect())
}

/// The smallest segment for ids that are not consecutive.
fn scattered(ids: &[u64]) -> Builder {
    let lowest = ids.iter().copied().min().unwrap_or(0);
    let spread = ids.iter().copied().max().unwrap_or(0) - lowest;
    let is_sorted = ids.is_sorted();
    if is_sorted && spread / 16 < ids.len() as u64 {
        let mut bits = vec![0; spread as usize / 8 + 1];
        ids.iter().for_each(|id| bits[(id - lowest) as usize / 8] |= 1 << ((id - lowest) % 8));
        let content = bounds(lowest, lowest + spread + 1).bytes(range::BITMAP, &bits);
        return message().child(segment::RANGE_WITH_BITMAP, content);
    }
    let (case, width, base) = match spread {
        0..=0xffff => (number_array::U16, 2, lowest),
        0x1_0000..=0xffff_ffff => (number_array::U32, 4, lowest),
        _ => (number_array::U64, 8, 0),
    };
    let mut offsets = Vec::new();
    ids.iter().for_each(|id| offsets.extend_from_slice(&(id - base).to_le_bytes()[..width]));
    let packed = message().int(packed_numbers::BASE, base).bytes(packed_numbers::OFFSETS, &offsets);
    message()
        .child(if is_sorted { segment::SORTED_ARRAY } else { segment::ARRAY }, message().child(case, packed))
}

/// The ids and versions of some rows, which they keep when they move to another fragment.
#[derive(Clone, PartialEq)]
pub(crate) struct Lineage {
    ids: Sequence,
    created: Sequence,
    updated: Sequence,
}

impl Default for Lineage {
    fn default() -> Self {
        Self { ids: Sequence::new(1), created: Sequence::new(0), updated: Sequence::new(0) }
    }
}

impl Lineage {
    /// Of all rows of a fragment, deleted ones included. Its table must have stable row ids.
    pub(crate) fn of(fragment: &Fragment) -> Result<Self> {
        if fragment.has_external_row_ids()? {
            return Err(crate::error!(Unsupported, "the table keeps row ids in files of their own"));
        }
        let rows = fragment.physical_rows;
        let fragment = Message::parse(&fragment.encoded)?;
        let mut ids = Sequence::new(1);
        for segment in fragment.message(fragment::ROW_IDS)?.messages(row_ids::SEGMENTS)? {
            ids.push_segment(segment)?;
        }
        ensure(ids.len() == rows, "a fragment does not have one row id for each row")?;
        Ok(Self {
            ids,
            created: Sequence::of_versions(fragment.message(fragment::CREATED_AT)?, rows)?,
            updated: Sequence::of_versions(fragment.message(fragment::UPDATED_AT)?, rows)?,
        })
    }

    pub(super) fn len(&self) -> u64 {
        self.ids.len()
    }

    /// Adds those of `from`'s rows at these positions.
    pub(crate) fn extend(&mut self, from: &Self, rows: Range<u64>) {
        self.ids.extend(&from.ids, &rows);
        self.created.extend(&from.created, &rows);
        self.updated.extend(&from.updated, &rows);
    }

    /// Adds rows that `version` creates.
    pub(super) fn push_new(&mut self, first_id: u64, count: u64, version: u64) {
        self.ids.push(first_id, count);
        self.created.push(version, count);
        self.updated.push(version, count);
    }

    pub(super) fn mark_updated(&mut self, version: u64) {
        self.updated.runs.clear();
        self.updated.push(version, self.ids.len());
    }

    pub(super) fn encode_into(&self, fragment: Builder) -> Builder {
        fragment
            .child(fragment::ROW_IDS, self.ids.encode_ids())
            .child(fragment::UPDATED_AT, self.updated.encode_versions())
            .child(fragment::CREATED_AT, self.created.encode_versions())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_in_every_form_come_back_as_they_were() {
        let dense = (0..300).filter(|id| id % 3 != 0).collect();
        let mixed = (500..700).chain([3, 1]).chain(800..900).collect();
        let cases: [Vec<u64>; 6] =
            [dense, mixed, vec![5, 900], vec![70_000, 2], vec![1, 1 << 40], (7..9).collect()];
        for ids in cases {
            let mut lineage = Lineage::default();
            ids.iter().for_each(|&id| lineage.push_new(id, 1, id / 100 + 1));
            let encoded = lineage.encode_into(message().int(fragment::PHYSICAL_ROWS, ids.len() as u64));
            let read = Lineage::of(&Fragment::decode(Message::parse(&encoded.0).unwrap()).unwrap()).unwrap();
            assert!(read == lineage, "{ids:?}");

            let mut expected = Lineage::default();
            ids[1..].iter().for_each(|&id| expected.push_new(id, 1, id / 100 + 1));
            let mut tail = Lineage::default();
            tail.extend(&read, 1..ids.len() as u64);
            assert!(tail == expected, "{ids:?}");
        }
    }
}
