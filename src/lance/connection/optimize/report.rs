//! What an optimize did, and what it could not do.

use serde::Serialize;

/// LanceDB's `OptimizeStats`, and what was left.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Optimized {
    pub compaction: CompactionStats,
    pub prune: RemovalStats,
    /// The fragments that would have been rewritten, by what prevented it.
    pub left: Vec<LeftFragments>,
    /// What may still hold deleted rows. If this is empty, no file of the table does.
    pub retained: Vec<Retained>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CompactionStats {
    pub fragments_removed: usize,
    pub fragments_added: usize,
    /// Data and deletion files that the latest version no longer reads.
    pub files_removed: usize,
    pub files_added: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RemovalStats {
    pub bytes_removed: u64,
    pub old_versions_removed: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LeftFragments {
    pub reason: LeftReason,
    pub fragments: usize,
    /// How many deleted rows their files still hold.
    pub deleted_rows: u64,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "LeftFragmentsReason"))]
pub enum LeftReason {
    Index,
    Unsupported,
    Busy,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Retained {
    pub reason: RetainedReason,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum RetainedReason {
    Fragments,
    Index,
    Versions,
    Tags,
    Files,
    Source,
}
