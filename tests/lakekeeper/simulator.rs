//! What the recordings do not reach.

use crate::support::{hierarchy, recorded, run, scenario};
use serde_json::{Value, json};

const NAMESPACE: &str = "11111111-1111-7111-8111-111111111111";
const CHILD: &str = "22222222-2222-7222-8222-222222222222";
const TABLE: &str = "aaaaaaaa-aaaa-7aaa-8aaa-aaaaaaaaaaaa";

/// Every step must have its `expect` met, or succeed.
fn passes(scenario: &Value) {
    let report = run(scenario);
    assert!(report.passed, "{:#?}", report.diagnostics);
}

#[test]
fn a_namespace_without_a_location_follows_the_layout_in_force() {
    passes(&scenario(
        Value::Null,
        json!([
            { "op": "create-namespace", "namespace": "old", "persist-location": false },
            { "op": "create-namespace", "namespace": "new" },
            { "op": "set-layout", "storage-layout": hierarchy("{name}", "{name}") },
            { "op": "create-table", "namespace": "old", "name": "t", "expect": { "location": "s3://lake/wh/old/t" } },
            { "op": "create-table", "namespace": "new", "name": "t", "expect": { "location": "s3://lake/wh/t" } },
        ]),
    ));
}

#[test]
fn before_0_13_the_default_nests_under_the_direct_parent_only() {
    let mut scenario = scenario(
        Value::Null,
        json!([
            { "op": "create-namespace", "namespace": "a", "uuid": NAMESPACE },
            { "op": "create-namespace", "namespace": "a.b", "uuid": CHILD, "expect": { "location": format!("s3://lake/wh/{CHILD}") } },
            { "op": "upgrade" },
            { "op": "create-table", "namespace": "a.b", "name": "t", "uuid": TABLE, "expect": { "location": format!("s3://lake/wh/{CHILD}/{TABLE}") } },
            { "op": "create-namespace", "namespace": "a.c", "expect": { "location": "s3://lake/wh" } },
        ]),
    );
    scenario["lakekeeper-version"] = "0.12.2".into();
    passes(&scenario);
}

#[test]
fn protected_tabulars_need_force() {
    passes(&scenario(
        Value::Null,
        json!([
            { "op": "create-namespace", "namespace": "a" },
            { "op": "create-generic-table", "namespace": "a", "name": "g" },
            { "op": "protect-generic-table", "namespace": "a", "name": "g" },
            { "op": "drop-generic-table", "namespace": "a", "name": "g", "expect": { "error": "ProtectedTabularDeletionWithoutForce", "status": 409 } },
            { "op": "drop-namespace", "namespace": "a", "recursive": true, "expect": { "error": "ChildTabularProtected", "status": 409 } },
            { "op": "drop-generic-table", "namespace": "a", "name": "g", "force": true },
            { "op": "drop-generic-table", "namespace": "a", "name": "g", "expect": { "error": "NoSuchGenericTableException" } },
        ]),
    ));
}

#[test]
fn a_commit_finishes_a_staged_table_and_relocates_only_views() {
    passes(&scenario(
        hierarchy("{name}", "{name}"),
        json!([
            { "op": "create-namespace", "namespace": "a" },
            { "op": "create-table", "namespace": "a", "name": "t", "stage-create": true },
            { "op": "create-table", "namespace": "a", "name": "t", "location": "s3://other/t", "expect": { "error": "InvalidLocation" } },
            { "op": "commit-table", "namespace": "a", "name": "t" },
            { "op": "create-table", "namespace": "a", "name": "t", "expect": { "error": "LocationAlreadyTaken" } },
            { "op": "commit-table", "namespace": "a", "name": "t", "location": "s3://lake/wh/x", "expect": { "error": "SetLocationNotAllowed" } },
            { "op": "create-view", "namespace": "a", "name": "v" },
            { "op": "commit-view", "namespace": "a", "name": "v", "location": "s3://lake/wh/a", "expect": { "error": "LocationAlreadyTaken" } },
            { "op": "commit-view", "namespace": "a", "name": "v", "location": "s3://lake/wh/a/v/inner" },
            { "op": "create-table", "namespace": "a", "name": "u", "location": "s3://lake/wh/a/v/beside" },
        ]),
    ));
}

#[test]
fn a_soft_deleted_table_holds_its_folder_until_it_expires() {
    let table =
        |op: &str, expect: Value| json!({ "op": op, "namespace": "a", "name": "t", "expect": expect });
    let mut scenario = scenario(
        hierarchy("{name}", "{name}"),
        json!([
            { "op": "create-namespace", "namespace": "a" },
            table("create-table", json!({})),
            table("drop-table", json!({})),
            table("undrop", json!({})),
            table("drop-table", json!({})),
            table("create-table", json!({ "error": "LocationAlreadyTaken" })),
            table("expire", json!({})),
            table("undrop", json!({ "error": "NoSuchTableException" })),
            table("create-table", json!({})),
        ]),
    );
    scenario["delete-profile"] = json!({ "type": "soft", "expiration-seconds": 60 });
    passes(&scenario);
}

#[test]
fn nul_in_a_name_is_an_outage() {
    let outage = json!({ "error": "CatalogBackendError", "status": 503 });
    passes(&scenario(
        Value::Null,
        json!([{ "op": "create-namespace", "namespace": "a\0", "expect": outage }]),
    ));
}

#[test]
fn a_refusal_names_the_holder_and_its_history() {
    let report = run(&scenario(
        hierarchy("{name}", "{name}"),
        json!([
            { "op": "create-namespace", "namespace": "s" },
            { "op": "create-table", "namespace": "s", "name": "a" },
            { "op": "rename-table", "namespace": "s", "name": "a", "to-name": "b" },
            { "op": "create-table", "namespace": "s", "name": "a" },
        ]),
    ));
    let message = &report.steps[3].refusal().unwrap().message;
    assert_eq!(
        message,
        "the folder s3://lake/wh/s/a is held by s.b, created as s.a in step 2, renamed in step 3"
    );
}

#[test]
fn generated_uuids_never_change() {
    let report = run(&scenario(
        hierarchy("{uuid}", "{uuid}"),
        json!([{ "op": "create-namespace", "namespace": "a" }]),
    ));
    assert_eq!(report.steps[0].location(), Some("s3://lake/wh/019b76da-a801-7c26-9b9e-279aa86e597d"));
}

#[test]
fn leaving_out_the_refused_steps_changes_no_other_answer() {
    for mut scenario in recorded("random") {
        scenario["steps"].as_array_mut().unwrap().retain(|step| step["expect"]["error"].is_null());
        passes(&scenario);
    }
}
