//! What one request may ask for.

use crate::lance::routing::Fields;
use crate::{Result, error};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub body_bytes: usize,
    /// Names in an id, the table's included.
    pub depth: usize,
    /// Entries in one page of a listing, or `usize::MAX`.
    pub page_size: usize,
    /// Profiles or scenarios in one call of the layout API. A report is many times its profile's size.
    pub profiles: usize,
    /// The request that leads a shared commit makes the storage requests of all its writes.
    pub writes_per_commit: usize,
}

impl Limits {
    /// For all the answers of a simulation: sixteen times the body, and at least 16 MiB.
    pub(super) fn answers_mib(self) -> usize {
        (self.body_bytes >> 16).clamp(16, 1024)
    }

    pub(super) fn new(options: Fields) -> Result<Self> {
        Ok(Self {
            body_bytes: limit(options, "bodyBytes", 1 << 20)?,
            depth: limit(options, "depth", 32)?,
            // Trino's client ignores `page_token`, and would take the first page for the whole.
            page_size: limit(options, "pageSize", usize::MAX)?,
            profiles: limit(options, "profiles", 200)?,
            writes_per_commit: limit(options, "writesPerCommit", 32)?,
        })
    }
}

/// For the body of a create or an insert, which is in memory several times over.
pub(super) fn row_bytes(options: Fields) -> Result<usize> {
    limit(options, "rowBytes", 16 << 20)
}

fn limit(options: Fields, name: &str, default: usize) -> Result<usize> {
    let given =
        Fields::new(options.get("limits"), "bodyBytes rowBytes depth pageSize profiles writesPerCommit")?;
    match given.count(name)? {
        None => Ok(default),
        Some(count @ 1..=100_000_000) => Ok(count as usize),
        Some(_) => Err(error!(InvalidInput, "{name} must be from 1 to 100,000,000")),
    }
}
