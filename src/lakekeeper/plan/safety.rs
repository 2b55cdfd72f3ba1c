//! What stops a run even when its drift is accepted.

use super::effects::{grant_text, tag_text};
use super::file::Planned;
use super::state::{MARKER, State};
use crate::iceberg::snapshot::NamespaceDetails;
use crate::lakekeeper::warehouse::{Course, Ends, Map, NamespaceId, Strategy};

/// Copies of the tree's namespaces that another plan has made.
pub fn other_moves(plan: &Planned, now: &State, ends: &[Ends]) -> Vec<String> {
    let mut members = Map::default();
    members.extend(plan.course.members.iter().map(|member| member.uuid.to_string()).zip(ends));
    let is_foreign = |id: &NamespaceId| {
        now.marker(*id).and_then(|uuid| members.get(uuid)).is_some_and(|ends| !ends.contains(&Some(*id)))
    };
    let foreign =
        now.taken.snapshot.namespaces.iter().filter_map(|each| now.find(&each.path)).find(is_foreign);
    let stop = |id| {
        format!(
            "{} is part of another move of this tree. Finish or undo that with its own plan.",
            now.name(id)
        )
    };
    foreign.map(stop).into_iter().collect()
}

/// Properties, tags and grants, as text. A property's value stands apart, since it may be secret.
fn holdings(details: &NamespaceDetails) -> Vec<(String, Option<&String>)> {
    let properties = details.properties.iter().flatten().filter(|(key, _)| *key != MARKER);
    let mut all: Vec<_> =
        properties.map(|(key, value)| (format!("the property {key}"), Some(value))).collect();
    all.extend(details.tags.iter().flatten().map(|tag| (tag_text(tag), None)));
    all.extend(details.grants.iter().flatten().map(|grant| (grant_text(grant), None)));
    all
}

/// Changes to a namespace or its copy that dropping the one that `side` leaves would take back.
pub fn lost_changes(plan: &Planned, now: &State, ends: &[Ends], side: usize) -> Vec<String> {
    let mut stops = Vec::new();
    for (member, ends) in plan.course.members.iter().zip(ends) {
        let (Some(leaving), Some(staying)) = (ends[1 - side], ends[side]) else { continue };
        let [planned, old, new] =
            [plan.tree.details(member.id), now.details(leaving), now.details(staying)].map(holdings);
        let is_copy = now.marker(staying).is_some();
        // A copy is still to get the tags and grants. An original may have lost what the plan knows on purpose.
        let lost = old.iter().filter(|each| if is_copy { each.1.is_some() } else { !planned.contains(each) });
        let revoked = planned.iter().filter(|_| is_copy && now.marker(leaving).is_none());
        let lost = lost.filter(|each| !new.contains(each)).map(|each| (each, leaving, staying));
        let revoked = revoked.filter(|each| new.contains(each) && !old.contains(each));
        for ((what, _), holder, other) in lost.chain(revoked.map(|each| (each, staying, leaving))) {
            let (holder, other) = (now.name(holder), now.name(other));
            stops.push(format!(
                "{holder} has {what} and {other} has not, or with another value. Make the two agree."
            ));
        }
    }
    stops
}

/// For when no step is left: what is not at `side` all the same.
pub fn astray(plan: &Planned, now: &State, ends: &[Ends], side: usize) -> Vec<String> {
    let (mut all, end) = (Vec::new(), if plan.strategy == Strategy::Recreate { side } else { 0 });
    for (index, (member, ends)) in plan.course.members.iter().zip(ends).enumerate() {
        let path = &member.paths[side];
        let home = ends[end].filter(|&id| Course::is_at(&now.warehouse, id, path));
        if home.is_none() && index == 0 {
            all.push(format!("The namespace is not at {}.", path.join(".")));
        }
        for &planned in &plan.tree.warehouse.namespace(member.id).tabulars {
            let found = now.tabulars.get(&plan.tree.warehouse.tabular(planned).uuid);
            if let Some(&id) = found.filter(|&&id| Some(now.warehouse.tabular(id).namespace) != home) {
                all.push(format!("T{} is not in {}.", &now.tabular_name(id)[1..], path.join(".")));
            }
        }
    }
    all
}
