//! Merging small fragments and rewriting those with deleted rows, then cleaning up.

mod report;

pub use report::*;

use super::{Connection, Table};
use crate::base::io::Io;
use crate::{Result, error};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "OptimizeCall"))]
pub struct OptimizeOptions {
    /// In milliseconds since 1970.
    pub older_than_time: Option<i64>,
    /// Such as `7d`, which is the default.
    pub older_than_age: Option<String>,
    /// Whether files that no version names go too, if they are as old.
    pub delete_unverified: bool,
    /// Whether to clean up where clones cannot be looked for.
    pub force: bool,
}

impl Connection {
    pub async fn optimize(&self, _: &Io, _: &mut Table, _: OptimizeOptions) -> Result<Optimized> {
        Err(error!(Unsupported, "optimize is not built yet"))
    }
}
