//! A listing in Parquet. It is read from its end, so the reader says which parts of the file it wants next.
//!
//! Only what a listing needs is read: columns with one value a row, one page of each at a time.

mod codec;
mod field;
mod footer;
mod integers;
mod pages;
mod thrift;
mod values;

use super::columns::{Cells, Columns, Numbers};
use super::headings::{Column, known, named};
use super::inventory::{Service, Shape};
use super::notes::Output;
use crate::{Result, error};
use field::Cell;
use footer::Footer;
use pages::Pages;
use std::ops::Range;

/// The footer's length and the magic.
const TAIL_BYTES: u64 = 8;
const MAX_FOOTER_BYTES: u64 = 256 << 20;
/// A few bytes can stand for millions of rows, and the caller must get a turn to cancel.
const ROWS_PER_FEED: u32 = 1 << 16;

/// The error is why the file cannot be read.
type Read<T> = std::result::Result<T, &'static str>;

pub(super) struct Parquet {
    size: u64,
    /// What the file's manifest says, if it came with one.
    shape: Option<Shape>,
    stage: Stage,
}

enum Stage {
    Tail,
    Footer(Range<u64>),
    Rows(Box<Rows>),
    Done,
}

struct Rows {
    columns: Columns,
    sources: Vec<Source>,
}

/// A column that is needed.
struct Source {
    column: Column,
    pages: Pages,
    /// A time without a zone may be in UTC or in the user's, and the later of the two counts.
    delay_ms: i64,
    /// The row's cell, if it is a number where text is expected.
    digits: String,
}

impl Parquet {
    pub(super) fn new(size: u64, shape: Option<Shape>) -> Self {
        Self { size, shape, stage: Stage::Tail }
    }

    /// The parts to feed next, each whole and in this order. None are left at the end. A part may be empty.
    pub(super) fn wanted(&self) -> Vec<Range<u64>> {
        let mut parts = Vec::new();
        match &self.stage {
            Stage::Tail => parts.push(self.size.saturating_sub(TAIL_BYTES)..self.size),
            Stage::Footer(place) => parts.push(place.clone()),
            Stage::Rows(rows) => {
                parts.extend(rows.sources.iter().filter_map(|source| source.pages.wanted.clone()));
                if parts.is_empty() {
                    parts.push(0..0);
                }
            }
            Stage::Done => {}
        }
        parts
    }

    pub(super) fn feed(&mut self, part: &[u8], out: &mut Output) -> Result<()> {
        self.advance(part, out)
            .map_err(|cause| error!(InvalidInput, "{} cannot be read as Parquet: {cause}", out.progress.name))
    }

    fn advance(&mut self, part: &[u8], out: &mut Output) -> Read<()> {
        match &mut self.stage {
            Stage::Tail => self.stage = Stage::Footer(self.footer_place(part)?),
            Stage::Footer(_) => {
                let rows = Rows::new(
                    &Footer::read(part)?,
                    self.shape.take(),
                    self.size,
                    out.progress.utc_offset_ms,
                )?;
                out.sink.notes.add_format(rows.columns.format_name());
                self.stage = Stage::Rows(Box::new(rows));
            }
            Stage::Rows(rows) => {
                if !rows.feed(part, out)? {
                    self.stage = Stage::Done;
                }
            }
            Stage::Done => {}
        }
        Ok(())
    }

    fn footer_place(&self, tail: &[u8]) -> Read<Range<u64>> {
        let length = match tail.split_first_chunk() {
            Some((length, b"PAR1")) => u64::from(u32::from_le_bytes(*length)),
            _ => return Err("it does not end in PAR1, so it may be cut short"),
        };
        let end = self.size.saturating_sub(TAIL_BYTES);
        let start = end.checked_sub(length).ok_or(footer::DAMAGED)?;
        if length > MAX_FOOTER_BYTES {
            Err("its footer is over the limit of 256 MiB")
        } else {
            Ok(start..end)
        }
    }
}

impl Rows {
    fn new(footer: &Footer, given: Option<Shape>, file_size: u64, utc_offset_ms: i64) -> Read<Self> {
        let columns = named(&footer.names, given.as_ref().and_then(|shape| shape.service));
        if !columns.contains(&Column::Key) || given.is_none() && known(&columns) < 2 {
            return Err("it is no listing: it needs a column key or name, and a size, time or bucket");
        }
        let mut sources = Vec::new();
        for (&column, &(field, position)) in columns.iter().zip(&footer.fields) {
            if column != Column::Other {
                let pages = Pages::new(field, footer.chunks(position, file_size)?);
                let delay_ms = if field.is_local { (-utc_offset_ms).max(0) } else { 0 };
                sources.push(Source { column, pages, delay_ms, digits: String::new() });
            }
        }
        let mut shape = given.unwrap_or_default();
        shape.service = shape.service.or(Service::of_headings(&footer.names));
        Ok(Self { columns: Columns::of_parquet(shape), sources })
    }

    /// Whether any rows are left.
    fn feed(&mut self, part: &[u8], out: &mut Output) -> Read<bool> {
        if let Some(source) = self.sources.iter_mut().find(|source| source.pages.wanted.is_some()) {
            source.pages.feed(part);
        }
        // Nothing new is asked for until all the parts have come, so that each reaches its own column.
        let mut allowance = ROWS_PER_FEED;
        while allowance > 0 && !self.is_waiting() {
            let mut ready = allowance;
            for Source { pages, .. } in &mut self.sources {
                pages.turn()?;
                ready = ready.min(pages.page.rows_left);
            }
            if ready == 0 {
                return Ok(self.is_waiting());
            }
            self.read(ready, out)?;
            allowance -= ready;
        }
        Ok(true)
    }

    fn is_waiting(&self) -> bool {
        self.sources.iter().any(|source| source.pages.wanted.is_some())
    }

    #[inline(never)]
    fn read(&mut self, count: u32, out: &mut Output) -> Read<()> {
        for _ in 0..count {
            let mut cells = Cells::default();
            let mut numbers = Numbers::default();
            for Source { column, pages, delay_ms, digits } in &mut self.sources {
                cells[*column as usize] = Some(match pages.page.next()? {
                    Cell::Text(text) => text,
                    Cell::Number(number) if numbers.take(*column, number.wrapping_add(*delay_ms)) => b"",
                    Cell::Number(number) => {
                        *digits = number.to_string();
                        digits.as_bytes()
                    }
                });
            }
            self.columns.read_decoded(&cells, numbers, out);
            out.progress.line += 1;
        }
        Ok(())
    }
}
