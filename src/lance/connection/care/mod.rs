//! Cleaning up, or optimizing, every table below a namespace, within a budget of storage calls.
//!
//! The search for clones reads the whole database, so tables share it. An old search would miss a new clone. So the
//! tables lose their versions first, after which nobody can clone those; the search comes next, and the files go last.

mod cursor;
mod due;
mod report;

pub(crate) use report::CareReport;

use super::cleanup::{Cleanup, CloneSearch, Rules};
use super::history::History;
use super::optimize::Cutoff;
use super::{Connection, Table, unless};
use crate::base::io::{Io, Properties, each};
use crate::lance::namespace::Action;
use crate::lance::namespace::dir::DirectoryNamespace;
use crate::lance::namespace::reply::TableLocation;
use crate::{Code, Result, error};
use cursor::Cursors;
use due::{Due, FILE_REMOVAL_CALLS, LOOK_CALLS};
use report::TableCare;
use serde::Deserialize;
use std::rc::Rc;

/// Tables wait for the search only until they hold so many names of files in memory, or the first has waited so long.
const MAX_WAITING_NAMES: usize = 100_000;
const MAX_WAIT_MS: i64 = 10 * 60_000;
/// Each may be reading the versions of a clone.
const TABLES_AT_ONCE: usize = 8;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) enum CareWork {
    Cleanup,
    DryRun,
    Optimize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "CareCall"))]
pub(crate) struct Care {
    pub work: CareWork,
    pub namespace_path: Vec<String>,
    /// In milliseconds since 1970.
    pub older_than_time: Option<i64>,
    pub older_than_age: Option<String>,
    pub max_calls: Option<u64>,
    pub cursor: Option<String>,
}

/// A table that has lost its old versions, and not yet their files.
struct Waiting {
    /// In the report.
    position: usize,
    table: Table,
    cleanup: Cleanup,
    since: i64,
}

struct Run<'a> {
    connection: &'a Connection,
    directory: &'a DirectoryNamespace,
    io: &'a Io,
    work: CareWork,
    cutoff: Cutoff,
    max_calls: u64,
    survey_calls: u64,
    done: Vec<TableCare>,
    waiting: Vec<Waiting>,
    waiting_names: usize,
}

impl CareWork {
    fn name(self) -> &'static str {
        match self {
            Self::Cleanup => "cleanup",
            Self::DryRun => "dry-run",
            Self::Optimize => "optimize",
        }
    }
}

impl Connection {
    /// A table's error is part of the report, and the run goes on.
    pub(crate) async fn care(&self, io: &Io, care: Care) -> Result<CareReport> {
        let Care { work, namespace_path, older_than_time, older_than_age, max_calls, cursor } = care;
        let directory = self.directory().ok_or_else(|| {
            error!(
                NotSupported,
                "to care for many tables at once, connect to the database's folder or bucket"
            )
        })?;
        if work != CareWork::DryRun {
            self.check_writable()?;
        }
        if max_calls == Some(0) {
            return Err(error!(InvalidInput, "maxCalls must be at least 1"));
        }
        let cutoff = Cutoff::new(io, older_than_time, older_than_age.as_deref())?;
        let cursors = Cursors::new(work.name(), &namespace_path);
        let last_done = cursors.read(cursor.as_deref())?;
        let by_folder = self.listed(&[]).is_some();
        let inventory = directory.inventory(io, &namespace_path[..].into(), by_folder).await?;
        let mut run = Run {
            connection: self,
            directory,
            io,
            work,
            cutoff,
            max_calls: max_calls.unwrap_or(u64::MAX),
            survey_calls: inventory.survey_calls,
            done: Vec::new(),
            waiting: Vec::new(),
            waiting_names: 0,
        };
        let mut cursor = None;
        for table in inventory.tables.iter().filter(|table| table.id.names() > &last_done[..]) {
            if !run.visit(table).await {
                cursor = run.done.last().map(|last| cursors.after(&last.id));
                break;
            }
            if run.has_waited_enough() {
                run.remove_files().await;
            }
        }
        run.remove_files().await;
        Ok(CareReport { tables: run.done, calls: io.storage_calls(), cursor })
    }
}

impl Run<'_> {
    /// Whether `calls` leave enough for the tables that wait. A run's first table is done whatever it costs.
    fn can_afford(&self, calls: u64, cleans_up: bool) -> bool {
        let survey = if cleans_up || !self.waiting.is_empty() { self.survey_calls } else { 0 };
        let promised = self.io.storage_calls() + survey + self.waiting.len() as u64 * FILE_REMOVAL_CALLS;
        self.done.is_empty() || promised.saturating_add(calls) <= self.max_calls
    }

    fn has_waited_enough(&self) -> bool {
        self.waiting_names > MAX_WAITING_NAMES
            || self.waiting.first().is_some_and(|first| self.io.now() - first.since > MAX_WAIT_MS)
    }

    /// False, with the table untouched, if it is left for the next run.
    async fn visit(&mut self, table: &TableLocation) -> bool {
        if !self.can_afford(LOOK_CALLS, false) {
            return false;
        }
        let mut entry = TableCare { id: table.id.names().to_vec(), ..TableCare::default() };
        match self.tend(table, &mut entry).await {
            Ok(false) => return false,
            Ok(true) => {}
            Err(error) => entry.fail(&error),
        }
        self.done.push(entry);
        true
    }

    async fn tend(&mut self, found: &TableLocation, entry: &mut TableCare) -> Result<bool> {
        let Self { connection, io, cutoff, .. } = *self;
        let store = self.directory.store_of(found)?;
        let due = Due::find(io, &store, cutoff, self.work == CareWork::Optimize).await?;
        entry.left = due.left;
        if !due.compaction && !due.cleanup {
            return Ok(true);
        }
        if !self.can_afford(due.calls, due.cleanup) {
            return Ok(false);
        }
        let Some(mut table) = self.locate(found).await? else { return Ok(true) };
        let mut below_version = 0;
        if due.compaction {
            let compacted = connection.compact(io, &mut table, cutoff).await?;
            entry.fragments_removed = compacted.stats.fragments_removed;
            entry.fragments_added = compacted.stats.fragments_added;
            below_version = compacted.below_version;
            if !compacted.is_complete() {
                let latest = History::open(connection, io, &mut table.place).await?.require(None).await?;
                entry.left = compacted.left(&latest.manifest)?;
            }
        }
        if due.cleanup {
            let dry_run = self.work == CareWork::DryRun;
            let rules = Rules { older_than: cutoff.time, below_version, unverified: false, dry_run };
            let cleanup = connection.remove_versions(io, &mut table, rules, CloneSearch::Later).await?;
            if let Some(cleanup) = cleanup {
                entry.old_versions_removed = cleanup.versions_removed();
                self.waiting_names += cleanup.names_held();
                self.waiting.push(Waiting { position: self.done.len(), table, cleanup, since: io.now() });
            }
        }
        Ok(true)
    }

    /// `None` if it is no table of the catalog any more.
    async fn locate(&self, found: &TableLocation) -> Result<Option<Table>> {
        let Self { connection, directory, io, .. } = *self;
        let is_plain_folder = connection.listed(found.id.parent().names()).is_some();
        if is_plain_folder && directory.is_deregistered(io, found).await? {
            return Ok(None);
        }
        let mut table = connection.unplaced(found.id.names(), Properties::new())?;
        let located = connection.locate(io, Action::DescribeTable, &mut table.place).await;
        Ok(unless(Code::TableNotFound, located)?.map(|()| table))
    }

    /// If this fails for a table, its note tells the next cleanup of the files.
    async fn remove_files(&mut self) {
        let Self { connection, directory, io, .. } = *self;
        let mut waiting = std::mem::take(&mut self.waiting);
        self.waiting_names = 0;
        if waiting.is_empty() {
            return;
        }
        let survey = directory.new_survey(io).await.map(Rc::new);
        let survey = survey.map_err(|error| error.within("the search for clones failed, so data files stay"));
        let finish = async |Waiting { mut table, mut cleanup, .. }: Waiting| {
            cleanup.clone_search = CloneSearch::Shared(survey.clone()?);
            cleanup.remove_files(&History::open(connection, io, &mut table.place).await?).await
        };
        while !waiting.is_empty() {
            let part = waiting.drain(..waiting.len().min(TABLES_AT_ONCE));
            let outcomes = each(part, async |table| Ok((table.position, finish(table).await))).await;
            for (position, outcome) in outcomes.unwrap_or_default() {
                match outcome {
                    Ok(cleaned) => self.done[position].record(cleaned),
                    Err(error) => self.done[position].fail(&error),
                }
            }
        }
    }
}
