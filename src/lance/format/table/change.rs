//! The versions that a delete and an upsert make.
//!
//! Rows never change in place: the old ones are marked as deleted, and their new values go into a new fragment. So the
//! indices stay as they are. Lance leaves deleted rows out of their answers, and scans fragments that they do not cover.

use super::{Fragment, Lineage, Manifest, NewFragment, Stamp};
use crate::Result;
use crate::lance::format::proto::{delete, deletion_file, fragment, transaction, update};
use crate::lance::format::protobuf::{Builder, Message, message};
use crate::lance::format::{Array, Field, Schema, arrow};
use roaring::RoaringBitmap;

/// Where Lance turns from a list of offsets to a bitmap.
const BITMAP_FROM_ROWS: u64 = 5000;

/// What becomes of the fragments that lose rows.
#[derive(Default)]
pub(crate) struct Removals {
    /// With their new deletion files, in the table's order.
    updated: Vec<Fragment>,
    /// The ids of those that have no row left, in the table's order.
    removed: Vec<u64>,
    /// The key and bytes of each new deletion file.
    pub files: Vec<(String, Vec<u8>)>,
}

fn offset_list(deleted: &RoaringBitmap) -> Result<Vec<u8>> {
    let schema = Schema::default().with(Field::new("row_id", "uint32", false));
    let mut rows = Array::rows(schema.trees().map(Array::column).collect::<Result<_>>()?)?;
    let offsets = &mut rows.children[0].values;
    for offset in deleted {
        offsets.bytes.extend_from_slice(&offset.to_le_bytes());
        offsets.end_row(false);
    }
    rows.values.end_rows(deleted.len() as usize, 0);
    arrow::write_file(&schema, &[rows])
}

fn bitmap(mut deleted: RoaringBitmap) -> Vec<u8> {
    let mut bytes = Vec::new();
    // Early releases of Lance cannot read runs.
    deleted.remove_run_compression();
    deleted.serialize_into(&mut bytes).ok();
    bytes
}

impl Removals {
    /// `deleted` includes the rows that were deleted before. `file_id` is random.
    pub(crate) fn add(
        &mut self,
        old: &Fragment,
        deleted: RoaringBitmap,
        read_version: u64,
        file_id: u64,
    ) -> Result<()> {
        if deleted.len() >= old.physical_rows {
            self.removed.push(old.id);
            return Ok(());
        }
        let is_bitmap = deleted.len() >= BITMAP_FROM_ROWS;
        // It names no base path, so a clone keeps it in its own folder.
        let file = message()
            .int(deletion_file::TYPE, is_bitmap.into())
            .int(deletion_file::READ_VERSION, read_version)
            .int(deletion_file::ID, file_id)
            .int(deletion_file::ROWS, deleted.len());
        let rest = Message::parse(&old.encoded)?.without(&[fragment::DELETION_FILE]);
        let new = Fragment::decode(Message::parse(&rest.child(fragment::DELETION_FILE, file).0)?)?;
        let bytes = if is_bitmap { bitmap(deleted) } else { offset_list(&deleted)? };
        self.files.extend(new.deletion.as_ref().map(|file| (file.key.clone(), bytes)));
        self.updated.push(new);
        Ok(())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.updated.is_empty() && self.removed.is_empty()
    }

    /// The start of an operation, from which LanceDB's writers tell whether they have changed the same rows.
    fn encode(&self, updated: u64, removed: u64) -> Builder {
        let operation = message().ints(removed, &self.removed);
        self.updated.iter().fold(operation, |operation, new| operation.bytes(updated, &new.encoded))
    }
}

impl Manifest {
    /// The next version, without some rows. Unlike Lance's, it does not record the filter, which nothing reads and
    /// which may name the person whose rows are being erased.
    pub(crate) fn delete(&self, removals: &Removals, stamp: Stamp) -> Result<Self> {
        let operation = removals.encode(delete::UPDATED_FRAGMENTS, delete::REMOVED_IDS);
        Ok(self.next_without(removals)?.stamped(self.version, transaction::DELETE, operation, stamp))
    }

    /// The next version, without some rows and with those of `new`, whose first rows replace those of `replaced`.
    ///
    /// It does not list the inserted keys. A LanceDB writer that guards a primary key then always runs again.
    pub(crate) fn update(
        &self,
        removals: &Removals,
        new: &NewFragment,
        mut replaced: Lineage,
        stamp: Stamp,
    ) -> Result<Self> {
        let mut next = self.next_without(removals)?;
        replaced.mark_updated(next.version);
        let fields: Vec<u64> = self.schema.fields.iter().map(|field| field.id as u64).collect();
        let operation = removals
            .encode(update::UPDATED_FRAGMENTS, update::REMOVED_IDS)
            .child(update::NEW_FRAGMENTS, next.add_fragment(new, replaced)?)
            .ints(update::REWRITTEN_FIELDS, &fields);
        Ok(next.stamped(self.version, transaction::UPDATE, operation, stamp))
    }

    fn next_without(&self, removals: &Removals) -> Result<Self> {
        let mut next = self.next()?;
        let mut updated = removals.updated.iter().peekable();
        let mut removed = removals.removed.iter().peekable();
        next.fragments.retain_mut(|fragment| {
            if let Some(new) = updated.next_if(|new| new.id == fragment.id) {
                fragment.clone_from(new);
            }
            removed.next_if_eq(&&fragment.id).is_none()
        });
        next.flag_deletion_files();
        Ok(next)
    }
}
