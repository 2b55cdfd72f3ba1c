//! Where does this table live, and what happens if I change that?
//!
//! [`lakekeeper::report`] gives the answers of the layout commands, and [`lakekeeper::warehouse`] simulates a
//! Lakekeeper warehouse that has a [`layout::Profile`]. The rest of lakepath is offered by its npm package.
//! The crate does no IO and reads no clock or randomness.

// The whole WebAssembly module is the one build that uses everything, so it alone can tell what is dead.
#![cfg_attr(not(all(target_arch = "wasm32", feature = "whole")), allow(dead_code, unused_imports))]
// Likewise, only a build with `internals` shows everything that has to be `pub`.
#![cfg_attr(feature = "internals", warn(unreachable_pub))]

mod audit;
mod base;
mod edge;
mod iceberg;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
pub mod lakekeeper;
mod lance;
pub mod layout;
mod link;
mod wasm;

pub use base::error::{Code, Error, Result};

/// Runs the manual's Rust sample with the doctests.
#[cfg(doctest)]
#[doc = include_str!("../docs/api.md")]
struct ApiPage;
