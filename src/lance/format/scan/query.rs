//! What a caller asks of a table's rows.

use crate::Result;
use crate::lance::format::{Filter, Schema, Where};
use serde::Deserialize;

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields, rename = "RowQuery"))]
pub(crate) struct Query {
    /// A row must pass all of them.
    #[serde(default)]
    pub filters: Vec<Where>,
    pub select: Option<Vec<String>>,
    pub limit: Option<u64>,
    pub offset: Option<u64>,
    pub nearest: Option<Nearest>,
    /// The most that a server lets its answer take.
    #[serde(skip)]
    pub max_bytes: Option<usize>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub(crate) struct Nearest {
    pub vector: Vec<f32>,
    pub column: Option<String>,
    pub distance_type: Option<DistanceType>,
    /// Whether the filters thin out the nearest rows, rather than choose the rows to search.
    #[serde(default)]
    pub postfilter: bool,
    /// The least distance that counts.
    pub lower_bound: Option<f32>,
    /// The least distance that is too far.
    pub upper_bound: Option<f32>,
    /// Whether to search as if there were no index, whose distance would otherwise be the default.
    #[serde(default)]
    pub bypass_index: bool,
    /// Fields of the spec's request, such as `nprobes`, for a server that uses an index.
    #[serde(default)]
    #[cfg_attr(test, ts(type = "Record<string, number>"))]
    pub tuning: serde_json::Value,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) enum DistanceType {
    #[default]
    L2,
    Cosine,
    Dot,
}

impl Query {
    pub(crate) fn check_size(&self, bytes: usize) -> Result<()> {
        match self.max_bytes {
            Some(limit) if bytes > limit => Err(crate::error!(
                InvalidInput,
                "the answer is over the limit of {limit} bytes; ask for fewer columns, or for a part with k and offset"
            )),
            _ => Ok(()),
        }
    }

    /// All of its filters as one.
    pub(super) fn filter(&self, schema: &Schema) -> Result<Option<Filter>> {
        let mut all = None::<Filter>;
        for filter in &self.filters {
            let filter = filter.bind(schema)?;
            all = Some(match all {
                Some(earlier) => earlier.and(filter),
                None => filter,
            });
        }
        Ok(all)
    }
}

impl Nearest {
    pub(crate) const DEFAULT_LIMIT: u64 = 10;
}

impl DistanceType {
    pub(crate) fn name(self) -> &'static str {
        ["l2", "cosine", "dot"][self as usize]
    }
}
