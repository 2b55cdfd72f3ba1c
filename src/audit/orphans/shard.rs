//! One shard of a search. It reads its own tables, asks storage whatever the merge may want to know about its share
//! of the paths, and judges nothing: a table of any other shard may need any of its files.

use super::files::File;
use super::handover::{Handover, Held, Inputs};
use super::memo::{Memo, Question};
use super::needs::{Need, Role, lending_folder};
use super::paths::{self, hash, parent};
use super::places::Place;
use super::report::{Report, SHARD_VERSION, ShardNote};
use super::search::Search;
use super::settings::Shard;
use super::share::Share;
use super::spool::{Record, Spool, each_record};
use super::wire::{Carry, Wire, packed};
use crate::audit::listing::ListedObject;
use crate::audit::{Caveat, Storage, trash};
use crate::base::io::Io;
use crate::{Result, error};
use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

/// A page of a listing is worth asking for in place of this many files.
const FILES_PER_PAGE: usize = 2;

/// Sorts a listing's files into those that the merge must see and those that it need only count.
struct Sorter {
    held: Wire<'static>,
    entry: Held,
    last_folder: Vec<u8>,
    /// Of the whole listing, whatever its order.
    fingerprint: u64,
}

impl Search {
    /// The part of a live listing that is this search's to list. `prefix` is what the listing's keys start with.
    pub(crate) fn share_within(&mut self, prefix: &str) -> Option<Share> {
        let Some(share) = &self.needs.share else { return Some(Share::default()) };
        let key = format!("{prefix}x");
        let mut path = Vec::new();
        self.audit
            .counter
            .path_of(&ListedObject { key: key.as_bytes(), ..ListedObject::default() }, &mut path);
        path.pop();
        self.partly_listed = Some(self.partly_listed.unwrap_or(0).wrapping_add(hash(&path)));
        share.within(&String::from_utf8_lossy(&path))
    }

    /// The stages after the listing.
    pub(super) async fn run_shard(&mut self, io: &Io, storage: &Storage, shard: Shard) -> Result<Report> {
        let mut inputs = self.inputs()?;
        let mut handover = self.listing_notes();
        self.memo = Memo::Recording(BTreeMap::new());
        let own = self.trace(io, storage).await?;
        self.check_storage_is_there(&own);
        let mut report = self.shard_report();

        let mut sorter = Sorter {
            held: Wire::Writing(Vec::new()),
            entry: Held::default(),
            last_folder: Vec::new(),
            fingerprint: 0,
        };
        Spool::Listed
            .each(io, async |chunk| {
                each_record(chunk, &mut |file| self.sort(file, &mut sorter))?;
                handover.files.push(self.spool.take());
                Ok(())
            })
            .await?;
        let listing = self.partly_listed.unwrap_or(sorter.fingerprint);
        self.hand_over_needs(&own, sorter, &mut handover);

        // From here on it acts as a whole search would, only to learn what storage answers.
        self.list_lenders(io, storage, &handover.borrowed).await;
        let logged = self.add_borrowed(&handover.borrowed);
        for chunk in &handover.files {
            self.find_strays(chunk)?;
        }
        for lead in self.list_metadata(io, storage, logged).await {
            let file = Record { path: lead.path.as_bytes(), size: lead.size, modified: None };
            let place = self.places.of(&self.audit.counter.index, file.path);
            self.note_metadata(&lead.path, file, place);
        }
        self.follow_strays(io, storage, None).await?;
        self.confirm(io, storage, None).await?;

        if self.is_lance() {
            // Unlisted clones' too.
            handover.likenesses.extend(&self.needs.likenesses);
        }
        if let Memo::Recording(answers) = take(&mut self.memo) {
            handover.answers = answers;
        }
        let run = format!("{:016x}", hash(&packed(&mut inputs)) ^ listing);
        let mut note = ShardNote {
            version: SHARD_VERSION,
            index: shard.index,
            count: shard.count,
            run,
            ..ShardNote::default()
        };
        handover.inputs = (shard.index == 1).then_some(inputs);
        note.handover = Some(handover.into_text(&note.label()));
        report.shard = Some(note);
        Ok(report)
    }

    /// To a machine that lacks the mount, Lance tables only look empty, and so seem to borrow nothing.
    fn check_storage_is_there(&mut self, own: &[usize]) {
        let tables = &self.needs.tables;
        if !self.is_lance() || self.needs.files.needed_without(File::SETTLED).next().is_some() {
            return;
        }
        let has_listed_versions = |&table: &usize| {
            self.needs.is_folder(format!("{}_versions", tables[table].folders[0]).as_bytes())
        };
        if self.objects == 0 || own.iter().any(has_listed_versions) {
            let cause = "its shard found no version of any table, and may not reach the storage";
            for &table in own {
                self.needs.tables[table].unreadable.get_or_insert_with(|| cause.to_owned());
            }
        }
    }

    fn inputs(&mut self) -> Result<Inputs> {
        let catalog = &mut self.audit.counter.index.catalog;
        // Each shard takes a folder's catalog at a time of its own.
        let taken_at = catalog.snapshot.taken_at.take();
        let json = serde_json::to_string(&catalog.snapshot);
        catalog.snapshot.taken_at = taken_at;
        let mut skip = self.options.skip.clone();
        skip.sort_unstable();
        Ok(Inputs {
            catalog: json.map_err(|cause| error!(Internal, "{cause}"))?,
            is_table_list: catalog.is_table_list,
            settings: self.audit.settings.clone(),
            older_than_ms: self.options.older_than_ms,
            skip,
        })
    }

    fn listing_notes(&self) -> Handover {
        Handover {
            now: self.audit.settings.now,
            listed_at: self.listed_at,
            catalog_time: self.audit.counter.index.catalog.snapshot.taken_at,
            notes: self.audit.notes.clone(),
            warnings: self.audit.notes.warnings.clone(),
            used_base: self.audit.counter.used_base,
            has_sizes: self.needs.has_sizes,
            has_uncounted_versions: self.findings.has_uncounted_versions,
            ..Handover::default()
        }
    }

    /// It says only what could not be read.
    fn shard_report(&self) -> Report {
        let index = &self.audit.counter.index;
        let mut report = Report {
            warehouse: self.warehouse_name(),
            as_of: Some(self.as_of().clamp(0, 1 << 47)),
            unreadable: self.unreadable(),
            incomplete: self.is_incomplete(),
            caveats: vec![Caveat::Stored(
                "This is one shard, and offers nothing. Merge them all.".to_owned(),
            )],
            catalog_complete: index.catalog.snapshot.unread.is_empty(),
            base: index.base.clone(),
            listing: self.audit.notes.clone(),
            ..Report::default()
        };
        report.findings = report.findings();
        report
    }

    fn sort(&mut self, file: Record, sorter: &mut Sorter) {
        let key = hash(file.path);
        sorter.fingerprint = sorter.fingerprint.wrapping_add(key ^ file.size);
        if self.partly_listed.is_none() && !self.needs.is_in_share(file.path) {
            return;
        }
        let is_first = self.needs.files.entry(key).mark(File::COUNTED);
        // One file of each folder shows the merge that the folder is there.
        let folder = paths::split(file.path).0;
        if folder != sorter.last_folder {
            folder.clone_into(&mut sorter.last_folder);
        } else if is_first && self.needs.files.get(key).is_needed() && self.is_only_counted(file.path) {
            self.needs.files.entry(key).mark(File::SETTLED);
            return self.write_held(key, Some(file.size), sorter);
        }
        self.spool.push(file);
    }

    /// Whether a needed file says nothing of any other.
    fn is_only_counted(&mut self, path: &[u8]) -> bool {
        let index = &self.audit.counter.index;
        let place = self.places.of(index, path);
        matches!(place, Place::Table { table, .. } if index.has_location(table as u32))
            && trash::split(path).is_none()
            && !paths::is_metadata_file(path)
            && !path.ends_with(super::hints::HINT.as_bytes())
            && !(path.ends_with(b".avro") && self.is_flink_manifest(path, place))
    }

    fn write_held(&self, key: u64, settled_bytes: Option<u64>, Sorter { held, entry, .. }: &mut Sorter) {
        entry.key = key;
        entry.settled_bytes = settled_bytes;
        entry.holders.clear();
        entry.holders.extend(self.needs.files.holders(key));
        entry.carry(held);
    }

    fn hand_over_needs(&mut self, own: &[usize], mut sorter: Sorter, handover: &mut Handover) {
        for key in self.needs.files.needed_without(File::SETTLED) {
            self.write_held(key, None, &mut sorter);
        }
        let needs = &mut self.needs;
        handover.held = sorter.held.into_bytes();
        handover.tables = own.iter().map(|&table| (table, needs.tables[table].clone())).collect();
        handover.borrowed = needs.stop_deferring();
        handover.unlisted = needs.unlisted.clone();
        handover.unconfirmed = needs.unconfirmed;
        handover.likenesses.extend(&needs.likenesses);
        handover.has_blobs = needs.has_blobs;
        handover.doubted.extend(self.findings.doubted.iter().cloned());
    }

    /// Gives the folders in other shares that have metadata files of its tables. Which of the files beside those the
    /// merge reads depends on what these tables name, and the shard that lists them does not know that.
    fn add_borrowed(&mut self, borrowed: &[Need]) -> BTreeSet<String> {
        let mut folders = BTreeSet::new();
        for Need { holder, path, role, size } in borrowed {
            self.needs.add_sized(&self.audit.counter.index, *holder, path, *role, *size);
            if *role == Role::EarlierMetadata && !self.needs.is_in_share(path.as_bytes()) {
                folders.insert(parent(path).to_owned());
            }
        }
        folders
    }

    /// By the folder of their table or data set, the borrowed files that its listing could not show.
    fn out_of_sight(&self, borrowed: &[Need]) -> BTreeMap<String, BTreeSet<String>> {
        let mut by_folder = BTreeMap::<_, BTreeSet<_>>::new();
        for Need { holder, path, .. } in borrowed.iter().filter(|need| !self.can_see(&need.path)) {
            let own = self.needs.tables[holder.table].folders.iter().find(|own| path.starts_with(*own));
            let folder =
                own.map_or_else(|| lending_folder(&self.audit.counter.index, path).0, String::as_str);
            by_folder.entry(folder.to_owned()).or_default().insert(path.clone());
        }
        by_folder
    }

    /// Saves asking for borrowed files one by one, as is done for any that this does not find.
    async fn list_lenders(&mut self, io: &Io, storage: &Storage, borrowed: &[Need]) {
        for (folder, mut files) in self.out_of_sight(borrowed) {
            let Ok((store, key)) = storage.locate(io, &folder).await else { continue };
            let store = store.folder(key);
            while files.len() >= FILES_PER_PAGE {
                let mut after = files.first().map_or("", |first| &first[folder.len()..]).to_owned();
                after.pop();
                let Ok(page) = store.list(io, "", false, Some(&after), None).await else { break };
                let before = files.len();
                for object in &page.objects {
                    if let Some(path) = files.take(&format!("{folder}{}", object.key)) {
                        self.needs.list(path.as_bytes(), object.size);
                        self.memo.keep(Question::Size, &path, Ok(Some(object.size))).ok();
                    }
                }
                let Some(last) = page.objects.last().filter(|_| page.more) else { break };
                files = files.split_off(&format!("{folder}{}", last.key));
                if before - files.len() < FILES_PER_PAGE {
                    break;
                }
            }
        }
    }
}
