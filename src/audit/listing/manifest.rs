//! The `manifest.json` of an S3 Inventory.

use super::Notes;
use super::size::parse_size;
use crate::base::input::{Node, Source};
use crate::base::time::rfc3339;
use crate::{Result, error};
use serde::Serialize;
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Manifest {
    /// The columns of every file, for [`super::Reader::new`].
    pub schema: String,
    /// Keys in the bucket that the inventory was delivered to.
    pub files: Vec<String>,
}

impl Manifest {
    pub(super) fn read(text: Vec<u8>, notes: &mut Notes) -> Result<(Self, Option<i64>)> {
        let source = Source::new(text)?;
        let manifest = source.parse()?.documents.first().map_or(Value::Null, Node::to_json);
        if let Some(format) = manifest["fileFormat"].as_str().filter(|name| !name.eq_ignore_ascii_case("csv"))
        {
            return Err(error!(
                InvalidInput,
                "the inventory is in {format} format, and only CSV can be read"
            ));
        }
        let key = |file: &Value| file["key"].as_str().map(str::to_owned);
        let files = manifest["files"].as_array().and_then(|files| files.iter().map(key).collect());
        let (Some(schema), Some(files)) = (manifest["fileSchema"].as_str(), files) else {
            return Err(error!(InvalidInput, "the inventory's manifest needs \"fileSchema\" and \"files\""));
        };
        let made = manifest["creationTimestamp"].as_str().and_then(|ms| parse_size(ms.as_bytes()));
        if let Some(made) = made {
            notes.warn(&format!(
                "The inventory dates from {}: later writes are not in it.",
                rfc3339(made as i64)
            ));
        }
        Ok((Self { schema: schema.to_owned(), files }, made.map(|made| made as i64)))
    }
}
