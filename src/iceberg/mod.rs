//! Any Iceberg catalog: what it holds at one moment, and the walk that finds that out.

pub mod snapshot;
pub mod walk;
