//! The rows of each fragment that a change affects.

use crate::Result;
use crate::base::io::{Io, each};
use crate::lance::format::{DataFile, Filter, Fragment, Match, Reader, Source};
use roaring::RoaringBitmap;
use std::rc::Rc;

/// Fragments are searched side by side while they have no more rows than this together, which bounds the memory.
const ROWS_AT_ONCE: u64 = 8192;

/// What a search found in one fragment. All are rows that are not deleted yet.
#[derive(Clone)]
pub(super) struct Findings {
    id: u64,
    files: Vec<DataFile>,
    /// The rows that were deleted already.
    pub deleted: Rc<RoaringBitmap>,
    /// In the order of their offsets.
    pub matches: Vec<Match>,
    pub to_delete: RoaringBitmap,
}

/// What to look for.
pub(super) struct Search {
    pub source: Option<Source>,
    /// Whether the rows that the source does not match are deleted, as far as `filter` lets them.
    pub deletes: bool,
    pub filter: Option<Filter>,
}

impl Search {
    /// The findings in each fragment. Those of an `earlier` version spare the reading of fragments that it had.
    pub(super) async fn run(
        &self,
        io: &Io,
        reader: &Reader,
        mut fragments: &[Fragment],
        earlier: &[Findings],
    ) -> Result<Vec<Findings>> {
        let mut all = Vec::new();
        while !fragments.is_empty() {
            let mut rows = 0u64;
            let fits = |fragment: &&Fragment| {
                rows = rows.saturating_add(fragment.physical_rows);
                rows <= ROWS_AT_ONCE
            };
            let (group, rest) = fragments.split_at(fragments.iter().take_while(fits).count().max(1));
            all.extend(each(group, async |fragment| self.run_in(io, reader, fragment, earlier).await).await?);
            fragments = rest;
        }
        Ok(all)
    }

    async fn run_in(
        &self,
        io: &Io,
        reader: &Reader,
        fragment: &Fragment,
        earlier: &[Findings],
    ) -> Result<Findings> {
        let deleted = reader.deleted(io, fragment).await?;
        let known = earlier.binary_search_by_key(&fragment.id, |found| found.id).ok().map(|at| &earlier[at]);
        // A restore may have brought deleted rows back.
        if let Some(known) =
            known.filter(|known| known.files == fragment.files && known.deleted.is_subset(&deleted))
        {
            return Ok(known.clone().without(deleted));
        }
        let mut matches = Vec::new();
        if let Some(source) = self.source.as_ref().filter(|source| source.batch.rows() > 0) {
            for block in reader.blocks(io, fragment, &source.key_columns).await? {
                let keys =
                    reader.read(io, fragment, &source.key_columns, std::slice::from_ref(&block)).await?;
                source.find(&keys, block.start, &mut matches);
            }
        }
        let mut to_delete = RoaringBitmap::new();
        match &self.filter {
            _ if !self.deletes => {}
            Some(filter) => to_delete = reader.matching(io, fragment, filter).await?,
            None => drop(to_delete.insert_range(0..fragment.physical_rows as u32)),
        }
        for found in &matches {
            to_delete.remove(found.offset);
        }
        let files = fragment.files.clone();
        Ok(Findings { id: fragment.id, files, deleted: Rc::default(), matches, to_delete }.without(deleted))
    }
}

impl Findings {
    fn without(mut self, deleted: Rc<RoaringBitmap>) -> Self {
        self.matches.retain(|found| !deleted.contains(found.offset));
        self.to_delete -= &*deleted;
        Self { deleted, ..self }
    }
}
