//! Where does this table live, and what happens if I change that?
//!
//! lakepath predicts a Lakekeeper warehouse's answers and implements LanceDB's namespace layer.
//! The crate does no IO and reads no clock or randomness: work that needs them is an
//! [`io::Operation`], which the caller drives.

pub mod audit;
pub mod connection;
mod csv;
pub mod diagnostic;
pub mod edge;
pub mod error;
pub mod input;
pub mod io;
mod json;
pub mod lance_format;
pub mod layout;
pub mod lint;
pub mod namespace;
pub mod report;
pub mod routing;
mod scan;
pub mod scenario;
pub mod snapshot;
pub mod time;
pub mod warehouse;
#[cfg(target_arch = "wasm32")]
mod wasm;

pub use error::{Code, Error, Result};

/// Runs the manual's Rust sample with the doctests.
#[cfg(doctest)]
#[doc = include_str!("../docs/api.md")]
struct ApiPage;
