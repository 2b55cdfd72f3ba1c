//! The spec's `QueryTable`: a scan or an exact vector search, answered with one Arrow file.

use crate::base::io::Io;
use crate::edge::values::{must_be, texts};
use crate::lance::connection::{Connection, Table};
use crate::lance::format::{DistanceType, Nearest, Query, Where, arrow};
use crate::lance::namespace::id::Id;
use crate::lance::namespace::json::{models, read_strictly};
use crate::lance::namespace::request::{choice, require_main};
use crate::{Error, Result, error};
use serde_json::Value;

/// A search holds the places of all of them until it ends.
const MAX_NEIGHBOURS: u64 = 100_000;

models! {
    struct QueryTable {
        id: Id,
        branch: Option<String>,
        version: Option<u64>,
        filter: Option<String>,
        columns: Option<Value>,
        k: Option<u64>,
        offset: Option<u64>,
        vector: Option<Value>,
        vector_column: Option<String>,
        distance_type: Option<String>,
        prefilter: Option<bool>,
        lower_bound: Option<f64>,
        upper_bound: Option<f64>,
        full_text_query: Option<Value>,
        with_row_id: Option<bool>,
        fast_search: Option<bool>,
        bypass_vector_index: Option<bool>,
        // These tune the use of an index, and an exact search needs none.
        ef: Option<u64>,
        nprobes: Option<u64>,
        minimum_nprobes: Option<u64>,
        maximum_nprobes: Option<u64>,
        refine_factor: Option<u64>,
    }
}

pub(super) struct QueryRequest {
    version: Option<u64>,
    query: Query,
}

pub(super) fn not_built(what: &str) -> Error {
    error!(Unsupported, "this server has no {what}; use LanceDB on the location that describe returns")
}

pub(super) fn filter(text: &str) -> Where {
    Where { text: text.to_owned(), parameters: Default::default() }
}

/// Clients send a blank filter for none. That is harmless only in a read.
pub(super) fn read_filter(text: &Option<String>) -> Option<Where> {
    text.as_deref().filter(|text| !text.trim().is_empty()).map(filter)
}

/// The list in `{"built": [...]}`, which may also stand alone. `unbuilt` is the spec's other case.
fn unwrapped<'a>(given: &'a Option<Value>, built: &str, unbuilt: &str) -> Result<Option<&'a Value>> {
    let Some(Value::Object(cases)) = given else { return Ok(given.as_ref()) };
    match cases.iter().find(|(key, value)| *key != built && !value.is_null()) {
        Some((key, _)) if key == unbuilt => Err(not_built(unbuilt)),
        Some((key, _)) => Err(error!(InvalidInput, "the request's model has no key \"{key}\"; try {built}")),
        None => Ok(cases.get(built).filter(|list| !list.is_null())),
    }
}

fn numbers(list: &Value) -> Option<Vec<f32>> {
    list.as_array()?.iter().map(|number| Some(number.as_f64()? as f32)).collect()
}

impl QueryTable {
    fn nearest(&self) -> Result<Option<Nearest>> {
        let Some(list) = unwrapped(&self.vector, "single_vector", "multi_vector")? else { return Ok(None) };
        let vector = numbers(list).ok_or_else(|| must_be("vector", "a list of numbers"))?;
        if vector.is_empty() {
            return Ok(None);
        }
        if self.k.unwrap_or(0).saturating_add(self.offset.unwrap_or(0)) > MAX_NEIGHBOURS {
            return Err(error!(
                InvalidInput,
                "a search's k and offset are over the limit of {MAX_NEIGHBOURS} together"
            ));
        }
        let names = ["l2", "euclidean", "cosine", "dot", "hamming"];
        let distance_type = match choice("distance_type", &self.distance_type, &names)? {
            _ if self.distance_type.is_none() => None,
            "cosine" => Some(DistanceType::Cosine),
            "dot" => Some(DistanceType::Dot),
            "hamming" => return Err(not_built("hamming distance")),
            _ => Some(DistanceType::L2),
        };
        Ok(Some(Nearest {
            vector,
            column: self.vector_column.clone(),
            distance_type,
            postfilter: self.prefilter == Some(false),
            lower_bound: self.lower_bound.map(|bound| bound as f32),
            upper_bound: self.upper_bound.map(|bound| bound as f32),
            bypass_index: self.bypass_vector_index == Some(true),
            tuning: Value::Null,
        }))
    }
}

impl QueryRequest {
    pub(super) fn parse(json: &Value) -> Result<Self> {
        let request: QueryTable = read_strictly(json)?;
        require_main(&request.branch)?;
        let unbuilt = [
            ("full_text_query", request.full_text_query.is_some()),
            ("with_row_id", request.with_row_id == Some(true)),
            ("fast_search", request.fast_search == Some(true)),
        ];
        if let Some((name, _)) = unbuilt.iter().find(|(_, is_asked)| *is_asked) {
            return Err(not_built(name));
        }
        let columns = unwrapped(&request.columns, "column_names", "column_aliases")?;
        let select = columns.map(|list| texts(list).ok_or_else(|| must_be("columns", "a list of names")));
        let query = Query {
            filters: read_filter(&request.filter).into_iter().collect(),
            select: select.transpose()?,
            // The spec requires `k`, so Lance's clients send 0 for none.
            limit: request.k.filter(|&count| count > 0),
            offset: request.offset,
            nearest: request.nearest()?,
            max_bytes: None,
        };
        Ok(Self { version: request.version, query })
    }

    /// The spec has no pages of rows, and part of an answer would pass for the whole.
    pub(super) async fn answer(
        &self,
        io: &Io,
        database: &Connection,
        table: &mut Table,
        limit: usize,
    ) -> Result<Vec<u8>> {
        let query = Query { max_bytes: Some(limit), ..self.query.clone() };
        database.show_version(io, table, self.version).await?;
        let mut found = database.query(io, table, &query, None).await?;
        while found.next.is_some() {
            query.check_size(found.rows.size())?;
            let more = database.query(io, table, &query, found.next).await?;
            found.rows.append(&more.rows, 0..more.rows.len());
            found.next = more.next;
        }
        let file = arrow::write_file(&found.schema, &[found.rows])?;
        query.check_size(file.len()).map(|()| file)
    }
}
