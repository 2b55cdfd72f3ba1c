//! The one commit of a compaction, worked out again whenever another writer comes first.

use super::CompactionStats;
use super::copy::Copier;
use super::plan;
use crate::Result;
use crate::base::io::Task;
use crate::lance::connection::history::History;
use crate::lance::connection::revise::{Reviser, Uploads};
use crate::lance::format::{Coverage, Fragment, Manifest, Replacement, Schema, Stamp};
use roaring::RoaringBitmap;

/// How often rows are copied. After that, fragments that rivals keep changing are left, and the rest is committed.
const ROUNDS: u32 = 4;

#[derive(Default)]
pub(super) struct Compaction {
    /// Whether a version that records a delete's filter is to be replaced, even if no fragment is.
    buries_filter: bool,
    /// When the version was made that the last attempt would replace, if there was anything to commit.
    pub replaced_at: Option<i64>,
    /// The ids of the fragments that were left to rivals.
    pub busy: RoaringBitmap,
    /// Later fragments are left for the next time, or steady appends would keep it from ever finishing.
    last_id: Option<u64>,
    rounds: u32,
    done: Vec<Replacement>,
    /// Those that `done` was written for.
    schema: Schema,
    storage_version: String,
}

impl Reviser for Compaction {
    fn revise<'a>(
        &'a mut self,
        history: &'a History<'_>,
        base: &'a Manifest,
        uploads: &'a mut Uploads,
    ) -> Task<'a, Result<Option<Manifest>>> {
        Box::pin(async move {
            let io = history.io;
            let coverage = Coverage::of(base)?;
            for replacement in std::mem::take(&mut self.done) {
                let mut is_good = self.still_fits(&replacement, base, &coverage);
                for (file, _) in &replacement.new {
                    is_good = is_good && uploads.holds(history, &file.key()).await?;
                }
                self.done.extend(is_good.then_some(replacement));
            }
            let runs = self.plan(base, &coverage);
            if !runs.is_empty() {
                let mut copier = Copier::new(history, base, uploads)?;
                let reader = history.reader(base).await?;
                for run in runs {
                    copier.copy(&reader, &run, &mut self.done).await?;
                }
            }
            let has_work = !self.done.is_empty() || self.buries_filter && base.records_filter();
            self.replaced_at = has_work.then_some(base.timestamp);
            has_work.then(|| base.rewrite(&self.done, Stamp::new(io))).transpose()
        })
    }
}

impl Compaction {
    pub(super) fn burying_filter(buries_filter: bool) -> Self {
        Self { buries_filter, ..Self::default() }
    }

    /// Any change to a fragment's rows or columns changes its entry in the manifest.
    fn still_fits(&self, replacement: &Replacement, base: &Manifest, coverage: &Coverage) -> bool {
        let is_unchanged = |old: &Fragment| {
            let position = base.fragments.binary_search_by_key(&old.id, |fragment| fragment.id);
            position.is_ok_and(|position| base.fragments[position] == *old) && !coverage.covers(old)
        };
        self.schema == base.schema
            && self.storage_version == base.storage_version
            && replacement.old.iter().all(is_unchanged)
    }

    /// The runs that are yet to be copied in this round.
    fn plan<'a>(&mut self, base: &'a Manifest, coverage: &Coverage) -> Vec<Vec<&'a Fragment>> {
        self.schema = base.schema.clone();
        self.storage_version = base.storage_version.clone();
        // With no work to lose, the rows may as well be followed to fragments that a rival has made.
        if self.done.is_empty() {
            self.last_id = base.fragments.iter().map(|fragment| fragment.id).max();
        }
        let copied = ids(self.done.iter().flat_map(|replacement| &replacement.old));
        let is_free =
            |fragment: &Fragment| Some(fragment.id) <= self.last_id && !copied.contains(fragment.id as u32);
        let uncovered: Vec<_> = base.fragments.iter().filter(|fragment| !coverage.covers(fragment)).collect();
        let runs = plan::runs(&uncovered, &base.schema, &is_free);
        if self.rounds == ROUNDS {
            self.busy = ids(runs.into_iter().flatten());
            return Vec::new();
        }
        self.rounds += u32::from(!runs.is_empty());
        runs
    }

    pub(super) fn stats(&self) -> CompactionStats {
        let mut stats = CompactionStats::default();
        for Replacement { old, new } in &self.done {
            stats.fragments_removed += old.len();
            stats.files_removed += old.iter().map(|fragment| fragment.keys().len()).sum::<usize>();
            stats.fragments_added += new.len();
            stats.files_added += new.len();
        }
        stats
    }
}

fn ids<'a>(fragments: impl Iterator<Item = &'a Fragment>) -> RoaringBitmap {
    fragments.map(|fragment| fragment.id as u32).collect()
}
