//! A table's version file and then its data files, read whole and in part.
#![no_main]

use lakepath::internals::connection::read_table;
use lakepath_fuzz::stored_table;
use serde_json::json;

/// A few bytes can describe more rows than there is time to read.
const LIMIT: u64 = 20_000;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((manifest, mut memory)) = stored_table(input, "db/t.lance") else { return };
    for (offset, limit) in [(0, LIMIT), (manifest.rows().min(LIMIT) / 2, 3)] {
        let query = json!({"filters": [], "offset": offset, "limit": limit});
        if let Ok(rows) = memory.run(async |io| read_table(io, "s3://lake/db", "t", &query).await) {
            assert!(rows as u64 <= limit);
        }
    }
});
