//! Emptying a table's folder, so that the table is whole or gone wherever the work stops.
//!
//! The mark comes first and goes last. Writers that see it stop, and once no version is left, whoever wants the
//! folder may clear it. Taking the mark away tells a slower drop that the folder is no longer its own.

use super::VersionFile;
use super::versions::{DROPPING, HINT, VERSIONS};
use crate::base::io::{Io, Object, Store};
use crate::base::order::sort_by;
use crate::{Error, Result, error};

/// LanceDB's marker of a declared table.
pub const RESERVED: &str = ".lance-reserved";
/// A folder's own key makes a file system remove it once empty, and unlink it if it is a link.
const FOLDER: String = String::new();
/// Only writers that do not know the mark can keep a drop going round.
const MAX_ROUNDS: usize = 20;

/// The refusal of a write to a marked table. `name` is how messages name it.
pub fn being_dropped(name: &str) -> Error {
    error!(
        InvalidTableState,
        "a drop of {name} has begun: drop it again to finish that or, if it has versions left and you want to keep \
         it, delete its file {DROPPING}"
    )
}

pub async fn mark(io: &Io, table: &Store) -> Result<()> {
    // A link goes at once, so that the table it leads to is not marked.
    table.delete(io, &[FOLDER]).await?;
    table.put_with_retries(io, DROPPING, b"lakepath is dropping this table").await
}

pub async fn unmark(io: &Io, table: &Store) -> Result<()> {
    table.delete(io, &[DROPPING.to_owned()]).await
}

/// The files under `prefix`, if the mark outlasted their listing. Then none of them is a new table's.
async fn marked_files(io: &Io, table: &Store, prefix: &str) -> Result<Option<Vec<Object>>> {
    let objects = table.list_all(io, prefix, false).await?.objects;
    Ok(table.head(io, DROPPING).await?.map(|_| objects))
}

fn version_keys(objects: &[Object]) -> Vec<String> {
    let mut files: Vec<_> = objects.iter().cloned().filter_map(VersionFile::new).collect();
    sort_by(&mut files, |left, right| left.version.cmp(&right.version));
    files.into_iter().map(|file| file.object.key).collect()
}

/// What a marked folder holds once its versions are gone.
pub struct Remains(Vec<Object>);

/// Deletes the versions of a marked table, the newest last. `None` if someone else has finished the drop.
pub async fn remove_versions(io: &Io, table: &Store) -> Result<Option<Remains>> {
    for round in 0..MAX_ROUNDS {
        let prefix = if round == 0 { VERSIONS } else { "" };
        let Some(objects) = marked_files(io, table, prefix).await? else { return Ok(None) };
        let mut keys = version_keys(&objects);
        let Some(newest) = keys.pop() else {
            if round > 0 {
                return Ok(Some(Remains(objects)));
            }
            continue;
        };
        if objects.iter().any(|object| object.key == HINT) {
            keys.insert(0, HINT.to_owned());
        }
        table.delete(io, &keys).await?;
        table.delete(io, &[newest]).await?;
    }
    Err(error!(ConcurrentModification, "another writer keeps adding versions to {}", table.full_key("")))
}

/// What a drop that was cut short has left, unless that is still a table.
pub async fn remains(io: &Io, table: &Store) -> Result<Option<Remains>> {
    Ok(marked_files(io, table, "").await?.filter(|objects| version_keys(objects).is_empty()).map(Remains))
}

impl Remains {
    /// Deletes all but what keeps others out of the folder.
    pub async fn remove(self, io: &Io, table: &Store) -> Result<()> {
        let keys =
            self.0.into_iter().map(|object| object.key).filter(|key| key != DROPPING && key != RESERVED);
        table.delete(io, &keys.collect::<Vec<_>>()).await
    }
}

/// The last step, after which the folder is free.
pub async fn release(io: &Io, table: &Store) -> Result<()> {
    table.delete(io, &[RESERVED.to_owned(), DROPPING.to_owned(), FOLDER]).await
}

/// Deletes files that a failed write put into a dropped table's folder, and the folder if that empties it.
pub async fn tidy(io: &Io, table: &Store, keys: impl IntoIterator<Item = String>) -> Result<()> {
    table.delete(io, &keys.into_iter().chain([FOLDER]).collect::<Vec<_>>()).await
}
