//! Shallow clones, which read their source's files.

use super::DirectoryNamespace;
use super::path::confine;
use crate::Result;
use crate::io::Io;
use crate::lance_format::{Manifest, latest_version, read_manifest};

/// In a source's folder: one file for each clone, which holds the clone's folder.
const CLONES: &str = "_lakepath_clones/";

impl DirectoryNamespace {
    /// Notes in `source` that `clone` is about to depend on it, so that dropping the source is refused.
    /// Both are folders within [`Self::store`].
    pub async fn record_clone(&self, io: &Io, source: &str, clone: &str) -> Result<()> {
        self.check_may_write()?;
        let key = format!("{CLONES}{}", io.uuid());
        self.store
            .folder(&confine(source)?)
            .put(io, &key, confine(clone)?.into_bytes(), false)
            .await
            .map(drop)
    }

    pub(super) async fn latest_manifest(&self, io: &Io, folder: &str) -> Result<Option<Manifest>> {
        let table = self.store.folder(folder);
        let Some(file) = latest_version(io, &table).await? else { return Ok(None) };
        read_manifest(io, &table, &file.object.key).await
    }

    /// The folders of the recorded clones that still read files of `source`.
    pub(super) async fn clones_of(&self, io: &Io, source: &str) -> Result<Vec<String>> {
        let (table, mut clones) = (self.store.folder(source), Vec::new());
        for record in table.list_all(io, CLONES, false).await?.objects {
            let text = table.get(io, &record.key, Some((0, 1024))).await?.unwrap_or_default();
            let Ok(clone) = confine(&String::from_utf8_lossy(&text)) else { continue };
            let Some(manifest) = self.latest_manifest(io, &clone).await? else { continue };
            let mut in_use = manifest
                .fragments
                .iter()
                .flat_map(|fragment| &fragment.files)
                .filter_map(|file| file.base_id);
            // A base is matched by its end: the root may have been reached by another path or scheme.
            let is_source = |path: &str| {
                self.key_of(path).as_deref() == Some(source) || path.trim_end_matches('/').ends_with(source)
            };
            if in_use.any(|id| manifest.base_paths.iter().any(|base| base.id == id && is_source(&base.path)))
            {
                clones.push(clone);
            }
        }
        Ok(clones)
    }
}
