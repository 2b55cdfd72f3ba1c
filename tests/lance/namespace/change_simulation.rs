//! Clients that append, delete, upsert and optimize at once, and die at any request.
//!
//! The table's rows and every answer must be those of the same calls made one after the other, in some order.

use crate::interleave::{Actor, Fault, Move, interleave};
use crate::support::*;
use crate::table_simulation::{Route, is_lost_race, run, seeds};
use lakepath::internals::connection::{delete, integer_rows, read_options};
use lakepath::internals::format::Batch;
use lakepath::internals::namespace::Action;
use lakepath::{Code, Error};
use serde_json::{Value, json};

/// A key, a value that upserts set, and a mark that only whole rows bring. Null reads as zero.
type Row = [i64; 3];
/// `None` while there is no table.
type Rows = Option<Vec<Row>>;

#[derive(Clone, Copy, Debug)]
enum Call {
    Create(&'static [i64], i64),
    Append(&'static [i64], i64),
    /// Of the keys from the first to the second.
    Delete(i64, i64),
    Upsert(&'static [i64], i64),
    /// An upsert without the mark, which also deletes the keys below 4 that it lacks.
    Replace(&'static [i64], i64),
    Optimize,
    Drop,
}
use Call::*;

fn lines(keys: &[i64], value: i64, is_whole: bool) -> Vec<u8> {
    let row = |key| match is_whole {
        true => json!({"k": key, "v": value, "whole": value}),
        false => json!({"k": key, "v": value}),
    };
    Value::from_iter(keys.iter().map(row)).to_string().into()
}

impl Call {
    /// Its answer is how many rows it updated, inserted and deleted, or null.
    fn on(self, route: Route, has_stable_ids: bool) -> Move {
        Move::new(async move |io| {
            let db = route.connect(io).await?;
            if let Create(keys, value) = self {
                let batch = Batch::decode(&lines(keys, value, true), None)?;
                let storage = json!({"new_table_enable_stable_row_ids": has_stable_ids.to_string()});
                let options = read_options(&json!({"storageOptions": storage}))?;
                return db.create_table(io, &route.id(), &batch, options).await.map(|_| Value::Null);
            }
            if let Drop = self {
                return db.drop_table(io, &route.id(), false).await.map(|_| Value::Null);
            }
            let table = &mut db.open_table(io, &route.id(), Default::default()).await?;
            let mut merge = json!({"on": ["k"], "updateMatched": true, "insertUnmatched": true});
            let rows = match self {
                Append(keys, value) => {
                    let added = db.add(io, table, &lines(keys, value, true), Default::default()).await;
                    return added.map(|_| Value::Null);
                }
                Delete(first, last) => {
                    let filter = format!("k BETWEEN {first} AND {last}");
                    return Ok(json!([0, 0, delete(&db, io, table, &filter).await?]));
                }
                Upsert(keys, value) => lines(keys, value, true),
                Replace(keys, value) => {
                    merge["deleteMissing"] = true.into();
                    merge["deleteMissingWhere"] = json!({"text": "k < 4"});
                    lines(keys, value, false)
                }
                _ => {
                    let options = read_options(&json!({"olderThanTime": io.now()}))?;
                    return db.optimize(io, table, options).await.map(|_| Value::Null);
                }
            };
            let merged = db.merge_insert(io, table, &rows, read_options(&merge)?).await?;
            Ok(json!([merged.num_updated_rows, merged.num_inserted_rows, merged.num_deleted_rows]))
        })
    }

    /// The model: the rows after the call and its answer, unless it must fail.
    fn after(self, rows: &Rows) -> Option<(Rows, Value)> {
        let whole = |keys: &[i64], value| Vec::from_iter(keys.iter().map(|&key| [key, value, value]));
        let mut rows = match (self, rows) {
            (Create(keys, value), None) => return Some((Some(whole(keys, value)), Value::Null)),
            (Create(..), Some(_)) | (_, None) => return None,
            (Drop, _) => return Some((None, Value::Null)),
            (_, Some(rows)) => rows.clone(),
        };
        let before = rows.len();
        let mut answer = Value::Null;
        match self {
            Append(keys, value) => rows.extend(whole(keys, value)),
            Delete(first, last) => {
                rows.retain(|row| !(first..=last).contains(&row[0]));
                answer = json!([0, 0, before - rows.len()]);
            }
            Upsert(keys, value) | Replace(keys, value) => {
                let is_whole = matches!(self, Upsert(..));
                let merged = |[key, _, mark]: Row| [key, value, if is_whole { value } else { mark }];
                rows.retain(|row| is_whole || row[0] >= 4 || keys.contains(&row[0]));
                let kept = rows.len();
                let matched = rows.iter_mut().filter(|row| keys.contains(&row[0]));
                let updated = matched.map(|row| *row = merged(*row)).count();
                for &key in keys {
                    if !rows.iter().any(|row| row[0] == key) {
                        rows.push(merged([key, 0, 0]));
                    }
                }
                answer = json!([updated, rows.len() - kept, before - kept]);
            }
            _ => {}
        }
        rows.sort();
        Some((Some(rows), answer))
    }
}

/// A call that has or may have taken effect, and its answer if it gave one.
type Made<'a> = (Call, Option<&'a Value>);

fn is_explained(rows: &Rows, clients: &[&[Made]], end: &Rows) -> bool {
    let goes_first = |who: usize| {
        let Some((&(call, answer), rest)) = clients[who].split_first() else { return false };
        let mut clients = clients.to_vec();
        clients[who] = rest;
        let after = call.after(rows).filter(|(_, expected)| answer.is_none_or(|answer| answer == expected));
        after.is_some_and(|(rows, _)| is_explained(&rows, &clients, end))
            || answer.is_none() && is_explained(rows, &clients, end)
    };
    clients.iter().all(|calls| calls.is_empty()) && rows == end || (0..clients.len()).any(goes_first)
}

fn made<'a>(script: &[Call], actor: &'a Actor) -> Vec<Made<'a>> {
    let mut made = Vec::new();
    for (position, &call) in script.iter().enumerate().take(actor.results.len() + 1) {
        match (call, actor.results.get(position)) {
            (Optimize, _) => {}
            (_, Some(Ok(answer))) => made.push((call, Some(answer))),
            (Drop | Create(..), _) | (_, None) => made.push((call, None)),
            (_, Some(Err(error))) if error.message().contains("may or may not") => made.push((call, None)),
            _ => {}
        }
    }
    made
}

const START: [Call; 2] = [Create(&[0, 1, 2, 3], 1), Append(&[4, 5], 2)];
const WRITERS: [&[Call]; 3] = [
    &[Upsert(&[1, 4, 9], 3), Delete(4, 5)],
    &[Upsert(&[1, 4, 9], 3), Replace(&[8, 2, 1], 4)],
    &[Delete(1, 2), Append(&[2, 7], 5)],
];
const RIVALS: [&[Call]; 3] = [&[Delete(0, 0)], &[Optimize, Optimize], &[Drop, Create(&[1, 6], 6)]];

fn is_tolerated(error: &Error) -> bool {
    is_lost_race(error) || error.code() == Code::ConcurrentModification
}

fn simulate(route: Route, rival: &[Call], seed: u64, fault: Option<(usize, Fault)>) -> usize {
    let bucket = Bucket::default();
    let start = |call: &Call| call.on(route, seed % 4 >= 2);
    run(&bucket, route.ask(Action::CreateNamespace, json!({"id": ["a"]}))).unwrap();
    let mut rows = None;
    for call in START {
        run(&bucket, start(&call)).unwrap();
        rows = call.after(&rows).unwrap().0;
    }
    let scripts = [&WRITERS[..], &[rival]].concat();
    let mut actors: Vec<_> =
        scripts.iter().map(|script| Actor::new(script.iter().map(start).collect(), is_tolerated)).collect();
    let requests = interleave(&bucket, &mut actors, seed, fault, || {});

    let results: Vec<_> = actors.iter().map(|actor| &actor.results).collect();
    let name = format!("{route:?}, {rival:?}, seed {seed}, {fault:?}: {results:?}");
    for actor in actors.iter().filter(|actor| actor.fault.is_none()) {
        assert_eq!(actor.results.len(), actor.script.len(), "{name}");
        let may_fail = matches!(rival[0], Drop | Optimize);
        assert!(may_fail || actor.results.iter().all(Result::is_ok), "{name}");
    }
    let end = bucket.memory().run(async |io| {
        let db = route.connect(io).await?;
        integer_rows(&db, io, &mut db.open_table(io, &route.id(), Default::default()).await?).await
    });
    let mut end: Rows = match end {
        Ok(rows) => Some(rows.into_iter().map(|row| row.try_into().unwrap()).collect()),
        Err(error) if error.code() == Code::TableNotFound => None,
        Err(error) => panic!("{name}: {error}"),
    };
    end.iter_mut().for_each(|rows| rows.sort());
    let made: Vec<_> = scripts.iter().zip(&actors).map(|(script, actor)| made(script, actor)).collect();
    let clients: Vec<_> = made.iter().map(Vec::as_slice).collect();
    assert!(is_explained(&rows, &clients, &end), "{name}: {end:?}");
    requests
}

fn races() -> impl Iterator<Item = (Route, &'static [Call])> {
    let routes = [Route::Listing, Route::Child, Route::Managed];
    routes.into_iter().flat_map(|route| RIVALS.map(|rival| (route, rival)))
}

#[test]
fn no_interleaving_loses_doubles_or_brings_back_a_row() {
    for (route, rival) in races() {
        for seed in seeds(40) {
            simulate(route, rival, seed, None);
        }
    }
}

#[test]
fn no_fault_at_any_request_loses_doubles_or_brings_back_a_row() {
    let faults = [Fault::Crash, Fault::Error, Fault::LostReply, Fault::Outage];
    for (race, (route, rival)) in (0..).zip(races()) {
        for seed in race..race + seeds(120).end / 120 {
            for position in 0..simulate(route, rival, seed, None) {
                simulate(route, rival, seed, Some((position, faults[(position + seed as usize) % 4])));
            }
        }
    }
}
