//! Any Iceberg catalog: what it holds at one moment, the walk that finds that out, and its tables' files.

pub mod files;
pub mod snapshot;
pub mod walk;
