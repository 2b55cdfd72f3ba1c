//! Which field a name means.

use super::fault::{Checked, Fault, excerpt};
use super::syntax::Name;
use crate::lance::format::Schema;
use crate::lance::format::schema::NO_PARENT;

/// Where each name is in `schema.fields`. As in LanceDB, only a column's own name may be in another case, and
/// only without quotes.
pub(super) fn resolve(path: &[Name], schema: &Schema, is_exact: bool, at: usize) -> Checked<Vec<usize>> {
    let mut positions: Vec<usize> = Vec::new();
    for name in path {
        let parent = positions.last().map(|&position| &schema.fields[position]);
        if let Some(parent) = parent.filter(|parent| parent.logical_type != "struct") {
            return Err(Fault::invalid(
                at,
                format!("\"{}\" is not a struct, so it has no fields", parent.name),
            ));
        }
        let id = parent.map_or(NO_PARENT, |parent| parent.id);
        let ignores_case = parent.is_none() && !name.is_quoted && !is_exact;
        let Some(position) = find(&name.text, schema, id, ignores_case) else {
            let owner = parent
                .map_or("there is no column".into(), |parent| format!("\"{}\" has no field", parent.name));
            return Err(Fault::invalid(
                at,
                format!("{owner} \"{}\"; {}", excerpt(&name.text), advice(name, schema, id)),
            ));
        };
        positions.push(position);
    }
    Ok(positions)
}

/// Another case counts only if one field has it.
pub(super) fn find(name: &str, schema: &Schema, parent: i32, ignores_case: bool) -> Option<usize> {
    let mut alike = Vec::new();
    for (position, field) in schema.fields.iter().enumerate() {
        if field.parent == parent && field.name.eq_ignore_ascii_case(name) {
            if field.name == name {
                return Some(position);
            }
            alike.push(position);
        }
    }
    alike.pop().filter(|_| ignores_case && alike.is_empty())
}

fn advice(name: &Name, schema: &Schema, parent: i32) -> String {
    const LISTED: usize = 20;
    let names: Vec<_> = schema.children(parent).map(|field| field.name.as_str()).collect();
    let edits_to = |known: &str| edits(excerpt(&name.text).as_bytes(), excerpt(known).as_bytes());
    let nearest = names.iter().min_by_key(|known| edits_to(known));
    if let Some(nearest) = nearest.filter(|known| edits_to(known) <= name.text.len().div_ceil(3).min(3)) {
        return format!("did you mean `{nearest}`?");
    }
    let more = if names.len() > LISTED { " and more" } else { "" };
    let listed = names[..names.len().min(LISTED)].join(", ");
    format!("the names are {listed}{more}")
}

/// How many bytes must be added, dropped or changed, apart from their case.
fn edits(from: &[u8], to: &[u8]) -> usize {
    let mut costs: Vec<_> = (0..=to.len()).collect();
    for byte in from {
        let mut diagonal = costs[0];
        costs[0] += 1;
        for (position, other) in to.iter().enumerate() {
            let changed = diagonal + usize::from(!byte.eq_ignore_ascii_case(other));
            diagonal = costs[position + 1];
            costs[position + 1] = changed.min(diagonal + 1).min(costs[position] + 1);
        }
    }
    costs[to.len()]
}
