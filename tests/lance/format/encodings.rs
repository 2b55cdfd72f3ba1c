//! String columns decode to what pylance reads, in every encoding it writes.

use crate::support::*;
use lakepath::Code;
use lakepath::internals::format::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn expected(name: &str) -> Value {
    serde_json::from_slice(&SAMPLES[&format!("catalogs/{name}/expected.json")]).unwrap()
}

fn checksum(column: &Strings) -> u32 {
    let mut crc = flate2::Crc::new();
    for value in column.iter() {
        crc.update(value.unwrap_or_default().as_bytes());
        crc.update(if value.is_some() { b"\xff" } else { b"\xfe" });
    }
    crc.sum()
}

#[test]
fn every_sample_has_the_values_that_pylance_reads() {
    let names = catalog_names();
    assert!(names.len() > 60);
    for name in names {
        let (files, expected) = (catalog(name), expected(name));
        let table = read_catalog(&files).unwrap();
        assert_eq!(
            json!(table.columns.iter().map(checksum).collect::<Vec<_>>()),
            expected["checksums"],
            "{name}"
        );
        assert_eq!(json!(table.unread), expected["other-columns-with-values"], "{name}");
        assert_eq!(json!(latest(&files).unwrap().rows()), expected["rows"], "{name}");
    }
}

#[test]
fn the_samples_reach_every_encoding() {
    let required: Vec<String> = serde_json::from_str(include_str!("encodings.json")).unwrap();
    let reached: Vec<Value> =
        catalog_names().into_iter().map(|name| expected(name)["features"].take()).collect();
    for feature in required {
        assert!(
            reached.iter().any(|features| features.as_array().unwrap().contains(&json!(feature))),
            "{feature}"
        );
    }
}

#[test]
fn one_location_of_a_large_catalog_is_read_by_its_row() {
    let files = under(&unpack("data/lance/fixtures/large"), "__manifest/");
    let locations = || read_catalog(&files).unwrap().columns.swap_remove(2);
    let whole = locations();
    let all: Vec<_> = whole.iter().collect();
    for row in [0, 1500, 3007] {
        let column = locations();
        assert_eq!([column.get(row), column.get(row)], [all[row]; 2]);
        assert_eq!(column, whole);
    }
}

#[test]
fn an_encoding_that_is_not_implemented_is_refused_with_the_file() {
    const LAYOUT: &[u8] = b"/lance.encodings21.PageLayout";
    for (case, words) in
        [(4, ".lance: lakepath does not support reading blobs"), (9, ".lance: it uses page layout 9")]
    {
        let mut files = catalog("2.2-tiny");
        let data = files.iter_mut().find(|(key, _)| key.starts_with("data/")).unwrap().1;
        // After the message's type come the tag and the length of its bytes, and then the tag of its case.
        let at = data.windows(LAYOUT.len()).position(|window| window == LAYOUT).unwrap() + LAYOUT.len() + 2;
        data[at] = case << 3 | 2;
        assert_refused(read_catalog(&files), Code::Unsupported, words);
    }
}

#[test]
fn a_later_file_format_is_refused_by_number() {
    let mut files = catalog("2.2-tiny");
    let data = files.iter_mut().find(|(key, _)| key.starts_with("data/")).unwrap().1;
    let minor = data.len() - 6;
    data[minor] = 9;
    assert_refused(read_catalog(&files), Code::Unsupported, "not 2.9");
}

#[test]
fn all_files_of_a_version_are_fetched_and_a_missing_one_is_named() {
    let mut files = catalog("2.1-fragments");
    let key = files.keys().find(|key| key.starts_with("_deletions/")).unwrap().clone();
    files.remove(&key);
    assert_refused(read_catalog(&files), Code::Corrupt, &key);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn written_strings_read_back(rows in prop::collection::vec((".{0,9}", "table|namespace", prop::option::of(".{0,3}"), prop::option::of("a?")), 1..300)) {
        let mut columns = vec![Strings::default(); 4];
        for (id, kind, location, metadata) in &rows {
            let row = [Some(id.as_str()), Some(kind.as_str()), location.as_deref(), metadata.as_deref()];
            columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
        }
        let previous = latest(&catalog("2.2-tiny")).unwrap();
        let (fragment, data) = write_strings(&previous.schema, &columns.iter().collect::<Vec<_>>(), STAMP.uuid).unwrap();
        let next = previous.overwrite(&previous.schema, FileFormat::V2_0, Some(&fragment), STAMP).unwrap();
        let files = Files::from([(fragment.key(), data), (Naming::V2.key(next.version), next.encode())]);
        prop_assert_eq!(read_catalog(&files).unwrap(), StringTable { columns, unread: Vec::new() });
    }
}
