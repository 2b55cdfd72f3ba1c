//! A deletion file, tried both as Arrow and as a Roaring bitmap.
#![no_main]

use lakepath::internals::format::*;
use std::sync::LazyLock;
use uuid::Uuid;

const ROWS: usize = 10_000;

static TABLE: LazyLock<(Manifest, Vec<u8>)> = LazyLock::new(|| {
    let schema = Schema::default().with(Field::new("name", "string", true));
    let mut names = Strings::default();
    (0..ROWS).for_each(|_| names.push(None));
    let (fragment, file) = write_strings(&schema, &[&names], Uuid::nil()).unwrap();
    let (format, stamp) = (FileFormat::parse("2.0").unwrap(), Stamp { now: 0, uuid: Uuid::nil() });
    (Manifest::create(&schema, format, false, Some(&fragment), stamp).unwrap(), file)
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (mut manifest, data) = TABLE.clone();
    let files = [data, input.to_vec()];
    for key in ["_deletions/0.arrow", "_deletions/0.bin"] {
        manifest.fragments[0].deletion = Some(DeletionFile { key: key.into(), rows: 0, base_id: None });
        if let Err(error) = decode_strings(&manifest, files.to_vec(), &[], "") {
            assert!(error.message().contains(key), "an error names the file");
        }
    }
});
