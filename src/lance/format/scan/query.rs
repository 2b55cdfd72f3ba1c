//! What a caller asks of a table's rows.

use crate::lance::format::Where;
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
