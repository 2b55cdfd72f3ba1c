//! The table format: version files, and the manifests inside them.

mod commit;
mod deletions;
mod features;
mod fragment;
mod manifest;
mod versions;

pub use commit::Stamp;
pub use fragment::{DataFile, DeletionFile, Fragment, NewFragment};
pub use manifest::{BasePath, Manifest};
pub use versions::{Naming, VersionFile, latest_version, list_versions, read_manifest, remove_version_hint};
