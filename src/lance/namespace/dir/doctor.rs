//! Comparing the catalog with what is on storage. It only reads.

use super::DirectoryNamespace;
use super::catalog::{Catalog, Row, sorted};
use super::clones::keys_read_from;
use super::drops::Unfinished;
use super::path::{CATALOG, confine, listed_name};
use super::storage::Contents;
use super::unclaimed::Unclaimed;
use crate::base::address::Address;
use crate::base::input::mask_secrets;
use crate::base::io::{Io, Store, each};
use crate::base::order::sort_by;
use crate::lance::format::{Array, Batch, Manifest, VERSIONS, newest_versions, read_manifest};
use crate::lance::namespace::id::Id;
use crate::lance::namespace::reply::{Diagnosis, DoctorFinding};
use crate::lance::side_files::marker::{DEREGISTERED, RESERVED};
use crate::{Code, Result};
use std::cell::RefCell;
use std::collections::BTreeSet;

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
const FOLDER_WITHOUT_ROW: Kind = Kind("folder-without-row", "warning", "Register it to use it.");
const NOT_MIGRATED: Kind =
    Kind("not-migrated", "note", "It is served by its folder; migrate gives it a row.");
const NOT_A_TABLE: Kind = Kind("unknown-folder", "note", "lakepath leaves it alone.");
const RESERVED_ONLY: Kind = Kind("reserved", "note", "Create the table to fill it in, or drop it.");
const HALF_WRITTEN: Kind =
    Kind("no-committed-version", "warning", "Unless a writer is at work, create the table again or drop it.");
const HIDDEN: Kind =
    Kind("deregistered", "note", "Register it to use it. LanceDB's listing route still shows it.");
const LOOSE_FILE: Kind =
    Kind("loose-file", "warning", "Move the file: it is listed as a table that cannot be opened.");
const BACKSLASH: Kind =
    Kind("backslash-key", "warning", "Copy the files to the same keys with / in place of \\.");
const UNREADABLE: Kind = Kind("unreadable-version", "error", "Check the table with LanceDB.");
const READ_ONLY_TABLE: Kind = Kind("table-read-only", "note", "Write to it with LanceDB.");
const UNWRITABLE_COLUMN: Kind = Kind(
    "column-read-only",
    "note",
    "lakepath can add only rows that leave it out. Write the others with LanceDB.",
);
const CLONE: Kind = Kind(
    "shallow-clone",
    "note",
    "LanceDB breaks it by dropping the source, or by cleaning up its old versions.",
);
const BROKEN_CLONE: Kind = Kind("broken-clone", "error", "Restore the source's files, or drop the clone.");

const MISSING_FILES: Kind =
    Kind("missing-files", "error", "Restore the files or an earlier version, or drop the table.");
const UNFINISHED_DROP: Kind = Kind("unfinished-drop", "warning", "Unless a drop is at work, run it again.");
const UNFINISHED_OF_NAMESAKE: Kind = Kind(
    "unfinished-drop",
    "warning",
    "A new table has its id. An hour after the drop, vacuum deletes the folder.",
);

const STRANDED: &str = "a writer on Windows put a backslash into these keys, so no table is found under them";

fn is_leftover(code: &str) -> bool {
    [FOLDER_WITHOUT_ROW.0, HIDDEN.0].contains(&code)
}

/// Says why `add` would refuse a table, or values for some of its columns.
fn check_writable(manifest: &Manifest, report: &dyn Fn(&Kind, &str)) {
    let format = manifest.check_appendable().and_then(|()| manifest.file_format());
    match format.and_then(|format| Batch::empty_for_table(&manifest.schema, format)) {
        Err(error) => report(&READ_ONLY_TABLE, error.message()),
        Ok((_, left_out)) => {
            for column in manifest.schema.trees().filter(|column| left_out.contains(&column.field.name)) {
                if let Err(error) = Array::column(column) {
                    report(&UNWRITABLE_COLUMN, error.message());
                }
            }
        }
    }
}

/// As one word for a shell.
fn quoted(text: &str) -> String {
    match text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._:-".contains(&byte)) {
        true => text.to_owned(),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}

impl Diagnosis {
    pub(super) fn leftovers(self) -> Vec<String> {
        self.findings
            .into_iter()
            .filter(|found| is_leftover(&found.code))
            .filter_map(|found| found.location)
            .collect()
    }
}

/// A folder to look into, and the table it is, if any.
struct ExaminedFolder {
    folder: String,
    id: Option<Id>,
    has_row: bool,
}

struct Examination<'a> {
    namespace: &'a DirectoryNamespace,
    io: &'a Io,
    catalog: &'a Catalog,
    findings: RefCell<Vec<DoctorFinding>>,
    drops: Vec<Unfinished>,
}

impl DirectoryNamespace {
    pub(super) async fn doctor(&self, io: &Io) -> Result<Diagnosis> {
        let drops = self.unfinished_drops(io).await?;
        let catalog = self.latest_catalog(io).await?;
        let examination =
            Examination { namespace: self, io, catalog: &catalog, findings: RefCell::default(), drops };
        let mut subjects = examination.check_rows();
        subjects.extend(examination.find_unclaimed().await?);
        let tables = each(&subjects, async |subject| examination.check_folder(subject).await).await?;

        let mut findings = examination.findings.into_inner();
        sort_by(&mut findings, |left, right| left.location.cmp(&right.location));
        Ok(Diagnosis {
            namespaces: catalog.under("").filter(|row| row.is_namespace()).count(),
            tables: tables.into_iter().filter(|is_table| *is_table).count(),
            findings,
        })
    }
}

impl Examination<'_> {
    fn report(&self, kind: &Kind, id: Option<&Id>, location: Option<&str>, message: &str) {
        self.findings.borrow_mut().push(DoctorFinding {
            code: kind.0.into(),
            severity: kind.1.into(),
            id: id.cloned(),
            location: location.map(Into::into),
            message: message.into(),
            help: self
                .command(kind, id, location)
                .map_or(kind.2.into(), |command| format!("{} {command}", kind.2)),
        });
    }

    /// The command that deletes the folder, where that is one way out.
    fn command(&self, kind: &Kind, id: Option<&Id>, location: Option<&str>) -> Option<String> {
        let (name, subject) = match id {
            _ if is_leftover(kind.0) => ("remove-folder", location?.to_owned()),
            Some(id) if kind.2 == UNFINISHED_DROP.2 => ("drop", id.names().join("/")),
            _ => return None,
        };
        let root = mask_secrets(self.namespace.root_path.as_ref().unwrap_or(&self.namespace.url));
        let end_of_options = if subject.starts_with('-') { "-- " } else { "" };
        Some(format!(
            "To delete it: lakepath lance {name} {end_of_options}{} {}",
            quoted(&root),
            quoted(&subject)
        ))
    }

    /// What the rows alone show. Returns their folders, slash-ended and sorted.
    fn check_rows(&self) -> Vec<ExaminedFolder> {
        if let Err(error) = self.catalog.check_writable() {
            self.report(&READ_ONLY, None, Some(CATALOG), error.message());
        }
        let mut tables = Vec::new();
        for row in self.catalog.under("").filter(|row| row.is_table() || row.is_namespace()) {
            let id = row.id();
            let parent = row.id().parent();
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
        let mut subjects: Vec<ExaminedFolder> = Vec::new();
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
            subjects.push(ExaminedFolder { folder: folder.clone(), id: Some(id.clone()), has_row: true });
        }
        subjects
    }

    /// The folders that no row names.
    async fn find_unclaimed(&self) -> Result<Vec<ExaminedFolder>> {
        let parents = self.drops.iter().filter_map(|drop| drop.removal.folder.rsplit_once('/'));
        let parents = parents.map(|(parent, _)| parent.to_owned()).collect();
        let Unclaimed { root, folders } = self.namespace.unclaimed(self.io, self.catalog, parents).await?;
        self.check_root_files(&root).await;
        let mut subjects = Vec::new();
        for folder in folders {
            let name = folder.rsplit('/').next().unwrap_or_default();
            if name.contains('\\') && name.contains(".lance") {
                self.report(&BACKSLASH, None, Some(&folder), STRANDED);
            } else {
                let listed = listed_name(&folder).filter(|_| self.namespace.settings.listing);
                let id = listed.map(|name| Id::ROOT.child(name));
                subjects.push(ExaminedFolder { folder, id, has_row: false });
            }
        }
        Ok(subjects)
    }

    async fn check_root_files(&self, root: &Contents) {
        for file in root.loose_files().filter(|file| !file.contains('\\')) {
            self.report(&LOOSE_FILE, None, Some(file), "it is a file, not a table's folder");
        }
        // `db\t.lance/` lies beside `db/`, where credentials for the root alone may not look.
        let store = &self.namespace.store;
        let io = self.io;
        let beside = format!("{}\\", store.full_key("").trim_end_matches('/'));
        let page = crate::base::io::Store::new(store.id())
            .list(io, &beside, true, None, None)
            .await
            .unwrap_or_default();
        let files = root.0.objects.iter().chain(&page.objects).map(|object| &object.key);
        for key in files.chain(&page.prefixes).filter(|key| key.contains('\\') && key.contains(".lance")) {
            self.report(&BACKSLASH, None, Some(key.trim_end_matches('/')), STRANDED);
        }
    }

    /// Whether the folder is served as a table.
    async fn check_folder(&self, subject: &ExaminedFolder) -> Result<bool> {
        let folder = subject.folder.trim_end_matches('/');
        let id = subject.id.as_ref();
        let report = |kind: &Kind, message: &str| self.report(kind, id, Some(folder), message);
        let contents = Contents::of(self.io, &self.namespace.store, folder).await?;
        let has_versions = contents.has_folder(VERSIONS);
        let table = self.namespace.store.folder(folder);
        let mut newest = newest_versions(self.io, &table).await?;
        let noted = self.drops.iter().find(|drop| !subject.has_row && drop.removal.folder == folder);
        if newest.is_dropping || noted.is_some() {
            let dropped = noted.map(|drop| &drop.removal.id);
            let is_reused = dropped.is_some_and(|id| self.catalog.get(&id.key()).is_some());
            let kind = if is_reused { &UNFINISHED_OF_NAMESAKE } else { &UNFINISHED_DROP };
            self.report(kind, dropped.or(id), Some(folder), "a drop of it has begun and not finished");
            return Ok(id.is_some() && (subject.has_row || !newest.is_dropped()));
        }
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
        let latest = match newest.files.pop() {
            Some(file) => read_manifest(self.io, &table, &file.object.key).await,
            None => Ok(None),
        };
        match latest {
            Ok(Some(manifest)) => {
                if !subject.has_row && self.catalog.version.is_some() {
                    report(&NOT_MIGRATED, "it has a folder but no row");
                }
                let missing = self.missing(&table, manifest.keys_under(None)).await?;
                if let Some(first) = missing.first() {
                    let message = format!(
                        "its latest version names {first}, which is gone (missing files: {})",
                        missing.len()
                    );
                    report(&MISSING_FILES, &message);
                }
                check_writable(&manifest, &report);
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
            let keys = keys_read_from(manifest, base);
            if keys.is_empty() {
                continue;
            }
            let inside = self.namespace.key_of(&base.path);
            let missing = match &inside {
                Some(source) => Some(self.missing(&self.namespace.store.folder(source), keys).await?),
                // The root's credentials may not reach that far.
                None => match self.beside_root(&base.path) {
                    Some(source) => self.missing(&source, keys).await.ok(),
                    None => None,
                },
            };
            let source = inside.unwrap_or_else(|| mask_secrets(&base.path));
            match missing.as_deref() {
                Some([key, ..]) => report(&BROKEN_CLONE, &format!("its source {source} no longer has {key}")),
                Some([]) => report(&CLONE, &format!("it reads files of {source}")),
                None => report(
                    &CLONE,
                    &format!("it reads files of {source}, which is outside the root and was not checked"),
                ),
            }
        }
        Ok(())
    }

    /// The folder at `path`, if that is on the root's own disk or bucket.
    fn beside_root(&self, path: &str) -> Option<Store> {
        let DirectoryNamespace { store, root, .. } = self.namespace;
        let top = Store::new(store.id());
        let address = Address::parse(path).ok()?;
        (address.storage() == root.storage() && top.folder(root.key()) == *store)
            .then(|| top.folder(address.key()))
    }

    /// Those of `keys` that `table` lacks. An index's folder must hold something. Listing their folders takes fewer requests than asking for each.
    async fn missing(&self, table: &Store, mut keys: Vec<String>) -> Result<Vec<String>> {
        keys.retain(|key| confine(key).is_ok());
        let folders: BTreeSet<_> =
            keys.iter().map(|key| &key[..key.rfind('/').map_or(0, |slash| slash + 1)]).collect();
        let mut found = BTreeSet::new();
        for folder in folders {
            let files = table.list_all(self.io, folder, true).await?.objects;
            found.extend(files.first().map(|_| folder.to_owned()));
            found.extend(files.into_iter().map(|file| file.key));
        }
        keys.retain(|key| !found.contains(key));
        Ok(keys)
    }
}
