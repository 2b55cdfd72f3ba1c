//! Metadata that the catalog does not lead to: that of tables which have moved on since an undated export, and of
//! tables which it does not list. What that names is not called unneeded.

use super::cause::Cause;
use super::leads::{Lead, Leads};
use super::needs::{Needs, Table};
use super::paths::{self, hash, parent};
use super::places::Place;
use super::search::Orphans;
use super::spool::{Record, each_record};
use super::tracer::Tracer;
use crate::Result;
use crate::audit::Reach;
use crate::audit::reach::next_batch;
use crate::base::io::Io;
use crate::iceberg::files::Metadata;
use crate::lance::format::VERSIONS;
use foldhash::fast::FixedState;
use hashbrown::HashMap;

/// Of each folder, only the latest few metadata files are read.
const MAX_LEADS: usize = 4;
/// More tables than this in one folder are not compared with each metadata file there.
const MAX_COMPARED: usize = 16;
/// How far a writer's clock may be ahead of the store's.
const SKEW_MS: i64 = 3_600_000;

impl Orphans {
    pub fn scout(&mut self, chunk: &[u8]) -> Result<()> {
        let is_lance = self.is_lance();
        each_record(chunk, &mut |file| {
            let is_metadata =
                if is_lance { file.path.ends_with(b".manifest") } else { paths::is_metadata_file(file.path) };
            if let (true, Ok(path)) = (is_metadata, str::from_utf8(file.path)) {
                match self.places.of(&self.audit.ledger.index, file.path) {
                    Place::Table { .. } if is_lance => {}
                    _ if is_lance => self.scout_version(path),
                    place if !self.needs.files.get(hash(file.path)).is_needed() => {
                        self.scout_metadata(path, file, place)
                    }
                    _ => {}
                }
            }
        })
    }

    fn scout_version(&mut self, path: &str) {
        if let Some(table) =
            parent(path).strip_suffix(VERSIONS).filter(|table| !table.ends_with("/__manifest/"))
        {
            self.findings.leads.0.entry(table.to_owned()).or_default();
        }
    }

    fn scout_metadata(&mut self, path: &str, file: Record, place: Place) {
        let (number, mut node, mut is_higher) = (paths::metadata_number(file.path), None, false);
        let is_undated = self.audit.ledger.index.catalog.snapshot.taken_at.and(file.modified).is_none();
        if let Place::Table { node: folder, length, .. } = place {
            match parent(path)
                .strip_suffix("metadata/")
                .filter(|table| table.len() > length && table.ends_with('/'))
            {
                Some(nested) => self.places.add_foreign(nested),
                None if !is_undated => {}
                None if self.places.claimants(folder).len() > MAX_COMPARED => {
                    self.places.doubt(folder, Cause::SharedFolder)
                }
                None => {
                    let mut is_newer = false;
                    for &table in self.places.claimants(folder) {
                        let Table { version: (named, updated), doubt, .. } = &mut self.needs.tables[table];
                        if number.zip(*named).is_some_and(|(number, named)| number > named) {
                            (is_higher, *doubt) = (true, doubt.or(Some(Cause::StaleCatalog)));
                        }
                        is_newer |=
                            file.modified.is_none_or(|modified| modified >= updated.saturating_sub(SKEW_MS));
                    }
                    if !is_higher && !is_newer {
                        return;
                    }
                    node = Some(folder);
                }
            }
        }
        if is_undated {
            let rank = (is_higher, file.modified.filter(|_| !is_higher), number);
            let leads = self.findings.leads.0.entry(parent(path).to_owned()).or_default();
            let at = leads.partition_point(|other| other.rank > rank);
            leads.insert(at, Lead { path: path.to_owned(), size: file.size, rank, node });
            leads.truncate(MAX_LEADS);
        }
    }

    pub async fn follow(&mut self, io: &Io, reach: &Reach) -> Result<()> {
        let (reach, Leads(leads)) = (self.reach(reach), std::mem::take(&mut self.findings.leads));
        let later = self.later_metadata(io, &reach, &Vec::from_iter(leads.values().flatten())).await;
        let (index, mut beyond) = (&self.audit.ledger.index, Needs::new(self.options.shard));
        let mut tracer = Tracer::new(io, &reach, index, &mut beyond);
        match index.catalog.snapshot.lance {
            Some(_) => tracer.hidden_clones(&Vec::from_iter(leads.keys().map(String::as_str))).await?,
            None => tracer.iceberg(&later).await?,
        }
        // The writer of a failed commit deletes its manifests, so only other causes count.
        for (table, found) in
            self.needs.tables.iter_mut().zip(&mut beyond.tables).filter(|(_, found)| found.has_unread_file)
        {
            table.unreadable = table.unreadable.take().or(found.unreadable.take());
        }
        self.needs.spare_all_of(beyond);
        Ok(())
    }

    /// The leads that are later states of the catalog's tables, each with its table.
    async fn later_metadata<'a>(
        &mut self,
        io: &Io,
        reach: &Reach,
        mut leads: &[&'a Lead],
    ) -> Vec<(usize, &'a str)> {
        let (tables, mut later) = (&mut self.needs.tables, Vec::new());
        let mut by_uuid = HashMap::<String, Vec<usize>, FixedState>::default();
        for (position, table) in tables.iter().enumerate().filter(|_| !leads.is_empty()) {
            table.uuid.iter().for_each(|uuid| by_uuid.entry(uuid.clone()).or_default().push(position));
        }
        while let Some(batch) = next_batch(&mut leads, &|lead| Some(lead.size).filter(|&size| size > 0)) {
            let files = reach.read(io, &batch.iter().map(|lead| &lead.path[..]).collect::<Vec<_>>()).await;
            for (lead, file) in batch.iter().zip(files) {
                let claimants = lead.node.map_or(&[][..], |node| self.places.claimants(node));
                let read = match file {
                    Ok(None) => continue,
                    Ok(Some(file)) if file.len() as u64 >= lead.size => match Metadata::read(file) {
                        // What arrived whole and is no metadata was never committed.
                        Err(_) if lead.size > 0 => continue,
                        read => read,
                    },
                    Ok(Some(_)) => Err(crate::error!(Storage, "only part of it arrived")),
                    Err(cause) => Err(cause),
                };
                let metadata = match read {
                    Ok(metadata) => metadata,
                    Err(cause) => {
                        claimants.iter().for_each(|&table| tables[table].fail(&lead.path, &cause));
                        self.findings
                            .doubted
                            .extend(claimants.is_empty().then(|| parent(&lead.path).to_owned()));
                        continue;
                    }
                };
                let namesakes = metadata.table_uuid.as_ref().and_then(|uuid| by_uuid.get(uuid));
                let mut first = None;
                for &table in namesakes.into_iter().flatten().chain(claimants) {
                    if lead.rank.0 && claimants.contains(&table) || metadata.updated > tables[table].version.1
                    {
                        tables[table].doubt.get_or_insert(Cause::StaleCatalog);
                        first.get_or_insert(table);
                    }
                }
                later.extend(first.map(|table| (table, &lead.path[..])));
            }
        }
        later
    }
}
