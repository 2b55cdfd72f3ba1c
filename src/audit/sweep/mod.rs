//! Moves a warehouse's garbage into a trash, from which it can be put back.
//!
//! Start at [`sweep`]. Three rules keep every file whole, wherever a run dies and however many run at once:
//!
//! - A run deletes only what its record names, and what it has copied into a folder of its own. The delete is
//!   conditional on the tag of what was copied.
//! - Putting back overwrites nothing.
//! - A copy goes only once its run can delete no more, and a whole search that began later has no use for it.

mod choice;
mod procedure;
mod record;
mod report;
mod reuse;
mod run;
mod settings;
mod share;
mod trash;

pub(crate) use procedure::{Searcher, sweep};
#[cfg(test)]
pub(crate) use report::Report;
pub(crate) use settings::Options;
