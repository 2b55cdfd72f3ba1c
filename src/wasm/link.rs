//! The export for the playground's links.

use super::values::to_json;
use crate::Result;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_name = forLink)]
pub fn for_link(part: &str, text: String) -> Result<String> {
    let kept = crate::link::keep(part, text)?;
    let mut answer = serde_json::Value::Null;
    answer["text"] = kept.text.into();
    answer["had-credential"] = kept.had_credential.into();
    answer["had-snapshot"] = kept.had_snapshot.into();
    Ok(to_json(&answer))
}
