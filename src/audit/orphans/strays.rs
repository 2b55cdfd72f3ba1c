//! Finds the files that name others and that the catalog does not lead to, and has them read in turn.

use super::hints::HINT;
use super::leads::{Lead, MetadataLeads};
use super::memo::Question;
use super::needs::Needs;
use super::paths::{self, hash, parent};
use super::places::Place;
use super::search::Search;
use super::spare::Claimant;
use super::spool::{Record, each_record};
use super::tracer::Tracer;
use super::unlisted::Sightings;
use crate::audit::Reason;
use crate::audit::{Storage, trash};
use crate::base::io::Io;
use crate::iceberg::snapshot::Kind;
use crate::iceberg::walk::Target;
use crate::lance::format::VERSIONS;
use crate::{Result, error};
use std::collections::BTreeSet;

/// How often a folder is listed while its table keeps deleting what the last listing showed.
const MAX_LISTINGS: usize = 4;

impl Search {
    pub(crate) fn find_strays(&mut self, chunk: &[u8]) -> Result<()> {
        let is_lance = self.is_lance();
        each_record(chunk, &mut |file| {
            let may_name_others = match is_lance {
                true => file.path.ends_with(b".manifest"),
                false => {
                    file.path.ends_with(b".avro")
                        || file.path.ends_with(HINT.as_bytes())
                        || paths::is_metadata_file(file.path)
                }
            };
            if may_name_others
                && trash::split(file.path).is_none()
                && let Ok(path) = str::from_utf8(file.path)
            {
                match self.places.of(&self.audit.counter.index, file.path) {
                    Place::Table { .. } if is_lance => {}
                    _ if is_lance => self.note_version(path),
                    Place::Table { .. } if path.ends_with(HINT) => {
                        self.findings.leads.hints.push(path.to_owned())
                    }
                    // Another shard's table may name this folder as its own.
                    _ if path.ends_with(HINT) && self.memo.is_recording() => {
                        self.findings.leads.hints.push(path.to_owned())
                    }
                    _ if path.ends_with(HINT) => {}
                    place if paths::is_metadata_file(file.path) => self.note_metadata(path, file, place),
                    place if self.is_flink_manifest(file.path, place) => {
                        self.findings.leads.flink_manifests.push(Lead::new(path, file))
                    }
                    _ => {}
                }
            }
        })
    }

    fn note_version(&mut self, path: &str) {
        if let Some(table) =
            parent(path).strip_suffix(VERSIONS).filter(|table| !table.ends_with("/__manifest/"))
        {
            self.findings.leads.lance_tables.insert(table.to_owned());
        }
    }

    pub(super) fn note_metadata(&mut self, path: &str, file: Record, place: Place) {
        let key = hash(file.path);
        let number = paths::metadata_number(file.path);
        if self.needs.files.get(key).is_needed() {
            for (holder, number) in self.needs.files.holders(key).zip(number.into_iter().cycle()) {
                let start = self.findings.leads.log_starts.entry(holder.table).or_insert(number);
                *start = number.min(*start);
            }
            return;
        }
        let home = parent(path).strip_suffix("/metadata/").map(|home| &path[..=home.len()]);
        if let Place::Table { node, length, .. } = place {
            let tabulars = &self.audit.counter.index.catalog.snapshot.tabulars;
            match home.filter(|home| home.len() > length) {
                Some(nested) => self.places.add_foreign(nested),
                None if self.places.claimants(node).iter().all(|&at| tabulars[at].kind == Kind::View) => {
                    return;
                }
                None => {}
            }
        }
        // Other programs end their files' names this way too.
        if home.is_some() || number.is_some() {
            self.findings.leads.metadata.add(Lead::new(path, file));
        }
    }

    /// Spares what the stray files name. With the `server` of a live catalog, also what its tables need by now.
    pub(crate) async fn follow_strays(
        &mut self,
        io: &Io,
        storage: &Storage,
        server: Option<&Target>,
    ) -> Result<()> {
        let leads = std::mem::take(&mut self.findings.leads);
        if self.is_lance() {
            let mut clones = Needs::default();
            let folders = Vec::from_iter(leads.lance_tables.iter().map(String::as_str));
            // A merge's shards have spared what these need.
            if !self.memo.is_replaying() {
                let mut tracer = Tracer::new(io, storage, &self.audit.counter.index, &mut clones);
                tracer.hidden_clones(&folders).await?;
            }
            self.spare_clones(&folders, clones);
            return Ok(());
        }
        self.read_hints(io, storage, &leads.hints).await;
        let mut sightings = Sightings::new(self, leads.log_starts);
        self.read_flink_manifests(io, storage, &leads.flink_manifests).await?;
        if server.is_some() {
            // Flink deletes a manifest once it is committed, and the second walk shows such commits.
            self.findings.leads.folders_to_list.clear();
        }
        self.note_unlisted_metadata_folders(self.options.is_for_sweep && server.is_none());
        self.read_unlisted(io, storage, leads.metadata, &mut sightings).await?;
        if let Some(server) = server {
            self.list_again(io, storage, server, &mut sightings).await?;
        }
        self.catch_up(io, storage, &mut sightings).await?;
        self.place_sightings(sightings)
    }

    /// `clones` ends with a table for each of the `folders`. One that could not be read may borrow any file.
    fn spare_clones(&mut self, folders: &[&str], mut clones: Needs) {
        for folder in folders.iter().rev() {
            let gap = match clones.tables.pop() {
                Some(table) => self.memo.keep(Question::UnlistedClone, folder, Ok(table.unreadable)),
                None => self.memo.recall(Question::UnlistedClone, folder),
            };
            if let Some(cause) = gap.unwrap_or_else(|cause| Some(cause.message().to_owned())) {
                self.note_unreadable_folder(folder, cause);
            }
        }
        self.needs.spare_all_of(clones);
    }

    /// A listing of a table's data without its metadata would not show that the catalog is out of date.
    /// With `takes_all`, the listing is not trusted to show it for any table.
    fn note_unlisted_metadata_folders(&mut self, takes_all: bool) {
        let is_listed = |folder: &str| self.needs.is_folder(folder.trim_end_matches('/').as_bytes());
        let tabulars = &self.audit.counter.index.catalog.snapshot.tabulars;
        for (tabular, table) in tabulars.iter().zip(&self.needs.tables) {
            let Some(start) = &tabular.metadata_location else { continue };
            let folder = parent(&self.resolve("", start)).to_owned();
            let may_have_orphans =
                !table.is_left_alone && table.unreadable.is_none() && table.doubt.is_none();
            let is_half_listed = !is_listed(&folder)
                && table.folders.iter().any(|own| is_listed(own) || !self.can_see(&format!("{own}data/")));
            let is_read = !table.is_left_alone && table.unreadable.is_none();
            if may_have_orphans && is_half_listed || takes_all && is_read {
                self.findings.leads.folders_to_list.insert(folder);
            }
        }
    }

    /// Reads the metadata files that storage has by now, where the listing has proved to be behind.
    async fn catch_up(&mut self, io: &Io, storage: &Storage, sightings: &mut Sightings) -> Result<()> {
        let mut seen = BTreeSet::new();
        for _ in 0..MAX_LISTINGS {
            let folders = std::mem::take(&mut self.findings.leads.folders_to_list);
            let mut leads = MetadataLeads::default();
            for lead in self.list_metadata(io, storage, folders).await {
                let is_known = self.is_listed(&lead.path)
                    || self.needs.files.get(hash(lead.path.as_bytes())).is_needed();
                if !is_known && seen.insert(lead.path.clone()) {
                    leads.add(lead);
                }
            }
            if leads.is_empty() {
                return Ok(());
            }
            self.read_unlisted(io, storage, leads, sightings).await?;
        }
        for folder in std::mem::take(&mut self.findings.leads.folders_to_list) {
            let cause = error!(Storage, "its metadata files are deleted faster than they can be read");
            self.memo.keep::<bool>(Question::Folder, &folder, Err(cause.clone())).ok();
            self.note_failure(&Claimant::new(&folder, None, Reason::UnlistedTable), &folder, &cause);
        }
        Ok(())
    }
}
