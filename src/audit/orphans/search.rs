//! One search for orphans: its state, and the steps up to reading the metadata.

use super::answers::Recheck;
use super::leads::Leads;
use super::memo::Memo;
use super::needs::{Needs, Unlisted};
use super::places::Places;
use super::settings::Options;
use super::share::{Share, start_of};
use super::spool::{Packer, Record};
use super::tracer::Tracer;
use crate::audit::Reason;
use crate::audit::index::absolute;
use crate::audit::listing::{ListedObject, Manifest, Reader, Sink};
use crate::audit::{Audit, Catalog, Count, Settings, Storage, uri};
use crate::base::io::Io;
use crate::iceberg::snapshot::{Kind, State, Tabular};
use crate::{Result, error};
use foldhash::fast::FixedState;
use hashbrown::HashMap;
use std::collections::{BTreeMap, BTreeSet};

pub(super) const TAKE_AGAIN: &str =
    "the snapshot does not record metadata files: take it again with lakepath snapshot";

/// A tabular's bytes: by [`super::files::Hold`], then those that it does not need.
#[derive(Clone, Copy, Default)]
pub(super) struct Bytes {
    pub held: [Count; 4],
    pub orphans: Count,
    pub other: Count,
}

#[derive(Default)]
pub(super) struct Findings {
    pub has_uncounted_versions: bool,
    pub tabulars: Vec<Bytes>,
    pub needed: Count,
    pub history: Count,
    pub unknown: Count,
    /// Needed files that storage has and the listing does not.
    pub unlisted: u64,
    pub missing: Vec<Unlisted>,
    /// The needed files of which the trash has a copy, each with the latest run that took it.
    pub trashed: BTreeMap<String, String>,
    /// Folders outside every table that hold what may be a needed file.
    pub doubted: BTreeSet<String>,
    pub leads: Leads,
    /// What each version hint says, by its folder.
    pub hints: BTreeMap<Vec<u8>, String>,
    /// Listed files that are named by metadata which the catalog does not lead to.
    pub spared: HashMap<u64, Reason, FixedState>,
    /// Why each unlisted table that could not be read could not, by its folder.
    pub unreadable: BTreeMap<String, String>,
    pub recheck: Recheck,
}

pub(crate) struct Search {
    pub(super) audit: Audit,
    pub(super) options: Options,
    pub(super) needs: Needs,
    pub(super) places: Places,
    pub(super) findings: Findings,
    pub(super) spool: Packer,
    pub(super) listed_at: i64,
    pub(super) objects: u64,
    pub(super) memo: Memo,
    /// If a shard lists only its share: a fingerprint of the folders that it is a share of.
    pub(super) partly_listed: Option<u64>,
    path: Vec<u8>,
}

fn is_table(tabular: &Tabular) -> bool {
    tabular.kind == Kind::Table && tabular.state == State::Live
}

fn check_metadata_is_named(Catalog { snapshot, is_table_list, .. }: &Catalog) -> Result<()> {
    let mut loaded =
        snapshot.tabulars.iter().filter(|tabular| is_table(tabular) && tabular.location.is_some());
    if snapshot.lance.is_some()
        || loaded.clone().next().is_none()
        || loaded.any(|table| table.metadata_location.is_some())
    {
        return Ok(());
    }
    Err(match is_table_list {
        true => error!(
            InvalidInput,
            "the CSV needs a metadata_location column, with each table's current metadata file"
        ),
        false => error!(InvalidInput, "{TAKE_AGAIN}"),
    })
}

impl Search {
    pub(crate) fn new(catalog: Catalog, settings: &Settings, options: Options) -> Result<Self> {
        check_metadata_is_named(&catalog)?;
        let audit = Audit::new(catalog, settings)?;
        Ok(Self {
            needs: Needs::new(options.shard.map(|shard| Share::of(shard, &audit.counter.index))),
            audit,
            options,
            places: Places::default(),
            findings: Findings::default(),
            spool: Packer::default(),
            listed_at: settings.now,
            objects: 0,
            memo: Memo::Off,
            partly_listed: None,
            path: Vec::new(),
        })
    }

    /// For a live catalog, which is read again once the listing is done.
    pub(crate) fn replace_catalog(&mut self, catalog: Catalog) -> Result<()> {
        check_metadata_is_named(&catalog)?;
        let earlier = std::mem::take(&mut self.audit.notes);
        self.audit = Audit { notes: earlier, ..Audit::new(catalog, &self.audit.settings)? };
        Ok(())
    }

    /// The canonical folder that relative keys start from.
    pub(crate) fn base(&self) -> &str {
        self.audit.base()
    }

    /// The folders to list, if no listing is given.
    pub(crate) fn warehouse_bases(&self) -> &[String] {
        &self.audit.counter.index.bases
    }

    pub(crate) fn objects_seen(&self) -> u64 {
        self.objects
    }

    /// Says that a listing is no later than this.
    pub(crate) fn listed_by(&mut self, time: i64) {
        self.listed_at = self.listed_at.min(time);
    }

    pub(crate) fn warn(&mut self, warning: &str) {
        self.audit.warn(warning);
    }

    /// As [`Audit::open`].
    pub(crate) fn open(&self, name: &str, schema: Option<&str>) -> Result<Reader> {
        self.audit.open(name, schema)
    }

    fn with_sink<T>(&mut self, read: impl FnOnce(&mut Sink) -> T) -> T {
        let mut notes = std::mem::take(&mut self.audit.notes);
        let result = read(&mut Sink { notes: &mut notes, entry: &mut |entry| self.record(entry) });
        self.audit.notes = notes;
        result
    }

    pub(crate) fn feed(&mut self, listing: &mut Reader, chunk: &[u8]) -> Result<()> {
        self.with_sink(|sink| listing.feed(chunk, sink))
    }

    pub(crate) fn close(&mut self, listing: Reader) -> Result<Option<Manifest>> {
        let manifest = self.with_sink(|sink| listing.finish(sink))?;
        if let Some(made) = manifest.as_ref().and_then(|manifest| manifest.made) {
            self.listed_by(made);
        }
        Ok(manifest)
    }

    pub(crate) fn record(&mut self, entry: &ListedObject) {
        self.objects += 1;
        self.audit.counter.path_of(entry, &mut self.path);
        self.needs.list(&self.path, entry.size);
        self.spool.push(Record { path: &self.path, size: entry.size, modified: entry.modified });
    }

    /// Says that a listed file is a symbolic link that leads to or through `path`.
    pub(crate) fn record_link(&mut self, path: &str) {
        self.needs.spare_name(path.as_bytes());
    }

    /// Says that a listed store keeps old versions of objects, which its listing leaves out.
    pub(crate) fn record_old_versions(&mut self) {
        self.findings.has_uncounted_versions = true;
    }

    /// What was listed since the last call.
    pub(crate) fn take_chunk(&mut self) -> Vec<u8> {
        self.spool.take()
    }

    /// No file that is later than this is an orphan.
    pub(super) fn cutoff(&self) -> i64 {
        let catalog_time = self.audit.counter.index.catalog.snapshot.taken_at;
        self.listed_at.min(catalog_time.unwrap_or(i64::MAX)).saturating_sub(self.options.older_than_ms)
    }

    /// Whether the listing would show a file if it were there. That of a shard may not.
    pub(super) fn can_see(&self, path: &str) -> bool {
        self.partly_listed.is_none() || self.needs.is_in_share(path.as_bytes())
    }

    pub(super) fn is_lance(&self) -> bool {
        self.audit.counter.index.catalog.snapshot.lance.is_some()
    }

    pub(super) fn is_skipped(&self, name: &str) -> bool {
        self.options.skip.iter().any(|skipped| skipped == name)
    }

    fn check_skipped_names(&self) -> Result<()> {
        let catalog = &self.audit.counter.index.catalog;
        // An unlisted table goes by its folder, and is not known yet.
        let mut strange: Vec<_> = self.options.skip.iter().filter(|name| !name.contains("://")).collect();
        let names = (0..catalog.snapshot.tabulars.len()).map(|position| catalog.name(position));
        let names = names.chain(catalog.sibling_names());
        for name in names.chain(catalog.snapshot.unread.iter().map(|unread| unread.what.clone())) {
            strange.retain(|skipped| **skipped != name);
        }
        strange
            .first()
            .map_or(Ok(()), |name| Err(error!(InvalidInput, "the catalog has no table \"{name}\" to skip")))
    }

    /// Notes what the catalog says of each tabular, and gives those that are to be read, each with where to start.
    pub(super) fn prepare_tables(&mut self) -> Result<Vec<(usize, String)>> {
        self.check_skipped_names()?;
        let index = &self.audit.counter.index;
        let Catalog { snapshot, is_table_list, .. } = &index.catalog;
        let skipped =
            (0..snapshot.tabulars.len()).map(|position| self.is_skipped(&index.catalog.name(position)));
        let skipped: Vec<_> = skipped.collect();
        self.needs.tables.resize(snapshot.tabulars.len(), Default::default());
        let mut starts = Vec::new();
        for (position, tabular) in snapshot.tabulars.iter().enumerate() {
            let start = if snapshot.lance.is_some() { &tabular.location } else { &tabular.metadata_location };
            let table = &mut self.needs.tables[position];
            table.is_left_alone = !is_table(tabular);
            let forbids_cleaning = index.catalog.forbids_cleaning(position).then_some(Reason::GcDisabled);
            table.doubt = skipped[position].then_some(Reason::Skipped).or(forbids_cleaning);
            let lack = match start {
                Some(start) if tabular.kind == Kind::Table => {
                    starts.push((position, start.clone()));
                    continue;
                }
                _ if table.is_left_alone => continue,
                _ if *is_table_list => "its row has no metadata_location",
                _ if tabular.location.is_none() => "the catalog did not load it",
                _ => TAKE_AGAIN,
            };
            table.unreadable = Some(lack.to_owned());
        }
        Ok(starts)
    }

    /// Gives the tables that it read. Calls the driver's `progress` function with the number of files read and the
    /// share of tabulars done.
    pub(super) async fn trace(&mut self, io: &Io, storage: &Storage) -> Result<Vec<usize>> {
        let mut starts = self.prepare_tables()?;
        let index = &self.audit.counter.index;
        starts.retain(|(table, _)| {
            self.needs.is_in_share(start_of(index, *table).unwrap_or_default().as_bytes())
        });
        let starts: Vec<_> = starts.iter().map(|(table, start)| (*table, start.as_str())).collect();
        let mut tracer = Tracer::new(io, storage, index, &mut self.needs);
        match index.catalog.snapshot.lance {
            Some(_) => tracer.lance(&starts).await?,
            None => tracer.iceberg(&starts).await?,
        }
        self.claim_named_folders()?;
        self.trace_siblings(io, storage).await?;
        Ok(starts.iter().map(|start| start.0).collect())
    }

    /// A table's metadata may name folders that its catalog does not, and has files in others.
    pub(super) fn claim_named_folders(&mut self) -> Result<()> {
        let index = &mut self.audit.counter.index;
        let mut further: Vec<_> = self.needs.tables.iter().map(|table| table.folders.clone()).collect();
        for claim in &index.claims {
            let claimed = index.tree.path(claim.node);
            further[claim.tabular].retain(|folder| *folder != claimed && absolute(folder, None).is_ok());
        }
        if further.iter().any(|folders| !folders.is_empty()) {
            for (folders, earlier) in further.iter_mut().zip(&mut index.catalog.further_folders) {
                folders.append(earlier);
            }
            let catalog =
                std::mem::replace(&mut index.catalog, crate::iceberg::snapshot::Snapshot::default().into());
            self.replace_catalog(Catalog { further_folders: further, ..catalog })?;
        }
        let counter = &mut self.audit.counter;
        let tables = &self.needs.tables;
        for folder in tables.iter().flat_map(|table| table.borrowed.keys()) {
            if uri::is_absolute(folder.as_bytes()) && counter.index.descend(folder.as_bytes()).owner.is_none()
            {
                counter.keep(folder);
            }
        }
        self.places = std::mem::take(&mut self.places).rebuilt(&counter.index, tables);
        self.findings.tabulars.resize(tables.len(), Bytes::default());
        Ok(())
    }
}
