//! The table format: version files, and the manifests inside them.

mod change;
mod claim;
pub(crate) mod cleaning;
mod commit;
mod counts;
mod coverage;
mod deletions;
mod features;
mod fragment;
mod manifest;
mod merge;
pub(crate) mod publish;
pub(crate) mod removal;
mod rewrite;
mod row_ids;
mod series;
mod stats;
pub(crate) mod tags;
mod versions;

pub(crate) use change::Removals;
pub use commit::Stamp;
pub(crate) use counts::RowCounter;
pub(crate) use coverage::Coverage;
pub(crate) use fragment::DataFile;
pub use fragment::{DeletionFile, Fragment, NewFragment};
pub(crate) use manifest::BasePath;
pub use manifest::Manifest;
pub(crate) use manifest::{Need, NeedKind};
pub use merge::Merge;
pub(crate) use merge::{Match, Source};
pub(crate) use rewrite::Replacement;
pub(crate) use row_ids::Lineage;
pub(crate) use series::Series;
pub(crate) use versions::VersionFile;
pub use versions::{Naming, latest_version, list_versions, read_manifest};
pub(crate) use versions::{
    Newest, VERSIONS, Version, count_superseded, each_manifest, last_versions, newest_versions,
};
