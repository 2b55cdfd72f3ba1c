//! What an optimize has left, and where deleted rows may still be.

use super::{LeftFragments, LeftReason, Retained, RetainedReason, plan};
use crate::lance::connection::history::History;
use crate::lance::format::{Coverage, Fragment, Manifest, tags};
use crate::{Error, Result};
use roaring::RoaringBitmap;

/// `refusal` is why nothing could be rewritten, and `busy` the ids of the fragments that rivals kept changing.
pub(crate) fn left(
    latest: &Manifest,
    refusal: Option<&Error>,
    busy: &RoaringBitmap,
) -> Result<Vec<LeftFragments>> {
    let coverage = Coverage::of(latest)?;
    let all: Vec<_> = latest.fragments.iter().collect();
    let mut left: Vec<LeftFragments> = Vec::new();
    for fragment in plan::runs(&all, &latest.schema, &|_| true).concat() {
        let (reason, message) = match refusal {
            _ if coverage.covers(fragment) => (LeftReason::Index, covered(&coverage)),
            Some(refusal) => {
                (LeftReason::Unsupported, format!("optimize it with LanceDB: {}", refusal.message()))
            }
            None if busy.contains(fragment.id as u32) => {
                (LeftReason::Busy, "other writers kept changing these fragments; optimize again".into())
            }
            None => continue,
        };
        let position = left.iter().position(|entry| entry.reason == reason).unwrap_or(left.len());
        if position == left.len() {
            left.push(LeftFragments { reason, fragments: 0, deleted_rows: 0, message });
        }
        left[position].fragments += 1;
        left[position].deleted_rows += fragment.physical_rows - fragment.rows();
    }
    Ok(left)
}

fn covered(coverage: &Coverage) -> String {
    format!(
        "an index covers these fragments ({}), so only LanceDB can rewrite them",
        coverage.names.join(", ")
    )
}

fn retained(reason: RetainedReason, message: &str) -> Retained {
    Retained { reason, message: message.to_owned() }
}

fn in_version(latest: &Manifest) -> Result<Vec<Retained>> {
    let mut found = Vec::new();
    let is_unclean = |fragment: &Fragment| plan::holds_deleted_values(fragment, &latest.schema);
    if latest.fragments.iter().any(is_unclean) {
        let message = "fragments that were not rewritten hold deleted rows or a dropped column";
        found.push(retained(RetainedReason::Fragments, message));
    }
    let indices = Coverage::of(latest)?.names.join(", ");
    if !indices.is_empty() {
        let message =
            format!("an index keeps values of rows that were deleted after it was built: {indices}");
        found.push(retained(RetainedReason::Index, &message));
    }
    if !latest.base_paths.is_empty() {
        let message = "the table is a clone, and nothing is deleted from its source";
        found.push(retained(RetainedReason::Source, message));
    }
    Ok(found)
}

impl History<'_> {
    /// `refusal` is why the table could not be cleaned up.
    pub(super) async fn retained(&self, latest: &Manifest, refusal: Option<&Error>) -> Result<Vec<Retained>> {
        let mut found = in_version(latest)?;
        if let Some(refusal) = refusal {
            found.push(retained(
                RetainedReason::Versions,
                &format!("nothing was cleaned up: {}", refusal.message()),
            ));
            return Ok(found);
        }
        let tagged = tags::referenced_versions(self.io, &self.store).await?;
        let mut old = self.files(usize::MAX).await?;
        old.retain(|file| file.version < latest.version);
        if old.iter().any(|file| tagged.contains(&file.version)) {
            found.push(retained(RetainedReason::Tags, "a tag or a branch keeps an earlier version"));
        }
        if old.iter().any(|file| !tagged.contains(&file.version)) || latest.records_filter() {
            found.push(retained(RetainedReason::Versions, "earlier versions are too young to be cleaned up"));
        }
        if old.is_empty() && self.has_files_beside(latest).await? {
            let message = "there are files that the table does not read: a clone or a branch needs them, or an \
                unfinished write left them, whose files deleteUnverified removes";
            found.push(retained(RetainedReason::Files, message));
        }
        Ok(found)
    }
}
