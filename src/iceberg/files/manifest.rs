//! Manifest lists and manifests, in formats 1 to 3.

use super::avro::{AvroReader, Cell};
use super::shape::{Pick, Wanted};
use super::{corrupt, encrypted};
use crate::{Result, error};

const MAX_PATH_BYTES: usize = 16 << 10;

const fn cell(id: i64, name: &'static str, position: usize) -> Wanted {
    Wanted { id, name, pick: Pick::Cell(position) }
}

const LIST: &[Wanted] = &[
    cell(500, "manifest_path", 0),
    cell(501, "manifest_length", 1),
    cell(504, "added_files_count", 2),
    cell(505, "existing_files_count", 3),
    cell(506, "deleted_files_count", 4),
    cell(519, "key_metadata", 5),
    cell(503, "added_snapshot_id", 6),
];

const MANIFEST: &[Wanted] = &[
    cell(0, "status", 0),
    Wanted {
        id: 2,
        name: "data_file",
        pick: Pick::Fields(&[
            cell(100, "file_path", 1),
            cell(134, "content", 2),
            cell(104, "file_size_in_bytes", 3),
        ]),
    },
];

/// A manifest, as a list names it. A file cut between two blocks is valid Avro, and only these figures show it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ManifestFile<'a> {
    pub path: &'a str,
    pub length: Option<u64>,
    pub entries: Option<u64>,
    /// The snapshot that wrote it.
    pub added_by: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Live,
    /// The snapshot no longer reads the file.
    Deleted,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ManifestEntry<'a> {
    /// As written. It is the key, so it is never to be percent-decoded.
    pub path: &'a str,
    pub status: Status,
    /// Whether it holds deletes, or is a deletion vector's Puffin file.
    pub is_deletes: bool,
    pub size: Option<u64>,
}

fn path_in<'a>(cell: Cell<'a>) -> Result<&'a str> {
    let path = cell.bytes.filter(|path| (1..=MAX_PATH_BYTES).contains(&path.len()));
    path.and_then(|path| str::from_utf8(path).ok())
        .ok_or_else(|| corrupt("an entry's path is absent, over 16 KiB or not UTF-8"))
}

impl AvroReader {
    pub fn read_list(&mut self, file: &[u8], take: &mut dyn FnMut(ManifestFile)) -> Result<()> {
        self.read_rows(file, LIST, &mut |&[path, length, added, existing, deleted, key, snapshot]| {
            if key.bytes.is_some_and(|key| !key.is_empty()) {
                return Err(encrypted());
            }
            let count = |cell: Cell| u64::try_from(cell.number?).ok();
            let entries = [added, existing, deleted]
                .into_iter()
                .try_fold(0_u64, |sum, cell| sum.checked_add(count(cell)?));
            take(ManifestFile {
                path: path_in(path)?,
                length: count(length),
                entries,
                added_by: snapshot.number,
            });
            Ok(())
        })
    }

    pub fn read_manifest(&mut self, file: &[u8], take: &mut dyn FnMut(ManifestEntry)) -> Result<()> {
        self.read_rows(file, MANIFEST, &mut |&[status, path, content, size, ..]| {
            let status = match status.number {
                None | Some(0 | 1) => Status::Live,
                Some(2) => Status::Deleted,
                Some(other) => {
                    return Err(error!(Unsupported, "an entry has the status {other}, of a later format"));
                }
            };
            let size = size.number.and_then(|size| size.try_into().ok());
            take(ManifestEntry { path: path_in(path)?, status, is_deletes: content.number > Some(0), size });
            Ok(())
        })
    }
}
