//! Removing old versions, and the files that only they name.
//!
//! Versions go before files, so every version that is left reads whole wherever the work stops. What keeps a
//! version or a file is looked for again before each of the two, and afterwards for what LanceDB did meanwhile.

mod delete;

use super::history::History;
use super::identity::Seen;
use super::{Connection, Table, unless};
use crate::base::io::{Io, Object, Properties, Store, each};
use crate::base::order::gather;
use crate::lance::format::cleaning::{self, NotesAndHolds};
use crate::lance::format::{Manifest, Series, VERSIONS, VersionFile, count_superseded, tags};
use crate::lance::namespace::dir::{DirectoryNamespace, Survey};
use crate::lance::routing::Address;
use crate::lance::side_files::clone_record;
use crate::{Code, Result, error};
use delete::Deletion;
use serde::Serialize;
use std::collections::BTreeSet;
use std::rc::Rc;

const FOLDERS: [&str; 4] = ["data/", "_deletions/", "_indices/", "_transactions/"];
const BRANCHES: &str = "tree/";
/// Version files grow with their table, and those being read are all in memory.
const VERSIONS_AT_ONCE: usize = 16;
const MAX_LOOKS: usize = 20;
/// As in LanceDB, a cleanup leaves the last week alone unless told otherwise.
const DEFAULT_AGE_MS: i64 = 7 * 86_400_000;

/// The time by which a version must have been replaced, from that time itself or an age such as `7d`.
pub(crate) fn cutoff(io: &Io, time: Option<i64>, age: Option<&str>) -> Result<i64> {
    let age = age.map_or(Ok(DEFAULT_AGE_MS), crate::base::time::parse_age)?;
    Ok(time.unwrap_or(io.now().saturating_sub(age)))
}

/// What a cleanup may remove.
pub(super) struct Rules {
    pub older_than: i64,
    /// The versions before this one are old enough, whatever storage's clock says.
    pub below_version: u64,
    /// Whether files that no version names go too, if they are as old. One may be a writer's that has yet to commit.
    pub unverified: bool,
    pub dry_run: bool,
}

/// What a cleanup removed, or would.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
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

/// How a cleanup finds the tables that read its table's files.
pub(super) enum CloneSearch {
    /// It surveys the database at its first look. With `force` it goes on where it cannot.
    Own { survey: Option<Survey>, force: bool },
    /// Not yet. Versions may go, since a clone reads none of its source's, but no other file may.
    Later,
    /// By a survey that began after its versions were gone.
    Shared(Rc<Survey>),
}

pub(super) struct Cleanup {
    versions: Vec<VersionFile>,
    /// The identities of the files that those versions name, and of those that something else does.
    unneeded: BTreeSet<String>,
    needed: BTreeSet<String>,
    /// The version files, of any table, whose needs are known.
    read: BTreeSet<String>,
    /// The stored files that are to go, unless a later look finds them needed.
    files: Vec<Object>,
    /// `None` until the versions are deleted.
    deletion: Option<Deletion>,
    pub clone_search: CloneSearch,
}

impl Cleanup {
    pub(super) fn versions_removed(&self) -> usize {
        self.versions.len()
    }

    /// A measure of the memory that it takes.
    pub(super) fn names_held(&self) -> usize {
        self.versions.len() + self.unneeded.len() + self.needed.len() + self.read.len() + self.files.len()
    }

    /// Takes up the versions that are to go.
    async fn choose(&mut self, history: &History<'_>, files: &[VersionFile]) -> Result<()> {
        let History { io, store, .. } = history;
        let mut series = Series::default();
        for files in files.chunks(VERSIONS_AT_ONCE) {
            let keys = files.iter().map(|file| file.object.key.as_str()).collect();
            for (file, bytes) in files.iter().zip(Series::fetch(io, store, keys).await?) {
                let Some(bytes) = bytes else { continue };
                let additions = series.decode_additions(&bytes);
                let additions = additions.map_err(|error| error.within(&store.full_key(&file.object.key)))?;
                let own = named_by(&additions)?.into_iter().filter(|(_, is_own)| *is_own);
                self.unneeded.extend(own.map(|(key, _)| identity(&key).to_owned()));
                self.versions.push(file.clone());
            }
        }
        Ok(())
    }

    fn keep(&mut self, version: String, named: &[(String, bool)]) {
        self.read.insert(version);
        self.needed.extend(named.iter().map(|(key, _)| identity(key).to_owned()));
    }

    /// Finds all that must stay. Holds come first: one that is gone by then has left a tag or a version.
    async fn look_around(&mut self, history: &History<'_>) -> Result<()> {
        let History { io, store, .. } = history;
        let mut kept: Vec<_> = NotesAndHolds::read(io, store).await?.held_versions().collect();
        kept.extend(tags::referenced_versions(io, store).await?);
        self.versions.retain(|file| !kept.contains(&file.version));
        let going = self.versions.iter().map(|file| file.object.key.clone()).collect();
        self.keep_all_in(io, store, &going).await?;
        for clone in self.clones(history).await? {
            self.keep_all_in(io, &clone, &BTreeSet::new()).await?;
        }
        Ok(())
    }

    async fn clones(&mut self, history: &History<'_>) -> Result<Vec<Store>> {
        let History { connection, address, store, io, .. } = history;
        if let Some(directory) = connection.directory()
            && let Some(folder) = directory.key_of(&address.url())
        {
            let clones = match &mut self.clone_search {
                CloneSearch::Own { survey, .. } => directory.possible_clones(io, survey, &folder).await?,
                CloneSearch::Later => BTreeSet::new(),
                CloneSearch::Shared(survey) => directory.possible_clones_by(io, survey, &folder).await?,
            };
            return Ok(clones.iter().map(|clone| directory.store().folder(clone)).collect());
        }
        let CloneSearch::Own { survey, force } = &mut self.clone_search else {
            return Err(error!(NotSupported, "the table lies outside the database: clean it up alone"));
        };
        if !store.list(io, clone_record::FOLDER, false, None, Some(1)).await?.objects.is_empty() {
            return Err(error!(
                NotSupported,
                "the table has been cloned, and its clones can be found only by connecting to the database's folder"
            ));
        }
        // A catalog does not tell where its database is. LanceDB puts a clone beside its source.
        let (parent, folder) = address.key().rsplit_once('/').unwrap_or(("", address.key()));
        let url = Address::parse(&format!("{}/", address.storage()))?.join(parent).url();
        let beside =
            DirectoryNamespace::new(Store::new(store.id()).folder(parent), &url, &Properties::new())?;
        let clones = unless(Code::PermissionDenied, beside.possible_clones(io, survey, folder).await)?;
        if clones.is_none() && !*force {
            return Err(error!(
                PermissionDenied,
                "the storage keys do not reach beyond the table, so the cleanup cannot look for clones that read its \
                 files: connect to the database's folder, or force the cleanup if the table has no clone"
            ));
        }
        Ok(clones.iter().flatten().map(|clone| beside.store().folder(clone)).collect())
    }

    /// Keeps what a table's versions name, with its branches' and its staged and detached ones.
    async fn keep_all_in(&mut self, io: &Io, table: &Store, except: &BTreeSet<String>) -> Result<()> {
        let mut series = Series::default();
        for _ in 0..MAX_LOOKS {
            let mut files = table.list_all(io, VERSIONS, false).await?.objects;
            files.extend(table.list_all(io, BRANCHES, false).await?.objects);
            files.retain(|Object { key, .. }| {
                let is_version =
                    key.rsplit_once(VERSIONS).is_some_and(|(_, name)| name.contains(".manifest"));
                is_version && !except.contains(key) && !self.read.contains(&table.full_key(key))
            });
            let mut is_complete = true;
            for files in files.chunks(VERSIONS_AT_ONCE) {
                let keys = files.iter().map(|file| file.key.as_str()).collect();
                for (Object { key, .. }, bytes) in files.iter().zip(Series::fetch(io, table, keys).await?) {
                    match bytes.map(|bytes| series.decode_additions(&bytes)) {
                        Some(Ok(additions)) => self.keep(table.full_key(key), &named_by(&additions)?),
                        // A temporary file that is still being written.
                        Some(Err(error)) if error.code() == Code::Corrupt && !key.ends_with(".manifest") => {
                            self.keep(table.full_key(key), &[]);
                        }
                        Some(Err(error)) => return Err(error.within(&table.full_key(key))),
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

    fn spare_needed_files(&mut self) {
        let Self { files, unneeded, needed, .. } = self;
        files.retain(|file| unneeded.contains(identity(&file.key)) && !needed.contains(identity(&file.key)));
    }

    /// The second half of a cleanup. `history` is of the same table as in the first.
    pub(super) async fn remove_files(mut self, history: &History<'_>) -> Result<Cleaned> {
        match (self.deletion.take(), &self.clone_search) {
            (_, CloneSearch::Later) => return Err(error!(Internal, "clones have not been looked for")),
            (Some(deletion), _) => self.delete_files(history, deletion).await?,
            // A dry run has yet to spare what clones read.
            (None, CloneSearch::Shared(_)) => {
                self.look_around(history).await?;
                self.spare_needed_files();
            }
            (None, CloneSearch::Own { .. }) => {}
        }
        let sizes = self.versions.iter().map(|file| &file.object).chain(&self.files).map(|file| file.size);
        Ok(Cleaned {
            old_versions_removed: self.versions.len(),
            files_removed: self.files.len(),
            bytes_removed: sizes.fold(0, u64::saturating_add),
            versions: self.versions.iter().map(|file| file.version).collect(),
        })
    }
}

impl History<'_> {
    /// All files of the kinds that a version names.
    async fn stored_files(&self) -> Result<Vec<Object>> {
        let list = async |folder| Ok(self.store.list_all(self.io, folder, false).await?.objects);
        Ok(each(FOLDERS, list).await?.into_iter().flatten().collect())
    }

    /// A branch's own files count, whatever version it started from.
    pub(super) async fn has_files_beside(&self, version: &Manifest) -> Result<bool> {
        if !self.store.list_all(self.io, BRANCHES, false).await?.objects.is_empty() {
            return Ok(true);
        }
        let named = named_by(version)?;
        let named: BTreeSet<_> = gather(named.iter().map(|(key, _)| identity(key)));
        Ok(self.stored_files().await?.iter().any(|file| !named.contains(identity(&file.key))))
    }
}

impl Connection {
    /// Removes the versions that a newer one had replaced by `older_than`, in milliseconds since 1970, but for those
    /// that a tag or a branch needs. A file goes only if such a version names it and nothing else does.
    pub async fn cleanup(
        &self,
        io: &Io,
        table: &mut Table,
        older_than: i64,
        dry_run: bool,
        force: bool,
    ) -> Result<Cleaned> {
        self.clean(io, table, Rules { older_than, below_version: 0, unverified: false, dry_run }, force).await
    }

    pub(super) async fn clean(
        &self,
        io: &Io,
        table: &mut Table,
        rules: Rules,
        force: bool,
    ) -> Result<Cleaned> {
        match self.remove_versions(io, table, rules, CloneSearch::Own { survey: None, force }).await? {
            Some(cleanup) => cleanup.remove_files(&History::open(self, io, &mut table.place).await?).await,
            None => Ok(Cleaned::default()),
        }
    }

    /// The first half of a cleanup. `None` if it has nothing to do.
    pub(super) async fn remove_versions(
        &self,
        io: &Io,
        table: &mut Table,
        rules: Rules,
        clone_search: CloneSearch,
    ) -> Result<Option<Cleanup>> {
        let Rules { older_than, below_version, unverified, dry_run } = rules;
        if self.remote().is_some() {
            return Err(error!(NotSupported, "a remote database cleans its tables up itself"));
        }
        let history = match dry_run {
            true => History::open(self, io, &mut table.place).await?,
            false => History::open_to_write(self, io, &mut table.place).await?,
        };
        let store = &history.store;
        // Listed first: a table that is the handle's own afterwards was so during the listing.
        let mut old = history.files(usize::MAX).await?;
        let latest = history.own_latest(table.seen.as_ref()).await?;
        let named = named_by(&latest.manifest)?;
        table.seen = Some(Seen::of(&latest.manifest));
        let superseded = count_superseded(io, store, &old, older_than).await?;
        old.truncate(superseded.max(old.partition_point(|file| file.version < below_version)));
        old.retain(|file| file.version < latest.file.version);
        if !old.is_empty() {
            let referenced = tags::referenced_versions(io, store).await?;
            old.retain(|file| !referenced.contains(&file.version));
        }
        let NotesAndHolds { live, expired } = NotesAndHolds::read(io, store).await?;
        let notes = cleaning::notes(io, store, &[&live[..], &expired].concat()).await?;
        if old.is_empty() && notes.is_empty() && expired.is_empty() && !unverified {
            return Ok(None);
        }
        let mut cleanup = Cleanup {
            versions: Vec::new(),
            unneeded: BTreeSet::new(),
            needed: BTreeSet::new(),
            read: BTreeSet::new(),
            files: Vec::new(),
            deletion: None,
            clone_search,
        };
        cleanup.keep(store.full_key(latest.key()), &named);
        cleanup.choose(&history, &old).await?;
        // What a cleanup that was cut short had yet to delete.
        for note in notes {
            cleanup.unneeded.extend(note.files.iter().map(|key| identity(key).to_owned()));
        }
        if unverified {
            let mut files = history.stored_files().await?;
            files.retain(|file| file.modified.is_some_and(|written| written <= older_than));
            cleanup.unneeded.extend(files.iter().map(|file| identity(&file.key).to_owned()));
        }
        cleanup.look_around(&history).await?;
        // Only files that storage lists are deleted, so no version can lead out of the table's folder.
        cleanup.files = history.stored_files().await?;
        cleanup.spare_needed_files();
        if !dry_run && cleanup.versions.len() + cleanup.files.len() + expired.len() > 0 {
            cleanup.deletion = Some(cleanup.begin_deletion(&history, &latest, expired).await?);
        }
        Ok(Some(cleanup))
    }
}
