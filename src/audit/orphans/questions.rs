//! What a sweep asks a finished search about single files.

use super::paths::{self, hash, index_folder_key};
use super::places::Place;
use super::search::Search;
use super::spool::Record;
use crate::audit::Reason;
use crate::audit::tree::Role;

impl Search {
    /// The earlier of the listing's time and the catalog's.
    pub(crate) fn as_of(&self) -> i64 {
        self.cutoff().saturating_add(self.options.older_than_ms)
    }

    pub(crate) fn has_inferred_bases(&self) -> bool {
        self.audit.counter.index.bases_are_inferred
    }

    fn place_of(&mut self, path: &[u8]) -> Place {
        self.places.of(&self.audit.counter.index, path)
    }

    /// Whether a file under an unclaimed prefix is no table's, and is not the folder of others.
    pub(crate) fn is_loose(&mut self, file: Record) -> bool {
        matches!(self.place_of(file.path), Place::Outside) && !self.needs.is_folder(file.path)
    }

    /// The tabular in whose folder a path lies.
    pub(crate) fn table_over(&mut self, path: &str) -> Option<String> {
        match self.place_of(path.as_bytes()) {
            Place::Table { table, .. } => Some(self.audit.counter.index.catalog.name(table)),
            Place::Shared => Some("several tables".to_owned()),
            _ => None,
        }
    }

    /// Whether any metadata that was read names exactly this file.
    pub(crate) fn names(&self, path: &str) -> bool {
        let key = hash(path.as_bytes());
        self.needs.files.get(key).is_needed() || self.findings.spared.contains_key(&key)
    }

    /// Whether a file that was taken away may be needed now. All of an unclaimed folder is, once anything claims it.
    pub(crate) fn may_need(&mut self, path: &str, was_unclaimed: bool) -> bool {
        let bytes = path.as_bytes();
        let lance_index = index_folder_key(bytes).filter(|_| self.is_lance());
        self.names(path)
            || self.needs.is_lookalike(bytes)
            || lance_index.is_some_and(|folder| self.needs.files.get(folder).is_needed())
            || was_unclaimed && self.is_claimed(path)
    }

    fn is_claimed(&mut self, path: &str) -> bool {
        let index = &self.audit.counter.index;
        let is_named = |name: &str| matches!(index.role_of(name.as_bytes()), Role::Named(_));
        self.needs.has_blobs
            || path.split_inclusive('/').any(is_named)
            || self.folders_above(path).any(|folder| self.findings.doubted.contains(folder))
            || !matches!(self.place_of(path.as_bytes()), Place::Outside)
    }

    /// From its own up to the warehouse's base, without that.
    fn folders_above<'a>(&self, path: &'a str) -> impl Iterator<Item = &'a str> {
        let above = std::iter::successors(Some(paths::parent(path)), |folder| Some(paths::parent(folder)));
        above.take_while(|folder| {
            !folder.is_empty() && !self.warehouse_bases().iter().any(|base| base.starts_with(folder))
        })
    }

    /// Whether it lies in the folder of a table that the catalog does not show as live. Storage cannot tell which
    /// version such a table is at.
    pub(crate) fn is_in_unlisted_table(&mut self, path: &str) -> bool {
        let has_versions = |folder: &str| {
            let is_listed = |name: &&str| self.needs.is_folder(format!("{folder}{name}").as_bytes());
            ["metadata", "_versions"].iter().any(is_listed)
        };
        let is_in_a_table = self.folders_above(path).any(has_versions);
        match self.place_of(path.as_bytes()) {
            Place::Table { table, .. } => self.needs.tables[table].is_left_alone,
            _ => is_in_a_table,
        }
    }

    /// Whether it lies in the folder of a table whose needs are not known in full.
    pub(crate) fn is_out_of_sight(&mut self, path: &str) -> bool {
        let place = self.place_of(path.as_bytes());
        self.places.claimants_of(place).iter().map(|&table| &self.needs.tables[table]).any(|table| {
            table.unreadable.is_some()
                || matches!(table.doubt, Some(Reason::Skipped | Reason::UnreadableTable))
        })
    }
}
