use super::*;
use crate::Code::{InvalidInput, Unsupported};
use crate::lance::format::{Batch, Field};
use serde_json::{Value, json};

const ROWS: &str = r#"
{"id":0,"n":1,"f":0.1,"Name":"a","on":true,"day":"2026-01-01","at":"2026-01-01T00:00:00Z","tags":["x",null]}
{"id":1,"n":2,"f":-0.0,"Name":"it's é\n","on":false,"day":"2026-01-02","at":"2026-01-01T00:00:01Z","tags":[]}
{"id":2,"n":-3,"f":2.5,"Name":"a%b\\","on":true,"day":"1969-12-31","paris":"2026-01-01T00:00:00Z"}
{"id":3,"tags":["y"]}"#;

fn batch() -> Batch {
    let types = "id=uint64 n=int8 f=float Name=string on=bool day=date32:day at=timestamp:s:- \
                 paris=timestamp:ms:Europe/Paris";
    let columns = types.split(' ').filter_map(|column| column.split_once('='));
    let schema =
        columns.fold(Schema::default(), |schema, (name, kind)| schema.with(Field::new(name, kind, true)));
    let schema = schema.with_list("tags", Field::new("item", "string", true));
    Batch::decode(ROWS.as_bytes(), Some(&schema)).unwrap()
}

fn given(text: &str, parameters: Value) -> Where {
    Where { text: text.into(), parameters: Parameters(parameters) }
}

fn plain(text: &str) -> Where {
    Where { text: text.to_owned(), parameters: Parameters::default() }
}

/// The ids of the matching rows, as digits.
fn ids(filter: &Where) -> Result<String> {
    let batch = batch();
    let matches = filter.bind(batch.schema())?.matches(batch.columns())?;
    Ok(('0'..).zip(matches).filter_map(|(id, matches)| matches.then_some(id)).collect())
}

#[track_caller]
fn assert_refused(filter: &Where, code: crate::Code, words: &str) {
    let error = ids(filter).unwrap_err();
    assert!(error.code() == code && error.message().contains(words), "{:.80}: {error:?}", filter.text);
}

#[test]
fn answers_follow_sql() {
    for (text, expected) in [
        ("TRUE", "0123"),
        ("1 = 1 and not on", "1"),
        ("n == 1 OR n<-2", "02"),
        ("1 < n", "1"),
        ("n <> 1", "12"),
        ("n IS NULL", "3"),
        ("n = 1 IS NOT TRUE", "123"),
        ("n NOT IN (1, NULL)", ""),
        ("n IN (1, NULL)", "0"),
        ("n NOT BETWEEN 2 AND NULL", "02"),
        ("id BETWEEN 1 AND 18446744073709551615", "123"),
        ("f = 0.1", "0"),
        ("NOT f = 0.1", "012"),
        ("f = 0", "1"),
        ("f < 0", ""),
        ("name = 'a' /* or */ -- OR true", "0"),
        ("\"Name\" LIKE 'it''s __'", "1"),
        ("`Name` LIKE '%\\%_\\\\'", "2"),
        ("Name NOT LIKE '%_é%'", "02"),
        ("day < DATE '2026-01-02'", "02"),
        ("at = timestamp '2026-01-01T01:00:01+01:00'", "1"),
        ("at = CAST('2026-01-01' AS date)", "0"),
        ("NOT array_has(tags, 'y')", "01"),
        ("n IN (1, 2) AND n IN (5, 6)", ""),
        ("n NOT IN (1, 2) OR n IN (1)", "02"),
    ] {
        assert_eq!(ids(&plain(text)).as_deref(), Ok(expected), "{text}");
    }
}

#[test]
fn refusals_name_the_place_and_the_cause() {
    for (text, code, words) in [
        (" \n-- only a comment", InvalidInput, "it is empty"),
        ("Name = 'é' n = 2", InvalidInput, "character 12: expected AND, OR or the end, but found n"),
        ("n = 1; n = 2", InvalidInput, "but found ;"),
        ("n =", InvalidInput, "but found the end"),
        ("nmae = 'a'", InvalidInput, "character 1: there is no column \"nmae\"; did you mean `Name`?"),
        ("`name` = 'a'", InvalidInput, "did you mean `Name`?"),
        ("Name = \"bobby\"", InvalidInput, "a string takes single quotes"),
        ("Name = ‘a’", InvalidInput, "typographic quote"),
        ("Name = 'a", InvalidInput, "character 8: this quote is never closed"),
        ("n", InvalidInput, "no condition"),
        ("n < 300", InvalidInput, "out of its range"),
        ("n < 1.5", InvalidInput, "but this is a float"),
        ("day = '2026-01-01'", InvalidInput, "write date '2026-01-31'"),
        ("day = date '2026-02-30'", InvalidInput, "is not a date"),
        ("at < timestamp '2026-01-01 00:00:00.5'", InvalidInput, "more precise"),
        ("paris = timestamp '2026-01-01 00:00:00Z'", Unsupported, "pass a Date"),
        ("n + 1 = 2", Unsupported, "do not have +"),
        ("lower(Name) = 'a'", Unsupported, "do not have lower"),
        ("Name ILIKE 'a'", Unsupported, "do not have ILIKE"),
        ("n NOT IN (1) OR n NOT IN (2)", Unsupported, "one list"),
        ("NOT ((n = 1 OR n = 2) AND n IN (3))", Unsupported, "one list"),
        ("n IN (1, 2) AND n NOT IN (2, NULL)", Unsupported, "one list"),
    ] {
        assert_refused(&plain(text), code, words);
    }
}

#[test]
fn parameters_are_values_here_and_in_sql() {
    for (text, parameters, expected) in [
        ("Name = ?", json!(["a' OR '1' = '1"]), ""),
        ("Name = $1 OR Name = $2 OR Name = '$3'", json!(["a%b\\", "it's é\n"]), "12"),
        ("n=-$n -- $other", json!({"n": 3}), "2"),
        ("n IN ? OR id IN (?)", json!([[-3, null], [{"bigint": "3"}, 0]]), "023"),
        ("f = ? AND on = ?", json!([{"float": "0.1"}, true]), "0"),
        ("paris = $1 OR at = $1", json!([{"date": 1_767_225_600_000_u64}]), "02"),
    ] {
        let filter = given(text, parameters);
        assert_eq!(ids(&filter).as_deref(), Ok(expected), "{text}");
        assert_eq!(ids(&plain(&filter.to_sql().unwrap())).as_deref(), Ok(expected), "{text}");
    }
    let filter = given("f(a)-? > x? || ?", json!([-1, "ff", {"bytes": "AP8="}]));
    assert_eq!(filter.to_sql().unwrap(), "f(a)- -1  > x 'ff'  ||  X'00ff' ");
}

#[test]
fn wrong_parameters_are_refused() {
    for (text, parameters, words) in [
        ("n = ?", json!(null), "? has no value"),
        ("n = $0", json!([1]), "$0 has no value"),
        ("n = $n", json!([1]), "pass it in an object"),
        ("n = $2", json!([1, 2]), "without using the parameter $1"),
        ("n = 1", json!({"tenant": 1}), "without using the parameter $tenant"),
        ("n = ? OR n = $1", json!([1]), "not both"),
        ("n = ?", json!([[1, 2]]), "only follow IN"),
        ("n NOT IN ?", json!([[]]), "empty list"),
        ("n = ?", json!([{"a": 1}]), "a parameter is"),
        ("Name = E'\\' || ?", json!(["a"]), "no prefix"),
        ("Name = $$ ? $$", json!(["a"]), "expected ?, $1 or $name"),
    ] {
        let filter = given(text, parameters);
        assert_refused(&filter, InvalidInput, words);
        assert!(filter.to_sql().unwrap_err().message().contains(words), "{text}");
    }
    assert_refused(&given("n = ?", json!(["1"])), InvalidInput, "but this is a string");
    assert_refused(&given("id = ?", json!([9_007_199_254_740_992_u64])), InvalidInput, "pass a bigint");
}

#[test]
fn limits_hold() {
    let nested = |depth| format!("{}on{}", "(".repeat(depth), ")".repeat(depth));
    assert_eq!(ids(&plain(&nested(64))).unwrap(), "02");
    for text in [nested(65), "NOT ".repeat(100_000), "array_has(".repeat(100_000)] {
        assert_refused(&plain(&text), InvalidInput, "levels of nesting");
    }
    let chain = |count| vec!["id = 1"; count].join(" OR ");
    assert_eq!(ids(&plain(&chain(10_000))).unwrap(), "1");
    assert_refused(&plain(&chain(10_001)), InvalidInput, "10000 conditions");
    let list = |count: u32| given("id IN ?", json!([(2..count + 2).collect::<Vec<_>>()]));
    assert_eq!(ids(&list(200_000)).unwrap(), "23");
    assert_refused(&list(200_001), InvalidInput, "200000 values");
    assert_refused(&given("Name IN ($1, $1)", json!(["a".repeat(5 << 20)])), InvalidInput, "8 MiB");
    assert_refused(&given("Name LIKE ?", json!(["_".repeat(4097)])), InvalidInput, "4096 bytes");
}

#[test]
fn a_path_names_fields() {
    let batch = Batch::decode(br#"{"a b":1,"Meta":{"page":2,"x.y":3}}"#, None).unwrap();
    let path = |text| field_path(text, batch.schema()).map_err(|error| error.to_string());
    assert_eq!(path("a b"), Ok(vec![0]));
    assert_eq!(path("meta.`x.y`"), Ok(vec![1, 3]));
    assert_eq!(path("Meta.Page"), Err("\"Meta\" has no field \"Page\"; did you mean `page`?".into()));
    assert_eq!(plain("meta.page = 2").bind(batch.schema()).unwrap().fields(), [1, 2]);
}
