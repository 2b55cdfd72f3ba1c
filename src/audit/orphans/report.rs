//! The result of a search for orphans, less its lists of single files.

use super::needs::{MAX_UNLISTED, Role, Unlisted};
use super::paths::parent;
use super::search::{Bytes, Search};
use super::settings::DAY_MS;
use crate::audit::Reason;
use crate::audit::finding::those_that_apply;
use crate::audit::listing::Notes;
use crate::audit::storage::shown;
use crate::audit::{self, Caveat, Count, Finding, Folder, trash, tree};
use crate::base::order::sorted;
use crate::iceberg::snapshot::{Kind, State};
use serde::{Deserialize, Serialize};

pub(super) const SHARD_VERSION: u32 = 3;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "OrphansSummary"))]
pub(crate) struct Report {
    /// Its name, or its folders if the catalog gives it none.
    #[serde(default)]
    pub warehouse: String,
    /// The earlier of the listing's time and the catalog's.
    #[serde(default, with = "crate::base::time")]
    #[cfg_attr(test, ts(as = "Option<String>"))]
    pub as_of: Option<i64>,
    /// The bucket keeps old versions of objects, which the listing leaves out.
    #[serde(default)]
    pub uncounted_versions: bool,
    pub missing: Vec<Missing>,
    #[serde(default)]
    pub truncated: Vec<Truncated>,
    /// The live tables, other than skipped ones, that cannot do without a missing or truncated file. In order.
    #[serde(default)]
    pub damaged: Vec<String>,
    /// As in an audit, but never over a needed file.
    pub unclaimed: Vec<Folder>,
    #[cfg_attr(test, ts(skip))]
    pub unknown: Vec<Folder>,
    /// In catalog order.
    pub tabulars: Vec<TabularBytes>,
    pub borrowed: Vec<Borrowed>,
    pub unreadable: Vec<Unreadable>,
    /// Something that could not be read, and was not skipped, may need any file. Nothing is then an orphan or unclaimed.
    pub incomplete: bool,
    pub summary: Summary,
    /// What `--fail-on` would fail on.
    #[serde(skip_deserializing)]
    pub findings: Vec<Finding>,
    /// The listing's. They are the sum of `needed`, `orphans`, `unclaimed`, `unknown`, `other` and `trash`.
    pub totals: Count,
    /// No later file is an orphan.
    #[serde(default, with = "crate::base::time")]
    #[cfg_attr(test, ts(as = "Option<String>"))]
    pub cutoff: Option<i64>,
    pub overlaps: Vec<[String; 2]>,
    #[cfg_attr(test, ts(as = "Vec<String>"))]
    pub caveats: Vec<Caveat>,
    pub warnings: Vec<String>,
    pub catalog_complete: bool,
    pub base: String,
    pub listing: Notes,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub shard: Option<ShardNote>,
}

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "MissingFile"))]
pub(crate) struct Missing {
    pub location: String,
    pub table: String,
    pub role: Role,
    /// The sweep in whose trash the file lies.
    #[serde(rename = "trash-run", default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub trash_run: Option<String>,
}

/// A needed file that is empty, or shorter than its manifest says.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "TruncatedFile"))]
pub(crate) struct Truncated {
    #[serde(flatten)]
    pub file: Missing,
    pub bytes: u64,
    /// `null` if all that is known is that it cannot be empty.
    pub expected_bytes: Option<u64>,
}

/// A file that several tables need counts for each of them.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct TabularBytes {
    pub name: String,
    /// Its UUID, which a rename keeps. Lance tables have none.
    pub id: Option<String>,
    /// `null` in a report that was merged from older shards.
    pub namespace: Option<String>,
    pub kind: Kind,
    pub state: State,
    pub location: Option<String>,
    /// The current snapshot's data and delete files, manifests and list.
    pub current_bytes: u64,
    /// Held only by other branches and tags.
    pub ref_bytes: u64,
    /// Held only by snapshots that no branch or tag points at.
    pub history_bytes: u64,
    /// Metadata files and statistics.
    pub metadata_bytes: u64,
    pub orphan_bytes: u64,
    /// Not looked into: all of a view, a generic or a soft-deleted table, and further versions of an object.
    pub other_bytes: u64,
    /// How many objects those bytes are.
    pub objects: u64,
}

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "BorrowedFiles"))]
pub(crate) struct Borrowed {
    pub table: String,
    /// The tabular whose folder it is, if any.
    pub from: Option<String>,
    pub location: String,
    pub files: u64,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnreadableTable"))]
pub(crate) struct Unreadable {
    /// Its name, or what part of the catalog it is.
    pub table: String,
    pub cause: String,
    pub skipped: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "OrphanTotals"))]
pub(crate) struct Summary {
    pub needed: Count,
    pub orphans: Count,
    pub unclaimed: Count,
    pub unknown: Count,
    pub other: Count,
    /// What sweeps have moved aside, with their records.
    #[serde(default)]
    pub trash: Count,
    /// The part of `other` that is soft-deleted tabulars', and goes when they are purged.
    #[serde(default, rename = "soft-deleted")]
    pub soft_deleted: Count,
    /// The part of `other` that is live views'.
    #[serde(default)]
    pub views: Count,
    /// The needed files that expiring every table's history would free.
    pub history: Count,
    /// Needed files that storage has and the listing does not.
    pub unlisted: u64,
    /// Needed files that the listing lacks or shows too short, and of which storage said nothing.
    pub unconfirmed: u64,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct ShardNote {
    /// The version of this form.
    #[serde(rename = "lakepath-shard")]
    pub version: u32,
    pub index: u32,
    pub count: u32,
    /// The same for the shards of one search.
    pub run: String,
    /// What the merge needs, packed. Versions 1 and 2 have none.
    #[cfg_attr(test, ts(optional))]
    pub handover: Option<String>,
    /// Of versions 1 and 2: folders outside every table that hold what may be a needed file.
    #[serde(default, skip_serializing)]
    #[cfg_attr(test, ts(skip))]
    pub doubted: Vec<String>,
    /// Of version 2: the report's caveats that lapse if no folder stays unclaimed.
    #[serde(rename = "unclaimed-caveats", default, skip_serializing)]
    #[cfg_attr(test, ts(skip))]
    pub unclaimed_caveats: Vec<Caveat>,
}

impl ShardNote {
    pub(super) fn label(&self) -> String {
        format!("{}/{} {}", self.index, self.count, self.run)
    }
}

/// Whether an unclaimed folder or file lies over a file in one of the `doubted` folders, which are in order.
pub(super) fn is_doubted(prefix: &str, doubted: &[String]) -> bool {
    let folder = if prefix.ends_with('/') { prefix } else { parent(prefix) };
    let next = doubted.get(doubted.partition_point(|other| other.as_str() < folder));
    next.is_some_and(|next| next == folder || next.starts_with(prefix))
}

impl Search {
    pub(crate) fn report(&self) -> Report {
        let findings = &self.findings;
        let index = &self.audit.counter.index;
        let audit = self.audit.report();
        let mut report = Report {
            warehouse: self.warehouse_name(),
            as_of: Some(self.cutoff().saturating_add(self.options.older_than_ms).clamp(0, 1 << 47)),
            uncounted_versions: self.findings.has_uncounted_versions,
            missing: Vec::new(),
            truncated: Vec::new(),
            damaged: Vec::new(),
            unclaimed: Vec::new(),
            unknown: audit.unknown,
            tabulars: Vec::new(),
            borrowed: self.borrowed(),
            incomplete: self.is_incomplete(),
            unreadable: self.unreadable(),
            summary: Summary {
                needed: findings.needed,
                unknown: findings.unknown,
                trash: Count { objects: audit.summary.trash.objects, bytes: audit.summary.trash.bytes },
                history: findings.history,
                unlisted: findings.unlisted,
                unconfirmed: self.needs.unconfirmed,
                ..Summary::default()
            },
            totals: Count::default(),
            findings: Vec::new(),
            cutoff: Some(self.cutoff().clamp(0, 1 << 47)),
            overlaps: audit.overlaps,
            caveats: Vec::new(),
            warnings: audit.warnings,
            catalog_complete: audit.catalog_complete,
            base: index.base.clone(),
            listing: Notes {
                partial: self.audit.notes.partial || self.objects_seen() == 0,
                ..self.audit.notes.clone()
            },
            shard: None,
        };
        for (position, row) in audit.tabulars.into_iter().enumerate() {
            let mut bytes = findings.tabulars.get(position).copied().unwrap_or_default();
            if !index.has_location(position as u32) {
                bytes.other.add(row.tally.objects, row.tally.bytes);
            }
            let listed = index.catalog.snapshot.tabulars[position].uuid.map(|uuid| uuid.to_string());
            let written = || self.needs.tables.get(position)?.uuid.as_deref().map(str::to_ascii_lowercase);
            let namespace = row.namespace.join(index.catalog.separator());
            report.add_tabular(row, listed.or_else(written), namespace, bytes);
        }
        report.divide_other();
        let doubted = Vec::from_iter(findings.doubted.iter().cloned());
        report.add_folders(audit.unclaimed);
        report.doubt_unclaimed(&|folder| match self.folder_doubt(folder) {
            None if self.needs.has_blobs => Some(Reason::MaybeBlobs),
            None if is_doubted(&folder.prefix, &doubted) => Some(Reason::NamedLikeANeededFile),
            doubt => doubt,
        });
        self.add_damage(&mut report);
        self.add_caveats(&mut report, audit.summary.live.objects > 0);
        self.add_warnings(&mut report);
        report.findings = report.findings();
        report
    }

    pub(super) fn warehouse_name(&self) -> String {
        let index = &self.audit.counter.index;
        match &index.catalog.snapshot.warehouse.name[..] {
            "" => audit::caveat::examples(index.bases.clone()),
            name => name.to_owned(),
        }
    }

    /// A listing that is cut short may lack the very metadata that shows a file to be needed.
    pub(super) fn is_incomplete(&self) -> bool {
        self.audit.notes.partial || self.unreadable().iter().any(|table| !table.skipped)
    }

    fn add_damage(&self, report: &mut Report) {
        let files = &self.findings.missing;
        let catalog = &self.audit.counter.index.catalog;
        let key = |at: usize| (&files[at].path, files[at].table);
        for at in sorted(files.len(), &|a, b| key(a).cmp(&key(b))) {
            let Unlisted { ref path, table, role, least_bytes, bytes } = files[at];
            let trash_run = self.findings.trashed.get(path).filter(|_| bytes.is_none()).cloned();
            let advice = trash_run.as_ref().map(|run| trash::advice("missing files", run));
            report.warnings.extend(advice.filter(|advice| !report.warnings.contains(advice)));
            let file = Missing { location: shown(path), table: catalog.name(table), role, trash_run };
            let is_live = catalog.snapshot.tabulars[table].state == State::Live;
            if is_live && role != Role::EarlierMetadata && !self.is_skipped(&file.table) {
                report.damaged.push(file.table.clone());
            }
            let expected_bytes = (least_bytes > 1).then_some(least_bytes);
            match bytes {
                Some(bytes) => report.truncated.push(Truncated { file, bytes, expected_bytes }),
                None => report.missing.push(file),
            }
        }
        report.damaged.sort_unstable();
        report.damaged.dedup();
    }

    fn borrowed(&self) -> Vec<Borrowed> {
        let index = &self.audit.counter.index;
        let mut rows = Vec::new();
        for (position, table) in self.needs.tables.iter().enumerate() {
            for (folder, borrowing) in &table.borrowed {
                let from =
                    match index.descend(folder.as_bytes()).owner.map(|owner| index.tree.nodes[owner].role) {
                        Some(tree::Role::Claimed(lender)) => Some(index.catalog.name(lender as usize)),
                        _ => None,
                    };
                let table = index.catalog.name(position);
                let location = audit::report::shown(&shown(folder)).into_owned();
                if from.as_ref() != Some(&table) {
                    rows.push(Borrowed { table, from, location, files: borrowing.files });
                }
            }
        }
        rows
    }

    pub(super) fn unreadable(&self) -> Vec<Unreadable> {
        let catalog = &self.audit.counter.index.catalog;
        let tables = self.needs.tables.iter().enumerate();
        let tables =
            tables.filter_map(|(position, table)| Some((table.unreadable.as_ref()?, catalog.name(position))));
        let parts = catalog.snapshot.unread.iter().filter(|unread| unread.hides_tabulars);
        let row = |(cause, table): (&String, String)| Unreadable {
            skipped: self.is_skipped(&table),
            table,
            cause: cause.clone(),
        };
        let unlisted = self.findings.unreadable.iter().map(|(folder, cause)| (cause, folder.clone()));
        tables
            .chain(unlisted)
            .chain(parts.map(|unread| (&unread.message, unread.what.clone())))
            .map(row)
            .collect()
    }

    fn add_caveats(&self, report: &mut Report, tables_have_files: bool) {
        report.caveats.extend(report.incomplete.then_some(Caveat::IncompleteSearch));
        report.caveats.extend(self.audit.input_caveats(&report.listing));
        let tabulars = self.audit.counter.index.catalog.snapshot.tabulars.iter();
        let unseen = tabulars.filter(|tabular| {
            tabular.kind == Kind::Table && tabular.state == State::SoftDeleted && tabular.location.is_none()
        });
        let unseen: Vec<_> = unseen.map(|table| table.full_name()).collect();
        report.caveats.extend((!unseen.is_empty()).then_some(Caveat::UnseenSoftDeleted(unseen)));
        if !report.unclaimed.is_empty() {
            report.caveats.extend(self.audit.unclaimed_caveats(tables_have_files));
        }
    }

    fn add_warnings(&self, report: &mut Report) {
        let unconfirmed = format!(
            "Some needed files are not in the listing or look too short there, and could not be checked: their storage could not be asked, or there are over {MAX_UNLISTED}."
        );
        let warnings = [
            (
                self.options.older_than_ms < DAY_MS,
                "With an age below one day, the files of a write that is still running can be called orphans.",
            ),
            (
                report.listing.old_versions > 0,
                "The listing has old versions of objects, which hide missing files.",
            ),
            (self.needs.unconfirmed > 0, &unconfirmed),
        ];
        report.warnings.extend(those_that_apply(warnings).into_iter().map(str::to_owned));
    }
}

impl Report {
    fn add_tabular(
        &mut self,
        row: audit::TabularRow,
        id: Option<String>,
        namespace: String,
        Bytes { held, orphans, other }: Bytes,
    ) {
        self.summary.orphans.add(orphans.objects, orphans.bytes);
        self.summary.other.add(other.objects, other.bytes);
        let [current_bytes, metadata_bytes, ref_bytes, history_bytes] = held.map(|count| count.bytes);
        self.tabulars.push(TabularBytes {
            name: row.name,
            id,
            namespace: Some(namespace),
            kind: row.kind,
            state: row.state,
            location: row.location.map(Into::into),
            current_bytes,
            ref_bytes,
            history_bytes,
            metadata_bytes,
            orphan_bytes: orphans.bytes,
            other_bytes: other.bytes,
            objects: held.iter().chain([&orphans, &other]).map(|count| count.objects).sum(),
        });
    }

    pub(super) fn divide_other(&mut self) {
        let [mut soft_deleted, mut views] = [Count::default(); 2];
        for row in &self.tabulars {
            match (row.state, row.kind) {
                (State::SoftDeleted, _) => soft_deleted.add(row.objects, row.other_bytes),
                (_, Kind::View) => views.add(row.objects, row.other_bytes),
                _ => {}
            }
        }
        self.summary.soft_deleted = soft_deleted;
        self.summary.views = views;
    }

    fn add_folders(&mut self, unclaimed: Vec<Folder>) {
        self.unclaimed = unclaimed;
        for Folder { tally, .. } in &self.unclaimed {
            self.summary.unclaimed.add(tally.objects, tally.bytes);
        }
        for Folder { tally, .. } in &self.unknown {
            self.summary.unknown.add(tally.objects, tally.bytes);
        }
        let Summary { needed, orphans, unclaimed, unknown, other, trash, .. } = self.summary;
        for count in [needed, orphans, unclaimed, unknown, other, trash] {
            self.totals.add(count.objects, count.bytes);
        }
    }

    /// Moves to the unknown folders each unclaimed one that there is a doubt about.
    pub(super) fn doubt_unclaimed(&mut self, doubt_of: &dyn Fn(&Folder) -> Option<Reason>) {
        self.summary.unclaimed = Count::default();
        for folder in std::mem::take(&mut self.unclaimed) {
            let doubt = if self.incomplete { Some(Reason::MaybeBorrowedFolder) } else { doubt_of(&folder) };
            let tally = folder.tally;
            if let Some(reason) = doubt {
                self.summary.unknown.add(tally.objects, tally.bytes);
                self.unknown.push(folder.doubted(reason));
            } else {
                self.summary.unclaimed.add(tally.objects, tally.bytes);
                self.unclaimed.push(folder);
            }
        }
    }

    pub(super) fn findings(&self) -> Vec<Finding> {
        let expected = self.unknown.iter().filter(|folder| folder.is_expected());
        let expected = expected.fold(0, |sum, folder| folder.tally.objects.saturating_add(sum));
        let is_empty = |row: &TabularBytes| row.state == State::Live && row.objects == 0;
        those_that_apply([
            (self.summary.orphans.objects > 0, Finding::Orphan),
            (self.missing.iter().any(|file| file.role != Role::EarlierMetadata), Finding::Missing),
            (!self.damaged.is_empty(), Finding::Damaged),
            (!self.unclaimed.is_empty(), Finding::Unclaimed),
            (!self.overlaps.is_empty(), Finding::Overlap),
            (self.summary.unknown.objects > expected, Finding::Unknown),
            (self.tabulars.iter().any(is_empty), Finding::Empty),
            (self.incomplete || !self.catalog_complete || self.listing.partial, Finding::Incomplete),
            (self.listing.unreadable_lines > 0 || !self.unreadable.is_empty(), Finding::Unreadable),
        ])
    }
}
