//! Row counts that a version lacks or has wrong, read from its files.
//!
//! Lance 0.7 recorded none, and early 0.8 subtracted deleted rows twice. Lance trusts the counts of any version that
//! names its writer, so they must be put right before lakepath signs one.

use super::{Fragment, Manifest, features};
use crate::base::io::{Io, Store, each};
use crate::lance::format::bytes::{Cursor, corrupt, ensure, uint};
use crate::lance::format::proto::legacy_metadata;
use crate::lance::format::protobuf::Message;
use crate::{Result, error};
use std::collections::BTreeMap;

/// The position of a legacy data file's metadata, its format, and the magic.
const FOOTER_BYTES: u64 = 16;

/// Counts the rows in one table's files, each file once.
pub(crate) struct RowCounter<'a> {
    io: &'a Io,
    table: &'a Store,
    rows_by_key: BTreeMap<String, u64>,
}

impl Manifest {
    /// Whether [`Self::rows`] is right without a [`RowCounter`].
    pub(crate) fn has_true_counts(&self) -> bool {
        !self.is_legacy() || !self.fragments.iter().any(|fragment| self.needs_count(fragment))
    }

    fn is_legacy(&self) -> bool {
        matches!(&self.storage_version[..], "" | "0.1") && self.writer_flags & features::OLD_V2_MARKER == 0
    }

    fn needs_count(&self, fragment: &Fragment) -> bool {
        // An earlier lakepath restored such versions with their counts as they were.
        let is_doubtful = matches!(&self.writer[..], "" | "lakepath")
            || fragment.physical_rows == 0
            || fragment.deletion.as_ref().is_some_and(|file| file.rows == 0);
        self.is_legacy() && is_doubtful && !fragment.has_foreign_files()
    }
}

impl<'a> RowCounter<'a> {
    pub(crate) fn new(io: &'a Io, table: &'a Store) -> Self {
        Self { io, table, rows_by_key: BTreeMap::new() }
    }

    /// The version with its true counts.
    pub(crate) async fn correct(&mut self, manifest: &Manifest) -> Result<Manifest> {
        let doubtful = manifest.fragments.iter().filter(|fragment| manifest.needs_count(fragment));
        let counted = each(doubtful, async |fragment| self.count(fragment).await).await?;
        let mut corrected = manifest.clone();
        let doubtful = corrected.fragments.iter_mut().filter(|fragment| manifest.needs_count(fragment));
        for (fragment, counted) in doubtful.zip(counted) {
            self.rows_by_key.extend(counted.files.first().map(|file| (file.key(), counted.physical_rows)));
            self.rows_by_key.extend(counted.deletion.as_ref().map(|file| (file.key.clone(), file.rows)));
            *fragment = counted;
        }
        Ok(corrected)
    }

    async fn count(&self, fragment: &Fragment) -> Result<Fragment> {
        let key = fragment.files.first().ok_or_else(|| corrupt("a fragment has no data file"))?.key();
        let stored = match self.rows_by_key.get(&key) {
            Some(&rows) => rows,
            None => self.data_rows(&key).await.map_err(|error| error.within(&self.table.full_key(&key)))?,
        };
        let Some(file) = &fragment.deletion else { return fragment.with_counts(stored, 0) };
        let deleted = match self.rows_by_key.get(&file.key) {
            Some(&rows) => rows,
            None => {
                let rows = self.read(&file.key, None).await.and_then(|bytes| file.count(&bytes));
                rows.map_err(|error| error.within(&self.table.full_key(&file.key)))?
            }
        };
        fragment.with_counts(stored, deleted)
    }

    async fn data_rows(&self, key: &str) -> Result<u64> {
        ensure(!key.split(['/', '\\']).any(|segment| segment == ".."), "it lies outside its table")?;
        let size = self.table.head(self.io, key).await?.ok_or_else(missing)?.size;
        ensure(size >= FOOTER_BYTES, "it is too short for a Lance data file")?;
        let footer = self.read(key, Some((size - FOOTER_BYTES, size))).await?;
        let [position @ .., 0, 0, 1 | 2, 0, b'L', b'A', b'N', b'C'] = &footer[..] else {
            return Err(corrupt("it does not end like a legacy Lance data file"));
        };
        ensure(uint(position) < size, "its metadata lies past its end")?;
        let tail = self.read(key, Some((uint(position), size))).await?;
        let metadata = Message::parse(Cursor(&tail).sized(4)?)?;
        Ok(metadata.ints(legacy_metadata::BATCH_OFFSETS)?.pop().unwrap_or(0))
    }

    async fn read(&self, key: &str, range: Option<(u64, u64)>) -> Result<Vec<u8>> {
        self.table.get(self.io, key, range).await?.ok_or_else(missing)
    }
}

fn missing() -> crate::Error {
    error!(InvalidTableState, "the file is missing, so the table's rows cannot be counted")
}
