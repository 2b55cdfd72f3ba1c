//! Spares what the tables of the server's other warehouses need.

use super::memo::Question;
use super::needs::Needs;
use super::paths::{self, parent};
use super::search::Search;
use super::tracer::Tracer;
use crate::Result;
use crate::audit::index::Index;
use crate::audit::{Catalog, Settings, Storage, uri};
use crate::base::io::{Io, PARALLEL, Page, Task, join_all};
use crate::base::order::gather;
use crate::iceberg::snapshot::{Kind, Snapshot, State, Unread};
use std::collections::{BTreeMap, BTreeSet};

const NOT_RECORDED: &str = "The snapshot does not record the server's other warehouses, which may borrow files: take it again with lakepath snapshot.";

/// A name is unique only within its project.
fn name_of(sibling: &Snapshot, own: &Snapshot) -> String {
    match &sibling.warehouse.project_id {
        Some(project) if own.warehouse.project_id.as_ref() != Some(project) => {
            format!("warehouse {project}/{}", sibling.warehouse.name)
        }
        _ => format!("warehouse {}", sibling.warehouse.name),
    }
}

impl Catalog {
    /// The names that `--skip` takes for other warehouses.
    pub(super) fn sibling_names(&self) -> impl Iterator<Item = String> {
        self.snapshot.siblings.iter().flat_map(|siblings| {
            let warehouses = siblings.warehouses.iter().map(|each| name_of(each, &self.snapshot));
            warehouses.chain(siblings.unread.iter().map(|unread| unread.what.clone()))
        })
    }
}

impl Search {
    pub(super) async fn trace_siblings(&mut self, io: &Io, storage: &Storage) -> Result<()> {
        let catalog = &self.audit.counter.index.catalog;
        let Some(siblings) = catalog.snapshot.siblings.clone() else {
            if catalog.snapshot.storage_profile.is_some() {
                self.audit.notes.warn(NOT_RECORDED);
            }
            return Ok(());
        };
        siblings.unread.into_iter().for_each(|unread| self.note_unread(unread));
        for (position, sibling) in (0..).zip(siblings.warehouses) {
            if self.options.shard.is_some_and(|shard| position % shard.count + 1 != shard.index) {
                continue;
            }
            let own = &self.audit.counter.index.catalog.snapshot;
            let what = name_of(&sibling, own);
            let hides_tabulars = own.shares_bucket_with(&sibling);
            let subject = position.to_string();
            let gap = match self.memo.is_replaying() {
                true => self.memo.recall(Question::Sibling, &subject),
                false => self.trace_sibling(io, storage, sibling).await,
            };
            if let Some(message) = self.memo.keep(Question::Sibling, &subject, gap)? {
                self.note_unread(Unread { what, status: None, message, hides_tabulars });
            }
        }
        Ok(())
    }

    /// A warehouse in another bucket, or in a project that is closed to the caller, is as far out of sight as
    /// another catalog. Any other makes the search incomplete.
    fn note_unread(&mut self, unread: Unread) {
        if unread.hides_tabulars && !self.is_skipped(&unread.what) {
            return self.audit.counter.index.catalog.snapshot.unread.push(unread);
        }
        let Unread { what, message, .. } = unread;
        self.audit
            .notes
            .warn(&format!("Could not read {what}, so files borrowed there may look unneeded: {message}"));
    }

    /// Reads all that it can, and gives the first thing that it could not.
    async fn trace_sibling(
        &mut self,
        io: &Io,
        storage: &Storage,
        sibling: Snapshot,
    ) -> Result<Option<String>> {
        let settings = Settings { base: Some(self.base().to_owned()), ..Settings::default() };
        let hidden = sibling.unread.iter().find(|unread| unread.hides_tabulars);
        let mut gap = hidden.map(|unread| format!("{}: {}", unread.what, unread.message));
        if sibling.tabulars.is_empty() {
            return Ok(gap);
        }
        let index = match Index::new(Catalog::from(sibling), &settings) {
            Ok(index) => index,
            Err(cause) => return Ok(Some(cause.message().to_owned())),
        };
        let tabulars = &index.catalog.snapshot.tabulars;
        // Warehouses of different projects may overlap.
        for folder in tabulars.iter().filter_map(|tabular| tabular.location.as_deref()).map(uri::folder) {
            if self.warehouse_bases().iter().any(|base| folder.starts_with(base)) {
                self.findings.doubted.insert(folder);
            }
        }
        let mut starts = Vec::new();
        for (position, tabular) in tabulars.iter().enumerate().filter(|(_, each)| each.kind == Kind::Table) {
            match &tabular.metadata_location {
                Some(start) => starts.push((position, start.as_str())),
                None if tabular.state == State::SoftDeleted => {}
                None => {
                    gap.get_or_insert(format!("{}: the catalog did not load it", tabular.full_name()));
                }
            }
        }
        let mut needs = Needs::default();
        Tracer::new(io, storage, &index, &mut needs).iceberg(&starts).await?;
        for (position, table) in needs.tables.iter().enumerate() {
            gap = gap.or_else(|| {
                Some(format!("{}: {}", index.catalog.name(position), table.unreadable.as_ref()?))
            });
        }
        self.needs.spare_all_of(needs);

        let Some(position) = tabulars.iter().position(|each| each.kind == Kind::Table) else {
            return Ok(gap);
        };
        let cause = match unlisted_metadata(io, storage, &index, self.warehouse_bases()).await {
            Ok(files) => {
                let starts: Vec<_> = files.iter().map(|file| (position, file.as_str())).collect();
                let mut needs = Needs::default();
                Tracer::new(io, storage, &index, &mut needs).iceberg(&starts).await?;
                // A dropped table's folder is among them, and may be half purged.
                let table = &mut needs.tables[position];
                let cause = table.unreadable.take().filter(|_| table.has_unread_file);
                self.needs.spare_all_of(needs);
                cause
            }
            Err(cause) => Some(cause.message().to_owned()),
        };
        Ok(gap.or(cause.map(|cause| format!("what its catalog does not show: {cause}"))))
    }
}

/// The latest metadata files of each folder of a warehouse, where its catalog names none or an earlier one. Only a
/// listing shows a table that is soft-deleted, hidden or just renamed, or what was committed since the catalog was read.
/// `searched` are the folders that the search lists anyway.
async fn unlisted_metadata(
    io: &Io,
    storage: &Storage,
    index: &Index,
    searched: &[String],
) -> Result<Vec<String>> {
    /// The very latest may be that of a failed commit.
    const KEPT: usize = 4;
    let tables = index.catalog.snapshot.tabulars.iter().filter(|tabular| tabular.kind == Kind::Table);
    let starts = tables.filter_map(|table| table.metadata_location.as_deref());
    let starts = BTreeSet::from_iter(starts.map(|start| paths::resolve(start, "", &index.base)));
    let number = |file: &str| paths::metadata_number(file.as_bytes());
    let named: BTreeMap<_, _> = gather(starts.iter().map(|start| (parent(start), number(start))));
    let is_unlisted = |file: &String| {
        paths::is_metadata_file(file.as_bytes())
            && !starts.contains(file)
            && named.get(parent(file)).is_none_or(|&named| number(file) >= named)
    };
    let is_unowned = |folder: &String| {
        index.descend(folder.as_bytes()).owner.is_none()
            && !named.contains_key(&folder[..])
            && !searched.contains(folder)
    };
    let list = async |folder: &String| {
        let (store, prefix) = storage.locate(io, folder).await?;
        store.folder(prefix).list_all(io, "", true).await
    };

    let mut by_folder = BTreeMap::<String, Vec<(Option<u64>, String)>>::new();
    let mut folders = index.bases.clone();
    folders.extend(named.keys().map(|&folder| folder.to_owned()));
    while !folders.is_empty() {
        let batch = folders.split_off(folders.len().saturating_sub(PARALLEL));
        let pages: Vec<Result<Page>> =
            join_all(batch.iter().map(|folder| Box::pin(list(folder)) as Task<_>).collect()).await;
        for (folder, page) in batch.iter().zip(pages) {
            let page = page?;
            let files = page.objects.iter().map(|object| format!("{folder}{}", object.key));
            for file in files.filter(is_unlisted) {
                let latest = by_folder.entry(folder.clone()).or_default();
                let entry = (number(&file), file);
                latest.insert(latest.partition_point(|other| *other > entry), entry);
                latest.truncate(KEPT);
            }
            let is_table = page.prefixes.iter().any(|below| below == "metadata/");
            let below = page.prefixes.iter().filter(|below| !is_table || *below != "data/");
            folders.extend(below.map(|below| format!("{folder}{below}")).filter(is_unowned));
        }
    }
    Ok(by_folder.into_values().flatten().map(|(_, file)| file).collect())
}
