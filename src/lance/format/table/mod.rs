//! The table format: version files, and the manifests inside them.

pub(crate) mod cleaning;
mod commit;
mod deletions;
mod features;
mod fragment;
mod manifest;
pub(crate) mod publish;
pub(crate) mod removal;
mod stats;
pub(crate) mod tags;
mod versions;

pub use commit::Stamp;
pub use fragment::{DataFile, DeletionFile, Fragment, NewFragment};
pub(crate) use manifest::NeedKind;
pub use manifest::{BasePath, Manifest};
pub use versions::{Naming, VersionFile, latest_version, list_versions, read_manifest};
pub(crate) use versions::{Newest, VERSIONS, Version, each_manifest, last_versions, newest_versions};
