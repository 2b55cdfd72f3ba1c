//! The formats that give each object a line.

use super::ListedObject;
use super::columns::Columns;
use super::notes::{Output, Remark};
use super::s5cmd::S5cmd;
use super::size::parse_size;
use super::words::split_word;
use crate::base::text::without_mark;
use crate::base::time::Written;

pub(super) enum Layout {
    /// A key or a URI.
    Keys,
    /// Time, size, key: `aws s3 ls` and `s3cmd ls`.
    Dated {
        has_units: bool,
    },
    /// Size, perhaps a time, key: `rclone ls`, `rclone lsl` and `gcloud storage ls -l`.
    Sized,
    S5cmd(S5cmd),
    Columns(Box<Columns>),
}

impl Layout {
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Keys => "keys",
            Self::Dated { .. } => "aws-s3-ls",
            Self::Sized => "sizes-and-keys",
            Self::S5cmd(_) => "s5cmd-ls",
            Self::Columns(columns) => columns.format_name(),
        }
    }
}

pub(super) struct Lines {
    pub layout: Layout,
    line_end: u8,
    /// How many entries came before the section that the next footer sums up.
    summed: u64,
}

impl Lines {
    pub(super) fn new(layout: Layout, head: &[u8]) -> Self {
        let line_end = if head.contains(&b'\r') && !head.contains(&b'\n') { b'\r' } else { b'\n' };
        Self { layout, line_end, summed: 0 }
    }

    /// Reads the whole lines of `text`, and says how many bytes they took.
    pub(super) fn read(&mut self, text: &[u8], is_last: bool, out: &mut Output) -> usize {
        let mut rest = text;
        loop {
            if let Layout::Columns(columns) = &self.layout {
                rest = columns.read_quoted(rest, self.line_end, out);
            }
            let Some(mut end) = memchr::memchr(self.line_end, rest) else { break };
            let mut lines = 1;
            if let Layout::Columns(columns) = &mut self.layout
                && columns.ends_in_quotes(&rest[..end])
            {
                let Some(length) = columns.record_length(rest, is_last) else { break };
                end = length.map_or(end, |length| length - usize::from(rest[length - 1] == self.line_end));
                lines += memchr::memchr_iter(self.line_end, &rest[..end]).count() as u64;
            }
            self.read_line(&rest[..end], out);
            out.progress.line += lines;
            rest = rest.get(end + 1..).unwrap_or_default();
        }
        if is_last {
            let unended = std::mem::take(&mut rest);
            self.read_line(unended, out);
            // Part of a row, unlike a sum or a note below the rows, has part of a path or an open quote.
            let has_open_quote = memchr::memchr_iter(b'"', unended).count() % 2 == 1;
            if out.is_at_unreadable() && (has_open_quote || unended.contains(&b'/')) {
                out.remark(Remark::Truncated);
            }
            if let Layout::S5cmd(listing) = &self.layout {
                listing.finish(out);
            }
        }
        text.len() - rest.len()
    }

    fn read_line(&mut self, mut line: &[u8], out: &mut Output) {
        // Files that were joined each bring their mark.
        line = without_mark(line);
        while let [rest @ .., b'\r' | 0x1a] = line {
            line = rest;
        }
        let read = match &mut self.layout {
            _ if matches!(line, [b'`', b'`', b'`', ..]) => Ok(()),
            Layout::Columns(columns) => columns.read(line, out),
            _ if line.trim_ascii().is_empty() => Ok(()),
            Layout::Keys => read_key(line.trim_ascii(), out),
            &mut Layout::Dated { has_units } => self.read_dated(line, has_units, out),
            Layout::S5cmd(listing) => listing.read(line, out),
            Layout::Sized if line.starts_with(b"TOTAL:") || line.ends_with(b"/:") => Ok(()),
            Layout::Sized => sized(line).map(|row| row.emit(out)).ok_or("expected a size and a key"),
        };
        if let Err(cause) = read {
            out.unreadable(cause, line);
        }
    }

    fn read_dated(&mut self, line: &[u8], has_units: bool, out: &mut Output) -> Result<(), &'static str> {
        if let Some(row) = dated(line, has_units) {
            if has_units {
                out.remark(Remark::RoundedSizes);
            }
            row.emit(out);
            return Ok(());
        }
        let line = line.trim_ascii();
        if line.starts_with(b"PRE ") {
            out.remark(Remark::NotRecursive);
            return Err("this is a folder; list with --recursive");
        }
        if let Some(total) = line.strip_prefix(b"Total Objects: ").and_then(parse_size) {
            if total > out.progress.entries - std::mem::replace(&mut self.summed, out.progress.entries) {
                out.remark(Remark::Truncated);
            }
            return Ok(());
        }
        line.starts_with(b"Total Size: ").then_some(()).ok_or("expected a date, a time, a size and a key")
    }
}

/// Whether a line holds more than a key. Reading another tool's columns as keys would make up folders.
pub(super) fn has_columns(line: &[u8]) -> bool {
    let before_slash = line.split(|&byte| byte == b'/').next().unwrap_or_default();
    let holds = |text: &[u8], part: &[u8]| text.windows(part.len()).any(|window| window == part);
    let last_word = before_slash.iter().rposition(|byte| b" ,;|".contains(byte));
    let ends_in_path = last_word.is_some_and(|at| crate::audit::uri::is_absolute(&line[at + 1..]));
    let starts_with_size = sized(line).is_some_and(|row| !row.time.is_empty());
    memchr::memchr2(b'\t', b'"', line).is_some() && (line.contains(&b'\t') || holds(line, b"\",\""))
        || last_word.is_some() && (holds(before_slash, b"  ") || ends_in_path || starts_with_size)
}

fn read_key(line: &[u8], out: &mut Output) -> Result<(), &'static str> {
    let key = line.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")).unwrap_or(line);
    let is_heading = |name: &&str| key.eq_ignore_ascii_case(name.as_bytes());
    // `gcloud storage ls -r` heads each folder with its name and a colon, and `find` starts with a dot.
    if key.ends_with(b"/:")
        || key == b"."
        || out.progress.line == 1 && ["key", "path", "uri"].iter().any(is_heading)
    {
        return Ok(());
    }
    if key.iter().any(|&byte| byte < b' ') {
        return Err("a key on a line of its own cannot hold control characters");
    }
    if has_columns(line) {
        return Err("the line has columns of an unknown kind");
    }
    out.remark(Remark::NoSizes);
    out.entry(&ListedObject { key: key.strip_prefix(b"./").unwrap_or(key), ..ListedObject::default() });
    Ok(())
}

pub(super) struct Row<'a> {
    time: &'a [u8],
    size: u64,
    key: &'a [u8],
}

impl Row<'_> {
    fn emit(&self, out: &mut Output) {
        let modified = out.time(self.time);
        out.entry(&ListedObject { key: self.key, size: self.size, modified, ..ListedObject::default() });
    }
}

pub(super) fn dated(line: &[u8], has_units: bool) -> Option<Row<'_>> {
    let (time, rest) = split_time(line.trim_ascii_start())?;
    let (number, rest) = split_word(rest)?;
    if !has_units {
        return Some(Row { time, size: parse_size(number)?, key: after_gap(rest) });
    }
    let (unit, key) = split_word(rest)?;
    let power = match unit {
        b"Byte" | b"Bytes" => 0,
        [prefix, b'i', b'B'] => b"KMGT".iter().position(|known| known == prefix)? + 1,
        _ => return None,
    };
    let tenths = match number {
        [whole @ .., b'.', tenth] => parse_size(whole)? * 10 + parse_size(&[*tenth])?,
        whole => parse_size(whole)? * 10,
    };
    (tenths < 20_000).then(|| Row { time, size: ((tenths << (10 * power)) + 5) / 10, key })
}

pub(super) fn sized(line: &[u8]) -> Option<Row<'_>> {
    let (number, rest) = split_word(line)?;
    let (time, key) = split_time(rest.trim_ascii_start()).unwrap_or((&[], rest));
    Some(Row { time, size: parse_size(number)?, key: after_gap(key) })
}

/// A key may begin with a space, but tools that print URIs put a wider gap in front of them.
fn after_gap(rest: &[u8]) -> &[u8] {
    let trimmed = rest.trim_ascii_start();
    if trimmed.len() < rest.len() && crate::audit::uri::is_absolute(trimmed) { trimmed } else { rest }
}

fn split_time(text: &[u8]) -> Option<(&[u8], &[u8])> {
    const SHORTEST: usize = "2026-01-02 03:04".len();
    let end = SHORTEST + text.get(SHORTEST..)?.iter().position(u8::is_ascii_whitespace)?;
    Written::iso(&text[..end]).map(|_| (&text[..end], &text[end + 1..]))
}
