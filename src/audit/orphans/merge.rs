//! Makes one report of its shards, in the JSON form in which they are stored.

use super::report::{ONE_SHARD, is_doubted};
use crate::audit::doubt::Doubt;
use crate::base::order::{sort_by, sorted};
use crate::{Result, error};
use serde_json::Value;

fn take_items(list: &mut Value) -> Vec<Value> {
    list.as_array_mut().map(std::mem::take).unwrap_or_default()
}

/// Adds up the numbers of two values of one shape.
fn add(sum: &mut Value, other: &Value) {
    match sum {
        Value::Number(number) => {
            *sum = number.as_u64().unwrap_or(0).saturating_add(other.as_u64().unwrap_or(0)).into()
        }
        Value::Array(items) => items.iter_mut().enumerate().for_each(|(at, item)| add(item, &other[at])),
        Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| add(field, &other[key])),
        _ => {}
    }
}

fn in_order(mut shards: Vec<Value>) -> Result<Vec<Value>> {
    let note = |at: usize| &shards[at]["shard"];
    let is_report = |report: &Value| {
        ["unclaimed", "unknown"].iter().all(|key| report["summary"][key].is_object())
            && report["unclaimed"].as_array().is_some_and(|folders| folders.iter().all(Value::is_object))
    };
    for at in 0..shards.len() {
        if note(at)["lakepath-shard"] != 1 || !is_report(&shards[at]) {
            return Err(error!(
                InvalidInput,
                "report {} is not what orphans --shard I/N --json prints",
                at + 1
            ));
        }
        if ["run", "count"].iter().any(|key| note(at)[key] != note(0)[key])
            || shards[at]["base"] != shards[0]["base"]
        {
            return Err(error!(
                InvalidInput,
                "report {} is of another catalog, base, age or number of shards",
                at + 1
            ));
        }
    }
    let order = sorted(shards.len(), &|a, b| note(a)["index"].as_u64().cmp(&note(b)["index"].as_u64()));
    let count = order.first().and_then(|&at| note(at)["count"].as_u64()).unwrap_or(1);
    let lacking =
        (1..=count).find(|&index| order.get(index as usize - 1).is_none_or(|&at| note(at)["index"] != index));
    match lacking {
        Some(index) => {
            Err(error!(InvalidInput, "shard {index}/{count} is absent, or one before it is given twice"))
        }
        None if order.len() as u64 > count => {
            Err(error!(InvalidInput, "shard {count}/{count} is given twice"))
        }
        None => Ok(order.into_iter().map(|at| shards[at].take()).collect()),
    }
}

/// Each shard is a [`super::Report`]. The lists of single files need only be joined.
pub fn merge(shards: Vec<Value>) -> Result<Value> {
    let mut shards = in_order(shards)?.into_iter();
    let mut whole = shards.next().unwrap_or_default();
    let mut doubted = take_items(&mut whole["shard"]["doubted"]);
    let mut lists =
        ["missing", "unreadable", "caveats", "warnings"].map(|key| (key, take_items(&mut whole[key])));
    for mut shard in shards {
        ["summary", "totals", "tabulars"].iter().for_each(|key| add(&mut whole[key], &shard[key]));
        // A shard that failed a read has other rows, and then the report is incomplete anyway.
        add(&mut whole["borrowed"], &shard["borrowed"]);
        doubted.extend(take_items(&mut shard["shard"]["doubted"]));
        whole["incomplete"] = (whole["incomplete"] != false || shard["incomplete"] != false).into();
        if shard["cutoff"].as_str() > whole["cutoff"].as_str() {
            whole["cutoff"] = shard["cutoff"].take();
        }
        for (key, all) in &mut lists {
            let mut items = take_items(&mut shard[*key]);
            if *key != "missing" && *all != items {
                items.retain(|item| !all.contains(item));
                all.append(&mut items);
            } else if *key == "missing" {
                all.append(&mut items);
            }
        }
    }
    for (key, mut items) in lists {
        items.retain(|item| item != ONE_SHARD);
        sort_by(&mut items, |left, right| left["location"].as_str().cmp(&right["location"].as_str()));
        whole[key] = items.into();
    }
    let mut doubted: Vec<_> = doubted.iter().filter_map(Value::as_str).map(str::to_owned).collect();
    doubted.sort_unstable();
    withhold(&mut whole, &doubted);
    whole.as_object_mut().map(|report| report.remove("shard"));
    Ok(whole)
}

/// Takes back from the unclaimed what another shard has found a doubt about.
fn withhold(report: &mut Value, doubted: &[String]) {
    let (mut unclaimed, mut unknown) = (Vec::new(), take_items(&mut report["unknown"]));
    for mut folder in take_items(&mut report["unclaimed"]) {
        let Doubt { reason, explanation } = match () {
            () if report["incomplete"] == true => Doubt::MAYBE_BORROWED,
            () if is_doubted(folder["prefix"].as_str().unwrap_or_default(), doubted) => {
                Doubt::NAMED_LIKE_A_NEEDED_FILE
            }
            () => {
                unclaimed.push(folder);
                continue;
            }
        };
        add(&mut report["summary"]["unknown"], &folder);
        for key in ["objects", "bytes"] {
            let left = &mut report["summary"]["unclaimed"][key];
            *left = left.as_u64().unwrap_or(0).saturating_sub(folder[key].as_u64().unwrap_or(0)).into();
        }
        (folder["reason"], folder["explanation"]) = (serde_json::json!(reason), explanation.into());
        unknown.push(folder);
    }
    (report["unclaimed"], report["unknown"]) = (unclaimed.into(), unknown.into());
}
