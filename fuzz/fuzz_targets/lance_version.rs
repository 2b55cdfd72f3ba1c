//! A version file. Whatever is read must survive being written again, and being built upon.
#![no_main]

use lakepath::internals::format::{Batch, FileFormat, Manifest, Stamp};
use lakepath_fuzz::json;
use uuid::Uuid;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(manifest) = Manifest::decode(input) else { return };
    json(&(manifest.schema.to_json(), manifest.transaction_id()));

    let stamp = Stamp { now: 0, uuid: Uuid::nil() };
    let format = FileFormat::parse("2.0").unwrap();
    let (fragment, _) =
        Batch::decode(br#"{"id":1}"#, None).unwrap().to_data_file(format, stamp.uuid).unwrap();
    let successors = [
        manifest.append([&fragment], stamp),
        manifest.overwrite(&manifest.schema, format, Some(&fragment), stamp),
        manifest.shallow_clone("s3://bucket/source", stamp),
    ];
    for written in successors.iter().flatten().chain([&manifest]) {
        let read = Manifest::decode(&written.encode()).expect("what lakepath writes, it reads");
        assert_eq!((read.version, read.rows()), (written.version, written.rows()));
    }
});
