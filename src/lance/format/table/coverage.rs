//! Which fragments a table's indices cover. An index finds rows by their place, so those must not move.

use super::{Fragment, Manifest};
use crate::Result;
use crate::lance::format::proto::{index, index_section};
use crate::lance::format::protobuf::Message;
use roaring::RoaringBitmap;

/// Lance's record of a compaction that the other indices have yet to follow. Their own lists are then out of date.
const FRAGMENT_REUSE: &str = "__lance_frag_reuse";

#[derive(Default)]
pub(crate) struct Coverage {
    /// The names of the indices.
    pub names: Vec<String>,
    fragments: RoaringBitmap,
    /// Whether any fragment may be covered.
    is_unknown: bool,
}

impl Coverage {
    pub(crate) fn of(manifest: &Manifest) -> Result<Self> {
        let mut coverage = Self::default();
        let mut is_outdated = false;
        for index in Message::parse(&manifest.indices)?.messages(index_section::INDICES)? {
            let name = index.text(index::NAME)?.to_owned();
            if name == FRAGMENT_REUSE {
                is_outdated = true;
                continue;
            }
            match RoaringBitmap::deserialize_from(index.bytes(index::FRAGMENTS)) {
                Ok(fragments) => coverage.fragments.extend(&fragments),
                // Early releases of Lance kept no list.
                Err(_) => coverage.is_unknown = true,
            }
            if !coverage.names.contains(&name) {
                coverage.names.push(name);
            }
        }
        coverage.is_unknown |= is_outdated && !coverage.names.is_empty();
        Ok(coverage)
    }

    pub(crate) fn covers(&self, fragment: &Fragment) -> bool {
        self.is_unknown || self.fragments.contains(fragment.id as u32)
    }
}
