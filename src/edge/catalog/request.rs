//! Turns a REST call into the spec's request model. Only fields that are listed here get through.

use crate::edge::Call;
use crate::edge::reply::{Answer, require_method};
use crate::edge::target::decode;
use crate::edge::values::{is_text_map, must_be, texts};
use crate::namespace::Action;
use crate::namespace::rest::ROUTES;
use crate::{Error, Result, error};
use serde_json::{Map, Value};

const MAX_NAME_BYTES: usize = 255;

/// A well-formed call of one operation.
pub struct Request<'a> {
    pub action: Action,
    /// Whether `id` names a table rather than a namespace.
    pub is_table: bool,
    pub id: Vec<String>,
    /// The id that a rename or move leads to.
    pub destination: Option<Vec<String>>,
    pub delimiter: &'a str,
    pub model: Value,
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
        let mut body = json_object(call.body()?)?;
        if body.get("id").is_some_and(|given| !given.is_null() && texts(given).as_ref() != Some(&id)) {
            return Err(error!(InvalidInput, "the id in the body differs from the one in the path").into());
        }
        let mut model = Map::new();
        for &(name, kind) in fields(action) {
            if let Some(value) = kind.read(name, &mut body, call)? {
                model.insert(name.to_owned(), value);
            }
        }
        model.insert("id".to_owned(), id.clone().into());
        let model = Value::Object(model);
        let destination = destination(&id, &model);
        check_id(destination.as_deref().unwrap_or_default(), call)?;
        Ok(Self { action, is_table, id, destination, delimiter, model })
    }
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

fn destination(id: &[String], model: &Value) -> Option<Vec<String>> {
    let Some(name) = model["new_table_name"].as_str() else { return texts(&model["new_id"]) };
    let mut destination = texts(&model["new_namespace_id"]).or_else(|| Some(id.split_last()?.1.to_vec()))?;
    destination.push(name.to_owned());
    Some(destination)
}

#[derive(Clone, Copy)]
enum Kind {
    Text,
    Flag,
    Count,
    /// A count that the server's page size bounds and stands in for.
    PageSize,
    Names,
    TextMap,
    List,
    /// Ignoring it would answer about another version of the table.
    Unsupported,
    Required(&'static Kind),
}

fn fields(action: Action) -> &'static [(&'static str, Kind)] {
    use Kind::*;
    match action {
        Action::CreateNamespace => &[("mode", Text), ("properties", TextMap)],
        Action::DropNamespace => &[("mode", Text), ("behavior", Text)],
        Action::MoveNamespace => &[("new_id", Required(&Names))],
        Action::ListNamespaces => &[("page_token", Text), ("limit", PageSize)],
        Action::ListTables | Action::ListAll => {
            &[("page_token", Text), ("limit", PageSize), ("include_declared", Flag)]
        }
        Action::DeclareTable => &[("location", Text), ("properties", TextMap), ("vend_credentials", Flag)],
        Action::RegisterTable => &[("location", Required(&Text)), ("mode", Text), ("properties", TextMap)],
        Action::DescribeTable => &[
            ("version", Count),
            ("with_table_uri", Flag),
            ("load_detailed_metadata", Flag),
            ("check_declared", Flag),
            ("vend_credentials", Flag),
            ("tag", Unsupported),
            ("branch", Unsupported),
        ],
        Action::TableExists | Action::DescribeTableVersion => &[("version", Count), ("branch", Unsupported)],
        Action::RenameTable => &[("new_table_name", Required(&Text)), ("new_namespace_id", Names)],
        Action::DropTable => &[("force", Flag)],
        Action::ListTableVersions => {
            &[("page_token", Text), ("limit", PageSize), ("descending", Flag), ("branch", Unsupported)]
        }
        Action::CreateTableVersion => &[
            ("version", Required(&Count)),
            ("manifest_path", Required(&Text)),
            ("manifest_size", Count),
            ("e_tag", Text),
            ("metadata", TextMap),
            ("naming_scheme", Text),
            ("branch", Unsupported),
        ],
        Action::BatchDeleteTableVersions => &[("ranges", Required(&List)), ("branch", Unsupported)],
        _ => &[],
    }
}

impl Kind {
    /// The field's value from the query or else the body.
    fn read(self, name: &str, body: &mut Map<String, Value>, call: Call) -> Result<Option<Value>> {
        if let Self::Required(kind) = self {
            return kind.read(name, body, call)?.ok_or_else(|| must_be(name, "given")).map(Some);
        }
        let value = match (call.target.parameter(name).filter(|text| !text.is_empty()), self) {
            (None, _) => body.get_mut(name).map(Value::take).filter(|value| !value.is_null()),
            (Some(text), Self::Text) => Some(text.into()),
            (Some(text), _) => Some(serde_json::from_str(text).unwrap_or_default()),
        };
        if let Some(value) = &value {
            self.check(name, value)?;
        }
        if let Self::PageSize = self {
            let asked = value.as_ref().and_then(Value::as_u64).unwrap_or(u64::MAX);
            return Ok(Some(asked.min(call.limits.page_size as u64).into()));
        }
        Ok(value)
    }

    fn check(self, name: &str, value: &Value) -> Result<()> {
        let (fits, expected) = match self {
            Self::Text => (value.is_string(), "a string"),
            Self::Flag => (value.is_boolean(), "true or false"),
            Self::Count | Self::PageSize => (value.is_u64() && value.is_i64(), "a whole number, 0 or more"),
            Self::Names => (texts(value).is_some(), "a list of strings"),
            Self::TextMap => (is_text_map(value), "an object of strings"),
            Self::List => (value.is_array(), "a list"),
            Self::Unsupported => return Err(error!(Unsupported, "this server does not support \"{name}\"")),
            Self::Required(kind) => return kind.check(name, value),
        };
        if fits { Ok(()) } else { Err(must_be(name, expected)) }
    }
}
