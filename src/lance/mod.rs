//! LanceDB's files, its namespace layer, and its connections.

pub mod connection;
pub mod format;
pub mod namespace;
pub mod routing;
