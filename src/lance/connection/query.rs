//! Reading a table's rows.

use super::history::History;
use super::{Connection, Table};
use crate::base::io::Io;
use crate::lance::format::{Array, Manifest, Query, Reader, Schema};
use crate::{Result, error};
use serde::{Deserialize, Serialize};

/// Where a query goes on. It is plain data, so the core keeps nothing between batches.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Cursor {
    version: u64,
}

/// One batch of a query's rows.
pub(crate) struct Found {
    pub schema: Schema,
    pub rows: Array,
    pub next: Option<Cursor>,
}

impl Connection {
    pub(super) async fn reader(
        &self,
        _io: &Io,
        _history: &History<'_>,
        _manifest: &Manifest,
    ) -> Result<Reader> {
        Ok(Reader)
    }

    pub(crate) async fn query(
        &self,
        _io: &Io,
        _table: &mut Table,
        _query: &Query,
        _cursor: Option<Cursor>,
    ) -> Result<Found> {
        Err(error!(Unsupported, "reading rows"))
    }
}
