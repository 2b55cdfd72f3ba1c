//! The part of SQL that chooses rows. An answer equals LanceDB's, or the filter is refused.

use super::Schema;
use super::array::Array;
use crate::{Result, error};
use serde::Deserialize;

/// The values of a filter's placeholders.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "FilterParameters"))]
pub(crate) struct Parameters(#[cfg_attr(test, ts(type = "unknown"))] pub serde_json::Value);

/// A filter as a caller gives it.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Where {
    pub text: String,
    #[serde(default)]
    pub parameters: Parameters,
}

impl Where {
    pub(crate) fn new(text: &str) -> Self {
        Self { text: text.to_owned(), parameters: Parameters::default() }
    }

    pub(crate) fn bind(&self, schema: &Schema) -> Result<Filter> {
        Filter::new(&self.text, &self.parameters, schema)
    }

    /// The text with its parameters written in, for a server.
    pub(crate) fn to_sql(&self) -> Result<String> {
        Err(error!(Unsupported, "filters"))
    }
}

/// A filter whose names and values are bound to a schema.
pub(crate) struct Filter;

impl Filter {
    pub(crate) fn new(_text: &str, _parameters: &Parameters, _schema: &Schema) -> Result<Self> {
        Err(error!(Unsupported, "filters"))
    }

    pub(crate) fn and(self, _other: Self) -> Self {
        self
    }

    /// The ids of the fields that it reads.
    pub(crate) fn fields(&self) -> Vec<i32> {
        Vec::new()
    }

    /// For each row, whether SQL says TRUE.
    pub(crate) fn matches(&self, _rows: &Array) -> Result<Vec<bool>> {
        Err(error!(Unsupported, "filters"))
    }
}

/// Where each name of `meta.page` is in `schema.fields`.
pub(crate) fn field_path(_text: &str, _schema: &Schema) -> Result<Vec<usize>> {
    Err(error!(Unsupported, "filters"))
}
