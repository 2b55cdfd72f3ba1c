//! IPC framing: a schema and batches, as a stream or as a file with a footer.

use super::flatbuffer::Table;
use crate::lance::format::bytes::{Cursor, corrupt, ensure, slice, unsupported};
use crate::lance::format::column::Budget;
use crate::lance::format::compression::{lz4_frame, zstd};
use crate::{Error, Result};
use std::borrow::Cow;

pub(crate) const FILE_MAGIC: &[u8] = b"ARROW1";
/// Starts each message, before its length.
pub(crate) const CONTINUATION: [u8; 4] = [0xff; 4];

/// The cases of a message's header.
pub(crate) const SCHEMA: u64 = 1;
pub(crate) const DICTIONARY_BATCH: u64 = 2;
pub(crate) const RECORD_BATCH: u64 = 3;

pub(crate) struct Ipc<'a> {
    pub schema: Table<'a>,
    pub batches: Vec<IpcBatch<'a>>,
    /// A stream may end without its end mark, which is also what a writer that died leaves.
    pub is_closed: bool,
}

pub(crate) struct IpcBatch<'a> {
    /// Set when the batch holds a dictionary's values: its id, and whether they add to earlier ones.
    pub dictionary: Option<(u64, bool)>,
    pub rows: u64,
    pub buffers: Buffers<'a>,
}

/// The case, header and body of the next message. `None` at the end of a stream.
fn next_message<'a>(cursor: &mut Cursor<'a>) -> Result<Option<(u64, Table<'a>, &'a [u8])>> {
    if cursor.0.is_empty() {
        return Ok(None);
    }
    cursor.0 = cursor.0.strip_prefix(&CONTINUATION).unwrap_or(cursor.0);
    let metadata = cursor.sized(4)?;
    if metadata.is_empty() {
        return Ok(None);
    }
    let message = Table::root(metadata)?;
    Ok(Some((message.uint(1, 1)?, message.table(2)?, cursor.take(message.uint(3, 8)?)?)))
}

/// What a message of a stream is.
pub(crate) enum Framed {
    Schema,
    End,
    Dictionary { id: u64, is_delta: bool },
    Other,
}

/// The length of the message that `bytes` start with, once they hold all of it.
pub(crate) fn frame(bytes: &[u8]) -> Result<Option<(usize, Framed)>> {
    let mut cursor = Cursor(bytes.strip_prefix(&CONTINUATION).unwrap_or(bytes));
    let Ok(metadata) = cursor.sized(4) else { return Ok(None) };
    let mut framed = Framed::End;
    if !metadata.is_empty() {
        let message = Table::root(metadata)?;
        if cursor.take(message.uint(3, 8)?).is_err() {
            return Ok(None);
        }
        let header = message.table(2)?;
        framed = match message.uint(1, 1)? {
            SCHEMA => Framed::Schema,
            DICTIONARY_BATCH => {
                Framed::Dictionary { id: header.uint(0, 8)?, is_delta: header.uint(2, 1)? != 0 }
            }
            _ => Framed::Other,
        };
    }
    Ok(Some((bytes.len() - cursor.0.len(), framed)))
}

fn next_batch<'a>(cursor: &mut Cursor<'a>) -> Result<Option<IpcBatch<'a>>> {
    match next_message(cursor)? {
        None => Ok(None),
        Some((RECORD_BATCH, header, body)) => IpcBatch::new(None, header, body).map(Some),
        Some((DICTIONARY_BATCH, header, body)) => {
            let dictionary = Some((header.uint(0, 8)?, header.uint(2, 1)? != 0));
            IpcBatch::new(dictionary, header.table(1)?, body).map(Some)
        }
        Some(_) => Err(corrupt("an Arrow message is not a batch")),
    }
}

impl<'a> Ipc<'a> {
    pub(crate) fn recognises(bytes: &[u8]) -> bool {
        bytes.starts_with(FILE_MAGIC) || bytes.starts_with(&CONTINUATION)
    }

    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut rest = Cursor(bytes);
        let ipc = Self::take(&mut rest)?;
        ensure(rest.0.is_empty(), "it holds more than one Arrow stream or file").map(|()| ipc)
    }

    /// Reads one stream or file. What is left is nothing, or starts another.
    pub(crate) fn take(rest: &mut Cursor<'a>) -> Result<Self> {
        let ipc = match rest.0.starts_with(FILE_MAGIC) {
            true => Self::file(rest.take(file_length(rest.0)?)?)?,
            false => Self::stream(rest)?,
        };
        if ipc.schema.uint(0, 2)? == 0 { Ok(ipc) } else { Err(unsupported("big-endian Arrow data")) }
    }

    fn stream(cursor: &mut Cursor<'a>) -> Result<Self> {
        let Some((SCHEMA, schema, _)) = next_message(cursor)? else {
            return Err(corrupt("an Arrow stream does not start with its schema"));
        };
        let mut batches = Vec::new();
        let mut is_closed = !cursor.0.is_empty();
        while let Some(batch) = next_batch(cursor)? {
            batches.push(batch);
            is_closed = !cursor.0.is_empty();
        }
        cursor.0 = after_padding(cursor.0);
        ensure(is_boundary(cursor.0), "data follows the end of an Arrow stream")?;
        Ok(Self { schema, batches, is_closed })
    }

    fn file(bytes: &'a [u8]) -> Result<Self> {
        const BLOCK: usize = 24;
        /// The end-of-stream mark and padding.
        const MAX_GAP: usize = 128;
        let parts = bytes.strip_suffix(FILE_MAGIC).and_then(<[u8]>::split_last_chunk);
        let (before, &length) = parts.ok_or_else(no_footer)?;
        let start = (before.len() as u64).wrapping_sub(u32::from_le_bytes(length).into());
        let footer_bytes = Cursor::at(before, start)?.0;
        let footer = Table::root(footer_bytes)?;
        let mut batches = Vec::new();
        let mut unread = before.len();
        for dictionaries_then_records in [2, 3] {
            for block in footer.vector(dictionaries_then_records, BLOCK as u64)?.as_chunks::<BLOCK>().0 {
                let mut cursor = Cursor::at(before, Cursor(block).uint(8)?)?;
                let batch = next_batch(&mut cursor)?;
                batches.push(batch.ok_or_else(|| corrupt("an Arrow file's footer points at no batch"))?);
                unread = unread.min(cursor.0.len());
            }
        }
        // Otherwise this is the footer of a second file, after a first that was cut short.
        let reaches_footer = batches.is_empty() || unread <= footer_bytes.len() + MAX_GAP;
        ensure(reaches_footer, "an Arrow file's footer does not list all of its data")?;
        Ok(Self { schema: footer.table(1)?, batches, is_closed: true })
    }
}

fn no_footer() -> Error {
    corrupt("an Arrow file has no footer")
}

fn after_padding(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.iter().take_while(|&&byte| byte == 0).count()..]
}

fn is_boundary(rest: &[u8]) -> bool {
    rest.is_empty() || Ipc::recognises(rest)
}

/// The length of the file that `bytes` start with. Its messages are skipped, since a value may hold the magic.
fn file_length(bytes: &[u8]) -> Result<u64> {
    let mut cursor = Cursor(after_padding(&bytes[FILE_MAGIC.len()..]));
    while cursor.0.starts_with(&CONTINUATION) && next_message(&mut cursor)?.is_some() {}
    let ends_file = |&at: &usize| bytes[at..].strip_prefix(FILE_MAGIC).is_some_and(is_boundary);
    let magic = (bytes.len() - cursor.0.len()..bytes.len()).find(ends_file).ok_or_else(no_footer)?;
    Ok((magic + FILE_MAGIC.len()) as u64)
}

impl<'a> IpcBatch<'a> {
    fn new(dictionary: Option<(u64, bool)>, header: Table<'a>, body: &'a [u8]) -> Result<Self> {
        let buffers = Buffers {
            nodes: Cursor(header.vector(1, 16)?),
            places: Cursor(header.vector(2, 16)?),
            codec: header.has(3).then_some(header.table(3)?.uint(0, 1)?),
            variadic_counts: Cursor(header.vector(4, 8)?),
            body,
        };
        Ok(Self { dictionary, rows: header.uint(0, 8)?, buffers })
    }

    /// A batch without FlatBuffers: a byte that is 0 for rows, 1 for a dictionary and 2 for an addition to one,
    /// that dictionary's id and the row count in 32 bits each, then each part after its length.
    pub(crate) fn unframed(cursor: &mut Cursor<'a>) -> Result<Self> {
        let case = cursor.uint(1)?;
        let id = cursor.uint(4)?;
        let rows = cursor.uint(4)?;
        let mut part = || cursor.sized(4).map(Cursor);
        let buffers = Buffers {
            nodes: part()?,
            places: part()?,
            variadic_counts: part()?,
            codec: None,
            body: part()?.0,
        };
        Ok(Self { dictionary: (case > 0).then_some((id, case == 2)), rows, buffers })
    }
}

/// A batch's arrays and buffers, handed out in schema order.
#[derive(Clone)]
pub(crate) struct Buffers<'a> {
    nodes: Cursor<'a>,
    places: Cursor<'a>,
    variadic_counts: Cursor<'a>,
    codec: Option<u64>,
    body: &'a [u8],
}

impl<'a> Buffers<'a> {
    /// The next array's length and null count.
    pub(crate) fn node(&mut self) -> Result<(u64, u64)> {
        Ok((self.nodes.uint(8)?, self.nodes.uint(8)?))
    }

    /// How many data buffers the next view array has.
    pub(crate) fn variadic_count(&mut self) -> Result<u64> {
        self.variadic_counts.uint(8)
    }

    pub(crate) fn next(&mut self, budget: &mut Budget) -> Result<Cow<'a, [u8]>> {
        const LEFT_PLAIN: u64 = u64::MAX;
        let mut stored = Cursor(slice(self.body, self.places.uint(8)?, self.places.uint(8)?)?);
        let Some(codec) = self.codec.filter(|_| !stored.0.is_empty()) else { return Ok(stored.0.into()) };
        match (stored.uint(8)?, codec) {
            (LEFT_PLAIN, _) => Ok(stored.0.into()),
            (0, _) => Ok(Cow::Borrowed(&[])),
            (length, 0) => lz4_frame(stored.0, length, budget).map(Cow::Owned),
            (length, 1) => zstd(stored.0, length, budget).map(Cow::Owned),
            _ => Err(unsupported("Arrow compression other than LZ4 and ZSTD")),
        }
    }
}
