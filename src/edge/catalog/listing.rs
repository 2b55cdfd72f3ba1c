//! The listings that the directory namespace does not give as they are.

use super::request::Request;
use crate::edge::values::texts;
use crate::io::Io;
use crate::namespace::{Action, Namespace};
use crate::{Code, Result, error};
use serde_json::{Value, json};

/// The full id of every table below `scope`.
pub async fn all_tables(
    io: &Io,
    namespace: &dyn Namespace,
    request: &Request<'_>,
    scope: &[String],
) -> Result<Value> {
    if request.model["include_declared"] == false {
        return Err(error!(Unsupported, "declared tables can be left out only when listing one namespace"));
    }
    let all = found(namespace.call(io, Action::ListAll, &json!({"id": scope})).await)?.unwrap_or_default();
    let tables = all["tables"].as_array().into_iter().flatten();
    let ids = tables.filter_map(|table| Some(texts(&table["id"])?.join(request.delimiter)));
    Ok(page("tables", ids.collect(), request))
}

/// What a listing above `scope` shows: no table, and the one namespace that leads there.
pub async fn way_down(
    io: &Io,
    namespace: &dyn Namespace,
    request: &Request<'_>,
    scope: &[String],
) -> Result<Value> {
    if request.action == Action::ListTables {
        return Ok(page("tables", Vec::new(), request));
    }
    let child = scope.get(..=request.id.len()).unwrap_or(scope);
    let exists = found(namespace.call(io, Action::NamespaceExists, &json!({"id": child})).await)?;
    Ok(page("namespaces", exists.and(child.last().cloned()).into_iter().collect(), request))
}

fn found(outcome: Result<Value>) -> Result<Option<Value>> {
    match outcome {
        Err(error) if error.code() == Code::NamespaceNotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Pages as the directory namespace does: the token is the last name, and appears only if more remain.
fn page(key: &str, mut names: Vec<String>, request: &Request) -> Value {
    let after = request.model["page_token"].as_str().unwrap_or("");
    let limit = request.model["limit"].as_u64().unwrap_or(0) as usize;
    names.retain(|name| name.as_str() > after);
    names.sort_unstable();
    names.dedup();
    let mut reply = Value::Null;
    if names.len() > limit {
        names.truncate(limit);
        reply["page_token"] = names.last().cloned().into();
    }
    reply[key] = names.into();
    reply
}
