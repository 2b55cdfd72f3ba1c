//! The UUIDs in folders' names. A pattern with one that no folder has matches nothing, and under a
//! template with `{uuid}` every new location has such a one.

use super::tree::{FolderId, Tree};
use crate::layout::is_uuid_text;
use crate::warehouse::id_table::{IdTable, hash};

/// Keeps hashes only. Two UUIDs with one hash just send a pattern on to the slower indexes.
#[derive(Clone, Default)]
pub struct UuidIndex {
    hashes: IdTable,
    folders_indexed: usize,
}

/// Each UUID in `text` as two independent hashes, last first.
fn uuids_in(text: &str) -> impl Iterator<Item = (u32, u32)> {
    let bytes = text.as_bytes();
    let ending_after = |last_hyphen: usize| bytes.get(last_hyphen.checked_sub(23)?..)?.first_chunk::<36>();
    let uuids = memchr::memrchr_iter(b'-', bytes).filter_map(ending_after).filter(|text| is_uuid_text(text));
    uuids.map(|uuid| (hash(0, uuid), hash(1, &uuid[20..])))
}

impl UuidIndex {
    fn has(&self, (hash, check): (u32, u32)) -> bool {
        self.hashes.find(hash, |stored| stored == check).is_some()
    }

    pub fn has_new_uuid(&mut self, tree: &Tree, address: &str) -> bool {
        uuids_in(address).any(|uuid| {
            self.catch_up(tree);
            !self.has(uuid)
        })
    }

    fn catch_up(&mut self, tree: &Tree) {
        if self.folders_indexed == 0 {
            self.hashes.reserve(tree.capacity());
        }
        for folder in self.folders_indexed..tree.len() {
            for uuid in uuids_in(tree.segment(folder as FolderId)) {
                if !self.has(uuid) {
                    self.hashes.insert(uuid.0, uuid.1);
                }
            }
        }
        self.folders_indexed = tree.len();
    }
}
