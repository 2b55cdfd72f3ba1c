//! Merging small fragments and rewriting those with deleted rows, then cleaning up.

mod compact;
mod copy;
mod plan;
mod remains;
mod report;

pub use report::Optimized;
pub(crate) use report::{CompactionStats, LeftFragments, LeftReason, RemovalStats, Retained, RetainedReason};

use super::cleanup::{Rules, cutoff};
use super::history::History;
use super::{Connection, Table};
use crate::base::io::Io;
use crate::base::time::parse_age;
use crate::{Code, Error, Result, error};
use compact::Compaction;
use serde::Deserialize;

/// A time that is no older than this stands for "now". An age does only if it is zero.
const MOMENT_MS: i64 = 5000;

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

/// Sets apart the error of a table that lakepath cannot handle, which is reported instead of thrown.
fn unless_unsupported<T>(result: Result<T>) -> Result<Result<T, Error>> {
    match result {
        Err(error) if !matches!(error.code(), Code::Unsupported | Code::Schema) => Err(error),
        outcome => Ok(outcome),
    }
}

impl Connection {
    pub async fn optimize(&self, io: &Io, table: &mut Table, options: OptimizeOptions) -> Result<Optimized> {
        if self.remote().is_some() {
            return Err(error!(NotSupported, "a remote database optimizes its tables itself"));
        }
        let older_than = cutoff(io, options.older_than_time, options.older_than_age.as_deref())?;
        let is_now = match options.older_than_time {
            Some(time) => time >= io.now() - MOMENT_MS,
            None => options.older_than_age.as_deref().is_some_and(|age| matches!(parse_age(age), Ok(0))),
        };
        let mut compaction = Compaction::burying_filter(is_now);
        let refusal = unless_unsupported(self.revise(io, table, &mut compaction).await)?.err();
        let is_committed = refusal.is_none() && compaction.replaced_at.is_some();
        // The version that was just replaced is younger than any cutoff, but "now" is meant to include it.
        let takes_replaced = is_committed && is_now && compaction.replaced_at <= Some(older_than);
        let rules = Rules {
            older_than,
            below_version: if takes_replaced { table.version } else { 0 },
            unverified: options.delete_unverified,
            dry_run: false,
            force: options.force,
        };
        let cleaned =
            unless_unsupported(self.clean(io, table, rules).await).map_err(|error| match is_committed {
                true => error.within("the table was compacted, but not cleaned up"),
                false => error,
            })?;
        let history = History::open(self, io, &mut table.place).await?;
        let latest = history.require(None).await?.manifest;
        let retained = history.retained(&latest, cleaned.as_ref().err()).await?;
        let cleaned = cleaned.unwrap_or_default();
        Ok(Optimized {
            compaction: if is_committed { compaction.stats() } else { CompactionStats::default() },
            prune: RemovalStats {
                bytes_removed: cleaned.bytes_removed,
                old_versions_removed: cleaned.old_versions_removed,
            },
            left: remains::left(&latest, refusal.as_ref(), &compaction.busy)?,
            retained,
        })
    }
}
