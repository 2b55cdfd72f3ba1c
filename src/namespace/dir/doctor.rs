//! Comparing the catalog with what is on storage. It only reads.

use super::DirectoryNamespace;
use super::catalog::{Catalog, Row, sorted};
use super::id::Id;
use super::json::object;
use super::path::{CATALOG, confine, listed_name};
use super::placement::frozen_location;
use super::storage::{Contents, DEREGISTERED, RESERVED, VERSIONS, ask_each};
use crate::io::{Io, Task};
use crate::lance_format::Manifest;
use crate::{Code, Result};
use serde_json::Value;
use std::cell::RefCell;

/// A kind of finding: its code, its severity and what to do about it.
struct Kind(&'static str, &'static str, &'static str);

const READ_ONLY: Kind =
    Kind("catalog-read-only", "warning", "Write with the release of LanceDB that made the catalog.");
const MISSING_PARENT: Kind =
    Kind("missing-parent", "warning", "Create the namespace; until then a walk from the root misses this.");
const UNSAFE_LOCATION: Kind = Kind("unsafe-location", "error", "Deregister the table.");
const SHARED_FOLDER: Kind =
    Kind("shared-folder", "error", "Deregister one: dropping either in LanceDB destroys both.");
const ROW_WITHOUT_FOLDER: Kind =
    Kind("row-without-folder", "error", "Restore the folder, or drop the table to free its name.");
const FOLDER_WITHOUT_ROW: Kind = Kind("folder-without-row", "warning", "Register it to use or drop it.");
const NOT_MIGRATED: Kind =
    Kind("not-migrated", "note", "It is served by its folder; migrate gives it a row.");
const NOT_A_TABLE: Kind = Kind("unknown-folder", "note", "lakepath leaves it alone.");
const RESERVED_ONLY: Kind = Kind("reserved", "note", "Create the table to fill it in, or drop it.");
const HALF_WRITTEN: Kind =
    Kind("no-committed-version", "warning", "Unless a writer is at work, create the table again or drop it.");
const HIDDEN: Kind =
    Kind("deregistered", "note", "Register it to use or drop it. LanceDB's listing route still shows it.");
const LOOSE_FILE: Kind =
    Kind("loose-file", "warning", "Move the file: it is listed as a table that cannot be opened.");
const BACKSLASH: Kind =
    Kind("backslash-key", "warning", "Copy the files to the same keys with / in place of \\.");
const UNREADABLE: Kind = Kind("unreadable-version", "error", "Check the table with LanceDB.");
const CLONE: Kind =
    Kind("shallow-clone", "note", "Dropping the source, or cleaning up its old versions, breaks the clone.");
const BROKEN_CLONE: Kind = Kind("broken-clone", "error", "Restore the source's files, or drop the clone.");

const STRANDED: &str = "a writer on Windows put a backslash into these keys, so no table is found under them";

/// A folder to look into, and the table it is, if any.
struct Subject {
    folder: String,
    id: Option<Id>,
    has_row: bool,
}

struct Examination<'a> {
    namespace: &'a DirectoryNamespace,
    io: &'a Io,
    catalog: &'a Catalog,
    findings: RefCell<Vec<Value>>,
}

impl DirectoryNamespace {
    pub(super) async fn doctor(&self, io: &Io) -> Result<Value> {
        let catalog = self.latest_catalog(io).await?;
        let examination =
            Examination { namespace: self, io, catalog: &catalog, findings: RefCell::default() };
        let mut subjects = examination.check_rows();
        let unclaimed = examination.find_unclaimed(&subjects).await?;
        subjects.extend(unclaimed);
        let tables =
            ask_each(subjects.len(), &|index| Box::pin(examination.check_folder(&subjects[index]))).await?;

        let mut findings = examination.findings.into_inner();
        let order =
            sorted(&mut findings.iter().map(|finding| finding["location"].as_str().unwrap_or_default()));
        Ok(object([
            ("namespaces", catalog.under("").filter(|row| row.is_namespace()).count().into()),
            ("tables", tables.into_iter().filter(|is_table| *is_table).count().into()),
            (
                "findings",
                Value::Array(order.into_iter().map(|index| findings[index as usize].take()).collect()),
            ),
        ]))
    }
}

impl Examination<'_> {
    fn report(&self, kind: &Kind, id: Option<&Id>, location: Option<&str>, message: &str) {
        self.findings.borrow_mut().push(object([
            ("code", kind.0.into()),
            ("severity", kind.1.into()),
            ("id", id.map(Id::to_json).into()),
            ("location", location.into()),
            ("message", message.into()),
            ("help", kind.2.into()),
        ]));
    }

    /// What the rows alone show. Returns their folders, slash-ended and sorted.
    fn check_rows(&self) -> Vec<Subject> {
        if let Err(error) = self.catalog.check_writable() {
            self.report(&READ_ONLY, None, Some(CATALOG), error.message());
        }
        let mut tables = Vec::new();
        for row in self.catalog.under("").filter(|row| row.is_table() || row.is_namespace()) {
            let (id, parent) = (row.id(), row.id().parent());
            if !parent.is_root() && !self.catalog.get(&parent.key()).is_some_and(Row::is_namespace) {
                self.report(
                    &MISSING_PARENT,
                    Some(&id),
                    row.location,
                    &format!("there is no namespace {parent}"),
                );
            }
            match row.is_table().then(|| confine(row.folder())) {
                Some(Ok(folder)) => tables.push((folder + "/", id)),
                Some(Err(error)) => self.report(&UNSAFE_LOCATION, Some(&id), row.location, error.message()),
                None => {}
            }
        }
        let mut subjects: Vec<Subject> = Vec::new();
        let mut outer: Option<&(String, Id)> = None;
        for index in sorted(&mut tables.iter().map(|(folder, _)| folder.as_str())) {
            let table @ (folder, id) = &tables[index as usize];
            match outer.filter(|(outer, _)| folder.starts_with(outer)) {
                Some((_, other)) => {
                    let message = format!("its folder is, or lies in, that of table {other}");
                    self.report(&SHARED_FOLDER, Some(id), Some(folder.trim_end_matches('/')), &message);
                }
                None => outer = Some(table),
            }
            subjects.push(Subject { folder: folder.clone(), id: Some(id.clone()), has_row: true });
        }
        subjects
    }

    /// Walks down from the root, as far as rows and namespaces lead, for the folders that no row names.
    async fn find_unclaimed(&self, claimed: &[Subject]) -> Result<Vec<Subject>> {
        let (io, store) = (self.io, &self.namespace.store);
        let namespaces = self.catalog.under("").filter(|row| row.is_namespace()).flat_map(Row::properties);
        let mut homes: Vec<_> =
            namespaces.filter_map(|found| Some(format!("{}/", frozen_location(&found)?))).collect();
        homes.sort_unstable();
        let (mut pending, mut unclaimed) = (vec![String::new()], Vec::new());
        while let Some(parent) = pending.pop() {
            let contents = Contents::of(io, store, &parent).await?;
            if parent.is_empty() {
                self.check_root_files(&contents).await;
            }
            for name in
                contents.folders().filter(|name| !name.is_empty() && (*name != CATALOG || !parent.is_empty()))
            {
                let folder = format!("{parent}{name}/");
                let row =
                    claimed.get(claimed.partition_point(|row| row.folder < folder)).map(|row| &row.folder);
                let home = homes.get(homes.partition_point(|home| *home < folder));
                if row == Some(&folder) {
                    continue;
                }
                if [row, home].into_iter().flatten().any(|inner| inner.starts_with(&folder)) {
                    pending.push(folder);
                } else if name.contains('\\') && name.contains(".lance") {
                    self.report(&BACKSLASH, None, Some(folder.trim_end_matches('/')), STRANDED);
                } else {
                    let listed =
                        listed_name(name).filter(|_| parent.is_empty() && self.namespace.settings.listing);
                    unclaimed.push(Subject {
                        folder,
                        id: listed.map(|name| Id::ROOT.child(name)),
                        has_row: false,
                    });
                }
            }
        }
        Ok(unclaimed)
    }

    async fn check_root_files(&self, root: &Contents) {
        for file in root.loose_files().filter(|file| !file.contains('\\')) {
            self.report(&LOOSE_FILE, None, Some(file), "it is a file, not a table's folder");
        }
        // `db\t.lance/` lies beside `db/`, where credentials for the root alone may not look.
        let (store, io) = (&self.namespace.store, self.io);
        let beside = format!("{}\\", store.full_key("").trim_end_matches('/'));
        let page =
            crate::io::Store::new(store.id()).list(io, &beside, true, None, None).await.unwrap_or_default();
        let files = root.0.objects.iter().chain(&page.objects).map(|object| &object.key);
        for key in files.chain(&page.prefixes).filter(|key| key.contains('\\') && key.contains(".lance")) {
            self.report(&BACKSLASH, None, Some(key.trim_end_matches('/')), STRANDED);
        }
    }

    /// Whether the folder is served as a table.
    async fn check_folder(&self, subject: &Subject) -> Result<bool> {
        let (folder, id) = (subject.folder.trim_end_matches('/'), subject.id.as_ref());
        let report = |kind: &Kind, message: &str| self.report(kind, id, Some(folder), message);
        let contents = Contents::of(self.io, &self.namespace.store, folder).await?;
        let has_versions = contents.0.prefixes.iter().any(|prefix| prefix == VERSIONS);
        if contents.has(DEREGISTERED) && !subject.has_row {
            report(&HIDDEN, "it is deregistered, and its files remain");
            return Ok(false);
        }
        if id.is_none() {
            match has_versions || contents.has(RESERVED) || listed_name(folder).is_some() {
                true => report(&FOLDER_WITHOUT_ROW, "no table in the catalog has this folder"),
                false => report(&NOT_A_TABLE, "it is not a table's folder"),
            }
            return Ok(false);
        }
        match self.namespace.latest_manifest(self.io, folder).await {
            Ok(Some(manifest)) => {
                if !subject.has_row && self.catalog.version.is_some() {
                    report(&NOT_MIGRATED, "it has a folder but no row");
                }
                self.check_bases(&manifest, &report).await?;
            }
            Ok(None) if contents.is_empty() && subject.has_row => {
                report(&ROW_WITHOUT_FOLDER, "its folder does not exist")
            }
            Ok(None) if contents.entries() == 1 && contents.has(RESERVED) => {
                report(&RESERVED_ONLY, "it is declared, but nothing is written yet")
            }
            Ok(None) => {
                report(&HALF_WRITTEN, "it has no committed version, so it is listed but cannot be opened")
            }
            Err(error) if matches!(error.code(), Code::Corrupt | Code::Unsupported) => {
                report(&UNREADABLE, error.message())
            }
            Err(error) => return Err(error),
        }
        Ok(true)
    }

    /// Follows `base_paths` to the files that a table reads from other folders.
    async fn check_bases(&self, manifest: &Manifest, report: &dyn Fn(&Kind, &str)) -> Result<()> {
        for base in &manifest.base_paths {
            let mut keys = Vec::new();
            for fragment in &manifest.fragments {
                keys.extend(
                    fragment.files.iter().filter(|file| file.base_id == Some(base.id)).map(|file| file.key()),
                );
                keys.extend(
                    fragment
                        .deletion
                        .iter()
                        .filter(|file| file.base_id == Some(base.id))
                        .map(|file| file.key.clone()),
                );
            }
            keys.retain(|key| confine(key).is_ok());
            if keys.is_empty() {
                continue;
            }
            let Some(source) = self.namespace.key_of(&base.path) else {
                let source = crate::input::mask_secrets(&base.path);
                report(
                    &CLONE,
                    &format!("it reads files of {source}, which is outside the root and was not checked"),
                );
                continue;
            };
            let (io, store) = (self.io, self.namespace.store.folder(&source));
            let is_there = async |key| Ok(store.head(io, key).await?.is_some());
            let found = ask_each(keys.len(), &|index| Box::pin(is_there(&keys[index])) as Task<_>).await?;
            match found.iter().position(|is_there| !is_there) {
                Some(index) => {
                    report(&BROKEN_CLONE, &format!("its source {source} no longer has {}", keys[index]))
                }
                None => report(&CLONE, &format!("it reads files of {source}")),
            }
        }
        Ok(())
    }
}
