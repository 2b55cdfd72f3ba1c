//! Listed metadata files that no table names.

use crate::audit::tree::Id;
use std::collections::BTreeMap;

pub struct Lead {
    pub path: String,
    pub size: u64,
    /// Whether its number shows it to be later, then its time, then that number. Numbers alone do not tell:
    /// Nessie's are all 0, and a table that is made anew starts again.
    pub rank: (bool, Option<i64>, Option<u64>),
    /// The tabular's folder that it lies in.
    pub node: Option<Id>,
}

/// By folder. That of a Lance table has no files.
#[derive(Default)]
pub struct Leads(pub BTreeMap<String, Vec<Lead>>);
