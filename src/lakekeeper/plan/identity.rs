//! What tells one snapshot from another.

use super::state::read_marked;
use crate::Result;
use crate::base::input::{Node, Value};
use crate::base::time::rfc3339;
use crate::iceberg::snapshot::{MARKER, Snapshot};
use crate::lakekeeper::report::Document;
use serde_json::json;
use twox_hash::XxHash64;

/// Links hold this, so it must not change between releases. Spacing and the order of keys do not count.
fn digest(node: &Node) -> u64 {
    match &node.value {
        Value::Null | Value::Unknown => 0,
        Value::Bool(is_true) => 1 + u64::from(*is_true),
        Value::Number(text) => XxHash64::oneshot(3, text.as_bytes()),
        Value::String(text) => XxHash64::oneshot(4, text.as_bytes()),
        Value::Array(_) => {
            let items = node.items().into_iter().flatten();
            items.fold(5, |before, item| XxHash64::oneshot(before, &digest(&item).to_le_bytes()))
        }
        Value::Object(members) => members.iter().fold(6, |sum, member| {
            sum.wrapping_add(XxHash64::oneshot(digest(&member.node), member.key.as_bytes()))
        }),
    }
}

/// The id of a snapshot's content, with the warehouse and the time by which people know it.
pub(crate) fn identify(document: &Document) -> Result<serde_json::Value> {
    read_marked(document, MARKER, "a snapshot; take one with lakepath snapshot", &|node| {
        let Snapshot { warehouse, taken_at, .. } = Snapshot::from_node(node)?;
        let id = format!("{:016x}", digest(node));
        Ok(json!({ "id": id, "warehouse": warehouse.name, "taken-at": taken_at.map(rfc3339) }))
    })
}
