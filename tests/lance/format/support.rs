//! Archives as stores, and shorthands.
//!
//! `samples.tar.gz` holds the output of `make_catalogs.py` and `make_arrow.py` (nine rows) under
//! pylance 15.0.0. The interop tests run both scripts afresh, with each supported release.
//! `columns.tar.gz` holds the tables of `../interop/make_columns.py`, from the same pylance.

use lakepath::internals::format::*;
use lakepath::internals::io::Memory;
use lakepath::internals::io::Store;
use lakepath::{Code, Result};
use std::collections::BTreeMap;
use std::io::Read;
use std::sync::LazyLock;
use uuid::Uuid;

pub const COLUMNS: [&str; 4] = ["object_id", "object_type", "location", "metadata"];
pub const STAMP: Stamp = Stamp { now: 1_700_000_000_123, uuid: Uuid::from_u128(7) };

pub type Files = BTreeMap<String, Vec<u8>>;

pub static SAMPLES: LazyLock<Files> = LazyLock::new(|| unpack("lance/format/samples"));

pub fn unpack(archive: &str) -> Files {
    let file = std::fs::File::open(format!("{}/tests/{archive}.tar.gz", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(file));
    let entries = archive.entries().unwrap().map(Result::unwrap);
    let read = |mut entry: tar::Entry<_>| {
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes).unwrap();
        (entry.path().unwrap().to_str().unwrap().trim_start_matches("./").to_owned(), bytes)
    };
    entries.filter(|entry| entry.header().entry_type().is_file()).map(read).collect()
}

/// The files under `folder`, by their keys within it.
pub fn under(files: &Files, folder: &str) -> Files {
    files
        .iter()
        .filter_map(|(key, bytes)| Some((key.strip_prefix(folder)?.to_owned(), bytes.clone())))
        .collect()
}

pub fn catalog_names() -> Vec<&'static str> {
    SAMPLES.keys().filter_map(|key| key.strip_prefix("catalogs/")?.strip_suffix("/expected.json")).collect()
}

pub fn catalog(name: &str) -> Files {
    under(&SAMPLES, &format!("catalogs/{name}/__manifest/"))
}

/// A store whose folder `table` holds the files.
pub fn stored(files: &Files) -> (Memory, Store) {
    let mut memory = Memory::default();
    files.iter().for_each(|(key, bytes)| memory.insert(&format!("table/{key}"), bytes.clone()));
    (memory, Store::new(0).folder("table"))
}

pub fn latest(files: &Files) -> Result<Manifest> {
    let (mut memory, table) = stored(files);
    memory.run(async |io| {
        let file = latest_version(io, &table).await?.unwrap();
        Ok(read_manifest(io, &table, &file.object.key).await?.unwrap())
    })
}

pub fn read_catalog(files: &Files) -> Result<StringTable> {
    let (manifest, (mut memory, table)) = (latest(files)?, stored(files));
    memory.run(async |io| read_strings(io, &table, &manifest, &COLUMNS).await)
}

pub fn schema(json: &str) -> Schema {
    Schema::decode(json.as_bytes()).unwrap()
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T>, code: Code, words: &str) {
    let error = result.err().unwrap_or_else(|| panic!("accepted instead of: {words}"));
    assert!(
        error.code() == code && error.message().contains(words),
        "{error:?} instead of {code:?}: {words}"
    );
}
