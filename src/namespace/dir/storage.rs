//! Table folders as they are on storage: their marker files, and removing them.

use super::path::listed_name;
use crate::io::{Io, Page, Store, Task, join_all};
use crate::lance_format::{Naming, latest_version};
use crate::{Error, Result, error};

pub const RESERVED: &str = ".lance-reserved";
pub const DEREGISTERED: &str = ".lance-deregistered";
pub const VERSIONS: &str = "_versions/";
const MARKER_CONTENT: &[u8] = b"reserved";
/// How many requests about different files go into one batch.
pub const PARALLEL: usize = 64;
const PUT_ATTEMPTS: u32 = 4;

/// What lies directly in a folder.
pub struct Contents(pub Page);

impl Contents {
    pub fn of<'a>(io: &'a Io, root: &Store, folder: &str) -> Task<'a, Result<Self>> {
        let folder = root.folder(folder);
        Box::pin(async move { folder.list_all(io, "", true).await.map(Self) })
    }

    pub fn entries(&self) -> usize {
        self.0.objects.len() + self.0.prefixes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries() == 0
    }

    pub fn has(&self, marker: &str) -> bool {
        self.0.objects.iter().any(|object| object.key == marker)
    }

    /// Whether directory listing serves the folder as a table.
    pub fn is_listed(&self) -> bool {
        !self.is_empty() && !self.has(DEREGISTERED)
    }

    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.0.prefixes.iter().map(|prefix| prefix.trim_end_matches('/'))
    }

    /// The folders whose names end in `.lance`.
    pub fn table_folders(&self) -> impl Iterator<Item = &str> {
        self.folders().filter(|folder| listed_name(folder).is_some())
    }

    /// Files, not folders, whose names end in `.lance`.
    pub fn loose_files(&self) -> impl Iterator<Item = &str> {
        self.0.objects.iter().map(|object| object.key.as_str()).filter(|key| listed_name(key).is_some())
    }
}

/// Asks the parent, since a file system may ignore case, or have a folder that holds nothing.
pub async fn exists(io: &Io, root: &Store, folder: &str) -> Result<bool> {
    Ok(root.list(io, folder, true, None, None).await?.prefixes.contains(&format!("{folder}/")))
}

/// False if the marker was already there.
pub fn mark<'a>(io: &'a Io, root: &Store, folder: &str, marker: &str) -> Task<'a, Result<bool>> {
    root.folder(folder).put(io, marker, MARKER_CONTENT.to_vec(), true)
}

/// Like [`mark`] for the reservation, when it does not matter whose marker is there.
pub fn reserve<'a>(io: &'a Io, root: &Store, folder: &str) -> Task<'a, Result<bool>> {
    put_patiently(io, root.folder(folder), RESERVED, MARKER_CONTENT.to_vec(), true)
}

/// For a put that does no harm twice. MinIO, for one, cuts the connection after a lost race, and the
/// next request on it fails.
pub fn put_patiently<'a>(
    io: &'a Io,
    store: Store,
    key: &'a str,
    bytes: Vec<u8>,
    if_absent: bool,
) -> Task<'a, Result<bool>> {
    Box::pin(async move {
        for attempt in 1..PUT_ATTEMPTS {
            match store.put(io, key, bytes.clone(), if_absent).await {
                Err(error) if error.code() == crate::Code::Storage => io.sleep(25 << attempt).await?,
                outcome => return outcome,
            }
        }
        store.put(io, key, bytes, if_absent).await
    })
}

pub async fn is_deregistered(io: &Io, root: &Store, folder: &str) -> Result<bool> {
    Ok(root.folder(folder).head(io, DEREGISTERED).await?.is_some())
}

pub async fn is_written(io: &Io, root: &Store, folder: &str) -> Result<bool> {
    Ok(latest_version(io, &root.folder(folder)).await?.is_some())
}

/// Asks `count` questions of storage, a batch at a time.
pub async fn ask_each<'a>(
    count: usize,
    ask: &(dyn Fn(usize) -> Task<'a, Result<bool>> + '_),
) -> Result<Vec<bool>> {
    let mut answers = Vec::new();
    while answers.len() < count {
        for answer in join_all((answers.len()..count).take(PARALLEL).map(ask).collect()).await {
            answers.push(answer?);
        }
    }
    Ok(answers)
}

/// Deletes all that lies under `folder/`. Versions go first, so that a table is never readable with
/// files missing, and the reservation last, so that nobody takes the folder while it is being emptied.
pub async fn remove_folder(io: &Io, root: &Store, folder: &str) -> Result<()> {
    let table = root.folder(folder);
    let mut stages = [const { Vec::new() }; 3];
    for object in table.list_all(io, "", false).await?.objects {
        let is_version = object.key.starts_with(VERSIONS) && Naming::parse(&object.key).is_some();
        stages[if is_version { 0 } else { 1 + usize::from(object.key == RESERVED) }].push(object.key);
    }
    for (stage, mut keys) in stages.into_iter().enumerate() {
        if !keys.is_empty() || stage == 1 {
            // The folder's own key makes a file system remove it once empty, and unlink it if it is a link.
            keys.push(String::new());
            table.delete(io, &keys).await?;
        }
    }
    Ok(())
}

/// How a create-if-absent ended.
pub enum Published {
    Ours,
    /// Another writer's file has the key.
    Theirs,
    /// Storage refused the put outright, so it cannot have happened.
    Refused(Error),
}

fn is_refusal(error: &Error) -> bool {
    use crate::Code::*;
    matches!(
        error.code(),
        PermissionDenied | Unauthenticated | Unsupported | NotSupported | InvalidInput | Throttling
    )
}

/// Creates `key` and finds out whose file it is. After an error that is still unknown: the put may
/// even land later, so whatever `bytes` names must be left in place.
pub async fn publish(io: &Io, store: &Store, key: &str, bytes: &[u8]) -> Result<Published> {
    let mut cause = error!(Storage, "it is said to exist but cannot be read");
    for attempt in 0..PUT_ATTEMPTS {
        if attempt > 0 {
            io.sleep(25 << attempt).await?;
        }
        match store.put(io, key, bytes.to_vec(), true).await {
            Ok(true) => return Ok(Published::Ours),
            Ok(false) => {}
            Err(error) if attempt == 0 && is_refusal(&error) => return Ok(Published::Refused(error)),
            Err(error) => cause = error,
        }
        // Even "exists" is read back: the file may be from an earlier try whose reply was lost.
        match store.get(io, key, None).await {
            Ok(Some(found)) => return Ok(if found == bytes { Published::Ours } else { Published::Theirs }),
            Ok(None) => {}
            Err(error) => cause = error,
        }
    }
    Err(cause.within(&format!("it is not known whether {} was written", store.full_key(key))))
}
