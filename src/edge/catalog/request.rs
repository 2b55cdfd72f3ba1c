//! Turns a REST call into the operation's request. Only the fields of its model get through.

use crate::edge::Call;
use crate::edge::reply::{Answer, require_method};
use crate::edge::target::decode;
use crate::edge::values::{must_be, texts};
use crate::lance::namespace::Action;
use crate::lance::namespace::id::Id;
use crate::lance::namespace::request::{self, ListTables, required};
use crate::lance::namespace::rest::ROUTES;
use crate::{Error, Result, error};
use serde_json::{Map, Value};

/// The parameters of a query that are text as they stand. Any other is read as JSON.
const TEXT_PARAMETERS: &str =
    "page_token mode behavior location new_table_name manifest_path e_tag naming_scheme tag branch";
const MAX_NAME_BYTES: usize = 255;

/// A well-formed call of one operation.
pub struct Request<'a> {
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

impl<'a> Request<'a> {
    /// `path` is what follows `/v1/`.
    pub fn parse(path: &str, call: Call<'a>) -> Answer<Self> {
        let delimiter = call.target.parameter("delimiter").filter(|text| !text.is_empty()).unwrap_or("$");
        let (action, is_table, id) = route(path, call, delimiter)?;
        check_id(&id, call)?;
        if is_table && id.is_empty() {
            return Err(error!(InvalidInput, "the root namespace is not a table").into());
        }
        let mut fields = json_object(call.body()?)?;
        if fields.get("id").is_some_and(|given| !given.is_null() && texts(given).as_ref() != Some(&id)) {
            return Err(error!(InvalidInput, "the id in the body differs from the one in the path").into());
        }
        for (name, text) in call.target.parameters().iter().rev().filter(|(_, text)| !text.is_empty()) {
            let is_text = TEXT_PARAMETERS.split(' ').any(|known| known == name);
            let value = serde_json::from_str(text).ok().filter(|value: &Value| !is_text && !value.is_null());
            fields.insert(name.clone(), value.unwrap_or_else(|| text.as_str().into()));
        }
        fields.insert("id".to_owned(), id.clone().into());
        let lists_all = action == Action::ListAll;
        let mut model =
            request::Request::read(if lists_all { Action::ListTables } else { action }, &fields.into())?;
        bound_page(&mut model, call.limits.page_size)?;
        let destination = match &model {
            request::Request::RenameTable(rename) => Some(rename.destination()?),
            request::Request::MoveNamespace(request) => Some(request.new_id.clone()),
            request::Request::RegisterTable(request) => {
                required("location", &request.location).map(|_| None)?
            }
            _ => None,
        };
        check_id(destination.as_ref().map_or(&[], Id::names), call)?;
        Ok(Self { is_table, lists_all, id, destination, delimiter, model })
    }
}

/// The server's page size bounds a listing's limit, and stands in for a missing one.
fn bound_page(model: &mut request::Request, page_size: usize) -> Result<()> {
    let limit = match model {
        request::Request::ListNamespaces(request) => &mut request.limit,
        request::Request::ListTables(ListTables { limit, .. }) => limit,
        request::Request::ListTableVersions(request) => &mut request.limit,
        _ => return Ok(()),
    };
    if limit.is_some_and(|limit| limit < 0) {
        return Err(must_be("limit", "a whole number, 0 or more"));
    }
    *limit = Some(limit.unwrap_or(i64::MAX).min(page_size as i64));
    Ok(())
}

fn route(path: &str, call: Call, delimiter: &str) -> Answer<(Action, bool, Vec<String>)> {
    if path == "table" {
        require_method(call.request, "GET")?;
        return Ok((Action::ListAll, false, Vec::new()));
    }
    let (kind, rest) = path.split_once('/').ok_or_else(unsupported)?;
    let (id, suffix) = rest.split_once('/').ok_or_else(unsupported)?;
    let route = ROUTES.iter().find(|route| route.kind == kind && route.suffix == suffix);
    let route = route.ok_or_else(unsupported)?;
    require_method(call.request, route.method)?;
    let id = decode(id)?;
    let id = if id == delimiter { Vec::new() } else { id.split(delimiter).map(str::to_owned).collect() };
    Ok((route.action, kind == "table", id))
}

fn unsupported() -> Error {
    error!(
        Unsupported,
        "this server is a catalog only: read and write rows at the location that declare and describe return"
    )
}

fn check_id(id: &[String], call: Call) -> Result<()> {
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

fn json_object(body: &[u8]) -> Result<Map<String, Value>> {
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
