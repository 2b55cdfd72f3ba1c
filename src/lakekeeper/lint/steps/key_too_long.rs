use crate::lakekeeper::lint::{Event, Finding};
use crate::layout::object_key;

lint! {
    /// The table's folder leaves no room for its files' names.
    ///
    /// Object stores take keys of at most 1024 bytes, and Lakekeeper does not check that. Encoding
    /// triples every byte outside ASCII, so one CJK character takes nine.
    ///
    /// Shorten the names, or use `{uuid}` alone in a template.
    "key-too-long", Warning, Create(check)
}

const MAX_KEY_BYTES: usize = 1024;
const METADATA_FILE: &str = "/metadata/00000-00000000-0000-0000-0000-000000000000.gz.metadata.json";

fn check(event: &Event) -> Option<Finding> {
    let (_, location) = event
        .created_tabular()
        .filter(|(_, location)| location.len() + METADATA_FILE.len() > MAX_KEY_BYTES)?;
    let bytes = object_key(location).len() + METADATA_FILE.len();
    let message = format!(
        "the key of this table's first metadata file would have {bytes} bytes, and a store takes at most {MAX_KEY_BYTES}"
    );
    (bytes > MAX_KEY_BYTES)
        .then(|| Finding::new("name", message, "shorten the names, or use {uuid} alone in a template"))
}
