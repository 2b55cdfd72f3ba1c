//! Where a run stopped. A cursor names its work and its namespace too, since any other run would skip tables by it.

use crate::{Result, error};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const FORMAT: &str = "1";

/// The cursors of one kind of run over one namespace.
pub(super) struct Cursors {
    head: String,
}

fn path(names: &[String]) -> String {
    Vec::from_iter(names.iter().map(|name| utf8_percent_encode(name, NON_ALPHANUMERIC).to_string())).join("/")
}

impl Cursors {
    pub(super) fn new(work: &str, namespace: &[String]) -> Self {
        Self { head: format!("{FORMAT}:{work}:{}:", path(namespace)) }
    }

    pub(super) fn after(&self, id: &[String]) -> String {
        format!("{}{}", self.head, path(id))
    }

    /// The id of the last table that was done. Without a cursor it is empty, and so sorts before every table's.
    pub(super) fn read(&self, cursor: Option<&str>) -> Result<Vec<String>> {
        let Some(cursor) = cursor.map(str::trim).filter(|cursor| !cursor.is_empty()) else {
            return Ok(Vec::new());
        };
        let names = cursor.strip_prefix(&self.head).unwrap_or_default().split('/');
        let id = Vec::from_iter(names.map(|name| percent_decode_str(name).decode_utf8_lossy().into_owned()));
        match self.after(&id) == cursor {
            true => Ok(id),
            false => Err(error!(
                InvalidInput,
                "the cursor is not from a run of this kind over this namespace; leave it out to start again"
            )),
        }
    }
}
