//! Shallow clones, which read their source's files.

use super::DirectoryNamespace;
use super::path::confine;
use crate::base::address::Address;
use crate::base::io::{Io, each};
use crate::lance::format::{Manifest, each_manifest, list_versions};
use crate::lance::namespace::id::Id;
use crate::{Error, Result, error};
use std::collections::BTreeSet;

/// In a source's folder: one file for each clone, which holds the clone's folder.
pub(crate) const CLONES: &str = "_lakepath_clones/";

pub fn has_clone(source: &Id, clone: &str) -> Error {
    error!(
        InvalidTableState,
        "table {source} holds the files of its shallow clone at {clone}: drop the clone first, or force the drop and break it"
    )
}

impl DirectoryNamespace {
    /// Notes in `source` that `clone` is about to depend on it, so that dropping the source is refused.
    /// Both are folders within [`Self::store`].
    pub async fn record_clone(&self, io: &Io, source: &str, clone: &str) -> Result<()> {
        self.check_may_write()?;
        let key = format!("{CLONES}{}", io.uuid());
        self.store.folder(&confine(source)?).put_with_retries(io, &key, confine(clone)?.as_bytes()).await
    }

    /// The folders in this root from which a version reads files. A clone of a clone has several.
    pub(crate) fn sources_of(&self, manifest: &Manifest) -> Vec<String> {
        let used = manifest.base_paths.iter().filter(|base| !manifest.keys_under(Some(base.id)).is_empty());
        used.filter_map(|base| confine(&self.key_of(&base.path)?).ok()).collect()
    }

    /// The sources that a version knows by another path to this root, such as a link. Its files give them away.
    pub(crate) async fn sources_by_other_paths(&self, io: &Io, manifest: &Manifest) -> Result<Vec<String>> {
        let mut sources = Vec::new();
        for base in manifest.base_paths.iter().filter(|base| self.key_of(&base.path).is_none()) {
            let (Ok(address), Some(file)) =
                (Address::parse(&base.path), manifest.keys_under(Some(base.id)).pop())
            else {
                continue;
            };
            for folder in address.tails().filter_map(|tail| confine(tail).ok()) {
                if self.store.folder(&folder).head(io, &file).await?.is_some() {
                    sources.push(folder);
                    break;
                }
            }
        }
        Ok(sources)
    }

    async fn recorded_clones(&self, io: &Io, source: &str) -> Result<BTreeSet<String>> {
        let table = self.store.folder(source);
        let read = async |record: crate::base::io::Object| {
            let text = table.get(io, &record.key, Some((0, 1024))).await?.unwrap_or_default();
            Ok(confine(&String::from_utf8_lossy(&text)).ok())
        };
        Ok(each(table.list_all(io, CLONES, false).await?.objects, read)
            .await?
            .into_iter()
            .flatten()
            .collect())
    }

    /// The folders of the recorded clones, and of theirs.
    pub(crate) async fn known_clones(&self, io: &Io, source: &str) -> Result<BTreeSet<String>> {
        let (mut pending, mut known) = (self.recorded_clones(io, source).await?, BTreeSet::new());
        while let Some(clone) = pending.pop_first() {
            if clone != source && known.insert(clone.clone()) {
                pending.extend(self.recorded_clones(io, &clone).await?);
            }
        }
        Ok(known)
    }

    /// Those of them that read files of `source` in any of their versions.
    pub(super) async fn clones_of(&self, io: &Io, source: &str) -> Result<Vec<String>> {
        // A base is matched by its end: the root may have been reached by another path or scheme.
        let is_source = |path: &str| {
            self.key_of(path).as_deref() == Some(source) || path.trim_end_matches('/').ends_with(source)
        };
        let reads_source = |_: &_, manifest: Manifest| {
            let mut bases = manifest.base_paths.iter().filter(|base| is_source(&base.path));
            bases.any(|base| !manifest.keys_under(Some(base.id)).is_empty())
        };
        let mut clones = Vec::new();
        for clone in self.known_clones(io, source).await? {
            let table = self.store.folder(&clone);
            for files in list_versions(io, &table).await?.chunks(crate::base::io::PARALLEL) {
                if each_manifest(io, &table, files, reads_source).await?.contains(&true) {
                    clones.push(clone);
                    break;
                }
            }
        }
        Ok(clones)
    }

    /// Before a table's records go, hands them to the other tables that its clones read. A clone made by an
    /// earlier release is recorded only in its direct source.
    pub(super) async fn pass_clones_on(&self, io: &Io, folder: &str) -> Result<()> {
        for clone in self.recorded_clones(io, folder).await? {
            let table = self.store.folder(&clone);
            let files = list_versions(io, &table).await?;
            let sources =
                each_manifest(io, &table, &files[..files.len().min(1)], |_, first| self.sources_of(&first));
            for source in sources.await?.into_iter().flatten().filter(|source| source != folder) {
                if super::storage::is_written(io, &self.store, &source).await? {
                    self.record_clone(io, &source, &clone).await?;
                }
            }
        }
        Ok(())
    }
}
