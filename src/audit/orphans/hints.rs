//! Spares the versions through which a reader gets from a table's version hint to its current metadata.
//!
//! A hint can lag by more than the table's log of earlier metadata holds. Iceberg then fails if the hinted file is
//! gone, and takes the table to end at the first version that is.

use super::memo::Question;
use super::paths::{self, metadata_number};
use super::search::Search;
use crate::audit::Storage;
use crate::base::io::{Io, PARALLEL};

pub(super) const HINT: &str = "version-hint.text";

impl Search {
    pub(super) async fn read_hints(&mut self, io: &Io, storage: &Storage, paths: &[String]) {
        for batch in paths.chunks(PARALLEL) {
            let batch = Vec::from_iter(batch.iter().map(String::as_str));
            let asked = if self.memo.is_replaying() { &[] } else { &batch[..] };
            let mut files = storage.read(io, asked).await.into_iter();
            for path in batch {
                let text = |file: Option<Vec<u8>>| {
                    String::from_utf8_lossy(&file.unwrap_or_default()).trim().to_owned()
                };
                let hint = match files.next() {
                    Some(file) => self.memo.keep(Question::Hint, path, file.map(text)),
                    None => self.memo.recall(Question::Hint, path),
                };
                // One that cannot be read may name any version.
                let hint = hint.unwrap_or_else(|_| "0".to_owned());
                self.findings.hints.insert(paths::parent(path).into(), hint);
            }
        }
    }

    pub(super) fn is_hinted(&self, path: &[u8]) -> bool {
        let (folder, name) = paths::split(path);
        paths::is_metadata_file(name)
            && self.findings.hints.get(folder).is_some_and(|hint| {
                let rest = name.strip_prefix(hint.as_bytes());
                let first = metadata_number(hint.as_bytes());
                matches!(rest, Some([] | [b'.', ..]))
                    || name.starts_with(b"v") && first.is_some() && first <= metadata_number(name)
            })
    }
}
