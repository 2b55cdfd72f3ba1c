//! Where a column is cut into pages, so that its nulls take no room.

use crate::lance::format::column::NULL_PAGE_BYTES;
use std::ops::Range;

/// The rows of each page, and whether all are null. A page of values has room for each of its nulls too, so a
/// long run of nulls gets its own.
pub(super) fn pages(nulls: &[bool], stride: usize) -> Vec<(Range<usize>, bool)> {
    let mut pages: Vec<(Range<usize>, bool)> = Vec::new();
    let mut start = 0;
    for run in nulls.chunk_by(|one, next| one == next) {
        let end = start + run.len();
        let is_null =
            run[0] && (run.len() == nulls.len() || run.len() >= NULL_PAGE_BYTES.div_ceil(stride.max(1)));
        match pages.last_mut() {
            Some((rows, false)) if !is_null => rows.end = end,
            _ => pages.push((start..end, is_null)),
        }
        start = end;
    }
    pages
}
