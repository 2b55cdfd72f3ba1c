//! Follows Iceberg tables from their metadata files down to their data files.
//!
//! Tables are read a batch at a time, and their snapshots strongest hold first, so that each manifest is read once
//! and no manifest list is kept.

use super::files::{Hold, Holder};
use super::needs::Role;
use super::paths::{self, hash};
use super::tracer::Tracer;
use crate::audit::Reason;
use crate::audit::storage::{next_batch, required};
use crate::audit::uri;
use crate::iceberg::files::{FoundTotals, Metadata, Status, TableSnapshot, Wholeness};
use crate::{Result, error};
use foldhash::fast::FixedState;
use hashbrown::HashMap;

struct Snapshot {
    holder: Holder,
    /// Canonical. Without a list, that of the metadata file.
    path: String,
    details: TableSnapshot,
}

struct Manifest {
    holder: Holder,
    key: ManifestKey,
    path: String,
    length: Option<u64>,
    entries: Option<u64>,
}

/// A table, and the hash of a manifest's path as written.
type ManifestKey = (usize, u64);

/// The manifests that a batch of tables has named so far.
#[derive(Default)]
struct Manifests {
    totals: HashMap<ManifestKey, FoundTotals, FixedState>,
    unread: Vec<Manifest>,
}

impl Tracer<'_> {
    /// Each table is its position in the catalog and the location of its metadata file.
    pub(super) async fn iceberg(&mut self, tables: &[(usize, &str)]) -> Result<()> {
        let resolve = |&(table, path): &(usize, &str)| (table, paths::resolve(path, "", &self.index.base));
        let tables: Vec<_> = tables.iter().map(resolve).collect();
        let mut rest = &tables[..];
        while let Some(batch) = next_batch(&mut rest, &|(_, path)| self.needs.listed_size(path)) {
            let files = self.read(&batch.iter().map(|(_, path)| &path[..]).collect::<Vec<_>>()).await?;
            let mut by_hold: [Vec<Snapshot>; 4] = Default::default();
            for ((table, path), file) in batch.iter().zip(files) {
                for snapshot in self.metadata(*table, path, required(file).and_then(Metadata::read)) {
                    by_hold[snapshot.holder.hold as usize].push(snapshot);
                }
            }
            let snapshots = Vec::from_iter(by_hold.into_iter().flatten());
            let mut manifests = Manifests::default();
            let mut found = Vec::new();
            let mut rest = &snapshots[..];
            while let Some(batch) = next_batch(&mut rest, &|snapshot| self.needs.listed_size(&snapshot.path))
            {
                found.extend(self.snapshots(batch, &mut manifests).await?);
            }
            self.check_totals(&snapshots, &found);
            self.tables_done += batch.len();
        }
        Ok(())
    }

    fn need(&mut self, holder: Holder, path: &str, role: Role, size: Option<u64>) {
        // Where a relative path starts is partly a guess.
        if !uri::is_absolute(path.as_bytes()) {
            self.needs.spare_name(path.as_bytes());
        }
        let path = self.needs.resolve(self.index, holder.table, path);
        self.needs.add_sized(self.index, holder, &path, role, size);
    }

    fn metadata(&mut self, table: usize, path: &str, metadata: Result<Metadata>) -> Vec<Snapshot> {
        let index = self.index;
        let holder = Holder { table, hold: Hold::Metadata };
        let own = &mut self.needs.tables[table];
        own.root = uri::root(path).to_owned();
        let folder = |path: &str, start: &str| uri::folder(&paths::resolve(path, &own.root, start));
        let metadata = match metadata {
            Ok(metadata) => metadata,
            Err(cause) => {
                own.folders = index.catalog.snapshot.tabulars[table]
                    .location
                    .iter()
                    .map(|path| folder(path, &index.base))
                    .collect();
                self.needs.add(index, holder, path, Role::Metadata);
                self.needs.fail(table, path, &cause);
                return Vec::new();
            }
        };
        own.locate(path, &metadata, &index.base);
        own.may_be_cleaned = metadata.may_be_cleaned;
        own.uuid = metadata.table_uuid.clone();
        own.is_left_alone |= metadata.is_view;
        own.doubt = own.doubt.or((!metadata.may_be_cleaned).then_some(Reason::GcDisabled));
        own.version = (paths::metadata_number(path.as_bytes()), metadata.updated);
        for job in metadata.snapshots.iter().filter_map(|snapshot| snapshot.flink_job.as_ref()) {
            own.flink_jobs
                .extend((own.flink_jobs.last() != Some(job) && !job.is_empty()).then(|| job.clone()));
        }
        for folder in [format!("{}metadata/", own.folders[0]), paths::parent(path).to_owned()] {
            self.needs.spare(table, &(folder + "version-hint.text"));
        }
        self.needs.add(index, holder, path, Role::Metadata);
        metadata
            .earlier_metadata
            .iter()
            .for_each(|path| self.need(holder, path, Role::EarlierMetadata, None));
        metadata.statistics.iter().for_each(|path| self.need(holder, path, Role::Statistics, None));
        metadata.obstacle.iter().for_each(|cause| self.needs.fail(table, path, cause));
        let snapshot = |details: TableSnapshot| {
            let hold = match (details.is_current, details.is_referenced) {
                (true, _) => Hold::Current,
                (false, true) => Hold::Ref,
                (false, false) => Hold::History,
            };
            let list = details.list.as_ref().map(|list| self.needs.resolve(index, table, list));
            Snapshot {
                holder: Holder { table, hold },
                path: list.unwrap_or(path.into()).into_owned(),
                details,
            }
        };
        metadata.snapshots.into_iter().map(snapshot).collect()
    }

    /// Reads files that must be there, and whole: a read that ends between two blocks gives valid Avro.
    pub(super) async fn read_whole(&mut self, files: &[(&str, Option<u64>)]) -> Result<Vec<Result<Vec<u8>>>> {
        let paths: Vec<_> = files.iter().map(|file| file.0).collect();
        let mut read: Vec<_> = self.read(&paths).await?.into_iter().map(required).collect();
        let is_doubtful = |at: &usize| {
            let length = read[*at].as_ref().map(|file| Some(file.len() as u64));
            length.is_ok_and(|length| length != files[*at].1 && length != self.needs.listed_size(paths[*at]))
        };
        let doubtful: Vec<_> = (0..files.len()).filter(is_doubtful).collect();
        let heads =
            self.storage.heads(self.io, &doubtful.iter().map(|&at| paths[at]).collect::<Vec<_>>()).await;
        for (at, head) in doubtful.into_iter().zip(heads) {
            let length = read[at].as_ref().map(|file| file.len() as u64).ok();
            match head {
                Ok(head) if head.as_ref().map(|head| head.size) == length => {}
                Ok(_) => read[at] = Err(error!(Storage, "only part of it arrived")),
                Err(cause) => read[at] = Err(cause),
            }
        }
        Ok(read)
    }

    /// Gives what each one's manifests hold.
    async fn snapshots(
        &mut self,
        snapshots: &[Snapshot],
        manifests: &mut Manifests,
    ) -> Result<Vec<FoundTotals>> {
        let listed = snapshots.iter().filter(|snapshot| snapshot.details.list.is_some());
        let lists: Vec<_> = listed.map(|snapshot| (&snapshot.path[..], None)).collect();
        let mut lists = self.read_whole(&lists).await?.into_iter();
        let mut named = Vec::new();
        for Snapshot { holder, path, details } in snapshots {
            let holder = *holder;
            let mut keys = Vec::new();
            let mut name = |path: &str, length: Option<u64>, entries: Option<u64>, is_own: bool| {
                let key = (holder.table, hash(path.as_bytes()));
                keys.push((key, is_own));
                manifests.totals.entry(key).or_insert_with(|| {
                    let path = self.needs.resolve(self.index, holder.table, path).into_owned();
                    manifests.unread.push(Manifest { holder, key, path, length, entries });
                    FoundTotals::default()
                });
            };
            details.manifests.iter().for_each(|path| name(path, None, None, false));
            if let Some(list) = details.list.as_ref().and_then(|_| lists.next()) {
                let read = list.and_then(|list| {
                    self.avro.read_list(&list, &mut |file| {
                        name(file.path, file.length, file.entries, file.added_by == Some(details.id))
                    })
                });
                self.needs.add(self.index, holder, path, Role::ManifestList);
                read.unwrap_or_else(|cause| self.needs.fail(holder.table, path, &cause));
            }
            named.push(keys);
        }
        self.manifests(manifests).await?;
        let sum = |keys: Vec<(ManifestKey, bool)>| {
            let mut sum = FoundTotals::default();
            for (key, is_own) in keys {
                let found = manifests.totals[&key];
                sum.data_files += found.data_files;
                sum.delete_files += found.delete_files;
                sum.removed_delete_files += if is_own { found.removed_delete_files } else { 0 };
            }
            sum
        };
        Ok(named.into_iter().map(sum).collect())
    }

    fn check_totals(&mut self, snapshots: &[Snapshot], found: &[FoundTotals]) {
        let mut overcounts = HashMap::<_, _, FixedState>::default();
        for (Snapshot { holder, details, .. }, found) in snapshots.iter().zip(found) {
            overcounts.insert((holder.table, details.id), details.totals.overcount(found));
        }
        for (Snapshot { holder, path, details }, found) in snapshots.iter().zip(found) {
            let inherited = match details.parent.filter(|_| details.may_have_deletion_vectors) {
                Some(parent) => overcounts.get(&(holder.table, parent)).copied(),
                None => Some(0),
            };
            let table = &mut self.needs.tables[holder.table];
            match details.totals.compare(found, inherited) {
                _ if table.unreadable.is_some() => {}
                Wholeness::Whole => {}
                // No table borrows delete files, so the others' orphans stand.
                Wholeness::Unknown => table.doubt = table.doubt.or(Some(Reason::UnreadableTable)),
                Wholeness::CutShort { found, stated } => {
                    let cause = error!(
                        Corrupt,
                        "it leads to {found} files where its snapshot counts {stated}, so it may be cut short"
                    );
                    table.fail(path, &cause);
                }
            }
        }
    }

    async fn manifests(&mut self, manifests: &mut Manifests) -> Result<()> {
        let unread = std::mem::take(&mut manifests.unread);
        let mut rest = &unread[..];
        while let Some(batch) =
            next_batch(&mut rest, &|each| each.length.max(self.needs.listed_size(&each.path)))
        {
            let files: Vec<_> = batch.iter().map(|each| (&each.path[..], each.length)).collect();
            for (manifest, file) in batch.iter().zip(self.read_whole(&files).await?) {
                let found = file.and_then(|file| self.entries(manifest, &file));
                // The stated length of a manifest that reads whole may just be wrong.
                let size = manifest.length.filter(|_| found.is_err());
                self.needs.add_sized(self.index, manifest.holder, &manifest.path, Role::Manifest, size);
                match found {
                    Ok(found) => drop(manifests.totals.insert(manifest.key, found)),
                    Err(cause) => self.needs.fail(manifest.holder.table, &manifest.path, &cause),
                }
            }
        }
        Ok(())
    }

    fn entries(&mut self, manifest: &Manifest, file: &[u8]) -> Result<FoundTotals> {
        let mut all = 0;
        let mut found = FoundTotals::default();
        let mut avro = std::mem::take(&mut self.avro);
        let read = avro.read_manifest(file, &mut |entry| {
            all += 1;
            let (count, role) = match (entry.status, entry.is_deletes) {
                (Status::Live, false) => (&mut found.data_files, Role::Data),
                (Status::Live, true) => (&mut found.delete_files, Role::Deletes),
                (Status::Deleted, is_deletes) => return found.removed_delete_files += u64::from(is_deletes),
            };
            *count += 1;
            self.need(manifest.holder, entry.path, role, entry.size);
        });
        self.avro = avro;
        read?;
        // Real lists have either figure wrong, so one that fits is enough.
        let is_short = [
            manifest.entries.map(|stated| all < stated),
            manifest.length.map(|stated| (file.len() as u64) < stated),
        ];
        match is_short.contains(&Some(true)) && !is_short.contains(&Some(false)) {
            true => Err(error!(Corrupt, "it is cut short, by what its manifest list says")),
            false => Ok(found),
        }
    }
}
