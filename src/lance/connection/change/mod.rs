//! Deleting and upserting rows.

mod findings;
mod partial;
mod remote;
mod reviser;

use super::{Connection, Table};
use crate::base::io::Io;
use crate::lance::format::{Merge, Where};
use crate::{Result, error};
use reviser::Change;
use serde::Serialize;

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "DeleteResult"))]
pub(crate) struct Deleted {
    pub version: u64,
    pub num_deleted_rows: u64,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "MergeResult"))]
pub struct Merged {
    pub version: u64,
    pub num_inserted_rows: u64,
    pub num_updated_rows: u64,
    pub num_deleted_rows: u64,
    /// More than one if other writers came first.
    pub num_attempts: u64,
    /// The rows that were written: inserted or updated.
    pub num_rows: u64,
}

impl Connection {
    pub(crate) async fn delete(&self, io: &Io, table: &mut Table, filter: &Where) -> Result<Deleted> {
        let merge =
            Merge { delete_missing: true, delete_missing_where: Some(filter.clone()), ..Merge::default() };
        let Merged { version, num_deleted_rows, .. } = self.change(io, table, &merge, None).await?;
        Ok(Deleted { version, num_deleted_rows })
    }

    /// `rows` is as for [`Self::add`].
    pub async fn merge_insert(
        &self,
        io: &Io,
        table: &mut Table,
        rows: &[u8],
        merge: Merge,
    ) -> Result<Merged> {
        self.change(io, table, &merge, Some(rows)).await
    }

    async fn change(&self, io: &Io, table: &mut Table, merge: &Merge, rows: Option<&[u8]>) -> Result<Merged> {
        self.check_writable()?;
        table.check_unpinned()?;
        if merge.delete_missing_where.as_ref().is_some_and(|filter| filter.text.trim().is_empty()) {
            return Err(error!(InvalidInput, "the filter is empty; to delete every row, give \"true\""));
        }
        if let Some(remote) = self.remote() {
            return remote.merge(io, table, merge, rows).await;
        }
        let mut change = Change::new(merge, rows);
        self.revise(io, table, &mut change).await?;
        Ok(Merged { version: table.version, ..change.counts })
    }
}
