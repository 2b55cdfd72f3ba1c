//! S3 Inventory files, and any other CSV of keys and sizes.

use super::notes::{Output, Remark};
use super::size::{parse_formatted_size, parse_size};
use super::{Entry, Origin};
use crate::base::csv::{self, Splitter};
use crate::base::time::Written;
use crate::{Result, error};

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Bucket,
    Key,
    Size,
    Modified,
    IsLatest,
    IsDeleteMarker,
    Other,
}

/// The headings of each column, the surest first.
const HEADINGS: [(Column, &[&str]); 6] = [
    (Column::Bucket, &["bucket", "bucketname"]),
    (Column::Key, &["key", "objectkey", "uri", "path", "name"]),
    (Column::Size, &["size", "bytes", "sizebytes", "contentlength"]),
    (Column::Modified, &["lastmodifieddate", "lastmodified", "modified", "modtime", "updated"]),
    (Column::IsLatest, &["islatest"]),
    (Column::IsDeleteMarker, &["isdeletemarker"]),
];

/// A row's cells, by [`Column`].
type Cells<'a> = [Option<&'a [u8]>; HEADINGS.len() + 1];

/// How far a quoted cell may run on over line ends: a key's limit, and room for the other cells.
const MAX_RECORD_BYTES: usize = 32 << 10;

pub struct Columns {
    /// Up to the last one that is needed.
    columns: Vec<Column>,
    separator: u8,
    splitter: Splitter,
    /// An inventory's keys are URL-encoded.
    pub is_inventory: bool,
    /// Until the header has passed, lines are titles.
    header: Option<Vec<u8>>,
    in_titles: bool,
}

impl Columns {
    fn new(mut columns: Vec<Column>, separator: u8, is_inventory: bool) -> Self {
        while columns.pop_if(|last| *last == Column::Other).is_some() {}
        Self {
            columns,
            separator,
            splitter: Splitter::new(separator),
            is_inventory,
            header: None,
            in_titles: false,
        }
    }

    pub fn of_inventory(schema: &str) -> Result<Self> {
        let columns = named(&schema.split(',').map(str::to_owned).collect::<Vec<_>>());
        if !columns.contains(&Column::Key) {
            return Err(error!(InvalidInput, "the inventory's fileSchema has no Key"));
        }
        Ok(Self::new(columns, b',', true))
    }

    pub fn detect(text: &str, lines: &[&str]) -> Option<Self> {
        csv::separators(text).iter().find_map(|&separator| {
            let (mut splitter, mut rows) = (Splitter::new(separator), Vec::<Vec<String>>::new());
            let mut split = |line: &str| {
                splitter
                    .split(line.as_bytes())
                    .map(|_| splitter.texts().into_iter().map(String::from).collect())
            };
            for (position, line) in lines.iter().enumerate() {
                let with_next = || lines[position..].iter().take(2).copied().collect::<Vec<_>>().join("\n");
                rows.push(split(line).or_else(|| split(&with_next())).unwrap_or_default());
            }
            let header =
                || lines.iter().zip(&rows).find_map(|(line, cells)| Self::of_header(line, cells, separator));
            header().or_else(|| Self::of_rows(lines, &rows, separator))
        })
    }

    fn of_header(line: &str, cells: &[String], separator: u8) -> Option<Self> {
        let columns = named(cells);
        let known = columns.iter().filter(|&&column| column != Column::Other).count();
        // Other tools spell the headings otherwise, and give keys as they are.
        let is_inventory = matches!(cells, [bucket, key, ..] if bucket == "Bucket" && key == "Key");
        (known > 1 && columns.contains(&Column::Key)).then(|| Self {
            header: Some(line.trim_ascii().into()),
            in_titles: true,
            ..Self::new(columns, separator, is_inventory)
        })
    }

    /// Takes the fullest guess, since a delete marker's row has neither a size nor always a time.
    fn of_rows(lines: &[&str], rows: &[Vec<String>], separator: u8) -> Option<Self> {
        let guesses: Vec<_> = rows.iter().filter_map(|cells| guessed(cells)).collect();
        let known =
            |columns: &&Vec<Column>| columns.iter().filter(|&&column| column != Column::Other).count();
        let best = guesses.iter().rev().max_by_key(known)?;
        let is_inventory = best.first() == Some(&Column::Bucket);
        let is_quoted = lines.iter().any(|line| line.starts_with('"'));
        let has_size = best.contains(&Column::Size);
        let is_likely =
            is_inventory && (is_quoted || known(&best) > 3) || has_size && guesses.len() * 2 >= rows.len();
        is_likely.then(|| Self::new(best.clone(), separator, is_inventory))
    }

    /// Whether the line stops inside a quoted cell.
    pub fn ends_in_quotes(&mut self, line: &[u8]) -> bool {
        memchr::memchr_iter(b'"', line).count() % 2 == 1 && self.splitter.split(line).is_none()
    }

    /// The length of the record that starts `text` and runs on over its first line, or `Some(None)` if that line
    /// is only damaged. `None` if more text must come first.
    pub fn record_length(&mut self, text: &[u8], is_last: bool) -> Option<Option<usize>> {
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

    pub fn read(&mut self, line: &[u8], out: &mut Output) -> std::result::Result<(), &'static str> {
        let read = if self.in_titles { Err("") } else { self.read_row(line, out) };
        let is_header = || self.header.as_deref() == Some(line.trim_ascii());
        let is_blank = || line.iter().all(|&byte| byte == self.separator || byte == b'"' || byte <= b' ');
        if read.is_err() && (self.in_titles || is_header() || is_blank() || line.starts_with(b"sep=")) {
            self.in_titles &= !is_header();
            return Ok(());
        }
        read
    }

    /// Reads a row as inventories write it, every cell in quotes and none with a quote inside, without copying it.
    /// False for any other line.
    pub fn read_quoted(&self, line: &[u8], out: &mut Output) -> bool {
        let split = || {
            let (mut cells, mut rest) = (Cells::default(), line.strip_suffix(b"\r").unwrap_or(line));
            for &column in &self.columns {
                let inside = rest.strip_prefix(b"\"")?;
                let (cell, after) = inside.split_at(memchr::memchr(b'"', inside)?);
                cells[column as usize] = Some(cell);
                rest = if after.len() == 1 { &[] } else { after[1..].strip_prefix(&[self.separator])? };
            }
            (rest.is_empty() || memchr::memchr_iter(b'"', rest).count().is_multiple_of(2)).then_some(cells)
        };
        !self.in_titles && split().is_some_and(|cells| self.take_row(&cells, out).is_ok())
    }

    fn read_row(&mut self, line: &[u8], out: &mut Output) -> std::result::Result<(), &'static str> {
        self.splitter.split(line).ok_or("a quote is never closed")?;
        let (mut cells, mut found) = (Cells::default(), self.splitter.cells());
        for &column in &self.columns {
            cells[column as usize] = Some(found.next().ok_or("the row has too few columns")?);
        }
        self.take_row(&cells, out)
    }

    #[inline(always)]
    fn take_row(&self, cells: &Cells, out: &mut Output) -> std::result::Result<(), &'static str> {
        let text = |column: Column| cells[column as usize].unwrap_or_default();
        let says = |column: Column, word: &[u8]| {
            cells[column as usize].is_some_and(|cell| cell.eq_ignore_ascii_case(word))
        };
        let (size, time) = (text(Column::Size), text(Column::Modified));
        let (is_old, is_marker) = (says(Column::IsLatest, b"false"), says(Column::IsDeleteMarker, b"true"));
        let mut entry = Entry {
            origin: cells[Column::Bucket as usize].map_or(Origin::Unstated, Origin::Bucket),
            key: text(Column::Key),
            is_encoded: self.is_inventory,
            ..Entry::default()
        };
        if entry.key.is_empty() {
            return Err("the row has no key");
        }
        if is_marker {
            out.sink.notes.delete_markers += 1;
            return Ok(());
        }
        if self.header.is_some() && time.is_empty() && entry.key.eq_ignore_ascii_case(b"total") {
            return Err("this looks like a sum, not an object");
        }
        entry.size = match parse_size(size) {
            Some(size) => size,
            None => unusual_size(size, out)?,
        };
        out.sink.notes.old_versions += u64::from(is_old);
        entry.modified = out.time(time);
        out.entry(&entry);
        Ok(())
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

fn named(cells: &[String]) -> Vec<Column> {
    let headings: Vec<_> = cells
        .iter()
        .map(|cell| if cell.contains('/') { String::new() } else { csv::heading(cell) })
        .collect();
    let mut columns = vec![Column::Other; cells.len()];
    for (column, names) in HEADINGS {
        if let Some(position) = csv::column(&headings, names) {
            columns[position] = column;
        }
    }
    columns
}

/// The columns of a row that came without a header or a manifest.
fn guessed(cells: &[String]) -> Option<Vec<Column>> {
    let is_size = |cell: &str| parse_formatted_size(cell.as_bytes()).is_some();
    let is_time = |cell: &str| Written::any(cell.as_bytes()).is_some();
    let is_flag = |cell: &str| cell.eq_ignore_ascii_case("true") || cell.eq_ignore_ascii_case("false");
    let is_bucket = |cell: &str| {
        cell.len() > 2 && cell.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
    };
    let mut columns = match cells {
        [_, _, _, latest, marker, ..] if is_flag(latest) && is_flag(marker) => {
            vec![Column::Bucket, Column::Key, Column::Other, Column::IsLatest, Column::IsDeleteMarker]
        }
        [bucket, key, ..] if is_bucket(bucket) && !key.is_empty() && !is_size(key) && !is_time(key) => {
            vec![Column::Bucket, Column::Key]
        }
        [key, _, ..] if key.contains('/') => vec![Column::Key],
        _ => return None,
    };
    // Size and time are the first optional fields of an inventory, whichever others it has.
    for cell in cells.iter().skip(columns.len()).take(2) {
        columns.push(match cell {
            _ if is_size(cell) && !columns.contains(&Column::Size) => Column::Size,
            _ if is_time(cell) && !columns.contains(&Column::Modified) => Column::Modified,
            _ => Column::Other,
        });
    }
    Some(columns)
}
