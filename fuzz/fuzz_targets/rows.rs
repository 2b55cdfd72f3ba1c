//! Rows as JSON Lines, a JSON array or Arrow IPC, with a schema as a second part or without one.
#![no_main]

use lakepath::internals::format::{Batch, FileFormat, Schema};
use lakepath_fuzz::parts;
use uuid::Uuid;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let parts = parts(input);
    let schema = parts.get(1).and_then(|schema| Schema::decode(schema).ok());
    let Ok(batch) = Batch::decode(parts[0], schema.as_ref()) else { return };
    for format in ["2.0", "2.1", "2.2"] {
        batch.to_data_file(FileFormat::parse(format).unwrap(), Uuid::nil());
    }
    let again = Batch::decode(&batch.to_ipc_stream().unwrap(), Some(batch.schema()))
        .expect("what lakepath writes, it reads");
    assert_eq!(again.rows(), batch.rows());
});
