//! The Lance REST Namespace protocol.

mod routes;

pub use routes::*;
