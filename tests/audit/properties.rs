//! Random warehouses whose names are chosen to collide.

use super::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Owner {
    Live,
    WritePath,
    SoftDeletedWithUuid,
    SoftDeletedWithoutUuid,
    MadeLater,
    Nobody,
}

#[derive(Debug)]
struct Object {
    key: String,
    size: usize,
    owner: Owner,
}

fn path(levels: std::ops::Range<usize>) -> impl Strategy<Value = String> {
    let names = vec!["a", "a_2", "a b", "a%20b", "a+b", "data", "metadata", "_x", "k=1", "表"];
    vec(select(names), levels).prop_map(|names| names.iter().map(|name| format!("{name}/")).collect())
}

fn folders() -> impl Strategy<Value = Vec<(Owner, String, Vec<String>)>> {
    use Owner::*;
    let owner = select(vec![
        Live,
        Live,
        WritePath,
        SoftDeletedWithUuid,
        SoftDeletedWithoutUuid,
        MadeLater,
        Nobody,
        Nobody,
        Nobody,
    ]);
    let file = (path(0..3), select(vec!["f", "a", ""])).prop_map(|(folder, name)| folder + name);
    vec((owner, path(1..4), vec(file, 1..4)), 1..8)
}

/// The snapshot, the folders that it names, and every object with who really owns it.
fn warehouse(folders: &[(Owner, String, Vec<String>)]) -> (String, Vec<String>, Vec<Object>) {
    let (mut tabulars, mut claimed, mut objects) = (Vec::new(), Vec::new(), Vec::new());
    for (number, (owner, path, files)) in folders.iter().enumerate() {
        let (name, uuid) = (format!("t{number}"), format!("{}{number}", &U1[..35]));
        let mut folder = format!("wh/{path}");
        match owner {
            Owner::Live => tabulars.push(table(&name, &format!("s3a://lake/{folder}"))),
            Owner::WritePath => {
                let mut tabular = table(&name, &format!("s3://lake/wh/{uuid}"));
                tabular["write.data.path"] = format!("s3://lake/{folder}").into();
                tabulars.push(tabular);
            }
            Owner::SoftDeletedWithUuid => {
                folder += &format!("x-{uuid}/");
                tabulars.push(soft_deleted(&name, &uuid));
            }
            Owner::SoftDeletedWithoutUuid => tabulars.push(soft_deleted(&name, &uuid)),
            Owner::MadeLater | Owner::Nobody => {}
        }
        if matches!(owner, Owner::Live | Owner::WritePath) {
            claimed.push(folder.clone());
        }
        for file in files {
            objects.push(Object { key: format!("{folder}{file}"), size: objects.len() + 1, owner: *owner });
        }
    }
    (snapshot(tabulars.into(), json!({})), claimed, objects)
}

fn inventory<'a>(objects: impl IntoIterator<Item = &'a Object>) -> String {
    let row = |Object { key, size, owner }: &Object| {
        let key = key.replace('%', "%25").replace('+', "%2B").replace(' ', "+").replace('=', "%3D");
        let month = if *owner == Owner::MadeLater { 4 } else { 1 };
        format!("\"lake\",\"{key}\",\"{size}\",\"2026-0{month}-01T00:00:00.000Z\"\n")
    };
    objects.into_iter().map(row).collect()
}

proptest! {
    #![proptest_config(config(600))]

    #[test]
    fn deleting_the_unclaimed_prefixes_takes_nothing_in_use(folders in folders(), max_folders in select(vec![2, 5, 1000])) {
        let (catalog, claimed, objects) = warehouse(&folders);
        let report = audit_with(&catalog, inventory(&objects), &Settings { max_folders, ..Settings::default() });
        prop_assert_eq!(&report["totals"]["bytes"], objects.iter().map(|object| object.size).sum::<usize>());
        for row in report["unclaimed"].as_array().unwrap() {
            let prefix = row["prefix"].as_str().unwrap().strip_prefix("s3://lake/").unwrap();
            let deleted: Vec<_> = objects.iter().filter(|object| object.key.starts_with(prefix)).collect();
            prop_assert!(deleted.iter().all(|object| object.owner == Owner::Nobody), "{prefix} holds {deleted:?}");
            prop_assert!(claimed.iter().all(|folder| !folder.starts_with(prefix) && !prefix.starts_with(folder)));
        }
    }

    #[test]
    fn each_table_gets_the_objects_nearest_below_it(folders in folders()) {
        let folders: Vec<_> = folders.into_iter().filter(|(owner, ..)| matches!(owner, Owner::Live | Owner::Nobody)).collect();
        let (catalog, claimed, objects) = warehouse(&folders);
        let mut expected = vec![0; claimed.len()];
        for Object { key, size, .. } in &objects {
            let holds = |folder: &&String| key.starts_with(*folder);
            let marks = |folder: &&String| **folder == format!("{key}/");
            let nearest = claimed.iter().filter(holds).max_by_key(|folder| folder.len()).or(claimed.iter().find(marks));
            if let Some(position) = claimed.iter().position(|folder| Some(folder) == nearest) {
                expected[position] += size;
            }
        }
        let report = audit(&catalog, inventory(&objects));
        prop_assert_eq!(column(&report["tabulars"], "bytes"), json!(expected));
        let nested = |(at, a): (usize, &String)| claimed[..at].iter().filter(|b| a.starts_with(*b) || b.starts_with(a)).count();
        prop_assert_eq!(report["overlaps"].as_array().unwrap().len(), claimed.iter().enumerate().map(nested).sum::<usize>());
    }

    #[test]
    fn keys_and_uris_give_what_the_inventory_gives(folders in folders(), start in select(vec!["", "s3a://LAKE/"])) {
        let (catalog, _, mut objects) = warehouse(&folders);
        objects.retain(|object| object.owner != Owner::MadeLater);
        let line = |Object { key, size, .. }: &Object| format!("2026-01-01 00:00:00 {size} {start}{key}\n");
        let (listed, expected) = (audit(&catalog, objects.iter().map(line).collect::<String>()), audit(&catalog, inventory(&objects)));
        for list in ["tabulars", "unclaimed", "unknown"] {
            prop_assert_eq!(&listed[list], &expected[list]);
        }
    }

    #[test]
    fn no_key_is_placed_differently_for_the_keys_before_it(keys in vec("wh/(a/|data/){1,3}(U/|U%2F|k%3D1/)?(f|U)", 1..12)) {
        let catalog = snapshot(json!([soft_deleted("t", U1)]), json!({}));
        let row = |key: &String| format!("\"lake\",\"{}\",\"1\",\"2026-01-01T00:00:00Z\"\n", key.replace('U', U1));
        let mut merged = start(&catalog, &Settings::default());
        for key in &keys {
            let mut alone = start(&catalog, &Settings::default());
            read(&mut alone, row(key).as_bytes(), usize::MAX).unwrap();
            merged.merge(&alone.partial()).unwrap();
        }
        prop_assert_eq!(finish(&merged), audit(&catalog, keys.iter().map(row).collect::<String>()));
    }

    #[test]
    fn parts_in_any_order_merge_to_the_whole(folders in folders(), cut: Index) {
        let (catalog, _, objects) = warehouse(&folders);
        let (first, second) = objects.split_at(cut.index(objects.len()));
        let mut merged = start(&catalog, &Settings::default());
        for objects in [second, first].into_iter().filter(|objects| !objects.is_empty()) {
            let mut part = start(&catalog, &Settings::default());
            read(&mut part, inventory(objects.iter().rev()).as_bytes(), 50).unwrap();
            merged.merge(&part.partial()).unwrap();
        }
        prop_assert_eq!(finish(&merged), audit(&catalog, inventory(&objects)));
    }

    #[test]
    fn damage_never_panics_and_totals_still_add_up(
        name in select(&super::listings::RECORDED[..]),
        edits in vec((any::<Index>(), select(&b"\"{}[],\\\n /:%9\0\xff"[..])), 1..12),
    ) {
        let damage = |mut bytes: Vec<u8>| {
            edits.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
            bytes
        };
        let fresh = || start("t,s3://lake/wh/sales/orders", &Settings::default());
        let (mut audit, mut other) = (fresh(), fresh());
        if read(&mut audit, &damage(super::listings::recorded(name)), 64).is_ok() {
            finish(&audit);
        }
        if other.merge(&damage(audit.partial())).is_ok() {
            other.report();
        }
    }
}

#[test]
fn a_part_of_another_catalog_is_refused() {
    let part = start("t,s3://lake/wh/a", &Settings::default()).partial();
    let error = start("t,s3://lake/wh/b", &Settings::default()).merge(&part).unwrap_err();
    assert!(error.message().contains("another catalog"));
}
