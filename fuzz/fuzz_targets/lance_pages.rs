//! A table's version file and then its data files, read whole and in part.
#![no_main]

use lakepath::internals::connection::read_table;
use lakepath::internals::format::{Fragment, Manifest, Naming};
use lakepath::internals::io::Memory;
use lakepath_fuzz::parts;
use serde_json::json;

/// A few bytes can describe more rows than there is time to read.
const LIMIT: u64 = 20_000;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let files = parts(input);
    let Ok(manifest) = Manifest::decode(files[0]) else { return };
    let keys = manifest.fragments.iter().flat_map(Fragment::keys);
    let mut memory = Memory::default();
    for (key, file) in [Naming::V2.key(manifest.version)].into_iter().chain(keys).zip(files) {
        memory.insert(&format!("db/t.lance/{key}"), file);
    }
    for (offset, limit) in [(0, LIMIT), (manifest.rows().min(LIMIT) / 2, 3)] {
        let query = json!({"filters": [], "offset": offset, "limit": limit});
        if let Ok(rows) = memory.run(async |io| read_table(io, "s3://lake/db", "t", &query).await) {
            assert!(rows as u64 <= limit);
        }
    }
});
