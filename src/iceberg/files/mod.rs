//! The files through which a table names its other files: metadata, manifest lists and manifests.
//!
//! Each reader takes a whole file and gives only paths and what shows whether any are absent.

mod avro;
mod codec;
mod manifest;
mod metadata;
mod shape;
mod totals;

pub use avro::AvroReader;
pub(crate) use manifest::Status;
pub use metadata::Metadata;
pub(crate) use metadata::TableSnapshot;
pub(crate) use totals::{FoundTotals, StatedTotals, Wholeness};

/// No file is read that is larger, packed or not.
pub(crate) const MAX_FILE_BYTES: usize = 256 << 20;

fn corrupt(cause: impl std::fmt::Display) -> crate::Error {
    crate::error!(Corrupt, "{cause}")
}

fn encrypted() -> crate::Error {
    crate::error!(Unsupported, "it is encrypted")
}
