//! Damaged files give an error or a value: never a panic, never a huge allocation.

use crate::support::*;
use lakepath::Code;
use lakepath::internals::connection::read_table;
use lakepath::internals::format::*;
use lakepath::internals::io::Memory;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::LazyLock;

/// No sample decodes to more than a megabyte.
const LARGEST_ALLOWED: usize = 32 << 20;

thread_local!(static LARGEST: Cell<usize> = const { Cell::new(0) });

struct Watching;

#[global_allocator]
static ALLOCATOR: Watching = Watching;

#[allow(unsafe_code, reason = "an allocator cannot be written without it")]
unsafe impl GlobalAlloc for Watching {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST.set(LARGEST.get().max(layout.size()));
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Calls `read` with damaged copies of `bytes`. Metadata lies at either end, so most damage goes there.
fn with_damage(bytes: &[u8], read: &mut dyn FnMut(Vec<u8>)) {
    let rounds = std::env::var("LAKEPATH_ROUNDS").map_or(60, |rounds| rounds.parse().unwrap());
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[5; 32]);
    let mut below = |limit: usize| random.next_u64() as usize % limit;
    LARGEST.set(0);
    for _ in 0..rounds {
        let mut damaged = bytes.to_vec();
        let near_an_end = below(bytes.len().min(1500));
        let at = [below(bytes.len()), near_an_end, bytes.len() - 1 - near_an_end][below(3)];
        let run = at..bytes.len().min(at + 1 + below(8));
        match below(8) {
            0 => damaged.truncate(at),
            1 => damaged[run].fill(0xff),
            2 => damaged[run].fill(0),
            3 | 4 => damaged[at] = below(256) as u8,
            _ => damaged[at] ^= 1 << below(8),
        }
        read(damaged);
    }
    assert!(LARGEST.get() <= LARGEST_ALLOWED, "allocated {} bytes at once", LARGEST.get());
}

/// A version's data and deletion files, in the order that `decode_strings` takes them.
fn files_of(manifest: &Manifest, stored: &Files) -> (Vec<String>, Vec<Vec<u8>>) {
    let keys = manifest.fragments.iter().flat_map(Fragment::keys);
    keys.map(|key| (key.clone(), stored[&key].clone())).unzip()
}

#[test]
fn damaged_data_and_deletion_files_are_named() {
    let mut refused = 0;
    for name in catalog_names().into_iter().filter(|name| read_catalog(&catalog(name)).is_ok()) {
        let manifest = latest(&catalog(name)).unwrap();
        let (keys, files) = files_of(&manifest, &catalog(name));
        for (index, key) in keys.iter().enumerate().take(2) {
            with_damage(&files[index], &mut |damaged| {
                let mut files = files.clone();
                files[index] = damaged;
                match decode_strings(&manifest, files, &COLUMNS, "db/") {
                    Ok(table) => {
                        assert!(table.columns.iter().all(|column| column.len() as u64 == manifest.rows()))
                    }
                    Err(error) => {
                        assert!(error.message().starts_with(&format!("db/{key}: ")), "{error}");
                        refused += 1;
                    }
                }
            });
        }
    }
    assert!(refused > 1000);
}

/// Every table of one random column, read whole and in part, before and after its data file is damaged.
#[test]
fn damaged_pages_of_every_type_give_rows_or_an_error() {
    let files = unpack("lance/format/columns");
    let (mut read, mut refused) = (0, 0);
    for (key, bytes) in files.iter().filter(|(key, _)| key.contains("/data/")) {
        let (name, data_key) = key.split_once(".lance/").unwrap();
        let mut table = under(&files, &format!("{name}.lance/"));
        let rows = latest(&table).unwrap().rows() as usize;
        let windows = [(0, rows), (rows / 2, 2)];
        for (offset, limit) in windows {
            assert_eq!(
                read_window(&table, offset, limit).unwrap_or_else(|error| panic!("{name}: {error}")),
                limit
            );
        }
        with_damage(bytes, &mut |damaged| {
            table.insert(data_key.to_owned(), damaged);
            let (offset, limit) = windows[(read + refused) % 2];
            match read_window(&table, offset, limit) {
                Ok(found) => {
                    assert_eq!(found, limit, "{name}");
                    read += 1;
                }
                Err(error) => {
                    assert!(matches!(error.code(), Code::Corrupt | Code::Unsupported), "{name}: {error:?}");
                    refused += 1;
                }
            }
        });
    }
    assert!(read > 1000 && refused > 1000, "{read} read, {refused} refused");
}

fn read_window(table: &Files, offset: usize, limit: usize) -> lakepath::Result<usize> {
    let mut memory = Memory::default();
    table.iter().for_each(|(key, bytes)| memory.insert(&format!("db/t.lance/{key}"), bytes.clone()));
    let query = serde_json::json!({"filters": [], "offset": offset, "limit": limit});
    memory.run(async |io| read_table(io, "s3://lake/db", "t", &query).await)
}

#[test]
fn damaged_version_files_harm_nothing_that_uses_them() {
    for name in ["2.0-fragments", "2.1-tiny", "2.2-added-column", "2.2-one-value"] {
        let manifest = latest(&catalog(name)).unwrap();
        let (_, files) = files_of(&manifest, &catalog(name));
        with_damage(&manifest.encode(), &mut |damaged| {
            let Ok(manifest) = Manifest::decode(&damaged) else { return };
            assert!(manifest.schema.to_json().is_object());
            let _ = decode_strings(&manifest, files.clone(), &COLUMNS, "");
            let _ = manifest.shallow_clone("/source", STAMP);
            if let Ok(next) = manifest.overwrite(&manifest.schema, FileFormat::V2_0, None, STAMP) {
                assert_eq!(Manifest::decode(&next.encode()).unwrap().version, manifest.version + 1);
            }
        });
    }
}

#[test]
fn a_truncated_version_file_is_named() {
    let mut files = catalog("2.2-tiny");
    files.get_mut(&Naming::V2.key(1)).unwrap().pop();
    assert_refused(latest(&files), Code::Corrupt, &format!("table/{}: ", Naming::V2.key(1)));
}

#[test]
fn damaged_rows_are_the_callers_fault() {
    let json = r#"[{"a": "é\n", "vector": [1, -2.5e3], "b": null}, {"b": true, "c": {"d": ["]"]}}]"#;
    for input in under(&SAMPLES, "arrow/").into_values().chain([json.into()]) {
        with_damage(&input, &mut |damaged| match Batch::decode(&damaged, None) {
            Ok(batch) => {
                assert_eq!(batch.to_data_file(FileFormat::V2_1, STAMP.uuid).is_some(), batch.rows() > 0)
            }
            Err(error) => assert!(matches!(error.code(), Code::InvalidInput | Code::Schema), "{error}"),
        });
    }
}

/// Rewrites the plain length before the first ZSTD frame of a catalog's data file.
fn with_zstd_length(length: u64) -> lakepath::Result<StringTable> {
    let mut files = catalog("2.2-huge");
    let data = files.iter_mut().find(|(key, _)| key.starts_with("data/")).unwrap().1;
    let frame = data.windows(4).position(|window| window == b"\x28\xb5\x2f\xfd").unwrap();
    data[frame - 8..frame].copy_from_slice(&length.to_le_bytes());
    read_catalog(&files)
}

#[test]
fn a_compressed_value_must_have_its_stated_length() {
    LazyLock::force(&SAMPLES);
    LARGEST.set(0);
    assert_refused(with_zstd_length(10), Code::Corrupt, "stated length");
    assert_refused(with_zstd_length(200 << 20), Code::Corrupt, "stated length");
    assert_refused(with_zstd_length(1 << 40), Code::Unsupported, "more than 256 MiB");
    assert!(LARGEST.get() <= LARGEST_ALLOWED);
}

#[test]
fn sparse_rows_that_would_fill_the_memory_are_refused_before_they_do() {
    let wide: Vec<String> = (0..2000).map(|column| format!("\"c{column}\": true")).collect();
    let rows = format!("{{{}}}{}", wide.join(","), "{}".repeat(60_000));
    LARGEST.set(0);
    assert_refused(Batch::decode(rows.as_bytes(), None), Code::InvalidInput, "more than 512 MiB");
    assert!(LARGEST.get() < 1 << 20);
}

#[test]
fn a_row_count_that_the_file_does_not_have_allocates_nothing() {
    let stored = catalog("2.2-one-value");
    let mut manifest = latest(&stored).unwrap();
    manifest.fragments[0].physical_rows = 40_000_000;
    LARGEST.set(0);
    assert_refused(
        decode_strings(&manifest, files_of(&manifest, &stored).1, &COLUMNS, ""),
        Code::Corrupt,
        "row count",
    );
    assert!(LARGEST.get() <= LARGEST_ALLOWED);
}
