//! Deleting and upserting rows.

use super::{Connection, Table};
use crate::base::io::Io;
use crate::lance::format::Where;
use crate::{Result, error};
use serde::{Deserialize, Serialize};

/// What a `mergeInsert` does with the source's rows and the table's.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Merge {
    /// The columns whose values make a row's key.
    pub on: Vec<String>,
    pub update_matched: bool,
    pub insert_unmatched: bool,
    /// Whether the table's rows go if the source lacks their key.
    pub delete_missing: bool,
    /// Narrows `delete_missing` to the rows that match.
    #[cfg_attr(test, ts(optional))]
    pub delete_missing_where: Option<Where>,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "DeleteResult"))]
pub struct Deleted {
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
    pub async fn delete(&self, _: &Io, _: &mut Table, _: &Where) -> Result<Deleted> {
        Err(error!(Unsupported, "lakepath cannot delete rows"))
    }

    /// `rows` is as for [`Self::add`].
    pub async fn merge_insert(&self, _: &Io, _: &mut Table, _rows: &[u8], _: Merge) -> Result<Merged> {
        Err(error!(Unsupported, "lakepath cannot merge rows"))
    }
}
