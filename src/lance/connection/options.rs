//! The options of a connection's and a table's methods, under LanceDB's names.

use crate::base::io::Properties;
use crate::lance::namespace::request::ExpectedTable;
use crate::lance::routing::{StorageOptions, options};
use serde::Deserialize;

// A mode's name in Rust is its spelling in the spec, which LanceDB sends too.

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum CreateMode {
    Create,
    ExistOk,
    Overwrite,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum AddMode {
    Append,
    Overwrite,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) enum DropMode {
    Fail,
    Skip,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) enum DropBehavior {
    Restrict,
    Cascade,
}

options! {
    #[cfg_attr(test, ts(rename = "NewTableOptions"))]
    pub struct CreateTableOptions {
        pub mode: Option<CreateMode>,
        /// The same as the mode `exist_ok`.
        pub exist_ok: Option<bool>,
        pub storage_options: Option<StorageOptions>,
        /// `2.0`, `2.1`, `2.2` or `stable`.
        pub data_storage_version: Option<String>,
        pub enable_v2_manifest_paths: Option<bool>,
    }

    pub struct OpenTableOptions {
        pub version: Option<u64>,
        pub storage_options: Option<StorageOptions>,
        /// Only `main`.
        pub branch: Option<String>,
        /// Accepted for ported code; lakepath reads no index.
        #[allow(dead_code)]
        pub index_cache_size: Option<f64>,
    }

    pub struct CloneTableOptions {
        pub target_namespace_path: Option<Vec<String>>,
        pub source_version: Option<u64>,
        pub source_tag: Option<String>,
        pub is_shallow: Option<bool>,
    }

    pub(crate) struct RenameTableOptions {
        pub namespace_path: Option<Vec<String>>,
        /// If absent or empty, the table stays in its namespace.
        pub new_namespace_path: Option<Vec<String>>,
        /// Refuses, in the commit, if the name has passed to another table.
        pub expected: Option<ExpectedTable>,
    }

    pub(crate) struct DropTableOptions {
        /// Drops a table even though a shallow clone depends on it.
        pub force: Option<bool>,
        /// Refuses, in the commit, if the name has passed to another table.
        pub expected: Option<ExpectedTable>,
    }

    pub(crate) struct TableNamesOptions {
        pub start_after: Option<String>,
        pub limit: Option<u64>,
    }

    pub(crate) struct PageOptions {
        pub page_token: Option<String>,
        pub limit: Option<u64>,
    }

    pub(crate) struct CreateNamespaceOptions {
        pub mode: Option<CreateMode>,
        pub properties: Option<Properties>,
    }

    pub(crate) struct DropNamespaceOptions {
        pub mode: Option<DropMode>,
        pub behavior: Option<DropBehavior>,
    }

    pub struct AddOptions {
        pub mode: Option<AddMode>,
    }

    pub struct ListVersionsOptions {
        /// Only that many of the newest are read.
        pub limit: Option<u64>,
    }
}

/// A `limit` option as a count.
pub(super) fn at_most(limit: Option<u64>) -> usize {
    limit.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX)
}
