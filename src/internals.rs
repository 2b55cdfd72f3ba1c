//! What the tests and the fuzz targets use. None of it is stable.

pub mod audit {
    pub use crate::audit::{Audit, Catalog, Settings, which};
}

pub mod connection {
    pub use crate::lance::connection::{
        Connection, Context, Merge, Merged, OptimizeOptions, Optimized, Revision, Table,
    };
    pub use crate::lance::routing::read_options;
    use crate::wasm::dispatch::Call;
    use serde_json::Value;

    /// Runs a query to its end, writing each batch as Arrow, and gives the number of rows.
    pub async fn read_table(
        io: &super::io::Io,
        uri: &str,
        name: &str,
        query: &Value,
    ) -> crate::Result<usize> {
        let db = Connection::connect(io, uri, Default::default(), Context::default()).await?;
        let mut table = db.open_table(io, &[name.to_owned()], Default::default()).await?;
        let query = read_options(query)?;
        let mut rows = 0;
        let mut cursor = None;
        loop {
            let found = db.query(io, &mut table, &query, cursor).await?;
            crate::lance::format::arrow::batch_message(&found.rows)?;
            rows += found.rows.len();
            cursor = found.next;
            if cursor.is_none() {
                return Ok(rows);
            }
        }
    }

    /// One of the package's calls, with JSON in and out.
    pub async fn call(
        db: &Connection,
        io: &super::io::Io,
        given: &Value,
        rows: &[u8],
    ) -> crate::Result<Value> {
        let answer = read_options::<Call>(given)?.run(io, db, None, rows).await?;
        Ok(serde_json::from_slice(&answer.json).unwrap_or_default())
    }

    /// Gives the number of rows that it deleted.
    pub async fn delete(
        db: &Connection,
        io: &super::io::Io,
        table: &mut Table,
        filter: &str,
    ) -> crate::Result<u64> {
        Ok(db.delete(io, table, &super::filter::given(filter, &Value::Null)?).await?.num_deleted_rows)
    }

    /// Every row of a table of 64-bit integers. Null reads as zero.
    pub async fn integer_rows(
        db: &Connection,
        io: &super::io::Io,
        table: &mut Table,
    ) -> crate::Result<Vec<Vec<i64>>> {
        let mut rows = Vec::new();
        let mut cursor = None;
        loop {
            let found = db.query(io, table, &Default::default(), cursor).await?;
            for row in 0..found.rows.len() {
                let values = found.rows.children.iter().map(|column| match column.values.nulls[row] {
                    true => 0,
                    false => i64::from_le_bytes(column.values.bytes.as_chunks().0[row]),
                });
                rows.push(values.collect());
            }
            cursor = found.next;
            if cursor.is_none() {
                return Ok(rows);
            }
        }
    }
}

pub mod diagnostic {
    pub use crate::base::diagnostic::{Diagnostic, Place, Severity, Span};
}

pub mod edge {
    pub use crate::edge::Service;
}

pub mod filter {
    use crate::lance::format::{Batch, Where};
    use serde_json::Value;

    pub(super) fn given(text: &str, parameters: &Value) -> crate::Result<Where> {
        crate::lance::routing::read_options(&serde_json::json!({ "text": text, "parameters": parameters }))
    }

    pub fn matches(text: &str, parameters: &Value, batch: &Batch) -> crate::Result<Vec<bool>> {
        given(text, parameters)?.bind(batch.schema())?.matches(batch.columns())
    }

    pub fn to_sql(text: &str, parameters: &Value) -> crate::Result<String> {
        given(text, parameters)?.to_sql()
    }
}

pub mod format {
    pub use crate::lance::format::{
        Batch, DeletionFile, Field, FileFormat, Fragment, Manifest, Naming, NewFragment, Schema, Stamp,
        StringTable, Strings, decode_strings, latest_version, list_versions, read_manifest, read_strings,
        write_strings,
    };
}

pub mod iceberg {
    pub use crate::iceberg::files::{AvroReader, Metadata};
    pub use crate::iceberg::walk::{Credentials, Target, take};
}

pub mod input {
    pub use crate::base::input::{Node, Source, Syntax, Value, is_secret_key, mask_secrets};
}

pub mod io {
    pub use crate::base::io::memory::{Fault, Memory};
    pub use crate::base::io::{
        Copied, Failure, HttpRequest, HttpResponse, Io, Object, Operation, Properties, Reply, Request, Step,
        Store, Task,
    };
}

pub mod lint {
    pub use crate::lakekeeper::lint::explain;
}

pub mod namespace {
    pub use crate::lance::namespace::Action;
    pub use crate::lance::namespace::dir::{CatalogCache, DirectoryNamespace};
    use crate::lance::namespace::{json, request::Request};
    use serde_json::Value;

    /// One of the spec's operations, with JSON in and out.
    pub async fn ask(
        directory: &DirectoryNamespace,
        io: &super::io::Io,
        action: Action,
        given: &Value,
    ) -> crate::Result<Value> {
        Ok(json::to_value(&directory.answer(io, &Request::read(action, given)?).await?))
    }
}

pub mod report {
    pub use crate::lakekeeper::report::compare::compare;
    pub use crate::lakekeeper::report::contents::{Contents, TabularEntry};
    pub use crate::lakekeeper::report::paths::preview_paths;
    pub use crate::lakekeeper::report::preflight::preflight;
    pub use crate::lakekeeper::report::preview::{move_namespace, preview};
}

pub mod routing {
    pub use crate::lance::routing::{
        Address, Decision, Options, Plan, Platform, Route, Routing, names, route,
    };
}
