//! One batch of a query, as it crosses the boundary.

use crate::base::json;
use crate::lance::connection::{Cursor, Found};
use crate::lance::format::{ColumnBuffers, Query, arrow};
use crate::{Result, error};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Read {
    pub query: Query,
    /// As the last batch gave it.
    cursor: Option<String>,
    /// Whether the bytes are to be a part of an Arrow stream.
    arrow: bool,
}

#[derive(Serialize)]
pub(crate) struct Part {
    columns: Option<ColumnBuffers>,
    /// JSON text, since JavaScript would round its large numbers.
    cursor: Option<String>,
}

impl Read {
    /// Takes the vector, which travels beside the call as 32-bit floats, and tells where to go on.
    pub(crate) fn prepare(&mut self, vector: &[u8]) -> Result<Option<Cursor>> {
        if let Some(nearest) = &mut self.query.nearest {
            nearest.vector = vector.as_chunks().0.iter().map(|&bits| f32::from_le_bytes(bits)).collect();
        }
        let cursor = self.cursor.as_deref().map(serde_json::from_str).transpose();
        cursor.map_err(|_| error!(Internal, "a query's cursor is damaged"))
    }

    pub(crate) fn answer(&self, found: Found, bytes: &mut Vec<u8>) -> Result<Part> {
        let cursor = found.next.and_then(|next| String::from_utf8(json::to_bytes(&next)).ok());
        if !self.arrow {
            return Ok(Part { columns: Some(ColumnBuffers::of(&found.rows, bytes)?), cursor });
        }
        if self.cursor.is_none() {
            bytes.append(&mut arrow::schema_message(&found.schema));
        }
        if found.rows.len() > 0 {
            bytes.append(&mut arrow::batch_message(&found.rows)?);
        }
        if cursor.is_none() {
            bytes.extend_from_slice(&arrow::END_OF_STREAM[..]);
        }
        Ok(Part { columns: None, cursor })
    }
}
