//! The Lance table and file formats, against files that real Lance and Arrow wrote.

mod commits;
mod corruption;
mod encodings;
mod rows;
mod schemas;
mod support;
