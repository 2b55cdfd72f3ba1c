//! The edge function, as `createHandler` drives it.

use super::lance::joined;
use super::operation::{Operation, Output};
use super::values::{from_json, to_json};
use crate::Result;
use crate::base::io::{HttpRequest, Properties};
use crate::edge::Service;
use crate::lance::namespace::Action;
use js_sys::Uint8Array;
use serde::Deserialize;
use serde_json::Value;
use std::rc::Rc;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct EdgeService(Rc<Service>);

#[wasm_bindgen]
impl EdgeService {
    #[wasm_bindgen(constructor)]
    pub fn new(options: &str) -> Result<Self> {
        Ok(Self(Rc::new(Service::new(&from_json(options)?)?.sharing_commits())))
    }

    #[wasm_bindgen(js_name = bodyLimit)]
    pub fn body_limit(&self, url: &str) -> usize {
        self.0.body_limit(url)
    }

    #[wasm_bindgen(getter = writesPerCommit)]
    pub fn writes_per_commit(&self) -> usize {
        self.0.limits().writes_per_commit
    }

    /// Ends with the response's status and headers, and its body as bytes.
    pub fn handle(&self, seed: &[u8], request: &web_sys::Request, body: Vec<Uint8Array>) -> Operation {
        let body = joined(&body);
        let mut headers = Properties::new();
        for pair in request.headers().entries().into_iter().flatten() {
            let [name, value] = [0, 1].map(|at| pair.unchecked_ref::<js_sys::Array>().get(at).as_string());
            headers.extend(name.zip(value));
        }
        let request = HttpRequest { method: request.method(), url: request.url(), headers, body };
        let service = self.0.clone();
        Operation::start(seed, async move |io| {
            let response = service.handle(&io, &request).await;
            Ok(Output { json: to_json(&response), bytes: response.body })
        })
    }

    #[wasm_bindgen(getter = bytesInFlight)]
    pub fn bytes_in_flight(&self) -> usize {
        self.0.limits().bytes_in_flight
    }

    /// Takes a table's id and the rows of each insert, and ends as [`Self::commit`] does.
    pub fn insert(&self, seed: &[u8], id: Vec<String>, inserts: Vec<Uint8Array>) -> Operation {
        let inserts: Vec<_> = inserts.iter().map(Uint8Array::to_vec).collect();
        let service = self.0.clone();
        Operation::start(seed, async move |io| {
            let inserts: Vec<_> = inserts.iter().map(Vec::as_slice).collect();
            Ok(Output::json(&service.insert(&io, &id, &inserts).await?))
        })
    }

    /// Takes a list of `{action, request}` and ends with `{Ok: response}` or `{Err: error}` for each.
    pub fn commit(&self, seed: &[u8], writes: &str) -> Result<Operation> {
        #[derive(Deserialize)]
        struct Write {
            action: Action,
            request: Value,
        }
        let writes: Vec<Write> = crate::lance::routing::read_options(&from_json(writes)?)?;
        let service = self.0.clone();
        Ok(Operation::start(seed, async move |io| {
            let writes: Vec<_> = writes.iter().map(|write| (write.action, &write.request)).collect();
            Ok(Output::json(&service.commit(&io, &writes).await?))
        }))
    }
}
