//! Exports for planning and applying moves.

use super::audit::target;
use super::lakekeeper::Documents;
use super::operation::{Operation, Output};
use super::values::{from_js, to_json};
use crate::lakekeeper::plan::{self, ApplyOptions};
use crate::{Result, error};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Options {
    yes: bool,
    undo: bool,
    accept_loss: bool,
    accept_drift: bool,
    strategy: Option<String>,
}

#[wasm_bindgen]
impl Documents {
    #[wasm_bindgen(js_name = planMove)]
    pub fn plan_move(&self) -> Result<String> {
        Ok(plan::plan(self.at(0)?, self.at(1)?)?
            .map_or_else(|refusal| to_json(&refusal), |plan| to_json(&plan)))
    }

    #[wasm_bindgen(js_name = identifySnapshot)]
    pub fn identify_snapshot(&self) -> Result<String> {
        Ok(to_json(&plan::identify(self.at(0)?)?))
    }

    pub fn diff(&self) -> Result<String> {
        Ok(to_json(&plan::diff(self.at(0)?, self.at(1)?)?))
    }

    /// The plan, and perhaps a storage credential. They go with the operation.
    pub fn apply(&mut self, server: JsValue, options: JsValue, seed: &[u8]) -> Result<Operation> {
        let (target, Options { yes, undo, accept_loss, accept_drift, strategy }) =
            (target(server)?, from_js(options)?);
        let strategy = strategy.as_deref().map(plan::strategy_named).transpose()?;
        let storage_credential = self.0.get(1).map(plan::read_credential).transpose()?;
        let options =
            ApplyOptions { writes: yes, undo, accept_loss, accept_drift, strategy, storage_credential };
        let plan = self.0.drain(..).next().ok_or_else(|| error!(InvalidInput, "an input is missing"))?;
        Ok(Operation::start(seed, async move |io| {
            Ok(Output::json(&plan::apply(&io, target, &plan, &options).await?))
        }))
    }
}
