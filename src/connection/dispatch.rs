//! A connection's methods by name, with JSON in and out, for callers in another language.

use super::catalog::spec_request;
use super::{Connection, Table, object};
use crate::io::Io;
use crate::lance_format::{Batch, Schema};
use crate::namespace::Action;
use crate::routing::Fields;
use crate::{Result, error};
use serde::Deserialize;
use serde_json::{Value, json};

pub enum Answer {
    Json(Value),
    Bytes(Vec<u8>),
}

fn unknown(method: &str) -> crate::Error {
    error!(Unsupported, "there is no method {method}")
}

/// An open table's next state, beside what the method itself gives.
fn with_table(table: &Table, value: Value) -> Value {
    object(vec![("table", json!(table)), ("value", value)])
}

impl Connection {
    /// `method` is the name of a connection's method, or `client.NAME` or `table.NAME` for those of its
    /// namespace client and tables. `bytes` holds rows, after `schemaBytes` bytes of schema if that is given.
    pub async fn call(&self, io: &Io, method: &str, arguments: Value, bytes: &[u8]) -> Result<Answer> {
        match method.split_once('.') {
            Some(("client", "queryTable")) => {
                self.ask_query(io, &spec_request(arguments)?).await.map(Answer::Bytes)
            }
            Some(("client", name)) => {
                let action = Action::named(name).ok_or_else(|| unknown(name))?;
                self.ask(io, action, &spec_request(arguments)?).await.map(Answer::Json)
            }
            // Boxed, so that the state of these larger calls is not allocated for each of the small ones.
            Some(("table", name)) => Box::pin(self.call_on_table(io, name, &arguments, bytes)).await,
            _ => Box::pin(self.call_on_connection(io, method, Fields::any(&arguments), bytes))
                .await
                .map(Answer::Json),
        }
    }

    async fn call_on_connection(
        &self,
        io: &Io,
        method: &str,
        arguments: Fields<'_>,
        bytes: &[u8],
    ) -> Result<Value> {
        let (path, options) = (arguments.texts("namespacePath")?, arguments.get("options"));
        let name = || arguments.required_text("name");
        let id = || name().map(|name| [path.as_slice(), &[name.into()]].concat());
        let done = |()| Value::Null;
        let table = match method {
            "createTable" => self.create_table_from(io, id()?, batch(arguments, bytes)?, options).await,
            "createTableWithWriter" => self.create_table_with_writer(io, id()?, options).await,
            "openTable" => self.open_table(io, id()?, options).await,
            "cloneTable" => {
                self.clone_table(io, name()?, arguments.required_text("sourceUri")?, options).await
            }
            "tableNames" => return self.table_names(io, &path, options).await.map(Value::from),
            "renameTable" => {
                return self
                    .rename_table(io, name()?, arguments.required_text("newName")?, options)
                    .await
                    .map(done);
            }
            "dropTable" => {
                let force = Fields::new(options, "force")?.flag("force")? == Some(true);
                return self.drop_table(io, &id()?, force).await.map(done);
            }
            "dropAllTables" => return self.drop_all_tables(io, &path).await.map(done),
            _ => {
                return match Action::named(method).ok_or_else(|| unknown(method))? {
                    action @ (Action::ListTables | Action::ListNamespaces) => {
                        self.list(io, action, &path, options).await
                    }
                    action => self.namespace_call(io, action, &path, options).await,
                };
            }
        };
        Ok(json!(table?))
    }

    async fn call_on_table(&self, io: &Io, method: &str, arguments: &Value, rows: &[u8]) -> Result<Answer> {
        let table =
            Table::deserialize(&arguments["table"]).map_err(|_| error!(InvalidInput, "not an open table"))?;
        let argument = &arguments["argument"];
        let (table, value) = match method {
            "refresh" => (self.refresh(io, table).await?, Value::Null),
            "checkout" => (self.checkout(io, table, argument).await?, Value::Null),
            "add" => {
                let table = self.add(io, table, rows, argument).await?;
                let version = table.written.unwrap_or(table.version);
                (table, version.into())
            }
            "countRows" => {
                let filter = Fields::any(argument).text("filter")?;
                self.count_rows(io, table, filter).await.map(|(table, rows)| (table, rows.into()))?
            }
            "listVersions" => {
                self.list_versions(io, &table).await.map(|versions| (table, versions.into()))?
            }
            "queryTable" => return self.query_table(io, &table, argument.clone()).await.map(Answer::Bytes),
            _ => return Err(unknown(method)),
        };
        Ok(Answer::Json(with_table(&table, value)))
    }
}

fn batch(arguments: Fields, bytes: &[u8]) -> Result<Batch> {
    let Some(length) = arguments.count("schemaBytes")? else { return Batch::decode(bytes, None) };
    let (schema, rows) = bytes.split_at_checked(length as usize).unwrap_or((bytes, &[]));
    Batch::decode(rows, Some(&Schema::decode(schema)?))
}
