use super::*;

fn unclaimed(report: &Value) -> Value {
    column(&report["unclaimed"], "prefix")
}

fn reasons(report: &Value) -> Value {
    column(&report["unknown"], "reason")
}

fn objects(report: &Value) -> Value {
    column(&report["tabulars"], "objects")
}

#[test]
fn a_shared_folder_is_an_overlap_counted_once_and_never_unclaimed() {
    let catalog = "s.a,s3://lake/wh/t\ns.b,s3a://lake/wh/t/\ns.c,s3://lake/wh/t/inner\ns.a,s3://lake/wh/t\n";
    let report = audit(catalog, "wh/t/data/0\nwh/t/inner/data/0\nwh/t/other/0\n");
    assert_eq!(report["overlaps"], json!([["s.a", "s.b"], ["s.a", "s.c"], ["s.b", "s.c"]]));
    assert_eq!(objects(&report), json!([2, 0, 1]));
    assert_eq!(column(&report["tabulars"], "empty"), json!([false, false, false]));
    assert_eq!(unclaimed(&report), json!([]));
}

#[test]
fn siblings_that_start_alike_keep_their_own_files() {
    let catalog = "ns.orders,s3://lake/wh/ns/orders\nns.orders_2,s3://lake/wh/ns/orders_2\n";
    let report = audit(catalog, "wh/ns/orders/0\nwh/ns/orders_2/0\nwh/ns/orders_2/1\nwh/ns/order/0\n");
    assert_eq!((objects(&report), &report["overlaps"]), (json!([1, 2]), &json!([])));
    assert_eq!(unclaimed(&report), json!(["s3://lake/wh/ns/order/"]));
}

#[test]
fn what_a_dropped_table_left_is_unclaimed_with_its_size_and_newest_time() {
    let catalog = snapshot(json!([table("a", &format!("s3://lake/wh/{U1}"))]), json!({}));
    let listing = format!("2026-01-02 03:04:05 5 wh/{U2}/data/0\n2026-01-01 00:00:00 7 wh/{U2}/metadata/0\n");
    let report = audit(&catalog, listing);
    let prefix = format!("s3://lake/wh/{U2}/");
    let expected =
        json!([{"prefix": prefix, "objects": 2, "bytes": 12, "newest": "2026-01-02T03:04:05.000Z"}]);
    assert_eq!(report["unclaimed"], expected);
    assert_eq!(report["summary"]["empty-tabulars"], 1);
    let caveats = report["caveats"].to_string();
    assert!(caveats.contains("purge is still pending") && caveats.contains("Staged tables are invisible"));
}

#[test]
fn a_soft_deleted_table_is_found_by_uuid_even_in_a_folder_that_nothing_else_claims() {
    let catalog = snapshot(json!([soft_deleted("a", U2)]), json!({}));
    let report =
        audit(&catalog, format!("wh/gone/x-{U3}/data/0\nwh/gone/data/old-{U2}/data/0\nwh/other/t/data/0"));
    assert_eq!(report["tabulars"][0]["location"], format!("s3://lake/wh/gone/data/old-{U2}"));
    assert_eq!(report["summary"]["soft-deleted"]["objects"], 1);
    assert_eq!(unclaimed(&report), json!([format!("s3://lake/wh/gone/x-{U3}/"), "s3://lake/wh/other/"]));
}

#[test]
fn any_folder_without_a_uuid_could_be_a_soft_deleted_table_that_was_not_found() {
    let catalog = snapshot(json!([soft_deleted("renamed", U1)]), json!({}));
    let report = audit(&catalog, format!("wh/{U2}/first_name/data/0\nwh/{U3}/data/day=1/0\n"));
    assert_eq!(reasons(&report), json!(["maybe-soft-deleted"]));
    assert_eq!(unclaimed(&report), json!([format!("s3://lake/wh/{U3}/")]));
    assert!(report["warnings"].to_string().contains("would be a guess"));
}

#[test]
fn folders_newer_than_the_snapshot_are_unknown_by_time_or_by_uuid() {
    let catalog = snapshot(json!([]), json!({}));
    let listing = "2026-03-02 05:30:00 1 wh/a/data/0\n2026-01-01 00:00:00 1 wh/a/old/0\n";
    assert_eq!(unclaimed(&audit(&catalog, listing)), json!(["s3://lake/wh/a/"]));
    let report = audit_with(&catalog, listing, &Settings { utc_offset_minutes: -60, ..Settings::default() });
    assert_eq!((reasons(&report), unclaimed(&report)), (json!(["newer-than-catalog"]), json!([])));
    let made_on_3_march = "wh/019cb449-5a6f-76b3-9941-9cf460597bdc/data/0";
    assert_eq!(reasons(&audit(&catalog, made_on_3_march)), json!(["newer-than-catalog"]));
}

#[test]
fn keys_outside_the_warehouse_are_unknown() {
    let report = audit(&snapshot(json!([]), json!({})), "wh2/t/0\nREADME\ns3://other/wh/t/0\n");
    assert_eq!(column(&report["unknown"], "prefix"), json!(["s3://lake/", "s3://lake/wh2/", "s3://other/"]));
    assert_eq!(reasons(&report), json!(["outside-base", "outside-base", "outside-base"]));
}

#[test]
fn azure_hosts_and_hadoop_schemes_are_one_storage() {
    let catalog =
        "a,abfss://c@acct.dfs.core.windows.net/t\nb,wasbs://c@acct.blob.core.windows.net/t\nc,s3n://b//x";
    let report = audit(catalog, "abfss://c@acct.blob.core.windows.net/t/0\nt/1\ns3a://b/x/0\n");
    assert_eq!((objects(&report), &report["overlaps"]), (json!([2, 0, 1]), &json!([["a", "b"]])));
}

#[test]
fn write_paths_are_the_tables_own_and_a_shared_one_is_split_by_table() {
    let catalog = "name,location,write.data.path,write.metadata.path\n\
        s.t,s3://lake/wh/s/t,s3://lake/d,s3://lake/wh/m\ns.u,s3://lake/wh/s/u,s3://lake/d/,\n";
    let report = audit(catalog, "d/0101/0110/1001/10110010/s/t/x\nd/0101/0110/1001/10110010/s/u/x\nwh/m/0\n");
    assert_eq!((objects(&report), &report["overlaps"]), (json!([2, 1]), &json!([])));
    assert!(report["warnings"].to_string().contains("s.t to s3://lake/d/"));
}

#[test]
fn nothing_is_unclaimed_that_a_prefix_delete_would_overrun() {
    let namespaces = json!({"namespaces": [{"path": ["e"], "location": "s3://lake/wh/empty"}]});
    let catalog = snapshot(json!([table("a", "s3://lake/wh/ns/orders")]), namespaces);
    let listing =
        "wh/\nwh/empty/\nwh/ns\nwh/ns/ord\nwh/ns/orders\nwh/ns/orders_$folder$\nwh//x\nwh/../x\nwh/notes.txt";
    let report = audit(&catalog, listing);
    assert_eq!((objects(&report), unclaimed(&report)), (json!([2]), json!(["s3://lake/wh/notes.txt"])));
}

#[test]
fn keys_with_a_windows_backslash_are_flagged() {
    let report = audit("t,az://c/db/t.lance", "db\\t.lance/data/0\ndb/t.lance\\data\\0\ndb/t.lance/data/0\n");
    assert_eq!((objects(&report), reasons(&report)), (json!([1]), json!(["backslash", "backslash"])));
}

#[test]
fn a_table_under_another_encoding_or_base_is_not_unclaimed() {
    let mut moved = table("b", &format!("s3://lake/wh/ns/{U1}"));
    moved["uuid"] = U1.into();
    let catalog = snapshot(json!([table("a b", "s3://lake/wh/a%20b"), moved]), json!({}));
    let misread = format!("wh/a b/0\nwh/{U1}/0\n");
    assert_eq!(reasons(&audit(&catalog, &misread)), json!(["lookalike", "lookalike"]));
    let beside_the_real_ones = audit(&catalog, format!("{misread}wh/a%20b/0\nwh/ns/{U1}/0\n"));
    assert_eq!(column(&beside_the_real_ones["unclaimed"], "prefix"), json!(["s3://lake/wh/a b/"]));
}

#[test]
fn namespaces_include_those_below_them() {
    let report = audit("a.t,s3://l/w/1\na.b.t,s3://l/w/2\n", "5 w/1/0\n7 w/2/0\n");
    assert_eq!(column(&report["namespaces"], "name"), json!(["a", "a.b"]));
    assert_eq!(column(&report["namespaces"], "bytes"), json!([12, 7]));
}

#[test]
fn folders_beyond_the_cap_are_unknown_and_the_report_says_so() {
    let listing: String = (0..50).map(|number| format!("wh/t{number}/data/0\n")).collect();
    let report = audit_with(
        &snapshot(json!([]), json!({})),
        listing,
        &Settings { max_folders: 10, ..Settings::default() },
    );
    assert_eq!(
        (&report["summary"]["unclaimed"]["objects"], reasons(&report)),
        (&json!(10), json!(["too-many-folders"]))
    );
    assert!(report["warnings"].to_string().contains("Only 10 folders"));
}

#[test]
fn thousands_of_tables_on_one_location_stop_at_the_limit_of_pairs() {
    let catalog: String = (0..5000).map(|number| format!("t{number},s3://lake/wh/t\n")).collect();
    let audit = start(&catalog, &Settings::default());
    let report = audit.report();
    assert_eq!(report.overlaps.len(), 100_000);
    assert!(report.warnings.concat().contains("more overlaps"));
}

#[test]
fn a_damaged_catalog_is_refused_with_the_place() {
    for (catalog, cause) in [
        (r#"{"lakepath-snapshot": 2}"#, "line 1, column 23: this lakepath reads snapshots of version 1"),
        (r#"{"lakepath-snapshot": 1, "namespaces": []}"#, "has no \"tabulars\""),
        (&snapshot(json!([{"namespace": [], "name": "t", "uuid": "x"}]), json!({})), "should have a UUID"),
        (r#"{"type": "s3"}"#, "expected one snapshot"),
        ("name,location\n", "no tables"),
        ("name,location\nt,wh/t", "t: \"wh/t\" is not a full URI"),
    ] {
        let started =
            Catalog::read(catalog.into()).and_then(|catalog| Audit::new(catalog, &Settings::default()));
        let error = started.err().unwrap();
        assert!(error.message().contains(cause), "{error}");
    }
}

#[test]
fn tables_listed_from_the_wrong_base_are_not_unclaimed() {
    let catalog =
        snapshot(json!([table("t", "s3://lake/wh/s/t"), table("u", "s3://lake/wh/s/u")]), json!({}));
    let settings = Settings { base: Some("s3://lake/wh".to_owned()), ..Settings::default() };
    for misplaced in ["wh/s/t/data/0\nwh/s/gone/data/0\n", "t/data/0\n"] {
        let report = audit_with(&catalog, misplaced, &settings);
        assert_eq!((reasons(&report), &report["unclaimed"]), (json!(["lookalike"]), &json!([])));
    }
    let beside_a_real_one = audit_with(&catalog, "s/u/data/0\nold/t/data/0\n", &settings);
    assert_eq!(column(&beside_a_real_one["unclaimed"], "prefix"), json!(["s3://lake/wh/old/"]));
}

#[test]
fn an_untidy_location_still_claims_its_folder() {
    for location in [
        "s3://lake/wh/t/*",
        "s3://lake/wh/./t",
        "s3://lake/wh/x/../t",
        "s3+ddb://lake/wh/t?ddbTableName=c",
        "https://lake.s3.amazonaws.com/wh/t",
    ] {
        let report = audit(&format!("s.u,s3://lake/wh/u\ns.t,{location}\n"), "wh/t/0\nwh/u/0\nwh/v/0\n");
        assert_eq!(column(&report["tabulars"], "objects"), json!([1, 1]), "{location}");
        assert_eq!(column(&report["unclaimed"], "prefix"), json!(["s3://lake/wh/v/"]), "{location}");
    }
}

#[test]
fn a_lance_catalog_is_not_unclaimed_under_a_list_of_tables() {
    let report = audit("s.t,s3://l/db/t.lance\n", "db/t.lance/0\ndb/__manifest/_versions/1.manifest\n");
    assert_eq!((reasons(&report), &report["unclaimed"]), (json!(["lance-catalog"]), &json!([])));
}

#[test]
fn a_uuid_that_may_be_part_of_a_name_does_not_rule_out_a_soft_deleted_table() {
    let layout = json!({"type": "full-hierarchy", "namespace": "{name}", "tabular": "{name}"});
    let profile = json!({"type": "s3", "bucket": "lake", "key-prefix": "wh", "region": "r", "sts-enabled": false, "storage-layout": layout});
    for catalog in [
        snapshot(json!([soft_deleted("swapped_in", U1)]), json!({"storage-profile": profile})),
        snapshot(json!([soft_deleted(&format!("tmp_{U2}"), U1)]), json!({})),
    ] {
        let report = audit(&catalog, format!("wh/s/tmp_{U2}/data/0\n"));
        assert_eq!((reasons(&report), unclaimed(&report)), (json!(["maybe-soft-deleted"]), json!([])));
    }
}
