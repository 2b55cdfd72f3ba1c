//! Deleting a dropped table's folder, and the notes by which a drop that was cut short is found again.
//!
//! A root table's note is an empty file named like its folder, which keeps the remains out of listings. Any other
//! table loses its row first, so its note is written before that commit and says where its files are.

use super::DirectoryNamespace;
use super::clones::Survey;
use super::path::{confine, is_random};
use super::storage::Contents;
use crate::base::io::{Io, Retry, each};
use crate::lance::format::removal::{self, Clearing};
use crate::lance::format::{Naming, newest_versions, read_manifest};
use crate::lance::namespace::id::Id;
use crate::lance::side_files::{DropNote, Version1, root_note};
use crate::{Result, error};
use uuid::Uuid;

/// Long enough for a client that is at work to give its claim up.
const WAIT_FOR_CLAIMS: Retry = Retry::new(6, 20);

/// A table whose folder is to go.
#[derive(Clone)]
pub(super) struct Removal {
    pub id: Id,
    pub folder: String,
    /// The key of its note.
    pub note: String,
    /// Whether its folder alone makes it a table.
    pub is_listed: bool,
    pub force: bool,
    /// Whether an earlier commit removed its row and wrote its note.
    pub is_resumed: bool,
    /// One of its data files, which tells it from a later table in the same folder.
    pub witness: Option<String>,
    /// Whether the notes' folder is removed with this note, if it is the last. A disk reads the folder to tell.
    pub prunes_notes: bool,
}

/// A drop whose row is gone and whose files may not be.
pub(super) struct Unfinished {
    pub removal: Removal,
    /// When its note was written.
    pub since: Option<i64>,
}

impl Removal {
    pub(super) fn new(id: Id, folder: String, is_listed: bool, force: bool, uuid: Uuid) -> Self {
        let note =
            if is_listed { root_note::for_listed_drop(&folder) } else { root_note::for_row_drop(uuid) };
        Self { id, folder, note, is_listed, force, is_resumed: false, witness: None, prunes_notes: true }
    }

    pub(super) fn note_for(&self, catalog_version: u64, transaction: Uuid) -> Vec<u8> {
        let Self { id, folder, force, .. } = self.clone();
        crate::base::json::to_bytes(&DropNote {
            version: Version1,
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
        if root.has_folder(root_note::FOLDER) {
            let notes = Contents::of(io, &self.store, root_note::FOLDER.trim_end_matches('/')).await?;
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
        let files = self.store.list_all(io, root_note::FOLDER, true).await?.objects;
        let read = async |file: crate::base::io::Object| {
            let bytes =
                self.store.get(io, &file.key, Some((0, root_note::MAX_BYTES))).await?.unwrap_or_default();
            let note = serde_json::from_slice::<DropNote<Id>>(&bytes).ok();
            let Some(note) = note.filter(|note| confine(&note.folder).is_ok_and(|own| own == note.folder))
            else {
                return Ok(None);
            };
            let is_made = self.is_made(io, &note).await?;
            let DropNote { id, folder, force, .. } = note;
            let removal = Removal {
                id,
                folder,
                note: file.key,
                is_listed: false,
                force,
                is_resumed: true,
                witness: None,
                prunes_notes: true,
            };
            Ok(is_made.then_some(Unfinished { removal, since: file.modified }))
        };
        let notes = files.into_iter().filter(|file| root_note::is_for_row_drop(&file.key));
        Ok(each(notes, read).await?.into_iter().flatten().collect())
    }

    async fn is_made(&self, io: &Io, note: &DropNote<Id>) -> Result<bool> {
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

    /// Deletes the folder. While another client has a claim on it, the mark and the note stay.
    pub(super) async fn remove_folder(&self, io: &Io, removal: &Removal, survey: &Survey) -> Result<()> {
        let table = self.store.folder(&removal.folder);
        if removal.is_resumed {
            self.check_contents(io, &removal.id, &removal.folder).await?;
        }
        if removal.is_listed {
            self.store.put_with_retries(io, &removal.note, b"").await?;
        }
        let is_reusable = removal.is_listed || !is_random(&removal.folder);
        let mut clearing = Clearing::begin(io, &table, is_reusable).await?;
        let is_done = self.take_down(io, removal, survey, &mut clearing).await;
        clearing.end().await;
        if !is_done? {
            self.free(io, removal).await?;
        }
        if removal.is_listed {
            self.remove_root_note(io, removal).await?;
        }
        if is_reusable { removal::check_new_table(io, &table).await } else { Ok(()) }
    }

    /// False if the table is gone, but its folder is not free yet.
    async fn take_down(
        &self,
        io: &Io,
        removal: &Removal,
        survey: &Survey,
        clearing: &mut Clearing<'_>,
    ) -> Result<bool> {
        // Whoever finishes a drop takes its note away, and only then can another table get the folder.
        if !removal.is_listed && self.store.head(io, &removal.note).await?.is_none() {
            return Ok(true);
        }
        let table = self.store.folder(&removal.folder);
        let newest = newest_versions(io, &table).await?;
        if let Some(witness) = &removal.witness
            && removal.is_listed
            && !newest.is_dropping
            && !newest.files.is_empty()
            && table.head(io, witness).await?.is_none()
        {
            self.remove_note(io, removal).await?;
            return Err(error!(
                TableNotFound,
                "table {} was replaced meanwhile, and the new one is kept", removal.id
            ));
        }
        let was_gone = newest.files.is_empty() && clearing.is_marked().await?;
        clearing.mark().await?;
        // A clone that lakepath made since the survey sees the mark and withdraws, or else has left its record.
        if !removal.force
            && let Some(clone) = self.clones_of(io, survey, &removal.folder).await?.first()
        {
            clearing.unmark().await?;
            if removal.is_listed {
                self.remove_note(io, removal).await?;
            }
            return Err(self.has_clone(&removal.id, clone));
        }
        let remains = clearing.remove_versions(was_gone).await?;
        if removal.is_listed {
            self.forget_if_migrated(io, &removal.id).await?;
        }
        self.clear(io, removal, clearing, remains).await
    }

    async fn clear(
        &self,
        io: &Io,
        removal: &Removal,
        clearing: &mut Clearing<'_>,
        remains: Option<removal::Remains>,
    ) -> Result<bool> {
        let is_ours = remains.is_some();
        if let Some(remains) = remains
            && !clearing.remove(remains).await?
        {
            return Ok(false);
        }
        // A note that can make a later drop delete files must not outlive the folder's reservation.
        if !removal.is_listed {
            self.remove_note(io, removal).await?;
        }
        if is_ours {
            clearing.release().await?;
        }
        Ok(true)
    }

    /// The note stays for as long as it has a mark or a claim to hide.
    async fn remove_root_note(&self, io: &Io, removal: &Removal) -> Result<()> {
        match newest_versions(io, &self.store.folder(&removal.folder)).await?.is_dropping {
            true => Ok(()),
            false => self.remove_note(io, removal).await,
        }
    }

    /// Frees a folder that holds only what a drop left behind. False if it is still claimed after a short wait.
    async fn free(&self, io: &Io, removal: &Removal) -> Result<bool> {
        let table = self.store.folder(&removal.folder);
        let mut retry = WAIT_FOR_CLAIMS;
        while newest_versions(io, &table).await?.is_dropped() {
            if !removal::is_claimed(io, &table).await? {
                let mut clearing = Clearing::begin(io, &table, true).await?;
                let clear = async {
                    if !clearing.is_marked().await? || !newest_versions(io, &table).await?.is_dropped() {
                        return Ok(true);
                    }
                    let remains = clearing.remove_versions(true).await?;
                    self.clear(io, removal, &mut clearing, remains).await
                };
                let is_free = clear.await;
                clearing.end().await;
                if is_free? {
                    break;
                }
            }
            if !retry.wait(io).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Frees a folder for a new table. No note of a row's drop may name it.
    pub(crate) async fn clear_remains(&self, io: &Io, folder: &str) -> Result<()> {
        let removal = Removal::new(Id::ROOT, folder.to_owned(), true, false, Uuid::nil());
        match self.free(io, &removal).await? {
            true => self.remove_root_note(io, &removal).await,
            false => Err(removal::still_claimed(folder)),
        }
    }

    async fn remove_note(&self, io: &Io, removal: &Removal) -> Result<()> {
        let keys = [removal.note.clone(), root_note::FOLDER.into()];
        self.store.delete(io, if removal.prunes_notes { &keys } else { &keys[..1] }).await
    }
}
