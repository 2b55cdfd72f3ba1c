//! Decides what each listed file is.

use super::files::{File, Hold};
use super::lance::unnamed_file;
use super::paths::{self, hash, index_folder_key};
use super::places::Place;
use super::search::Search;
use super::spool::{Record, each_record};
use super::written;
use crate::Result;
use crate::audit::Reason;
use crate::audit::listing::ListedObject;
use crate::audit::storage::shown;
use crate::audit::trash;
use crate::audit::tree::Id;
use crate::base::text::spelled_out;
use serde::Serialize;

#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Orphan {
    /// A URI whose path is the key as it is stored, with nothing encoded.
    pub location: String,
    pub bytes: u64,
    pub table: String,
}

#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct UnknownFile {
    pub location: String,
    pub bytes: u64,
    pub table: Option<String>,
    pub reason: Reason,
    pub explanation: &'static str,
}

#[derive(Debug, Default)]
pub(crate) struct Rows {
    pub orphans: Vec<Orphan>,
    pub unknown: Vec<UnknownFile>,
}

enum Verdict {
    Orphan(usize),
    Unknown(Option<usize>, Reason),
    /// In the folder of a tabular that is not looked into.
    LeftAlone(usize),
    /// Lance's own record-keeping, which no version names.
    Metadata(usize),
}

impl Search {
    /// Counts the needed files of a chunk of the listing, and gives those that need a verdict.
    pub(crate) fn keep_unneeded(&mut self, chunk: &[u8]) -> Result<Vec<u8>> {
        each_record(chunk, &mut |file| self.keep_if_unneeded(file))?;
        Ok(self.spool.take())
    }

    fn keep_if_unneeded(&mut self, file: Record) {
        let Record { path, size, modified } = file;
        if trash::split(path).is_some() {
            return self.count_trash(file);
        }
        let place = self.places.of(&self.audit.counter.index, path);
        let key = hash(path);
        let known = self.needs.files.get(key);
        if matches!(place, Place::Outside | Place::Table { .. }) && !self.is_shared(place) {
            self.audit.record(&ListedObject { key: path, size, modified, ..ListedObject::default() });
        }
        if let (Place::Table { node, length, .. }, false) = (place, known.is_needed()) {
            self.look_for_doubts(node, path, &path[length..]);
        }
        if let Place::Outside = place {
            if known.is_needed() || self.findings.spared.contains_key(&key) || self.needs.is_lookalike(path) {
                self.findings.doubted.insert(spelled_out(paths::split(path).0).into_owned());
            }
            return;
        }
        let is_recent = self.age_doubt(modified).is_some();
        let entry = self.needs.files.entry(key);
        entry.mark(if is_recent { File::RECENT } else { 0 });
        let is_first = entry.mark(File::COUNTED);
        let folder = if self.is_lance() && !known.is_needed() { index_folder_key(path) } else { None };
        match (folder.filter(|&folder| self.needs.files.get(folder).is_needed()), place) {
            (_, Place::Table { table, .. }) if !is_first => self.findings.tabulars[table].other.add(1, size),
            _ if !is_first => self.findings.unknown.add(1, size),
            (None, _) if !known.is_needed() => self.spool.push(file),
            (folder, _) => {
                self.findings.needed.add(1, size);
                self.count_needed(folder.unwrap_or(key), size);
            }
        }
    }

    fn count_trash(&mut self, Record { path, size, modified }: Record) {
        self.audit.record(&ListedObject { key: path, size, modified, ..ListedObject::default() });
        if let Some((run, original)) = trash::origin(path)
            && self.needs.files.get(hash(&original)).is_needed()
        {
            let latest = self.findings.trashed.entry(spelled_out(&original).into_owned()).or_default();
            *latest = run.max(latest).to_owned();
        }
    }

    /// The audit would report such a folder's files again.
    fn is_shared(&self, place: Place) -> bool {
        let Place::Table { node, .. } = place else { return false };
        matches!(self.audit.counter.index.tree.nodes[node].role, crate::audit::tree::Role::SharedWritePath(_))
    }

    pub(super) fn count_needed(&mut self, key: u64, size: u64) {
        let mut strongest = Hold::History;
        for holder in self.needs.files.holders(key) {
            self.findings.tabulars[holder.table].held[holder.hold as usize].add(1, size);
            strongest = strongest.min(holder.hold);
        }
        if strongest == Hold::History {
            self.findings.history.add(1, size);
        }
    }

    /// What a file that no table needs says about its neighbours.
    fn look_for_doubts(&mut self, node: Id, path: &[u8], relative: &[u8]) {
        let is_other_format = |name: &[u8]| match name {
            b"_delta_log/" | b".hoodie/" => true,
            name => name == b"_versions/" && !self.is_lance(),
        };
        if relative.split_inclusive(|&byte| byte == b'/').any(is_other_format) {
            self.places.doubt(node, Reason::OtherFormat);
        }
        // Hadoop's jobs mark the folder that they have written, and Iceberg's do not.
        if relative.ends_with(b"/_SUCCESS") {
            self.places.add_foreign(&spelled_out(paths::split(path).0));
        }
    }

    pub(super) fn age_doubt(&self, modified: Option<i64>) -> Option<Reason> {
        match modified {
            Some(modified) => (modified > self.cutoff()).then_some(Reason::TooYoung),
            None => (self.options.older_than_ms > 0).then_some(Reason::NoTime),
        }
    }

    fn verdict(&mut self, file: Record) -> Verdict {
        let index = &self.audit.counter.index;
        let path = file.path;
        let (table, node, relative) = match self.places.of(index, path) {
            Place::Table { table, node, length } => (table, node, &path[length..]),
            Place::BesideBorrowed => return Verdict::Unknown(None, Reason::BesideBorrowed),
            Place::Shared | Place::Outside => return Verdict::Unknown(None, Reason::SharedFolder),
        };
        let own = &self.needs.tables[table];
        let by_name = match self.is_lance() {
            true => unnamed_file(relative),
            false if paths::is_hidden(relative) => Err(Some(Reason::Hidden)),
            false => Ok(()),
        };
        let by_name = match by_name {
            _ if own.is_left_alone => return Verdict::LeftAlone(table),
            Err(None) => return Verdict::Metadata(table),
            by_name => by_name.err().flatten(),
        };
        let is_icebergs = || {
            let mut tables = self.places.claimants(node).iter();
            tables.any(|&table| written::is_icebergs(&self.needs.tables[table].folders, path))
        };
        let spared = self.findings.spared.get(&hash(path)).copied();
        let doubt = self.places.doubt_of(index, node, path, relative).or(by_name).or_else(|| match () {
            () if paths::may_be_a_folder(path, file.size) || self.needs.is_folder(path) => {
                Some(Reason::FolderMarker)
            }
            () if paths::is_ambiguous(path) => Some(Reason::AmbiguousName),
            () if spared.is_some() => spared,
            () if self.is_hinted(path) => Some(Reason::UnlistedTable),
            () if self.needs.is_lookalike(path) => Some(Reason::Lookalike),
            () if !self.is_lance() && !is_icebergs() => Some(Reason::Unrecognised),
            () if self.needs.files.get(hash(path)).is(File::RECENT) => {
                self.age_doubt(file.modified).or(Some(Reason::TooYoung))
            }
            () => None,
        });
        let doubt = doubt.or(self.needs.is_incomplete.then_some(Reason::MaybeBorrowed));
        doubt.map_or(Verdict::Orphan(table), |cause| Verdict::Unknown(Some(table), cause))
    }

    pub(crate) fn is_orphan(&mut self, file: Record) -> bool {
        matches!(self.verdict(file), Verdict::Orphan(_))
    }

    /// Adds a chunk from [`Self::keep_unneeded`] to the report's figures.
    pub(crate) fn count(&mut self, chunk: &[u8]) -> Result<()> {
        each_record(chunk, &mut |file| match self.verdict(file) {
            Verdict::Orphan(table) => self.findings.tabulars[table].orphans.add(1, file.size),
            Verdict::Unknown(..) => self.findings.unknown.add(1, file.size),
            Verdict::LeftAlone(table) => self.findings.tabulars[table].other.add(1, file.size),
            Verdict::Metadata(table) => {
                self.findings.needed.add(1, file.size);
                self.findings.tabulars[table].held[Hold::Metadata as usize].add(1, file.size);
            }
        })
    }

    /// The files of a chunk from [`Self::keep_unneeded`], in the listing's order.
    pub(crate) fn rows(&mut self, chunk: &[u8]) -> Result<Rows> {
        let mut rows = Rows::default();
        each_record(chunk, &mut |file| {
            let verdict = self.verdict(file);
            let catalog = &self.audit.counter.index.catalog;
            let location = shown(&spelled_out(file.path));
            let bytes = file.size;
            match verdict {
                Verdict::Orphan(table) => {
                    rows.orphans.push(Orphan { location, bytes, table: catalog.name(table) })
                }
                Verdict::Unknown(table, reason) => {
                    let table = table.map(|table| catalog.name(table));
                    let explanation = reason.explanation();
                    rows.unknown.push(UnknownFile { location, bytes, table, reason, explanation });
                }
                Verdict::LeftAlone(_) | Verdict::Metadata(_) => {}
            }
        })?;
        Ok(rows)
    }
}
