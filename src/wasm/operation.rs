//! A resumable operation, as the TypeScript driver sees it.

use super::values::{from_json, to_json};
use crate::base::io::{self, Io, Reply, Request, Step};
use crate::{Result, error};
use js_sys::{Uint8Array, WebAssembly};
use wasm_bindgen::prelude::*;

/// What an operation ends with: JSON text, and bytes where the result has any.
pub struct Output {
    pub json: String,
    pub bytes: Vec<u8>,
}

impl Output {
    pub fn json(value: &impl serde::Serialize) -> Self {
        Self { json: to_json(value), bytes: Vec::new() }
    }
}

#[wasm_bindgen]
pub struct Operation {
    inner: io::Operation<'static, Output>,
    replies: Vec<Reply>,
    payloads: Vec<Vec<u8>>,
    /// By request, the memory that an adapter reads into.
    spaces: Vec<Vec<u8>>,
    done: bool,
}

impl Operation {
    /// `seed` is the 32 random bytes that the driver hands to every function that starts one.
    pub fn start<F>(seed: &[u8], work: impl FnOnce(Io) -> F) -> Self
    where
        F: Future<Output = Result<Output>> + 'static,
    {
        let inner = io::Operation::new(seed_words(seed), work);
        Self { inner, replies: Vec::new(), payloads: Vec::new(), spaces: Vec::new(), done: false }
    }
}

/// Any call may move the memory, which empties the view.
fn view(bytes: &mut [u8]) -> Uint8Array {
    let start = bytes.as_mut_ptr().expose_provenance();
    let memory: WebAssembly::Memory = wasm_bindgen::memory().unchecked_into();
    Uint8Array::new_with_byte_offset_and_length(&memory.buffer(), start as u32, bytes.len() as u32)
}

fn seed_words(seed: &[u8]) -> [u64; 4] {
    std::array::from_fn(|index| seed.as_chunks().0.get(index).map_or(0, |word| u64::from_le_bytes(*word)))
}

#[wasm_bindgen]
impl Operation {
    /// Queues the reply to the next request of the last batch.
    pub fn reply(&mut self, json: &str, payload: Option<Vec<u8>>) -> Result<()> {
        let mut reply: Reply = from_json(json)
            .map_err(|cause| error!(Storage, "a storage adapter broke its contract: {cause}"))?;
        if let (Some(place), Some(payload)) = (reply.payload_mut(), payload) {
            *place = payload;
        }
        self.replies.push(reply);
        Ok(())
    }

    /// Memory for the bytes that the last batch's request at `index` gets. Any call may move it, which empties the view.
    pub fn space(&mut self, index: usize, length: usize) -> Uint8Array {
        if self.spaces.len() <= index {
            self.spaces.resize(index + 1, Vec::new());
        }
        self.spaces[index] = vec![0; length];
        view(&mut self.spaces[index])
    }

    /// [`Self::reply`] with the first `length` bytes of the request's space.
    #[wasm_bindgen(js_name = replyFromSpace)]
    pub fn reply_from_space(&mut self, length: usize) {
        let mut bytes = self.spaces.get_mut(self.replies.len()).map(std::mem::take).unwrap_or_default();
        bytes.truncate(length);
        self.replies.push(Reply::Bytes(bytes));
    }

    /// The next batch of requests or, once `done`, the result.
    pub fn step(&mut self, now: f64) -> Result<String> {
        self.payloads.clear();
        match self.inner.step(std::mem::take(&mut self.replies), now as i64) {
            Step::Requests(requests) => {
                let json = to_json(&requests);
                self.payloads = requests.into_iter().map(Request::into_payload).collect();
                Ok(json)
            }
            Step::Done(result) => {
                self.done = true;
                let output = result?;
                self.payloads = vec![output.bytes];
                Ok(output.json)
            }
        }
    }

    /// Hands over the bytes, if any, of the last batch's request at `index`, or at 0 those of the result.
    pub fn payload(&mut self, index: usize) -> Option<Uint8Array> {
        let bytes = std::mem::take(self.payloads.get_mut(index)?);
        (!bytes.is_empty()).then(|| bytes[..].into())
    }

    /// The same bytes where they lie, until the next call.
    #[wasm_bindgen(js_name = lendPayload)]
    pub fn lend_payload(&mut self, index: usize) -> Option<Uint8Array> {
        self.payloads.get_mut(index).map(|bytes| view(bytes))
    }

    #[wasm_bindgen(getter)]
    pub fn done(&self) -> bool {
        self.done
    }
}
