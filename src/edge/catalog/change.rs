//! The spec's `DeleteFromTable` and `MergeInsertIntoTable`.

use super::query::{filter, not_built};
use crate::lance::connection::Merge;
use crate::lance::format::Where;
use crate::lance::namespace::id::Id;
use crate::lance::namespace::json::{models, read_strictly};
use crate::lance::namespace::request::{require_main, required};
use crate::{Result, error};
use serde_json::Value;

models! {
    struct DeleteFromTable {
        id: Id,
        branch: Option<String>,
        predicate: Option<String>,
    }

    struct MergeInsertIntoTable {
        id: Id,
        branch: Option<String>,
        on: Option<Vec<String>>,
        when_matched_update_all: Option<bool>,
        when_matched_update_all_filt: Option<String>,
        when_not_matched_insert_all: Option<bool>,
        when_not_matched_by_source_delete: Option<bool>,
        when_not_matched_by_source_delete_filt: Option<String>,
        // Neither changes the outcome.
        timeout: Option<String>,
        use_index: Option<bool>,
    }
}

pub(super) fn parse_delete(json: &Value) -> Result<Where> {
    let request: DeleteFromTable = read_strictly(json)?;
    require_main(&request.branch)?;
    Ok(filter(required("predicate", &request.predicate)?))
}

pub(super) fn parse_merge(json: &Value) -> Result<Merge> {
    let request: MergeInsertIntoTable = read_strictly(json)?;
    require_main(&request.branch)?;
    if request.when_matched_update_all_filt.is_some() {
        return Err(not_built("when_matched_update_all_filt"));
    }
    let delete_missing_where = request.when_not_matched_by_source_delete_filt.as_deref().map(filter);
    let delete_missing = request.when_not_matched_by_source_delete == Some(true);
    if delete_missing_where.is_some() && !delete_missing {
        return Err(error!(
            InvalidInput,
            "when_not_matched_by_source_delete_filt needs when_not_matched_by_source_delete=true"
        ));
    }
    Ok(Merge {
        on: required("on", &request.on)?.clone(),
        update_matched: request.when_matched_update_all == Some(true),
        insert_unmatched: request.when_not_matched_insert_all == Some(true),
        delete_missing,
        delete_missing_where,
        decoded_mib: None,
    })
}
