//! The dialect of `db://`, in which ids are not encoded and rows pass through the server.

use super::catalog::{Pager, items, texts};
use super::create::check_same_columns;
use super::place::Place;
use super::write::Mode;
use super::{Table, object, split};
use crate::io::Io;
use crate::lance_format::{Batch, Schema};
use crate::namespace::Action;
use crate::namespace::rest::{Call, MIN_TIMESTAMP, RestNamespace, Route, parse_reply};
use crate::routing::{Fields, names};
use crate::{Code, Result, error};
use serde_json::Value;

const ARROW_STREAM: &str = "application/vnd.apache.arrow.stream";

#[derive(Clone, Copy)]
pub(super) struct Remote<'a>(pub &'a RestNamespace);

/// Valid names need no encoding, so checking them also keeps the request on its route.
fn table_call(id: &[String], suffix: &str) -> Result<Call> {
    let (name, namespace) = split(id);
    names::check_table_name(name)?;
    names::check_namespace(namespace)?;
    Ok(Call::new("POST", "table", &id.join("$"), suffix))
}

fn number(value: &Value, what: &str) -> Result<u64> {
    value.as_u64().ok_or_else(|| error!(Storage, "the server's answer has no {what}"))
}

fn schema_of(table: &Table) -> Result<Schema> {
    Schema::decode(table.schema.to_string().as_bytes())
}

impl Remote<'_> {
    async fn send(self, io: &Io, call: Call) -> Result<Value> {
        parse_reply(&self.0.endpoint.send(io, call).await?)
    }

    /// A call on a table, whose answer must reflect what this handle has written and seen.
    fn read(self, io: &Io, table: &Table, suffix: &str) -> Result<Call> {
        let call = table_call(&table.place.id, suffix)?.repeatable(true);
        if table.pinned {
            return Ok(call);
        }
        Ok(call
            .header(MIN_TIMESTAMP, self.0.freshness.min_timestamp(io, &table.place.id))
            .header("x-lancedb-min-version", table.written.map(|version| version.to_string()))
            .header("x-lancedb-min-read-version", (table.version > 0).then(|| table.version.to_string())))
    }

    pub async fn namespace_call(self, io: &Io, action: Action, request: &Value) -> Result<Value> {
        let id = Fields::any(request).texts("id")?;
        names::check_namespace(&id)?;
        let mut request = request.clone();
        request.as_object_mut().map(|fields| fields.remove("id"));
        let route = Route::of(action)?;
        let id = if id.is_empty() { "$".into() } else { id.join("$") };
        self.send(io, Call::new(route.method, route.kind, &id, route.suffix).carrying(route, &request)).await
    }

    pub async fn root_table_names(self, io: &Io, after: Option<&str>, limit: usize) -> Result<Vec<String>> {
        let (mut names, mut pager) = (Vec::new(), Pager::default());
        pager.token = after.map(Into::into);
        loop {
            let mut call = Call::at("GET", "/v1/table/".into()).repeatable(true);
            if limit < usize::MAX {
                call = call.parameter("limit", &(limit - names.len()).to_string());
            }
            if let Some(token) = &pager.token {
                call = call.parameter("page_token", token);
            }
            let mut page = self.send(io, call).await?;
            names.extend(texts(items(&mut page, "tables")?));
            if names.len() >= limit || !pager.advance(&page)? {
                names.truncate(limit);
                return Ok(names);
            }
        }
    }

    /// The table that it gives is not described yet; its first read does that.
    pub async fn create(self, io: &Io, place: Place, mode: Mode, batch: &Batch) -> Result<Table> {
        let call = table_call(&place.id, "create/")?.parameter("mode", mode.name());
        let table = Table { place, ..Table::default() };
        match self.0.endpoint.send(io, call.body(ARROW_STREAM, batch.to_ipc_stream())).await {
            Err(error) if error.code() == Code::TableAlreadyExists && mode == Mode::ExistOk => {
                let table = self.describe(io, table, None).await?;
                check_same_columns(&table.place, batch.schema(), &schema_of(&table)?).map(|()| table)
            }
            created => created.map(|_| table),
        }
    }

    pub async fn describe(self, io: &Io, mut table: Table, version: Option<u64>) -> Result<Table> {
        table.pinned = version.is_some();
        let call = self.read(io, &table, "describe/")?.json(&object(vec![("version", version.into())]));
        let reply = self.send(io, call).await?;
        table.version = number(&reply["version"], "version")?;
        table.schema = reply["schema"].clone();
        table.place.location = reply["location"].as_str().unwrap_or_default().into();
        Ok(table)
    }

    pub async fn tagged(self, io: &Io, table: &Table, tag: &str) -> Result<u64> {
        let call = self.read(io, table, "tags/version/")?.json(&object(vec![("tag", tag.into())]));
        number(&self.send(io, call).await?["version"], "version")
    }

    pub async fn count_rows(self, io: &Io, table: &Table, filter: Option<&str>) -> Result<u64> {
        let request = object(vec![("predicate", filter.into()), ("version", table.pinned_version().into())]);
        number(&self.send(io, self.read(io, table, "count_rows/")?.json(&request)).await?, "row count")
    }

    pub async fn list_versions(self, io: &Io, table: &Table) -> Result<Vec<Value>> {
        let mut reply = self.send(io, self.read(io, table, "version/list/")?).await?;
        let summary = |entry: Value| {
            let timestamp =
                entry.get("timestamp").filter(|time| !time.is_null()).unwrap_or(&entry["timestamp_millis"]);
            let fields =
                [("version", &entry["version"]), ("timestamp", timestamp), ("metadata", &entry["metadata"])];
            object(fields.map(|(key, value)| (key, value.clone())).into())
        };
        Ok(items(&mut reply, "versions")?.into_iter().map(summary).collect())
    }

    pub async fn insert(self, io: &Io, mut table: Table, mode: Mode, rows: &[u8]) -> Result<Table> {
        if table.schema.is_null() {
            table = self.describe(io, table, None).await?;
        }
        let stream = Batch::decode(rows, Some(&schema_of(&table)?))?.to_ipc_stream();
        let mut call = self.read(io, &table, "insert/")?.repeatable(false).body(ARROW_STREAM, stream);
        if mode == Mode::Replace {
            call = call.parameter("mode", mode.name());
        }
        // Older servers answer with an empty body.
        table.written = self.send(io, call).await?["version"].as_u64().max(table.written);
        Ok(table)
    }

    pub async fn query(self, io: &Io, table: &Table, query: &Value) -> Result<Vec<u8>> {
        self.0.endpoint.send(io, self.read(io, table, "query/")?.json(query)).await
    }

    pub async fn clone_table(self, io: &Io, place: Place, request: &Value) -> Result<Table> {
        self.0.endpoint.send(io, table_call(&place.id, "clone")?.json(request)).await?;
        Ok(Table { place, ..Table::default() })
    }

    pub async fn rename(
        self,
        io: &Io,
        id: &[String],
        name: &str,
        namespace: Option<Vec<String>>,
    ) -> Result<()> {
        let request = object(vec![("new_table_name", name.into()), ("new_namespace", namespace.into())]);
        self.0.endpoint.send(io, table_call(id, "rename/")?.json(&request)).await.map(drop)
    }

    pub async fn drop_table(self, io: &Io, id: &[String]) -> Result<()> {
        self.0.endpoint.send(io, table_call(id, "drop/")?).await.map(drop)
    }
}
