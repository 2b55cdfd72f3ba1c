//! The directory namespace, over a store in memory.

#![allow(clippy::unwrap_used, clippy::panic)]

mod fixtures;
mod support;
