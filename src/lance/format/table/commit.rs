//! From one version of a table to the next: create, overwrite, append, restore and clone.

use super::{BasePath, Fragment, Lineage, Manifest, NewFragment, features};
use crate::base::io::Io;
use crate::lance::format::bytes::corrupt;
use crate::lance::format::proto::{
    append, base_path, clone, data_file, deletion_file, fragment, index, index_section, overwrite, restore,
    transaction,
};
use crate::lance::format::protobuf::{Builder, Message, message};
use crate::lance::format::rows::is_required;
use crate::lance::format::{FileFormat, Schema};
use crate::{Result, error};
use uuid::Uuid;

/// When a commit is made, and the id of its transaction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp {
    /// Milliseconds since 1970.
    pub now: i64,
    pub uuid: Uuid,
}

impl Stamp {
    pub fn new(io: &Io) -> Self {
        Self { now: io.now(), uuid: io.uuid() }
    }
}

fn successor(number: u64, step: u64, limit: u64) -> Result<u64> {
    let next = number.checked_add(step).filter(|&next| next <= limit);
    next.ok_or_else(|| corrupt("a version, fragment, field or row number is at its limit"))
}

/// A copy of `entry` that names `base` in field `number`, unless it already names a base.
fn based(entry: Message, number: u64, base: u64) -> Builder {
    entry.without(&[number]).optional_int(number, entry.optional_int(number).or(Some(base)))
}

impl Manifest {
    /// Version 1 of a new table.
    pub fn create<'a>(
        schema: &Schema,
        format: FileFormat,
        stable_row_ids: bool,
        fragments: impl IntoIterator<Item = &'a NewFragment>,
        stamp: Stamp,
    ) -> Result<Self> {
        let mut nothing = Self::default();
        if stable_row_ids {
            nothing.set_flag(features::STABLE_ROW_IDS);
        }
        nothing.overwrite(schema, format, fragments, stamp)
    }

    /// The next version, with only the rows of `fragments` and no indices. Metadata and config stay.
    pub fn overwrite<'a>(
        &self,
        schema: &Schema,
        format: FileFormat,
        fragments: impl IntoIterator<Item = &'a NewFragment>,
        stamp: Stamp,
    ) -> Result<Self> {
        let mut next = self.next()?;
        next.fragments.clear();
        next.indices.clear();
        let emptied = features::DELETION_FILES
            | features::ADDRESS_INDICES
            | features::COVERING_INDICES
            | features::MIXED_FILE_VERSIONS;
        next.reader_flags &= !emptied;
        next.writer_flags &= !emptied;
        next.storage_version = format.name().to_owned();
        next.schema = schema.numbered_from(0);
        if let Some(highest) = self.max_field_id {
            next.max_field_id = Some(successor(highest, schema.fields.len() as u64, i32::MAX as u64)?);
            next.schema = schema.numbered_from((highest as i32).saturating_add(1));
        }
        let operation = next.add(&mut fragments.into_iter())?;
        let operation = next.schema.encode_into(operation, overwrite::FIELDS, overwrite::SCHEMA_METADATA);
        Ok(next.stamped(self.version, transaction::OVERWRITE, operation, stamp))
    }

    /// Refuses a table that lakepath could not append to, whatever the rows.
    pub fn check_appendable(&self) -> Result<()> {
        features::check_writable(self.writer_flags)?;
        self.file_format().map(drop)
    }

    /// The next version, with `fragments` after the existing rows and all else as it was.
    pub fn append<'a>(
        &self,
        fragments: impl IntoIterator<Item = &'a NewFragment>,
        stamp: Stamp,
    ) -> Result<Self> {
        let mut next = self.next()?;
        let operation = next.add(&mut fragments.into_iter())?;
        Ok(next.stamped(self.version, transaction::APPEND, operation, stamp))
    }

    /// The next version, which is `old` again. Numbers that were given out since are not given out twice.
    pub fn restore(&self, old: &Self, stamp: Stamp) -> Result<Self> {
        let present = self.next()?;
        let mut next = old.next()?;
        if self.has_stable_row_ids() && !old.has_stable_row_ids()
            || self.max_field_id.is_some() && old.max_field_id.is_none()
        {
            return Err(error!(
                InvalidTableState,
                "version {} cannot be restored: the table has since taken up stable row or field ids",
                old.version
            ));
        }
        next.version = present.version;
        next.max_fragment_id = next.max_fragment_id.max(present.max_fragment_id);
        next.max_field_id = next.max_field_id.max(present.max_field_id);
        next.next_row_id = next.next_row_id.max(present.next_row_id);
        next.set_flag(self.writer_flags & features::MIXED_FILE_VERSIONS);
        Ok(next.stamped(
            self.version,
            transaction::RESTORE,
            message().int(restore::VERSION, old.version),
            stamp,
        ))
    }

    /// This version as the first of a new table, which reads its files from the table at `source`.
    pub fn shallow_clone(&self, source: &str, stamp: Stamp) -> Result<Self> {
        features::check_writable(self.writer_flags)?;
        if self.is_on_branch() {
            return Err(crate::error!(NotSupported, "lakepath cannot clone a branch"));
        }
        let base = match self.base_paths.iter().map(|base| base.id).max() {
            Some(highest) => successor(highest, 1, u32::MAX.into())?,
            None => 0,
        };
        let mut clone = self.clone();
        clone.set_flag(features::BASE_PATHS);
        let entry =
            message().int(base_path::ID, base).int(base_path::IS_TABLE, 1).text(base_path::PATH, source);
        clone.base_paths.push(BasePath::decode(Message::parse(&entry.0)?)?);
        for fragment in &mut clone.fragments {
            let old = Message::parse(&fragment.encoded)?;
            let mut new = old.without(&[fragment::FILES, fragment::DELETION_FILE]);
            for (number, base_id) in
                [(fragment::FILES, data_file::BASE_ID), (fragment::DELETION_FILE, deletion_file::BASE_ID)]
            {
                for file in old.messages(number)? {
                    new = new.child(number, based(file, base_id, base));
                }
            }
            *fragment = Fragment::decode(Message::parse(&new.0)?)?;
        }
        let indices = Message::parse(&self.indices)?.messages(index_section::INDICES)?;
        clone.indices = indices
            .into_iter()
            .fold(message(), |all, index| {
                all.child(index_section::INDICES, based(index, index::BASE_ID, base))
            })
            .0;
        let operation = message()
            .int(clone::IS_SHALLOW, 1)
            .int(clone::SOURCE_VERSION, self.version)
            .text(clone::SOURCE_PATH, source);
        Ok(clone.stamped(self.version, transaction::CLONE, operation, stamp))
    }

    pub(super) fn next(&self) -> Result<Self> {
        features::check_writable(self.writer_flags)?;
        let mut next = self.clone();
        // Numbers with the top bit set are Lance's detached versions.
        next.version = successor(self.version, 1, i64::MAX as u64)?;
        next.max_fragment_id =
            self.fragments.iter().map(|fragment| fragment.id).max().max(self.max_fragment_id);
        Ok(next)
    }

    fn set_flag(&mut self, flag: u64) {
        self.reader_flags |= flag;
        self.writer_flags |= flag;
    }

    /// Adds the fragments, and returns the start of the operation that says so.
    fn add(&mut self, fragments: &mut dyn Iterator<Item = &NewFragment>) -> Result<Builder> {
        let mut operation = message();
        for new in fragments {
            operation = operation.child(append::FRAGMENTS, self.add_fragment(new, Lineage::default())?);
        }
        Ok(operation)
    }

    /// Adds the fragment last, under the next id, and returns it as it is without one. With stable row ids, its
    /// first rows are those of `moved`, and the rest are new.
    pub(super) fn add_fragment(&mut self, new: &NewFragment, mut moved: Lineage) -> Result<Builder> {
        let stored = self
            .schema
            .select(&|old| is_required(old) || new.schema.columns().any(|new| new.name == old.field.name));
        let nulls_fit =
            new.schema.fields.iter().zip(&stored.fields).all(|(new, old)| old.nullable || !new.nullable);
        if !new.schema.same_columns(&stored) || !nulls_fit || new.format != self.file_format()? {
            return Err(error!(
                ConcurrentModification,
                "the table's schema or file format changed while the rows were written"
            ));
        }
        let id = self.max_fragment_id.map_or(Ok(0), |highest| successor(highest, 1, u32::MAX.into()))?;
        self.max_fragment_id = Some(id);
        let unnumbered = new.encode(&stored);
        let mut fragment = unnumbered.clone().int(fragment::ID, id);
        if self.has_stable_row_ids() {
            let first = self.next_row_id;
            let created = new.rows.saturating_sub(moved.len());
            self.next_row_id = successor(first, created, u64::MAX)?;
            moved.push_new(first, created, self.version);
            fragment = moved.encode_into(fragment);
        }
        self.fragments.push(Fragment::decode(Message::parse(&fragment.0)?)?);
        Ok(unnumbered)
    }

    /// Sets or clears the flag, after fragments have changed.
    pub(super) fn flag_deletion_files(&mut self) {
        self.reader_flags &= !features::DELETION_FILES;
        self.writer_flags &= !features::DELETION_FILES;
        if self.fragments.iter().any(|fragment| fragment.deletion.is_some()) {
            self.set_flag(features::DELETION_FILES);
        }
    }

    pub(super) fn stamped(mut self, read_version: u64, case: u64, operation: Builder, stamp: Stamp) -> Self {
        self.timestamp = stamp.now;
        self.transaction_file.clear();
        self.transaction = message()
            .int(transaction::READ_VERSION, read_version)
            .text(transaction::UUID, &stamp.uuid.to_string())
            .child(case, operation)
            .0;
        self
    }
}
