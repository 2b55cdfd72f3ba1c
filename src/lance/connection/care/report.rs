//! What a run over many tables did.

use crate::base::error::Kind;
use crate::lance::connection::Cleaned;
use crate::lance::connection::optimize::LeftFragments;
use crate::{Code, Error};
use serde::Serialize;

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub(crate) struct CareReport {
    /// Every table that this run came to, in order.
    pub tables: Vec<TableCare>,
    /// How many storage calls it made.
    pub calls: u64,
    /// Where the next run goes on. There is none after the last table.
    pub cursor: Option<String>,
}

#[serde_with::skip_serializing_none]
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub(crate) struct TableCare {
    pub id: Vec<String>,
    pub fragments_removed: usize,
    pub fragments_added: usize,
    pub old_versions_removed: usize,
    /// Beside the versions' own.
    pub files_removed: usize,
    pub bytes_removed: u64,
    /// The fragments that would have been rewritten, by what prevented it.
    pub left: Vec<LeftFragments>,
    /// Why the work on this table was refused, or is unfinished.
    pub error: Option<CareError>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct CareError {
    pub code: Code,
    pub kind: Kind,
    pub message: String,
}

impl TableCare {
    pub(super) fn record(&mut self, cleaned: Cleaned) {
        self.old_versions_removed = cleaned.old_versions_removed;
        self.files_removed = cleaned.files_removed;
        self.bytes_removed = cleaned.bytes_removed;
    }

    pub(super) fn fail(&mut self, error: &Error) {
        let code = error.code();
        self.error = Some(CareError { code, kind: code.kind(), message: error.message().to_owned() });
    }
}
