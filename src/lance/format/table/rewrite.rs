//! The version in which some fragments' rows have moved to new files.

use super::{Coverage, Fragment, Lineage, Manifest, NewFragment, Stamp};
use crate::Result;
use crate::lance::format::Schema;
use crate::lance::format::bytes::ensure;
use crate::lance::format::proto::{data_file, delete, fragment, rewrite, rewrite_group, transaction};
use crate::lance::format::protobuf::{Builder, Message, message};

/// Fragments in their order, and the files that hold their live rows in the same order.
#[derive(Default)]
pub(crate) struct Replacement {
    pub old: Vec<Fragment>,
    pub new: Vec<(NewFragment, Lineage)>,
}

fn group(old: &[Fragment], new: &[Fragment]) -> Builder {
    let mut group = message();
    for (number, fragments) in [(rewrite_group::OLD_FRAGMENTS, old), (rewrite_group::NEW_FRAGMENTS, new)] {
        for fragment in fragments {
            group = group.bytes(number, &fragment.encoded);
        }
    }
    group
}

impl Fragment {
    /// Whether its files still hold the values of a column that was dropped or replaced.
    pub(crate) fn has_dead_column(&self, schema: &Schema) -> bool {
        let is_dead = |id: &u64| !schema.fields.iter().any(|field| field.id == *id as i32);
        let files = Message::parse(&self.encoded).and_then(|fragment| fragment.messages(fragment::FILES));
        let holds_one = |file: &Message| file.ints(data_file::FIELDS).unwrap_or_default().iter().any(is_dead);
        files.unwrap_or_default().iter().any(holds_one)
    }
}

impl Manifest {
    /// The next version, with the same rows. Every old fragment must be one of this version's, and have no index.
    ///
    /// Lance orders fragments by id, and new ones get the highest. So that the rows keep their order, the later
    /// fragments get new ids too, with the files they have. Lance reserves ids in a version of their own, because it
    /// remaps indices before it commits. Here they are given out by the commit itself.
    pub(crate) fn rewrite(&self, replacements: &[Replacement], stamp: Stamp) -> Result<Self> {
        let coverage = Coverage::of(self)?;
        let replaced = roaring::RoaringBitmap::from_iter(
            replacements.iter().flat_map(|replacement| &replacement.old).map(|old| old.id as u32),
        );
        let mut next = self.next()?;
        let mut staying = Vec::new();
        let mut operation = message();
        for fragment in std::mem::take(&mut next.fragments) {
            let added = next.fragments.len();
            if replaced.contains(fragment.id as u32) {
                let starts_here = |replacement: &&Replacement| replacement.old[0].id == fragment.id;
                let Some(Replacement { old, new }) = replacements.iter().find(starts_here) else { continue };
                for (file, lineage) in new {
                    next.add_fragment(file, lineage.clone())?;
                }
                operation = operation.child(rewrite::GROUPS, group(old, &next.fragments[added..]));
            // A deletion file has its fragment's id in its name.
            } else if added == 0 || fragment.deletion.is_some() || coverage.covers(&fragment) {
                staying.push(fragment);
            } else {
                next.add_again(&fragment)?;
                operation = operation.child(rewrite::GROUPS, group(&[fragment], &next.fragments[added..]));
            }
        }
        staying.append(&mut next.fragments);
        next.fragments = staying;
        next.flag_deletion_files();
        // To reserve no fragments is Lance's change that conflicts with nothing.
        let case =
            if replacements.is_empty() { transaction::RESERVE_FRAGMENTS } else { transaction::REWRITE };
        Ok(next.stamped(self.version, case, operation, stamp))
    }

    /// Adds a fragment last, under the next id.
    fn add_again(&mut self, fragment: &Fragment) -> Result<()> {
        let highest = self.max_fragment_id.unwrap_or(0);
        ensure(highest < u32::MAX.into(), "its fragment ids are used up")?;
        self.max_fragment_id = Some(highest + 1);
        let renumbered =
            Message::parse(&fragment.encoded)?.without(&[fragment::ID]).int(fragment::ID, highest + 1);
        self.fragments.push(Fragment::decode(Message::parse(&renumbered.0)?)?);
        Ok(())
    }

    /// Whether it may record the filter of a delete, which may well name the person whose rows were deleted.
    pub(crate) fn records_filter(&self) -> bool {
        let delete = Message::parse(&self.transaction).and_then(|made| made.message(transaction::DELETE));
        let is_in_own_file = self.transaction.is_empty() && !self.transaction_file.is_empty();
        is_in_own_file || delete.is_ok_and(|delete| !delete.bytes(delete::PREDICATE).is_empty())
    }
}
