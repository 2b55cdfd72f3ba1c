//! Choosing the fragments to rewrite.

use crate::lance::format::{Fragment, Schema};
use uuid::{Builder, Uuid};

/// A new file is full once its rows take this much memory. They are held about four times while it is stored.
pub(super) const FULL_BYTES: usize = 8 << 20;
/// A fragment that takes less is worth merging.
pub(super) const SMALL_BYTES: usize = FULL_BYTES / 2;
/// About what each value takes in memory beside its bytes.
const BYTES_PER_VALUE: u64 = 8;

/// A file's size does not tell what its rows take in memory: a list of booleans takes seventy times as much. So that
/// a full file is never merged again, its name is a UUID of version 8, where others have 4.
pub(super) fn full_file_name(random: Uuid) -> Uuid {
    Builder::from_custom_bytes(random.into_bytes()).into_uuid()
}

fn is_small(fragment: &Fragment, schema: &Schema) -> bool {
    let values = fragment.physical_rows.saturating_mul(schema.fields.len() as u64);
    let mut bytes = values.saturating_mul(BYTES_PER_VALUE);
    for file in &fragment.files {
        let name = file.path.strip_suffix(".lance").and_then(|name| Uuid::try_parse(name).ok());
        if name.is_some_and(|name| name.get_version_num() == 8) {
            return false;
        }
        bytes = bytes.saturating_add(file.size);
    }
    bytes < SMALL_BYTES as u64
}

pub(super) fn holds_deleted_values(fragment: &Fragment, schema: &Schema) -> bool {
    fragment.deletion.is_some() || fragment.has_dead_column(schema)
}

/// The runs of neighbours that are worth rewriting together, among the fragments that are `free` to be rewritten.
///
/// Only the last file that a run makes is small, and its neighbours are not. So a second plan is empty.
pub(super) fn runs<'a>(
    fragments: &[&'a Fragment],
    schema: &Schema,
    is_free: &dyn Fn(&Fragment) -> bool,
) -> Vec<Vec<&'a Fragment>> {
    let stays = |fragment: &&Fragment| {
        !is_free(fragment) || !is_small(fragment, schema) && !holds_deleted_values(fragment, schema)
    };
    let mut runs = Vec::new();
    for run in fragments.split(stays) {
        if run.len() > 1 || run.iter().any(|only| holds_deleted_values(only, schema)) {
            runs.push(run.to_vec());
        }
    }
    runs
}
