//! The dialect of `db://`, in which ids are not encoded and rows pass through the server.

use super::mode::{Mode, check_same_columns};
use super::pager::Pager;
use super::{Table, Tag, object, split};
use crate::base::io::{Io, Task};
use crate::lance::format::{Batch, Schema};
use crate::lance::namespace::json;
use crate::lance::namespace::reply::listed;
use crate::lance::namespace::request::{About, Request};
use crate::lance::namespace::rest::{HttpCall, MIN_TIMESTAMP, RestNamespace, Route, parse_reply};
use crate::lance::routing::names;
use crate::{Code, Result, error};
use serde_json::Value;
use std::collections::BTreeMap;

pub(super) const ARROW_STREAM: &str = "application/vnd.apache.arrow.stream";

#[derive(Clone, Copy)]
pub(super) struct Remote<'a>(pub &'a RestNamespace);

/// Valid names need no encoding, so checking them also keeps the request on its route.
fn table_call(id: &[String], suffix: &str, request: Option<&Value>) -> Result<HttpCall> {
    let (name, namespace) = split(id);
    names::check_table_name(name)?;
    names::check_namespace(namespace)?;
    let call = HttpCall::new("POST", "table", &id.join("$"), suffix);
    Ok(request.into_iter().fold(call, HttpCall::json))
}

fn namespace_call(request: &Request) -> Result<HttpCall> {
    let route = Route::of(request.action())?;
    let mut fields = request.to_json();
    let About { id } = json::read_request(&fields)?;
    names::check_namespace(id.names())?;
    fields.as_object_mut().map(|fields| fields.remove("id"));
    let id = if id.is_root() { "$".into() } else { id.names().join("$") };
    Ok(HttpCall::new(route.method, route.kind, &id, route.suffix).carrying(route, &fields))
}

fn root_page_call(limit: Option<usize>, token: Option<&str>) -> HttpCall {
    let call = HttpCall::at("GET", "/v1/table/".into()).repeatable(true);
    let call = limit.into_iter().fold(call, |call, limit| call.parameter("limit", &limit.to_string()));
    token.into_iter().fold(call, |call, token| call.parameter("page_token", token))
}

fn number(value: &Value, what: &str) -> Result<u64> {
    value.as_u64().ok_or_else(|| error!(Storage, "the server's answer has no {what}"))
}

pub(super) fn schema_of(table: &Table) -> Result<Schema> {
    Schema::decode(table.schema.to_string().as_bytes())
}

impl<'a> Remote<'a> {
    pub(super) fn send(self, io: &'a Io, call: Result<HttpCall>) -> Task<'a, Result<Value>> {
        Box::pin(async move { parse_reply(&self.0.endpoint.send(io, call?).await?) })
    }

    /// For a call whose answer says nothing, whatever its form.
    fn send_change(self, io: &'a Io, call: Result<HttpCall>) -> Task<'a, Result<()>> {
        Box::pin(async move { self.0.endpoint.send(io, call?).await.map(drop) })
    }

    /// A read of a table, which must reflect what this handle has written and seen.
    pub(super) fn read(
        self,
        io: &Io,
        table: &Table,
        suffix: &str,
        request: Option<&Value>,
    ) -> Result<HttpCall> {
        let call = table_call(&table.place.id, suffix, request)?.repeatable(true);
        if request.is_some_and(|request| !request["version"].is_null()) {
            return Ok(call);
        }
        Ok(call
            .header(MIN_TIMESTAMP, self.0.freshness.min_timestamp(io, &table.place.id))
            .header("x-lancedb-min-version", table.written.map(|version| version.to_string()))
            .header("x-lancedb-min-read-version", (table.version > 0).then(|| table.version.to_string())))
    }

    fn ask(
        self,
        io: &'a Io,
        table: &Table,
        suffix: &str,
        request: Vec<(&str, Value)>,
    ) -> Task<'a, Result<Value>> {
        self.send(io, self.read(io, table, suffix, Some(&object(request))))
    }

    pub(super) fn change(
        self,
        io: &'a Io,
        id: &[String],
        suffix: &str,
        request: Option<&Value>,
    ) -> Task<'a, Result<()>> {
        self.send_change(io, table_call(id, suffix, request))
    }

    pub(super) fn namespace_call(self, io: &'a Io, request: &Request) -> Task<'a, Result<Value>> {
        self.send(io, namespace_call(request))
    }

    pub(super) async fn root_table_names(
        self,
        io: &'a Io,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<String>> {
        let mut names = Vec::new();
        let mut pager = Pager::default();
        pager.token = after.map(Into::into);
        loop {
            let wanted = (limit < usize::MAX).then(|| limit - names.len());
            let call = root_page_call(wanted, pager.token.as_deref());
            let mut page = json::read_reply(self.send(io, Ok(call)).await?)?;
            names.extend(pager.tables(&mut page)?);
            if names.len() >= limit || !pager.advance(page.page_token)? {
                names.truncate(limit);
                return Ok(names);
            }
        }
    }

    /// A new table is not described yet; its first read does that.
    pub(super) async fn create(self, io: &'a Io, table: &mut Table, mode: Mode, batch: &Batch) -> Result<()> {
        let call = table_call(&table.place.id, "create/", None);
        let stream = batch.to_ipc_stream()?;
        let call = call.map(|call| call.parameter("mode", mode.name()).body(ARROW_STREAM, stream));
        match self.send_change(io, call).await {
            Err(error) if error.code() == Code::TableAlreadyExists && mode == Mode::ExistOk => {}
            created => return created,
        }
        self.describe(io, table, None).await?;
        check_same_columns(&table.place, batch.schema(), &schema_of(table)?)
    }

    pub(super) async fn describe(self, io: &'a Io, table: &mut Table, version: Option<u64>) -> Result<()> {
        let reply = self.ask(io, table, "describe/", vec![("version", version.into())]).await?;
        table.version = number(&reply["version"], "version")?;
        table.schema = reply["schema"].clone();
        table.place.location = reply["location"].as_str().unwrap_or_default().into();
        Ok(())
    }

    pub(super) async fn tagged(self, io: &'a Io, table: &Table, tag: &str) -> Result<u64> {
        number(&self.ask(io, table, "tags/version/", vec![("tag", tag.into())]).await?["version"], "version")
    }

    pub(super) async fn list_tags(self, io: &'a Io, table: &Table) -> Result<BTreeMap<String, Tag>> {
        serde_json::from_value(self.send(io, self.read(io, table, "tags/list/", None)).await?)
            .map_err(|_| error!(Storage, "the server's answer is no list of tags"))
    }

    pub(super) async fn count_rows(self, io: &'a Io, table: &Table, filter: Option<&str>) -> Result<u64> {
        let request = vec![("predicate", filter.into()), ("version", table.pinned_version().into())];
        number(&self.ask(io, table, "count_rows/", request).await?, "row count")
    }

    pub(super) async fn list_versions(self, io: &'a Io, table: &Table) -> Result<Vec<Value>> {
        let reply = self.send(io, self.read(io, table, "version/list/", None)).await?;
        listed("versions", reply["versions"].as_array().cloned())
    }

    /// Gives the new version, or 0 if the server is too old to tell.
    pub(super) async fn insert(self, io: &'a Io, table: &mut Table, mode: Mode, rows: &[u8]) -> Result<u64> {
        if table.schema.is_null() {
            self.describe(io, table, None).await?;
        }
        let version = self.send(io, self.insert_call(io, table, mode, rows)).await?["version"].as_u64();
        table.written = table.written.max(version);
        Ok(version.unwrap_or(0))
    }

    fn insert_call(self, io: &Io, table: &Table, mode: Mode, rows: &[u8]) -> Result<HttpCall> {
        if mode == Mode::Replace {
            Batch::check_replacement(rows)?;
        }
        let stream = Batch::decode(rows, Some(&schema_of(table)?))?.to_ipc_stream()?;
        let call = self.read(io, table, "insert/", None)?.repeatable(false).body(ARROW_STREAM, stream);
        Ok(if mode == Mode::Replace { call.parameter("mode", mode.name()) } else { call })
    }

    pub(super) async fn query(self, io: &Io, table: &Table, query: &Value) -> Result<Vec<u8>> {
        self.0.endpoint.send(io, self.read(io, table, "query/", Some(query))?).await
    }
}
