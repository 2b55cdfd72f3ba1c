//! An open table.

use super::catalog::spec_request;
use super::history::History;
use super::place::Place;
use super::write::{Mode, Write};
use super::{Connection, object};
use crate::io::Io;
use crate::lance_format::Manifest;
use crate::namespace::Action;
use crate::routing::Fields;
use crate::{Result, error};
use serde::{Deserialize, Serialize};
use serde_json::Value;

const DEFAULT_NEAREST: i32 = 10;

/// What is known of a table at one version. It is plain data: each call takes one and gives the next.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Table {
    pub place: Place,
    pub version: u64,
    /// The spec's JSON form of an Arrow schema.
    pub schema: Value,
    /// Unknown, and 0, for a remote table: see [`Connection::count_rows`].
    pub rows: u64,
    /// Whether a checkout holds it at this version.
    pub pinned: bool,
    /// When this was last known to be the latest version.
    pub(super) checked_at: i64,
    /// The version of this handle's last write to a remote table.
    pub(super) written: Option<u64>,
}

impl Table {
    pub(super) fn at(io: &Io, place: Place, manifest: &Manifest) -> Self {
        let (version, schema, rows) = (manifest.version, manifest.schema.to_json(), manifest.rows());
        Self { place, version, schema, rows, checked_at: io.now(), ..Self::default() }
    }

    pub(super) fn pinned_version(&self) -> Option<u64> {
        self.pinned.then_some(self.version)
    }
}

impl Connection {
    /// `options` are `version` and `storageOptions`.
    pub async fn open_table(&self, io: &Io, id: Vec<String>, options: &Value) -> Result<Table> {
        let options = Fields::new(options, "version storageOptions branch indexCacheSize")?;
        if options.text("branch")?.is_some_and(|branch| branch != "main") {
            return Err(error!(NotSupported, "lakepath opens only the main branch"));
        }
        let mut place = self.unplaced(id, options.storage_options()?)?;
        if self.remote().is_none() {
            place = self.locate(io, Action::DescribeTable, &place).await?;
        }
        self.load(io, Table { place, ..Table::default() }, options.count("version")?).await
    }

    async fn load(&self, io: &Io, table: Table, version: Option<u64>) -> Result<Table> {
        if let Some(remote) = self.remote() {
            return remote.describe(io, table, version).await;
        }
        let history = History::open(self, io, table.place).await?;
        let manifest = history.require(version).await?.manifest;
        Ok(Table { pinned: version.is_some(), ..Table::at(io, history.place, &manifest) })
    }

    /// The table as a read should see it under the connection's read consistency.
    pub async fn refresh(&self, io: &Io, table: Table) -> Result<Table> {
        let is_due = |interval| io.now().abs_diff(table.checked_at) >= interval;
        match !table.pinned && (self.remote().is_some() || self.interval.is_some_and(is_due)) {
            true => self.load(io, table, None).await,
            false => Ok(table),
        }
    }

    /// Holds the table at a version, given by number or tag, or with null lets it follow the latest again.
    pub async fn checkout(&self, io: &Io, table: Table, version: &Value) -> Result<Table> {
        let number = match version {
            Value::Null => {
                self.note_change(io, &table.place.id);
                return self.load(io, Table { place: table.place, ..Table::default() }, None).await;
            }
            Value::String(tag) => match self.remote() {
                Some(remote) => remote.tagged(io, &table, tag).await?,
                None => History::open(self, io, table.place.clone()).await?.tagged(tag).await?,
            },
            other => {
                other.as_u64().ok_or_else(|| error!(InvalidInput, "a version is a whole number or a tag"))?
            }
        };
        self.load(io, table, Some(number)).await
    }

    pub async fn count_rows(&self, io: &Io, table: Table, filter: Option<&str>) -> Result<(Table, u64)> {
        if let Some(remote) = self.remote() {
            return remote.count_rows(io, &table, filter).await.map(|rows| (table, rows));
        }
        if filter.is_some() {
            return Err(error!(NotSupported, "lakepath reads no rows, so it cannot count with a filter"));
        }
        let table = self.refresh(io, table).await?;
        let rows = table.rows;
        Ok((table, rows))
    }

    /// `{version, timestamp, metadata}` for each version, oldest first.
    pub async fn list_versions(&self, io: &Io, table: &Table) -> Result<Vec<Value>> {
        if let Some(remote) = self.remote() {
            return remote.list_versions(io, table).await;
        }
        History::open(self, io, table.place.clone()).await?.all(summary).await
    }

    /// `rows` is JSON Lines or Arrow IPC. The option `mode` is `append` or `overwrite`.
    pub async fn add(&self, io: &Io, table: Table, rows: &[u8], options: &Value) -> Result<Table> {
        self.check_writable()?;
        let mode = match Fields::new(options, "mode")?.choice("mode", &["append", "overwrite"])? {
            Some("overwrite") => Mode::Replace,
            _ => Mode::Append,
        };
        if table.pinned {
            let (name, version) = (table.place.name(), table.version);
            return Err(error!(
                InvalidInput,
                "{name} is checked out at version {version}; call checkoutLatest first"
            ));
        }
        if let Some(remote) = self.remote() {
            return remote.insert(io, table, mode, rows).await;
        }
        let history = History::open(self, io, table.place).await?;
        let manifest = Write::to_existing_table(mode, rows).commit(io, &history).await?;
        self.note_change(io, &history.place.id);
        Ok(Table::at(io, history.place, &manifest))
    }

    /// Has the server run the spec's `QueryTableRequest`, in which `vector` and `columns` may be plain arrays.
    pub async fn query_table(&self, io: &Io, table: &Table, query: Value) -> Result<Vec<u8>> {
        let mut query = spec_request(query)?;
        let is_scan = query["vector"].is_null() && query["full_text_query"].is_null();
        let defaults = [
            ("k", if is_scan { i32::MAX } else { DEFAULT_NEAREST }.into()),
            ("vector", Value::Array(Vec::new())),
            ("prefilter", true.into()),
            ("version", table.pinned_version().into()),
        ];
        for (key, default) in defaults {
            if query[key].is_null() && !default.is_null() {
                query[key] = default;
            }
        }
        if let Some(remote) = self.remote() {
            return remote.query(io, table, &query).await;
        }
        if !self.pushes_down_queries {
            return Err(error!(
                NotSupported,
                "lakepath runs no queries; a server can, with the QueryTable pushdown"
            ));
        }
        for (key, wrapper) in [("vector", "single_vector"), ("columns", "column_names")] {
            if query[key].is_array() {
                query[key] = object(vec![(wrapper, query[key].take())]);
            }
        }
        query["id"] = table.place.id.as_slice().into();
        self.ask_query(io, &query).await
    }
}

fn summary(manifest: &Manifest) -> Value {
    let metadata = vec![
        ("total_rows", manifest.rows().to_string().into()),
        ("total_fragments", manifest.fragments.len().to_string().into()),
    ];
    object(vec![
        ("version", manifest.version.into()),
        ("timestamp", manifest.timestamp.into()),
        ("metadata", object(metadata)),
    ])
}
