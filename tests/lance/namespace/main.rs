//! The directory namespace, over a store in memory.

#![allow(clippy::unwrap_used, clippy::panic)]

mod batches;
mod change_simulation;
mod cleanup_simulation;
mod consistency;
mod damage;
mod drop_races;
mod drops;
mod fixtures;
mod interleave;
mod layouts;
mod maintenance;
mod namespaces;
mod root_tables;
mod simulation;
mod support;
mod table_simulation;
mod tables;
mod versions;
