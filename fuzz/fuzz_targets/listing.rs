//! A bucket listing in any format, with an inventory's columns as a second part or without them.
//! How it is cut into chunks must not change what is counted.
#![no_main]

use lakepath::Result;
use lakepath::internals::audit::{Audit, Catalog, Settings};
use lakepath_fuzz::{json, parts};

const CATALOG: &str =
    "name,location\ns.a,s3://lake/wh/a\ns.b,s3://lake/wh/a/b\ns.c,s3://crawl-bucket/warehouse/c\n";

fn totals(listing: &[u8], columns: Option<&str>, chunk_size: usize) -> Result<String> {
    let settings = Settings { base: Some("s3://lake".into()), ..Settings::default() };
    let mut audit = Audit::new(Catalog::read(CATALOG.into()).unwrap(), &settings).unwrap();
    let mut reader = audit.open("listing", columns)?;
    if listing.starts_with(b"PAR1") {
        // A few bytes can stand for more rows than there is time for.
        for _ in 0..20 {
            for part in reader.parquet_parts(listing.len() as u64) {
                audit.feed(&mut reader, &listing[part.start as usize..part.end as usize])?;
            }
        }
    } else {
        listing.chunks(chunk_size).try_for_each(|chunk| audit.feed(&mut reader, chunk))?;
    }
    json(&audit.close(reader)?);
    let report = audit.report();
    json(&report);
    Ok(json(&report.totals))
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let parts = parts(input);
    let columns = parts.get(1).map(|columns| String::from_utf8_lossy(columns));
    let read = |chunk_size| totals(parts[0], columns.as_deref(), chunk_size).ok();
    assert_eq!(read(usize::MAX), read(1 + input.len() % 61));
});
