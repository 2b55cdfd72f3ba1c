//! Reading the rows of one version of a table, in memory that does not grow with the table.

mod batches;
mod cache;
mod columns;
mod distance;
mod files;
mod fragment;
mod metric;
mod query;
mod reader;
mod search;
mod walk;

pub(crate) use batches::Progress;
pub(crate) use cache::{Key, RowCache};
pub(crate) use query::{DistanceType, Nearest, Query};
pub(crate) use reader::Reader;
