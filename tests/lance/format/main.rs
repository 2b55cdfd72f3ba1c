//! The Lance table and file formats, against files that real Lance and Arrow wrote.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod commits;
mod corruption;
mod encodings;
mod rows;
mod schemas;
mod support;
