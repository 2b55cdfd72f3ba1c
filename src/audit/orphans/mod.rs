//! Accounts for every file of a warehouse by what its tables' own metadata names. Nothing is deleted.
//!
//! Start at [`orphans`].

mod answers;
mod confirm;
mod files;
mod flink;
mod handover;
mod hints;
mod iceberg;
mod judge;
mod lance;
mod leads;
mod memo;
mod merge;
mod needs;
mod paths;
mod places;
mod procedure;
mod questions;
mod recheck;
mod replay;
mod report;
mod search;
mod settings;
mod shard;
mod share;
mod siblings;
mod spare;
mod spool;
mod strays;
mod tracer;
mod unlisted;
mod wire;
mod written;

pub(crate) use merge::merge;
pub(super) use paths::{is_ambiguous, is_metadata_file};
pub(super) use procedure::announce;
pub(crate) use procedure::{CatalogSource, Inbox, orphans, shard};
pub(crate) use search::Search;
pub(crate) use settings::{Options, Shard};
pub(super) use spool::{Spool, each_record};
#[cfg(test)]
pub(crate) use {judge::Orphan, judge::UnknownFile, report::Report};
