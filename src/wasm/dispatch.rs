//! A connection's methods by name, with JSON in and out, for callers in another language.

use crate::base::io::Io;
use crate::lance::connection::{Connection, Table};
use crate::lance::format::{Batch, Schema};
use crate::lance::namespace::request::QUERY_KEYS;
use crate::lance::namespace::{Action, json};
use crate::lance::routing::Fields;
use crate::{Error, Result, error};
use serde_json::{Value, json};

/// As in LanceDB, a cleanup leaves the last week alone unless told otherwise.
const DEFAULT_AGE_MS: i64 = 7 * 86_400_000;

pub enum Answer {
    Json(Value),
    Bytes(Vec<u8>),
}

fn unknown(method: &str) -> Error {
    error!(Unsupported, "there is no method {method}")
}

impl Connection {
    /// `method` is the name of a connection's method, or `client.NAME` or `table.NAME` for those of its
    /// namespace client and tables. `bytes` holds rows, after `schemaBytes` bytes of schema if that is given.
    pub async fn call(&self, io: &Io, method: &str, mut arguments: Value, bytes: &[u8]) -> Result<Answer> {
        // The larger calls are boxed, so that their state is not allocated for each of the small ones.
        if let Some(name) = method.strip_prefix("table.") {
            let mut table = Table::from_json(&arguments["table"])?;
            return Ok(
                match Box::pin(self.call_on_table(io, name, &mut table, &arguments["argument"], bytes))
                    .await?
                {
                    Answer::Json(value) if value.is_null() => Answer::Json(json!({"table": table.to_json()})),
                    Answer::Json(value) => Answer::Json(json!({"table": table.to_json(), "value": value})),
                    bytes => bytes,
                },
            );
        }
        let Some(name) = method.strip_prefix("client.") else {
            return Box::pin(self.call_on_connection(io, method, &arguments, bytes)).await.map(Answer::Json);
        };
        arguments = json::spec_request(arguments)?;
        match Action::named(name) {
            Some(action) => self.ask_strictly(io, action, &arguments).await.map(Answer::Json),
            None if name == "queryTable" => {
                json::check_known(&arguments, &QUERY_KEYS.split(' ').map(|key| (key, true)).collect())?;
                self.ask_query(io, &arguments).await.map(Answer::Bytes)
            }
            None if name == "removeFolder" => {
                let location = Fields::new(&arguments, "location")?.required_text("location")?;
                let directory = self
                    .directory()
                    .ok_or_else(|| error!(Unsupported, "only a directory has folders to remove"))?;
                Ok(Answer::Json(json::to_value(&directory.remove_leftover(io, location).await?)))
            }
            None => Err(unknown(name)),
        }
    }

    async fn call_on_connection(
        &self,
        io: &Io,
        method: &str,
        arguments: &Value,
        bytes: &[u8],
    ) -> Result<Value> {
        let (options, arguments) = (&arguments["options"], Fields::any(arguments));
        let mut id = arguments.texts("namespacePath")?;
        let done = |()| Value::Null;
        match (method, Action::named(method)) {
            ("tableNames", _) => return self.table_names(io, &id, options).await.map(Value::from),
            ("dropAllTables", _) => return self.drop_all_tables(io, &id).await.map(done),
            (_, Some(action @ (Action::ListTables | Action::ListNamespaces))) => {
                return self.list(io, action, &id, options).await;
            }
            (
                _,
                Some(action @ (Action::CreateNamespace | Action::DescribeNamespace | Action::DropNamespace)),
            ) => {
                return self.namespace_call(io, action, &id, options).await;
            }
            _ => {}
        }
        let name = arguments.required_text("name")?;
        id.push(name.into());
        let table = match method {
            "createTable" => self.create_table(io, &id, &batch(arguments, bytes)?, options).await,
            "createTableWithWriter" => self.create_table_with_writer(io, &id, options).await,
            "openTable" => self.open_table(io, &id, options).await,
            "cloneTable" => self.clone_table(io, name, arguments.required_text("sourceUri")?, options).await,
            "renameTable" => {
                return self
                    .rename_table(io, name, arguments.required_text("newName")?, options)
                    .await
                    .map(done);
            }
            "dropTable" => {
                let force = Fields::new(options, "force")?.flag("force")? == Some(true);
                return self.drop_table(io, &id, force).await.map(done);
            }
            _ => Err(unknown(method)),
        };
        table.map(|table| table.to_json())
    }

    pub(super) async fn call_on_table(
        &self,
        io: &Io,
        method: &str,
        table: &mut Table,
        argument: &Value,
        rows: &[u8],
    ) -> Result<Answer> {
        let tag = || Fields::any(argument).required_text("tag");
        let version = || {
            Fields::any(argument)
                .count("version")?
                .ok_or_else(|| error!(InvalidInput, "a tag needs a version"))
        };
        let value = match method {
            "refresh" => self.refresh(io, table).await.map(Value::from),
            "checkout" => self.checkout(io, table, argument).await.map(Value::from),
            "add" => self.add(io, table, rows, argument).await.map(Value::from),
            "countRows" => {
                self.count_rows(io, table, Fields::any(argument).text("filter")?).await.map(Value::from)
            }
            "listVersions" => {
                let limit = Fields::new(argument, "limit")?.count("limit")?;
                let limit = limit.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX);
                self.last_versions(io, table, limit).await.map(Value::from)
            }
            "listTags" => self.list_tags(io, table).await.map(|tags| json::to_value(&tags)),
            "getTag" => self.tag(io, table, tag()?).await.map(|tag| tag.version.into()),
            "createTag" => self.create_tag(io, table, tag()?, version()?).await.map(Value::from),
            "updateTag" => self.update_tag(io, table, tag()?, version()?).await.map(Value::from),
            "deleteTag" => self.delete_tag(io, table, tag()?).await.map(Value::from),
            "restore" => self.restore(io, table).await.map(Value::from),
            "cleanup" => {
                let options = Fields::new(argument, "olderThan dryRun")?;
                let older_than = match options.get("olderThan") {
                    Value::Null => io.now() - DEFAULT_AGE_MS,
                    Value::String(age) => io.now().saturating_sub(crate::audit::orphans::parse_age(age)?),
                    time => time.as_i64().ok_or_else(|| error!(InvalidInput, "olderThan must be a time"))?,
                };
                let dry_run = options.flag("dryRun")? == Some(true);
                self.cleanup(io, table, older_than, dry_run).await.map(|cleaned| json::to_value(&cleaned))
            }
            "queryTable" => return self.query_table(io, table, argument).await.map(Answer::Bytes),
            _ => Err(unknown(method)),
        }?;
        Ok(Answer::Json(value))
    }
}

fn batch(arguments: Fields, bytes: &[u8]) -> Result<Batch> {
    let Some(length) = arguments.count("schemaBytes")? else { return Batch::decode(bytes, None) };
    let (schema, rows) = bytes.split_at_checked(length as usize).unwrap_or((bytes, &[]));
    Batch::decode(rows, Some(&Schema::decode(schema)?))
}
