//! Cutting a stream of bytes into parts that each hold whole rows, and can be read alone.

use super::arrow::TABLE_MAGIC;
use super::input::check_input_size;
use super::{as_input_error, wire};
use crate::lance::format::arrow::END_OF_STREAM;
use crate::lance::format::arrow::ipc::{CONTINUATION, FILE_MAGIC, Framed, Ipc, frame};
use crate::lance::format::bytes::uint;
use crate::{Error, Result, error};

/// Text without the end of a row for this long goes to the parser, which says what is wrong with it.
const MAX_ROW_TEXT: usize = 64 << 20;
/// A file's padded magic, and the start of its first message.
const HEAD_BYTES: usize = 12;

enum Form {
    Unknown,
    /// The package's own encodings, which come in whole parts.
    Parts,
    /// Text that cannot be cut is gathered.
    Whole,
    Text(Text),
    Arrow(Arrow),
}

pub(crate) struct Splitter {
    form: Form,
    pending: Vec<u8>,
}

impl Splitter {
    pub(crate) fn new() -> Self {
        Self { form: Form::Unknown, pending: Vec::new() }
    }

    pub(crate) fn push(&mut self, mut chunk: Vec<u8>) -> Result<()> {
        match self.pending.is_empty() {
            true => self.pending = chunk,
            false => self.pending.append(&mut chunk),
        }
        if matches!(self.form, Form::Unknown) {
            self.form = form_of(&self.pending);
        }
        check_input_size(self.pending.len())
    }

    /// How many lines of text the parts so far have had.
    pub(crate) fn lines(&self) -> usize {
        if let Form::Text(text) = &self.form { text.lines } else { 0 }
    }

    /// The next part, if all of it has come. `is_over` tells that no more bytes will.
    pub(crate) fn next_part(&mut self, is_over: bool) -> Result<Option<Vec<u8>>> {
        let part = match &mut self.form {
            Form::Arrow(arrow) => return arrow.cut(&mut self.pending, is_over).map_err(as_input_error),
            Form::Text(text) if !is_over => text.cut(&mut self.pending),
            Form::Unknown | Form::Whole if !is_over => Vec::new(),
            _ => std::mem::take(&mut self.pending),
        };
        Ok((!part.is_empty()).then_some(part))
    }
}

fn form_of(head: &[u8]) -> Form {
    if head.starts_with(wire::MAGIC) || head.starts_with(TABLE_MAGIC) {
        Form::Parts
    } else if head.len() < HEAD_BYTES {
        Form::Unknown
    } else if Ipc::recognises(head) {
        Form::Arrow(Arrow::default())
    } else if is_wide_text(head) {
        Form::Whole
    } else {
        Form::Text(Text::default())
    }
}

/// UTF-16 and UTF-32 have zeros around the first bracket.
fn is_wide_text(head: &[u8]) -> bool {
    head[..HEAD_BYTES].contains(&0)
}

/// JSON Lines, or a JSON array.
#[derive(Default)]
struct Text {
    /// How many of the pending bytes have been looked at.
    scanned: usize,
    lines: usize,
    depth: usize,
    is_array: Option<bool>,
    is_in_string: bool,
    is_escaped: bool,
}

impl Text {
    fn cut(&mut self, pending: &mut Vec<u8>) -> Vec<u8> {
        let Some(at) = self.last_gap(&pending[self.scanned..]).map(|at| self.scanned + at) else {
            self.scanned = if pending.len() > MAX_ROW_TEXT { 0 } else { pending.len() };
            return pending.split_off(self.scanned);
        };
        let rest = pending.split_off(at);
        let mut part = std::mem::replace(pending, rest);
        if self.is_array == Some(true) {
            // The comma closes one array, and opens the next.
            part.push(b']');
            pending[0] = b'[';
        }
        self.scanned = pending.len();
        self.lines += part.iter().filter(|&&byte| byte == b'\n').count();
        part
    }

    /// Where the last line break between two rows is, or in an array the last comma.
    fn last_gap(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut gap = None;
        for (at, &byte) in bytes.iter().enumerate() {
            if self.is_in_string {
                self.is_in_string = self.is_escaped || byte != b'"';
                self.is_escaped = !self.is_escaped && byte == b'\\';
                continue;
            }
            match (byte, self.depth, self.is_array) {
                (b'"', ..) => self.is_in_string = true,
                (b'[' | b'{', ..) => {
                    self.is_array.get_or_insert(byte == b'[');
                    self.depth += 1;
                }
                (b']' | b'}', 1.., _) => self.depth -= 1,
                (b'\n', 0, Some(false)) | (b',', 1, Some(true)) => gap = Some(at),
                _ => {}
            }
        }
        gap
    }
}

/// Arrow streams and files, one after the other. Each part is a stream with the dictionaries that are in force.
#[derive(Default)]
struct Arrow {
    /// The message, while a stream is open.
    schema: Option<Vec<u8>>,
    dictionaries: Vec<(u64, Vec<u8>)>,
    /// Whether a file's footer is still to come.
    is_file: bool,
    /// Whether the rest is gathered, as for a file that has its schema only in the footer.
    gathers: bool,
}

fn cut_short() -> Error {
    error!(
        InvalidInput,
        "the Arrow data ends without its end mark, so it may be cut short; close its writer first"
    )
}

impl Arrow {
    fn cut(&mut self, pending: &mut Vec<u8>, is_over: bool) -> Result<Option<Vec<u8>>> {
        if self.schema.is_none() && !self.open(pending)? {
            if self.gathers {
                return Ok((is_over && !pending.is_empty()).then(|| std::mem::take(pending)));
            }
            return if is_over && (self.is_file || !pending.is_empty()) {
                Err(cut_short())
            } else {
                Ok(None)
            };
        }
        let mut part = Vec::new();
        let mut taken = 0;
        while let Some(schema) = &self.schema {
            let rest = &pending[taken..];
            let is_footer =
                self.is_file && rest.len() >= CONTINUATION.len() && !rest.starts_with(&CONTINUATION);
            let Some((length, framed)) = (if is_footer { Some((0, Framed::End)) } else { frame(rest)? })
            else {
                break;
            };
            if part.is_empty() {
                part.extend_from_slice(schema);
                self.dictionaries.iter().for_each(|(_, message)| part.extend_from_slice(message));
            }
            taken += length;
            match framed {
                Framed::End => self.schema = None,
                _ => part.extend_from_slice(&rest[..length]),
            }
            if let Framed::Dictionary { id, is_delta } = framed {
                self.dictionaries.retain(|(earlier, _)| is_delta || *earlier != id);
                self.dictionaries.push((id, rest[..length].to_vec()));
            }
        }
        pending.drain(..taken);
        if part.is_empty() {
            return if is_over { Err(cut_short()) } else { Ok(None) };
        }
        part.extend_from_slice(&END_OF_STREAM);
        Ok(Some(part))
    }

    /// Passes what lies between two streams, and takes the next one's schema. False if that has yet to come.
    fn open(&mut self, pending: &mut Vec<u8>) -> Result<bool> {
        if self.is_file {
            let Some(end) = footer_end(pending) else { return Ok(false) };
            pending.drain(..end);
            self.is_file = false;
        }
        pending.drain(..pending.iter().take_while(|&&byte| byte == 0).count());
        if self.gathers || pending.len() < HEAD_BYTES {
            return Ok(false);
        } else if !Ipc::recognises(pending) {
            return Err(error!(InvalidInput, "data follows the end of an Arrow stream"));
        }
        let start = if pending.starts_with(FILE_MAGIC) { FILE_MAGIC.len().next_multiple_of(8) } else { 0 };
        self.gathers = !pending[start..].starts_with(&CONTINUATION);
        if self.gathers {
            return Ok(false);
        }
        let Some((length, framed)) = frame(&pending[start..])? else { return Ok(false) };
        self.gathers = !matches!(framed, Framed::Schema);
        if self.gathers {
            return Ok(false);
        }
        self.schema = Some(pending[start..start + length].to_vec());
        self.dictionaries.clear();
        self.is_file = start > 0;
        pending.drain(..start + length);
        Ok(true)
    }
}

/// A footer is followed by its length and the magic. Padding, or an old writer's end mark, may come before it.
fn footer_end(bytes: &[u8]) -> Option<usize> {
    const MAX_PADDING: u64 = 64;
    let is_length = |&at: &usize| {
        bytes[at + 4..].starts_with(FILE_MAGIC)
            && (at as u64).checked_sub(uint(&bytes[at..at + 4])).is_some_and(|padding| padding <= MAX_PADDING)
    };
    (0..bytes.len().saturating_sub(4)).find(is_length).map(|at| at + 4 + FILE_MAGIC.len())
}
