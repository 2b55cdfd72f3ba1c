//! Reading a table's rows.

use super::history::History;
use super::identity::{Identity, Seen};
use super::{Connection, Table, object, unless};
use crate::base::io::{Io, Task};
use crate::lance::format::{Array, Batch, Manifest, Nearest, Progress, Query, Reader, Schema, Where};
use crate::{Code, Result, error};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::rc::Rc;

/// Where a query goes on. It is plain data, so the core keeps nothing between batches.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Cursor {
    /// The version that the query began on, whatever its handle has moved to since.
    version: Seen,
    progress: Progress,
}

/// One batch of a query's rows.
pub(crate) struct Found {
    pub schema: Schema,
    pub rows: Array,
    pub next: Option<Cursor>,
}

impl Connection {
    /// The version that `cursor` began on, or else the one that the handle shows.
    fn open_rows<'a>(
        &'a self,
        io: &'a Io,
        table: &'a mut Table,
        cursor: Option<&'a Cursor>,
    ) -> Task<'a, Result<(Rc<Manifest>, Reader)>> {
        Box::pin(async move {
            if table.shown.is_none() {
                self.load(io, table, None).await?;
            } else if cursor.is_none() {
                self.refresh(io, table).await?;
            }
            let version = cursor.map(|cursor| &cursor.version).or(table.shown.as_ref());
            let version = version.ok_or_else(|| table.place.not_found())?;
            let history = History::open(self, io, &mut table.place).await?;
            let manifest = history.manifest_of(version).await?;
            let reader = history.reader(&manifest).await?;
            Ok((manifest, reader))
        })
    }

    /// One batch. A search has only one, and so has a query that a server runs.
    pub(crate) async fn query(
        &self,
        io: &Io,
        table: &mut Table,
        query: &Query,
        cursor: Option<Cursor>,
    ) -> Result<Found> {
        if self.remote().is_some() || self.pushes_down_queries {
            let reply = Box::pin(self.query_table(io, table, spec_query(query)?)).await?;
            return found_by_server(&reply);
        }
        let (manifest, reader) = self.open_rows(io, table, cursor.as_ref()).await?;
        if let Some(nearest) = &query.nearest {
            let (schema, rows) = Box::pin(reader.search(io, &manifest.fragments, query, nearest)).await?;
            return Ok(Found { schema, rows, next: None });
        }
        let progress = cursor.map(|cursor| cursor.progress);
        let (schema, rows, next) = Box::pin(reader.scan(io, &manifest.fragments, query, progress)).await?;
        Ok(Found {
            schema,
            rows,
            next: next.map(|progress| Cursor { version: Seen::of(&manifest), progress }),
        })
    }

    pub(super) async fn count_matching(&self, io: &Io, table: &mut Table, filter: &Where) -> Result<u64> {
        let (manifest, reader) = self.open_rows(io, table, None).await?;
        reader.count(io, &manifest.fragments, &filter.bind(&manifest.schema)?).await
    }
}

impl History<'_> {
    pub(super) fn reader<'a>(&'a self, manifest: &'a Manifest) -> Task<'a, Result<Reader>> {
        Box::pin(async move {
            let mut bases = Vec::new();
            for base in &manifest.base_paths {
                bases.push((base.clone(), self.open_base(&base.path).await));
            }
            Reader::new(manifest, self.store.clone(), bases, self.connection.row_cache.clone())
        })
    }

    /// That very commit, and never its namesake in a table made anew.
    async fn manifest_of(&self, version: &Seen) -> Result<Rc<Manifest>> {
        if let Some(manifest) = self.connection.row_cache.get(&self.cache_key(version)) {
            return Ok(manifest);
        }
        let Some(found) = unless(Code::TableVersionNotFound, self.require(Some(version.version)).await)?
        else {
            return Err(error!(
                TableVersionNotFound,
                "{} no longer has version {}, which this handle reads: it was cleaned up, or the table was made \
                 anew; call checkoutLatest, or open the table again",
                self.place.name(),
                version.version
            ));
        };
        self.require_same(if version.is(&found.manifest) { Identity::Same } else { Identity::Other })?;
        Ok(self.keep(found.manifest))
    }
}

/// The spec's `QueryTableRequest`, with plain arrays for the vector and the columns.
fn spec_query(query: &Query) -> Result<Value> {
    let filters = query.filters.iter().map(Where::to_sql).collect::<Result<Vec<_>>>()?;
    let filter = match &filters[..] {
        [] => None,
        [only] => Some(only.clone()),
        several => Some(format!("({})", several.join(") AND ("))),
    };
    let limit = query.limit.or(query.nearest.as_ref().map(|_| Nearest::DEFAULT_LIMIT));
    let mut fields = vec![
        ("filter", filter.into()),
        ("columns", query.select.clone().into()),
        ("k", limit.map(|limit| limit.min(i32::MAX as u64)).into()),
        ("offset", query.offset.into()),
    ];
    if let Some(nearest) = &query.nearest {
        fields.extend([
            ("vector", nearest.vector.clone().into()),
            ("vector_column", nearest.column.clone().into()),
            ("distance_type", nearest.distance_type.map(|kind| kind.name()).into()),
            ("prefilter", (!nearest.postfilter).into()),
            ("lower_bound", nearest.lower_bound.into()),
            ("upper_bound", nearest.upper_bound.into()),
        ]);
        fields.extend(nearest.bypass_index.then(|| ("bypass_vector_index", true.into())));
        for (name, value) in nearest.tuning.as_object().into_iter().flatten() {
            fields.push((name, value.clone()));
        }
    }
    Ok(object(fields))
}

fn found_by_server(reply: &[u8]) -> Result<Found> {
    if !Batch::is_arrow_ipc(reply) {
        return Err(error!(Storage, "the server's answer to a query is not Arrow"));
    }
    let batch = Schema::decode(reply).and_then(|schema| Batch::decode(reply, Some(&schema)));
    match batch.and_then(|batch| Ok((batch.schema().clone(), batch.padded()?.into_owned()))) {
        Ok((schema, rows)) => Ok(Found { schema, rows, next: None }),
        Err(cause) => Err(error!(
            Unsupported,
            "lakepath cannot decode the server's rows ({}); queryTable gives them as Arrow bytes",
            cause.message()
        )),
    }
}
