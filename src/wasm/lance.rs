//! LanceDB routing and connections.

use super::{from_json, to_json};
use crate::Result;
use crate::routing::{self, Fields, Options};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn route(uri: &str, options: &str, mask_secrets: bool) -> Result<String> {
    let routing = routing::route(uri, &Options::read(Fields::new(&from_json(options)?, Options::NAMES)?)?);
    Ok(to_json(&if mask_secrets { routing.masked() } else { routing }))
}
