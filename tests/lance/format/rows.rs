//! Which rows are accepted, as what, and how the rest are refused.

use crate::support::*;
use lakepath::internals::format::*;
use lakepath::{Code, Result};

fn inferred(rows: &str) -> Result<Batch> {
    Batch::decode(rows.as_bytes(), None)
}

fn value_as(data_type: &str, value: &str) -> Result<Vec<u8>> {
    let (rows, schema) = (format!(r#"{{}} {{"c": {value}}}"#), schema(&format!(r#"{{"c": "{data_type}"}}"#)));
    Batch::decode(rows.as_bytes(), Some(&schema))?.to_ipc_stream()
}

#[test]
fn types_are_inferred_from_all_rows_in_order_of_appearance() {
    let rows = r#"{"z": 1, "mixed": 1, "late": null, "big": 1, "My_Embedding": [1, 2]}
                  {"mixed": 2.5, "late": "x", "big": 18446744073709551615, "new": true}"#;
    let expected = r#"{"z": "int64", "mixed": "float64", "late": "utf8", "big": "uint64", "My_Embedding": "float32[2]", "new": "bool"}"#;
    assert_eq!(inferred(rows).unwrap().schema(), &schema(expected));
}

#[test]
fn nested_types_are_inferred_and_can_be_named() {
    let rows = r#"{"m": {"page": 1}, "tags": [], "embedding_ids": ["a"], "n": [[9007199254740993]]}
                  {"m": {"vector": [1], "page": 0.5}, "tags": [null, {"k": true}]}"#;
    let expected = r#"{"m": "struct<page: float64, vector: float32[1]>", "tags": "list<struct<k: bool>>",
                       "embedding_ids": "list<utf8>", "n": "list<list<int64>>"}"#;
    let batch = inferred(rows).unwrap();
    assert_eq!(batch.schema(), &schema(expected));
    assert_eq!(&schema(&batch.schema().to_json().to_string()), batch.schema());
    assert_eq!(
        Batch::decode(&batch.to_ipc_stream().unwrap(), None).unwrap().to_ipc_stream().unwrap(),
        batch.to_ipc_stream().unwrap()
    );
}

#[test]
fn files_in_any_ordinary_form_give_the_same_rows() {
    let lines = "{\"a\": \"é😀\", \"n\": -0.1}\n{\"a\": null, \"n\": 1e3}\n";
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms: [Vec<u8>; 5] = [
        lines.replace('\n', "\r\n\r\n").into(),
        format!("\u{feff}{}", lines.trim_end()).into(),
        utf16(&format!("\u{feff}{lines}")),
        r#"[ {"a":"\u00e9\ud83d\ude00","n":-1E-1}, {"n":1000} ]"#.into(),
        lines.replace(", ", ",\n  ").into(),
    ];
    for form in forms {
        assert_eq!(
            Batch::decode(&form, None).unwrap().to_ipc_stream().unwrap(),
            inferred(lines).unwrap().to_ipc_stream().unwrap()
        );
    }
}

#[test]
fn every_form_of_arrow_gives_the_same_rows() {
    let forms = under(&SAMPLES, "arrow/");
    let plain = Batch::decode(&forms["stream.arrow"], None).unwrap();
    assert_eq!((plain.rows(), forms.len()), (9, 9));
    for bytes in forms.values().chain([&plain.to_ipc_stream().unwrap()]) {
        assert!(
            Batch::decode(bytes, None).unwrap().to_ipc_stream().unwrap() == plain.to_ipc_stream().unwrap()
        );
    }
}

#[test]
fn arrow_inputs_that_follow_one_another_are_all_read() {
    let forms = under(&SAMPLES, "arrow/");
    let decode = |parts: &[&[u8]]| Batch::decode(&parts.concat(), None);
    let [stream, file, lz4] = ["stream.arrow", "file.arrow", "lz4-file.arrow"].map(|name| &forms[name][..]);
    let twice = decode(&[stream, stream]).unwrap();
    assert_eq!(twice.rows(), 18);
    for parts in forms.values().map(|form| [&form[..]; 2]).chain([
        [file, stream],
        [stream, lz4],
        [&forms["dictionary.arrow"], file],
    ]) {
        assert!(decode(&parts).unwrap().to_ipc_stream().unwrap() == twice.to_ipc_stream().unwrap());
    }
    let other = inferred(r#"{"id": 1}"#).unwrap().to_ipc_stream().unwrap();
    assert_refused(decode(&[file, file, &other]), Code::Schema, "file 3 of the input has other columns");
    assert_refused(decode(&[stream, b"{}"]), Code::InvalidInput, "data follows the end");
    for cut in (8..file.len()).step_by(8) {
        assert!(decode(&[file, &file[..cut]]).is_err(), "the second is cut at {cut}");
        assert!(decode(&[&file[..cut], file]).is_err(), "the first is cut at {cut}");
    }
}

#[test]
fn different_spellings_of_a_value_are_stored_alike() {
    for (data_type, one, other) in [
        ("int8", "-128", "-128.0"),
        ("float32", "16777216", "1.6777216e7"),
        ("date32", "\"1970-01-03\"", "2"),
        ("timestamp[us]", "\"1970-01-01T01:00:00.5+01:00\"", "500000"),
    ] {
        assert_eq!(value_as(data_type, one), Ok(value_as(data_type, other).unwrap()), "{data_type}");
    }
}

#[test]
fn no_value_is_narrowed_silently() {
    for (data_type, value, words) in [
        ("int8", "128", "out of range for int8"),
        ("uint64", "-1", "out of range for uint64"),
        ("int64", "9223372036854775808", "out of range"),
        ("int32", "1.5", "whole number"),
        ("int32", "NaN", "whole number"),
        ("int64", "1e18", "not exact"),
        ("float32", "16777217", "lose digits"),
        ("float64", "9007199254740993", "lose digits"),
        ("float32", "16777217.0", "lose digits"),
        ("float16", "2049", "lose digits"),
        ("float16[1]", "[2049]", "lose digits"),
        ("float32[2]", "[0.1, 20260301]", "lose digits"),
        ("float64[1]", "[9007199254740993]", "lose digits"),
        ("float32", "1e39", "out of range"),
        ("float16[1]", "[70000]", "out of range"),
        ("date32", "\"2024-01-01T12:00:00\"", "more precise than date32"),
        ("timestamp[s]", "\"yesterday\"", "ISO 8601"),
        ("timestamp[us]", "1.7e12", "no clear unit"),
        ("timestamp[us]", "1767225600000", "no clear unit"),
        ("timestamp[ms]", "-1767225600", "no clear unit"),
        ("timestamp[s]", "1767225600000", "no clear unit"),
        ("date32", "20260301", "no clear unit"),
        ("utf8", "5", "expected utf8, found a number"),
        ("bool", "\"true\"", "expected bool, found a string"),
    ] {
        assert_refused(value_as(data_type, value), Code::Schema, "column \"c\", row 2: ");
        assert_refused(value_as(data_type, value), Code::Schema, words);
    }
}

#[test]
fn rows_that_fit_no_schema_are_refused_by_column_and_row() {
    for (rows, words) in [
        (
            r#"{"vector": [1, 2]} {"vector": [1]}"#,
            "\"vector\", row 2: expected float32[2], found a vector of length 1",
        ),
        (r#"{"vector": [1, null]}"#, "\"vector\", row 1: a vector may not hold a null"),
        (r#"{"vector": []}"#, "\"vector\" is empty or null in every row"),
        (r#"{"tags": []} {"tags": ["]", ["x"]]}"#, "\"tags[]\", row 2: expected utf8, found a list"),
        (r#"{"m": [{"a": 1}, {}]} {"m": [{"a": "}"}]}"#, "\"m[].a\", row 2: expected int64, found a string"),
        (r#"{"m": {"a": 1}} {"m": [{"b": 1}]}"#, "\"m\", row 2: expected an object, found a list"),
        (r#"{"a": 1} {"a": "1"}"#, "\"a\", row 2: expected int64, found a string"),
        (r#"{"a": 9007199254740993} {"a": 0.5}"#, "\"a\", row 1: the integer would lose digits"),
        (r#"{"a": 1, "a": 2}"#, "\"a\", row 1: the row has this column twice"),
        (r#"{"embedding": null}"#, "\"embedding\" is empty or null in every row"),
        ("", "at least one column"),
    ] {
        assert_refused(inferred(rows), Code::Schema, words);
    }
}

#[test]
fn rows_must_match_a_given_schema() {
    let schema =
        schema(r#"[{"name": "id", "type": "int64", "nullable": false}, {"name": "note", "type": "utf8"}]"#);
    let decode = |rows: &str| Batch::decode(rows.as_bytes(), Some(&schema));
    assert_eq!(decode(r#"{"note": "x", "id": 1} {"id": 2}"#).unwrap().rows(), 2);
    assert!(decode("[]").unwrap().to_data_file(FileFormat::V2_2, STAMP.uuid).is_none());
    assert_refused(
        decode(r#"{"id": 1} {"note": "x"}"#),
        Code::Schema,
        "\"id\", row 2: the value is null or missing",
    );
    assert_refused(
        decode(r#"{"id": 1, "nope": 1}"#),
        Code::Schema,
        "\"nope\", row 1: the table has no such column",
    );
}

#[test]
fn malformed_json_is_refused_by_line_and_column() {
    for (rows, words) in [
        ("{\"a\": 1}\n{\"é\": 2", "line 2, column 8: expected a comma or }"),
        ("{\"a\": 01}", "line 1, column 7: expected a JSON value"),
        ("{\"a\": \"x\ny\"}", "a string that ends on its line"),
        ("{\"a\": \"\\ud800\"}", "valid Unicode"),
        ("[{\"a\": 1}] {\"a\": 2}", "the end of the rows"),
        ("id,name\n1,x\n", "JSON Lines, a JSON array or Arrow IPC"),
        ("PAR1", "Parquet"),
    ] {
        assert_refused(inferred(rows), Code::InvalidInput, words);
    }
    assert_refused(
        inferred(&format!("{{\"a\": {}", "[".repeat(200_000))),
        Code::Schema,
        "nested more than 32 deep",
    );
}

#[test]
fn written_string_columns_read_back_in_every_format() {
    let value = |row: usize, most: usize| (!row.is_multiple_of(5)).then(|| "é".repeat(row * 31 % most));
    let rows: String = (0..3000)
        .map(|row| serde_json::json!({"narrow": value(row, 120), "wide": value(row, 200)}).to_string())
        .collect();
    let batch = inferred(&rows).unwrap();
    for format in [FileFormat::V2_0, FileFormat::V2_1, FileFormat::V2_2] {
        let (fragment, data) = batch.to_data_file(format, STAMP.uuid).unwrap();
        let manifest = Manifest::create(batch.schema(), format, false, Some(&fragment), STAMP).unwrap();
        let table = decode_strings(&manifest, vec![data], &["narrow", "wide"], "").unwrap();
        for (column, most) in table.columns.iter().zip([120, 200]) {
            assert!(
                column.iter().map(|value| value.map(String::from)).eq((0..3000).map(|row| value(row, most)))
            );
        }
    }
}
