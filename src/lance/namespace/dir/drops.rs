//! Deleting a dropped table's folder, and the notes by which a drop that was cut short is found again.
//!
//! A root table's note is an empty file named like its folder, which keeps the remains out of listings. Any other
//! table loses its row first, so its note is written before that commit and says where its files are.

use super::DirectoryNamespace;
use super::path::{DROPS, confine};
use super::storage::Contents;
use crate::Result;
use crate::base::io::{Io, each};
use crate::lance::format::{Naming, newest_versions, read_manifest, removal};
use crate::lance::namespace::id::Id;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

const NOTE_VERSION: u32 = 1;
const MAX_NOTE_BYTES: u64 = 1 << 16;

/// A table whose folder is to go.
#[derive(Clone)]
pub struct Removal {
    pub id: Id,
    pub folder: String,
    /// The key of its note.
    pub note: String,
    /// Whether its folder alone makes it a table.
    pub is_listed: bool,
    pub force: bool,
    /// Whether an earlier commit removed its row and wrote its note.
    pub is_resumed: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Note {
    version: u32,
    id: Id,
    folder: String,
    force: bool,
    /// The commit that removes the row. The note counts only if that commit was made.
    catalog_version: u64,
    transaction: Uuid,
}

/// A drop whose row is gone and whose files may not be.
pub struct Unfinished {
    pub removal: Removal,
    /// When its note was written.
    pub since: Option<i64>,
}

fn root_note(folder: &str) -> String {
    format!("{DROPS}/{folder}")
}

impl Removal {
    pub fn new(id: Id, folder: String, is_listed: bool, force: bool, uuid: Uuid) -> Self {
        let note = if is_listed { root_note(&folder) } else { format!("{DROPS}/{uuid}.json") };
        Self { id, folder, note, is_listed, force, is_resumed: false }
    }

    pub fn note_for(&self, catalog_version: u64, transaction: Uuid) -> Vec<u8> {
        let Self { id, folder, force, .. } = self.clone();
        crate::base::json::to_bytes(&Note {
            version: NOTE_VERSION,
            id,
            folder,
            force,
            catalog_version,
            transaction,
        })
    }
}

impl DirectoryNamespace {
    /// What the root holds, without the remains of dropped tables.
    pub(super) async fn root_contents(&self, io: &Io) -> Result<Contents> {
        let mut root = Contents::of(io, &self.store, "").await?;
        if root.has_folder(&format!("{DROPS}/")) {
            let notes = Contents::of(io, &self.store, DROPS).await?;
            let dropped = async |folder| {
                let is_dropped = newest_versions(io, &self.store.folder(folder)).await?.is_dropped();
                Ok(is_dropped.then(|| format!("{folder}/")))
            };
            let dropped: std::collections::BTreeSet<_> =
                each(notes.loose_files(), dropped).await?.into_iter().flatten().collect();
            root.0.prefixes.retain(|folder| !dropped.contains(folder));
        }
        Ok(root)
    }

    pub(super) async fn unfinished_drops(&self, io: &Io) -> Result<Vec<Unfinished>> {
        let files = self.store.list_all(io, &format!("{DROPS}/"), false).await?.objects;
        let read = async |file: crate::base::io::Object| {
            let bytes = self.store.get(io, &file.key, Some((0, MAX_NOTE_BYTES))).await?.unwrap_or_default();
            let note =
                serde_json::from_slice::<Note>(&bytes).ok().filter(|note| note.version == NOTE_VERSION);
            let Some(note) = note.filter(|note| confine(&note.folder).is_ok_and(|own| own == note.folder))
            else {
                return Ok(None);
            };
            let is_made = self.is_made(io, &note).await?;
            let Note { id, folder, force, .. } = note;
            let removal = Removal { id, folder, note: file.key, is_listed: false, force, is_resumed: true };
            Ok(is_made.then_some(Unfinished { removal, since: file.modified }))
        };
        let notes = files.into_iter().filter(|file| file.key.ends_with(".json"));
        Ok(each(notes, read).await?.into_iter().flatten().collect())
    }

    async fn is_made(&self, io: &Io, note: &Note) -> Result<bool> {
        if newest_versions(io, &self.store.folder(&note.folder)).await?.is_dropping {
            return Ok(true);
        }
        for naming in [Naming::V2, Naming::V1] {
            if let Some(manifest) = read_manifest(io, &self.table, &naming.key(note.catalog_version)).await? {
                return Ok(manifest.transaction_id() == Some(note.transaction.to_string()));
            }
        }
        Ok(false)
    }

    /// Marks the table and deletes its versions, after which it is gone. What is left is for [`Self::clear`].
    pub(super) async fn take_down(&self, io: &Io, removal: &Removal) -> Result<Option<removal::Remains>> {
        let table = self.store.folder(&removal.folder);
        if removal.is_listed {
            self.store.put_with_retries(io, &removal.note, b"").await?;
        }
        removal::mark(io, &table).await?;
        // A clone that was made since the plan sees the mark and withdraws, or else is seen here.
        if !removal.force
            && let Some(clone) = self.clones_of(io, &removal.folder).await?.first()
        {
            removal::unmark(io, &table).await?;
            if removal.is_listed {
                self.remove_note(io, &removal.note).await?;
            }
            return Err(super::clones::has_clone(&removal.id, clone));
        }
        self.pass_clones_on(io, &removal.folder).await?;
        removal::remove_versions(io, &table).await
    }

    pub(super) async fn clear(
        &self,
        io: &Io,
        removal: &Removal,
        remains: Option<removal::Remains>,
    ) -> Result<()> {
        let table = self.store.folder(&removal.folder);
        let Some(remains) = remains else { return self.remove_note(io, &removal.note).await };
        remains.remove(io, &table).await?;
        // A note that can make a later drop delete files must not outlive the folder's reservation.
        if !removal.is_listed {
            self.remove_note(io, &removal.note).await?;
        }
        removal::release(io, &table).await?;
        if removal.is_listed { self.remove_note(io, &removal.note).await } else { Ok(()) }
    }

    /// Frees a root folder that holds only what a drop left behind.
    pub(crate) async fn clear_remains(&self, io: &Io, folder: &str) -> Result<()> {
        let removal = Removal::new(Id::ROOT, folder.to_owned(), true, false, Uuid::nil());
        match removal::remains(io, &self.store.folder(folder)).await? {
            None => Ok(()),
            remains => self.clear(io, &removal, remains).await,
        }
    }

    pub(super) async fn remove_note(&self, io: &Io, key: &str) -> Result<()> {
        self.store.delete(io, &[key.to_owned(), format!("{DROPS}/")]).await
    }
}
