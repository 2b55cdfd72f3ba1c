//! The files of inventories, and any other CSV of keys and sizes.

use super::headings::{Column, guessed, known, named};
use super::inventory::{Service, Shape};
use super::notes::{Output, Remark};
use super::size::{MAX_SIZE, parse_formatted_size, parse_size};
use super::{ListedObject, Origin};
use crate::audit::scan;
use crate::base::csv::{self, Splitter};
use crate::{Result, error};

/// A row's cells, by [`Column`].
pub(super) type Cells<'a> = [Option<&'a [u8]>; Column::Other as usize + 1];

/// From 1973 to 2286. A count outside these years is in some other unit than milliseconds.
const LIKELY_MS: std::ops::Range<i64> = 100_000_000_000..10_000_000_000_000;
/// How far a quoted cell may run on over line ends: a key's limit, and room for the other cells.
const MAX_RECORD_BYTES: usize = 32 << 10;

/// The cells of a row that came as numbers, and so need no parsing.
#[derive(Clone, Copy, Default)]
pub(super) struct Numbers {
    size: Option<u64>,
    modified: Option<i64>,
}

impl Numbers {
    /// False if `number` is not what the column usually holds.
    #[inline(always)]
    pub(super) fn take(&mut self, column: Column, number: i64) -> bool {
        match column {
            Column::Size if matches!(number, 0..=MAX_SIZE) => self.size = Some(number as u64),
            Column::Modified if LIKELY_MS.contains(&number) => self.modified = Some(number),
            _ => return false,
        }
        true
    }
}

pub(super) struct Columns {
    /// Up to the last one that is needed.
    columns: Vec<Column>,
    separator: u8,
    splitter: Splitter,
    /// Only S3's inventories in CSV have URL-encoded keys.
    is_encoded: bool,
    shape: Shape,
    is_parquet: bool,
    /// Until the header has passed, lines are titles.
    header: Option<Vec<u8>>,
    in_titles: bool,
}

impl Columns {
    fn new(mut columns: Vec<Column>, separator: u8, is_encoded: bool) -> Self {
        while columns.pop_if(|last| *last == Column::Other).is_some() {}
        Self {
            columns,
            separator,
            splitter: Splitter::new(separator),
            is_encoded,
            shape: Shape { service: is_encoded.then_some(Service::S3), ..Shape::default() },
            is_parquet: false,
            header: None,
            in_titles: false,
        }
    }

    pub(super) fn of_inventory(schema: &str) -> Result<Self> {
        let columns = named(&schema.split(',').map(str::to_owned).collect::<Vec<_>>(), None);
        if !columns.contains(&Column::Key) {
            return Err(error!(InvalidInput, "the inventory's fileSchema has no Key"));
        }
        Ok(Self::new(columns, b',', true))
    }

    pub(super) fn of_parquet(shape: Shape) -> Self {
        Self { shape, is_parquet: true, ..Self::new(Vec::new(), b',', false) }
    }

    /// A header, where `head` has one, is surer than the manifest's list.
    pub(super) fn of_shape(shape: Shape, head: &[u8]) -> Result<Self> {
        let text = String::from_utf8_lossy(head);
        let separator = shape.separator.unwrap_or(b',');
        let first = text.lines().next();
        let mut splitter = Splitter::new(separator);
        let headed = first.and_then(|line| {
            splitter.split(line.as_bytes())?;
            Self::of_header(
                line,
                &splitter.texts().into_iter().map(String::from).collect::<Vec<_>>(),
                separator,
                shape.service,
            )
        });
        let columns =
            headed.unwrap_or_else(|| Self::new(named(&shape.columns, shape.service), separator, false));
        if !columns.columns.contains(&Column::Key) && !head.is_empty() {
            return Err(error!(
                InvalidInput,
                "neither a header nor the inventory's manifest names a column of keys"
            ));
        }
        Ok(Self { shape, is_encoded: false, ..columns })
    }

    pub(super) fn format_name(&self) -> &'static str {
        self.shape.service.map_or(if self.is_parquet { "parquet" } else { "csv" }, Service::format_name)
    }

    pub(super) fn detect(text: &str, lines: &[&str]) -> Option<Self> {
        csv::separators(text).iter().find_map(|&separator| {
            let mut splitter = Splitter::new(separator);
            let mut rows = Vec::<Vec<String>>::new();
            let mut split = |line: &str| {
                splitter
                    .split(line.as_bytes())
                    .map(|_| splitter.texts().into_iter().map(String::from).collect())
            };
            for (position, line) in lines.iter().enumerate() {
                let with_next = || lines[position..].iter().take(2).copied().collect::<Vec<_>>().join("\n");
                rows.push(split(line).or_else(|| split(&with_next())).unwrap_or_default());
            }
            let header = || {
                lines
                    .iter()
                    .zip(&rows)
                    .find_map(|(line, cells)| Self::of_header(line, cells, separator, None))
            };
            header().or_else(|| Self::of_rows(lines, &rows, separator))
        })
    }

    fn of_header(line: &str, cells: &[String], separator: u8, given: Option<Service>) -> Option<Self> {
        let columns = named(cells, given);
        // Other tools spell the headings otherwise, and give keys as they are.
        let is_inventory = matches!(cells, [bucket, key, ..] if bucket == "Bucket" && key == "Key");
        let service = Service::of_headings(cells).filter(|service| *service != Service::S3);
        (known(&columns) > 1 && columns.contains(&Column::Key)).then(|| Self {
            shape: Shape { service: service.or(is_inventory.then_some(Service::S3)), ..Shape::default() },
            header: Some(line.trim_ascii().into()),
            in_titles: true,
            ..Self::new(columns, separator, is_inventory)
        })
    }

    /// Takes the fullest guess, since a delete marker's row has neither a size nor always a time.
    fn of_rows(lines: &[&str], rows: &[Vec<String>], separator: u8) -> Option<Self> {
        let guesses: Vec<_> = rows.iter().filter_map(|cells| guessed(cells)).collect();
        let best = guesses.iter().rev().max_by_key(|columns| known(columns))?;
        let is_inventory = best.first() == Some(&Column::Bucket);
        let is_quoted = lines.iter().any(|line| line.starts_with('"'));
        let has_size = best.contains(&Column::Size);
        let is_likely =
            is_inventory && (is_quoted || known(best) > 3) || has_size && guesses.len() * 2 >= rows.len();
        is_likely.then(|| Self::new(best.clone(), separator, is_inventory))
    }

    /// Whether the line stops inside a quoted cell.
    pub(super) fn ends_in_quotes(&mut self, line: &[u8]) -> bool {
        memchr::memchr_iter(b'"', line).count() % 2 == 1 && self.splitter.split(line).is_none()
    }

    /// The length of the record that starts `text` and runs on over its first line, or `Some(None)` if that line
    /// is only damaged. `None` if more text must come first.
    pub(super) fn record_length(&mut self, text: &[u8], is_last: bool) -> Option<Option<usize>> {
        let ahead = &text[..text.len().min(MAX_RECORD_BYTES)];
        let length = self.splitter.split(ahead);
        if length.is_none_or(|length| length == text.len()) && !is_last && text.len() < MAX_RECORD_BYTES {
            return None;
        }
        // A quote that was never closed pairs up with the one that opens the next row, which leaves an odd number.
        let is_whole = |&length: &usize| {
            let is_cut = length == MAX_RECORD_BYTES;
            !is_cut && memchr::memchr_iter(b'"', &ahead[..length]).count().is_multiple_of(2)
        };
        Some(length.filter(is_whole))
    }

    pub(super) fn read(&mut self, line: &[u8], out: &mut Output) -> std::result::Result<(), &'static str> {
        let read = if self.in_titles { Err("") } else { self.read_row(line, out) };
        let is_header = || self.header.as_deref() == Some(line.trim_ascii());
        let is_blank = || line.iter().all(|&byte| byte == self.separator || byte == b'"' || byte <= b' ');
        if read.is_err() && (self.in_titles || is_header() || is_blank() || line.starts_with(b"sep=")) {
            self.in_titles &= !is_header();
            return Ok(());
        }
        read
    }

    /// Reads rows for as long as they are as inventories write them, and gives the text from the first that is not.
    #[inline(never)]
    pub(super) fn read_quoted<'a>(&self, mut text: &'a [u8], line_end: u8, out: &mut Output) -> &'a [u8] {
        if self.in_titles || self.separator == line_end {
            return text;
        }
        // Every row fills the same ones.
        let mut cells = Cells::default();
        while let Some(end) = self.split_quoted(text, line_end, &mut cells)
            && self.take_row(&cells, Numbers::default(), out).is_ok()
        {
            out.progress.line += 1;
            text = &text[end + 1..];
        }
        text
    }

    /// Where the first line ends, if it has every needed cell in quotes and none with a quote inside.
    #[inline(always)]
    fn split_quoted<'a>(&self, text: &'a [u8], line_end: u8, cells: &mut Cells<'a>) -> Option<usize> {
        let mut at = 0;
        for &column in &self.columns {
            if at > 0 {
                if *text.get(at)? != self.separator {
                    return None;
                }
                at += 1;
            }
            if *text.get(at)? != b'"' {
                return None;
            }
            let end = scan::find_either(text, at + 1, b'"', line_end)?;
            if text[end] == line_end {
                return None;
            }
            cells[column as usize] = Some(&text[at + 1..end]);
            at = end + 1;
        }
        match text[at..] {
            [next, ..] if next == line_end => Some(at),
            [b'\r', b'\n', ..] => Some(at + 1),
            [next, ..] if next == self.separator => end_outside_quotes(text, at, line_end),
            _ => None,
        }
    }

    /// Reads a row of Parquet. One that is all nulls is a blank line.
    pub(super) fn read_decoded(&self, cells: &Cells, numbers: Numbers, out: &mut Output) {
        if let Err(cause) = self.take_row(cells, numbers, out)
            && (numbers.size.is_some()
                || numbers.modified.is_some()
                || cells.iter().flatten().any(|cell| !cell.is_empty()))
        {
            out.unreadable(cause, cells[Column::Key as usize].unwrap_or_default());
        }
    }

    fn read_row(&mut self, line: &[u8], out: &mut Output) -> std::result::Result<(), &'static str> {
        self.splitter.split(line).ok_or("a quote is never closed")?;
        let mut cells = Cells::default();
        let mut found = self.splitter.cells();
        for &column in &self.columns {
            cells[column as usize] = Some(found.next().ok_or("the row has too few columns")?);
        }
        self.take_row(&cells, Numbers::default(), out)
    }

    #[inline(always)]
    fn take_row(
        &self,
        cells: &Cells,
        numbers: Numbers,
        out: &mut Output,
    ) -> std::result::Result<(), &'static str> {
        let text = |column: Column| cells[column as usize].unwrap_or_default();
        let size = text(Column::Size);
        let time = text(Column::Modified);
        let is_old = says(text(Column::IsLatest), b"false");
        let is_marker = says(text(Column::IsDeleteMarker), b"true");
        let mut entry = ListedObject {
            origin: cells[Column::Bucket as usize].map_or(Origin::Unstated, Origin::Bucket),
            key: text(Column::Key),
            is_encoded: self.is_encoded,
            ..ListedObject::default()
        };
        if entry.key.is_empty() {
            return Err("the row has no key");
        }
        if is_marker {
            out.progress.rows += 1;
            out.sink.notes.delete_markers += 1;
            return Ok(());
        }
        if self.header.is_some() && time.is_empty() && entry.key.eq_ignore_ascii_case(b"total") {
            return Err("this looks like a sum, not an object");
        }
        entry.size = match (numbers.size, parse_size(size)) {
            (Some(size), _) | (_, Some(size)) => size,
            _ => unusual_size(size, out)?,
        };
        out.progress.rows += 1;
        if says(text(Column::IsFolder), b"true") {
            return Ok(());
        }
        // Azure leaves the flag blank for an earlier version.
        let has_version = cells[Column::IsLatest as usize].is_some() && !text(Column::Version).is_empty();
        let is_old = is_old || has_version && !says(text(Column::IsLatest), b"true");
        out.sink.notes.old_versions += u64::from(is_old || !text(Column::Superseded).is_empty());
        entry.modified = if numbers.modified.is_some() { numbers.modified } else { self.time(time, out) };
        if !self.is_encoded && matches!(self.shape.service, Some(Service::Azure)) {
            self.take_blob(entry, out);
        } else {
            out.entry(&entry);
        }
        Ok(())
    }

    #[inline(always)]
    fn time(&self, text: &[u8], out: &mut Output) -> Option<i64> {
        let may_be_ms = !self.is_encoded && (self.is_parquet || self.shape.service.is_some());
        if may_be_ms && let Some(ms) = parse_size(text).filter(|&ms| LIKELY_MS.contains(&(ms as i64))) {
            return Some(ms as i64);
        }
        out.time(text)
    }

    /// Azure's names start with their container.
    fn take_blob(&self, entry: ListedObject, out: &mut Output) {
        let Some(slash) = memchr::memchr(b'/', entry.key) else { return out.entry(&entry) };
        let account = self.shape.endpoint.iter().flat_map(|endpoint| [endpoint.as_bytes(), b"/"]);
        let container = account.chain([&entry.key[..slash]]).collect::<Vec<_>>().concat();
        out.entry(&ListedObject {
            origin: Origin::Bucket(&container),
            key: &entry.key[slash + 1..],
            ..entry
        });
    }
}

#[inline(always)]
fn says(cell: &[u8], word: &[u8]) -> bool {
    cell.len() == word.len() && cell.eq_ignore_ascii_case(word)
}

/// Where the line ends, if it has an even number of quotes from `at` on.
fn end_outside_quotes(text: &[u8], mut at: usize, line_end: u8) -> Option<usize> {
    let mut is_outside = true;
    loop {
        at = scan::find_either(text, at, b'"', line_end)?;
        if text[at] == line_end {
            return is_outside.then_some(at);
        }
        is_outside = !is_outside;
        at += 1;
    }
}

fn unusual_size(text: &[u8], out: &mut Output) -> std::result::Result<u64, &'static str> {
    if text.is_empty() {
        out.remark(Remark::NoSizes);
        return Ok(0);
    }
    let size = parse_formatted_size(text).ok_or("the size is not a whole number of bytes")?;
    if text.iter().any(u8::is_ascii_alphabetic) {
        out.remark(Remark::RoundedSizes);
    }
    Ok(size)
}
