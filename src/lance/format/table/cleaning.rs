//! How a cleanup and those who need an old version keep out of each other's way.
//!
//! A cleanup leaves a note of what it will delete, and then looks for holds. Whoever tags or restores a version
//! takes a hold, and then looks for notes. So at least one of the two sees the other.

use crate::base::io::{Io, Object, Store, each};
use crate::lance::side_files::cleanup::{self, FOLDER, LIFETIME_MS};
use crate::lance::side_files::{CleanupNote, Version1};
use crate::{Result, error};

/// How long a client may act on its own note or hold. The rest allows for clocks that differ.
pub(crate) const LEASE_MS: i64 = LIFETIME_MS / 2;

impl CleanupNote {
    pub(crate) fn new(versions: Vec<u64>, files: Vec<String>) -> Self {
        Self { version: Version1, versions, files }
    }

    /// Gives its key.
    pub(crate) async fn write(&self, io: &Io, table: &Store) -> Result<String> {
        let key = cleanup::note_key(io.uuid());
        table.put_with_retries(io, &key, &crate::base::json::to_bytes(self)).await.map(|()| key)
    }
}

fn has_lapsed(io: &Io, file: &Object) -> bool {
    file.modified.is_some_and(|at| at < io.now() - LIFETIME_MS)
}

/// The notes and holds of a table.
pub(crate) struct NotesAndHolds {
    pub live: Vec<Object>,
    pub expired: Vec<Object>,
}

impl NotesAndHolds {
    pub(crate) async fn read(io: &Io, table: &Store) -> Result<Self> {
        let files = table.list_all(io, FOLDER, false).await?.objects.into_iter();
        let (expired, live) = files.partition(|file| has_lapsed(io, file));
        Ok(Self { live, expired })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.live.is_empty() && self.expired.is_empty()
    }

    pub(crate) fn held_versions(&self) -> impl Iterator<Item = u64> {
        self.live.iter().filter_map(|file| cleanup::held_version(&file.key))
    }
}

pub(crate) async fn notes(io: &Io, table: &Store, files: &[Object]) -> Result<Vec<CleanupNote>> {
    let read = async |file: &Object| {
        let Some(bytes) = table.get(io, &file.key, None).await? else { return Ok(CleanupNote::default()) };
        serde_json::from_slice(&bytes)
            .map_err(|_| error!(Unsupported, "{} is no note that lakepath knows", table.full_key(&file.key)))
    };
    each(files.iter().filter(|file| cleanup::is_note(&file.key)), read).await
}

/// Keeps cleanups off `version`, unless one has it in hand already. Gives the key to [`remove`] afterwards.
pub(crate) async fn hold(io: &Io, table: &Store, version: u64) -> Result<String> {
    let key = cleanup::hold_key(io.uuid(), version);
    let check = async || {
        table.put_with_retries(io, &key, b"").await?;
        let notes = notes(io, table, &NotesAndHolds::read(io, table).await?.live).await?;
        match notes.iter().any(|note| note.versions.contains(&version)) {
            true => Err(error!(ConcurrentModification, "a cleanup is removing version {version}")),
            false => Ok(()),
        }
    };
    if let Err(error) = check().await {
        remove(io, table, [key]).await.ok();
        return Err(error);
    }
    Ok(key)
}

pub(crate) async fn remove(io: &Io, table: &Store, keys: impl IntoIterator<Item = String>) -> Result<()> {
    table.delete(io, &keys.into_iter().chain([FOLDER.into()]).collect::<Vec<_>>()).await
}
