//! Knows the trash by its paths. A sweep keeps the file `KEY` of a bucket at `…/_lakepath_trash/RUN/files/KEY`.

use super::uri;

/// It is the same however a key is encoded.
pub(super) const NAME: &str = "_lakepath_trash";
pub(super) const FOLDER: &str = "_lakepath_trash/";

/// Splits a canonical path after its trash folder, if it lies in one.
pub(super) fn split(path: &[u8]) -> Option<(&[u8], &[u8])> {
    if !super::scan::holds(path, NAME.as_bytes()) {
        return None;
    }
    let mut starts = memchr::memchr_iter(b'/', path).map(|slash| slash + 1);
    let start = starts.find(|&start| path[start..].starts_with(FOLDER.as_bytes()))?;
    Some(path.split_at(start + FOLDER.len()))
}

/// The run that moved a file to this path, and the path that it had.
pub(super) fn origin(path: &[u8]) -> Option<(&str, Vec<u8>)> {
    let inside = split(path)?.1;
    let (run, rest) = inside.split_at(memchr::memchr(b'/', inside)?);
    let key = rest.strip_prefix(b"/files/")?;
    // The name goes into a command that users paste.
    let is_a_run = !run.is_empty() && run.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'-');
    let run = str::from_utf8(run).ok().filter(|_| is_a_run)?;
    Some((run, [&path[..uri::root_length(path)], key].concat()))
}

/// For a report that has found files in the trash which a table misses.
pub(super) fn advice(what: &str, run: &str) -> String {
    format!(
        "The trash holds {what}. To put back all that its run took, add --yes --undo {run} to the lakepath sweep command."
    )
}
