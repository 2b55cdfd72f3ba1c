//! Planning the move of a namespace tree, carrying it out on a real Lakekeeper, and comparing snapshots.
//!
//! A plan holds the affected tree as it was. [`apply`] reads the warehouse, finds that tree's members by their ids,
//! and works out what is left to do, so the server is the only record of progress.

mod apply;
mod calls;
mod diff;
mod drift;
mod effects;
mod file;
mod identity;
mod json;
mod rights;
mod safety;
mod state;
mod views;
mod writes;

pub(crate) use apply::{ApplyOptions, apply, read_credential};
pub(crate) use diff::diff;
pub(crate) use file::{plan, strategy_named};
pub(crate) use identity::identify;
#[cfg(test)]
pub(crate) use {apply::Applied, diff::Diff, file::Plan};
