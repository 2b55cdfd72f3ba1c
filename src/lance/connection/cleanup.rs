//! Removing old versions, and the files that only they name.
//!
//! Versions go before files, so every version that is left reads whole wherever the work stops. What keeps a
//! version or a file is looked for again before each of the two.

use super::history::History;
use super::{Connection, Table};
use crate::base::io::{Io, Object, Store, each};
use crate::lance::format::cleaning::{self, Board, Note};
use crate::lance::format::{
    Manifest, VERSIONS, Version, VersionFile, newest_versions, publish, read_manifest, removal, tags,
};
use crate::lance::namespace::dir::CLONES;
use crate::lance::namespace::reply::VersionsDeleted;
use crate::lance::namespace::request::{DeleteTableVersions, Request, VersionRange};
use crate::{Code, Result, error};
use serde::Serialize;
use std::collections::BTreeSet;

const FOLDERS: [&str; 4] = ["data/", "_deletions/", "_indices/", "_transactions/"];
/// Version files grow with their table, and those being read are all in memory.
const VERSIONS_AT_ONCE: usize = 16;
const MAX_LOOKS: usize = 20;

/// What a cleanup removed, or would.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Cleaned {
    pub old_versions_removed: usize,
    /// Beside the versions' own.
    pub files_removed: usize,
    pub bytes_removed: u64,
    pub versions: Vec<u64>,
}

/// What a file, or an index's folder, is known by wherever a version takes it to lie. Such names are random.
fn identity(key: &str) -> &str {
    match key.strip_prefix("_indices/") {
        Some(rest) => rest.split('/').next(),
        None => key.split('/').rfind(|name| !name.is_empty()),
    }
    .unwrap_or(key)
}

/// The keys that a version names, each with whether it lies in the table's own folder.
fn named_by(manifest: &Manifest) -> Result<Vec<(String, bool)>> {
    if manifest.has_blob_column() {
        return Err(error!(
            Unsupported,
            "lakepath cannot clean up a table with a blob column, whose rows name files"
        ));
    }
    let mut named: Vec<_> =
        manifest.needs()?.into_iter().map(|need| (need.key, need.base.is_none())).collect();
    if !manifest.transaction_file.is_empty() {
        named.push((format!("_transactions/{}", manifest.transaction_file), true));
    }
    Ok(named)
}

struct Cleanup<'a> {
    history: &'a History<'a>,
    io: &'a Io,
    versions: Vec<VersionFile>,
    /// The identities of the files that those versions name, and of those that something else does.
    unneeded: BTreeSet<String>,
    needed: BTreeSet<String>,
    /// The version files, of any table, whose needs are known.
    read: BTreeSet<String>,
}

impl Cleanup<'_> {
    /// Sorts the versions into those that go and those that stay.
    async fn choose(&mut self, files: &[VersionFile], latest: u64, older_than: i64) -> Result<()> {
        let (io, store) = (self.io, &self.history.store);
        for files in files.chunks(VERSIONS_AT_ONCE) {
            let versions = each(files, async |file| Version::read(io, store, file.clone()).await).await?;
            for Version { file, manifest } in versions.into_iter().flatten() {
                let named = named_by(&manifest)?;
                if file.version < latest && manifest.timestamp < older_than {
                    let own = named.iter().filter(|(_, is_own)| *is_own);
                    self.unneeded.extend(own.map(|(key, _)| identity(key).to_owned()));
                    self.versions.push(file);
                } else {
                    self.keep(store.full_key(&file.object.key), &named);
                }
            }
        }
        Ok(())
    }

    fn keep(&mut self, version: String, named: &[(String, bool)]) {
        self.read.insert(version);
        self.needed.extend(named.iter().map(|(key, _)| identity(key).to_owned()));
    }

    /// Finds all that must stay. Holds come first: one that is gone by then has left a tag or a version.
    async fn look_around(&mut self) -> Result<()> {
        let (io, store) = (self.io, &self.history.store);
        let mut kept: BTreeSet<_> = Board::read(io, store).await?.held_versions().collect();
        kept.extend(tags::referenced_versions(io, store).await?);
        self.versions.retain(|file| !kept.contains(&file.version));
        let going = self.versions.iter().map(|file| file.object.key.clone()).collect();
        self.keep_all_in(store, &going).await?;
        for clone in self.clones().await? {
            self.keep_all_in(&clone, &BTreeSet::new()).await?;
        }
        Ok(())
    }

    async fn clones(&self) -> Result<Vec<Store>> {
        let History { connection, address, store, io, .. } = self.history;
        if let Some(directory) = connection.directory()
            && let Some(folder) = directory.key_of(&address.url())
        {
            let clones = directory.known_clones(io, &folder).await?;
            return Ok(clones.iter().map(|clone| directory.store().folder(clone)).collect());
        }
        match store.list(io, CLONES, false, None, Some(1)).await?.objects.is_empty() {
            true => Ok(Vec::new()),
            false => Err(error!(
                NotSupported,
                "the table has been cloned, and its clones can be found only by connecting to the database's folder"
            )),
        }
    }

    /// Keeps what a table's versions name, with its branches' and its staged and detached ones.
    async fn keep_all_in(&mut self, table: &Store, except: &BTreeSet<String>) -> Result<()> {
        let io = self.io;
        for _ in 0..MAX_LOOKS {
            let mut files = table.list_all(io, VERSIONS, false).await?.objects;
            files.extend(table.list_all(io, "tree/", false).await?.objects);
            files.retain(|Object { key, .. }| {
                let is_version =
                    key.rsplit_once(VERSIONS).is_some_and(|(_, name)| name.contains(".manifest"));
                is_version && !except.contains(key) && !self.read.contains(&table.full_key(key))
            });
            let mut is_complete = true;
            for files in files.chunks(VERSIONS_AT_ONCE) {
                let read = async |Object { key, .. }: &Object| match read_manifest(io, table, key).await {
                    // A temporary file that is still being written.
                    Err(error) if error.code() == Code::Corrupt && !key.ends_with(".manifest") => {
                        Ok(Some(Vec::new()))
                    }
                    read => read?.map(|manifest| named_by(&manifest)).transpose(),
                };
                for (file, named) in files.iter().zip(each(files, read).await?) {
                    match named {
                        Some(named) => self.keep(table.full_key(&file.key), &named),
                        // Its successor may be newer than the listing.
                        None => is_complete = false,
                    }
                }
            }
            if is_complete {
                return Ok(());
            }
        }
        Err(error!(ConcurrentModification, "other clients keep removing versions of {}", table.full_key("")))
    }

    fn is_garbage(&self, key: &str) -> bool {
        self.unneeded.contains(identity(key)) && !self.needed.contains(identity(key))
    }

    /// Only files that storage lists are deleted, so no version can lead out of the table's folder.
    async fn garbage(&self) -> Result<Vec<Object>> {
        let list = async |folder| Ok(self.history.store.list_all(self.io, folder, false).await?.objects);
        let files = each(FOLDERS, list).await?.into_iter().flatten();
        Ok(files.filter(|file| self.is_garbage(&file.key)).collect())
    }

    /// A table made anew in this folder has the same names for its versions.
    async fn check_same_table(&self, note: &str, started: i64) -> Result<()> {
        let History { io, store, place, .. } = self.history;
        if newest_versions(io, store).await?.is_dropping || store.head(io, note).await?.is_none() {
            return Err(error!(TableNotFound, "{} was dropped while it was being cleaned up", place.name()));
        }
        match io.now() - started < cleaning::LEASE_MS {
            true => Ok(()),
            false => {
                Err(error!(ConcurrentModification, "the cleanup has taken over half an hour; run it again"))
            }
        }
    }

    async fn delete_versions(&self) -> Result<()> {
        let history @ History { io, store, place, .. } = self.history;
        if place.managed_versioning && !self.versions.is_empty() {
            let runs = self.versions.chunk_by(|left, right| left.version + 1 == right.version);
            let ranges = runs.map(|run| VersionRange {
                start_version: Some(run[0].version),
                end_version: Some(run[0].version as i64 + run.len() as i64),
            });
            let request =
                DeleteTableVersions { id: history.id(), branch: None, ranges: Some(ranges.collect()) };
            let VersionsDeleted { .. } =
                history.connection.send(io, Request::BatchDeleteTableVersions(request)).await?;
        }
        store.delete(io, &self.versions.iter().map(|file| file.object.key.clone()).collect::<Vec<_>>()).await
    }

    async fn delete(
        &mut self,
        latest: &Version,
        files: &mut Vec<Object>,
        expired: Vec<Object>,
    ) -> Result<()> {
        let History { io, store, address, place, .. } = self.history;
        let keys = |files: &[Object]| files.iter().map(|file| file.key.clone()).collect::<Vec<_>>();
        let (started, numbers) = (io.now(), self.versions.iter().map(|file| file.version).collect());
        let note = Note::new(numbers, keys(files)).write(io, store).await?;
        let prepare = async {
            if !latest.is_stored(io, store).await? {
                let name = place.name();
                return Err(error!(
                    ConcurrentModification,
                    "{name} was dropped or cleaned up meanwhile; try again"
                ));
            }
            self.look_around().await?;
            if address.has_version_hints() {
                publish::remove_hint(io, store).await?;
            }
            self.check_same_table(&note, started).await
        };
        if let Err(error) = prepare.await {
            cleaning::remove(io, store, [note]).await.ok();
            if newest_versions(io, store).await.is_ok_and(|newest| newest.files.is_empty()) {
                removal::tidy(io, store, None).await.ok();
            }
            return Err(error);
        }
        self.delete_versions().await?;
        // A clone that was made by now is seen here. A later one finds its version gone.
        let removed = std::mem::take(&mut self.versions);
        self.look_around().await?;
        self.versions = removed;
        files.retain(|file| self.is_garbage(&file.key));
        let index_folders = files.iter().filter(|file| file.key.starts_with("_indices/"));
        let index_folders: BTreeSet<_> =
            index_folders.map(|file| format!("_indices/{}/", identity(&file.key))).collect();
        store.delete(io, &keys(files).into_iter().chain(index_folders).collect::<Vec<_>>()).await?;
        cleaning::remove(io, store, keys(&expired).into_iter().chain([note])).await
    }
}

impl Connection {
    /// Removes the versions made before `older_than`, in milliseconds since 1970, but for the latest one and those
    /// that a tag or a branch needs. A file goes only if such a version names it and nothing else does.
    pub async fn cleanup(
        &self,
        io: &Io,
        table: &mut Table,
        older_than: i64,
        dry_run: bool,
    ) -> Result<Cleaned> {
        if self.remote().is_some() {
            return Err(error!(NotSupported, "a remote database cleans its tables up itself"));
        }
        let history = match dry_run {
            true => History::open(self, io, &mut table.place).await?,
            false => History::open_to_write(self, io, &mut table.place).await?,
        };
        let (store, latest) = (&history.store, history.require(None).await?);
        let (versions, unneeded, needed, read) = Default::default();
        let mut cleanup = Cleanup { history: &history, io, versions, unneeded, needed, read };
        cleanup.keep(store.full_key(latest.key()), &named_by(&latest.manifest)?);
        cleanup.choose(&history.files(usize::MAX).await?, latest.file.version, older_than).await?;
        // What a cleanup that was cut short had yet to delete.
        let Board { live, expired } = Board::read(io, store).await?;
        for note in cleaning::notes(io, store, &[&live[..], &expired].concat()).await? {
            cleanup.unneeded.extend(note.files.iter().map(|key| identity(key).to_owned()));
        }
        cleanup.look_around().await?;
        let mut files = cleanup.garbage().await?;
        if !dry_run && cleanup.versions.len() + files.len() + expired.len() > 0 {
            cleanup.delete(&latest, &mut files, expired).await?;
        }
        let sizes = cleanup.versions.iter().map(|file| &file.object).chain(&files).map(|file| file.size);
        Ok(Cleaned {
            old_versions_removed: cleanup.versions.len(),
            files_removed: files.len(),
            bytes_removed: sizes.fold(0, u64::saturating_add),
            versions: cleanup.versions.iter().map(|file| file.version).collect(),
        })
    }
}
