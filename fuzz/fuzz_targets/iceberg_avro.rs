//! An Avro file, tried both as a manifest list and as a manifest.
#![no_main]

use lakepath::internals::iceberg::AvroReader;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = AvroReader::default().read_list(input, &mut |manifest| assert!(!manifest.path.is_empty()));
    let paths = |file: &[u8]| {
        let mut paths = Vec::new();
        AvroReader::default()
            .read_manifest(file, &mut |entry| paths.push(entry.path.to_owned()))
            .map(|()| paths)
    };
    if let (Ok(whole), Ok(cut)) = (paths(input), paths(&input[..input.len() / 2])) {
        assert!(whole.starts_with(&cut), "a file that is cut names no new path");
    }
});
