//! Which paths are whose. Each shard has one stretch of the paths in their order, so that listing it costs no more
//! than its part of one listing, and what lies between the tables is somebody's too.

use super::paths;
use super::settings::Shard;
use crate::audit::index::Index;
use crate::audit::tree::Role;
use crate::audit::uri;
use serde::Serialize;

/// The paths after one and up to another. `None` is no bound.
#[derive(Clone, Default, Serialize)]
pub(crate) struct Share {
    after: Option<String>,
    last: Option<String>,
}

/// The canonical path from which a tabular is read. The tabular is of the shard that has this path.
pub(super) fn start_of(index: &Index, position: usize) -> Option<String> {
    let tabular = &index.catalog.snapshot.tabulars[position];
    match index.catalog.snapshot.lance {
        Some(_) => Some(uri::folder(tabular.location.as_ref()?) + "_versions"),
        None => Some(paths::resolve(tabular.metadata_location.as_ref()?, "", &index.base)),
    }
}

/// So that tables which lie in one another stay together.
fn outermost_claim_above(index: &Index, path: &str) -> String {
    let tree = &index.tree;
    let above = tree.lineage(index.descend(path.as_bytes()).node);
    let claimed = above.filter(|&id| matches!(tree.nodes[id].role, Role::Claimed(_)));
    claimed.last().map_or_else(|| paths::parent(path).to_owned(), |id| tree.path(id))
}

impl Share {
    /// Each has about as many tabulars as the others.
    pub(super) fn of(shard: Shard, index: &Index) -> Self {
        let starts = (0..index.catalog.snapshot.tabulars.len()).filter_map(|at| start_of(index, at));
        let mut folders: Vec<_> = starts.map(|start| outermost_claim_above(index, &start)).collect();
        folders.sort_unstable();
        let end_of = |number: u32| {
            let before = folders.len() as u64 * u64::from(number) / u64::from(shard.count);
            folders.get(before as usize).cloned().unwrap_or_default()
        };
        Self {
            after: (shard.index > 1).then(|| end_of(shard.index - 1)),
            last: (shard.index < shard.count).then(|| end_of(shard.index)),
        }
    }

    pub(super) fn has(&self, path: &[u8]) -> bool {
        self.after.as_ref().is_none_or(|after| path > after.as_bytes())
            && self.last.as_ref().is_none_or(|last| path <= last.as_bytes())
    }

    /// Its part of a folder, by the keys that start from there. `None` if it has none.
    pub(super) fn within(&self, folder: &str) -> Option<Self> {
        let inside = |bound: &Option<String>| Some(bound.as_ref()?.strip_prefix(folder)?.to_owned());
        let part = Self { after: inside(&self.after), last: inside(&self.last) };
        let starts_later = part.after.is_none() && self.after.as_deref().is_some_and(|after| after > folder);
        let ends_earlier = self.last.as_deref().is_some_and(|last| last < folder);
        let is_empty = self.after.is_some() && self.after == self.last;
        (!starts_later && !ends_earlier && !is_empty).then_some(part)
    }
}
