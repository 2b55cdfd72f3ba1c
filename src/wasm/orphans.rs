//! Exports for what reads tables' own metadata.

use super::audit::{listed, parquet_parts, settings, storage_options, target};
use super::lakekeeper::Documents;
use super::operation::{Operation, Output};
use super::values::{from_js, to_js, to_json};
use crate::audit::listing::{self, Part, Reader};
use crate::audit::orphans::{self, CatalogSource, Inbox, Options, Search, Shard};
use crate::audit::sweep::{self, Searcher};
use crate::audit::{self, Catalog, Given, Storage};
use crate::{Result, error};
use serde::Deserialize;
use serde_json::Value;
use std::cell::RefMut;
use std::rc::Rc;
use wasm_bindgen::prelude::*;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SearchOptions {
    older_than: Option<String>,
    shard: Option<String>,
    skip: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StorageOptions {
    given: Given,
    storage_options: String,
}

fn given_storage(options: JsValue) -> Result<Storage> {
    let options: StorageOptions = from_js(options)?;
    Ok(Storage::new(options.given, storage_options(&options.storage_options)?))
}

fn search_options(options: JsValue) -> Result<Options> {
    let SearchOptions { older_than, shard, skip } = from_js(options)?;
    let default = Options::default();
    Ok(Options {
        older_than_ms: older_than
            .map_or(Ok(default.older_than_ms), |age| crate::base::time::parse_age(&age))?,
        shard: shard.as_deref().map(Shard::parse).transpose()?,
        skip,
        ..default
    })
}

/// Takes in a search's listing while [`Self::run`] waits for it, and gives out its rows when that is done.
#[wasm_bindgen]
#[derive(Default)]
pub struct OrphanSearch {
    inbox: Rc<Inbox>,
    listing: Option<Reader>,
    /// After a merge, the chunks that have rows.
    merged: Vec<Vec<u8>>,
}

fn busy() -> crate::Error {
    error!(Internal, "the search is in the middle of a step")
}

#[wasm_bindgen]
impl OrphanSearch {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Ends with the report. Without a `saved` catalog, which errors call `name`, `server` is what `takeSnapshot` takes.
    #[expect(clippy::too_many_arguments, reason = "each is what another export takes")]
    pub fn run(
        &self,
        saved: Option<Vec<u8>>,
        name: &str,
        server: JsValue,
        audit: JsValue,
        options: JsValue,
        storage: JsValue,
        seed: &[u8],
    ) -> Result<Operation> {
        let options = search_options(options)?;
        let settings = settings(audit)?;
        let mut storage = given_storage(storage)?;
        let saved = saved.map(Catalog::read).transpose().map_err(|cause| cause.within(name))?;
        let inbox = self.inbox.clone();
        Ok(Operation::start(seed, async move |io| {
            if let Some(shard) = options.shard {
                let report =
                    orphans::shard(&io, saved, &settings, shard, options, &mut storage, &inbox).await?;
                return Ok(Output::json(&report));
            }
            let catalog = match saved {
                Some(catalog) => CatalogSource::Saved(Box::new(catalog)),
                None => CatalogSource::Live(&target(server)?),
            };
            let search = orphans::orphans(&io, catalog, &settings, options, &mut storage, &inbox).await?;
            let report = Output::json(&search.report());
            inbox.replace(Some(search));
            Ok(report)
        }))
    }

    /// Ends with the report. Without a `server`, the driver gives the catalog each time that it is needed.
    pub fn sweep(
        &self,
        server: JsValue,
        audit: JsValue,
        options: JsValue,
        storage: JsValue,
        own: JsValue,
        seed: &[u8],
    ) -> Result<Operation> {
        let options = search_options(options)?;
        let settings = settings(audit)?;
        let storage = given_storage(storage)?;
        let own: sweep::Options = from_js(own)?;
        let server = if server.is_undefined() { None } else { Some(target(server)?) };
        let inbox = self.inbox.clone();
        Ok(Operation::start(seed, async move |io| {
            let searcher =
                Searcher { io: &io, server: server.as_ref(), settings, options, storage, inbox: &inbox };
            Ok(Output::json(&sweep::sweep(searcher, &own).await?))
        }))
    }

    /// Each text is a shard's report. Gives JSON.
    pub fn merge(&mut self, shards: Vec<String>) -> Result<String> {
        let mut merged = orphans::merge(shards)?;
        if let Some(replayed) = merged.replayed.take() {
            self.inbox.replace(Some(replayed.search));
            self.merged = replayed.unneeded;
        }
        Ok(to_json(&merged))
    }

    #[wasm_bindgen(js_name = takeMergedChunk)]
    pub fn take_merged_chunk(&mut self) -> Option<Vec<u8>> {
        self.merged.pop()
    }

    /// The keys to list of those that start with `prefix`, as JSON and without it. `null` is none.
    #[wasm_bindgen(js_name = shareWithin)]
    pub fn share_within(&self, prefix: &str) -> Result<String> {
        Ok(to_json(&self.search()?.share_within(prefix)))
    }

    fn search(&self) -> Result<RefMut<'_, Box<Search>>> {
        RefMut::filter_map(self.inbox.borrow_mut(), Option::as_mut).map_err(|_| busy())
    }

    pub fn open(&mut self, name: &str, schema: Option<String>) -> Result<()> {
        let listing = self.search()?.open(name, schema.as_deref())?;
        self.listing = Some(listing);
        Ok(())
    }

    pub fn feed(&mut self, chunk: &[u8]) -> Result<()> {
        let mut listing = self.listing.take().ok_or_else(busy)?;
        self.search()?.feed(&mut listing, chunk)?;
        self.listing = Some(listing);
        Ok(())
    }

    #[wasm_bindgen(js_name = parquetParts)]
    pub fn parquet_parts(&mut self, size: f64) -> String {
        parquet_parts(self.listing.as_mut(), size)
    }

    #[wasm_bindgen(js_name = cutShort)]
    pub fn cut_short(&mut self) {
        self.listing.iter_mut().for_each(Reader::cut_short);
    }

    /// The manifest, or `null` for any other listing.
    pub fn close(&mut self) -> Result<JsValue> {
        let listing = self.listing.take().ok_or_else(busy)?;
        to_js(&self.search()?.close(listing)?)
    }

    pub fn record(&self, uri: &str, size: f64, modified: Option<f64>) -> Result<()> {
        self.search().map(|mut search| search.record(&listed(uri, size, modified)))
    }

    #[wasm_bindgen(js_name = recordLink)]
    pub fn record_link(&self, path: &str) -> Result<()> {
        self.search().map(|mut search| search.record_link(path))
    }

    #[wasm_bindgen(js_name = recordOldVersions)]
    pub fn record_old_versions(&self) -> Result<()> {
        self.search().map(|mut search| search.record_old_versions())
    }

    pub fn warn(&self, warning: &str) -> Result<()> {
        self.search().map(|mut search| search.warn(warning))
    }

    #[wasm_bindgen(js_name = listedBy)]
    pub fn listed_by(&self, time: f64) -> Result<()> {
        self.search().map(|mut search| search.listed_by(time as i64))
    }

    pub fn objects(&self) -> Result<f64> {
        Ok(self.search()?.objects_seen() as f64)
    }

    #[wasm_bindgen(js_name = takeChunk)]
    pub fn take_chunk(&self) -> Result<Vec<u8>> {
        Ok(self.search()?.take_chunk())
    }

    /// A JSON list.
    pub fn rows(&self, chunk: &[u8], of_orphans: bool) -> Result<String> {
        let rows = self.search()?.rows(chunk)?;
        Ok(if of_orphans { to_json(&rows.orphans) } else { to_json(&rows.unknown) })
    }
}

#[wasm_bindgen(js_name = partOfInventory)]
pub fn part_of_inventory(name: &str, size: Option<f64>) -> Result<JsValue> {
    let part: Option<Part> = listing::part_of_inventory(name, size.unwrap_or(0.0) as u64);
    to_js(&part)
}

#[wasm_bindgen]
impl Documents {
    /// Ends with the rows' JSON as its bytes. The documents go with the operation.
    #[wasm_bindgen(js_name = preflightWithMetadata)]
    pub fn preflight_with_metadata(
        &mut self,
        storage: JsValue,
        warehouse: Option<String>,
        seed: &[u8],
    ) -> Result<Operation> {
        let storage = given_storage(storage)?;
        let documents = std::mem::take(&mut self.0);
        Ok(Operation::start(seed, async move |io| {
            let [target, tables] = &documents[..] else {
                return Err(error!(InvalidInput, "an input is missing"));
            };
            let bytes = audit::preflight(&io, &storage, [target, tables], warehouse.as_deref()).await?;
            Ok(Output { bytes, ..Output::json(&Value::Null) })
        }))
    }
}
