//! A query's rows in stored order, one batch at a time.

use super::columns::Selection;
use super::files::count;
use super::fragment::{BLOCK_BYTES, MAX_BLOCK_ROWS};
use super::query::Query;
use super::reader::Reader;
use super::walk::{Chosen, Walk, append_all, read_each, split_front};
use crate::Result;
use crate::base::io::Io;
use crate::lance::format::{Array, Fragment, Schema};
use serde::{Deserialize, Serialize};

/// How many rows a filter first looks at. Few, since a limit may be reached among them.
const FIRST_SPAN: u64 = 1 << 15;

/// How far a scan has come.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Progress {
    fragment: usize,
    row: u64,
    /// How many rows earlier batches had.
    given: u64,
    /// How many rows to look at next. Those that do not fit the batch are filtered again for the one after it.
    span: u64,
}

/// The number of rows in these parts.
fn total(chosen: &[Chosen]) -> u64 {
    chosen.iter().map(|part| count(&part.rows)).sum()
}

/// Where a query starts, and what is then left of its offset. Without a filter, whole fragments are passed unread.
fn start(query: &Query, fragments: &[Fragment]) -> (Progress, u64) {
    let mut offset = query.offset.unwrap_or(0);
    let mut progress = Progress { fragment: 0, row: 0, given: 0, span: FIRST_SPAN };
    if query.filters.is_empty() {
        // Old manifests leave the count of deleted rows at zero.
        let is_counted = |fragment: &&Fragment| fragment.deletion.as_ref().is_none_or(|file| file.rows > 0);
        while let Some(fragment) = fragments.get(progress.fragment).filter(is_counted)
            && fragment.rows() <= offset
        {
            offset -= fragment.rows();
            progress.fragment += 1;
        }
        progress.span = offset.saturating_add(query.limit.unwrap_or(u64::MAX));
    }
    (progress, offset)
}

impl Reader {
    /// The next batch, which is empty only if it is the last.
    pub(crate) async fn scan(
        &self,
        io: &Io,
        fragments: &[Fragment],
        query: &Query,
        progress: Option<Progress>,
    ) -> Result<(Schema, Array, Option<Progress>)> {
        let filter = query.filter(&self.schema)?;
        let selection = Selection::new(query.select.as_deref(), &self.schema)?;
        let columns = self.schema.narrowed_to(&selection.fields());
        let mut rows = columns.no_rows()?;
        let (mut progress, mut offset) = progress.map_or_else(|| start(query, fragments), |known| (known, 0));
        let limit = query.limit.unwrap_or(u64::MAX).saturating_sub(progress.given);

        let mut walk = Walk::new(self, fragments, filter.as_ref(), &selection.fields());
        walk.fragment = progress.fragment;
        walk.row = progress.row;
        let mut chosen = Vec::new();
        while chosen.is_empty() && limit > 0 && !walk.is_done() {
            let span = progress.span.clamp(1, MAX_BLOCK_ROWS);
            chosen = walk.next(io, span).await?;
            offset -= total(&split_front(&mut chosen, &|_| 1, u64::MAX, offset));
            progress.span = span * 2;
        }
        let batch = split_front(&mut chosen, &|fragment| fragment.row_bytes(&columns), BLOCK_BYTES, limit);
        append_all(&mut rows, read_each(io, &batch, &columns, false).await?);

        let given = progress.given.saturating_add(total(&batch));
        let next = match chosen.first() {
            _ if total(&batch) == limit => None,
            Some(rest) => Some(Progress {
                fragment: rest.index,
                row: rest.rows[0].start,
                given,
                span: progress.span / 4,
            }),
            None if walk.is_done() => None,
            None => Some(Progress { fragment: walk.fragment, row: walk.row, given, ..progress }),
        };
        selection.show(rows).map(|(schema, rows)| (schema, rows, next))
    }
}
