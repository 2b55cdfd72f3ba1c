//! Schemas as JSON: the Lance Namespace spec's `JsonArrowSchema`, and a shorthand of names and types.

use super::schema::{MAX_COLUMNS, too_many_columns};
use super::{DataType, Field, Metadata, Schema};
use crate::base::input::{Node, Source};
use crate::{Result, error};
use serde_json::{Map, Value};

/// Deeper fields are left out of the JSON, so that no schema can overflow the stack.
const MAX_DEPTH: usize = 32;

/// Arrow's names and Lance's, where they differ. The first pair with a Lance name is used in output.
const NAMES: [(&str, &str); 9] = [
    ("float16", "halffloat"),
    ("float32", "float"),
    ("float64", "double"),
    ("utf8", "string"),
    ("large_utf8", "large_string"),
    ("date32", "date32:day"),
    ("date64", "date64:ms"),
    ("date", "date32:day"),
    ("timestamp", "timestamp:us:-"),
];

fn arrow_name(logical_type: &str) -> &str {
    NAMES.iter().find(|(_, lance)| *lance == logical_type).map_or(logical_type, |(arrow, _)| arrow)
}

/// The shorthand for a type: `int64`, `float32[768]`, `timestamp[ms, UTC]`.
pub(super) fn type_name(data_type: &DataType) -> String {
    match data_type {
        &DataType::Vector { width, dimension } => {
            format!("{}[{dimension}]", type_name(&DataType::Float { width }))
        }
        DataType::Timestamp { unit, zone: Some(zone) } => format!("timestamp[{}, {zone}]", unit.name()),
        DataType::Timestamp { unit, .. } => format!("timestamp[{}]", unit.name()),
        _ => arrow_name(&data_type.logical_type()).to_owned(),
    }
}

/// Lance's name for the type that a shorthand names.
fn from_shorthand(name: &str) -> String {
    match name.strip_suffix(']').and_then(|name| name.split_once('[')) {
        Some(("timestamp", details)) => {
            let (unit, zone) = details.split_once(',').unwrap_or((details, "-"));
            ["timestamp", unit.trim_ascii(), zone.trim_ascii().trim_start_matches("tz=")].join(":")
        }
        Some((item, dimension)) => ["fixed_size_list", &from_shorthand(item), dimension].join(":"),
        None if name == "boolean" => "bool".to_owned(),
        None => NAMES.iter().find(|(arrow, _)| *arrow == name).map_or(name, |(_, lance)| lance).to_owned(),
    }
}

fn text<'a>(node: &'a Node, key: &str) -> Option<&'a str> {
    node.get(key)?.as_str()
}

/// A type is its shorthand, or an object as in `JsonArrowDataType`.
fn read_type(node: &Node) -> Option<String> {
    if let Some(name) = node.as_str() {
        return Some(from_shorthand(name));
    }
    Some(match text(node, "type")? {
        "timestamp" => {
            ["timestamp", text(node, "unit").unwrap_or("us"), text(node, "timezone").unwrap_or("-")].join(":")
        }
        "fixed_size_list" => {
            let item = read_type(node.get("fields")?.items()?.next()?.get("type")?)?;
            format!("fixed_size_list:{item}:{}", node.get("length")?.to_json().as_u64()?)
        }
        name => from_shorthand(name),
    })
}

fn read_metadata(owner: &Node) -> Metadata {
    let entries = owner.get("metadata").map_or(&[][..], Node::entries);
    entries.iter().filter_map(|entry| Some((entry.key.to_string(), entry.node.as_str()?.into()))).collect()
}

fn read_field(node: &Node) -> Option<Field> {
    let nullable = node.get("nullable").map_or(Some(true), Node::as_bool)?;
    let mut field = Field::new(text(node, "name")?, &read_type(node.get("type")?)?, nullable);
    field.metadata = read_metadata(node);
    Some(field)
}

fn object(entries: Vec<(&str, Value)>) -> Value {
    let mut object = Map::new();
    for (key, value) in entries.into_iter().filter(|(_, value)| !value.is_null()) {
        object.insert(key.to_owned(), value);
    }
    Value::Object(object)
}

/// Null when empty.
fn metadata_json(metadata: &Metadata) -> Value {
    let entries = metadata.iter().map(|(key, value)| (key.as_str(), String::from_utf8_lossy(value).into()));
    if metadata.is_empty() { Value::Null } else { object(entries.collect()) }
}

fn field_json(field: &Field, children: Vec<Value>) -> Value {
    object(vec![
        ("name", field.name.as_str().into()),
        ("nullable", field.nullable.into()),
        ("type", type_json(&field.logical_type, children)),
        ("metadata", metadata_json(&field.metadata)),
    ])
}

fn type_json(logical_type: &str, mut children: Vec<Value>) -> Value {
    let (mut name, details) = logical_type.split_once(':').unwrap_or((logical_type, ""));
    let (mut length, mut unit, mut zone) = (None::<u64>, None, None);
    match (name, details.split_once(':')) {
        ("timestamp", Some((given, rest))) => {
            (unit, zone) = (Some(given), Some(rest).filter(|&zone| zone != "-"))
        }
        ("fixed_size_binary", _) => length = details.parse().ok(),
        ("fixed_size_list", _) => {
            let (item, dimension) = details.rsplit_once(':').unwrap_or_default();
            length = dimension.parse().ok();
            if children.is_empty() && logical_type.matches(':').count() < MAX_DEPTH {
                children.push(field_json(&Field::new("item", item, true), Vec::new()));
            }
        }
        ("decimal", Some((bits, rest))) => {
            // The spec has only `length` for a decimal's precision and scale.
            let (precision, scale) = rest.split_once(':').unwrap_or_default();
            length = precision
                .parse::<u8>()
                .ok()
                .zip(scale.parse::<u8>().ok())
                .map(|(p, s)| u64::from(p) * 1000 + u64::from(s));
            name = if bits == "256" { "decimal256" } else { "decimal128" };
        }
        ("dict", Some((values, _))) => name = values,
        _ => name = name.trim_end_matches(".struct"),
    }
    let fields = if children.is_empty() { Value::Null } else { children.into() };
    let name = arrow_name(name).into();
    object(vec![
        ("type", name),
        ("fields", fields),
        ("length", length.into()),
        ("unit", unit.into()),
        ("timezone", zone.into()),
    ])
}

/// Takes the leading children of `parent`, or all columns, each with its descendants.
fn fields_json(fields: &mut &[Field], parent: Option<i32>, depth: usize) -> Vec<Value> {
    let mut siblings = Vec::new();
    while let Some((field, rest)) =
        fields.split_first().filter(|(field, _)| parent.is_none_or(|id| field.parent == id))
    {
        *fields = rest;
        let children =
            if depth < MAX_DEPTH { fields_json(fields, Some(field.id), depth + 1) } else { Vec::new() };
        if parent.is_some() || field.is_column() {
            siblings.push(field_json(field, children));
        }
    }
    siblings
}

impl Schema {
    /// Types are not checked here: an unknown name becomes the field's logical type.
    pub(super) fn from_json(input: &[u8]) -> Result<Self> {
        let source = Source::new(input.to_vec())?;
        let parsed = source.parse()?;
        let [root] = &parsed.documents[..] else {
            return Err(error!(InvalidInput, "a schema is one JSON object, but there are several"));
        };
        let (mut schema, mut fields) = (Self::default(), Vec::new());
        if let Some(items) = root.items().or_else(|| root.get("fields")?.items()) {
            schema.metadata = read_metadata(root);
            fields.extend(items.take(MAX_COLUMNS + 1).map(|item| read_field(&item)));
        } else {
            let entries = root.entries().iter().take(MAX_COLUMNS + 1);
            fields.extend(entries.map(|entry| Some(Field::new(&entry.key, &read_type(&entry.node)?, true))));
        }
        for (position, field) in fields.into_iter().enumerate() {
            if position == MAX_COLUMNS {
                return Err(too_many_columns());
            }
            let invalid = || {
                error!(
                    InvalidInput,
                    "field {} of the schema needs a name and a type such as \"int64\" or \"float32[768]\"",
                    position + 1
                )
            };
            schema = schema.with(field.ok_or_else(invalid)?);
        }
        Ok(schema)
    }

    /// As the spec's `JsonArrowSchema`, with `unit` and `timezone` added to timestamps.
    pub fn to_json(&self) -> Value {
        let fields = fields_json(&mut &self.fields[..], None, 0);
        object(vec![("fields", fields.into()), ("metadata", metadata_json(&self.metadata))])
    }
}
