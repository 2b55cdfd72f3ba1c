//! Deletes and upserts on `db://`, which the server runs.

use super::Merged;
use super::partial::as_given;
use crate::Result;
use crate::base::io::Io;
use crate::lance::connection::remote::{ARROW_STREAM, Remote, schema_of};
use crate::lance::connection::{Table, object};
use crate::lance::format::{FileFormat, Merge, Source, Where};
use crate::lance::namespace::rest::HttpCall;

impl<'a> Remote<'a> {
    /// Without `rows` it is a delete. A server that is too old to tell gives zeros.
    pub(super) async fn merge(
        self,
        io: &'a Io,
        table: &mut Table,
        merge: &Merge,
        rows: Option<&[u8]>,
    ) -> Result<Merged> {
        if rows.is_some() && table.schema.is_null() {
            self.describe(io, table, None).await?;
        }
        let reply = self.send(io, self.merge_call(io, table, merge, rows)).await?;
        table.written = table.written.max(reply["version"].as_u64());
        let number = |name: &str| reply[name].as_u64().unwrap_or(0);
        Ok(Merged {
            version: number("version"),
            num_inserted_rows: number("num_inserted_rows"),
            num_updated_rows: number("num_updated_rows"),
            num_deleted_rows: number("num_deleted_rows"),
            num_attempts: number("num_attempts"),
            num_rows: number("num_rows"),
        })
    }

    fn merge_call(self, io: &Io, table: &Table, merge: &Merge, rows: Option<&[u8]>) -> Result<HttpCall> {
        let filter = merge.delete_missing_where.as_ref().map(Where::to_sql).transpose()?;
        let Some(rows) = rows else {
            let request = object(vec![("predicate", filter.into())]);
            return Ok(self.read(io, table, "delete/", Some(&request))?.repeatable(false));
        };
        let source = Source::new(rows, merge, &schema_of(table)?, FileFormat::default())?;
        let mut call = self.read(io, table, "merge_insert/", None)?.repeatable(false);
        for name in &source.key_names {
            call = call.parameter("on", name);
        }
        for (name, is_set) in [
            ("when_matched_update_all", merge.update_matched),
            ("when_not_matched_insert_all", merge.insert_unmatched),
            ("when_not_matched_by_source_delete", merge.delete_missing),
        ] {
            call = call.parameter(name, if is_set { "true" } else { "false" });
        }
        if let Some(filter) = filter {
            call = call.parameter("when_not_matched_by_source_delete_filt", &filter);
        }
        Ok(call.body(ARROW_STREAM, as_given(source.batch).to_ipc_stream()?))
    }
}
