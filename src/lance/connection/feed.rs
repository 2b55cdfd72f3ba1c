//! Rows that the driver hands over a piece at a time, from its function `rows`.

use crate::Result;
use crate::base::io::Io;
use crate::lance::format::{
    FileFormat, Filler, Input, MAX_DECODED_MIB, PartsSchema, Schema, Splitter, check_input_size,
};
use serde::Deserialize;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "RowFeed"))]
pub(crate) enum Feed {
    /// Encoded objects, which can be asked for again.
    Parts,
    /// Any rows, which come once.
    Stream,
}

#[derive(Default)]
pub(super) struct Pieces {
    asked: u64,
}

impl Pieces {
    /// `None` after the last.
    pub(super) async fn next(&mut self, io: &Io) -> Result<Option<Vec<u8>>> {
        let returned = io.call("rows", self.asked.into(), Vec::new()).await?;
        self.asked += 1;
        Ok(returned.value.is_null().then_some(returned.bytes))
    }
}

/// The schema that objects in parts give.
pub(super) async fn infer_parts(io: &Io) -> Result<Schema> {
    let mut pieces = Pieces::default();
    let mut schema = PartsSchema::default();
    while let Some(part) = pieces.next(io).await? {
        schema.read(&part)?;
    }
    schema.finish()
}

/// Refuses objects in parts that could not be written.
pub(super) async fn check_parts(io: &Io, schema: &Schema, format: FileFormat) -> Result<()> {
    let mut pieces = Pieces::default();
    let mut filler = Filler::new(schema, format)?;
    while let Some(part) = pieces.next(io).await? {
        let input = Input::sniff(&part, MAX_DECODED_MIB)?;
        let mut unread = input.unread(0);
        while filler.read(&mut unread)? {
            filler.rows()?;
            filler.start_next_file();
        }
    }
    filler.rows().map(drop)
}

/// All the rows as one input, for a remote database, which commits each request by itself.
pub(super) async fn gather(io: &Io) -> Result<Vec<u8>> {
    let mut pieces = Pieces::default();
    let mut splitter = Splitter::new();
    let mut rows = Vec::new();
    loop {
        let piece = pieces.next(io).await?;
        let is_over = piece.is_none();
        rows.extend_from_slice(piece.as_deref().unwrap_or_default());
        check_input_size(rows.len())?;
        // It refuses a stream that is cut short.
        splitter.push(piece.unwrap_or_default())?;
        while splitter.next_part(is_over)?.is_some() {}
        if is_over {
            return Ok(rows);
        }
    }
}
