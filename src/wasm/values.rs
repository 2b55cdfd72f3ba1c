//! Options and small results cross as JavaScript values. What may be large crosses as bytes of JSON.

use crate::{Error, Result, error};
use serde::Serialize;
use wasm_bindgen::prelude::*;

/// Thrown as JSON text, which no caller's code throws, and which the package turns into a `LakepathError`.
impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        JsValue::from_str(&to_json(&error))
    }
}

pub fn to_js(value: &impl Serialize) -> Result<JsValue> {
    let serializer = serde_wasm_bindgen::Serializer::json_compatible();
    value
        .serialize(&serializer)
        .map_err(|_| error!(InvalidInput, "the answer holds a number too large for JavaScript"))
}

/// The library's own message repeats the value, which may be a secret.
#[cfg(feature = "whole")]
pub fn from_js<T: serde::de::DeserializeOwned>(options: JsValue) -> Result<T> {
    serde_path_to_error::deserialize(serde_wasm_bindgen::Deserializer::from(options))
        .map_err(|cause| error!(InvalidInput, "the option {} has the wrong type", cause.path()))
}

pub fn to_json(value: &impl Serialize) -> String {
    String::from_utf8(crate::base::json::to_bytes(value)).unwrap_or_default()
}

#[cfg(feature = "whole")]
pub fn from_json<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|cause| error!(InvalidInput, "invalid argument: {cause}"))
}

/// Makes a panic's trap name its place. The message is left out, since it may quote the user's text.
#[wasm_bindgen(start)]
fn name_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        wasm_bindgen::throw_val(js_sys::WebAssembly::RuntimeError::new(&place).into());
    }));
}
