//! Cleanups beside clients that overwrite, tag, restore and clone, any of which may die at any request.
//!
//! Every version that is left must have all its files, every tag its version, and the newest version every
//! write that was acknowledged after the last restore.

use crate::interleave::{Actor, Fault, Move, interleave};
use crate::support::*;
use crate::table_simulation::{Route, lines, run, seeds};
use lakepath::base::io::{Io, Store};
use lakepath::lance::connection::{Connection, Table};
use lakepath::lance::format::list_versions;
use lakepath::lance::namespace::Action;
use lakepath::{Code, Error, Result};
use serde_json::{Value, json};

fn on_table(
    route: Route,
    work: impl AsyncFn(&Io, &Connection, &mut Table) -> Result<Value> + 'static,
) -> Move {
    Move::new(async move |io| {
        let db = route.connect(io).await?;
        work(io, &db, &mut db.open_table(io, &route.id(), &Value::Null).await?).await
    })
}

fn cleanup(route: Route) -> Move {
    on_table(route, async |io, db, table| Ok(db.cleanup(io, table, i64::MAX, false).await?.versions.into()))
}

/// Gives the version that it made and that version's rows.
fn write(route: Route, mode: &'static str, rows: u64) -> Move {
    on_table(route, async move |io, db, table| {
        db.add(io, table, &lines(rows), &json!({"mode": mode})).await?;
        Ok(json!([table.version, table.rows]))
    })
}

fn restore(route: Route, version: u64) -> Move {
    on_table(route, async move |io, db, table| {
        db.checkout(io, table, &version.into()).await?;
        db.restore(io, table).await?;
        Ok(json!([table.version, table.rows]))
    })
}

fn tag(route: Route, version: u64) -> Move {
    on_table(route, async move |io, db, table| {
        db.create_tag(io, table, &format!("v{version}"), version).await.map(|()| version.into())
    })
}

fn clone_of(route: Route, version: u64) -> Move {
    Move::new(async move |io| {
        let (uri, options) = (format!("{ROOT}/t.lance"), json!({"sourceVersion": version}));
        Ok(route.connect(io).await?.clone_table(io, "c", &uri, &options).await?.rows.into())
    })
}

fn is_lost_race(error: &Error) -> bool {
    matches!(
        error.code(),
        Code::TableVersionNotFound | Code::ConcurrentModification | Code::InvalidTableState
    ) || error.message().contains("may or may not")
}

/// Gives the number of requests, and whether a cleanup came first.
fn simulate(route: Route, seed: u64, fault: Option<(usize, Fault)>) -> (usize, bool) {
    let bucket = Bucket::default();
    run(&bucket, route.ask(Action::CreateNamespace, json!({"id": ["a"]}))).unwrap();
    run(&bucket, route.create(1)).unwrap();
    for rows in [2, 4, 8] {
        run(&bucket, write(route, "overwrite", rows)).unwrap();
    }
    let mut scripts = vec![
        vec![write(route, "append", 16), write(route, "overwrite", 32), write(route, "append", 64)],
        vec![restore(route, 2), restore(route, 4)],
        vec![tag(route, 4), tag(route, 1)],
        vec![cleanup(route); 2],
        vec![cleanup(route)],
    ];
    scripts.extend((route == Route::Listing).then(|| vec![clone_of(route, 3)]));
    let mut actors: Vec<_> = scripts.into_iter().map(|script| Actor::new(script, is_lost_race)).collect();
    let requests = interleave(&bucket, &mut actors, seed, fault, || {});
    let results: Vec<_> = actors.iter().map(|actor| &actor.results).collect();
    let name = format!("{route:?}, seed {seed}, {fault:?}: {results:?}");
    for actor in actors.iter().filter(|actor| actor.fault.is_none()) {
        assert_eq!(actor.results.len(), actor.script.len(), "{name}");
    }
    let succeeded = |actors: &[&Vec<Result<Value>>]| -> Vec<Value> {
        actors.iter().copied().flatten().flatten().cloned().collect()
    };
    for _before_and_after in 0..2 {
        check(&bucket, route, &succeeded(&results[..2]), &succeeded(&results[2..3]), &name);
        run(&bucket, cleanup(route)).unwrap_or_else(|error| panic!("{name}: {error}"));
    }
    (requests, results[2].iter().any(Result::is_err))
}

fn check(bucket: &Bucket, route: Route, writes: &[Value], tags: &[Value], name: &str) {
    let catalog = bucket.client(&[MIGRATING]);
    let table = Store::new(0).folder("db").folder(&catalog.folder(&route.id().join("/")));
    let clone = Store::new(0).folder("db/c.lance");
    let read = async |io: &Io| {
        let mut rows = std::collections::BTreeMap::new();
        for store in [&clone, &table] {
            rows.clear();
            for file in list_versions(io, store).await? {
                let manifest =
                    lakepath::lance::format::read_manifest(io, store, &file.object.key).await?.unwrap();
                for data in manifest.fragments.iter().flat_map(|fragment| &fragment.files) {
                    let key = format!("data/{}", data.path);
                    assert!(table.head(io, &key).await?.is_some(), "{name}: {} lacks {key}", file.version);
                }
                rows.insert(
                    file.version,
                    manifest.fragments.iter().map(|part| part.physical_rows).sum::<u64>(),
                );
            }
        }
        Ok(rows)
    };
    let rows = bucket.memory().run(read).unwrap();
    for write in writes {
        let version = write[0].as_u64().unwrap();
        assert!(rows.keys().any(|kept| *kept >= version), "{name}");
        assert!(rows.get(&version).is_none_or(|count| write[1] == *count), "{name}");
        assert_eq!(writes.iter().filter(|other| other[0] == version).count(), 1, "{name}");
    }
    for version in tags {
        assert!(rows.contains_key(&version.as_u64().unwrap()), "{name}: a tag lost its version");
    }
}

const ROUTES: [Route; 3] = [Route::Listing, Route::Child, Route::Managed];

#[test]
fn no_interleaving_of_a_cleanup_breaks_a_version() {
    let outcomes =
        ROUTES.into_iter().flat_map(|route| seeds(120).map(move |seed| simulate(route, seed, None).1));
    assert_eq!(outcomes.collect::<std::collections::BTreeSet<_>>().len(), 2, "both sides must win at times");
}

#[test]
fn no_fault_beside_a_cleanup_breaks_a_version() {
    for route in ROUTES {
        for seed in 1..=seeds(120).end / 120 {
            for position in 0..simulate(route, seed, None).0 {
                let fault = [Fault::Crash, Fault::Error, Fault::Crash, Fault::LostReply, Fault::Outage];
                simulate(route, seed, Some((position, fault[(position + seed as usize) % 5])));
            }
        }
    }
}
