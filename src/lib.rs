//! Where does this table live, and what happens if I change that?
//!
//! lakepath predicts a Lakekeeper warehouse's answers and implements LanceDB's namespace layer.
//! The crate does no IO and reads no clock or randomness: work that needs them is an
//! [`base::io::Operation`], which the caller drives.

pub mod audit;
pub mod base;
pub mod edge;
pub mod iceberg;
pub mod lakekeeper;
pub mod lance;
pub mod layout;
mod released;
mod wasm;

pub use base::error::{Code, Error, Result};
pub use released::*;

/// Runs the manual's Rust sample with the doctests.
#[cfg(doctest)]
#[doc = include_str!("../docs/api.md")]
struct ApiPage;
