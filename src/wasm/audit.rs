//! Exports for snapshots and audits.

use super::operation::{Operation, Output};
use super::{from_json, to_json};
use crate::audit::listing::{Entry, Reader};
use crate::audit::{self, Audit, Catalog, Settings};
use crate::base::io::Properties;
use crate::base::time::Written;
use crate::iceberg::walk::{self, Credentials, Target};
use crate::{Result, error};
use serde_json::Value;
use wasm_bindgen::prelude::*;

fn text(options: &Value, key: &str) -> Option<String> {
    options[key].as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

#[wasm_bindgen(js_name = takeSnapshot)]
pub fn take_snapshot(options: &str, seed: &[u8]) -> Result<Operation> {
    let options: Value = from_json(options)?;
    let text = |key| text(&options, key);
    let credentials = match (text("token"), text("tokenUrl"), text("clientId"), text("clientSecret")) {
        (Some(token), ..) => Credentials::Bearer(token),
        (None, Some(token_url), Some(id), Some(secret)) => {
            Credentials::Client { token_url, id, secret, scope: text("scope") }
        }
        (None, None, None, None) => Credentials::None,
        _ => {
            return Err(error!(
                InvalidInput,
                "client credentials need a token URL, a client id and a client secret"
            ));
        }
    };
    let target = Target {
        url: text("url").unwrap_or_default(),
        warehouse: text("warehouse").unwrap_or_default(),
        project: text("project"),
        credentials,
        concurrency: options["concurrency"].as_u64().map_or(8, |most| most.min(32) as usize),
        page_size: options["pageSize"].as_u64().map_or(1000, |size| size.clamp(1, 10_000) as u32),
        report_progress: true,
    };
    Ok(Operation::start(seed, async move |io| Ok(Output::json(&walk::take_detailed(&io, &target).await?))))
}

#[wasm_bindgen(js_name = takeLanceSnapshot)]
pub fn take_lance_snapshot(root: String, storage_options: &str, seed: &[u8]) -> Result<Operation> {
    let given: Value = from_json(storage_options)?;
    let mut options = Properties::new();
    for (key, value) in given.as_object().into_iter().flatten() {
        options.insert(key.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    }
    Ok(Operation::start(seed, async move |io| {
        Ok(Output::json(&audit::take_lance(&io, &root, &options).await?))
    }))
}

fn settings(options: &str) -> Result<Settings> {
    let options: Value = from_json(options)?;
    let defaults = Settings::default();
    let utc_offset_minutes = options["utcOffsetMinutes"].as_i64().unwrap_or(0).clamp(-1440, 1440);
    let instant = |text: String| match Written::iso(text.as_bytes()) {
        Some(written) => Ok(written.ms(utc_offset_minutes * 60_000)),
        None => Err(error!(InvalidInput, "\"{text}\" is not a time such as 2026-01-02T03:04:05Z")),
    };
    Ok(Settings {
        base: text(&options, "base"),
        warehouse_base: text(&options, "warehouseBase"),
        as_of: text(&options, "asOf").map(instant).transpose()?,
        now: options["now"].as_i64().unwrap_or(defaults.now),
        utc_offset_minutes: utc_offset_minutes as i32,
        max_folders: options["maxFolders"]
            .as_u64()
            .map_or(defaults.max_folders, |most| most.min(2_000_000) as usize),
    })
}

#[wasm_bindgen(js_name = whichPath)]
pub fn which_path(path: &str, catalog: Option<Vec<u8>>, name: &str, options: &str) -> Result<String> {
    let catalog = catalog.map(Catalog::read).transpose().map_err(|cause| cause.within(name))?;
    Ok(to_json(&audit::which(path, catalog, &settings(options)?)?))
}

#[wasm_bindgen(js_name = whichInLog)]
pub fn which_in_log(log: &str, catalog: Option<Vec<u8>>, name: &str, options: &str) -> Result<String> {
    let catalog = catalog.map(Catalog::read).transpose().map_err(|cause| cause.within(name))?;
    Ok(to_json(&audit::which_in_log(log, catalog, &settings(options)?)?))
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
    pub fn new(catalog: Vec<u8>, name: &str, options: &str) -> Result<Self> {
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

    /// The manifest, or `null` for any other listing.
    pub fn close(&mut self) -> Result<String> {
        Ok(to_json(&self.listing.take().map(|listing| self.audit.close(listing)).transpose()?.flatten()))
    }

    /// Counts an object of a live listing.
    pub fn record(&mut self, uri: &str, size: f64, modified: Option<f64>) {
        let modified = modified.map(|ms| ms.clamp(0.0, 2e14) as i64);
        self.audit.record(&Entry { key: uri.as_bytes(), size: size as u64, modified, ..Entry::default() });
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
