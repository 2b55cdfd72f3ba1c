//! Exports for profiles, layouts and scenarios.

use super::to_json;
use crate::report::{self, CheckOptions, Document};
use crate::{Result, lint};
use wasm_bindgen::prelude::*;

/// The documents of one call, in the order that the call takes them.
#[wasm_bindgen]
#[derive(Default)]
pub struct Documents(Vec<Document>);

/// JSON as bytes: a large report is decoded faster, and in pieces, on the other side.
fn json_lines<T: serde::Serialize>(reports: Vec<T>) -> Vec<u8> {
    let mut lines = Vec::new();
    for report in reports {
        serde_json::to_writer(&mut lines, &report).unwrap_or_default();
        lines.push(b'\n');
    }
    lines
}

#[wasm_bindgen]
impl Documents {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn add(&mut self, name: &str, bytes: Vec<u8>) -> Result<()> {
        self.0.push(Document::new(name, bytes)?);
        Ok(())
    }

    fn at(&self, index: usize) -> Result<&Document> {
        self.0.get(index).ok_or_else(|| crate::error!(InvalidInput, "an input is missing"))
    }

    /// With `has_previous`, the first document is the stored profile.
    pub fn check(&self, has_previous: bool, warehouse: Option<String>, separately: bool) -> Result<String> {
        let previous = self.0.first().filter(|_| has_previous);
        let options = CheckOptions { previous, warehouse: warehouse.as_deref(), separately };
        Ok(to_json(&report::check(&self.0[usize::from(previous.is_some())..], &options)?))
    }

    pub fn simulate(&self, describe: bool) -> Result<Vec<u8>> {
        report::simulate(self.at(0)?, self.0.get(1), describe).map(json_lines)
    }

    pub fn preview(&self) -> Result<String> {
        Ok(to_json(&report::preview(self.at(0)?, self.at(1)?)?))
    }

    #[wasm_bindgen(js_name = previewPaths)]
    pub fn preview_paths(&self) -> Result<String> {
        report::preview_paths(self.at(0)?, self.at(1)?.source().text())
    }

    #[wasm_bindgen(js_name = moveNamespace)]
    pub fn move_namespace(&self) -> Result<String> {
        Ok(to_json(&report::move_namespace(self.at(0)?, self.at(1)?)?))
    }

    /// `names` holds one a line.
    pub fn compare(&self, names: &str) -> Result<String> {
        Ok(to_json(&report::compare(self.at(0)?, self.at(1)?, &names.lines().collect::<Vec<_>>())?))
    }

    pub fn preflight(&self, warehouse: Option<String>) -> Result<String> {
        Ok(to_json(&report::preflight(self.at(0)?, self.at(1)?, warehouse.as_deref())?))
    }

    #[wasm_bindgen(js_name = cleanScenario)]
    pub fn clean_scenario(&self) -> Result<String> {
        Ok(to_json(&report::clean_scenario(self.at(0)?)?))
    }

    #[wasm_bindgen(js_name = withoutSecrets)]
    pub fn without_secrets(&self) -> Result<String> {
        Ok(self.at(0)?.source().without_secrets())
    }

    pub fn open(&self, warehouse: Option<String>) -> Result<Simulation> {
        let (session, progress) = report::Session::open(self.at(0)?, warehouse.as_deref())?;
        Ok(Simulation { session, opening: to_json(&progress) })
    }
}

/// The state behind the package's `Warehouse`.
#[wasm_bindgen]
pub struct Simulation {
    session: report::Session,
    opening: String,
}

#[wasm_bindgen]
impl Simulation {
    /// What opening it gave. It can be taken once.
    pub fn opening(&mut self) -> String {
        std::mem::take(&mut self.opening)
    }

    pub fn apply(&mut self, steps: Vec<u8>) -> Result<String> {
        Ok(to_json(&self.session.apply(&Document::new("", steps)?)?))
    }

    pub fn attempt(&self, steps: Vec<u8>) -> Result<String> {
        Ok(to_json(&self.session.attempt(&Document::new("", steps)?)?))
    }

    pub fn preview(&self, request: Vec<u8>) -> Result<String> {
        Ok(to_json(&self.session.preview(&Document::new("", request)?)?))
    }

    pub fn contents(&self) -> String {
        to_json(&self.session.contents())
    }

    #[wasm_bindgen(js_name = moveTable)]
    pub fn move_table(&self) -> String {
        to_json(&report::move_table(self.session.warehouse().profile()))
    }

    pub fn fork(&self) -> Self {
        Self { session: self.session.clone(), opening: String::new() }
    }
}

#[wasm_bindgen]
pub fn explain(code: Option<String>) -> Result<String> {
    Ok(to_json(
        &code
            .map_or_else(|| Ok(lint::explanations()), |code| lint::explain(&code).map(|found| vec![found]))?,
    ))
}

#[wasm_bindgen(js_name = sameName)]
pub fn same_name(first: &str, second: &str) -> bool {
    crate::warehouse::names::same_name(first, second)
}
