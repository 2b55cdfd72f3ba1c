//! The only code that knows about JavaScript. Values cross as JSON text and bulk data as bytes.

mod allocator;
mod audit;
mod edge;
mod lance;
mod layout;
mod operation;

use crate::{Error, Result, error};
use serde::Serialize;
use wasm_bindgen::JsValue;

/// Thrown as JSON text, which the package turns into a `LakepathError`.
impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        JsValue::from_str(&to_json(&error))
    }
}

fn to_json(value: &impl Serialize) -> String {
    String::from_utf8(crate::json::to_bytes(value)).unwrap_or_default()
}

fn from_json<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|cause| error!(InvalidInput, "invalid argument: {cause}"))
}
