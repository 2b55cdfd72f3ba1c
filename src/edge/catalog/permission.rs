//! Whether a grant covers a request. It looks at no storage, so a refusal tells nothing of what exists.

use super::request::Request;
use crate::edge::access::Grant;
use crate::edge::reply::{Answer, Failure};
use crate::lance::namespace::Action;
use crate::lance::namespace::request::{DeclareTable, DropTable, Request as Model};

pub enum Permission {
    Full,
    /// A listing above the caller's namespace, which may show only the way down to it.
    WayDown,
}

pub fn check(grant: &Grant, request: &Request) -> Answer<Permission> {
    let action = request.model.action();
    if action.is_write() && !grant.may_write {
        return Err(Failure::denied("this token may only read"));
    }
    let scope = grant.scope.as_slice();
    // The full listing starts at the scope instead of the root.
    if scope.is_empty() || request.lists_all {
        return Ok(Permission::Full);
    }
    let is_below = |id: &[String]| id.len() > scope.len() && id.starts_with(scope);
    let is_above = request.id.len() < scope.len() && scope.starts_with(&request.id);
    if is_above && matches!(action, Action::ListNamespaces | Action::ListTables) {
        return Ok(Permission::WayDown);
    }
    let starts_inside = is_below(&request.id) || (request.id == scope && !request.is_table);
    if !starts_inside || !request.destination.as_ref().is_none_or(|id| is_below(id.names())) {
        return Err(Failure::denied(&format!("this token is confined to the namespace {}", scope.join("/"))));
    }
    // A folder that no table claims may hold another namespace's deregistered table.
    if matches!(
        request.model,
        Model::RegisterTable(_) | Model::DeclareTable(DeclareTable { location: Some(_), .. })
    ) {
        return Err(Failure::denied("a token that is confined to a namespace may not choose a location"));
    }
    // A forced drop breaks clones, which may be in any namespace.
    if matches!(request.model, Model::DropTable(DropTable { force: Some(true), .. })) {
        return Err(Failure::denied("a token that is confined to a namespace may not force a drop"));
    }
    Ok(Permission::Full)
}
