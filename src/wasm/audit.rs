//! Exports for snapshots and audits.

use super::operation::{Operation, Output};
use super::values::{from_js, from_json, to_js, to_json};
use crate::audit::listing::{ListedObject, Reader};
use crate::audit::{self, Audit, Catalog, Settings};
use crate::base::io::Properties;
use crate::base::time::Written;
use crate::iceberg::walk::{self, Credentials, Extent, Several, Target};
use crate::{Result, error};
use serde::Deserialize;
use serde_json::Value;
use wasm_bindgen::prelude::*;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SnapshotOptions {
    url: String,
    warehouse: Option<String>,
    warehouses: Option<Vec<String>>,
    all_warehouses: Option<bool>,
    project: Option<String>,
    token: Option<String>,
    token_url: Option<String>,
    client_id: Option<String>,
    client_secret: Option<String>,
    scope: Option<String>,
    concurrency: Option<f64>,
    page_size: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AuditOptions {
    base: Option<String>,
    warehouse_base: Option<String>,
    as_of: Option<String>,
    now: i64,
    utc_offset_minutes: Option<f64>,
    max_folders: Option<f64>,
}

/// An empty text, as from a variable that is set to nothing, counts as absent.
fn given(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.is_empty())
}

pub(super) fn target(options: JsValue) -> Result<Target> {
    let options: SnapshotOptions = from_js(options)?;
    let credentials =
        match [options.token, options.token_url, options.client_id, options.client_secret].map(given) {
            [Some(token), ..] => Credentials::Bearer(token),
            [None, Some(token_url), Some(id), Some(secret)] => {
                Credentials::Client { token_url, id, secret, scope: given(options.scope) }
            }
            [None, None, None, None] => Credentials::None,
            _ => {
                return Err(error!(
                    InvalidInput,
                    "client credentials need a token URL, a client id and a client secret"
                ));
            }
        };
    Ok(Target {
        url: options.url,
        warehouse: options.warehouse.unwrap_or_default(),
        several: match options.all_warehouses {
            Some(true) => Some(Several::All),
            _ => options.warehouses.map(Several::Named),
        },
        project: given(options.project),
        credentials,
        concurrency: options.concurrency.map_or(8, |most| most.min(32.0) as usize),
        page_size: options.page_size.map_or(1000, |size| (size as u32).clamp(1, 10_000)),
        report_progress: true,
    })
}

#[wasm_bindgen(js_name = takeSnapshot)]
pub fn take_snapshot(options: JsValue, extent: &str, with_siblings: bool, seed: &[u8]) -> Result<Operation> {
    let target = target(options)?;
    let extent = match extent {
        "place" => Extent::Place,
        "locations" => Extent::Locations,
        _ => Extent::Whole,
    };
    Ok(Operation::start(seed, async move |io| {
        Ok(Output::json(&match with_siblings {
            true => walk::walk_with_siblings(&io, &target, extent).await?,
            false => walk::walk(&io, &target, extent).await?,
        }))
    }))
}

pub(super) fn storage_options(json: &str) -> Result<Properties> {
    let given: Value = from_json(json)?;
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let mut options = Properties::new();
    options.extend(given.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), text(value))));
    Ok(options)
}

/// An object of a live listing.
pub(super) fn listed(uri: &str, size: f64, modified: Option<f64>) -> ListedObject<'_> {
    let modified = modified.map(|ms| ms.clamp(0.0, 2e14) as i64);
    ListedObject { key: uri.as_bytes(), size: size as u64, modified, ..ListedObject::default() }
}

#[wasm_bindgen(js_name = takeLanceSnapshot)]
pub fn take_lance_snapshot(root: String, options: &str, seed: &[u8]) -> Result<Operation> {
    let options = storage_options(options)?;
    Ok(Operation::start(seed, async move |io| {
        Ok(Output::json(&audit::take_lance(&io, &root, &options).await?))
    }))
}

#[wasm_bindgen(js_name = takeFolderSnapshot)]
pub fn take_folder_snapshot(root: String, options: &str, seed: &[u8]) -> Result<Operation> {
    let options = storage_options(options)?;
    Ok(Operation::start(seed, async move |io| {
        Ok(Output::json(&audit::take_folder(&io, &root, &options).await?))
    }))
}

pub(super) fn settings(options: JsValue) -> Result<Settings> {
    let options: AuditOptions = from_js(options)?;
    let utc_offset_minutes =
        options.utc_offset_minutes.map_or(0, |minutes| (minutes as i32).clamp(-1440, 1440));
    let instant = |text: String| match Written::iso(text.as_bytes()) {
        Some(written) => Ok(written.ms(i64::from(utc_offset_minutes) * 60_000)),
        None => Err(error!(InvalidInput, "\"{text}\" is not a time such as 2026-01-02T03:04:05Z")),
    };
    Ok(Settings {
        base: given(options.base),
        warehouse_base: given(options.warehouse_base),
        as_of: given(options.as_of).map(instant).transpose()?,
        now: options.now,
        utc_offset_minutes,
        max_folders: options
            .max_folders
            .map_or(Settings::default().max_folders, |most| most.min(2e6) as usize),
    })
}

#[wasm_bindgen(js_name = whichPath)]
pub fn which_path(path: &str, catalog: Option<Vec<u8>>, name: &str, options: JsValue) -> Result<JsValue> {
    let catalog = catalog.map(Catalog::read).transpose().map_err(|cause| cause.within(name))?;
    to_js(&audit::which(path, catalog, &settings(options)?)?)
}

#[wasm_bindgen(js_name = whichInLog)]
pub fn which_in_log(log: &str, catalog: Option<Vec<u8>>, name: &str, options: JsValue) -> Result<JsValue> {
    let catalog = catalog.map(Catalog::read).transpose().map_err(|cause| cause.within(name))?;
    to_js(&audit::which_in_log(log, catalog, &settings(options)?)?)
}

/// The start and the end of each part of a Parquet file that is to be fed next, as JSON.
pub(super) fn parquet_parts(listing: Option<&mut Reader>, size: f64) -> String {
    let parts = listing.map(|listing| listing.parquet_parts(size as u64)).unwrap_or_default();
    to_json(&parts)
}

/// Finds out which place a copied folder stands for.
#[wasm_bindgen]
pub struct CopyProbes(audit::Probes);

#[wasm_bindgen]
impl CopyProbes {
    #[wasm_bindgen(constructor)]
    pub fn new(catalog: Vec<u8>, name: &str, remote_only: bool) -> Result<Self> {
        let catalog = Catalog::read(catalog).map_err(|cause| cause.within(name))?;
        Ok(Self(audit::Probes::new(&catalog, remote_only)))
    }

    pub fn keys(&self) -> Vec<String> {
        self.0.keys()
    }

    pub fn base(&self, found: &[u8]) -> Result<Option<String>> {
        self.0.base(found)
    }
}

/// An audit, and the listing that it is reading.
#[wasm_bindgen]
pub struct Auditor {
    audit: Audit,
    listing: Option<Reader>,
    /// Lists of the report's tabulars as JSON, the last first.
    rows: Vec<String>,
}

#[wasm_bindgen]
impl Auditor {
    /// `name` is how errors refer to the catalog.
    #[wasm_bindgen(constructor)]
    pub fn new(catalog: Vec<u8>, name: &str, options: JsValue) -> Result<Self> {
        // Grows the module's memory in one step. The allocator's own steps are 64 KiB, and each costs the host.
        let _ = std::hint::black_box(&mut Vec::<u8>::new()).try_reserve(catalog.len().min(32 << 20) * 5);
        let catalog = Catalog::read(catalog).map_err(|cause| cause.within(name))?;
        Ok(Self { audit: Audit::new(catalog, &settings(options)?)?, listing: None, rows: Vec::new() })
    }

    pub fn open(&mut self, name: &str, schema: Option<String>) -> Result<()> {
        self.listing = Some(self.audit.open(name, schema.as_deref())?);
        Ok(())
    }

    pub fn feed(&mut self, chunk: &[u8]) -> Result<()> {
        self.listing.as_mut().map_or(Ok(()), |listing| self.audit.feed(listing, chunk))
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
        to_js(&self.listing.take().map(|listing| self.audit.close(listing)).transpose()?.flatten())
    }

    pub fn record(&mut self, uri: &str, size: f64, modified: Option<f64>) {
        self.audit.record(&listed(uri, size, modified));
    }

    pub fn warn(&mut self, warning: &str) {
        self.audit.warn(warning);
    }

    pub fn base(&self) -> String {
        self.audit.base().to_owned()
    }

    pub fn objects(&self) -> f64 {
        self.audit.objects_seen() as f64
    }

    pub fn partial(&self) -> Vec<u8> {
        self.audit.partial()
    }

    pub fn merge(&mut self, partial: &[u8]) -> Result<()> {
        self.audit.merge(partial)
    }

    /// The report without its tabulars, which [`Self::next_rows`] gives a few at a time: one text
    /// of them all would double the memory needed.
    pub fn report(&mut self, has_listing: bool) -> String {
        let mut report = if has_listing { self.audit.report() } else { self.audit.report_without_listing() };
        self.rows =
            std::mem::take(&mut report.tabulars).chunks(256).rev().map(|rows| to_json(&rows)).collect();
        to_json(&report)
    }

    #[wasm_bindgen(js_name = nextRows)]
    pub fn next_rows(&mut self) -> Option<String> {
        self.rows.pop()
    }
}
