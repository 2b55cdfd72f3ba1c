//! Reads a bucket listing chunk by chunk, in whichever format it comes.
//!
//! Keys stay bytes, so one that is not UTF-8 reaches the audit as it is. The caller unpacks gzip and decodes UTF-16.

mod columns;
mod counts;
mod detect;
mod headings;
mod inventory;
mod json;
mod lines;
mod manifest;
mod notes;
mod parquet;
mod s5cmd;
mod size;
mod words;

pub(super) use counts::{RowCount, Stated};
pub(crate) use manifest::{Manifest, Part, part_of_inventory};
pub(crate) use notes::{Notes, UnreadableLine};

use crate::base::text::without_mark;
use crate::{Result, error};
use columns::Columns;
use detect::Format;
use inventory::Shape;
use lines::Lines;
use notes::Output;
use parquet::Parquet;
use std::ops::Range;

/// How much is gathered before the format is decided.
const HEAD_BYTES: usize = 64 << 10;
/// No line or JSON string may be longer.
const MAX_LINE_BYTES: usize = 1 << 20;
const MAX_MANIFEST_BYTES: usize = 64 << 20;

/// One object of a listing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ListedObject<'a> {
    pub origin: Origin<'a>,
    pub key: &'a [u8],
    /// Whether `key` is still URL-encoded, with `+` for a space.
    pub is_encoded: bool,
    pub size: u64,
    /// Milliseconds since 1970.
    pub modified: Option<i64>,
}

/// What a listing says about where its keys start.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Origin<'a> {
    /// Nothing: the key is a full URI, or starts from the audit's base.
    #[default]
    Unstated,
    Bucket(&'a [u8]),
    /// The HTTP address that was listed.
    Url(&'a [u8]),
}

/// Receives what a [`Reader`] finds.
pub struct Sink<'a> {
    pub notes: &'a mut Notes,
    pub entry: &'a mut dyn FnMut(&ListedObject),
}

pub struct Reader {
    progress: notes::Progress,
    /// Text that has arrived and is not yet read.
    pending: Vec<u8>,
    format: Option<Format>,
    /// The columns that an inventory's manifest names.
    columns: Option<Columns>,
    shape: Option<Shape>,
    /// What the manifest says of all its files together.
    stated: Option<Stated>,
    is_cut_short: bool,
}

impl Reader {
    /// `schema` is [`Manifest::schema`], for one of an inventory's files. Times that name
    /// no zone are taken to be `utc_offset_ms` ahead of UTC.
    pub fn new(name: &str, schema: Option<&str>, utc_offset_ms: i64) -> Result<Self> {
        let shape = schema.map(Shape::of_schema).transpose()?.flatten();
        Ok(Self {
            progress: notes::Progress::new(name, utc_offset_ms),
            pending: Vec::new(),
            format: None,
            columns: schema.filter(|_| shape.is_none()).map(Columns::of_inventory).transpose()?,
            stated: shape.as_ref().and_then(|shape| shape.stated.clone()),
            is_cut_short: false,
            shape,
        })
    }

    /// Says that the file is smaller than [`Manifest::sizes`] has it, or is Parquet without its end.
    pub fn cut_short(&mut self) {
        self.is_cut_short = true;
    }

    /// Reads the listing as a Parquet file of `size` bytes. Gives the parts to feed next, each whole and in this
    /// order, until there are none.
    pub fn parquet_parts(&mut self, size: u64) -> Vec<Range<u64>> {
        let start = || Format::Parquet(Box::new(Parquet::new(size, self.shape.take())));
        match self.format.get_or_insert_with(start) {
            Format::Parquet(file) => file.wanted(),
            _ => Vec::new(),
        }
    }

    pub fn feed(&mut self, chunk: &[u8], sink: &mut Sink) -> Result<()> {
        if let Some(Format::Parquet(file)) = &mut self.format {
            return file.feed(chunk, &mut Output { progress: &mut self.progress, sink });
        }
        // The first line completes what is pending, so that the rest can be read where it lies.
        let (first, rest) = chunk.split_at(memchr::memchr(b'\n', chunk).map_or(0, |end| end + 1));
        let mut pieces = first.chunks(MAX_LINE_BYTES).chain(rest.chunks(MAX_LINE_BYTES));
        pieces.try_for_each(|piece| self.read(piece, false, sink))
    }

    /// An inventory's manifest lists no objects itself: its files are to be read next.
    pub fn finish(mut self, sink: &mut Sink) -> Result<Option<Manifest>> {
        if self.is_cut_short {
            // Half a row may hold half a key, a size or a time.
            self.pending.truncate(memchr::memrchr(b'\n', &self.pending).map_or(0, |end| end + 1));
            Output { progress: &mut self.progress, sink }.remark(notes::Remark::CutShort);
        }
        self.read(&[], true, sink)?;
        let is_checked = self.is_cut_short || self.stated.is_some();
        if let Some(stated) = self.stated {
            sink.notes.count_rows(RowCount { stated, files: 1, rows: self.progress.rows });
        }
        let name = &self.progress.name;
        if let Some(Format::Manifest(service)) = self.format {
            return Manifest::read(name, self.pending, service, sink.notes)
                .map(Some)
                .map_err(|cause| cause.within(name));
        }
        // Such a file is reported as partial, even if nothing of it can be read.
        if is_checked {
            return Ok(None);
        }
        Output { progress: &mut self.progress, sink }.close().map(|()| None)
    }

    fn read(&mut self, piece: &[u8], is_last: bool, sink: &mut Sink) -> Result<()> {
        let is_in_place = self.pending.is_empty() && self.format.is_some();
        if !is_in_place {
            self.pending.extend_from_slice(piece);
        }
        if self.format.is_none() && (is_last || self.pending.len() >= HEAD_BYTES) {
            let format = self.detect().map_err(|cause| cause.within(&self.progress.name))?;
            sink.notes.add_format(format.name());
            self.format = Some(format);
        }
        let out = &mut Output { progress: &mut self.progress, sink };
        let text = if is_in_place { piece } else { &self.pending };
        let (used, limit) = match &mut self.format {
            Some(Format::Lines(lines)) => (lines.read(text, is_last, out), MAX_LINE_BYTES),
            Some(Format::Json(json)) => (json.read(text, is_last, out), MAX_LINE_BYTES),
            Some(Format::Manifest(_) | Format::Parquet(_)) | None => (0, MAX_MANIFEST_BYTES),
        };
        match is_in_place {
            true => self.pending.extend_from_slice(&piece[used..]),
            false => drop(self.pending.drain(..used)),
        }
        if self.pending.len() > limit {
            let notes::Progress { name, line, .. } = &self.progress;
            return Err(error!(
                InvalidInput,
                "{name}: line {line} starts a value over the limit of {} MiB",
                limit >> 20
            ));
        }
        Ok(())
    }

    fn detect(&mut self) -> Result<Format> {
        detect::refuse_packed(&self.pending)?;
        self.pending.drain(..self.pending.len() - without_mark(&self.pending).len());
        let head = &self.pending[..self.pending.len().min(HEAD_BYTES)];
        let shaped = self.shape.take().map(|shape| Columns::of_shape(shape, head)).transpose()?;
        match shaped.or(self.columns.take()) {
            Some(columns) => Ok(Format::Lines(Lines::new(lines::Layout::Columns(Box::new(columns)), head))),
            None => detect::format(head),
        }
    }
}
