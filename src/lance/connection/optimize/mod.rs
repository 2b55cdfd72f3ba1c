//! Merging small fragments and rewriting those with deleted rows, then cleaning up.

mod compact;
mod copy;
mod plan;
mod remains;
mod report;

pub(super) use remains::left;
pub use report::Optimized;
pub(crate) use report::{CompactionStats, LeftFragments, LeftReason, RemovalStats, Retained, RetainedReason};

use super::cleanup::{Rules, cutoff};
use super::history::History;
use super::{Connection, Table};
use crate::base::io::Io;
use crate::base::time::parse_age;
use crate::lance::format::{Coverage, Fragment, Manifest};
use crate::{Code, Error, Result, error};
use compact::Compaction;
use roaring::RoaringBitmap;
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

/// The time by which a version must have been replaced, if it is to go.
#[derive(Clone, Copy)]
pub(super) struct Cutoff {
    pub time: i64,
    /// Whether only the latest version is meant to stay.
    pub is_now: bool,
}

impl Cutoff {
    pub(super) fn new(io: &Io, time: Option<i64>, age: Option<&str>) -> Result<Self> {
        let is_now = match time {
            Some(time) => time >= io.now() - MOMENT_MS,
            None => age.is_some_and(|age| matches!(parse_age(age), Ok(0))),
        };
        Ok(Self { time: cutoff(io, time, age)?, is_now })
    }
}

pub(super) struct Compacted {
    pub stats: CompactionStats,
    /// For the cleanup that follows.
    pub below_version: u64,
    is_committed: bool,
    /// Why nothing could be rewritten.
    refusal: Option<Error>,
    busy: RoaringBitmap,
}

impl Compacted {
    /// Whether it left only what an index covers.
    pub(super) fn is_complete(&self) -> bool {
        self.refusal.is_none() && self.busy.is_empty()
    }

    pub(super) fn left(&self, latest: &Manifest) -> Result<Vec<LeftFragments>> {
        left(latest, self.refusal.as_ref(), &self.busy)
    }
}

/// The fragments that a compaction of this version would copy.
pub(super) fn worth_rewriting(version: &Manifest) -> Result<Vec<&Fragment>> {
    let coverage = Coverage::of(version)?;
    let uncovered: Vec<_> = version.fragments.iter().filter(|fragment| !coverage.covers(fragment)).collect();
    Ok(plan::runs(&uncovered, &version.schema, &|_| true).concat())
}

impl Connection {
    pub(super) async fn compact(&self, io: &Io, table: &mut Table, cutoff: Cutoff) -> Result<Compacted> {
        let mut compaction = Compaction::burying_filter(cutoff.is_now);
        let refusal = unless_unsupported(self.revise(io, table, &mut compaction).await)?.err();
        let is_committed = refusal.is_none() && compaction.replaced_at.is_some();
        // The version that was just replaced is younger than any cutoff, but "now" is meant to include it.
        let takes_replaced = is_committed && cutoff.is_now && compaction.replaced_at <= Some(cutoff.time);
        Ok(Compacted {
            stats: if is_committed { compaction.stats() } else { CompactionStats::default() },
            below_version: if takes_replaced { table.version } else { 0 },
            is_committed,
            refusal,
            busy: compaction.busy,
        })
    }

    pub async fn optimize(&self, io: &Io, table: &mut Table, options: OptimizeOptions) -> Result<Optimized> {
        if self.remote().is_some() {
            return Err(error!(NotSupported, "a remote database optimizes its tables itself"));
        }
        let cutoff = Cutoff::new(io, options.older_than_time, options.older_than_age.as_deref())?;
        let compacted = self.compact(io, table, cutoff).await?;
        let Compacted { is_committed, below_version, .. } = compacted;
        let unverified = options.delete_unverified;
        let rules = Rules { older_than: cutoff.time, below_version, unverified, dry_run: false };
        let cleaned =
            unless_unsupported(self.clean(io, table, rules, options.force).await).map_err(|error| {
                match is_committed {
                    true => error.within("the table was compacted, but not cleaned up"),
                    false => error,
                }
            })?;
        let history = History::open(self, io, &mut table.place).await?;
        let latest = history.require(None).await?.manifest;
        let retained = history.retained(&latest, cleaned.as_ref().err()).await?;
        let cleaned = cleaned.unwrap_or_default();
        Ok(Optimized {
            compaction: compacted.stats.clone(),
            prune: RemovalStats {
                bytes_removed: cleaned.bytes_removed,
                old_versions_removed: cleaned.old_versions_removed,
            },
            left: compacted.left(&latest)?,
            retained,
        })
    }
}
