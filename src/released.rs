//! The paths of earlier releases, which programs outside this crate may use.

pub use crate::base::{diagnostic, error, input, io, time};
pub use crate::lakekeeper::{lint, report, scenario, warehouse};
pub use crate::lance::{format as lance_format, namespace, routing};

pub mod connection {
    pub use crate::lance::connection::*;
    pub use crate::wasm::dispatch::Answer;
}

pub mod snapshot {
    pub use crate::audit::take_lance;
    pub use crate::iceberg::snapshot::*;
    pub use crate::iceberg::walk::{Credentials, Target, take};
}
