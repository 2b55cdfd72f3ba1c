//! On a disk that ignores case, `Orders` leads into `orders`. A folder's parent tells which name it really has.

use super::plan::Plan;
use crate::Result;
use crate::lance::namespace::dir::storage::Contents;
use std::collections::BTreeSet;

impl Plan<'_> {
    /// Whether the parent lists a folder of exactly this name. A file system's folder may hold nothing.
    pub(super) async fn has_folder(&mut self, folder: &str) -> Result<bool> {
        let io = self.io;
        let store = &self.namespace.store;
        if !self.lists_parents {
            return Ok(store.list_all(io, folder, true).await?.prefixes.contains(&format!("{folder}/")));
        }
        let (parent, name) = folder.rsplit_once('/').unwrap_or(("", folder));
        if !self.listings.contains_key(parent) {
            let names: BTreeSet<_> =
                Contents::of(io, store, parent).await?.folders().map(str::to_owned).collect();
            self.listings.insert(parent.to_owned(), names);
        }
        Ok(self.listings[parent].contains(name))
    }

    /// Whether `folder` leads to files although its last name is not the one on storage.
    pub(super) async fn is_alias(&mut self, folder: &str) -> Result<bool> {
        if self.has_folder(folder).await? || self.contents(folder).await?.is_empty() {
            return Ok(false);
        }
        // The folder may have been made since its parent was listed.
        self.listings.clear();
        Ok(!self.has_folder(folder).await?)
    }

    /// [`Self::is_alias`], for any name of the path.
    pub(super) async fn has_alias(&mut self, folder: &str) -> Result<bool> {
        for end in folder.match_indices('/').map(|(end, _)| end).chain([folder.len()]) {
            if self.is_alias(&folder[..end]).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
