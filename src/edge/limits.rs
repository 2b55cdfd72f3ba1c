//! What one request may ask for.

use crate::lance::routing::options;
use crate::{Result, error};

options! {
    #[cfg_attr(test, ts(rename = "HandlerLimits"))]
    pub(crate) struct LimitOptions {
        /// Default 1 MiB.
        body_bytes: Option<u64>,
        /// For the rows of a create, an insert or a merge. Default 16 MiB.
        row_bytes: Option<u64>,
        /// For those rows as columns, rounded up to whole MiB. Default 40 MiB, or 2.5 times a larger `rowBytes`.
        decoded_bytes: Option<u64>,
        /// For the large bodies of all requests together. Default 16 MiB.
        bytes_in_flight: Option<u64>,
        /// For the rows that answer a query. Default 16 MiB.
        reply_bytes: Option<u64>,
        /// Names in an id. Default 32.
        depth: Option<u64>,
        /// Entries in a page of a listing. By default a listing is whole.
        page_size: Option<u64>,
        /// Profiles or scenarios in one call of the layout API. Default 200.
        profiles: Option<u64>,
        /// Default 32.
        writes_per_commit: Option<u64>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub body_bytes: usize,
    /// For the body of a create, an insert or a merge, which is in memory several times over.
    pub row_bytes: usize,
    /// For that body as columns. Absent values, compression and dictionaries make them larger than it.
    pub decoded_mib: u64,
    /// For the bodies that are being read or worked on. A request waits for room, and a larger one goes alone.
    pub bytes_in_flight: usize,
    /// For the answer to a query, which is in memory several times over too.
    pub reply_bytes: usize,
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

    pub(super) fn new(given: &LimitOptions) -> Result<Self> {
        let row_bytes = limit(given.row_bytes, "rowBytes", 16 << 20)?;
        let decoded_bytes = limit(given.decoded_bytes, "decodedBytes", row_bytes.max(16 << 20) / 2 * 5)?;
        Ok(Self {
            body_bytes: limit(given.body_bytes, "bodyBytes", 1 << 20)?,
            row_bytes,
            decoded_mib: decoded_bytes.div_ceil(1 << 20) as u64,
            bytes_in_flight: limit(given.bytes_in_flight, "bytesInFlight", 16 << 20)?,
            reply_bytes: limit(given.reply_bytes, "replyBytes", 16 << 20)?,
            depth: limit(given.depth, "depth", 32)?,
            // Trino's client ignores `page_token`, and would take the first page for the whole.
            page_size: limit(given.page_size, "pageSize", usize::MAX)?,
            profiles: limit(given.profiles, "profiles", 200)?,
            writes_per_commit: limit(given.writes_per_commit, "writesPerCommit", 32)?,
        })
    }
}

fn limit(given: Option<u64>, name: &str, default: usize) -> Result<usize> {
    match given {
        None => Ok(default),
        Some(count @ 1..=100_000_000) => Ok(count as usize),
        Some(_) => Err(error!(InvalidInput, "{name} must be from 1 to 100,000,000")),
    }
}
