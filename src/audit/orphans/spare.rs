//! Keeps from being offered what is named by metadata that the catalog did not lead to.
//!
//! Such files are unknown rather than needed: they count for no table, and are never missing.

use super::files::File;
use super::leads::Lead;
use super::memo::{Opened, Question};
use super::needs::Table;
use super::paths::{self, hash, parent};
use super::places::Place;
use super::search::Search;
use super::tracer::Tracer;
use crate::audit::Reason;
use crate::audit::storage::{ABSENT, next_batch, shown};
use crate::audit::{Storage, report, uri};
use crate::base::io::Io;
use crate::iceberg::files::Metadata;
use crate::{Error, Result};
use foldhash::fast::FixedState;
use hashbrown::HashSet;

/// Whatever names the files: a table, or a pending commit.
pub(super) struct Claimant<'a> {
    /// Canonical: its metadata file or manifest.
    pub start: &'a str,
    /// The catalog's table that it belongs to, if any.
    table: Option<usize>,
    cause: Reason,
    /// Its folders, from which its relative paths start.
    place: Table,
    /// Its own folders, if it may have been dropped. Its files do not keep these from being unclaimed.
    pub disposable: Vec<String>,
    pub has_spared: bool,
}

impl<'a> Claimant<'a> {
    pub(super) fn new(start: &'a str, table: Option<usize>, cause: Reason) -> Self {
        let place = Table { root: uri::root(start).to_owned(), ..Table::default() };
        Self { start, table, cause, place, disposable: Vec::new(), has_spared: false }
    }
}

/// The folder of the table that a metadata file, a manifest or their folder seems to be of.
pub(super) fn home_of(path: &str) -> &str {
    let folder = if path.ends_with('/') { path } else { parent(path) };
    if folder.ends_with("/metadata/") { parent(folder) } else { folder }
}

impl Search {
    pub(super) fn resolve(&self, start: &str, path: &str) -> String {
        paths::resolve(path, uri::root(start), self.base())
    }

    pub(super) fn resolve_for(&self, claimant: &Claimant, path: &str) -> String {
        self.needs.resolve_for(&self.audit.counter.index, &claimant.place, path).into_owned()
    }

    pub(super) fn spare(&mut self, claimant: &mut Claimant, path: &str) {
        let is_relative = !uri::is_absolute(path.as_bytes());
        let path = self.resolve_for(claimant, path);
        let is_own = claimant.disposable.iter().any(|folder| path.starts_with(folder));
        if is_own && matches!(self.places.of(&self.audit.counter.index, path.as_bytes()), Place::Outside) {
            return;
        }
        claimant.has_spared = true;
        let key = hash(path.as_bytes());
        let known = self.needs.files.get(key);
        if is_relative || paths::is_untidy(path.as_bytes()) {
            self.needs.spare_name(path.as_bytes());
            self.needs.spare_name(path.split(['?', '#']).next().unwrap_or_default().as_bytes());
        }
        match () {
            () if known.is_needed() => {}
            () if known.is(File::LISTED) => drop(self.findings.spared.insert(key, claimant.cause)),
            () => self.needs.spare_name(path.as_bytes()),
        }
    }

    /// An absent file is no failure: a purge deletes manifests, and so does the writer of a failed commit. But if
    /// it was there a while ago, the table may have gone on to a version that the listing lacks.
    pub(super) fn note_failure(&mut self, claimant: &Claimant, path: &str, cause: &Error) {
        match claimant.table {
            _ if cause.message() == ABSENT => {
                if path == claimant.start
                    || self.needs.listed_size(path).is_some()
                    || self.may_be_listed(path)
                {
                    self.findings.leads.folders_to_list.insert(parent(claimant.start).to_owned());
                }
            }
            Some(table) => self.needs.fail(table, path, cause),
            None => {
                let mut unlisted = Table::default();
                unlisted.fail(path, cause);
                self.note_unreadable_folder(home_of(claimant.start), unlisted.unreadable.unwrap_or_default());
            }
        }
    }

    /// An unlisted table goes by its folder.
    pub(super) fn note_unreadable_folder(&mut self, home: &str, cause: String) {
        let name = report::shown(&shown(home.trim_end_matches('/'))).into_owned();
        self.findings.unreadable.entry(name).or_insert(cause);
        self.findings.doubted.insert(home.to_owned());
    }

    pub(super) fn is_listed(&self, path: &str) -> bool {
        self.needs.files.get(hash(path.as_bytes())).is(File::LISTED)
    }

    /// A shard reads what the merge may find listed.
    pub(super) fn may_be_listed(&self, path: &str) -> bool {
        self.is_listed(path) || !self.can_see(path)
    }

    /// Each file is its path, and its length if that is known. Only the memo may open what this gives.
    async fn read_whole(
        &mut self,
        io: &Io,
        storage: &Storage,
        files: &[(&str, Option<u64>)],
    ) -> Result<Vec<Result<Vec<u8>>>> {
        if self.memo.is_replaying() {
            return Ok(vec![Ok(Vec::new()); files.len()]);
        }
        Tracer::new(io, storage, &self.audit.counter.index, &mut self.needs).read_whole(files).await
    }

    pub(super) async fn read_leads(
        &mut self,
        io: &Io,
        storage: &Storage,
        leads: &[Lead],
    ) -> Result<Vec<Result<Vec<u8>>>> {
        let files: Vec<_> = leads.iter().map(|lead| (&lead.path[..], Some(lead.size))).collect();
        self.read_whole(io, storage, &files).await
    }

    pub(super) fn spare_entries(
        &mut self,
        claimant: &mut Claimant,
        path: &str,
        manifest: Result<Vec<u8>>,
    ) -> Opened<()> {
        let mut memo = std::mem::take(&mut self.memo);
        let opened =
            memo.each_path(Question::Manifest, path, manifest, &mut |entry| self.spare(claimant, entry));
        self.memo = memo;
        opened
    }

    /// Spares a metadata file and all that it leads to.
    pub(super) async fn spare_table(
        &mut self,
        io: &Io,
        storage: &Storage,
        claimant: &mut Claimant<'_>,
        metadata: &Metadata,
    ) -> Result<()> {
        let start = claimant.start;
        claimant.place.locate(start, metadata, self.base());
        self.spare(claimant, start);
        for path in metadata.earlier_metadata.iter().chain(&metadata.statistics) {
            self.spare(claimant, path);
        }
        metadata.obstacle.iter().for_each(|cause| self.note_failure(claimant, start, cause));

        let lists = metadata.snapshots.iter().filter_map(|snapshot| snapshot.list.clone()).collect();
        let inline = metadata.snapshots.iter().flat_map(|snapshot| &snapshot.manifests);
        let mut manifests = HashSet::<String, FixedState>::from_iter(inline.cloned());
        self.spare_and_read(io, storage, claimant, lists, &mut |search, _, path, list| {
            search.memo.each_path(Question::ManifestList, path, list, &mut |manifest| {
                manifests.get_or_insert_with(manifest, str::to_owned);
            })
        })
        .await?;
        let manifests = manifests.into_iter().collect();
        self.spare_and_read(io, storage, claimant, manifests, &mut Self::spare_entries).await
    }

    /// What a table of the catalog needs has been read already.
    async fn spare_and_read(
        &mut self,
        io: &Io,
        storage: &Storage,
        claimant: &mut Claimant<'_>,
        mut files: Vec<String>,
        take: &mut TakeFile<'_>,
    ) -> Result<()> {
        for path in &mut files {
            self.spare(claimant, path);
            *path = self.resolve_for(claimant, path);
        }
        files.retain(|path| !self.needs.files.get(hash(path.as_bytes())).is_needed());
        let mut rest = &files[..];
        while let Some(batch) = next_batch(&mut rest, &|path| self.needs.listed_size(path)) {
            let wanted: Vec<_> = batch.iter().map(|path| (&path[..], None)).collect();
            for (path, file) in batch.iter().zip(self.read_whole(io, storage, &wanted).await?) {
                if let Err(cause) = take(self, claimant, path, file).flatten() {
                    self.note_failure(claimant, path, &cause);
                }
            }
        }
        Ok(())
    }
}

type TakeFile<'a> = dyn FnMut(&mut Search, &mut Claimant, &str, Result<Vec<u8>>) -> Opened<()> + 'a;
