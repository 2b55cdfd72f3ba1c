//! A catalog's version file and then the files that it names, read and written to as a namespace.
#![no_main]

use lakepath::internals::io::{Properties, Store};
use lakepath::internals::namespace::DirectoryNamespace;
use lakepath::internals::namespace::{Action, ask};
use lakepath_fuzz::stored_table;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((_, mut memory)) = stored_table(input, "db/__manifest") else { return };
    let _ = memory.run(async |io| {
        let namespace =
            DirectoryNamespace::new(Store::new(0).folder("db"), "s3://lake/db", &Properties::new())?;
        ask(&namespace, io, Action::ListNamespaces, &json!({"id": []})).await?;
        ask(&namespace, io, Action::CreateNamespace, &json!({"id": ["a$b"]})).await
    });
});
