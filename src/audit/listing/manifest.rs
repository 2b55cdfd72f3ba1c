//! The manifest of an S3 Inventory, a GCS Storage Insights report or an Azure Blob Inventory.

use super::inventory::{Service, Shape};
use super::size::parse_size;
use super::{MAX_MANIFEST_BYTES, Notes, RowCount, Stated};
use crate::base::time::{Written, rfc3339};
use crate::{Result, error};
use serde::Serialize;
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Manifest {
    /// What [`super::Reader::new`] needs to know of every file. For S3's CSV it is the `fileSchema`.
    pub schema: String,
    /// Keys in the bucket that the inventory was delivered to. GCS gives names in the manifest's folder.
    pub files: Vec<String>,
    /// The stored size of each file, or 0 where the manifest gives none.
    pub sizes: Vec<u64>,
    /// When the inventory was made, in milliseconds since 1970.
    #[serde(skip)]
    pub made: Option<i64>,
}

/// What an inventory is delivered with, beside its lists of objects.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Part {
    /// To be read before the other files, since it may name them. Only its text tells for sure.
    Manifest,
    /// A checksum or an index, which lists no objects.
    Companion,
}

pub(crate) fn part_of_inventory(path: &str, size: u64) -> Option<Part> {
    let name = path.rsplit(['/', '\\']).next()?;
    if name.ends_with("manifest.checksum") || name == "symlink.txt" {
        return Some(Part::Companion);
    }
    let is_manifest = name.to_ascii_lowercase().split_once("manifest")?.1.contains(".json");
    (is_manifest && size < MAX_MANIFEST_BYTES as u64).then_some(Part::Manifest)
}

/// Whose manifest a JSON text is, by its first part.
pub(super) fn service_of(head: &str) -> Option<Service> {
    let marks = [
        (["\"fileSchema\"", "\"sourceBucket\""], Service::S3),
        (["\"report_shards_file_names\"", "\"report_config\""], Service::Gcs),
        (["\"destinationContainer\"", "\"ruleDefinition\""], Service::Azure),
    ];
    marks.into_iter().find(|(keys, _)| keys.iter().any(|key| head.contains(key))).map(|(_, service)| service)
}

/// `key` is empty for a list of texts.
fn texts(list: &Value, key: &str) -> Option<Vec<String>> {
    list.as_array()?.iter().map(|item| item.as_str().or(item[key].as_str()).map(str::to_owned)).collect()
}

/// A date that was passed over would make young files look old.
fn time(text: &Value) -> Result<Option<i64>> {
    match text.as_str().and_then(|text| Written::iso(text.as_bytes())) {
        None if !text.is_null() => {
            Err(error!(InvalidInput, "the inventory's date is not like 2026-01-02T03:04:05Z"))
        }
        written => Ok(written.map(|written| written.ms(0))),
    }
}

/// Google's JSON writes a large number as text.
fn number(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| parse_size(value.as_str()?.as_bytes())).filter(|number| *number < 1 << 53)
}

fn sizes(files: &Value) -> Vec<u64> {
    files.as_array().into_iter().flatten().map(|file| number(&file["size"]).unwrap_or(0)).collect()
}

/// Starts the count of the rows in `files`, if the manifest says how many to expect.
fn expect_rows(name: &str, files: &[String], rows: &Value, notes: &mut Notes) -> Option<Stated> {
    let distinct: std::collections::BTreeSet<_> = files.iter().cloned().collect();
    let stated = Stated { manifest: name.to_owned(), files: distinct.len() as u64, rows: number(rows)? };
    notes.count_rows(RowCount { stated: stated.clone(), files: 0, rows: 0 });
    Some(stated)
}

/// What all deliveries of one inventory have in common: the bucket, and the rule that lists it.
fn inventory_of(manifest: &Value) -> String {
    const SETTINGS: [&str; 6] = [
        "/sourceBucket",
        "/report_config/name",
        "/report_config/objectMetadataReportOptions/storageFilters",
        "/report_config/object_metadata_report_options/storage_filters",
        "/endpoint",
        "/ruleName",
    ];
    // S3 delivers to a folder that is named for the rule.
    let file = manifest["files"][0]["key"].as_str().unwrap_or_default();
    let mut inventory = file.rsplit_once('/').unwrap_or_default().0.to_owned();
    for pointer in SETTINGS {
        inventory += &manifest.pointer(pointer).unwrap_or(&Value::Null).to_string();
    }
    inventory
}

impl Manifest {
    pub(super) fn read(name: &str, text: Vec<u8>, service: Service, notes: &mut Notes) -> Result<Self> {
        let manifest: Value = serde_json::from_slice(&text)
            .map_err(|cause| error!(InvalidInput, "the inventory's manifest is not whole JSON: {cause}"))?;
        notes.add_manifest(inventory_of(&manifest), name)?;
        let manifest = match service {
            Service::S3 => Self::of_s3(&manifest),
            Service::Gcs => Self::of_gcs(name, &manifest, notes),
            Service::Azure => Self::of_azure(name, &manifest, notes),
        }?;
        if let Some(made) = manifest.made {
            notes.warn(&format!("The inventory dates from {}: later writes are not in it.", rfc3339(made)));
        }
        Ok(manifest)
    }

    fn of_s3(manifest: &Value) -> Result<Self> {
        let format = manifest["fileFormat"].as_str().unwrap_or("CSV");
        let schema = match format.to_ascii_lowercase().as_str() {
            "csv" => manifest["fileSchema"].as_str().map(str::to_owned),
            "parquet" => Some(Shape { service: Some(Service::S3), ..Shape::default() }.to_schema()),
            _ => {
                return Err(error!(
                    InvalidInput,
                    "the inventory is in {format} format; only CSV and Parquet can be read"
                ));
            }
        };
        let (Some(schema), Some(files)) = (schema, texts(&manifest["files"], "key")) else {
            return Err(error!(InvalidInput, "the inventory's manifest needs \"fileSchema\" and \"files\""));
        };
        let made = manifest["creationTimestamp"].as_str().and_then(|ms| parse_size(ms.as_bytes()));
        Ok(Self { schema, files, sizes: sizes(&manifest["files"]), made: made.map(|made| made as i64) })
    }

    fn of_gcs(name: &str, manifest: &Value, notes: &mut Notes) -> Result<Self> {
        let files = texts(&manifest["report_shards_file_names"], "");
        let files = files.ok_or_else(|| {
            error!(InvalidInput, "the report's manifest needs \"report_shards_file_names\"")
        })?;
        if let Some(count) = manifest["shard_count"].as_u64().filter(|count| *count != files.len() as u64) {
            return Err(error!(
                InvalidInput,
                "the report has {count} shards, but its manifest names {}",
                files.len()
            ));
        }
        // Google's JSON spells a key either way.
        let setting = |pointers: [&str; 2]| {
            pointers.iter().find_map(|pointer| manifest["report_config"].pointer(pointer))
        };
        let columns = setting([
            "/objectMetadataReportOptions/metadataFields",
            "/object_metadata_report_options/metadata_fields",
        ]);
        let delimiter = setting(["/csvOptions/delimiter", "/csv_options/delimiter"]).and_then(Value::as_str);
        let shape = Shape {
            service: Some(Service::Gcs),
            stated: expect_rows(name, &files, &manifest["records_processed"], notes),
            columns: columns.and_then(|list| texts(list, "")).unwrap_or_default(),
            separator: delimiter.and_then(|text| text.bytes().next()),
            ..Shape::default()
        };
        Ok(Self {
            schema: shape.to_schema(),
            files,
            sizes: Vec::new(),
            made: time(&manifest["snapshot_time"])?,
        })
    }

    fn of_azure(name: &str, manifest: &Value, notes: &mut Notes) -> Result<Self> {
        let rule = &manifest["ruleDefinition"];
        let files = texts(&manifest["files"], "blob");
        let files = files.ok_or_else(|| error!(InvalidInput, "the inventory's manifest needs \"files\""))?;
        if rule["objectType"].as_str().is_some_and(|kind| kind.eq_ignore_ascii_case("container")) {
            return Err(error!(
                InvalidInput,
                "the inventory lists containers; its rule's objectType must be blob"
            ));
        }
        if manifest["status"].as_str().is_some_and(|status| !status.eq_ignore_ascii_case("succeeded")) {
            notes.partial = true;
            notes.warn("The inventory's run has not succeeded, so it may leave objects out.");
        }
        for (filter, verb) in [("prefixMatch", "lists only"), ("excludePrefix", "leaves out")] {
            if let Some(prefixes) = texts(&rule["filters"][filter], "").filter(|list| !list.is_empty()) {
                notes.warn(&format!("The inventory {verb} what starts with {}.", prefixes.join(", ")));
            }
        }
        let shape = Shape {
            service: Some(Service::Azure),
            stated: expect_rows(name, &files, &manifest["summary"]["objectCount"], notes),
            columns: texts(&rule["schemaFields"], "").unwrap_or_default(),
            endpoint: manifest["endpoint"].as_str().map(|url| url.trim_end_matches('/').to_owned()),
            ..Shape::default()
        };
        let made = time(&manifest["inventoryStartTime"])?;
        Ok(Self { schema: shape.to_schema(), files, sizes: sizes(&manifest["files"]), made })
    }
}
