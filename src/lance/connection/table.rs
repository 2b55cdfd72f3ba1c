//! What is done with an open table.

use super::feed::{Feed, gather};
use super::history::History;
use super::identity::Identity;
use super::mode::Mode;
use super::options::{AddOptions, ListVersionsOptions, OpenTableOptions, at_most};
use super::place::{Place, overlay};
use super::write::{Rows, Write};
use super::{Connection, Table, object};
use crate::base::io::{Io, Properties};
use crate::base::order::sort_by;
use crate::lance::format::{Manifest, Nearest, RowCounter, Where};
use crate::lance::namespace::Action;
use crate::lance::namespace::json::spec_request;
use crate::{Result, error};
use serde_json::Value;

/// What a checkout holds a table at. With `Latest` it follows the latest version again.
pub enum Revision<'a> {
    Latest,
    Number(u64),
    Tag(&'a str),
}

impl Connection {
    /// A table that is yet to be located. `own` are the storage options given for it alone.
    pub(super) fn unplaced(&self, id: &[String], own: Properties) -> Result<Table> {
        if self.remote().is_some() && !own.is_empty() {
            return Err(error!(NotSupported, "a remote table takes no storage options"));
        }
        let storage_options = overlay(&self.storage_options, own);
        Ok(Table::unread(Place { id: id.to_vec(), storage_options, ..Place::default() }))
    }

    pub async fn open_table(&self, io: &Io, id: &[String], options: OpenTableOptions) -> Result<Table> {
        if options.branch.is_some_and(|branch| branch != "main") {
            return Err(error!(NotSupported, "lakepath opens only the main branch"));
        }
        let mut table = self.unplaced(id, options.storage_options.unwrap_or_default().0)?;
        if self.remote().is_none() {
            self.locate(io, Action::DescribeTable, &mut table.place).await?;
        }
        self.load(io, &mut table, options.version).await?;
        Ok(table)
    }

    /// Also tells whether the version is of the table that the handle was opened on.
    pub(super) async fn load(&self, io: &Io, table: &mut Table, version: Option<u64>) -> Result<Identity> {
        let mut identity = Identity::Same;
        if let Some(remote) = self.remote() {
            remote.describe(io, table, version).await?;
        } else {
            let history = History::open(self, io, &mut table.place).await?;
            let found = history.require(version).await?;
            // An older version says nothing new, and is cleaned up sooner than the one that was seen.
            let is_newest =
                version.is_none() || table.seen.as_ref().is_none_or(|seen| seen.is_before(&found.manifest));
            identity = if is_newest {
                history.identify(table.seen.as_ref(), &found).await?
            } else {
                Identity::Unknown
            };
            let manifest = history.keep(found.manifest);
            match identity {
                Identity::Same => table.show(io, &manifest),
                _ => table.show_unverified(io, &manifest),
            }
        }
        table.pinned = version.is_some();
        Ok(identity)
    }

    /// Brings the table as far up to date as the connection's read consistency asks.
    pub async fn refresh(&self, io: &Io, table: &mut Table) -> Result<()> {
        let is_due = |interval| io.now().abs_diff(table.checked_at) >= interval;
        if !table.pinned && (self.remote().is_some() || self.interval.is_some_and(is_due)) {
            self.load(io, table, None).await?;
        }
        Ok(())
    }

    pub async fn checkout(&self, io: &Io, table: &mut Table, revision: Revision<'_>) -> Result<()> {
        let number = match (revision, self.remote()) {
            (Revision::Latest, None) => {
                self.note_change(io, &table.place.id);
                None
            }
            (Revision::Latest, Some(_)) => {
                self.note_change(io, &table.place.id);
                // The table may have been made anew, with lower version numbers than this handle has seen.
                (table.version, table.written) = (0, None);
                None
            }
            (Revision::Tag(tag), Some(remote)) => Some(remote.tagged(io, table, tag).await?),
            (Revision::Tag(tag), None) => {
                Some(History::open(self, io, &mut table.place).await?.tagged(tag).await?)
            }
            (Revision::Number(number), _) => Some(number),
        };
        // To ask for the latest version is to accept it, unless it is known to be another table's.
        if self.load(io, table, number).await? == Identity::Unknown && number.is_none() {
            let mut reopened = Table::unread(table.place.clone());
            self.load(io, &mut reopened, None).await?;
            *table = reopened;
        }
        Ok(())
    }

    pub(crate) async fn count_rows(&self, io: &Io, table: &mut Table, filter: Option<&Where>) -> Result<u64> {
        match (self.remote(), filter) {
            (Some(remote), _) => {
                remote.count_rows(io, table, filter.map(Where::to_sql).transpose()?.as_deref()).await
            }
            (None, Some(filter)) => Box::pin(self.count_matching(io, table, filter)).await,
            (None, None) => {
                self.refresh(io, table).await?;
                self.true_rows(io, table).await
            }
        }
    }

    pub(super) async fn true_rows(&self, io: &Io, table: &mut Table) -> Result<u64> {
        if table.needs_count {
            let history = History::open(self, io, &mut table.place).await?;
            let shown = history.require(Some(table.version)).await?;
            table.rows = RowCounter::new(io, &history.store).correct(&shown.manifest).await?.rows();
            table.needs_count = false;
        }
        Ok(table.rows)
    }

    /// `{version, timestamp_millis, metadata}` for each version, oldest first. A remote
    /// database may give `timestamp` as text instead.
    pub async fn list_versions(
        &self,
        io: &Io,
        table: &mut Table,
        options: ListVersionsOptions,
    ) -> Result<Vec<Value>> {
        let count = at_most(options.limit);
        let Some(remote) = self.remote() else {
            return History::open(self, io, &mut table.place).await?.last(count, summary).await;
        };
        let mut versions = remote.list_versions(io, table).await?;
        sort_by(&mut versions, |left, right| left["version"].as_u64().cmp(&right["version"].as_u64()));
        Ok(versions.split_off(versions.len().saturating_sub(count)))
    }

    /// Gives the new version. `rows` is JSON Lines or Arrow IPC.
    pub async fn add(&self, io: &Io, table: &mut Table, rows: &[u8], options: AddOptions) -> Result<u64> {
        self.add_rows(io, table, Rows::Raw(rows), options).await
    }

    /// The same, for rows that the driver hands over in pieces.
    pub(crate) async fn add_fed(
        &self,
        io: &Io,
        table: &mut Table,
        feed: Feed,
        options: AddOptions,
    ) -> Result<u64> {
        self.add_rows(io, table, Rows::Fed(feed), options).await
    }

    async fn add_rows(&self, io: &Io, table: &mut Table, rows: Rows<'_>, options: AddOptions) -> Result<u64> {
        self.check_writable()?;
        let mode = table.add_mode(options)?;
        if let Some(remote) = self.remote() {
            let rows = if let Rows::Raw(rows) = rows { rows } else { &gather(io).await? };
            return remote.insert(io, table, mode, rows).await;
        }
        self.write(io, table, &mut Write::to_existing_table(mode, rows)).await?;
        Ok(table.version)
    }

    /// Appends the rows of several calls in one commit. Gives the version that has each one's, or why none does.
    pub(crate) async fn add_each(
        &self,
        io: &Io,
        table: &mut Table,
        adds: &[&[u8]],
    ) -> Result<Vec<Result<u64>>> {
        self.check_writable()?;
        table.check_unpinned()?;
        let mut versions = Vec::new();
        if let Some(remote) = self.remote() {
            for rows in adds {
                versions.push(remote.insert(io, table, Mode::Append, rows).await);
            }
            return Ok(versions);
        }
        let mut write = Write::to_existing_table(Mode::Append, Rows::Each(adds));
        self.write(io, table, &mut write).await?;
        Ok(write.counts.into_iter().map(|count| count.map(|_| table.version)).collect())
    }

    /// Has the server run the spec's `QueryTableRequest`, in which `vector` and `columns` may be plain arrays.
    pub async fn query_table(&self, io: &Io, table: &Table, query: Value) -> Result<Vec<u8>> {
        let mut query = with_defaults(table, query)?;
        if let Some(remote) = self.remote() {
            return remote.query(io, table, &query).await;
        }
        if !self.pushes_down_queries {
            return Err(error!(
                NotSupported,
                "queryTable needs a server and the QueryTable pushdown; query() and search() read the files themselves"
            ));
        }
        for (key, wrapper) in [("vector", "single_vector"), ("columns", "column_names")] {
            if query[key].is_array() {
                query[key] = object(vec![(wrapper, query[key].take())]);
            }
        }
        query["id"] = table.place.id.as_slice().into();
        self.send_query(io, &query).await
    }
}

fn with_defaults(table: &Table, query: Value) -> Result<Value> {
    let mut query = spec_request(query)?;
    let is_scan = query.get("vector").or(query.get("full_text_query")).is_none_or(Value::is_null);
    let defaults = [
        ("k", if is_scan { i32::MAX as u64 } else { Nearest::DEFAULT_LIMIT }.into()),
        ("vector", Value::Array(Vec::new())),
        ("prefilter", true.into()),
        ("version", table.pinned_version().into()),
    ];
    for (key, default) in defaults {
        if query[key].is_null() && !default.is_null() {
            query[key] = default;
        }
    }
    Ok(query)
}

fn summary(manifest: &Manifest, rows: Option<u64>) -> Value {
    let metadata = vec![
        ("total_rows", rows.map(|rows| rows.to_string()).into()),
        ("total_fragments", manifest.fragments.len().to_string().into()),
    ];
    object(vec![
        ("version", manifest.version.into()),
        ("timestamp_millis", manifest.timestamp.into()),
        ("metadata", object(metadata)),
    ])
}
