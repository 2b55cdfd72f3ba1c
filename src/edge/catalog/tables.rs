//! The operations on a table's own files: its rows, counts, tags and rollback.

use super::change::{parse_delete, parse_merge};
use super::query::{QueryRequest, read_filter};
use super::request::{check_id, fields, json_object, page_size};
use crate::base::io::{HttpResponse, Io, Properties};
use crate::edge::Call;
use crate::edge::reply::{self, Answer, require_method};
use crate::lance::connection::{Connection, Merge, Table};
use crate::lance::format::{Batch, Where};
use crate::lance::namespace::id::Id;
use crate::lance::namespace::json::{models, read_strictly};
use crate::lance::namespace::request::{AboutVersion, choice, require_main, required};
use crate::{Result, error};
use serde_json::{Map, Value, json};

models! {
    pub(super) struct CreateTable {
        pub id: Id,
        pub mode: Option<String>,
        pub properties: Option<Properties>,
        pub storage_options: Option<Properties>,
    }

    pub(super) struct Insert {
        id: Id,
        branch: Option<String>,
        mode: Option<String>,
    }

    pub(super) struct CountRows {
        id: Id,
        branch: Option<String>,
        version: Option<u64>,
        predicate: Option<String>,
    }

    pub(super) struct Stats {
        id: Id,
        branch: Option<String>,
    }

    pub(super) struct ListTags {
        id: Id,
        page_token: Option<String>,
        limit: Option<i64>,
    }

    pub(super) struct AboutTag {
        id: Id,
        tag: Option<String>,
    }

    pub(super) struct SetTag {
        id: Id,
        branch: Option<String>,
        tag: Option<String>,
        version: Option<u64>,
    }
}

pub(super) enum TableAction {
    Create(CreateTable),
    Insert(Insert),
    MergeInsert(Merge),
    Delete(Where),
    Query(QueryRequest),
    CountRows(CountRows),
    Stats(Stats),
    Restore(AboutVersion),
    ListTags(ListTags),
    TagVersion(AboutTag),
    CreateTag(SetTag),
    UpdateTag(SetTag),
    DeleteTag(AboutTag),
}

/// `POST /v1/table/{id}/{suffix}`
pub(super) struct TableRoute {
    pub suffix: &'static str,
    pub is_write: bool,
    pub takes_rows: bool,
    parse: Parse,
}

type Parse = fn(&Value) -> Result<TableAction>;

const fn reads(suffix: &'static str, parse: Parse) -> TableRoute {
    TableRoute { suffix, is_write: false, takes_rows: false, parse }
}

const fn writes(suffix: &'static str, parse: Parse) -> TableRoute {
    TableRoute { is_write: true, ..reads(suffix, parse) }
}

const fn writes_rows(suffix: &'static str, parse: Parse) -> TableRoute {
    TableRoute { takes_rows: true, ..writes(suffix, parse) }
}

pub(super) static TABLE_ROUTES: [TableRoute; 13] = [
    writes_rows("create", |json| read_strictly(json).map(TableAction::Create)),
    writes_rows("insert", |json| read_strictly(json).map(TableAction::Insert)),
    writes_rows("merge_insert", |json| parse_merge(json).map(TableAction::MergeInsert)),
    writes("delete", |json| parse_delete(json).map(TableAction::Delete)),
    reads("query", |json| QueryRequest::parse(json).map(TableAction::Query)),
    reads("count_rows", |json| read_strictly(json).map(TableAction::CountRows)),
    reads("stats", |json| read_strictly(json).map(TableAction::Stats)),
    writes("restore", |json| read_strictly(json).map(TableAction::Restore)),
    reads("tags/list", |json| read_strictly(json).map(TableAction::ListTags)),
    reads("tags/version", |json| read_strictly(json).map(TableAction::TagVersion)),
    writes("tags/create", |json| read_strictly(json).map(TableAction::CreateTag)),
    writes("tags/update", |json| read_strictly(json).map(TableAction::UpdateTag)),
    writes("tags/delete", |json| read_strictly(json).map(TableAction::DeleteTag)),
];

pub(super) struct TableRequest<'a> {
    pub route: &'static TableRoute,
    pub id: Vec<String>,
    pub action: TableAction,
    pub rows: &'a [u8],
    call: Call<'a>,
}

impl<'a> TableRequest<'a> {
    pub(super) fn parse(route: &'static TableRoute, id: Vec<String>, call: Call<'a>) -> Answer<Self> {
        require_method(call.request, "POST")?;
        check_id(&id, true, call)?;
        let (body, rows) = match route.takes_rows {
            true => (Map::new(), call.rows()?),
            false => (json_object(call.body()?)?, &[][..]),
        };
        let mut action = (route.parse)(&fields(body, &id, call)?)?;
        match &mut action {
            TableAction::Insert(Insert { branch, .. })
            | TableAction::CountRows(CountRows { branch, .. })
            | TableAction::Stats(Stats { branch, .. })
            | TableAction::Restore(AboutVersion { branch, .. })
            | TableAction::CreateTag(SetTag { branch, .. })
            | TableAction::UpdateTag(SetTag { branch, .. }) => require_main(branch)?,
            TableAction::ListTags(ListTags { limit, .. }) => *limit = page_size(*limit, call.limits)?,
            _ => {}
        }
        Ok(Self { route, id, action, rows, call })
    }

    /// An empty body, or a request's JSON, would otherwise be read as rows and could overwrite a table.
    pub(super) fn check_rows(&self) -> Result<()> {
        let content_type =
            self.call.request.headers.get("content-type").map(|name| name.to_ascii_lowercase());
        let is_lines = content_type.is_some_and(|name| name.contains("ndjson") || name.contains("jsonl"));
        let text = self.rows.strip_prefix("\u{feff}".as_bytes()).unwrap_or(self.rows);
        match text.trim_ascii_start().first() {
            _ if !self.route.takes_rows || Batch::is_arrow_ipc(self.rows) => Ok(()),
            Some(b'[') => Ok(()),
            Some(b'{') if is_lines => Ok(()),
            _ => Err(error!(
                InvalidInput,
                "the body must be an Arrow IPC stream, a JSON array of rows, or JSON Lines sent as application/x-ndjson"
            )),
        }
    }

    /// A large insert gains little by it, and would be in memory twice more.
    pub(super) fn can_share_commit(&self) -> bool {
        const MAX_BYTES: usize = 1 << 20;
        let TableAction::Insert(Insert { mode, .. }) = &self.action else { return false };
        self.rows.len() <= MAX_BYTES && choice("mode", mode, &["append"]).is_ok()
    }

    /// For a table that is at least declared, and any action but a create.
    pub(super) async fn answer(
        &self,
        io: &Io,
        database: &Connection,
        table: &mut Table,
    ) -> Result<HttpResponse> {
        let done = |()| json!({});
        let answer = match &self.action {
            TableAction::Query(request) => {
                return request
                    .answer(io, database, table, self.call.limits.reply_bytes)
                    .await
                    .map(reply::arrow_file);
            }
            TableAction::Delete(filter) => {
                let deleted = database.delete(io, table, filter).await?;
                Ok(json!({"version": deleted.version}))
            }
            TableAction::MergeInsert(merge) => {
                let merge = Merge { decoded_mib: Some(self.call.limits.decoded_mib), ..merge.clone() };
                let merged = database.merge_insert(io, table, self.rows, merge).await?;
                Ok(json!({
                    "num_updated_rows": merged.num_updated_rows,
                    "num_inserted_rows": merged.num_inserted_rows,
                    "num_deleted_rows": merged.num_deleted_rows,
                    "version": merged.version,
                }))
            }
            TableAction::Create(CreateTable { mode, .. }) | TableAction::Insert(Insert { mode, .. }) => {
                let overwrites = choice("mode", mode, &["append", "overwrite"])? == "overwrite";
                let rows = database.insert(io, table, self.rows, overwrites).await?;
                Ok(inserted((rows, table.version)))
            }
            TableAction::CountRows(request) => {
                database.show_version(io, table, request.version).await?;
                database
                    .count_rows(io, table, read_filter(&request.predicate).as_ref())
                    .await
                    .map(Value::from)
            }
            TableAction::Stats(_) => database.stats(io, table).await,
            TableAction::Restore(request) => {
                database.restore_version(io, table, *required("version", &request.version)?).await.map(done)
            }
            TableAction::ListTags(request) => page_of_tags(io, database, table, request).await,
            TableAction::TagVersion(request) => {
                let tag = database.tag(io, table, required("tag", &request.tag)?).await?;
                let mut reply = json!({"version": tag.version});
                if let Some(branch) = tag.branch {
                    reply["branch"] = branch.into();
                }
                Ok(reply)
            }
            TableAction::CreateTag(SetTag { tag, version, .. }) => database
                .create_tag(io, table, required("tag", tag)?, *required("version", version)?)
                .await
                .map(done),
            TableAction::UpdateTag(SetTag { tag, version, .. }) => database
                .update_tag(io, table, required("tag", tag)?, *required("version", version)?)
                .await
                .map(done),
            TableAction::DeleteTag(request) => {
                database.delete_tag(io, table, required("tag", &request.tag)?).await.map(done)
            }
        };
        Ok(reply::json(200, &answer?))
    }
}

pub(super) fn inserted((rows, version): (u64, u64)) -> Value {
    json!({"num_inserted_rows": rows, "version": version})
}

async fn page_of_tags(
    io: &Io,
    database: &Connection,
    table: &mut Table,
    request: &ListTags,
) -> Result<Value> {
    let mut tags = database.list_tags(io, table).await?;
    let (names, token) =
        super::listing::page(tags.keys().cloned().collect(), &request.page_token, request.limit);
    tags.retain(|name, _| names.as_ref().is_some_and(|names| names.binary_search(name).is_ok()));
    let mut reply = json!({"tags": tags});
    if let Some(token) = token {
        reply["page_token"] = token.into();
    }
    Ok(reply)
}
