//! The only code that knows about JavaScript. Values cross as JSON text and bulk data as bytes.

mod allocator;
#[cfg(feature = "whole")]
mod audit;
#[cfg(feature = "whole")]
mod edge;
mod lakekeeper;
#[cfg(feature = "whole")]
mod lance;
#[cfg(feature = "whole")]
mod operation;

use crate::{Error, Result, error};
use serde::Serialize;
use wasm_bindgen::prelude::*;

/// Thrown as JSON text, which the package turns into a `LakepathError`.
impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        JsValue::from_str(&to_json(&error))
    }
}

fn to_json(value: &impl Serialize) -> String {
    String::from_utf8(crate::base::json::to_bytes(value)).unwrap_or_default()
}

fn from_json<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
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
