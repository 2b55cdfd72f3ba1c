//! Reading the fields of a request, and building a response.

use super::id::Id;
use crate::{Error, Result, error};
use serde_json::{Map, Value};

pub type Object = Map<String, Value>;

/// An object of the fields that are not null.
pub fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    collect(&mut fields.into_iter())
}

fn collect(fields: &mut dyn Iterator<Item = (&str, Value)>) -> Value {
    let mut object = Object::new();
    for (name, value) in fields.filter(|(_, value)| !value.is_null()) {
        object.insert(name.to_owned(), value);
    }
    Value::Object(object)
}

/// A request's fields. A null counts as absent, and a value of the wrong type is refused.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a Value);

fn wrong_type(name: &str, expected: &str) -> Error {
    error!(InvalidInput, "the request's {name} must be {expected}")
}

impl<'a> Fields<'a> {
    pub fn get(self, name: &str) -> Option<&'a Value> {
        self.0.get(name).filter(|value| !value.is_null())
    }

    pub fn text(self, name: &str) -> Result<Option<&'a str>> {
        self.get(name).map(|value| value.as_str().ok_or_else(|| wrong_type(name, "text"))).transpose()
    }

    pub fn required_text(self, name: &str) -> Result<&'a str> {
        self.text(name)?.ok_or_else(|| wrong_type(name, "given"))
    }

    pub fn flag(self, name: &str, default: bool) -> Result<bool> {
        self.get(name).map_or(Some(default), Value::as_bool).ok_or_else(|| wrong_type(name, "true or false"))
    }

    pub fn integer(self, name: &str) -> Result<Option<i64>> {
        self.get(name)
            .map(|value| value.as_i64().ok_or_else(|| wrong_type(name, "a whole number")))
            .transpose()
    }

    pub fn list(self, name: &str) -> Result<&'a [Value]> {
        self.get(name).and_then(Value::as_array).map(Vec::as_slice).ok_or_else(|| wrong_type(name, "a list"))
    }

    pub fn version(self) -> Result<Option<u64>> {
        let version = self.integer("version")?.map(u64::try_from).transpose();
        version.map_err(|_| wrong_type("version", "zero or more"))
    }

    /// As in LanceDB, a negative limit is no limit.
    pub fn limit(self) -> Result<usize> {
        Ok(self.integer("limit")?.and_then(|limit| usize::try_from(limit).ok()).unwrap_or(usize::MAX))
    }

    pub fn path(self, name: &str) -> Result<Option<Id>> {
        let Some(value) = self.get(name) else { return Ok(None) };
        let names = value
            .as_array()
            .and_then(|names| names.iter().map(|name| Some(name.as_str()?.to_owned())).collect());
        names.map(|names| Some(Id::new(names))).ok_or_else(|| wrong_type(name, "a list of names"))
    }

    pub fn namespace(self) -> Result<Id> {
        Ok(self.path("id")?.unwrap_or(Id::ROOT))
    }

    pub fn table(self) -> Result<Id> {
        self.path("id")?.filter(|id| !id.is_root()).ok_or_else(|| wrong_type("id", "the id of a table"))
    }

    /// One of `choices`, of which the first is the default. The spec allows `ExistOk` for `exist_ok`.
    pub fn choice(self, name: &str, choices: &[&'static str]) -> Result<&'static str> {
        let given = self.text(name)?;
        let matches = |choice: &str| {
            given.is_none_or(|given| given.replace('_', "").eq_ignore_ascii_case(&choice.replace('_', "")))
        };
        let choice = choices.iter().copied().find(|choice| matches(choice));
        choice.ok_or_else(|| wrong_type(name, &choices.join(" or ")))
    }

    pub fn properties(self) -> Result<Object> {
        let Some(value) = self.get("properties") else { return Ok(Object::new()) };
        let properties = value.as_object().filter(|properties| properties.values().all(Value::is_string));
        properties.cloned().ok_or_else(|| wrong_type("properties", "an object of text values"))
    }
}
