//! Asks a live catalog again. A walk takes time: it misses a table that is renamed into a namespace which it has
//! passed, and whatever is registered or committed behind it.

use super::files::File;
use super::leads::{Lead, MetadataLeads};
use super::memo::Question;
use super::paths::{self, hash, parent};
use super::search::Search;
use super::spare::Claimant;
use super::unlisted::Sightings;
use crate::Result;
use crate::audit::storage::next_batch;
use crate::audit::{Folder, Reason, Storage, uri, uuids};
use crate::base::io::{Io, PARALLEL, Task, join_all};
use crate::iceberg::files::Metadata;
use crate::iceberg::snapshot::{Kind, Tabular};
use crate::iceberg::walk::{Client, Extent, Target, crawl_all};
use foldhash::fast::FixedState;
use hashbrown::HashSet;
use std::collections::BTreeSet;

impl Search {
    pub(super) async fn list_again(
        &mut self,
        io: &Io,
        storage: &Storage,
        server: &Target,
        sightings: &mut Sightings,
    ) -> Result<()> {
        let mut client = Client::new(io, &server.credentials);
        let (routes, now) = crawl_all(io, &mut client, server, Extent::Locations, false).await?;
        self.findings.recheck.is_partial = now.unread.iter().any(|unread| unread.hides_tabulars);
        self.spare_changed(io, storage, &now.tabulars).await?;

        let mut unloaded = self.metadata_folders_not_among(&now.tabulars);
        unloaded.extend(sightings.soft_deleted.values().map(|tabular| tabular.metadata_folder.clone()));
        let mut elusive = BTreeSet::new();
        let recheck = &mut self.findings.recheck;
        recheck.warehouses = if self.audit.counter.index.is_lakekeeper { routes } else { Vec::new() };
        recheck.answers.extend(now.tabulars.iter().filter_map(|tabular| Some((tabular.uuid?, true))));
        recheck.ask(io, server, sightings.strangers.iter().map(|table| table.0).collect()).await?;
        for (uuid, folder) in std::mem::take(&mut sightings.strangers) {
            if recheck.may_have(&uuid) {
                sightings.alive.insert(uuid);
                self.findings.doubted.insert(folder.clone());
                elusive.insert(folder);
            }
        }
        let mut leads = MetadataLeads::default();
        for lead in self.list_metadata(io, storage, &unloaded | &elusive).await {
            let known = self.needs.files.get(hash(lead.path.as_bytes()));
            // What was taken for a dropped table is read once more, this time to spare its own files too.
            if !known.is_needed() && (!known.is(File::LISTED) || elusive.contains(parent(&lead.path))) {
                leads.add(lead);
            }
        }
        self.read_unlisted(io, storage, leads, sightings).await
    }

    /// Spares what is needed by the tabulars that have appeared or been committed to since the first walk.
    async fn spare_changed(&mut self, io: &Io, storage: &Storage, now: &[Tabular]) -> Result<()> {
        let before = &self.audit.counter.index.catalog.snapshot.tabulars;
        let paths = before.iter().flat_map(|tabular| [&tabular.location, &tabular.metadata_location]);
        let known = HashSet::<_, FixedState>::from_iter(paths.flatten().map(|path| hash(path.as_bytes())));
        let is_new = |path: &&String| !known.contains(&hash(path.as_bytes()));
        let mut changed = Vec::new();
        for tabular in now {
            if let Some(location) = tabular.location.as_ref().filter(is_new) {
                let folder = uri::folder(&self.resolve("", location));
                self.places.add_foreign(&folder);
                self.findings.doubted.insert(folder);
            }
            let start = tabular.metadata_location.as_ref().filter(is_new);
            if let (Kind::Table, Some(start)) = (tabular.kind, start) {
                changed.push(Lead { path: self.resolve("", start), size: 0, modified: None });
            }
        }
        let mut rest = &changed[..];
        while let Some(batch) = next_batch(&mut rest, &|_| None) {
            for (lead, file) in batch.iter().zip(self.read_leads(io, storage, batch).await?) {
                let mut claimant = Claimant::new(&lead.path, None, Reason::UnlistedTable);
                match file.and_then(Metadata::read) {
                    Ok(metadata) => self.spare_table(io, storage, &mut claimant, &metadata).await?,
                    Err(cause) => self.note_failure(&claimant, &lead.path, &cause),
                }
            }
        }
        Ok(())
    }

    /// Of the tables that the first walk loaded and the second did not.
    fn metadata_folders_not_among(&self, now: &[Tabular]) -> BTreeSet<String> {
        let loaded = now.iter().filter_map(|tabular| tabular.location.as_deref());
        let loaded = HashSet::<_, FixedState>::from_iter(loaded);
        let before = self.audit.counter.index.catalog.snapshot.tabulars.iter();
        let lost = before.filter(|tabular| {
            tabular.kind == Kind::Table && !loaded.contains(tabular.location.as_deref().unwrap_or_default())
        });
        let starts = lost.filter_map(|table| table.metadata_location.as_deref());
        starts.map(|start| parent(&self.resolve("", start)).to_owned()).collect()
    }

    /// Storage shows the latest commits of a table that the catalog would not load.
    pub(super) async fn list_metadata(
        &mut self,
        io: &Io,
        storage: &Storage,
        folders: BTreeSet<String>,
    ) -> Vec<Lead> {
        let list = async |folder: &String| {
            let (store, key) = storage.locate(io, folder).await?;
            let page = store.folder(key).list_all(io, "", false).await?;
            let files =
                page.objects.into_iter().filter(|object| paths::is_metadata_file(object.key.as_bytes()));
            Ok(files.map(|object| (object.key, object.size)).collect())
        };
        let mut leads = Vec::new();
        for batch in Vec::from_iter(folders).chunks(PARALLEL) {
            let listed: Vec<Result<Vec<(String, u64)>>> = match self.memo.is_replaying() {
                true => batch.iter().map(|folder| self.memo.recall_folder(folder)).collect(),
                false => {
                    join_all(batch.iter().map(|folder| Box::pin(list(folder)) as Task<_>).collect()).await
                }
            };
            for (folder, files) in batch.iter().zip(listed) {
                match self.memo.keep(Question::Folder, folder, files) {
                    Ok(files) => leads.extend(files.into_iter().map(|(name, size)| Lead {
                        path: format!("{folder}{name}"),
                        size,
                        modified: None,
                    })),
                    Err(cause) => {
                        self.note_failure(&Claimant::new(folder, None, Reason::UnlistedTable), folder, &cause)
                    }
                }
            }
        }
        leads
    }

    /// A staged table has no metadata file yet, so only its folder's name tells its UUID.
    pub(super) async fn confirm_unclaimed(&mut self, io: &Io, server: &Target) -> Result<()> {
        let unclaimed = self.audit.report().unclaimed.into_iter().map(|folder| folder.prefix);
        let unclaimed = HashSet::<_, FixedState>::from_iter(unclaimed);
        let index = &self.audit.counter.index;
        let mut named = Vec::new();
        for node in (index.known..index.tree.nodes.len()).filter(|&id| index.tree.name(id).ends_with(b"/")) {
            for uuid in uuids::find_all(index.tree.name(node)) {
                let mut above = index.tree.lineage(node).map(|id| index.tree.path(id));
                named.extend(above.find(|path| unclaimed.contains(path)).map(|prefix| (uuid, prefix)));
            }
        }
        let recheck = &mut self.findings.recheck;
        recheck.ask(io, server, named.iter().map(|folder| folder.0).collect()).await?;
        named.retain(|(uuid, _)| recheck.may_have(uuid));
        recheck.withheld.extend(named.into_iter().map(|folder| folder.1));
        Ok(())
    }

    /// Only the catalog's folders, and a table's `metadata/`, show where one data set ends and the next begins.
    fn may_be_part_of_a_lender(&self, prefix: &str) -> bool {
        !self.is_lance()
            && !self.needs.is_folder(format!("{prefix}metadata").as_bytes())
            && self.places.is_above_borrowed(parent(prefix))
    }

    /// What keeps a folder that no listed table claims from being unclaimed, whatever files it holds.
    pub(super) fn folder_doubt(&self, folder: &Folder) -> Option<Reason> {
        let recheck = &self.findings.recheck;
        match self.age_doubt(folder.tally.newest) {
            Some(Reason::NoTime) => Some(Reason::NoTime),
            Some(_) => Some(Reason::YoungFolder),
            None if self.may_be_part_of_a_lender(&folder.prefix) => Some(Reason::PartOfALender),
            None if recheck.withheld.contains(&folder.prefix) => Some(Reason::KnownToTheServer),
            None => recheck.is_partial.then_some(Reason::Unconfirmed),
        }
    }
}
