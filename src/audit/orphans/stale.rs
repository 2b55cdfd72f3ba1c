//! Finds tables that have moved on since an undated catalog was exported.

use super::cause::Cause;
use super::needs::Table;
use super::paths;
use super::spool::Record;
use crate::audit::Reach;
use crate::audit::reach::next_batch;
use crate::base::io::Io;
use crate::iceberg::files::Metadata;
use std::collections::BTreeMap;

/// Of each table, the newest few are read.
const MAX_SUSPECTS: usize = 8;
/// How far a writer's clock may be ahead of the store's.
const SKEW_MS: i64 = 3_600_000;

/// Metadata files whose numbers are not later than the catalog's, though their times may be: Nessie numbers every
/// file 0, and a table that is made anew starts again.
#[derive(Default)]
pub struct Suspects(BTreeMap<usize, Vec<(i64, String, u64)>>);

impl Suspects {
    /// `file` is a metadata file in a folder of `table`, and no table needs it.
    pub fn add(&mut self, position: usize, table: &mut Table, file: Record) {
        let ((number, updated), modified) = (table.version, file.modified.unwrap_or(i64::MAX));
        if paths::metadata_number(file.path).zip(number).is_some_and(|(theirs, ours)| theirs > ours) {
            table.doubt.get_or_insert(Cause::StaleCatalog);
        } else if modified >= updated.saturating_sub(SKEW_MS) {
            let suspects = self.0.entry(position).or_default();
            let at = suspects.partition_point(|other| other.0 > modified);
            suspects.insert(at, (modified, String::from_utf8_lossy(file.path).into_owned(), file.size));
            suspects.truncate(MAX_SUSPECTS);
        }
    }

    pub async fn read(self, io: &Io, reach: &Reach, tables: &mut [Table]) {
        let mut all = Vec::new();
        for (table, suspects) in self.0.into_iter().filter(|(table, _)| tables[*table].doubt.is_none()) {
            all.extend(suspects.into_iter().map(|(_, path, size)| (table, path, size)));
        }
        let mut rest = &all[..];
        while let Some(batch) = next_batch(&mut rest, &|file| Some(file.2).filter(|&size| size > 0)) {
            let files = reach.read(io, &batch.iter().map(|file| &file.1[..]).collect::<Vec<_>>()).await;
            for (&(table, _, size), file) in batch.iter().zip(files) {
                let is_later = match file {
                    // What arrived whole and is no metadata was never committed.
                    Ok(Some(file)) if file.len() as u64 >= size => Metadata::read(file)
                        .map_or(size == 0, |metadata| metadata.updated > tables[table].version.1),
                    Ok(None) => false,
                    _ => true,
                };
                if is_later {
                    tables[table].doubt.get_or_insert(Cause::StaleCatalog);
                }
            }
        }
    }
}
