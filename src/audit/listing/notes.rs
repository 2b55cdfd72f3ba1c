//! What listings hold besides objects.

use super::{ListedObject, RowCount, Sink, Stated};
use crate::audit::Tally;
use crate::base::input::mask_secrets;
use crate::base::time::{self, Written};
use crate::{Result, error};
use serde::{Deserialize, Serialize};

const MAX_UNREADABLE_LINES: usize = 1000;
const MAX_WARNINGS: usize = 100;
const MAX_KEY_BYTES: usize = 16 << 10;
const EXCERPT_BYTES: usize = 120;
/// Programs that have no time print their zero: the start of 1970 in some zone, or of the year 1.
const EARLIEST_MS: i64 = time::MS_PER_DAY;
/// Parts of the paths of files that name others.
const METADATA_SIGNS: [&[u8]; 3] = [b"metadata", b".avro", b"_versions"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ListingNotes"))]
pub struct Notes {
    pub formats: Vec<String>,
    /// Whether a listing is known to leave objects out.
    pub partial: bool,
    /// Counted as objects, since they take up space.
    pub old_versions: u64,
    /// Not counted: they are no objects.
    pub delete_markers: u64,
    pub unreadable_lines: u64,
    /// The first thousand of them.
    pub unreadable: Vec<UnreadableLine>,
    #[serde(skip)]
    pub warnings: Vec<String>,
    /// Of the inventories that are not yet read to their end.
    #[serde(skip)]
    pub(crate) row_counts: Vec<RowCount>,
    /// For each manifest that was read: which inventory it is of, and its file's name.
    #[serde(skip)]
    pub(crate) inventories: Vec<[String; 2]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct UnreadableLine {
    pub file: String,
    pub line: u64,
    pub cause: String,
    pub text: String,
}

impl Notes {
    pub fn add_format(&mut self, name: &str) {
        add_once(&mut self.formats, name);
    }

    pub fn warn(&mut self, warning: &str) {
        add_once(&mut self.warnings, warning);
    }

    /// Refuses a second delivery of one inventory.
    pub(super) fn add_manifest(&mut self, inventory: String, name: &str) -> Result<()> {
        if let Some([_, first]) = self.inventories.iter().find(|[known, _]| *known == inventory) {
            return Err(error!(
                InvalidInput,
                "{first} is a manifest of the same inventory, so objects would count twice: give only one delivery"
            ));
        }
        if !self.inventories.is_empty() {
            self.warn("Several inventories were added up, so an object that is in two counts twice.");
        }
        self.inventories.push([inventory, name.to_owned()]);
        Ok(())
    }

    /// Compares with the manifest once its last file is counted.
    pub(crate) fn count_rows(&mut self, mut count: RowCount) {
        if let Some(at) = self.row_counts.iter().position(|earlier| earlier.stated == count.stated) {
            let earlier = self.row_counts.swap_remove(at);
            count.files = count.files.saturating_add(earlier.files);
            count.rows = count.rows.saturating_add(earlier.rows);
        }
        let Stated { manifest, files, rows } = &count.stated;
        if count.files < *files {
            self.row_counts.push(count);
        } else if count.rows < *rows {
            self.partial = true;
            self.warn(&format!("{manifest} counts {rows} objects, but its files list only {}.", count.rows));
        }
    }

    pub fn keep_unreadable(&mut self, line: UnreadableLine) {
        if self.unreadable.len() < MAX_UNREADABLE_LINES {
            self.unreadable.push(line);
        }
    }
}

fn add_once(list: &mut Vec<String>, text: &str) {
    if list.len() < MAX_WARNINGS && !list.iter().any(|known| known == text) {
        list.push(text.to_owned());
    }
}

/// Something that is said once per listing, however often it is seen.
#[derive(Clone, Copy)]
pub(super) enum Remark {
    NoSizes,
    RoundedSizes,
    LocalTimes,
    UnreadableTime,
    Truncated,
    NotRecursive,
    CutShort,
    LostMetadata,
}

/// How far one listing has been read.
#[derive(Default)]
pub(super) struct Progress {
    pub name: String,
    /// The line being read, from 1.
    pub line: u64,
    pub entries: u64,
    /// Of an inventory: its entries, delete markers and folders.
    pub rows: u64,
    pub utc_offset_ms: i64,
    remarks: u8,
    first_unreadable: Option<(u64, &'static str)>,
    last_unreadable: u64,
}

impl Progress {
    pub(super) fn new(name: &str, utc_offset_ms: i64) -> Self {
        Self { name: name.to_owned(), line: 1, utc_offset_ms, ..Self::default() }
    }
}

/// Where the parser of a format puts what it finds.
pub(super) struct Output<'o, 's> {
    pub progress: &'o mut Progress,
    pub sink: &'o mut Sink<'s>,
}

impl Output<'_, '_> {
    #[inline(always)]
    pub(super) fn entry(&mut self, entry: &ListedObject) {
        if matches!(entry.key.len(), 1..=MAX_KEY_BYTES) {
            self.progress.entries += 1;
            (self.sink.entry)(entry);
        } else {
            self.unreadable("the key is empty or longer than 16 KiB", entry.key);
        }
    }

    /// A blank time is no time. One that cannot be read does not cost the object its place in the totals.
    #[inline(always)]
    pub(super) fn time(&mut self, text: &[u8]) -> Option<i64> {
        if text.is_empty() {
            return None;
        }
        Some(match time::utc_ms(text) {
            Some(ms @ EARLIEST_MS..) => ms,
            _ => self.unusual_time(text),
        })
    }

    fn unusual_time(&mut self, text: &[u8]) -> i64 {
        let Some(written) = Written::any(text).filter(|written| written.ms(0) >= EARLIEST_MS) else {
            self.remark(Remark::UnreadableTime);
            return Tally::UNREADABLE_TIME;
        };
        if !written.has_zone {
            self.remark(Remark::LocalTimes);
        }
        written.latest_ms(self.progress.utc_offset_ms)
    }

    pub(super) fn unreadable(&mut self, cause: &'static str, text: &[u8]) {
        let line = self.progress.line;
        if std::mem::replace(&mut self.progress.last_unreadable, line) == line {
            return;
        }
        self.progress.first_unreadable.get_or_insert((line, cause));
        if METADATA_SIGNS.iter().any(|sign| memchr::memmem::rfind(text, sign).is_some()) {
            self.remark(Remark::LostMetadata);
        }
        let notes = &mut *self.sink.notes;
        notes.unreadable_lines += 1;
        if notes.unreadable.len() < MAX_UNREADABLE_LINES {
            let text = mask_secrets(&String::from_utf8_lossy(&text[..text.len().min(EXCERPT_BYTES)]));
            notes.unreadable.push(UnreadableLine {
                file: self.progress.name.clone(),
                line,
                cause: cause.into(),
                text,
            });
        }
    }

    /// Whether the line in hand could not be read.
    pub(super) fn is_at_unreadable(&self) -> bool {
        self.progress.last_unreadable == self.progress.line
    }

    pub(super) fn remark(&mut self, remark: Remark) {
        let Progress { name, line, remarks, utc_offset_ms, .. } = &mut *self.progress;
        if *remarks & 1 << remark as u8 != 0 {
            return;
        }
        *remarks |= 1 << remark as u8;
        self.sink.notes.partial |= matches!(
            remark,
            Remark::Truncated | Remark::NotRecursive | Remark::CutShort | Remark::LostMetadata
        );
        let minutes = utc_offset_ms.abs() / 60_000;
        let sign = if *utc_offset_ms < 0 { '-' } else { '+' };
        self.sink.notes.warn(&match remark {
            Remark::NoSizes => "Objects whose size the listing does not give count as 0 bytes.".to_owned(),
            Remark::RoundedSizes => "The listing's sizes are rounded, so bytes are approximate.".to_owned(),
            Remark::LocalTimes => format!(
                "The listing's times name no zone and were read as UTC{sign}{:02}:{:02}.",
                minutes / 60,
                minutes % 60
            ),
            Remark::UnreadableTime => {
                format!("{name}, line {line}: the time is not like 2026-01-02T03:04:05Z, so such objects may be of any age.")
            }
            Remark::Truncated => format!("{name} is truncated: there are more objects than it lists."),
            Remark::CutShort => format!("{name} is cut short, so the inventory leaves objects out. Copy it again."),
            Remark::LostMetadata => format!("{name}, line {line} cannot be read, and seems to list a table's metadata."),
            Remark::NotRecursive => format!("{name} is not recursive: it names folders without their objects."),
        });
    }

    /// A file of which nothing can be read is no listing.
    pub(super) fn close(&mut self) -> Result<()> {
        match *self.progress {
            Progress { entries: 0, first_unreadable: Some((line, cause)), ref name, .. } => {
                Err(error!(InvalidInput, "{name} lists no object that can be read; line {line}: {cause}"))
            }
            _ => Ok(()),
        }
    }
}
