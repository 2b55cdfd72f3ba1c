//! Turns a REST call into the operation's request. A key or parameter outside its model is refused.

use crate::edge::reply::{Answer, require_method};
use crate::edge::target::Target;
use crate::edge::values::{must_be, texts};
use crate::edge::{Call, Limits};
use crate::lance::namespace::Action;
use crate::lance::namespace::id::Id;
use crate::lance::namespace::request::{self, ListTables, required};
use crate::lance::namespace::rest;
use crate::{Result, error};
use serde_json::{Map, Value};

/// The parameters of a query that are text as they stand. Any other is read as JSON.
const TEXT_PARAMETERS: [&str; 14] = [
    "page_token",
    "mode",
    "behavior",
    "location",
    "new_table_name",
    "manifest_path",
    "e_tag",
    "naming_scheme",
    "tag",
    "branch",
    "predicate",
    "when_matched_update_all_filt",
    "when_not_matched_by_source_delete_filt",
    "timeout",
];
const MAX_NAME_BYTES: usize = 255;

/// A well-formed call of one operation.
pub(super) struct Request<'a> {
    /// Whether `id` names a table rather than a namespace.
    pub is_table: bool,
    /// Whether it is `GET /v1/table`, whose model is that of `ListTables`.
    pub lists_all: bool,
    pub id: Vec<String>,
    /// The id that a rename or move leads to.
    pub destination: Option<Id>,
    pub delimiter: &'a str,
    pub model: request::Request,
}

pub(super) fn delimiter<'a>(target: &'a Target) -> &'a str {
    target.parameter("delimiter").filter(|text| !text.is_empty()).unwrap_or("$")
}

/// Joins the query's parameters to the keys of the body.
pub(super) fn with_parameters(mut body: Map<String, Value>, target: &Target) -> Result<Map<String, Value>> {
    for (name, text) in target.parameters() {
        if name == "delimiter" && Some(text.as_str()) == target.parameter(name) {
            continue;
        }
        // A merge repeats it for each column of its key.
        if name == "on" {
            let names = target.parameters().iter().filter(|(name, _)| name == "on");
            body.insert(name.clone(), names.map(|(_, column)| column.as_str()).collect());
            continue;
        }
        let is_text = TEXT_PARAMETERS.contains(&name.as_str());
        let value = serde_json::from_str(text).ok().filter(|value: &Value| !is_text && !value.is_null());
        let value = value.unwrap_or_else(|| text.as_str().into());
        let is_contradicted = body.get(name).is_some_and(|other| !other.is_null() && *other != value);
        if is_contradicted || name == "delimiter" {
            return Err(error!(InvalidInput, "the request gives \"{name}\" twice, with different values"));
        }
        body.insert(name.clone(), value);
    }
    Ok(body)
}

/// A request's fields, from its body, its query and its path.
pub(super) fn fields(body: Map<String, Value>, id: &[String], call: Call) -> Result<Value> {
    let mut fields = with_parameters(body, call.target)?;
    let given = fields.insert("id".to_owned(), id.into());
    // DuckDB sends the path's id as one name. Either way, only the path's is used.
    let is_same = |names: Vec<String>| names == id || names == [id.join(delimiter(call.target))];
    if given.is_some_and(|given| !given.is_null() && !texts(&given).is_some_and(is_same)) {
        return Err(error!(InvalidInput, "the id in the request differs from the one in the path"));
    }
    Ok(fields.into())
}

impl<'a> Request<'a> {
    /// Without a route it is the listing of all tables.
    pub(super) fn parse(route: Option<&rest::Route>, id: Vec<String>, call: Call<'a>) -> Answer<Self> {
        require_method(call.request, route.map_or("GET", |route| route.method))?;
        let action = route.map_or(Action::ListAll, |route| route.action);
        let delimiter = delimiter(call.target);
        let is_table = route.is_some_and(|route| route.kind == "table");
        check_id(&id, is_table, call)?;
        let fields = fields(json_object(call.body()?)?, &id, call)?;
        let lists_all = action == Action::ListAll;
        let mut model =
            request::Request::read_strictly(if lists_all { Action::ListTables } else { action }, &fields)?;
        bound_page(&mut model, call.limits)?;
        let destination = match &model {
            request::Request::RenameTable(rename) => Some(rename.destination()?),
            request::Request::MoveNamespace(request) => Some(request.new_id.clone()),
            request::Request::RegisterTable(request) => {
                required("location", &request.location).map(|_| None)?
            }
            _ => None,
        };
        check_id(destination.as_ref().map_or(&[], Id::names), false, call)?;
        Ok(Self { is_table, lists_all, id, destination, delimiter, model })
    }
}

fn bound_page(model: &mut request::Request, limits: Limits) -> Result<()> {
    let limit = match model {
        request::Request::ListNamespaces(request) => &mut request.limit,
        request::Request::ListTables(ListTables { limit, .. }) => limit,
        request::Request::ListTableVersions(request) => &mut request.limit,
        _ => return Ok(()),
    };
    page_size(*limit, limits).map(|size| *limit = size)
}

/// The server's page size, if it has one, bounds a listing's limit and stands in for a missing one.
pub(super) fn page_size(limit: Option<i64>, limits: Limits) -> Result<Option<i64>> {
    if limit.is_some_and(|limit| limit < 0) {
        return Err(must_be("limit", "a whole number, 0 or more"));
    }
    let bound = (limits.page_size < usize::MAX).then_some(limits.page_size as i64);
    Ok(limit.into_iter().chain(bound).min())
}

pub(super) fn check_id(id: &[String], is_table: bool, call: Call) -> Result<()> {
    if is_table && id.is_empty() {
        return Err(error!(InvalidInput, "the root namespace is not a table"));
    }
    if id.len() > call.limits.depth {
        return Err(error!(InvalidInput, "an id may have at most {} names", call.limits.depth));
    }
    for name in id {
        if name.len() > MAX_NAME_BYTES {
            return Err(error!(InvalidInput, "a name may have at most {MAX_NAME_BYTES} bytes"));
        }
        let is_path =
            name.contains(|character: char| matches!(character, '/' | '\\') || character.is_control());
        if is_path || matches!(name.as_str(), "" | "." | "..") {
            let rule = "is empty, . or .., or holds a slash, backslash or control character";
            return Err(error!(InvalidInput, "the name {} {rule}", Value::from(name.as_str())));
        }
    }
    Ok(())
}

pub(super) fn json_object(body: &[u8]) -> Result<Map<String, Value>> {
    if body.trim_ascii().is_empty() {
        return Ok(Map::new());
    }
    match str::from_utf8(body).map(serde_json::from_str) {
        Ok(Ok(Value::Object(object))) => Ok(object),
        // Lance 13 sends this where it has nothing to say.
        Ok(Ok(Value::Null)) => Ok(Map::new()),
        Ok(Err(cause)) => Err(error!(InvalidInput, "the body is not JSON: {cause}")),
        _ => Err(error!(InvalidInput, "the body must be a JSON object, in UTF-8")),
    }
}
