//! Changing the catalog: plan on the latest version, commit the next, then finish on storage.

mod commit;
mod deregistered;
mod draft;
mod expected;
mod finish;
mod folders;
mod migrate;
mod namespaces;
mod plan;
mod removal;
mod spelling;
mod tables;

use super::DirectoryNamespace;
use crate::base::io::Io;
use crate::lance::namespace::id::Id;
use crate::lance::namespace::reply::{BatchResult, BatchResults, Reply};
use crate::lance::namespace::request::{Batch, DropTable, RegisterTable, Request};
use crate::lance::namespace::{Action, json};
use crate::{Result, error};
use plan::{Change, Intent};
use serde_json::Value;

fn changes(io: &Io, operations: &[(Action, &Value)]) -> Result<Vec<Change>> {
    Batch::check_size(operations.len())?;
    if let Some(index) = operations.iter().position(|(action, _)| !action.is_batchable()) {
        return Err(error!(InvalidInput, "operation {} cannot be part of a batch", index + 1));
    }
    let intent =
        |action, request| Request::read(action, request).map_or_else(Intent::Refused, Intent::Request);
    Ok(operations.iter().map(|(action, request)| Change::new(io, intent(*action, request))).collect())
}

impl DirectoryNamespace {
    /// Applies the operations in order and in one commit. Each succeeds or is refused alone.
    pub async fn commit_each(&self, io: &Io, operations: &[(Action, &Value)]) -> Result<Vec<Result<Value>>> {
        let results = self.commit(io, &changes(io, operations)?, false).await?;
        Ok(results.into_iter().map(|result| Ok(json::to_value(&result?))).collect())
    }

    /// Drops `NAME.lance` as LanceDB's listing route does, but takes the table's row with it.
    pub async fn drop_listed(&self, io: &Io, name: &str, force: bool) -> Result<()> {
        let change = Change::new(io, Intent::DropFolder { id: Id::ROOT.child(name), force });
        self.commit(io, &[change], false).await?.remove(0).map(drop)
    }

    /// `by_folder` is as for [`Self::drop_listed`].
    pub(crate) async fn drop_tables(
        &self,
        io: &Io,
        namespace: Id,
        names: Vec<String>,
        by_folder: bool,
    ) -> Result<()> {
        let change = Change::new(io, Intent::DropTables { namespace, names, by_folder });
        self.commit(io, &[change], false).await?.remove(0).map(drop)
    }

    /// Deletes a table's folder that `doctor` finds without a row. It gets one and loses it in a single commit, so
    /// that all the guards of registering and dropping apply.
    pub(crate) async fn remove_leftover(&self, io: &Io, folder: &str) -> Result<Reply> {
        let folder = super::path::confine(folder)?;
        self.check_leftover(io, &folder).await?;
        let id = Id::ROOT.child(&format!("leftover-{}", io.uuid().simple()));
        let register = RegisterTable { id: id.clone(), location: Some(folder), ..Default::default() };
        let drop = DropTable { id, ..Default::default() };
        let requests = [Request::RegisterTable(register), Request::DropTable(drop)];
        self.commit(io, &requests.map(|request| Change::new(io, Intent::Request(request))), true)
            .await?
            .remove(1)
    }

    /// Applies all of the requests in one commit, or none.
    pub(crate) async fn commit_all(&self, io: &Io, requests: Vec<Request>) -> Result<Vec<Reply>> {
        let changes: Vec<_> =
            requests.into_iter().map(|request| Change::new(io, Intent::Request(request))).collect();
        self.commit(io, &changes, true).await?.into_iter().collect()
    }

    pub(super) async fn commit_one(&self, io: &Io, request: &Request) -> Result<Reply> {
        self.commit(io, &[Change::new(io, Intent::Request(request.clone()))], false).await?.remove(0)
    }

    pub(super) async fn batch(&self, io: &Io, request: &Batch) -> Result<BatchResults> {
        let results =
            self.commit(io, &changes(io, &request.operations()?)?, request.atomic != Some(false)).await?;
        let results = results.into_iter().map(|result| match result {
            Ok(reply) => BatchResult::Response(Box::new(reply)),
            Err(error) => BatchResult::Error { code: error.code(), message: error.message().to_owned() },
        });
        Ok(BatchResults { results: results.collect() })
    }
}
