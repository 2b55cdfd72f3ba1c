//! Reading the rows of one version of a table.

mod query;
mod reader;

pub(crate) use query::{DistanceType, Nearest, Query};
pub(crate) use reader::Reader;
