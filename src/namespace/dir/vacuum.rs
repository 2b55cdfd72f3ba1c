//! Deleting the catalog's superseded data files.

use super::DirectoryNamespace;
use super::json::{Fields, object};
use super::path::CATALOG;
use super::storage::PARALLEL;
use crate::Result;
use crate::io::{Io, Object, Task, join_all};
use crate::lance_format::{Manifest, list_versions, read_manifest};
use serde_json::Value;

/// How long a superseded version stays readable, for readers that are in the middle of it.
const GRACE_MS: i64 = 3_600_000;

impl DirectoryNamespace {
    pub(super) async fn vacuum(&self, io: &Io, request: Fields<'_>) -> Result<Value> {
        let dry_run = request.flag("dry_run", false)?;
        self.require_manifest("vacuum")?;
        self.latest_catalog(io).await?.check_flags()?;
        let garbage = self.superseded_files(io).await?;
        let keys: Vec<_> = garbage.iter().map(|file| format!("{CATALOG}/{}", file.key)).collect();
        if !dry_run {
            self.check_may_write()?;
            self.store.delete(io, &keys).await?;
        }
        let bytes = garbage.iter().fold(0, |bytes, file| file.size.saturating_add(bytes));
        Ok(object([("deleted", keys.into()), ("bytes", bytes.into())]))
    }

    /// Goes from the newest version back, so each file is judged by the last version that names it.
    /// A file that none names is left alone: it may be a racing writer's.
    async fn superseded_files(&self, io: &Io) -> Result<Vec<Object>> {
        let files = self.table.list_all(io, "data/", false).await?.objects;
        let versions = list_versions(io, &self.table).await?;
        let (mut judged, mut garbage) = (vec![false; files.len()], Vec::new());
        let (cutoff, mut superseded) = (io.now() - GRACE_MS, i64::MAX);
        for versions in versions.rchunks(PARALLEL) {
            if !judged.contains(&false) {
                break;
            }
            let reads = versions.iter().map(|file| {
                Box::pin(read_manifest(io, &self.table, &file.object.key)) as Task<Result<Option<Manifest>>>
            });
            for (version, manifest) in versions.iter().zip(join_all(reads.collect()).await).rev() {
                let Some(manifest) = manifest? else { continue };
                for named in
                    manifest.fragments.iter().flat_map(|fragment| &fragment.files).map(|file| file.key())
                {
                    if let Ok(index) = files.binary_search_by(|file| file.key.cmp(&named))
                        && !std::mem::replace(&mut judged[index], true)
                        && superseded < cutoff
                    {
                        garbage.push(files[index].clone());
                    }
                }
                // The store's clock is trusted over the writer's.
                superseded = version.object.modified.unwrap_or(manifest.timestamp);
            }
        }
        Ok(garbage)
    }
}
