//! Reads the metadata files that the catalog does not lead to, and tells whose each is: a listed table's past or
//! future, a soft-deleted table's, or that of a table which the catalog does not show.

use super::leads::{Lead, MetadataLeads};
use super::needs::Table;
use super::paths::{self, hash, parent};
use super::places::Place;
use super::search::Search;
use super::spare::{Claimant, home_of};
use crate::audit::Reason;
use crate::audit::Storage;
use crate::audit::index::absolute;
use crate::audit::storage::{ABSENT, next_batch};
use crate::base::io::Io;
use crate::iceberg::files::Metadata;
use crate::iceberg::snapshot::State;
use crate::{Code, Result};
use foldhash::fast::FixedState;
use hashbrown::{HashMap, HashSet};
use uuid::Uuid;

/// A state of a table.
#[derive(Clone, Copy)]
struct Version {
    updated: i64,
    /// The lowest number among its metadata file and those of its log.
    log_start: Option<u64>,
}

impl Version {
    /// An older file that the log should name, and does not, is of another catalog's copy or of a failed commit.
    fn comes_after(self, number: Option<u64>, updated: i64) -> bool {
        updated <= self.updated && number.zip(self.log_start).is_none_or(|(number, start)| number < start)
    }
}

/// What is known of the tables so far.
#[derive(Default)]
pub(super) struct Sightings {
    /// The catalog's tabulars.
    by_uuid: HashMap<String, Vec<usize>, FixedState>,
    log_starts: HashMap<usize, u64, FixedState>,
    /// Of each unlisted table, by the folder of its metadata and its UUID.
    newest: HashMap<(String, String), Version, FixedState>,
    /// The unlisted tables in the warehouse, each with the folder of its metadata.
    pub strangers: Vec<(Uuid, String)>,
    /// Those of them that the server knows after all.
    pub alive: HashSet<Uuid, FixedState>,
    /// The folders of those that seem to have been dropped, and name files in others.
    borrowers: Vec<String>,
    /// Whether the catalog forbids cleaning where a table's own metadata does not. Nessie does so because it has other
    /// branches, whose tables it does not list.
    has_branches: bool,
    /// By position in the catalog.
    pub soft_deleted: HashMap<usize, SoftDeleted, FixedState>,
}

/// What a soft-deleted tabular's newest metadata says.
pub(super) struct SoftDeleted {
    pub metadata_folder: String,
    updated: i64,
    folders: Vec<String>,
}

impl Sightings {
    pub(super) fn new(search: &Search, log_starts: HashMap<usize, u64, FixedState>) -> Self {
        let mut sightings = Self { log_starts, ..Self::default() };
        let catalog = &search.audit.counter.index.catalog;
        for (position, tabular) in catalog.snapshot.tabulars.iter().enumerate() {
            sightings.has_branches |=
                catalog.forbids_cleaning(position) && search.needs.tables[position].may_be_cleaned;
            let written = search.needs.tables[position].uuid.as_deref().map(str::to_ascii_lowercase);
            if let Some(uuid) = written.or(tabular.uuid.map(|uuid| uuid.to_string())) {
                sightings.by_uuid.entry(uuid).or_default().push(position);
            }
        }
        sightings
    }
}

impl Search {
    pub(super) async fn read_unlisted(
        &mut self,
        io: &Io,
        storage: &Storage,
        mut leads: MetadataLeads,
        sightings: &mut Sightings,
    ) -> Result<()> {
        sightings.newest.clear();
        leads.sort();
        loop {
            let round = leads.next_round();
            if round.is_empty() {
                return Ok(());
            }
            let mut rest = &round[..];
            while let Some(batch) = next_batch(&mut rest, &|lead| Some(lead.size).filter(|&size| size > 0)) {
                let mut spared = Vec::new();
                for (lead, file) in batch.iter().zip(self.read_leads(io, storage, batch).await?) {
                    let Some(metadata) = self.open_lead(lead, file) else { continue };
                    let log = metadata.earlier_metadata.iter().map(|path| self.resolve(&lead.path, path));
                    leads.note_log(&lead.path, &log.collect::<Vec<_>>());
                    let Some(mut claimant) = self.claimant(lead, &metadata, sightings) else { continue };
                    self.spare_table(io, storage, &mut claimant, &metadata).await?;
                    spared.push((claimant, metadata));
                }
                self.spare_predecessors(io, storage, &mut spared).await?;
                for (claimant, _) in spared {
                    if claimant.has_spared && !claimant.disposable.is_empty() {
                        sightings.borrowers.push(home_of(claimant.start).to_owned());
                    }
                }
            }
        }
    }

    /// A newest metadata file may never have been committed. The snapshots that it expires are then still needed.
    async fn spare_predecessors(
        &mut self,
        io: &Io,
        storage: &Storage,
        versions: &mut [(Claimant<'_>, Metadata)],
    ) -> Result<()> {
        let mut leads = Vec::new();
        let mut successors = Vec::new();
        for version in versions {
            let Some(path) = version.1.earlier_metadata.last() else { continue };
            let path = self.resolve_for(&version.0, path);
            if self.may_be_listed(&path) && !self.needs.files.get(hash(path.as_bytes())).is_needed() {
                leads.push(Lead { size: self.needs.listed_size(&path).unwrap_or(0), path, modified: None });
                successors.push(version);
            }
        }
        let files = self.read_leads(io, storage, &leads).await?;
        for ((lead, file), (claimant, successor)) in leads.iter().zip(files).zip(successors) {
            match self.memo.metadata(&lead.path, file) {
                Ok(Ok(mut metadata)) => {
                    let kept =
                        HashSet::<_, FixedState>::from_iter(successor.snapshots.iter().map(|each| each.id));
                    metadata.snapshots.retain(|snapshot| !kept.contains(&snapshot.id));
                    metadata.earlier_metadata.clear();
                    self.spare_table(io, storage, claimant, &metadata).await?;
                }
                Ok(Err(cause)) if cause.code() == Code::Corrupt => {}
                Ok(Err(cause)) | Err(cause) => self.note_failure(claimant, &lead.path, &cause),
            }
        }
        Ok(())
    }

    /// The catalog's tabulars in whose own folder a metadata file lies.
    fn hosts(&mut self, lead: &Lead) -> Vec<usize> {
        match self.places.of(&self.audit.counter.index, lead.path.as_bytes()) {
            Place::Table { node, length, .. } if home_of(&lead.path).len() <= length => {
                self.places.claimants(node).to_vec()
            }
            _ => Vec::new(),
        }
    }

    fn has_higher_number(&self, lead: &Lead, table: usize) -> bool {
        lead.number().zip(self.needs.tables[table].version.0).is_some_and(|(number, named)| number > named)
    }

    fn open_lead(&mut self, lead: &Lead, file: Result<Vec<u8>>) -> Option<Metadata> {
        let failure = match self.memo.metadata(&lead.path, file) {
            Ok(Ok(metadata)) => return Some(metadata),
            // What arrived whole and is no metadata was never committed.
            Ok(Err(cause)) if cause.code() == Code::Corrupt => None,
            Ok(Err(cause)) | Err(cause) => Some(cause),
        };
        let hosts = self.hosts(lead);
        // A busy table deletes its oldest metadata file at every commit.
        let is_past =
            |&table: &usize| lead.number().is_some() && lead.number() < self.needs.tables[table].version.0;
        if let Some(cause) = failure.filter(|cause| cause.message() != ABSENT || !hosts.iter().any(is_past)) {
            let claimant = Claimant::new(&lead.path, hosts.first().copied(), Reason::UnlistedTable);
            self.note_failure(&claimant, &lead.path, &cause);
        }
        for table in hosts {
            if self.has_higher_number(lead, table) {
                self.needs.tables[table].doubt.get_or_insert(Reason::StaleCatalog);
            }
        }
        None
    }

    /// `None` for an earlier state of a table, which holds nothing.
    fn claimant<'a>(
        &mut self,
        lead: &'a Lead,
        metadata: &Metadata,
        sightings: &mut Sightings,
    ) -> Option<Claimant<'a>> {
        let written = metadata.table_uuid.as_deref().or(metadata.view_uuid.as_deref()).unwrap_or_default();
        let namesakes = sightings.by_uuid.get(&written.to_ascii_lowercase()).cloned().unwrap_or_default();
        let uuid = Uuid::try_parse(written).ok();
        let hosts = self.hosts(lead);
        if let Some(table) = self.mark_outdated(lead, metadata, &hosts, &namesakes) {
            return Some(Claimant::new(&lead.path, Some(table), Reason::UnlistedTable));
        }
        let is_its_past = |&table: &usize| {
            let own = &self.needs.tables[table];
            let log_start = sightings.log_starts.get(&table).copied().or(own.version.0);
            own.uuid == metadata.table_uuid
                && Version { updated: own.version.1, log_start }.comes_after(lead.number(), metadata.updated)
        };
        let identity = (parent(&lead.path).to_owned(), written.to_owned());
        let newest = sightings.newest.get(&identity);
        if hosts.iter().any(is_its_past)
            || newest.is_some_and(|newest| newest.comes_after(lead.number(), metadata.updated))
        {
            return None;
        }
        let logged = metadata.earlier_metadata.iter().map(|path| paths::metadata_number(path.as_bytes()));
        let log_start = logged.chain([lead.number()]).flatten().min();
        sightings.newest.entry(identity).or_insert(Version { updated: metadata.updated, log_start });

        let tabulars = &self.audit.counter.index.catalog.snapshot.tabulars;
        let mut folders = self.folders_named(lead, metadata);
        if let Some(&tabular) = namesakes.iter().find(|&&at| tabulars[at].state == State::SoftDeleted) {
            if sightings.soft_deleted.get(&tabular).is_none_or(|known| known.updated < metadata.updated) {
                let metadata_folder = parent(&lead.path).to_owned();
                let newest = SoftDeleted { metadata_folder, updated: metadata.updated, folders };
                sightings.soft_deleted.insert(tabular, newest);
            }
            return Some(Claimant::new(&lead.path, Some(tabular), Reason::SoftDeletedTable));
        }
        let mut claimant = Claimant::new(&lead.path, None, Reason::UnlistedTable);
        let index = &self.audit.counter.index;
        if !index.bases.iter().any(|base| lead.path.starts_with(base)) {
            return Some(claimant);
        }
        let strange = uuid.filter(|_| namesakes.is_empty());
        sightings.strangers.extend(strange.map(|uuid| (uuid, parent(&lead.path).to_owned())));
        let may_be_dropped = matches!(self.places.of(index, lead.path.as_bytes()), Place::Outside)
            && self.age_doubt(lead.modified).is_none()
            && metadata.may_be_cleaned
            && !sightings.has_branches
            && uuid.is_none_or(|uuid| !sightings.alive.contains(&uuid));
        if may_be_dropped {
            folders.push(home_of(&lead.path).to_owned());
            claimant.disposable = folders;
        }
        Some(claimant)
    }

    /// Marks the catalog's tables that this file is later than, and gives the first.
    fn mark_outdated(
        &mut self,
        lead: &Lead,
        metadata: &Metadata,
        hosts: &[usize],
        namesakes: &[usize],
    ) -> Option<usize> {
        let mut first = None;
        for &table in namesakes.iter().chain(hosts) {
            let own = &self.needs.tables[table];
            let is_its_own = hosts.contains(&table) && own.uuid == metadata.table_uuid;
            let is_later =
                metadata.updated > own.version.1 || is_its_own && self.has_higher_number(lead, table);
            if is_later && !own.is_left_alone {
                self.needs.tables[table].doubt.get_or_insert(Reason::StaleCatalog);
                first.get_or_insert(table);
            }
        }
        first
    }

    /// Its location, then its write paths.
    fn folders_named(&self, lead: &Lead, metadata: &Metadata) -> Vec<String> {
        let mut table = Table::default();
        table.locate(&lead.path, metadata, self.base());
        table.folders
    }

    /// Gives soft-deleted tabulars their folders, which the catalog does not tell.
    pub(super) fn place_sightings(&mut self, sightings: Sightings) -> Result<()> {
        let mut is_changed = false;
        for (position, SoftDeleted { folders, .. }) in sightings.soft_deleted {
            let tabular = &mut self.audit.counter.index.catalog.snapshot.tabulars[position];
            if tabular.location.is_none() && absolute(&folders[0], None).is_ok() {
                tabular.location = Some(folders[0].trim_end_matches('/').to_owned());
                self.needs.tables[position].folders = folders;
                is_changed = true;
            }
        }
        if is_changed {
            self.claim_named_folders()?;
        }
        // Reported together with its lender, a dropped borrower could never go.
        for home in sightings.borrowers {
            self.audit.counter.keep(parent(&home));
        }
        Ok(())
    }
}
