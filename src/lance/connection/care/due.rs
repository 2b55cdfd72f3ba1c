//! A first look at a table: what is due, and about how many storage calls that takes.
//!
//! It only spares idle tables the work. What is deleted is settled later, by the cleanup's own checks.

use crate::Result;
use crate::base::io::{Io, Store};
use crate::lance::connection::optimize::{self, Cutoff, LeftFragments};
use crate::lance::format::cleaning::NotesAndHolds;
use crate::lance::format::{Fragment, Manifest, count_superseded, list_versions, read_manifest, tags};

/// Of the look itself, at a table with a tag or two.
pub(super) const LOOK_CALLS: u64 = 8;
/// Of the steps that every compaction takes, and of those of a cleanup before and after the search for clones.
const COMPACTION_CALLS: u64 = 20;
const VERSION_REMOVAL_CALLS: u64 = 44;
pub(super) const FILE_REMOVAL_CALLS: u64 = 16;
/// Each tag and branch is read again before and after every deletion.
const CALLS_PER_TAG: u64 = 6;

#[derive(Default)]
pub(super) struct Due {
    pub compaction: bool,
    pub cleanup: bool,
    pub calls: u64,
    /// What no compaction can rewrite.
    pub left: Vec<LeftFragments>,
}

/// A small file is read whole. A larger one is read a column at a time, and a block at a time.
fn calls_to_copy(fragment: &Fragment, fields: u64) -> u64 {
    const SMALL_BYTES: u64 = 64 << 10;
    const BLOCK_BYTES: u64 = 2 << 20;
    let sizes = fragment.files.iter().map(|file| match file.size {
        1..SMALL_BYTES => 1,
        size => (size / BLOCK_BYTES + 1).saturating_mul(fields + 3),
    });
    sizes.fold(u64::from(fragment.deletion.is_some()), u64::saturating_add)
}

impl Due {
    pub(super) async fn find(io: &Io, table: &Store, cutoff: Cutoff, compacts: bool) -> Result<Self> {
        let mut due = Self::default();
        let versions = list_versions(io, table).await?;
        let Some(newest) = versions.last() else { return Ok(due) };
        let mut old = count_superseded(io, table, &versions, cutoff.time).await?;
        if compacts {
            match read_manifest(io, table, &newest.object.key).await? {
                Some(latest) => due.plan_compaction(&latest, cutoff)?,
                None => due.compaction = true,
            }
        }
        // The version that a compaction replaces goes too.
        if due.compaction && cutoff.is_now {
            old = versions.len();
        }
        let tagged = if old > 0 { tags::referenced_versions(io, table).await? } else { Vec::new() };
        due.cleanup = versions[..old].iter().any(|file| !tagged.contains(&file.version))
            || due.compaction && cutoff.is_now
            || !NotesAndHolds::read(io, table).await?.is_empty();
        if due.cleanup {
            // Every version is read, and those that go are read again in case they must be put back.
            let reads = (versions.len() + old) as u64 + CALLS_PER_TAG * tagged.len() as u64;
            due.calls = due.calls.saturating_add(VERSION_REMOVAL_CALLS + FILE_REMOVAL_CALLS + reads);
        }
        Ok(due)
    }

    fn plan_compaction(&mut self, latest: &Manifest, cutoff: Cutoff) -> Result<()> {
        let fragments = optimize::worth_rewriting(latest)?;
        self.compaction = !fragments.is_empty() || cutoff.is_now && latest.records_filter();
        if self.compaction {
            let fields = latest.schema.fields.len() as u64;
            let copies = fragments.iter().map(|fragment| calls_to_copy(fragment, fields));
            self.calls = copies.fold(COMPACTION_CALLS, u64::saturating_add);
        }
        self.left = optimize::left(latest, None, &Default::default())?;
        Ok(())
    }
}
