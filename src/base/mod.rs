//! What both halves stand on.

pub mod address;
pub(crate) mod csv;
pub mod diagnostic;
pub mod error;
pub mod input;
pub mod io;
pub(crate) mod json;
pub(crate) mod order;
pub(crate) mod text;
pub mod time;
pub mod url;
