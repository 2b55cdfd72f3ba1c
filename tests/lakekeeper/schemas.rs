use crate::support::read;
use lakepath::layout::StorageType;
use serde_json::Value;
use std::collections::BTreeSet;

#[test]
fn the_profile_schema_has_the_keys_that_the_core_reads() {
    let schema: Value = serde_json::from_str(&read("schemas/profile.schema.json")).unwrap();
    for name in ["s3", "stackit", "gcs", "adls", "onelake"] {
        let (definition, fields) =
            (&schema["definitions"][name], StorageType::from_name(name).unwrap().fields());
        let keys = |only_required: bool| -> BTreeSet<&str> {
            fields
                .iter()
                .filter(|field| field.is_required() || !only_required)
                .map(|field| field.key())
                .chain(["type"])
                .collect()
        };
        assert_eq!(
            keys(false),
            definition["properties"].as_object().unwrap().keys().map(String::as_str).collect()
        );
        assert_eq!(
            keys(true),
            definition["required"].as_array().unwrap().iter().filter_map(Value::as_str).collect()
        );
    }
}
