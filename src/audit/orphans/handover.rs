//! All that a shard tells the merge: version 3 of the stored form.

use super::files::{HOLDS, Holder};
use super::memo::Answers;
use super::needs::{Borrowing, Need, Role, Table, Unlisted};
use super::wire::{Carry, Wire, carried, packed, unpacked};
use crate::audit::listing::Notes;
use crate::audit::{Reason, Settings};
use base64::prelude::{BASE64_STANDARD, Engine};
use twox_hash::XxHash64;

/// What all the shards of one search have in common.
#[derive(Default)]
pub(super) struct Inputs {
    /// A snapshot's JSON, without its time.
    pub catalog: String,
    pub is_table_list: bool,
    pub settings: Settings,
    pub older_than_ms: i64,
    pub skip: Vec<String>,
}
carried!(Inputs: catalog, is_table_list, settings, older_than_ms, skip);
carried!(Settings: base, warehouse_base, max_folders);

#[derive(Default)]
pub(super) struct Handover {
    /// Only the first shard has them.
    pub inputs: Option<Inputs>,
    pub now: i64,
    pub listed_at: i64,
    pub catalog_time: Option<i64>,

    pub notes: Notes,
    pub warnings: Vec<String>,
    pub used_base: bool,
    pub has_sizes: bool,
    pub has_uncounted_versions: bool,
    /// The listed files of its share that are not settled, in chunks of a spool.
    pub files: Vec<Vec<u8>>,

    /// Its tables, by their positions in the catalog.
    pub tables: Vec<(usize, Table)>,
    /// A [`Held`] for each file that they need in their own folders and its share.
    pub held: Vec<u8>,
    /// What else they need, which only the merge can compare with the listing.
    pub borrowed: Vec<Need>,
    pub unlisted: Vec<Unlisted>,
    pub unconfirmed: u64,
    pub likenesses: Vec<u64>,
    pub has_blobs: bool,
    pub doubted: Vec<String>,
    pub answers: Answers,
}
carried!(Handover: inputs, now, listed_at, catalog_time, notes, warnings, used_base, has_sizes,
    has_uncounted_versions, files, tables, held, borrowed, unlisted, unconfirmed, likenesses, has_blobs, doubted,
    answers);

/// A needed file, by the hash of its path.
#[derive(Default)]
pub(super) struct Held {
    pub key: u64,
    /// Its size, if it is settled: listed, and of no further use to the merge than to be counted.
    pub settled_bytes: Option<u64>,
    pub holders: Vec<Holder>,
}
carried!(Held: key, settled_bytes, holders);

carried!(Table: folders, root, working_folder, is_left_alone, unreadable, has_unread_file, doubt, may_be_cleaned,
    uuid, version, flink_jobs, borrowed);
carried!(Borrowing: files, has_subfolders);
carried!(Need: holder, path, role, size);
carried!(Unlisted: path, table, role, least_bytes);

impl Carry for Holder {
    fn carry(&mut self, wire: &mut Wire) {
        let mut number = self.table * HOLDS.len() + self.hold as usize;
        number.carry(wire);
        *self = Self { table: number / HOLDS.len(), hold: HOLDS[number % HOLDS.len()] };
    }
}

impl Carry for Role {
    fn carry(&mut self, wire: &mut Wire) {
        use Role::*;
        const ROLES: [Role; 8] =
            [Metadata, EarlierMetadata, Statistics, ManifestList, Manifest, Data, Deletes, Index];
        let mut number = ROLES.iter().position(|role| role == self).unwrap_or_default();
        number.carry(wire);
        *self = ROLES[number % ROLES.len()];
    }
}

impl Carry for Option<Reason> {
    fn carry(&mut self, wire: &mut Wire) {
        wire.json(self);
    }
}

impl Carry for Notes {
    fn carry(&mut self, wire: &mut Wire) {
        wire.json(self);
    }
}

/// It covers the `label` too, so that one shard cannot pass for another.
fn checksum(label: &str, bytes: &[u8]) -> [u8; 8] {
    XxHash64::oneshot(XxHash64::oneshot(0, label.as_bytes()), bytes).to_le_bytes()
}

impl Handover {
    pub(super) fn into_text(mut self, label: &str) -> String {
        let mut bytes = packed(&mut self);
        drop(self);
        bytes.extend(checksum(label, &bytes));
        BASE64_STANDARD.encode(bytes)
    }

    pub(super) fn from_text(text: &str, label: &str) -> Option<Self> {
        let bytes = BASE64_STANDARD.decode(text).ok()?;
        let (bytes, sum) = bytes.split_last_chunk()?;
        unpacked(Some(bytes).filter(|bytes| checksum(label, bytes) == *sum)?)
    }
}
