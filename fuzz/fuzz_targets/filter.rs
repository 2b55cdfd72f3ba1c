//! A filter, with its parameters as JSON and its rows as further parts.
#![no_main]

use lakepath::internals::filter::{matches, to_sql};
use lakepath::internals::format::{Batch, Field, Schema};
use lakepath_fuzz::parts;
use serde_json::Value;

const TYPES: &str =
    "i=int8 u=uint64 h=halffloat f=float s=string b=binary on=bool day=date32:day at=timestamp:ns:UTC";
const ROWS: &str = r#"{"i":-1,"u":2,"h":0.5,"f":0.1,"s":"é%\n","b":"a","on":true,"day":"2026-01-02","tags":["a",null]}
{"s":"","at":"2026-01-02T03:04:05.678Z"}"#;

fn usual_rows() -> Batch {
    let columns = TYPES.split(' ').filter_map(|column| column.split_once('='));
    let schema =
        columns.fold(Schema::default(), |schema, (name, kind)| schema.with(Field::new(name, kind, true)));
    let schema = schema.with_list("tags", Field::new("item", "string", true));
    Batch::decode(ROWS.as_bytes(), Some(&schema)).expect("the rows fit")
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let parts = parts(input);
    let Ok(text) = str::from_utf8(parts[0]) else { return };
    let parameters = parts.get(1).and_then(|json| serde_json::from_slice(json).ok()).unwrap_or(Value::Null);
    let batch = parts.get(2).and_then(|rows| Batch::decode(rows, None).ok()).unwrap_or_else(usual_rows);
    let sql = to_sql(text, &parameters);
    match matches(text, &parameters, &batch) {
        Ok(found) => {
            assert_eq!(found.len() as u64, batch.rows());
            let sql = sql.expect("a filter that binds can be written");
            // The digits of the least 64-bit integer are a float to LanceDB.
            if !sql.contains("-9223372036854775808") {
                assert_eq!(matches(&sql, &Value::Null, &batch), Ok(found), "{sql}");
            }
        }
        Err(error) => assert!(error.message().starts_with("in the filter, at character "), "{error}"),
    }
});
