//! Changing the catalog: plan on the latest version, commit the next, then finish on storage.

mod commit;
mod draft;
mod migrate;
mod namespaces;
mod plan;
mod removal;
mod tables;

use super::DirectoryNamespace;
use super::json::{Fields, object};
use crate::io::Io;
use crate::namespace::Action;
use crate::{Result, error};
use plan::Change;
use serde_json::Value;

const MAX_BATCH: usize = 10_000;

fn changes<'a>(io: &Io, operations: &[(Action, &'a Value)]) -> Result<Vec<Change<'a>>> {
    if operations.len() > MAX_BATCH {
        return Err(error!(InvalidInput, "a batch has at most {MAX_BATCH} operations"));
    }
    if let Some(index) = operations.iter().position(|(action, _)| !action.is_batchable()) {
        return Err(error!(InvalidInput, "operation {} cannot be part of a batch", index + 1));
    }
    Ok(operations.iter().map(|(action, request)| Change::new(io, *action, request)).collect())
}

impl DirectoryNamespace {
    /// Applies the operations in order and in one commit. Each succeeds or is refused alone.
    pub async fn commit_each(&self, io: &Io, operations: &[(Action, &Value)]) -> Result<Vec<Result<Value>>> {
        self.commit(io, &changes(io, operations)?, false).await
    }

    /// Drops `NAME.lance` as LanceDB's listing route does, but takes the table's row with it.
    pub async fn drop_listed(&self, io: &Io, name: &str, force: bool) -> Result<()> {
        let request = object([("id", Value::Array(vec![name.into()])), ("force", force.into())]);
        let change = Change { by_folder: true, ..Change::new(io, Action::DropTable, &request) };
        self.commit(io, &[change], false).await?.remove(0).map(drop)
    }

    pub(super) async fn commit_one(&self, io: &Io, action: Action, request: &Value) -> Result<Value> {
        self.commit(io, &[Change::new(io, action, request)], false).await?.remove(0)
    }

    pub(super) async fn batch(&self, io: &Io, request: Fields<'_>) -> Result<Value> {
        let mut operations = Vec::new();
        for operation in request.list("operations")?.iter().map(Fields) {
            let name = operation.required_text("action")?;
            let action = Action::named(name).ok_or_else(|| {
                error!(InvalidInput, "there is no action \"{name}\"; name one such as \"declareTable\"")
            })?;
            operations.push((action, operation.get("request").unwrap_or(&Value::Null)));
        }
        let results = self.commit(io, &changes(io, &operations)?, request.flag("atomic", true)?).await?;
        let results = results.into_iter().map(|result| match result {
            Ok(response) => object([("response", response)]),
            Err(error) => {
                let code = serde_json::to_value(error.code()).unwrap_or_default();
                object([("error", object([("code", code), ("message", error.message().into())]))])
            }
        });
        Ok(object([("results", Value::Array(results.collect()))]))
    }
}
