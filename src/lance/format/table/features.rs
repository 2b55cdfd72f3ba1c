//! Table feature flags: which ones lakepath can read past, and which it can write under.

use crate::{Result, error};

pub(super) const DELETION_FILES: u64 = 1 << 0;
pub(super) const STABLE_ROW_IDS: u64 = 1 << 1;
pub(super) const OLD_V2_MARKER: u64 = 1 << 2;
pub(super) const CONFIG: u64 = 1 << 3;
pub(super) const BASE_PATHS: u64 = 1 << 4;
const NO_TRANSACTION_FILE: u64 = 1 << 5;
pub(super) const COVERING_INDICES: u64 = 1 << 7;
pub(super) const MIXED_FILE_VERSIONS: u64 = 1 << 8;
const FRAGMENT_REUSE_INDEX: u64 = 1 << 10;
const SPILLED_ROW_LINEAGE: u64 = 1 << 11;
const MANAGED_BLOBS: u64 = 1 << 14;
const NON_REUSABLE_FIELD_IDS: u64 = 1 << 15;
/// A table with stable row ids has an index that holds rows' addresses. So the index must never be said to cover
/// a fragment that its rows have moved to, and lakepath never changes what an index covers.
pub(super) const ADDRESS_INDICES: u64 = 1 << 18;

/// Features that ask nothing more of a new version than lakepath does.
const WRITABLE: u64 = DELETION_FILES
    | STABLE_ROW_IDS
    | OLD_V2_MARKER
    | CONFIG
    | BASE_PATHS
    | NO_TRANSACTION_FILE
    | COVERING_INDICES
    | MIXED_FILE_VERSIONS
    | NON_REUSABLE_FIELD_IDS
    | ADDRESS_INDICES;

/// Features that leave the schema, the row count and plain columns where they are.
const READABLE: u64 = WRITABLE | FRAGMENT_REUSE_INDEX | SPILLED_ROW_LINEAGE | MANAGED_BLOBS;

fn check(flags: u64, supported: u64, action: &str) -> Result<()> {
    let unknown = flags & !supported;
    if unknown == 0 {
        return Ok(());
    }
    let bit = unknown.trailing_zeros();
    let feature = match bit {
        6 => "data overlay files",
        9 | 10 => "a fragment reuse index",
        11 => "row lineage in data files",
        12 => "a fragment tree",
        14 => "managed blobs",
        _ => "a newer Lance feature",
    };
    Err(error!(
        Unsupported,
        "lakepath cannot {action} a table that uses {feature} (feature flag {})",
        1u64 << bit
    ))
}

pub(super) fn check_readable(reader_flags: u64) -> Result<()> {
    check(reader_flags, READABLE, "read")
}

/// For telling which files a version needs. A fragment reuse index keeps its file in its own folder.
pub(super) fn check_traceable(flags: u64) -> Result<()> {
    check(flags, WRITABLE | FRAGMENT_REUSE_INDEX, "account for the files of")
}

pub(super) fn check_writable(writer_flags: u64) -> Result<()> {
    check(writer_flags, WRITABLE, "write to")
}
